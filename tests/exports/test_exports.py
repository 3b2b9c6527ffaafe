import json
import subprocess
from datetime import datetime
from pathlib import Path

import networkx as nx
import pytest
from arro3.io import read_parquet
from markdown_it import MarkdownIt
from support import OFF_TOPIC, ON_TOPIC, command, distinct, html, redirect, run

from focuscrawl import export, read_pages

A = "http://a.test"
TITLE = "../../=evil\x1b[2J &lt;script&gt; ![x](http://b.test/t.png)"
ARTICLE = (
    f"<title>{TITLE}</title><nav><a href=/menu>Menu</a></nav><main><h2>Storage</h2><p>{ON_TOPIC} See the "
    "<a href='old'>second (page)</a>, wow!<a href='/a b(1)'>this</a> and <a href='javascript:alert(1)'>that</a>.</p>"
    "<p># 1 &lt;script&gt;alert(1)&lt;/script&gt; ![pixel](http://b.test/t.png) *stars*</p>"
    "<pre>```\n&lt;img src=x&gt;</pre></main>"
)


@pytest.fixture
def crawled(replay):
    pages = {f"{A}/": ARTICLE, f"{A}/old": redirect(f"{A}/old", "/new"), f"{A}/menu": html(OFF_TOPIC, ["/new"])}
    replay(pages | {f"{A}/new": html(distinct(ON_TOPIC, 1), ["/"])}, strategy="bfs")


def test_parquet_holds_what_jsonl_does(crawled, monkeypatch):
    monkeypatch.setattr("focuscrawl.exports.tables._BATCH_PAGES", 2)
    export("out", "pages.parquet", everything=True)
    rows = read_parquet("pages.parquet").read_all().to_struct_array().to_pylist()
    pages = read_pages("out", everything=True)
    assert rows == [page.as_dict() | {"fetched_at": datetime.fromisoformat(page.fetched_at)} for page in pages]


def test_parquet_goes_to_a_pipe(crawled):
    written = subprocess.run(command("export", "out", "--format", "parquet"), capture_output=True, check=True).stdout
    assert read_parquet(written).read_all().num_rows == 2


def test_markdown_has_headings_and_links_and_no_markup_from_text(cli, crawled):
    assert cli("export", "out", "--format", "markdown", "-o", "md").code == 0
    first, _ = sorted(Path("md").iterdir())
    assert first.name.startswith("000001-evil-2j-script")
    text = first.read_text(encoding="utf-8")
    assert json.loads(text.splitlines()[2].removeprefix("title: ")) == next(read_pages("out")).title
    rendered = MarkdownIt().render(text)
    assert "<h2>Storage</h2>" in rendered
    assert f'<a href="{A}/old">second (page)</a>' in rendered and f'<a href="{A}/a%20b%281%29">' in rendered
    assert [bad for bad in ("<script", "<img", "<em>", "javascript:", "\x1b", "Menu") if bad in rendered] == []
    assert "not an empty directory" in cli("export", "out", "--format", "markdown", "-o", "md").err


@pytest.mark.parametrize(
    ("everything", "edges"), [(False, "/>/new /new>/"), (True, "/>/menu />/new /menu>/new /new>/")]
)
def test_the_link_graph_follows_redirects(crawled, everything, edges):
    export("out", "links.graphml", everything=everything)
    graph = nx.read_graphml("links.graphml")
    paths = {node: url.removeprefix(A) for node, url in graph.nodes(data="url")}
    assert sorted(f"{paths[source]}>{paths[target]}" for source, target in graph.edges) == edges.split()
    assert graph.nodes["1"]["relevant"] is True
    assert graph.nodes["1"]["label"] == graph.nodes["1"]["title"] != ""


def test_warcio_checks_our_files(crawled):
    result = run(command("check", "-v", "out/warc/00000.warc.gz", module="warcio.cli"))
    assert (result.returncode, result.stdout.count("digest pass")) == (0, 4)
