import csv
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import (
    KEYWORDS,
    OFF_TOPIC,
    ON_TOPIC,
    command,
    distinct,
    found,
    html,
    run,
    typed,
    urls_of,
    wait_until,
    write_warc,
)
from warcio.archiveiterator import ArchiveIterator

from focuscrawl import FocusError, Searcher, read_pages, refresh, rescore, run_crawl, status
from focuscrawl.pages.response import Response
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import timestamp

A = "http://a.test"


def story(name, text=ON_TOPIC, links=()):
    return html(distinct(text * 3, name), links)


def hub(*names, more=""):
    return html(distinct(OFF_TOPIC, "hub") + more, {f"/{name}": "a story" for name in names})


WEB = {f"{A}/": hub(1, 2, 3), **{f"{A}/{number}": story(number) for number in (1, 2, 3)}}


def again(changes=None, web=WEB, **options):
    pages = web | {f"{A}/{path}": page for path, page in (changes or {}).items()}
    return refresh("out", replay=write_warc(Path("later.warc.gz"), pages), **options).last_cycle


def answer(path, code, **headers):
    return {path: Response(f"{A}/{path}", code, tuple(headers.items()))}


def changes(cli, since, *more):
    return {
        row["url"].removeprefix(f"{A}/"): row["change"]
        for row in cli("export", "out", "--since", since, *more).records()
    }


def archived(url):
    with Path("out/warc/00000.warc.gz").open("rb") as file:
        return [
            each.content_stream().read().decode()
            for each in ArchiveIterator(file)
            if each.rec_headers["WARC-Target-URI"] == url
        ]


def test_a_changed_page_is_judged_and_indexed_again_and_its_old_version_stays(replay):
    replay(WEB)
    edits = {1: story(1, OFF_TOPIC), 2: story(2, f"{ON_TOPIC} Perovskite.")}
    cycle = again(edits)
    assert (cycle.visited, cycle.changed, cycle.unchanged) == (4, 2, 2)
    assert [page.url for page in read_pages("out")] == [f"{A}/2", f"{A}/3"]
    assert (status("out").pages, status("out").relevant, status("out").state) == (4, 2, "exhausted")
    assert found(Searcher("out"), "perovskite") == [f"{A}/2"]
    assert archived(f"{A}/1") == [WEB[f"{A}/1"], edits[1]]
    assert again(edits).changed == 0


def test_refresh_does_not_follow_an_advertisement_link(replay):
    def render_page(number):
        return story(1) + f'<aside><a href="http://shop.test/{number}">Offer {"x" * number}</a></aside>'

    replay(WEB | {f"{A}/1": render_page(1)})
    cycle = again({1: render_page(2)}, WEB | {"http://shop.test/2": html()})
    assert (cycle.changed, cycle.new) == (0, 0)


def test_a_410_or_a_second_404_retires_a_page(replay, cli):
    replay(WEB)
    gone = answer(1, 410) | answer(2, 404)
    assert again(gone).gone == 1
    assert sorted(found(Searcher("out"), "solar")) == [f"{A}/2", f"{A}/3"]
    assert again(gone, max_visits=1).gone == 1
    assert again(gone).visited == 2
    rescore("out")
    assert found(Searcher("out"), "solar") == [f"{A}/3"]
    assert [row["url"] for row in cli("export", "out", "--all").records()] == [f"{A}/", f"{A}/3"]


def test_a_404_between_good_answers_retires_nothing(replay):
    replay(WEB)
    assert [again(change).gone for change in (answer(1, 404), {}, answer(1, 404))] == [0, 0, 0]


@pytest.mark.parametrize(
    "trouble",
    [
        answer(1, 503),
        answer(1, 403),
        answer(1, 302, Location="/2"),
        {1: html("Try again later.", title="503 Error")},
        {1: "<script>start()</script>"},
        {1: typed(f"{A}/1", "image/png", b"x")},
    ],
)
def test_trouble_leaves_the_stored_page_as_it_is(replay, trouble):
    replay(WEB)
    before = list(read_pages("out"))
    for _ in range(3):
        assert again(trouble).unchanged == 3
    assert list(read_pages("out")) == before


def test_a_new_section_is_followed_one_step(replay):
    replay(WEB)
    chain = {name: story(name, links={f"/{name + 1}": "solar power"}) for name in range(4, 9)}
    assert again(chain | {"": hub(1, 2, 3, 4)}).new == 2


def test_a_page_that_has_moved_is_followed(replay):
    replay(WEB)
    assert again(answer(1, 301, Location="/one") | {"one": story(1, f"{ON_TOPIC} Perovskite.")}).changed == 1
    assert found(Searcher("out"), "perovskite") == [f"{A}/1"]


def test_a_copy_takes_the_place_of_an_original_that_is_gone(replay):
    web = WEB | {f"{A}/2": story(1), f"{A}/3": story(1)}
    assert replay(web).relevant == 1
    again(answer(1, 410), web)
    again(answer(1, 410), web)
    assert [page.url for page in read_pages("out")] == [f"{A}/2"]


def test_a_new_link_brings_a_retired_page_back(replay):
    replay(WEB)
    again(answer(1, 410) | {"": hub(2, 3, more=" One is gone.")})
    again()
    again()
    assert status("out").relevant == 3


def test_new_links_are_crawled_up_to_the_limit_and_the_backlog_is_not(replay):
    replay(WEB, max_pages=3)
    later = {"": hub(1, 2, 3, 4, 5, 6), **{number: story(number) for number in (4, 5, 6)}}
    assert [again(later, max_new=2).new for _ in range(3)] == [2, 1, 0]
    assert len(urls_of("out")) == status("out").max_pages == 6
    assert status("out").queued == 1


