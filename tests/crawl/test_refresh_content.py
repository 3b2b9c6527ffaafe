"""What `refresh` stores, and what it keeps when a site sends something else in place of a page."""

import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import KEYWORDS, ON_TOPIC, distinct, found, html, typed, write_warc

import focuscrawl
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.histories import Histories

URL, OTHER_URL = "http://a.test/", "http://a.test/other"
ARTICLE = distinct(ON_TOPIC * 3, "article")
GERMAN_NOTICE = html("Wir sind gleich wieder für Sie da.", title="Bitte etwas Geduld")


def render_article(extra_text="", *, title="Inverters", head="", outside_main=""):
    return html(f"{ARTICLE}</p><p>{extra_text}", title=title, head=head) + outside_main


def refresh_from(pages, **options):
    return focuscrawl.refresh("out", replay=write_warc(Path("later.warc.gz"), pages), **options).last_cycle


def list_pages():
    return list(focuscrawl.read_pages("out", everything=True))


def get_warc_size():
    return Path("out/warc/00000.warc.gz").stat().st_size


@pytest.fixture
def export_changes(cli):
    return lambda cycle, *flags: cli("export", "out", "--since", cycle.started_at, *flags).records()


@pytest.fixture
def crawl_and_refresh(replay):
    def run(old_page, new_page):
        replay({URL: old_page})
        return refresh_from({URL: new_page})

    return run


@pytest.mark.parametrize(
    ("old_text", "new_text", "changed_count"),
    [
        ("Oak wall clock, now $49", "Oak wall clock, now $89", 1),
        ("The delivery time is 3 days", "The delivery time is 30 days", 1),
        ("5 mW", "5 MW", 1),
        ("Generated at 10:15:01", "Generated at 10:15:02", 0),
    ],
)
def test_refresh_stores_every_text_edit(crawl_and_refresh, export_changes, old_text, new_text, changed_count):
    cycle = crawl_and_refresh(render_article(old_text), render_article(new_text))
    assert (cycle.changed, cycle.unchanged) == (changed_count, 1 - changed_count)
    [record] = export_changes(cycle)
    assert record["change"] == "changed" and record["text"].endswith(new_text)
    assert focuscrawl.Searcher("out").text(URL).endswith(new_text)
    with Folder("out") as store:
        assert len(Histories(store).get([1])[1].gaps) == changed_count


def test_refresh_stores_a_new_title_and_date(replay, export_changes):
    replay({URL: render_article()})
    assert export_changes(refresh_from({URL: render_article(title="INVERTERS")}))[0]["title"] == "INVERTERS"
    head = '<meta property="article:published_time" content="2024-03-09">'
    cycle = refresh_from({URL: render_article(title="INVERTERS", head=head)})
    assert (cycle.changed, export_changes(cycle)[0]["published"]) == (1, "2024-03-09")


@pytest.mark.parametrize(
    "noindex_page",
    [
        render_article(head='<meta name="robots" content="noindex">'),
        typed(URL, "text/html; charset=utf-8", render_article(), X_Robots_Tag="noindex"),
    ],
)
def test_refresh_applies_and_lifts_noindex(crawl_and_refresh, export_changes, noindex_page):
    assert export_changes(crawl_and_refresh(render_article(), noindex_page))[0]["change"] == "gone"
    assert found(focuscrawl.Searcher("out"), "inverter") == []
    assert export_changes(refresh_from({URL: render_article()}))[0]["text"] == ARTICLE


@pytest.mark.parametrize("is_declared_first", [True, False])
@pytest.mark.parametrize(
    ("source", "template"),
    [
        ({"meta": "price"}, '<meta name="price" content="{}">'),
        ({"css": ".price"}, '<footer><span class="price">${}</span></footer>'),
        ({"css": "aside", "attribute": "data-price"}, '<aside data-price="{}"></aside>'),
    ],
)
def test_refresh_updates_a_field_outside_the_main_text(replay, export_changes, source, template, is_declared_first):
    replay({URL: render_article(outside_main=template.format(49))})
    if is_declared_first:
        focuscrawl.add_field("out", "price", type="number", **source)
    cycle = refresh_from({URL: render_article(outside_main=template.format(89))})
    if not is_declared_first:
        focuscrawl.add_field("out", "price", type="number", **source)
    assert cycle.changed == int(is_declared_first)
    assert [record["price"] for record in export_changes(cycle)] == [89]
    assert found(focuscrawl.Searcher("out"), "price:89") == [URL]


