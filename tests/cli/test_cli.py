import csv
import io
import json
from pathlib import Path

import pytest
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC, distinct, html, write_warc

from focuscrawl import read_pages
from focuscrawl.topics.loading import load_graph

A = "http://a.test"
PAGES = {
    f"{A}/": html(ON_TOPIC, {"/inverter": "battery advice", "/food": "lunch"}, title="=cmd|\x1b[2J é"),
    f"{A}/inverter": html(ON_TOPIC),
    f"{A}/food": html(OFF_TOPIC),
}
CRAWL = ("crawl", "--out", "out", "--replay", "web.warc.gz")


@pytest.fixture(autouse=True)
def _files():
    write_warc(Path("web.warc.gz"), PAGES)
    Path("solar.txt").write_text(KEYWORDS.replace(", ", "\n"))
    Path("empty.txt").write_text("\n")


@pytest.fixture
def crawled(cli):
    return cli(*CRAWL, "solar.txt", "--seed", f"{A}/")


def test_the_summary_says_why_it_stopped_and_what_to_do(crawled):
    assert (crawled.code, crawled.out) == (0, "")
    for words in ("3 pages fetched, 2 relevant", "no links are left", "focuscrawl export out"):
        assert words in crawled.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*CRAWL, "solar.txt"), "no seeds"),
        ((*CRAWL, "--seed", A), "No topic"),
        ((*CRAWL, "sprots", "--seed", A), "Did you mean 'sports'"),
        ((*CRAWL, "absent.txt", "--seed", A), "Cannot read the dictionary"),
        ((*CRAWL, "empty.txt", "--seed", A), "has no terms"),
        ((*CRAWL, "--keywords", " , ", "--seed", A), "keywords are empty"),
        ((*CRAWL, "solar.txt", "--seed", "htp://a.test"), "not an http(s) URL"),
        ((*CRAWL, "solar.txt", "--seed", "empty.txt"), "--seeds"),
        ((*CRAWL, "solar.txt", "--seeds", "empty.txt"), "has no URLs"),
        ((*CRAWL, "solar.txt", "--seed", A, "--strategy", "filter"), "Did you mean 'filters'"),
        ((*CRAWL, "solar.txt", "--seed", A, "--max-pages", "0"), "max-pages cannot be '0'"),
        ((*CRAWL, "solar.txt", "--seed", A, "--delay", "nan"), "delay cannot be 'nan'"),
        ((*CRAWL, "solar.txt", "--seed", A, "--language", "klingon"), "no stemmer"),
        ((*CRAWL, "solar.txt", "--seed", A, "--replay", "absent.warc"), "Cannot read"),
        ((*CRAWL, "solar.txt", "--sead", A), "No such option"),
        (("crawl", "solar.txt"), "--out"),
        (("status", "out"), "not a crawl folder"),
        (("export", "."), "not a crawl folder"),
        (("rescore", "out", "solar.txt"), "not a crawl folder"),
        (("report", "out", "-o", "out"), "not a crawl folder"),
        (("demo", "--out", "."), "something other than a demo"),
        (("score", "solar.txt", "absent.html"), "no file absent.html"),
        (("graph", "build", "solar.txt", "-o", "solar.txt"), "must end in .graphml"),
        (("graph", "show", "solar.txt", "--term", "batery"), "Did you mean 'battery'"),
        (("graph", "show", "solar.txt", "-o", "out"), ".png"),
        (("graph", "merge", "solar.txt", "-o", "out.graphml"), "two or more"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*arguments)
    [line] = result.err.splitlines()
    assert message in line
    assert (bool(result.code), result.out) == (True, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_export(cli, crawled):
    first, second = cli("export", "out").records()
    assert first["parent"] is None
    assert second | {"relevance": 0, "score": 0, "fetched_at": "", "language": ""} == {
        "url": f"{A}/inverter",
        "title": "Page",
        "text": ON_TOPIC,
        "topic": "solar",
        "relevance": 0,
        "relevant": True,
        "score": 0,
        "parent": f"{A}/",
        "depth": 1,
        "session": 1,
        "fetched_at": "",
        "language": "",
        "note": "",
        "published": None,
        "duplicate_of": None,
    }
    assert [record["relevant"] for record in cli("export", "out", "--all").records()] == [True, True, False]
    cli("export", "out", "-o", "pages.csv")
    rows = list(csv.DictReader(io.StringIO(Path("pages.csv").read_text(encoding="utf-8"))))
    assert [row["title"] for row in rows] == ["'=cmd| [2J é", "Page"]
    assert "part of the crawl" in cli("export", "out", "--format", "jsonl", "-o", "out/crawl.sqlite").err


def test_status(cli, crawled):
    [found] = cli("status", "out", "--json").records()
    assert (found["state"], found["pages"], found["relevant"], found["topics"]) == ("exhausted", 3, 2, {"solar": 2})
    assert "Precision" in cli("status", "out").out


def test_explain(cli, crawled):
    [found] = cli("explain", "out", "a.test/inverter", "--json").records()
    assert found["path"] == [f"{A}/", f"{A}/inverter"]
    [link] = found["best_in_links"]
    assert (link["terms"]["partition"], link["terms"]["ego"], len(link["terms"]["degree"])) == (
        ["inverter"],
        ["battery"],
        4,
    )
    assert all(0 < score < 1 for score in map(link["scores"].get, link["terms"]))
    assert found["reasons"]["anchor is a heading of the topic"] > 0
    shown = cli("explain", "out", f"{A}/inverter").out
    assert all(word in shown for word in ("degree", "partition", "ego", "battery advice", "Relevant", "weighed most"))
    assert "\x1b" not in cli("explain", "out", f"{A}/").out


def test_score_judges_as_a_crawl_does(cli, crawled):
    Path("page.html").write_text(PAGES[f"{A}/inverter"])
    Path("note.txt").write_text(OFF_TOPIC)
    Path("docs.jsonl").write_text(json.dumps({"id": 7, "title": "Page", "text": ON_TOPIC}) + "\n\n")
    page, note, record = cli("score", "solar.txt", "page.html", "note.txt", "docs.jsonl", "--json").records()
    assert [each["source"] for each in (page, note, record)] == ["page.html", "note.txt", "7"]
    assert page["relevance"] == record["relevance"] == list(read_pages("out"))[1].relevance
    assert (page["relevant"], note["relevant"]) == (True, False)
    assert "solar power (1)" in cli("score", "solar.txt", "page.html").out
    Path("docs.jsonl").write_text('{"text": ""}\n{"body": "x"}\n')
    assert 'line 2 has no "text"' in cli("score", "solar.txt", "docs.jsonl").err


def test_a_built_graph_is_the_same_topic_as_its_dictionary(cli, crawled):
    assert cli("graph", "build", "solar.txt", "-o", "solar.graphml").code == 0
    assert cli(*CRAWL, "solar.graphml").code == 0
    assert "4 terms, 6 edges" in cli("graph", "show", "solar.graphml").out


def test_the_grown_graph_can_be_saved_and_crawled_with(cli):
    pages = {
        f"{A}/{n}": html(distinct(f"{ON_TOPIC} Photovoltaics, more photovoltaics.", n), [f"/{n + 1}"]) for n in range(9)
    }
    write_warc(Path("web.warc.gz"), pages)
    cli(*CRAWL, "solar.txt", "--seed", f"{A}/0", "--max-pages", 9)
    cli("graph", "save", "out", "-o", "grown.graphml")
    origins = {data["label"]: data["origin"] for data in load_graph("grown.graphml").nodes.values()}
    assert (origins["photovoltaics"], origins["battery"]) == ("crawl", "dictionary")
    assert "9 relevant" in cli("rescore", "out", "grown.graphml").err


def test_build_from_a_corpus_and_merge(cli, crawled):
    assert cli("graph", "build", "--keywords", "battery", "--corpus", "out", "-o", "a.graphml").code == 0
    assert cli("graph", "merge", "a.graphml", "solar.txt", "-o", "b.graphml").code == 0
    assert {"batteri", "solar power"} <= set(load_graph("b.graphml"))


@pytest.mark.parametrize("more", [(), ("--term", "panels")])
def test_pictures_keep_labels_as_text(cli, more):
    Path("odd.txt").write_text("panel\nbattery\nfrom $5^ to $6\n-solar system\n")
    assert cli("graph", "show", "odd.txt", *more, "-o", "a.svg").code == 0
    assert "from $5^ to $6" in Path("a.svg").read_text(encoding="utf-8")
