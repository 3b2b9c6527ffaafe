"""`http` and `https` of one host, in the live engine on a simulated clock."""

import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from support import HTML, KEYWORDS, ON_TOPIC, distinct, html, run_simulated_crawl, urls_of

from focuscrawl import Controls, status
from focuscrawl.crawl import failures
from focuscrawl.errors import FocusNote
from focuscrawl.pages.response import Response

HTTP, HTTPS = "http://a.test", "https://a.test"
PAGE_URLS = [f"{HTTP}/", *(f"{HTTP}/{number}" for number in range(1, 6))]


def create_responder(https_failure=failures.BAD_TLS, links=(f"{HTTPS}/login", f"{HTTPS}/cart")):
    """a.test is a chain of pages that fails over https. b.test links to both of its origins."""
    links_by_url = {url: [*links, next_url] for url, next_url in pairwise(PAGE_URLS)}
    links_by_url |= {"http://b.test/": [f"{HTTPS}/", "/late"], "http://b.test/late": [f"{HTTP}/"]}

    def respond(url, now):
        if url.startswith(HTTPS) and https_failure:
            return https_failure
        if url.endswith("/robots.txt"):
            return Response(url, 404)
        body = html(distinct(ON_TOPIC, url), links_by_url.get(url, ())).encode()
        return Response(url, 200, HTML, body), 15 if url.endswith("/late") else 0.01

    return respond


def crawl(respond, seed, **options):
    defaults = {"keywords": KEYWORDS, "seed": seed, "out": "out", "strategy": "bfs"}
    return [url for _, url in run_simulated_crawl(respond, defaults | options, start=1_000.0)]


def update_database(*statements):
    with closing(sqlite3.connect(Path("out/crawl.sqlite"))) as database, database:
        for statement in statements:
            database.execute(statement)


@pytest.mark.parametrize("failure", [failures.BAD_TLS, failures.REFUSED, failures.TIMED_OUT])
def test_failed_https_origin_leaves_http_origin_crawlable_in_every_run(failure):
    crawl(create_responder(failure), HTTP, max_pages=3)
    # Format 1 stored the failure as the whole host's.
    update_database(f"UPDATE hosts SET problem = '{failure.reason} (asking for robots.txt)'")
    requested_urls = crawl(create_responder(failure), HTTP, max_pages=100)
    assert urls_of("out") == PAGE_URLS
    assert {url for url in requested_urls if url.startswith(HTTPS)} == {f"{HTTPS}/robots.txt"}
    assert status("out").problems == {f"{failure.reason} (asking for robots.txt)": 2}
    crawl(create_responder(None), HTTP, max_pages=100)
    assert (len(urls_of("out")), status("out").problems) == (len(PAGE_URLS) + 2, {})


def test_host_first_met_over_failing_https_is_resumed_by_http_link():
    crawl(create_responder(links=()), "http://b.test/")
    assert urls_of("out")[2:] == PAGE_URLS


def test_url_refused_at_former_size_limit_is_fetched_once_after_upgrade():
    def respond(url, now):
        return failures.TOO_LARGE if url == PAGE_URLS[1] else create_responder(links=())(url, now)

    crawl(respond, HTTP)
    assert crawl(respond, HTTP) == []
    old_limit = "SET reason = replace(reason, '50 MiB', '10 MiB')"
    update_database(
        f"UPDATE urls {old_limit}",
        f"UPDATE url_counts {old_limit}",
        "DELETE FROM settings WHERE name = 'fetcher_version'",
    )
    crawl(create_responder(links=()), HTTP)
    assert (urls_of("out"), status("out").problems) == (PAGE_URLS, {})


@pytest.mark.parametrize("failure", [failures.BAD_TLS, failures.REFUSED, failures.TIMED_OUT])
def test_schemeless_seed_falls_back_to_http(failure):
    with pytest.warns(FocusNote, match="over http"):
        crawl(create_responder(failure, links=()), "a.test")
    assert (urls_of("out"), status("out").problems) == (PAGE_URLS, {})
    assert crawl(create_responder(failure, links=()), "a.test") == []


@pytest.mark.filterwarnings("ignore::focuscrawl.errors.FocusNote")
@pytest.mark.parametrize("source", ["file", "controls"])
def test_schemeless_seed_falls_back_in_later_run(source):
    def respond_without_a(url, now):
        return failures.REFUSED if "a.test" in url else create_responder()(url, now)

    Path("seeds.txt").write_text("a.test\n" if source == "file" else "http://c.test/\n")
    crawl(respond_without_a, "http://c.test/", seeds="seeds.txt")
    if source == "controls":
        Controls("out").add_seed("a.test")
        crawl(respond_without_a, None)
    crawl(create_responder(links=()), None)
    assert urls_of("out")[1:] == PAGE_URLS


@pytest.mark.parametrize(
    ("seeds", "https_failure"),
    [
        ([HTTPS], failures.REFUSED),
        (["a.test:443"], failures.REFUSED),
        (["a.test", HTTPS], failures.BAD_TLS),
        (["a.test"], Response(HTTPS, 503)),
        (["a.test"], None),
    ],
)
def test_seed_is_not_downgraded_if_explicit_or_answered_over_https(seeds, https_failure):
    requested_urls = crawl(create_responder(https_failure, links=()), seeds)
    assert {url.partition(":")[0] for url in requested_urls} == {"https"}
