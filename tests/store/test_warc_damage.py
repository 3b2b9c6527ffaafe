"""Damage to a crawl's own WARC file loses only the damaged records."""

import shutil
import warnings
from pathlib import Path

import pytest
from sqlalchemy import select
from support import KEYWORDS, ON_TOPIC, ROOT, distinct, html

import focuscrawl
from focuscrawl.pages.response import Response
from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import pages, urls
from focuscrawl.store.warc import Archive
from focuscrawl.store.warc_records import scan_records

pytestmark = pytest.mark.filterwarnings("ignore::focuscrawl.FocusWarning")

WARC = Path("out/warc/00000.warc.gz")
PAGES = {f"http://a.test/{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(7)}
URLS = list(PAGES)


def damage_warc(kind, url=URLS[2]):
    """Return the URLs whose records are damaged."""
    data, records = WARC.read_bytes(), list(scan_records(WARC))[1:]
    record = next(record for record in reversed(records) if record.url == url)
    middle = (record.offset + record.end) // 2
    if kind == "missing":
        WARC.unlink()
        return {record.url for record in records}
    damaged_data = {
        "cut from the end": data[:-20],
        "cut from the middle": data[:middle] + data[middle + 20 :],
        "whole record cut": data[: record.offset] + data[record.end :],
        "overwritten": data[:middle] + bytes(20) + data[middle + 20 :],
    }
    WARC.write_bytes(damaged_data[kind])
    return {records[-1].url if kind == "cut from the end" else url}


def load_bodies():
    with Folder("out") as store:
        query = select(urls.c.url, *pages.c["warc_file", "warc_offset"]).join_from(
            pages, urls, urls.c.id == pages.c.url_id
        )
        responses = {url: store.find_response(*location) for url, *location in store.db.execute(query).all()}
    return {url: response.body.decode(errors="replace") for url, response in responses.items() if response}


@pytest.mark.parametrize(
    "kind", ["cut from the end", "cut from the middle", "whole record cut", "overwritten", "missing"]
)
def test_commands_lose_only_the_damaged_records_and_refresh_restores_them(replay, cli, kind):
    replay(PAGES, max_pages=5)
    expected_texts = [page.text for page in focuscrawl.read_pages("out")]
    lost_urls = damage_warc(kind)
    assert load_bodies() == {url: PAGES[url] for url in URLS[:5] if url not in lost_urls}
    for arguments in (
        ["export", "out", "--with", "markdown"],
        ["index", "library", "out"],
        ["crawl", "--out", "out", "--replay", "web.warc.gz", "--max-pages", 7],
        ["explain", "out", URLS[URLS.index(max(lost_urls)) + 1]],
        ["rescore", "out"],
        ["field", "add", "out", "first", "--css", "p"],
        ["crawl", "--keywords", KEYWORDS, "--seed", URLS[5], "--replay", "out", "--out", "copy"],
    ):
        result = cli(*arguments)
        assert (result.code, "00000.warc.gz" in result.err) == (0, True), (arguments, result.err)
    assert [page.text for page in focuscrawl.read_pages("out")][:5] == expected_texts
    assert load_bodies().keys() == PAGES.keys() - lost_urls
    focuscrawl.refresh("out", replay="web.warc.gz", max_visits=len(lost_urls))
    assert load_bodies() == PAGES
    replay(PAGES)
    with warnings.catch_warnings(action="error", category=focuscrawl.FocusWarning):
        replay(PAGES)


def test_shifted_record_is_found_for_a_page_that_has_moved(replay):
    replay(PAGES)
    target, body = "http://a.test/moved", PAGES[URLS[5]].replace("</main>", "<p>An update.</main>")
    web = PAGES | {URLS[5]: Response(URLS[5], 301, (("Location", target),)), target: body}
    replay(web)
    focuscrawl.refresh("out", replay="web.warc.gz")
    damage_warc("cut from the middle")
    assert load_bodies()[URLS[5]] == Archive(["out"]).get(target).body.decode() == body


def test_restoring_the_file_recovers_its_records(replay):
    replay(PAGES, max_pages=5)
    backup = WARC.read_bytes()
    damage_warc("cut from the middle")
    replay(PAGES, max_pages=7)
    WARC.write_bytes(backup)
    assert load_bodies() == PAGES


def test_format_1_directory_loses_only_the_record_that_is_cut():
    shutil.copytree(ROOT / "tests/release/format_1/sqlite/crawl", "out")
    expected = load_bodies()
    lost_urls = damage_warc("cut from the middle", next(iter(expected)))
    assert {url for url, _ in expected.items() ^ load_bodies().items()} == lost_urls


def test_refresh_requests_a_lost_page_without_validators(site):
    seeds = [site.serve(f"/{number}", html(distinct(ON_TOPIC, number)), headers={"ETag": '"1"'}) for number in range(2)]
    focuscrawl.run_crawl(keywords=KEYWORDS, seed=seeds, out="out", delay=0)
    damage_warc("overwritten", seeds[0])
    site.log.clear()
    focuscrawl.refresh("out")
    assert {request.path: request.headers.get("If-None-Match") for request in site.log} == {"/0": None, "/1": '"1"'}
    assert load_bodies().keys() == set(seeds)
