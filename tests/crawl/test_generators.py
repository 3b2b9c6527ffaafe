"""Traps whose pages are all distinct, and finite collections that resemble them."""

from datetime import date, timedelta
from random import Random

import pytest
from generated_pages import WORDS, create_prose, replay_generated
from support import HTML, KEYWORDS, OFF_TOPIC, html, urls_of

from focuscrawl import read_pages, run_crawl, status
from focuscrawl.pages.response import Response

ORIGIN = "http://a.test"
TEMPLATE = create_prose("template", 80)
ARTICLE_COUNT = 60


def list_adjacent_dates(path):
    day = date.fromisoformat(path[-10:])
    return [f"/cal?date={day + timedelta(offset)}" for offset in (-30, -7, -1, 1, 7, 30)]


def list_month_links(path):
    year, month, *day = map(int, path.removeprefix("/cal/").split("-"))
    next_month = f"/cal/{year + month // 12}-{month % 12 + 1:02d}"
    return [] if day else [*(f"{path}-{index:02d}" for index in range(1, 8)), next_month]


# The first path of each trap, and the function from a path to its links.
TRAPS = {
    "numbered tree": ("/cal/1", lambda path: [f"/cal/{3 * int(path[5:]) + offset}" for offset in (-1, 0, 1)]),
    "nested numbers": ("/cal/2031", lambda path: [f"{path}/{index}" for index in range(1, 13)]),
    "nested names": ("/cal/all", lambda path: [f"{path}/{name}" for name in ("earlier", "later")]),
    "random names": ("/cal/all", lambda path: [f"/cal/{'-'.join(Random(path + n).sample(WORDS, 2))}" for n in "abc"]),
    "months and days": ("/cal/2031-01", list_month_links),
    "dates": ("/cal?date=2031-05-04", list_adjacent_dates),
}


def create_web(trap, trap_word_count=12, article_word_count=120):
    """Return a site with a trap, whose anchors are on topic, beside a chain of articles, whose anchors are not."""
    first_path, list_links = TRAPS[trap]

    def get_response(url):
        path = url.removeprefix(ORIGIN)
        if path == "/":
            body = html("Welcome.", {first_path: "solar power panel", "/story/0": "next"})
        elif path.startswith("/cal"):
            text = f"{TEMPLATE} {' '.join(Random(path).choices(WORDS, k=trap_word_count))}."
            body = html(text, dict.fromkeys(list_links(path), "solar power panel"))
        elif path.startswith("/story/") and (index := int(path[7:])) < ARTICLE_COUNT:
            body = html(create_prose(path, article_word_count), {f"/story/{index + 1}": "next"})
        else:
            return None
        return Response(url, 200, HTML, body.encode())

    return get_response


def count_urls(substring):
    return sum(substring in url for url in urls_of("out"))


@pytest.mark.parametrize(
    ("trap", "strategy"),
    [("numbered tree", strategy) for strategy in ("bfs", "dfs", "best-first", "shark", "filters")]
    + [(trap, "adaptive") for trap in TRAPS],
)
def test_trap_with_one_new_sentence_per_page_goes_after_the_articles(trap, strategy):
    replay_generated(create_web(trap), strategy=strategy, max_pages=130)
    assert count_urls("/story/") == ARTICLE_COUNT
    assert status("out").notes == {}
    assert all(0 <= page.score <= 1 for page in read_pages("out", everything=True))


@pytest.mark.parametrize("strategy", ["bfs", "best-first"])
@pytest.mark.parametrize(("trap_word_count", "article_word_count"), [(300, 120), (12, 8), (300, 8)])
def test_trap_does_not_starve_articles_that_add_no_more_text(strategy, trap_word_count, article_word_count):
    web = create_web("numbered tree", trap_word_count, article_word_count)
    replay_generated(web, strategy=strategy, max_pages=300)
    assert count_urls("/story/") == ARTICLE_COUNT


def test_follow_traps_disables_deferral():
    replay_generated(create_web("numbered tree"), strategy="best-first", max_pages=60, follow_traps=True)
    assert count_urls("/story/") < 10