def test_refresh_reports_a_declared_field_in_volatile_markup(replay, export_changes):
    replay({URL: render_article(outside_main="<nav><a href=/>Roofs</a></nav>")})
    focuscrawl.add_field("out", "section", css="nav a")
    cycle = refresh_from({URL: render_article(outside_main="<nav><a href=/>Walls</a></nav>")})
    assert [record["section"] for record in export_changes(cycle)] == ["Walls"]


def test_refresh_updates_markdown_when_only_a_link_target_changes(crawl_and_refresh):
    old_page, new_page = (render_article(f'Read <a href="/{name}">the guide</a> before you buy.') for name in "ab")
    focuscrawl.export("out", "pages", format="markdown", since=crawl_and_refresh(old_page, new_page).started_at)
    assert f"({URL}b)" in next(Path("pages").iterdir()).read_text()


@pytest.mark.parametrize(
    "template",
    [
        "<!-- request {} -->",
        "<script>track({})</script>",
        '<input type="hidden" name="csrf_token" value="{}">',
        '<aside><a href="http://shop.test/{0}">Offer {0}</a></aside>',
        "<footer>Page generated in 0.{} s</footer>",
    ],
)
def test_refresh_stores_volatile_markup_without_reporting_it(crawl_and_refresh, export_changes, template):
    old_page, new_page = (render_article(outside_main=template.format(number)) for number in (1, 2))
    cycle = crawl_and_refresh(old_page, new_page)
    assert (cycle.unchanged, export_changes(cycle)) == (1, [])
    with Folder("out") as store:
        row = Histories(store).load_page(1)
        assert store.response(row.warc_file, row.warc_offset).body.decode() == new_page


def test_refresh_keeps_an_original_and_its_duplicate_when_only_a_comment_changes(replay, export_changes):
    replay(dict.fromkeys((URL, OTHER_URL), render_article(head="<!-- 1 -->")), seed=[URL, OTHER_URL])
    cycle = refresh_from(dict.fromkeys((URL, OTHER_URL), render_article(head="<!-- 2 -->")))
    assert export_changes(cycle, "--all") == []
    assert [page.duplicate_of for page in list_pages()] == [None, URL]


def test_refresh_stores_nothing_for_an_identical_body(replay, export_changes):
    replay({URL: typed(URL, "text/html", render_article(), Date="Fri, 01 Jan 2021 00:00:00 GMT")})
    state = list_pages(), get_warc_size()
    cycle = refresh_from({URL: typed(URL, "text/html", render_article(), Date="Sat, 02 Jan 2021 00:00:00 GMT")})
    assert (cycle.unchanged, export_changes(cycle)) == (1, [])
    assert (list_pages(), get_warc_size()) == state


def test_refresh_stores_nothing_for_identical_text_with_nul_on_postgres(replay, db, export_changes):
    pages = {URL: typed(URL, "text/plain", f"{ARTICLE}\0{ON_TOPIC}")}
    replay(pages, db=db)
    assert export_changes(refresh_from(pages)) == []


def test_refresh_corrects_the_text_of_an_older_parser_without_archiving(replay, export_changes):
    replay({URL: render_article()})
    with Folder("out", Access.AMEND) as store:
        store.db.exec_driver_sql("UPDATE pages SET text = 'Solar power'")
        store.db.commit()
    warc_size = get_warc_size()
    cycle = refresh_from({URL: render_article()})
    assert (cycle.changed, export_changes(cycle)[0]["text"], get_warc_size()) == (0, ARTICLE, warc_size)


def test_refresh_stores_the_response_when_the_old_warc_file_is_on_another_machine(replay, db, export_changes):
    replay({URL: render_article()}, db=db)
    shutil.rmtree("out")
    focuscrawl.attach("out", db)
    cycle = refresh_from({URL: render_article(head='<meta name="price" content="89">')})
    focuscrawl.add_field("out", "price", meta="price", type="number")
    assert [record["price"] for record in export_changes(cycle)] == [89]


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Inverters", "Closed."),
        ("Sold out", "This model is sold out."),
        ("Inverters", "This model is temporarily unavailable, and will be back soon."),
        ("Inverters", "The solar farm is down for maintenance until May."),
        ("Scheduled maintenance of inverters", "Scheduled maintenance takes just a moment, once a year."),
        ("Inverters", f"Our site is down for maintenance on Sunday. {ARTICLE}"),
    ],
)
def test_refresh_stores_a_short_page_or_a_mention_of_maintenance_at_once(crawl_and_refresh, title, text):
    assert crawl_and_refresh(render_article(), html(text, title=title)).changed == 1
    assert [(page.title, page.text) for page in list_pages()] == [(title, text)]


