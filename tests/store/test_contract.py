"""What the store must do on either database."""

import json
import time
from pathlib import Path

import networkx as nx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select
from support import OFF_TOPIC, ON_TOPIC, distinct, found, html, pdf, redirect, typed, urls_of, write_warc

import focuscrawl
from focuscrawl import Controls, FocusError, Review, Searcher, explain, read_pages, status
from focuscrawl.store import schema
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import timestamp

A, B = "http://a.test", "http://b.test"
LONG = f"{A}/" + "".join(f"{number * 7919:x},,,;" + "!" * (number % 5) for number in range(150))
PAGES = {
    f"{A}/": html(distinct(ON_TOPIC, 0), [f"{B}/solar", "/moved", "/food", "/copy", "/absent", "/paper", LONG]),
    f"{B}/solar": html(distinct(ON_TOPIC * 3, 1), {f"{A}/": "home"}, "Panels", '<meta name="author" content="Ada">'),
    f"{A}/moved": redirect(f"{A}/moved", f"{B}/new"),
    f"{B}/new": html(distinct(ON_TOPIC, 2)),
    f"{A}/food": html(distinct(OFF_TOPIC * 3, 3)),
    f"{A}/copy": html(distinct(OFF_TOPIC * 3, 3)),
    f"{A}/paper": typed(f"{A}/paper", "application/pdf", pdf(distinct(ON_TOPIC, 4), r"a\000b")),
    LONG: html(distinct(OFF_TOPIC, 5)),
}


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue("db") if request.param == "postgresql" else None


@pytest.fixture
def crawled(replay, url):
    return replay(PAGES, db=url)


def test_the_migrations_build_the_schema(url):
    with Folder("out", Access.WRITE, create=True, db=url) as folder:
        context = MigrationContext.configure(folder.db)
        assert context.get_current_revision() == schema.FORMAT
        assert compare_metadata(context, schema.metadata) == []


def test_a_folder_whose_making_was_cut_short_is_made_again(replay, url):
    Folder("out", Access.WRITE, create=True, db=url).close()
    assert replay(PAGES, db=url).pages == 7


def test_a_crawl_is_stored_whole(crawled):
    assert sorted(urls_of("out")) == sorted(PAGES.keys() - {f"{A}/moved"})
    assert (crawled.state, crawled.relevant, crawled.notes) == ("exhausted", 4, {"a duplicate": 1})
    assert crawled.urls == {"fetched": 7, "missing": 1, "redirected": 1}
    assert explain("out", f"{A}/moved").redirects_to == f"{B}/new"
    assert explain("out", f"{B}/solar").path == (f"{A}/", f"{B}/solar")


def test_counts_of_urls_follow_every_change(replay, url):
    for options in ({"max_pages": 2, "max_depth": 0}, {"max_pages": 3}, {}):
        counted = replay(PAGES, db=url, **options).urls
        with Folder("out") as folder:
            state = schema.urls.c.state
            assert counted == dict(folder.db.execute(select(state, func.count()).group_by(state)).all())


def test_a_reader_sees_one_commit_and_a_writer_drops_what_it_did_not_commit(crawled):
    with Folder("out") as reader, Folder("out", Access.WRITE) as writer:
        assert reader.settings("max_pages") == {"max_pages": 1_000}
        Ledger(writer).save_settings(max_pages=5)
        writer.db.commit()
        Ledger(writer).save_settings(max_pages=6)
        assert reader.settings("max_pages") == {"max_pages": 1_000}
    assert status("out").max_pages == 5


def test_one_writer_shuts_out_a_crawl_but_not_readers_or_orders(crawled, replay):
    with Folder("out", Access.WRITE):
        with pytest.raises(FocusError, match=r"in use|is being"):
            replay(PAGES)
        Controls("out").block("b.test")
        assert status("out").pages == 7
    assert {host.name: host.blocked_as for host in focuscrawl.overview("out").hosts}["b.test"] == "b.test"


def test_every_export(crawled):
    for kind in ("jsonl", "csv", "parquet", "markdown", "graphml"):
        focuscrawl.export("out", f"pages.{kind}")
    assert [json.loads(line)["url"] for line in Path("pages.jsonl").read_text().splitlines()] == [
        page.url for page in read_pages("out")
    ]
    assert len(list(Path("pages.markdown").iterdir())) == 4
    graph = nx.read_graphml("pages.graphml")
    edges = {(graph.nodes[a]["url"], graph.nodes[b]["url"]) for a, b in graph.edges}
    assert edges == {(f"{A}/", f"{B}/solar"), (f"{A}/", f"{B}/new"), (f"{A}/", f"{A}/paper"), (f"{B}/solar", f"{A}/")}


def test_search_fields_and_added_documents(crawled):
    Path("notes.jsonl").write_text('{"id": "note", "text": "garlic bread"}\n')
    focuscrawl.index("out", "notes.jsonl")
    focuscrawl.add_field("out", "author", meta="author", type="keyword")
    assert found(Searcher("out"), "author:ada") == [f"{B}/solar"]
    assert "note" in found(Searcher("out"), "garlic")
    focuscrawl.index("out", remove="note")
    assert "note" not in found(Searcher("out"), "garlic")


def test_marks_and_rescoring_change_verdicts_and_show_as_changes(crawled, cli):
    since = timestamp(time.time() + 0.001)
    Review("out").mark(f"{B}/new", False)
    assert status("out").relevant == len(list(read_pages("out"))) == 3
    assert [(row["url"], row["change"]) for row in cli("export", "out", "--since", since).records()] == [
        (f"{B}/new", "gone")
    ]
    assert f"{B}/new" not in [page.url for page in Review("out").questions()]
    Review("out").undo()
    assert focuscrawl.rescore("out", keywords="garlic, butter, onions").relevant == len(list(read_pages("out"))) == 2


def test_refresh(crawled):
    write_warc(
        Path("later.warc.gz"),
        PAGES | {f"{B}/new": html(ON_TOPIC, {"http://c.test/": "panel"}), "http://c.test/": html()},
    )
    cycle = focuscrawl.refresh("out", replay="later.warc.gz").last_cycle
    assert (cycle.visited, cycle.unchanged, cycle.changed, cycle.new) == (7, 6, 1, 1)
    assert status("out").pages == 8
