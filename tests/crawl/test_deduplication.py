import time
from itertools import count
from random import Random

import pytest
from generated_pages import create_prose
from support import HTML, KEYWORDS, found, html, write_warc

from focuscrawl import Review, Searcher, explain, read_pages, refresh, rescore, status
from focuscrawl.crawl.deduplication import DuplicateDetector
from focuscrawl.crawl.starting import start_crawl
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.store.database import Access
from focuscrawl.store.fingerprints import FingerprintIndex
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import stored_topics
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import timestamp
from focuscrawl.store.verdicts import revise_pages
from focuscrawl.topics.reading import read_response

ORIGIN = "http://a.test"
TEXT = create_prose("text")
LONG_TEXT = create_prose("long", 3_000)
ITEMS = [create_prose(index, 12) for index in range(9)]
JAPANESE = "太陽光発電の電力は蓄電池に貯められ、インバーターが交流に変換します。" * 20
SESSION_ID, OTHER_SESSION_ID = "9f8e7d6c5b4a39281706", "0a1b2c3d4e5f60718293"


def create_page(*lines, title="Page", canonical=None):
    return html(
        "</p><p>".join(lines), title=title, head=f'<link rel=canonical href="{canonical}">' if canonical else ""
    )


def create_site(pages):
    """Return `pages` by absolute URL, after a home page that links to them in order."""
    by_url = {path if "://" in path else ORIGIN + path: body for path, body in pages.items()}
    return {f"{ORIGIN}/home": html("", list(by_url))} | by_url


def read_originals():
    """Return the `duplicate_of` of each page but the home page."""
    pages = list(read_pages("out", everything=True))[1:]
    return {
        page.url.removeprefix(ORIGIN): page.duplicate_of and page.duplicate_of.removeprefix(ORIGIN) for page in pages
    }


def create_product(index):
    name = f"Ball MB-{100 + 5 * index}"
    return create_page(name, f"Weight: {400 + index} g", f"Price: ${20 + index}.99", TEXT, title=name)


def create_method(index):
    name = f"Client.getAsh{''.join(Random(index).choices('abcdefghij', k=5))}()"
    return create_page(name, TEXT, title=name)


@pytest.mark.parametrize("create_body", [create_product, create_method])
def test_pages_on_one_template_are_all_exported_and_their_copies_are_detected(replay, create_body):
    pages = {f"/item/{index}": create_body(index) for index in range(60)}
    result = replay(create_site(pages | {"/offers/today/40": pages["/item/40"]}), strategy="bfs")
    assert (result.relevant, result.notes) == (60, {"a duplicate": 1})
    assert read_originals()["/offers/today/40"] == "/item/40"


DISTINCT_PAIRS = {
    "price": (create_page(LONG_TEXT, "Now $49"), create_page(LONG_TEXT, "Now $89")),
    "sentence": (create_page(LONG_TEXT, "It is waterproof."), create_page(LONG_TEXT, "It is not waterproof.")),
    "added sentence": (create_page(LONG_TEXT), create_page(f"{LONG_TEXT} It was recalled.")),
    "title": (create_page(TEXT, title="Red ball | Shop"), create_page(TEXT, title="Blue ball | Shop")),
    "title suffix": (create_page(TEXT, title="Ball"), create_page(TEXT, title="Ball - Large")),
    "heading": (create_page("getAshton()", TEXT), create_page("getAshford()", TEXT)),
    "case": (create_page(TEXT, "Output: 5 mW"), create_page(TEXT, "Output: 5 MW")),
    "sign": (create_page(TEXT, "Minimum: -5 C"), create_page(TEXT, "Minimum: 5 C")),
    "time of day": (create_page(TEXT, "Kick-off at 15:00"), create_page(TEXT, "Kick-off at 17:30")),
    "duration": (create_page(TEXT, "2:15:33"), create_page(TEXT, "2:17:08")),
    "swapped values": (
        create_page(TEXT, "Width", "10 cm", "Height", "20 cm"),
        create_page(TEXT, "Width", "20 cm", "Height", "10 cm"),
    ),
    "japanese": (create_page(JAPANESE, "価格は五千円です。"), create_page(JAPANESE, "価格は八千円です。")),
    "echoed ID": (create_page(TEXT, "Model 1"), create_page(TEXT, "Model 2")),
}