@pytest.mark.parametrize(
    "interstitial",
    [
        html("We are down for maintenance, and sorry for any trouble that this may cause.", title="Inverters"),
        html("This site is temporarily unavailable.", title="Acme"),
        html("Please come back in an hour.", title="Maintenance mode | Acme"),
        html("Bitte versuchen Sie es später.", title="Wartungsarbeiten"),
        html("Verifying you are human. This may take a few seconds.", title="Just a moment..."),
        html("We found a problem with the database.", title="500 Internal Server Error"),
        "",
    ],
)
def test_refresh_keeps_the_page_behind_an_interstitial(replay, interstitial):
    replay({URL: render_article()})
    stored_pages = list_pages()
    for _ in range(3):
        cycle = refresh_from({URL: interstitial})
        assert (cycle.visited, cycle.changed, cycle.unchanged, cycle.gone) == (1, 0, 0, 0)
    assert list_pages() == stored_pages


def test_refresh_keeps_pages_that_are_all_replaced_under_one_title(replay):
    replay({URL: render_article(), OTHER_URL: html(distinct(ON_TOPIC, "other"))}, seed=[URL, OTHER_URL])
    stored_pages = list_pages()
    for max_visits in (2, 1):
        refresh_from(dict.fromkeys((URL, OTHER_URL), GERMAN_NOTICE), max_visits=max_visits)
        assert list_pages() == stored_pages
    assert refresh_from({URL: html("Sold.", title="Sold"), OTHER_URL: html("Moved.", title="Moved")}).changed == 2


@pytest.mark.parametrize(
    ("text", "changed_count"), [("This site is closed for maintenance.", 1), ("Please verify you are a human.", 0)]
)
def test_refresh_stores_a_notice_after_a_week_but_never_a_challenge(replay, monkeypatch, text, changed_count):
    replay({URL: render_article()})
    get_real_time = time.time

    def refresh_on_day(day, page):
        monkeypatch.setattr(time, "time", lambda: get_real_time() + day * 86_400)
        return refresh_from({URL: page}).changed

    assert [refresh_on_day(0, html(text)), refresh_on_day(5, render_article())] == [0, 0]
    assert [refresh_on_day(day, html(text)) for day in (8, 14, 16)] == [0, 0, changed_count]


def test_refresh_retires_a_page_after_two_soft_404s(replay):
    replay({URL: render_article()})
    soft_404 = html("The page you asked for could not be found.", title="Page not found")
    assert [refresh_from({URL: soft_404}).gone for _ in range(2)] == [0, 1]


def test_refresh_over_http_stores_edits_and_survives_an_outage(site, export_changes):
    def serve_version(page, etag, status=200):
        site.replies.pop("/", None)
        return site.serve("/", page, status, {"ETag": etag})

    def render_product(price):
        clock = f"<footer>{datetime.now(UTC):%Y-%m-%d %H:%M:%S}</footer>"
        return render_article(f"Oak wall clock, now ${price}", outside_main=clock)

    focuscrawl.run_crawl(keywords=KEYWORDS, seed=serve_version(render_product(49), '"1"'), out="out", delay=0)
    for page, status in ((html("We'll be back soon!"), 200), (html("Wait."), 202)):
        serve_version(page, '"notice"', status)
        assert export_changes(focuscrawl.refresh("out").last_cycle) == []
    serve_version(render_product(89), '"2"')
    assert export_changes(focuscrawl.refresh("out").last_cycle)[0]["text"].endswith("$89")
    warc_size = get_warc_size()
    assert (focuscrawl.refresh("out").last_cycle.unchanged, get_warc_size()) == (1, warc_size)
    etags = [request.headers.get("If-None-Match") for request in site.log if request.path == "/"]
    assert etags == [None, '"1"', '"1"', '"1"', '"2"']


def test_refresh_sends_no_validators_from_a_format_1_history(site):
    seed = site.serve("/", render_article(), headers={"ETag": '"1"'})
    focuscrawl.run_crawl(keywords=KEYWORDS, seed=seed, out="out", delay=0)
    with Folder("out", Access.AMEND) as store:
        store.db.exec_driver_sql("""INSERT INTO histories VALUES (1, '{"checked_at": 0, "etag": "withheld"}')""")
        store.db.commit()
    for _ in range(2):
        focuscrawl.refresh("out")
    assert [request.headers.get("If-None-Match") for request in site.log[-2:]] == [None, '"1"']
