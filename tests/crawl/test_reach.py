"""What a crawl follows and reads besides plain links to HTML, and what it leaves alone."""

import gzip

import pytest
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC, distinct, html, pdf, typed, urls_of

from focuscrawl import FocusError, explain, read_pages, rescore, status
from focuscrawl.parsing.links import MAX_LINKS
from focuscrawl.parsing.page import parse_page
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.parsing.sitemaps import MAX_ENTRIES

A = "http://a.test"


def urlset(*paths, entry="url", root="urlset"):
    entries = "".join(f"<{entry}><loc>{A}{path}</loc></{entry}>" for path in paths)
    return f'<?xml version="1.0"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def stories(*paths):
    return {A + path: html(distinct(OFF_TOPIC, path)) for path in paths}


def test_sitemaps_of_each_form_give_scored_links_and_cost_no_budget(replay):
    pages = {f"{A}/": html()} | stories("/garlic", "/solar-power-battery", "/butter")
    for path, kind, body in (
        ("/robots.txt", "text/plain", f"Sitemap: {A}/maps\nUser-agent: *\nDisallow: /no"),
        ("/maps", "text/html", urlset("/a.xml.gz", "/b.txt", entry="sitemap", root="sitemapindex")),
        ("/a.xml.gz", "application/x-gzip", gzip.compress(urlset("/garlic", "/no", "/solar-power-battery").encode())),
        ("/b.txt", "text/plain", f"\ufeff{A}/butter\r\n"),
    ):
        pages[A + path] = typed(A + path, kind, body)
    ended = replay(pages, strategy="filters", max_pages=2)
    assert urls_of("out") == [f"{A}/", f"{A}/solar-power-battery"]
    assert explain("out", f"{A}/garlic").path == (f"{A}/", f"{A}/maps", f"{A}/a.xml.gz", f"{A}/garlic")
    rescore("out", keywords="garlic", strategy="adaptive")
    assert explain("out", f"{A}/garlic").scores["partition"] > 0
    ended = replay(pages, keywords="garlic", max_pages="none")
    assert (ended.pages, ended.urls["listing"], ended.problems) == (4, 3, {"disallowed by robots.txt": 1})


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><link>/x</link><item><title>Garlic</title><link>/1</link></item>"
        "<item><title><![CDATA[<b>Solar power</b>]]></title><guid>http://a.test/2</guid></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Garlic</title><link href="/1"/></entry>'
        '<entry><title>Solar power</title><link rel="enclosure" href="/x"/><link href="/2"/></entry></feed>',
    ],
)
def test_a_feed_is_found_and_its_titles_score_its_links(replay, feed):
    home = html(head='<link rel=alternate type="application/rss+xml" href=/feed>')
    replay({f"{A}/": home, f"{A}/feed": typed(f"{A}/feed", "text/xml", feed)} | stories("/1", "/2", "/x"))
    assert urls_of("out")[1:] == [f"{A}/2", f"{A}/1"]
    assert explain("out", f"{A}/2").best_in_links[0].anchor == "Solar power"


@pytest.mark.parametrize("flaw", ["R&D", "a&nbsp;b", "<b>open", "\x01", "<![CDATA[R&D]]>"])
def test_a_flaw_in_a_feed_harms_no_url(flaw):
    links = ["/r?a=1&amp;b=2", "/r?a=3&b=4", "<![CDATA[/r?a=5&b=6]]>", "/r?a=7&#38;b=8"]
    items = "".join(f"<item><link>{link}</link></item>" for link in links)
    page = parse_page(f"{A}/feed", f"<rss><channel><title>{flaw}</title>{items}</channel></rss>".encode())
    assert [link.url for link in page.links] == [f"{A}/r?a={n}&b={n + 1}" for n in (1, 3, 5, 7)]


def test_links_in_atom_count_from_xml_base():
    entries = '<entry><link href="1"/></entry><entry xml:base="b/"><link href="2"/></entry>'
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/a/">{entries}</feed>'
    assert [link.url for link in parse_page(f"{A}/feed", feed.encode()).links] == [f"{A}/a/1", f"{A}/a/b/2"]