@pytest.mark.parametrize("canonical", ["", "<link rel=canonical href=/view?sid=1>"])
@pytest.mark.parametrize("difference", DISTINCT_PAIRS)
def test_page_with_own_content_is_distinct(replay, difference, canonical):
    first, second = (body.replace("</title>", f"</title>{canonical}") for body in DISTINCT_PAIRS[difference])
    replay(create_site({"/view?sid=1": first, "/view?sid=2": second}), strategy="bfs")
    assert read_originals() == {"/view?sid=1": None, "/view?sid=2": None}


# The original's path and body, then the duplicate's.
DUPLICATE_PAIRS = {
    "tracking": ("/s1", create_page(TEXT), "/s1?utm_source=home", create_page(TEXT)),
    "tracking, tiny page": ("/s1", create_page("Hello"), "/s1?fbclid=x", create_page("Hello")),
    "unknown parameter": ("/s1", create_page(TEXT), "/s1?from=home", create_page(TEXT)),
    "stated address": ("/s1", create_page(TEXT, f"{ORIGIN}/s1"), "/old/s1", create_page(TEXT, f"{ORIGIN}/s1")),
    "echoed query": ("/s1", create_page(TEXT, f"{ORIGIN}/s1"), "/s1?a=b", create_page(TEXT, f"{ORIGIN}/s1?a=b")),
    "directory index": ("/docs/", create_page(TEXT), "/docs/index.html", create_page(TEXT)),
    "echoed session ID": (
        f"/s1?x={SESSION_ID}",
        create_page(TEXT, f"Session {SESSION_ID}"),
        f"/s1?x={OTHER_SESSION_ID}&y=1",
        create_page(TEXT, f"Session {OTHER_SESSION_ID}"),
    ),
    "session ID and counter": (
        "/s1",
        create_page(TEXT, "Read 17 times"),
        f"/s1;jsessionid={SESSION_ID}",
        create_page(TEXT, "Read 18 times"),
    ),
    "clock": (
        "/s1",
        create_page(TEXT, "Page generated at 10:15:01 UTC", "2027-01-08 10:15:01"),
        "/copy/s1",
        create_page(TEXT, "Page generated at 10:15:07 UTC", "2027-01-08 10:15:07"),
    ),
    "reordered lines": ("/list", create_page(*ITEMS), "/list/by-date", create_page(*ITEMS[::-1])),
    "sort label": (
        "/list",
        create_page("Sorted by name", *ITEMS),
        "/list?order=price",
        create_page("Sorted by price", *ITEMS[::-1]),
    ),
    "print title": ("/s1", create_page(TEXT, title="Oak"), "/p/17", create_page(TEXT, title="Print: Oak")),
    "print view": (
        "/s1",
        create_page(TEXT, "A reader has added this comment."),
        "/s1?print=1",
        create_page(TEXT, "Retour à l'article"),
    ),
    "mobile host": ("/s1", create_page(TEXT), "http://m.a.test/s1", create_page(TEXT, "Desktop site")),
    "mirror": (
        "http://solarnews.test/s1",
        create_page(TEXT, title="Oak | Solar News"),
        "http://energydaily.test/mirror/s1",
        create_page(TEXT, title="Oak | Energy Daily"),
    ),
    "canonical": (
        "/2027/01/oak",
        create_page(TEXT, "A reader has added this comment."),
        "/oak",
        create_page(TEXT, canonical="/2027/01/oak"),
    ),
}


@pytest.mark.parametrize("is_original_first", [True, False])
@pytest.mark.parametrize("kind", DUPLICATE_PAIRS)
def test_cleanest_url_is_the_original_in_either_fetch_order(replay, kind, is_original_first):
    original_path, original_body, copy_path, copy_body = DUPLICATE_PAIRS[kind]
    pages = [(original_path, original_body), (copy_path, copy_body)]
    result = replay(create_site(dict(pages if is_original_first else pages[::-1])), strategy="bfs")
    assert read_originals() == {original_path: None, copy_path: original_path}
    assert result.notes == {"a duplicate": 1}


