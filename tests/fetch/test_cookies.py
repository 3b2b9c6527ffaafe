import gzip
from pathlib import Path
from urllib.parse import quote

import pytest
from support import KEYWORDS, ON_TOPIC, distinct, html, scrapy_crawl, urls_of

from focuscrawl import read_pages, refresh, run_crawl, status
from focuscrawl.errors import FocusNote
from focuscrawl.fetch import cookies
from focuscrawl.fetch.cookies import SiteCookies

SESSION = "session=0123456789abcdef"


def create_jar(url, *values, has_credentials=False):
    jar = SiteCookies()
    jar.store_cookies(url, values, has_credentials=has_credentials)
    return jar


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://www.a.co.uk/docs/1", {"host", "domain", "path", "secure", "suffix"}),
        ("http://www.a.co.uk/", {"host", "domain", "suffix"}),
        ("http://sub.www.a.co.uk/", {"domain", "suffix"}),
        ("https://b.co.uk/", set()),
    ],
)
def test_cookie_is_sent_only_within_its_scope_and_site(url, expected):
    values = ["host=1", "domain=1; Domain=a.co.uk", "path=1; Path=/docs", "secure=1; Secure; SameSite=Lax"]
    values += ["suffix=1; Domain=co.uk", "foreign=1; Domain=b.co.uk", "expired=1", "expired=1; Max-Age=0"]
    header = create_jar("https://www.a.co.uk/", *values).format_header(url).decode()
    assert {pair.partition("=")[0] for pair in header.split("; ") if pair} == expected


def test_login_session_stays_on_origin_of_credentials_and_yields_to_user_cookie():
    jar = create_jar("https://a.example.org/", "id=new", "login=1; Domain=example.org", has_credentials=True)
    assert jar.format_header("https://a.example.org/", "id=own") == b"id=own; login=1"
    for url in ("https://b.example.org/", "http://a.example.org/", "https://a.example.org:8443/"):
        assert jar.format_header(url) == b""


def test_cookie_store_evicts_oldest_cookies_and_sites(monkeypatch):
    monkeypatch.setattr(cookies, "MAX_JARS", 2)
    jar = create_jar("http://a.test/", *(f"c{index}=1" for index in range(500)), f"huge={'x' * 5_000}")
    assert set(jar.format_header("http://a.test/").split(b"; ")) == {b"c%d=1" % index for index in range(450, 500)}
    jar.store_cookies("http://b.test/", [f"{name}={'x' * 3_000}" for name in "abc"], has_credentials=False)
    assert [pair[:1] for pair in jar.format_header("http://b.test/").split(b"; ")] == [b"b", b"c"]
    jar.store_cookies("http://c.test/", ["a=1"], has_credentials=False)
    assert jar.format_header("http://a.test/") == b""


def serve_behind_wall(site, path, wall_headers, links=()):
    body = html(distinct(ON_TOPIC, site.url(path)), links).encode()
    return site.serve(
        path, lambda headers: (200, {}, body) if SESSION in headers.get("Cookie", "") else (302, wall_headers, b"")
    )


def test_redirect_to_same_url_with_cookie_is_fetched_and_cookie_is_stored_nowhere(site, new_site):
    other_site = new_site()
    wall = {"Location": "/page", "Set-Cookie": SESSION}
    page_url = serve_behind_wall(site, "/page", wall, [other_site.serve("/", html())])
    seed = site.serve("/", status=301, headers={"Location": "/page"})
    result = scrapy_crawl("-sCOOKIES_ENABLED=True", seed=seed, out="out", delay=0, cookie="own=1", allow_private=1)
    assert urls_of("out") == [page_url, other_site.url("/")]
    assert [request.headers["Cookie"] for request in site.log[-2:]] == ["own=1", f"own=1; {SESSION}"]
    assert not any("Cookie" in request.headers for request in other_site.log)
    files = [path for path in Path().rglob("*") if path.is_file()]
    stored = b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files
    )
    assert b"0123456789abcdef" not in stored + result.stderr.encode()
    assert "suffix" not in result.stderr


