"""The public page shows nothing of authenticated pages, private pages or added documents."""

import json
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from sqlalchemy import text
from support import KEYWORDS, ON_TOPIC, distinct, found, html, scrapy_crawl, typed, write_warc

import focuscrawl
from focuscrawl.search.public import PublicSearcher
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger

pytestmark = pytest.mark.filterwarnings("ignore::focuscrawl.errors.FocusNote")

ORIGIN = "http://a.test"
LIVE_OPTIONS = {"keywords": KEYWORDS, "out": "out", "delay": 0, "allow_private": True}


def create_page(key, links=(), extra_text=""):
    return html(distinct(f"{ON_TOPIC} {extra_text}", key), links)


def create_pages(**headers_by_name):
    """Return a public home page, and a page for each name with those response headers."""
    pages = {f"{ORIGIN}/": create_page("home", [f"/{name}" for name in headers_by_name])}
    for name, headers in headers_by_name.items():
        pages[f"{ORIGIN}/{name}"] = typed(f"{ORIGIN}/{name}", "text/html", create_page(name), **headers)
    return pages


def get_public_ids(*included, directory="out"):
    return set(found(PublicSearcher(Path(directory), included), "*"))


def convert_to_format_1(**settings):
    with Folder("out", Access.AMEND) as store:
        for table_name in ("truncations", "truncation_counts", "restrictions", "checkpoints", "page_changes"):
            store.db.execute(text(f"DROP TABLE {table_name}"))
        store.db.execute(text("UPDATE alembic_version SET version_num = '1'"))
        Ledger(store).save_settings(**settings)
        store.db.commit()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch):
    if request.param == "sqlite":
        return None
    url = request.getfixturevalue("db")
    monkeypatch.setenv("PGPASSWORD", url.partition("@")[0].rpartition(":")[2])
    return url


def test_public_page_shows_no_trace_of_authenticated_page(new_site, serve):
    members, other = new_site(), new_site()
    public_url = other.serve("/", create_page("public"))
    members.serve("/download", status=302, headers={"Location": other.serve("/signed", create_page(1, (), "zeppelin"))})
    private_url = members.serve("/", create_page(2, {public_url: "takeover", "/download": "file"}, "zeppelin"))
    focuscrawl.run_crawl(**LIVE_OPTIONS, seed=[private_url], cookie=["session=0123456789abcdef"])
    Path("notes.txt").write_text("A zeppelin.")
    focuscrawl.index("out", "notes.txt")
    assert [len(found(focuscrawl.Searcher("out"), query)) for query in ("zeppelin", "takeover")] == [3, 2]
    link = serve("--public")

    def call_api(path):
        try:
            response = urlopen(f"{link}api/{path}")
        except HTTPError as error:
            response = error
        with response:
            return json.load(response)

    results = call_api("search?q=*&count=relevant")
    assert ([hit["id"] for hit in results["hits"]], results["counts"]) == ([public_url], {"relevant": {"true": 1}})
    for query in ("zeppelin", "zepp*", "zepelin", "zepelin~1", "takeover", "anchor:takeover", "takeovr"):
        assert call_api(f"search?q={query}") == {"total": 0, "hits": [], "counts": {}, "suggestion": None}
    for path in ("text?id=", "search?like=", "search?q=solar&unlike="):
        for name in (private_url, Path("notes.txt").resolve().as_uri()):
            assert "zeppelin" not in call_api(path + name)["error"]
    assert "limit of 8 patterns" in call_api(f"search?q={'a*+' * 9}")["error"]
    assert len(get_public_ids("authenticated")) == 3
    assert len(get_public_ids("added")) == 2
    focuscrawl.run_crawl(**LIVE_OPTIONS | {"out": "replayed"}, seed=[private_url], replay="out")
    assert get_public_ids(directory="replayed") == {public_url}


def test_public_searcher_drops_page_that_refresh_fetched_with_credentials(site):
    url = site.serve("/", create_page(1))
    site.serve("/", create_page(2, (), "zeppelin"))
    focuscrawl.run_crawl(**LIVE_OPTIONS, seed=[url], header=["Accept-Language: de"])
    searcher = PublicSearcher(Path("out"))
    assert found(searcher, "*") == [url]
    focuscrawl.refresh("out", header=["X-Token: 0123456789abcdef"], allow_private=True)
    assert (found(searcher, "*"), found(focuscrawl.Searcher("out"), "zeppelin")) == ([], [url])


