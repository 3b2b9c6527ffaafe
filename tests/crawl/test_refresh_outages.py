"""A site-wide change is an outage until it has lasted, and retired pages are rechecked."""

import time
from pathlib import Path

import pytest
from support import KEYWORDS, ON_TOPIC, distinct, html, typed, write_warc

import focuscrawl
from focuscrawl import FocusWarning
from focuscrawl.pages.response import Response
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder

pytestmark = pytest.mark.filterwarnings("ignore:Kept .* stored page")

ORIGIN = "http://a.test"
URLS = [f"{ORIGIN}/", *(f"{ORIGIN}/story/{number}" for number in range(7))]
SITE = {url: html(distinct(ON_TOPIC * 3, url), URLS if url == URLS[0] else (), f"Story {url[-1]}") for url in URLS}
LONG_TEXT = distinct("Diese Domain steht zum Verkauf und gehört bald Ihnen. " * 20, "parked")


def redirect_to(target):
    return lambda url: Response(url, 301, (("Location", target),)) if url != target else SITE[url]


OUTAGES = {
    "404": lambda url: Response(url, 404),
    "410": lambda url: Response(url, 410),
    "404 except the home page": lambda url: SITE[url] if url == URLS[0] else Response(url, 404),
    "soft 404": lambda url: html("The page you asked for could not be found.", title="Page not found"),
    "sign-in page": lambda url: html(f"Enter your password. {LONG_TEXT}", title="Sign in | Acme"),
    "unknown notice": lambda url: html(f"{LONG_TEXT} Zurück zu {url}", title="Acme"),
    "notice under each page's title": lambda url: html(f"Nur für Mitglieder: {url}", title=f"Story {url[-1]}"),
    "redirect to another host": redirect_to("http://parking.test/"),
    "redirect to the home page": redirect_to(URLS[0]),
    "redirect to a 404": redirect_to("http://parking.test/404"),
}


def create_outage(name):
    targets = {
        "http://parking.test/": html(LONG_TEXT),
        "http://parking.test/404": Response("http://parking.test/404", 404),
    }
    return {url: OUTAGES[name](url) for url in URLS} | targets


def list_pages():
    return [(page.url, page.text) for page in focuscrawl.read_pages("out")]


@pytest.fixture
def refresh_on_day(monkeypatch):
    get_real_time = time.time

    def refresh(day, pages, **options):
        monkeypatch.setattr(time, "time", lambda: get_real_time() + day * 86_400)
        return focuscrawl.refresh("out", replay=write_warc(Path("later.warc.gz"), pages), **options).last_cycle

    return refresh


@pytest.mark.parametrize("name", OUTAGES)
def test_refresh_keeps_pages_through_a_site_wide_outage(replay, refresh_on_day, name):
    replay(SITE, no_index=True)
    expected = list_pages()
    for day in (1, 2):
        with pytest.warns(FocusWarning, match="may have an outage, such as a.test"):
            refresh_on_day(day, create_outage(name))
        assert list_pages() == expected
    assert refresh_on_day(3, SITE).unchanged == len(expected) == len(SITE)


@pytest.mark.parametrize("name", ["410", "sign-in page", "redirect to another host"])
def test_refresh_keeps_pages_through_an_outage_with_one_visit_a_cycle(replay, refresh_on_day, name):
    replay(SITE, no_index=True)
    expected = list_pages()
    for day in range(1, 5):
        refresh_on_day(day, create_outage(name), max_visits=1)
    assert list_pages() == expected


@pytest.mark.parametrize("name", ["404", "redirect to another host"])
def test_refresh_accepts_a_site_wide_change_that_lasts_and_then_its_recovery(replay, refresh_on_day, name):
    replay(SITE, no_index=True)
    expected = list_pages()
    cycles = [refresh_on_day(day, create_outage(name)) for day in (1, 7, 9)]
    assert [cycle.gone + cycle.changed for cycle in cycles] == [0, 0, len(SITE)]
    assert list_pages() == []
    refresh_on_day(11, SITE)
    assert list_pages() == expected


def test_refresh_retires_a_minority_of_pages_and_follows_one_redirect(replay, refresh_on_day):
    replay(SITE, no_index=True)
    pages = (
        create_outage("404")
        | {url: SITE[url] for url in URLS[:4]}
        | {URLS[4]: OUTAGES["redirect to another host"](URLS[4])}
    )
    cycles = [refresh_on_day(0, pages) for _ in range(2)]
    assert [(cycle.gone, cycle.changed) for cycle in cycles] == [(0, 1), (3, 0)]


def test_refresh_rechecks_a_retired_page_at_doubling_intervals(replay, refresh_on_day):
    replay(SITE, no_index=True)
    pages = SITE | {URLS[1]: Response(URLS[1], 410)}
    assert [refresh_on_day(0, pages).visited for _ in range(5)] == [8, 7, 7, 8, 7]
    assert [refresh_on_day(day, pages).visited for day in (1, 2.1, 5)] == [7, 8, 7]
    assert refresh_on_day(7, SITE, max_visits=2).changed == 1
    assert len(list_pages()) == len(SITE)


def test_refresh_rechecks_a_page_that_format_1_retired(replay, refresh_on_day):
    replay(SITE, no_index=True)
    refresh_on_day(0, SITE | {URLS[1]: Response(URLS[1], 410)})
    with Folder("out", Access.AMEND) as store:
        store.db.exec_driver_sql("""UPDATE histories SET history = '{"checked_at": 0, "misses": 2}' WHERE url_id = 2""")
        store.db.commit()
    refresh_on_day(0, SITE)
    assert len(list_pages()) == len(SITE)


def test_refresh_keeps_a_sitemap_through_an_outage(replay, refresh_on_day):
    def create_sitemap(urls):
        entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
        return {f"{ORIGIN}/map.xml": typed(f"{ORIGIN}/map.xml", "application/xml", f"<urlset>{entries}</urlset>")}

    replay(create_sitemap(URLS) | SITE, no_index=True)
    for _ in range(2):
        refresh_on_day(0, create_outage("404") | {f"{ORIGIN}/map.xml": Response(f"{ORIGIN}/map.xml", 404)})
    new_page = {f"{ORIGIN}/new": html(distinct(ON_TOPIC, "new"))}
    assert refresh_on_day(0, create_sitemap([*URLS, *new_page]) | SITE | new_page).new == 1


def test_refresh_over_http_keeps_pages_while_the_site_answers_404(site):
    focuscrawl.run_crawl(keywords=KEYWORDS, seed=site.serve_tree(6), out="out", delay=0)
    expected, site.replies = list_pages(), {}
    assert [focuscrawl.refresh("out").last_cycle.gone for _ in range(2)] == [0, 0]
    assert list_pages() == expected