def test_cookies_enabled_false_keeps_no_site_cookie(site):
    seed = site.serve("/", html("", [site.serve("/next", html())]), headers={"Set-Cookie": SESSION})
    scrapy_crawl("-sCOOKIES_ENABLED=False", seed=seed, out="out", delay=0, cookie="own=1")
    assert [request.headers["Cookie"] for request in site.log] == ["own=1"] * 3


@pytest.mark.parametrize("is_shared", [False, True])
def test_cookie_wall_through_another_url_yields_every_page_in_every_run(site, is_shared):
    paths = [f"/{number}" for number in range(6)]
    for path in paths:
        wall_path = "/wall" if is_shared else f"/wall?next={quote(path)}"
        serve_behind_wall(site, path, {"Location": wall_path})
        site.serve(wall_path, status=302, headers={"Location": "/0" if is_shared else path, "Set-Cookie": SESSION})
    seed = site.serve("/", html("Index", paths))
    options = {"keywords": KEYWORDS, "seed": seed, "out": "out", "delay": 0, "strategy": "bfs"}
    assert run_crawl(**options, max_pages=4).pages == 4
    run_crawl(**options, max_pages=100)
    assert sorted(urls_of("out")) == [seed, *map(site.url, paths)]
    assert status("out").problems == {}


def test_refresh_passes_cookie_wall_and_ignores_sign_in_page(new_site):
    direct_site, indirect_site, sign_in_site = sites = [new_site() for _ in range(3)]
    seeds = [site.serve("/", html(distinct("Old text.", site.port))) for site in sites]
    run_crawl(keywords=KEYWORDS, seed=seeds, out="out", delay=0)
    for site in sites:
        site.replies.clear()
    serve_behind_wall(direct_site, "/", {"Location": "/", "Set-Cookie": SESSION})
    serve_behind_wall(indirect_site, "/", {"Location": "/wall"})
    indirect_site.serve("/wall", status=302, headers={"Location": "/", "Set-Cookie": SESSION})
    sign_in_site.serve("/", status=302, headers={"Location": sign_in_site.serve("/sign-in", html(ON_TOPIC * 3))})
    refresh("out")
    is_updated = {page.url: ON_TOPIC in page.text for page in read_pages("out", everything=True)}
    assert is_updated == dict(zip(seeds, (True, True, False), strict=True))


def test_redirect_loop_that_sets_cookies_is_bounded(site):
    for path, location in {"/self": "/self", "/a": "/b", "/b": "/a"}.items():
        site.serve(path, status=302, headers={"Location": location, "Set-Cookie": SESSION})
    ended = run_crawl(keywords=KEYWORDS, seed=site.serve("/", html("", ["/self", "/a"])), out="out", delay=0)
    assert list(ended.problems.values()) == [2]
    assert (site.requested.count("/self"), site.requested.count("/a")) == (4, 4)


def test_http_fallback_of_schemeless_seed_gets_no_credentials(site):
    # As a proxy, the server refuses CONNECT and sees plain requests by their absolute URL.
    site.serve("http://a.test/", html("", ["/next"]))
    site.serve("http://a.test/next", html("Next"))
    options = {"seed": "a.test", "proxy": site.origin, "cookie": SESSION, "header": "a.test Authorization: Bearer 1"}
    with pytest.warns(FocusNote, match="over http"):
        run_crawl(keywords=KEYWORDS, out="out", delay=0, max_pages=1, **options)
    run_crawl(keywords=KEYWORDS, out="out", delay=0, max_pages=2, **options)
    assert urls_of("out") == ["http://a.test/", "http://a.test/next"]
    assert not any({"Cookie", "Authorization"} & request.headers.keys() for request in site.log)
