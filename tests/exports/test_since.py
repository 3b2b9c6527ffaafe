"""Consecutive `export --since` runs miss no change that was uncommitted when the earlier one began."""

import json
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from sqlalchemy import Engine, event
from support import OFF_TOPIC, ON_TOPIC, distinct, html, write_warc

import focuscrawl
from focuscrawl.store.records import timestamp

ORIGIN = "http://a.test"
PAGES = {
    f"{ORIGIN}/{number}": html(distinct(OFF_TOPIC if number % 2 else ON_TOPIC, number), [f"/{number + 1}"])
    for number in range(6)
}
RELEVANT_URLS, IRRELEVANT_URLS = list(PAGES)[::2], list(PAGES)[1::2]


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch):
    if request.param == "sqlite":
        return None
    url = request.getfixturevalue("db")
    monkeypatch.setenv("PGPASSWORD", urlsplit(url).password)
    return url


def get_current_timestamp():
    time.sleep(0.002)  # A timestamp is truncated to milliseconds.
    return timestamp(time.time())


def export_changes(since):
    focuscrawl.export("out", "changes.jsonl", since=since)
    return {row["url"]: row["change"] for row in map(json.loads, Path("changes.jsonl").read_bytes().splitlines())}


def export_before_each_commit(operation):
    """Run `operation`, with an incremental export just before each of its commits and one after its end."""
    changes, start_times = {}, [get_current_timestamp()]

    def run_export(*_):
        start_times.append(get_current_timestamp())
        try:
            changes.update(export_changes(start_times[-2]))
        except focuscrawl.FocusError:  # The first commit creates the tables.
            start_times.pop()

    event.listen(Engine, "commit", run_export)
    try:
        operation()
    finally:
        event.remove(Engine, "commit", run_export)
    run_export()
    assert export_changes(get_current_timestamp()) == {}
    return changes


def test_export_since_misses_no_page_of_a_crawl(replay, database_url):
    replay(PAGES, db=database_url, max_pages=1)
    changes = export_before_each_commit(lambda: replay(PAGES, max_pages=6))
    assert changes == dict.fromkeys(RELEVANT_URLS[1:], "new")


def test_export_since_misses_no_change_of_a_refresh(replay, database_url):
    replay(PAGES, db=database_url)
    write_warc(Path("web.warc.gz"), PAGES | {RELEVANT_URLS[1]: html(distinct(ON_TOPIC, "edited"), ["/3"])})
    assert export_before_each_commit(lambda: focuscrawl.refresh("out")) == {RELEVANT_URLS[1]: "changed"}


def test_export_since_misses_no_change_of_a_rescore(replay, database_url):
    replay(PAGES, db=database_url)
    changes = export_before_each_commit(lambda: focuscrawl.rescore("out", keywords="garlic, butter, onions, recipe"))
    assert changes == dict.fromkeys(RELEVANT_URLS, "gone") | dict.fromkeys(IRRELEVANT_URLS, "changed")


def test_export_since_misses_no_added_document(replay, database_url):
    replay(PAGES, db=database_url)
    Path("notes.txt").write_text("A walrus.")
    changes = export_before_each_commit(lambda: focuscrawl.index("out", "notes.txt"))
    assert changes == {Path("notes.txt").resolve().as_uri(): "new"}


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.parametrize("clock_offset", [-3_600, 3_600])
def test_export_since_misses_no_page_when_clocks_differ(replay, database_url, monkeypatch, clock_offset):
    replay(PAGES, db=database_url, max_pages=1)
    since = timestamp(time.time() + clock_offset)
    replay(PAGES, max_pages=6)
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + clock_offset)
    assert export_changes(since).keys() >= set(RELEVANT_URLS[1:])


def test_export_since_repeats_pages_that_lack_a_checkpoint(replay, monkeypatch):
    monkeypatch.setattr("focuscrawl.crawl.core.record_checkpoint", lambda store: None)
    replay(PAGES)
    assert export_changes(get_current_timestamp()) == dict.fromkeys(RELEVANT_URLS, "new")