def test_a_pages_second_feed_is_read_too(replay):
    home = html(head="".join(f'<link rel=alternate type="application/rss+xml" href={to}>' for to in ("/gone", "/feed")))
    feed = typed(f"{A}/feed", "text/xml", "<rss><channel><item><link>/1</link></item></channel></rss>")
    replay({f"{A}/": home, f"{A}/feed": feed} | stories("/1"))
    assert urls_of("out") == [f"{A}/", f"{A}/1"]


def test_endless_sitemaps_end(replay):
    maps = {f"{A}/{n}.xml": urlset(f"/{n + 1}.xml", "/page", entry="sitemap" if n % 2 else "url") for n in range(99)}
    ended = replay({url: typed(url, "application/xml", body) for url, body in maps.items()} | stories("/page"))
    assert (ended.pages, ended.urls["listing"]) == (1, 25)


def test_a_sitemap_expands_no_entity_and_meets_its_limits(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    entity = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]><urlset><url><loc>{A}/&e;</loc></url></urlset>'
    assert [link.url for link in parse_page(A + "/map", entity.encode()).links] == [f"{A}/&e;"]
    many = urlset(*(f"/{number}" for number in range(MAX_ENTRIES + 5))).encode()
    assert len(parse_page(A + "/map", gzip.compress(many + b" " * 2**26, 1)).links) == MAX_ENTRIES


def test_public_sitemaps_and_feeds(data):
    files = [path for path in sorted((data / "formats/sitemaps").rglob("*.*")) if "LICENSE" not in path.name]
    pages = {path.name: parse_page("https://example.com/map", path.read_bytes()) for path in files}
    assert [name for name, page in pages.items() if page.kind is not PageKind.LISTING or not page.links] == []


def test_frames_and_refreshes_are_followed_but_not_frames_of_other_hosts(replay):
    pages = {
        f"{A}/": "<frameset><frame src=/1></frameset>",
        f"{A}/1": '<meta http-equiv=refresh content="0; URL=/2">',
        f"{A}/2": "<iframe src=/3></iframe><iframe src=//ads.test/></iframe>",
    }
    assert replay(pages | stories("/3")).urls == {"fetched": 4}


def test_pdf_and_text_are_judged_like_pages(replay):
    files = {
        "/a.pdf": ("application/pdf", pdf(ON_TOPIC, "Report")),
        "/b.pdf?v=1": ("application/octet-stream", pdf(OFF_TOPIC)),
        "/broken.pdf": ("application/pdf", b"%PDF-1.4 and no more"),
        "/notes.txt": ("text/plain", distinct(ON_TOPIC, 1)),
        "/data.xml": ("application/xml", "<data>solar power</data>"),
    }
    ended = replay(
        {f"{A}/": html("", list(files))} | {A + path: typed(A + path, *file) for path, file in files.items()},
        strategy="bfs",
    )
    assert [(page.title, page.published, page.relevant) for page in read_pages("out", everything=True)][1:] == [
        ("Report", "2020-03-04", True),
        (OFF_TOPIC, "2020-03-04", False),
        ("", None, False),
        ("", None, True),
    ]
    assert ended.problems == {"not a web page, but application/xml": 1}


@pytest.mark.parametrize(
    ("head", "header", "counts", "follows"),
    [
        ("<meta name=ROBOTS content='NoIndex'>", "", False, True),
        ("<meta name=focuscrawl content='nofollow, noarchive'>", "", True, False),
        ("<meta name=robots content=none>", "", False, False),
        ("<meta name=otherbot content=none>", "otherbot: noindex, nofollow", True, True),
        ("<meta name=robots content='index, follow'>", "focuscrawl: noindex", False, True),
        ("", "max-snippet: 20, nofollow", True, False),
    ],
)
def test_robots_tags(replay, head, header, counts, follows):
    home = typed(f"{A}/", "text/html", html(ON_TOPIC, ["/1"], head=head), X_Robots_Tag=header)
    assert replay({f"{A}/": home} | stories("/1")).pages == 1 + follows
    page = next(read_pages("out", everything=True))
    assert (page.relevant, bool(page.text)) == (counts, counts)


