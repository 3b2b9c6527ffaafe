import time
from pathlib import Path

import pytest
from sqlalchemy import update
from support import ON_TOPIC, distinct, found, html, typed

from focuscrawl import FocusWarning, Searcher, index, read_pages, rescore, status
from focuscrawl.store import schema
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import DUPLICATE, GONE, timestamp
from focuscrawl.store.verdicts import revise_pages

ORIGIN = "http://a.test"
HEAD = '<meta name="date" content="2024-03-09">'
PAGES = {
    f"{ORIGIN}/": html(distinct(ON_TOPIC, 0), ["/s1?utm_source=home", "/s1", "/s2", "/copy", "/missing"]),
    f"{ORIGIN}/s1?utm_source=home": html(distinct(ON_TOPIC, 1)),
    f"{ORIGIN}/s1": html(distinct(ON_TOPIC, 1)),
    f"{ORIGIN}/s2": html(distinct(f"{ON_TOPIC} It resists hailstorms.", 2), head=HEAD),
    f"{ORIGIN}/copy": html(distinct(ON_TOPIC, 1)),
    f"{ORIGIN}/missing": html("The page you asked for was not found.", title="404 Not Found"),
}


@pytest.fixture(params=["sqlite", "postgres"])
def crawl(request, replay):
    database = {"db": request.getfixturevalue("db")} if request.param == "postgres" else {}
    return lambda pages: replay(pages, strategy="bfs", **database)


def read_records():
    return {page.url: page for page in read_pages("out", everything=True)}


def overwrite_page(page_id, **columns):
    """Give a page the columns that an earlier parser would have written."""
    with Folder("out", Access.WRITE) as store:
        url_id = store.db.execute(schema.pages.select().where(schema.pages.c.id == page_id)).one().url_id
        revise_pages(store, [{"of": url_id, **columns}], 0)
        store.db.commit()


def test_rescore_of_a_current_crawl_changes_nothing(crawl, cli):
    expected_notes, expected_records = crawl(PAGES).notes, read_records()
    start = timestamp(time.time() + 0.002)
    assert rescore("out").notes == expected_notes == {DUPLICATE: 2, "an error page": 1}
    assert read_records() == expected_records
    assert cli("export", "out", "--all", "--since", start).records() == []


@pytest.mark.parametrize(
    "columns",
    [
        {"text": "Page", "published": None},
        {"note": DUPLICATE, "duplicate_of": 1, "relevant": False, "sketches": b""},
        {"note": "an error page", "relevant": False, "sketches": b""},
        {"note": "unreadable: timeout", "title": "", "text": "", "relevant": False, "sketches": b""},
    ],
    ids=["lost_text", "false_duplicate", "false_error", "unreadable"],
)
def test_rescore_restores_a_page_from_its_stored_response(crawl, cli, columns):
    expected_count, expected_records = crawl(PAGES).relevant, read_records()
    overwrite_page(list(expected_records).index(f"{ORIGIN}/s2") + 1, **columns)
    assert found(Searcher("out"), "hailstorms") == []
    start = timestamp(time.time() + 0.002)
    time.sleep(0.003)
    assert rescore("out").relevant == expected_count
    assert read_records() == expected_records
    assert found(Searcher("out"), "hailstorms") == [f"{ORIGIN}/s2"]
    assert [record["url"] for record in cli("export", "out", "--since", start).records()] == [f"{ORIGIN}/s2"]


def test_rescore_leaves_a_retired_page_retired(replay):
    replay(PAGES, strategy="bfs")
    overwrite_page(1, note=GONE, relevant=False)
    assert rescore("out").notes[GONE] == 1
    assert f"{ORIGIN}/" not in read_records()


def test_rescore_keeps_the_content_of_a_response_that_no_longer_parses(replay):
    url = f"{ORIGIN}/damaged.pdf"
    replay({url: typed(url, "application/pdf", b"%PDF-1.4 damaged")})
    overwrite_page(1, note="", text=ON_TOPIC)
    with pytest.warns(FocusWarning, match="damaged.pdf"):
        assert rescore("out").relevant == 1
    assert read_records()[url].text == ON_TOPIC


def test_rescore_queues_the_urls_that_false_duplicates_made_a_trap(replay):
    pages = {f"{ORIGIN}/item?id={number}": html(distinct(ON_TOPIC, "same")) for number in range(40)}
    replay({f"{ORIGIN}/": html("", list(pages))} | pages, strategy="bfs")
    trap_count = status("out").urls["trap"]
    assert rescore("out").urls["trap"] == trap_count
    overwrite_page(2, note=DUPLICATE, duplicate_of=1, relevant=False)
    assert rescore("out").queued == trap_count


def test_rescore_restores_the_text_of_an_added_document(replay):
    replay(PAGES)
    Path("notes.html").write_text(html("Bifacial modules gain from snow."))
    index("out", "notes.html")
    with Folder("out", Access.WRITE) as store:
        store.db.execute(update(schema.documents).values(text="", digest="old", revision=2))
        store.db.commit()
    assert found(Searcher("out"), "bifacial") == []
    rescore("out")
    assert len(found(Searcher("out"), "bifacial")) == 1
    assert index("out", "notes.html").unchanged == 1