def test_print_view_with_more_text_is_distinct(replay):
    replay(create_site({"/s1": create_page(TEXT), "/s1?print=1": create_page(TEXT, ITEMS[0])}), strategy="bfs")
    assert read_originals() == {"/s1": None, "/s1?print=1": None}


def test_noindex_page_is_not_the_original_of_an_indexable_page(replay):
    hidden = html(TEXT, head="<meta name=robots content=noindex>")
    replay(create_site({"/s1": hidden, "/s1?v=2": html(TEXT)}), strategy="bfs")
    assert [page.url for page in read_pages("out")] == [f"{ORIGIN}/s1?v=2"]


def test_duplicates_survive_rescore_and_are_explained(replay):
    replay(create_site({"/first": create_page(TEXT), "/same": create_page(TEXT, title="Print")}), strategy="bfs")
    assert explain("out", f"{ORIGIN}/same").page["duplicate_of"] == f"{ORIGIN}/first"
    result = rescore("out", keywords=f"{KEYWORDS}, current")
    assert (result.relevant, result.notes) == (1, {"a duplicate": 1})


VARIANT_PATHS = ["/s1?utm_source=home", "/s1?utm_source=feed", "/s1"]
VARIANT_SITE = create_site(dict.fromkeys(VARIANT_PATHS, create_page(TEXT)))


@pytest.mark.parametrize("backend", ["sqlite", "postgresql"])
def test_demotion_in_later_run_updates_counts_search_and_export(replay, cli, request, backend):
    options = {"strategy": "bfs", "db": request.getfixturevalue("db") if backend == "postgresql" else None}
    replay(VARIANT_SITE, max_pages=3, **options)
    assert found(Searcher("out"), "inverter") == [ORIGIN + VARIANT_PATHS[0]]
    since = timestamp(time.time() + 0.001)
    result = replay(VARIANT_SITE, max_pages=9, **options)
    assert (result.relevant, result.notes) == (1, {"a duplicate": 2})
    assert read_originals() == dict.fromkeys(VARIANT_PATHS[:2], "/s1") | {"/s1": None}
    assert found(Searcher("out"), "inverter") == [f"{ORIGIN}/s1"]
    changes = {row["url"]: row["change"] for row in cli("export", "out", "--since", since).records()}
    assert changes == {ORIGIN + VARIANT_PATHS[0]: "gone", f"{ORIGIN}/s1": "new"}


def test_demotion_moves_the_label_to_the_new_original(replay):
    replay(VARIANT_SITE, max_pages=3, strategy="bfs")
    Review("out").mark(ORIGIN + VARIANT_PATHS[0], False)
    assert replay(VARIANT_SITE, max_pages=9).relevant == 0
    assert explain("out", f"{ORIGIN}/s1").page["mark"] is False
    assert Review("out").undo() == f"{ORIGIN}/s1"
    assert status("out").relevant == 1


def test_refresh_keeps_the_clean_original_when_all_copies_change(replay, tmp_path):
    replay(VARIANT_SITE, strategy="bfs")
    changed = write_warc(
        tmp_path / "changed.warc.gz", create_site(dict.fromkeys(VARIANT_PATHS, create_page(LONG_TEXT)))
    )
    for _ in range(2):
        refresh("out", replay=changed)
    assert read_originals() == dict.fromkeys(VARIANT_PATHS[:2], "/s1") | {"/s1": None}


def test_tracked_page_is_stored_under_its_canonical_url_without_second_request(replay):
    result = replay(create_site({"/s1?utm_source=home": create_page(TEXT, canonical="/s1")}))
    assert [page.url for page in read_pages("out")] == [f"{ORIGIN}/s1"]
    assert result.urls == {"fetched": 2, "redirected": 1}