def test_a_nofollow_link_is_left_until_a_plain_one_is_found(replay):
    home = '<a rel="ugc NoFollow" href=/never>a</a> <a rel=nofollow href=/later>b</a>'
    home += "<a href=/1>c</a> <a rel=nofollow href=/1>c</a>"
    pages = stories("/never", "/later") | {f"{A}/1": html("", ["/later"])}
    for options in ({}, {"same_site": True}):
        assert replay({f"{A}/": home} | pages, **options).problems == {"its links say nofollow": 1}
    assert urls_of("out") == [f"{A}/", f"{A}/1", f"{A}/later"]


TARGETS = [f"{A}/news/1", f"{A}/news/tag/caf%C3%A9", f"{A}/shop", "http://x.b.test/news/2", "http://ab.test/"]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"include": "/news/", "exclude": ["/tag/café"]}, [0, 3]),
        ({"allow_domain": "*.B.test"}, [3]),
        ({"allow_domain": ["https://b.test/"], "same_site": True}, [0, 1, 2, 3]),
        ({"max_pages_per_host": 2}, [0, 3, 4]),
    ],
)
def test_scope_options_and_lifting_them(replay, options, wanted):
    pages = {f"{A}/": html("", TARGETS)} | {url: html(distinct("", url)) for url in TARGETS}
    ended = replay(pages, strategy="bfs", concurrency=16, **options)
    assert sorted(urls_of("out")[1:]) == sorted(TARGETS[index] for index in wanted)
    assert sum(ended.problems.values()) == len(TARGETS) - len(wanted)
    assert replay(pages).pages == ended.pages
    assert replay(pages, **dict.fromkeys(options, "none")).pages == len(pages)


@pytest.mark.parametrize(
    "options",
    [
        {"exclude": "*/tag/*"},
        {"allow_domain": "a.test/news"},
        {"max_time": "soon"},
        {"max_disk": "0"},
        {"contact": "a@b\r\nX: y"},
    ],
)
def test_a_bad_limit_is_refused_before_anything_changes(replay, options, tmp_path):
    with pytest.raises(FocusError, match="cannot be"):
        replay({f"{A}/": html()}, **options)
    assert not (tmp_path / "out").exists()


def test_pages_that_need_javascript_are_counted_by_host(cli, replay):
    shell = (
        "<title>App</title><div id=root></div><noscript>Please enable JavaScript.</noscript><script src=a.js></script>"
    )
    shells = dict.fromkeys(["http://app.test/", "http://app.test/2"], shell)
    replay({f"{A}/": html(ON_TOPIC, list(shells), head="<script></script>")} | shells)
    assert status("out").needs_javascript == {"app.test": 2}
    summary = cli("crawl", "--keywords", KEYWORDS, "--out", "out", "--replay", "web.warc.gz").err
    assert "need JavaScript are on: app.test (2)" in summary


@pytest.mark.parametrize(
    ("head", "published"),
    [
        ('<meta property="article:published_time" content="2021-05-06T23:00:00-07:00">', "2021-05-06"),
        ('<script type="application/ld+json">{"@graph": [{"datePublished": "2021-05-06"}]}</script>', "2021-05-06"),
        ("<meta name=DC.date content=soon><meta name=citation_date content=2021/5/6>", "2021-05-06"),
        ('<meta property="article:modified_time" content="2021-05-06">', "2021-05-06"),
    ],
)
def test_the_publication_date(replay, head, published):
    replay({f"{A}/": html(ON_TOPIC, head=head)})
    assert next(read_pages("out")).published == published


def test_a_false_base_in_a_long_comment_and_a_broken_link(replay):
    home = f'<!-- <base href="/false/"> {"x" * 5_000} --><base href="/x/"><a href="http://[bad">b</a><a href="a">a</a>'
    replay({f"{A}/": home} | stories("/x/a"))
    assert urls_of("out")[1:] == [f"{A}/x/a"]


def test_a_page_of_100_000_links_meets_the_limit(replay):
    assert sum(replay({f"{A}/": html("", map(str, range(100_000)))}, max_pages=1).urls.values()) == 1 + MAX_LINKS
