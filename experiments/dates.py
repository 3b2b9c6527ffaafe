"""Accuracy and CPU time of publication dates on `page_types`: python experiments/dates.py DATA

Sites are split by a hash of the host. The rules were written on the first half, then revised after one run on
the second, so neither half is held out.
"""

import gzip
import json
import sys
import time
import zlib
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from focuscrawl.parsing.html import parse_html
from focuscrawl.parsing.metadata import extract_metadata

data_directory = Path(sys.argv[1]) / "page_types"
outcomes: dict[str, Counter[str]] = {"first half": Counter(), "second half": Counter()}
cpu_seconds = []
for line in (data_directory / "pages.jsonl").read_bytes().splitlines():
    page = json.loads(line)
    url = page["url"] or "http://unknown.example/"
    document = parse_html(gzip.decompress((data_directory / page["file"]).read_bytes()), "text/html; charset=utf-8")
    start_time = time.process_time()
    published = extract_metadata(document, url, url).published
    cpu_seconds.append(time.process_time() - start_time)
    if expected := page.get("published"):
        split = "second half" if zlib.crc32(urlsplit(url).netloc.encode()) % 2 else "first half"
        outcomes[split]["correct" if published == expected else "different" if published else "missing"] += 1
outcomes["all"] = outcomes["first half"] + outcomes["second half"]
for split, counts in outcomes.items():
    shares = ", ".join(f"{counts[name] / counts.total():.1%} {name}" for name in ("correct", "different", "missing"))
    print(f"{split}: {counts.total()} pages, {shares}")
print(f"{1000 * sum(cpu_seconds) / len(cpu_seconds):.2f} ms of CPU a page for all metadata")