@pytest.mark.parametrize("trap_word_count", [12, 300])
def test_crawl_with_deferred_urls_resumes_in_the_same_order(trap_word_count, monkeypatch):
    monkeypatch.setattr("focuscrawl.crawl.core.BATCH_PAGES", 7)
    rng, web = Random(0), create_web("numbered tree", trap_word_count)
    replay_generated(web, "uninterrupted", max_pages=130)
    while not replay_generated(web, "resumed", rng.randrange(8, 20), max_pages=130):
        pass
    assert urls_of("resumed") == urls_of("uninterrupted")


@pytest.mark.parametrize("path_format", ["/product/{}", "/shop?page={}", "/api/get{}x.html"])
def test_finite_chain_of_similar_pages_is_crawled_to_its_end(replay, path_format):
    paths = [path_format.format(index) for index in range(80)]
    pages = {
        ORIGIN + path: html(f"{TEMPLATE} Price: ${index}.99", paths[index + 1 : index + 2])
        for index, path in enumerate(paths)
    }
    result = replay(pages)
    assert (result.state, result.relevant) == ("exhausted", 80)


def create_off_topic_pages(count):
    return {f"{ORIGIN}/food/{index}": html(f"{OFF_TOPIC} Serves {index}.") for index in range(count)}


@pytest.mark.parametrize("is_numbered", [True, False])
def test_cross_linked_directory_is_not_deferred(replay, is_numbered):
    paths = [f"/wiki/{index if is_numbered else WORDS[index]}" for index in range(200)]
    articles = {
        ORIGIN + path: html(create_prose(path, 100), dict.fromkeys(Random(path).sample(paths, 12), "solar power"))
        for path in paths
    }
    recipes = create_off_topic_pages(50)
    home = html("Welcome.", {paths[0]: "solar power"} | dict.fromkeys(recipes, "recipe"))
    replay({f"{ORIGIN}/": home} | articles | recipes, strategy="best-first", max_pages=150)
    assert count_urls("/wiki/") == 149


def test_short_pages_listed_by_an_index_in_their_own_directory_are_not_deferred(replay):
    recipes = create_off_topic_pages(50)
    entries = {f"{ORIGIN}/items/{index}": html(f"{TEMPLATE} Price: ${index}.99") for index in range(1, 71)}
    home = html("Welcome.", {"/items/0": "solar power"} | dict.fromkeys(recipes, "recipe"))
    index_page = html("All items.", dict.fromkeys(entries, "solar power"))
    replay(
        {f"{ORIGIN}/": home, f"{ORIGIN}/items/0": index_page} | entries | recipes, strategy="best-first", max_pages=72
    )
    assert count_urls("/items/") == 71


def test_archive_that_leads_to_new_articles_is_not_deferred(replay):
    recipes = create_off_topic_pages(50)
    pages = {f"{ORIGIN}/": html("Welcome.", {"/archive/0": "solar power"} | dict.fromkeys(recipes, "recipe"))}
    for index in range(30):
        stories = [f"/story/{n}" for n in range(3 * index, 3 * index + 3)]
        links = dict.fromkeys([*stories, f"/archive/{index + 1}"], "solar power")
        pages[f"{ORIGIN}/archive/{index}"] = html(f"{TEMPLATE} {WORDS[index]}.", links)
        pages |= {ORIGIN + path: html(create_prose(path, 100)) for path in stories}
    replay(pages | recipes, strategy="best-first", max_pages=121)
    assert count_urls("/story/") == 90


def test_live_crawl_with_concurrent_requests_reaches_the_articles(site):
    get_response = create_web("numbered tree")
    for path in ["/", *(f"/cal/{index}" for index in range(1, 1_000)), *(f"/story/{n}" for n in range(ARTICLE_COUNT))]:
        site.serve(path, get_response(ORIGIN + path).body)
    result = run_crawl(keywords=KEYWORDS, seed=site.url("/"), out="out", delay=0, max_pages=300, strategy="best-first")
    assert (result.pages, count_urls("/story/")) == (300, ARTICLE_COUNT)
