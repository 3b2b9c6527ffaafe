"""Traps whose pages are duplicates or soft errors."""

import calendar
from random import Random

import pytest
from generated_pages import create_prose, replay_generated
from support import HTML, html, urls_of

from focuscrawl import read_pages, status
from focuscrawl.lab import unruly
from focuscrawl.pages.response import Response

ORIGIN = "http://a.test"


def crawl_faulty_web(web, *arguments, **options):
    return replay_generated(web.get, *arguments, keywords=unruly.KEYWORDS, **options)


@pytest.mark.parametrize("strategy", ["adaptive", "bfs", "dfs"])
@pytest.mark.parametrize("trap", unruly.TRAPS[:-1])
def test_trap_wastes_few_requests_and_hides_no_story(trap, strategy):
    web = unruly.UnrulyWeb({"a.test": trap}, stories=60)
    assert crawl_faulty_web(web, strategy=strategy) == "exhausted"
    assert sum(request.is_waste for request in web.log["a.test"]) < (60 if trap == "redirects" else 30)
    stories = [page.url.partition("?")[0] for page in read_pages("out") if "/story/" in page.url]
    assert len(stories) == len(set(stories)) == 59
    assert status("out").relevant <= 61


def test_empty_calendar_takes_under_a_tenth_of_the_budget():
    crawl_faulty_web(unruly.UnrulyWeb({"a.test": "calendar"}, stories=1_000), max_pages=300)
    assert 0 < sum("/cal" in url for url in urls_of("out")) < 30
    assert len(urls_of("out")) == 300


@pytest.mark.parametrize("path_format", ["/events/{}/{:02d}/", "/events?month={}-{:02d}", "/events?m={}{:02d}"])
def test_empty_calendar_with_month_grid_is_rejected(path_format):
    paths = [path_format.format(year, month) for year in range(2020, 2060) for month in range(1, 13)]

    def get_response(url):
        path = url.removeprefix(ORIGIN)
        if path not in paths:
            return Response(url, 200, HTML, html("Events", [paths[200]]).encode())
        index = paths.index(path)
        grid = calendar.HTMLCalendar().formatmonth(2020 + index // 12, 1 + index % 12)
        return Response(url, 200, HTML, html(f"No events.{grid}", [paths[index - 1], paths[index + 1]]).encode())

    assert replay_generated(get_response, max_pages=100) == "exhausted"
    assert status("out").pages < 30


def test_rejected_urls_are_counted_and_follow_traps_fetches_them():
    web = unruly.UnrulyWeb({"a.test": "gallery"}, stories=3)
    crawl_faulty_web(web)
    [(reason, rejected_count)] = [item for item in status("out").problems.items() if "trap" in item[0]]
    assert rejected_count > 35
    crawl_faulty_web(web, follow_traps=True)
    assert sum("/gallery" in url for url in urls_of("out")) == 48
    assert reason not in status("out").problems


@pytest.mark.parametrize("seed", range(4))
def test_crawl_among_traps_resumes_in_the_same_order(seed, monkeypatch):
    monkeypatch.setattr("focuscrawl.crawl.core.BATCH_PAGES", 7)
    rng = Random(seed)
    faults = {f"h{index}.test": trap for index, trap in enumerate(rng.sample(unruly.TRAPS[1:-1], 3))}
    web, options = unruly.UnrulyWeb(faults, stories=20), {"seed": [f"http://{host}/" for host in faults]}
    crawl_faulty_web(web, "uninterrupted", **options)
    while not crawl_faulty_web(web, "resumed", rng.randrange(2, 12), **options):
        pass
    expected, actual = (
        [(page.url, page.note) for page in read_pages(out, everything=True)] for out in ("uninterrupted", "resumed")
    )
    assert actual == expected


@pytest.mark.parametrize("strategy", ["adaptive", "bfs", "dfs"])
@pytest.mark.parametrize("anchor", ["Story {n}", "Read more"])
def test_paginated_archive_with_equal_text_is_crawled_to_its_end(replay, anchor, strategy):
    pages = {}
    for index in range(40):
        stories = {f"/story/{n}": anchor.format(n=n) for n in range(3 * index, 3 * index + 3)}
        links = {f"/archive?page={index + 1}": "solar power"} | stories
        pages[f"{ORIGIN}/archive?page={index}"] = html(create_prose("intro"), links)
        pages |= {ORIGIN + path: html(create_prose(path, 60)) for path in stories}
    replay(pages, strategy=strategy, concurrency=16)
    assert sorted(urls_of("out")) == sorted(pages)


def test_parameter_with_some_duplicates_still_distinguishes_other_pages(replay):
    pages = {f"{ORIGIN}/view?id={n}": html(create_prose("gone" if n < 12 else n)) for n in range(80)}
    replay({f"{ORIGIN}/": html("", list(pages))} | pages, strategy="bfs")
    assert set(urls_of("out")) >= set(list(pages)[12:])