def test_public_searcher_omits_page_that_scrapy_authenticated(site):
    url = site.serve("/", create_page(1))
    settings = "-sHTTPAUTH_USER=ada", "-sHTTPAUTH_PASS=secret", f"-sHTTPAUTH_DOMAIN=127.0.0.1:{site.port}"
    assert scrapy_crawl(*settings, seed=url, out="out", delay=0).returncode == 0
    assert "Authorization" in site.log[-1].headers
    assert (get_public_ids(), get_public_ids("authenticated")) == (set(), {url})


def test_public_searcher_follows_cache_control(replay, database_url):
    values = {"a": "max-age=0, PRIVATE", "b": "no-store", "c": "no-cache", "d": 'private="Set-Cookie"'}
    headers = {name: {"Cache_Control": value} for name, value in values.items()}
    replay(pages := create_pages(**headers), db=database_url)
    with pytest.warns(match="2 page.* private.*--include private"):
        assert get_public_ids() == {f"{ORIGIN}/{name}" for name in ("", "c", "d")}
    assert get_public_ids("private") == get_public_ids("all") == set(pages)
    write_warc(Path("web.warc.gz"), create_pages(**headers | {"c": {"Cache_Control": "private"}}))
    focuscrawl.refresh("out")
    assert get_public_ids() == {f"{ORIGIN}/{name}" for name in ("", "d")}


def test_public_searcher_keeps_anchors_from_public_pages(replay):
    pages = create_pages(a={"Cache_Control": "private"}, b={})
    replay(pages | {f"{ORIGIN}/": create_page("home", {"/a": "first", "/b": "walrus"})})
    assert found(PublicSearcher(Path("out")), "anchor:walrus") == [f"{ORIGIN}/b"]


def test_public_searcher_inspects_format_1_responses(replay, database_url):
    replay(create_pages(a={"Cache_Control": "private"}, b={"Vary": "Accept, Cookie"}, c={}), db=database_url)
    convert_to_format_1()
    Path("out/warc").rename("moved")
    assert get_public_ids() == set()
    Path("moved").rename("out/warc")
    assert get_public_ids() == {f"{ORIGIN}/", f"{ORIGIN}/c"}


@pytest.mark.parametrize("option", ["cookie", "header"])
def test_public_searcher_omits_format_1_crawl_with_credentials_after_resume(replay, option):
    replay(pages := create_pages(a={}, b={}), max_pages=2)
    convert_to_format_1(is_replay=False, last_run={option: True})
    with Folder("out", Access.AMEND) as store:
        Ledger(store).save_settings(is_replay=True, last_run={})
        store.db.commit()
    replay(pages, max_pages=3)
    assert get_public_ids() == {f"{ORIGIN}/b"}


@pytest.mark.parametrize(("max_pages", "pause_seconds", "public_count"), [(3, 0, 3), (50, 0, 0), (3, 3_600, 0)])
def test_public_searcher_omits_format_1_crawl_of_several_runs(replay, max_pages, pause_seconds, public_count):
    replay(create_pages(a={}, b={}), max_pages=3)
    with Folder("out", Access.AMEND) as store:
        store.db.execute(text(f"UPDATE pages SET first_at = first_at + {pause_seconds} WHERE id = 3"))
        store.db.commit()
    convert_to_format_1(is_replay=False, max_pages=max_pages)
    assert len(get_public_ids()) == public_count


def test_public_searcher_omits_what_format_1_refresh_stored(replay):
    replay(pages := create_pages(a={}, b={}))
    write_warc(Path("web.warc.gz"), pages | {f"{ORIGIN}/a": create_page("edited")})
    focuscrawl.refresh("out")
    convert_to_format_1(is_replay=False)
    assert get_public_ids() == {f"{ORIGIN}/", f"{ORIGIN}/b"}


def test_serve_rejects_invalid_include(cli):
    assert "Did you mean 'added'" in cli("serve", "out", "--public", "--include", "add").err
    assert "Add --public" in cli("serve", "out", "--include", "all").err
