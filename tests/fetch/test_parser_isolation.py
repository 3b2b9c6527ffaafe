"""Every command that parses survives a document that hangs the parser, crashes it or exhausts its memory."""

from pathlib import Path

import pytest
from generated_pdf import create_pdf
from support import KEYWORDS, ON_TOPIC, distinct, found, html, write_warc

import focuscrawl
from focuscrawl import FocusWarning, Searcher
from focuscrawl.parser_pool.pool import CRASH, TIMEOUT
from focuscrawl.parser_pool.process import stop_idle_workers

ORIGIN = "http://a.test"


def create_site(fault):
    return {
        f"{ORIGIN}/": html(distinct(ON_TOPIC, 0), ["/bad", "/good"]),
        f"{ORIGIN}/bad": html(distinct(ON_TOPIC, 1), ["/last"], head=f"<!-- FAULT:{fault} -->"),
        f"{ORIGIN}/good": html(distinct(ON_TOPIC, 2)),
        f"{ORIGIN}/last": html(distinct(ON_TOPIC, 3)),
    }


@pytest.fixture
def enable_faults(tmp_path, monkeypatch):
    """After the returned function is called, workers run `parser_tasks.install_faults` on start-up."""

    def enable():
        directory = tmp_path / "import_path"
        directory.mkdir()
        (directory / "sitecustomize.py").write_text("import parser_tasks; parser_tasks.install_faults()")
        monkeypatch.syspath_prepend(directory)
        stop_idle_workers()

    yield enable
    stop_idle_workers()


@pytest.fixture
def documents(enable_faults):
    Path("solar.txt").write_text(KEYWORDS.replace(", ", "\n"))
    Path("documents").mkdir()
    for name, body in zip("abcd", create_site("crash").values(), strict=True):
        Path(f"documents/{name}.html").write_text(body)
    enable_faults()
    return sorted(Path("documents").iterdir())


@pytest.fixture
def crawl_with_bad_page(replay, enable_faults):
    """A crawl of 3 pages, one of which crashes the parser only after it was stored."""
    replay(create_site("crash"), strategy="filters", max_pages=1_000, max_requests=3)
    enable_faults()


@pytest.mark.parametrize("fault", ["spin", "crash", "allocate", "panic"])
def test_score_refuses_only_file_in_one_line(enable_faults, cli, fault):
    enable_faults()
    Path("bad.html").write_text(html(f"FAULT:{fault}"))
    result = cli("score", "sports", "bad.html")
    [line] = result.err.splitlines()
    assert (result.code, result.out, "bad.html" in line) == (1, "", True)


def test_score_gives_result_or_one_line_for_deep_nesting(cli):
    Path("deep.html").write_text("<ul><li>x" * 60_000)
    result = cli("score", "sports", "deep.html")
    assert len((result.err if result.code else result.out).splitlines()) == 1


@pytest.mark.parametrize("source", ["files", "directory", "warc"])
def test_score_skips_only_bad_document(documents, cli, source):
    warc = write_warc(Path("site.warc.gz"), create_site("crash"))
    result = cli(
        "score", "solar.txt", "--json", *{"files": documents, "directory": ["documents"], "warc": [warc]}[source]
    )
    [warning] = result.err.splitlines()
    assert (result.code, len(result.records()), "crashed" in warning) == (0, 3, True)


def test_index_keeps_earlier_version_of_bad_document(documents):
    documents[1].write_text(html("garlic"))
    focuscrawl.index("out", "documents")
    documents[1].write_text(html("FAULT:crash"))
    with pytest.warns(FocusWarning, match=r"b\.html"):
        additions = focuscrawl.index("out", "documents")
    assert (additions.unchanged, additions.removed, len(found(Searcher("out"), "garlic"))) == (3, 0, 1)


def test_graph_build_skips_only_bad_document(documents, cli):
    result = cli("graph", "build", "solar.txt", "--corpus", "documents", "-o", "solar.graphml")
    assert (result.code, "b.html" in result.err, Path("solar.graphml").exists()) == (0, True, True)


def test_learn_skips_only_bad_document(documents):
    with pytest.warns(FocusWarning) as caught:
        learned = focuscrawl.learn_topic("documents")
    assert any("b.html" in str(warning.message) for warning in caught)
    assert "inverter" in dict(learned.graph.nodes(data="label")).values()


@pytest.mark.parametrize("fault", ["spin", "crash", "allocate"])
def test_pdf_keeps_pages_before_fault(enable_faults, cli, fault):
    enable_faults()
    Path("manual.pdf").write_bytes(create_pdf(["first", "second", f"FAULT:{fault}", "fourth"]))
    assert "manual.pdf is truncated" in cli("index", "out", "manual.pdf").err
    assert [record["text"] for record in cli("export", "out").records()] == ["first\nsecond"]


def test_crawl_resumes_past_bad_stored_page(crawl_with_bad_page, replay):
    with pytest.warns(FocusWarning, match="/bad"):
        assert replay(create_site("crash"), max_requests=100).pages == 4


def test_explain_survives_bad_linking_page(crawl_with_bad_page):
    with pytest.warns(FocusWarning, match="/bad"):
        assert focuscrawl.explain("out", f"{ORIGIN}/last").best_in_links[0].source == f"{ORIGIN}/bad"


def test_field_extraction_skips_only_bad_page(crawl_with_bad_page):
    with pytest.warns(FocusWarning, match="/bad"):
        focuscrawl.add_field("out", "heading", css="title", type="keyword")
    assert sorted(found(Searcher("out"), "heading:Page")) == [f"{ORIGIN}/", f"{ORIGIN}/good"]


def test_markdown_export_falls_back_to_stored_text(crawl_with_bad_page, cli):
    result = cli("export", "out", "--with", "markdown")
    [warning] = result.err.splitlines()
    assert "/bad" in warning
    assert [ON_TOPIC in record["markdown"] for record in result.records()] == [True] * 3


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("spin", TIMEOUT.reason), ("crash", CRASH.reason), ("panic", "Panic in the parser")],
)
def test_replay_stores_bad_page_with_note(enable_faults, replay, fault, reason):
    enable_faults()
    replay(create_site(fault), strategy="bfs", concurrency=4)
    pages = focuscrawl.read_pages("out", everything=True)
    assert [(page.relevant, page.note) for page in pages] == [(True, ""), (False, f"unreadable: {reason}"), (True, "")]
