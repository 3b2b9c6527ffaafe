import json
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from support import OFF_TOPIC, ON_TOPIC, distinct, html, write_warc

import focuscrawl
from focuscrawl.pages.response import Response


def test_export_route_adds_extra_fields_and_rejects_unknown_ones(replay, serve):
    replay({"http://a.test/": (source := html(ON_TOPIC))})
    link = urlsplit(serve())
    url = f"http://{link.netloc}/api/export?{link.query}"
    with urlopen(f"{url}&with=markdown&with=html") as response:
        record = json.load(response)
    assert ON_TOPIC in record["markdown"]
    assert record["html"] == source
    with pytest.raises(HTTPError) as error:
        urlopen(f"{url}&with=pdf")
    with error.value as response:
        assert "Unknown field 'pdf'" in json.load(response)["error"]


def test_export_counts_equal_the_exported_records(replay, serve):
    pages = {
        "http://a.test/": html(ON_TOPIC, ["/recipe", "/gone"]),
        "http://a.test/recipe": html(OFF_TOPIC),
        "http://a.test/gone": html(distinct(ON_TOPIC, 1)),
    }
    replay(pages)
    write_warc(Path("web.warc.gz"), pages | {"http://a.test/gone": Response("http://a.test/gone", 410)})
    assert focuscrawl.refresh("out").last_cycle.gone == 1
    Path("notes.txt").write_text("A walrus.")
    focuscrawl.index("out", "notes.txt")
    link = urlsplit(serve())

    def download(path, parameters=""):
        with urlopen(f"http://{link.netloc}/api/{path}?{link.query}{parameters}") as response:
            return response.read()

    assert json.loads(download("export/counts")) == {"relevant": 2, "all": 3, "added": 1}
    assert [len(download("export", parameters).splitlines()) for parameters in ("", "&all=true")] == [2, 3]