def test_a_hub_that_yields_is_visited_ahead_of_one_that_does_not(replay, monkeypatch):
    web = {f"{A}/": hub("a", "b"), f"{A}/a": story("a", OFF_TOPIC), f"{A}/b": story("b", OFF_TOPIC)}
    web |= {f"{A}/{number}": story(number) for number in range(9)}
    replay(web)
    get_real_time = time.time

    def set_day(day):  # Cycles a day apart, so that the time that each one takes does not decide the order.
        monkeypatch.setattr(time, "time", lambda: get_real_time() + day * 86_400)

    for number in range(1, 4):
        set_day(number)
        again({"b": story("b", OFF_TOPIC, [f"/{each}" for each in range(number)])}, web)
    set_day(4)
    assert again({"b": story("b", OFF_TOPIC, ["/8"])}, web, max_visits=1).new == 1


def test_a_sitemaps_dates_pick_the_page_and_its_new_entries_are_crawled(replay):
    def sitemap(dates):
        entries = "".join(f"<url><loc>{A}/{name}</loc><lastmod>{date}</lastmod></url>" for name, date in dates.items())
        return typed(f"{A}/sitemap.xml", "application/xml", f"<urlset>{entries}</urlset>")

    dates = dict.fromkeys((1, 2, 3), "2020-01-01")
    replay({f"{A}/sitemap.xml": sitemap(dates)} | WEB)
    later = {"sitemap.xml": sitemap(dates | {3: timestamp(time.time()), 4: "2020-01-01"})}
    cycle = again(later | {3: story("three"), 4: story(4)}, max_visits=1)
    assert (cycle.visited, cycle.changed, cycle.new) == (1, 1, 1)


def test_export_since_gives_what_is_new_changed_or_gone(replay, cli):
    replay(WEB)
    since = timestamp(time.time() + 0.001)
    again(answer(1, 410) | {2: story("two"), 3: story(3, OFF_TOPIC), "": hub(1, 2, 3, 4), 4: story(4)})
    assert changes(cli, since) == {"1": "gone", "2": "changed", "3": "gone", "4": "new"}
    assert changes(cli, since, "--all") | {"": "changed"} == {
        "": "changed",
        "1": "gone",
        "2": "changed",
        "3": "changed",
        "4": "new",
    }
    assert changes(cli, "1h")["2"] == "new"
    assert changes(cli, "2999-01-01") == {}
    cli("export", "out", "--since", since, "-o", "changes.csv")
    with Path("changes.csv").open() as file:
        assert [(row["change"], bool(row["text"])) for row in csv.DictReader(file)][:2] == [
            ("gone", False),
            ("changed", True),
        ]
    assert "since cannot be 'lately'" in cli("export", "out", "--since", "lately").err


@pytest.mark.parametrize("option", [{"policy": "newest"}, {"max_visits": -1}, {"every": "often"}])
def test_bad_options_are_refused(replay, option):
    replay(WEB)
    with pytest.raises(FocusError, match="cannot be"):
        refresh("out", **option)


def crawl(site, size, **options):
    links = [site.serve(f"/{number}", story(number), headers={"ETag": f'"v{number}"'}) for number in range(size)]
    seed = site.serve("/", html(ON_TOPIC, links), headers={"Last-Modified": "Fri, 01 Jan 2021 00:00:00 GMT"})
    run_crawl(keywords=KEYWORDS, seed=seed, out="out", delay=0, **options)
    site.log.clear()


def test_visits_are_conditional_exact_and_never_retried(site):
    crawl(site, 6, max_pages_per_host=7)
    site.replies["/0"] = [(304, b"", {}, 0)]
    site.replies["/1"] = [(500, b"", {}, 0)]
    result = run(command("refresh", "out"))
    assert "7 pages visited, 0 changed, 0 gone, 1 not confirmed; 0 new" in result.stderr
    assert "Estimated freshness: 100%" in result.stderr
    asked = {seen.path: seen.headers for seen in site.log}
    assert len(site.log) == len(asked) == 7
    assert asked["/0"]["If-None-Match"] == '"v0"'
    assert asked["/"]["If-Modified-Since"] == "Fri, 01 Jan 2021 00:00:00 GMT"
    site.log.clear()
    refresh("out", max_visits=3, delay=0.3)
    assert len(set(site.requested)) == len(site.log) == 3
    assert min(site.gaps()) >= 0.3


def test_visits_that_robots_txt_forbids_go_to_other_pages(replay):
    replay(WEB)
    rules = typed(f"{A}/robots.txt", "text/plain", "User-agent: *\nDisallow: /1\nDisallow: /2")
    with Folder("out", Access.AMEND) as folder:
        Ledger(folder).release_hosts(forget_robots=True)
        folder.db.commit()
    assert again({"robots.txt": rules}, max_visits=2).unchanged == 2


def test_a_secret_of_the_crawl_must_be_given_again(site):
    crawl(site, 1, cookie="session=0123456789abc")
    with pytest.raises(FocusError, match="used --cookie"):
        refresh("out")
    refresh("out", cookie="session=0123456789abc")
    assert site.log[0].headers["Cookie"] == "session=0123456789abc"


def test_every_keeps_going_until_it_is_interrupted(site):
    crawl(site, 1)
    with subprocess.Popen(command("refresh", "out", "--every", "1s"), stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(site.log) >= 4)
        process.send_signal(signal.SIGINT)
        assert "2 pages visited" in process.stderr.read()
    assert process.returncode == 130
    assert status("out").state == "exhausted"