@pytest.mark.parametrize("canonical", [None, "/home"])
def test_page_linked_only_with_tracking_parameters_is_exported(replay, canonical):
    replay(create_site({"/s1?utm_source=home": create_page(TEXT, canonical=canonical)}))
    assert [page.url for page in read_pages("out")] == [f"{ORIGIN}/s1?utm_source=home"]


def test_clear_forgets_stored_pages(replay):
    pages = create_site({"/first": create_page(TEXT), "/second": create_page(TEXT)})
    replay(pages, max_pages=2, strategy="bfs")
    with Folder("out", Access.WRITE) as folder:
        DuplicateDetector(folder, FingerprintIndex(folder)).clear()
        folder.db.commit()
    assert replay(pages, max_pages=9).notes == {}


@pytest.mark.parametrize("is_chained", [True, False])
def test_dated_pages_with_own_figures_are_distinct(replay, is_chained):
    paths = [f"/weather/2020/05/{day:02d}" for day in range(1, 29)]
    pages = {
        ORIGIN + path: html(f"{TEXT} On {day} May the high was {day % 7 + 40}.{day}.", paths[day : day + 1])
        for day, path in enumerate(paths, 1)
    }
    assert replay(pages if is_chained else create_site(pages)).relevant == 28


def test_listed_pages_that_differ_only_in_their_date_are_distinct(replay):
    pages = {f"/class/2024-03-{day:02d}": create_page(TEXT, f"{day} March 2024") for day in (2, 9, 16)}
    assert replay(create_site(pages)).relevant == 3


def test_workers_that_fetch_mirrors_concurrently_keep_one_original(db):
    urls = ["http://a.test/mirror/s1", "http://b.test/s1"]
    options = CrawlOptions.parse({"keywords": KEYWORDS, "seed": urls, "out": "out", "db": db, "delay": 0})
    clock = count(time.time(), 0.3)
    workers = [start_crawl(options, time.time) for _ in urls]
    for worker in workers * 4:  # The sites are assigned over several commits.
        worker.commit_if_due(next(clock))
    page_requests = {}
    for worker in workers * 4:
        worker.commit_if_due(now := next(clock))
        if request := worker.next_fetch(now):
            if request.url:
                page_requests[worker] = request
            else:
                worker.on_response(request, Response(request.address, 404), None, now)
    assert len(page_requests) == 2
    for worker, request in page_requests.items():
        response = Response(request.address, 200, HTML, create_page(TEXT).encode())
        assert worker.on_response(request, response, read_response(response, worker.topics), next(clock)).relevant
    for worker in workers:
        worker.close("stopped", next(clock))
    originals = {page.url: page.duplicate_of for page in read_pages("out", everything=True)}
    assert (originals, status("out").relevant) == ({urls[0]: urls[1], urls[1]: None}, 1)


def test_classifying_stored_pages_again_repeats_the_demotion_without_reporting_a_change(replay, cli):
    replay(VARIANT_SITE, strategy="bfs")
    expected_originals, since = read_originals(), timestamp(time.time() + 0.001)
    with Folder("out", Access.WRITE) as store:
        detector, ledger, topics = (
            DuplicateDetector(store, FingerprintIndex(store)),
            Ledger(store),
            stored_topics(store),
        )
        detector.clear()
        for row in ledger.pages_after(1, 3):
            reading = read_response(store.response(row.warc_file, row.warc_offset), topics)
            exclusion, signature, _ = detector.classify_page(ledger.url(row.url_id), reading)
            values = {"note": exclusion.note, "duplicate_of": exclusion.duplicate_of, "relevant": not exclusion.note}
            revise_pages(store, [values | {"of": row.url_id, "sketches": signature}], time.time() + 1)
            demoted_ids = detector.save(time.time() + 1)
        assert [ledger.url(url_id).url for url_id in demoted_ids] == [ORIGIN + VARIANT_PATHS[0]]
        store.db.commit()
    assert read_originals() == expected_originals
    assert cli("export", "out", "--all", "--since", since).records() == []
