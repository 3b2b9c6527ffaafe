"""The comparisons of docs/benchmarks.md: python experiments/harvest.py DATA OUT [NAME...]"""

import sys
from pathlib import Path
from typing import Any

import msgspec

import focuscrawl
from focuscrawl.lab.experiment import read_topics

data, out = map(Path, sys.argv[1:3])
schools, webkb, here = data / "webs/schools", data / "webs/webkb", Path(__file__).parent
everything = ["adaptive", "filters", "shark", "best-first", "bfs", "oracle"]
short_lists = read_topics(schools / "topics.toml")
built_in = {name: msgspec.structs.replace(short_lists[name], keywords=name) for name in ("sports", "politics")}
plain = {"strategies": ["adaptive"], "options": {"vectors": "none"}}

comparisons: dict[str, tuple[Path, dict[str, Any]]] = {
    "schools": (schools, {"strategies": everything}),
    "webkb": (webkb, {"strategies": everything, "baseline": "bfs"}),
    "manuals": (data / "webs/manuals", {"strategies": ["adaptive"]}),
    "schools-http": (schools, {"transport": "http"}),
    "schools-numbered": (schools, {"strategies": ["adaptive", "filters"], "numbered_urls": True}),
    "schools-no-vectors": (schools, plain),
    "webkb-no-vectors": (webkb, plain),
    "schools-built-in": (schools, {"strategies": ["adaptive", "filters"], "topic": built_in}),
    "schools-ablations": (schools, {"strategies": ["filters"], "baseline": "filters", "ablations": True}),
    "schools-more-topics": (schools, {"topics_file": here / "data/schools-more-topics.toml"}),
    "webkb-more-topics": (
        webkb,
        {"strategies": ["adaptive", "bfs"], "topics_file": here / "data/webkb-more-topics.toml"},
    ),
}
for name in sys.argv[3:] or comparisons:
    web, keys = comparisons[name]
    results = focuscrawl.compare(web, **keys)
    results.write(out / name)
    print(name, results.harvest().round(3).to_string(), sep="\n", end="\n\n", flush=True)
