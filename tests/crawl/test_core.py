import os
import subprocess
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC, command, distinct, html, redirect, urls_of, write_warc

from focuscrawl import FocusError, explain, read_pages, rescore, run_crawl, status
from focuscrawl.crawl.replay import Replay
from focuscrawl.lab import generated
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.strategies import STRATEGIES

A, B = "http://a.test", "http://b.test"


def test_a_better_in_link_raises_a_queued_url(replay):
    pages = {f"{A}/": html(OFF_TOPIC, ["/1", "/2", "/3"]), f"{A}/1": html(ON_TOPIC, {"/3": "solar power"})}
    replay(pages | {f"{A}/2": html(), f"{A}/3": html()})
    assert urls_of("out") == [f"{A}/", f"{A}/1", f"{A}/3", f"{A}/2"]


def test_equal_hosts_take_turns(replay):
    targets = [f"{host}/{number}" for host in (A, B) for number in (1, 2)]
    replay({"http://seed.test/": html("", targets)} | dict.fromkeys(targets, html()), strategy="filters")
    assert urls_of("out")[1:] == [f"{A}/1", f"{B}/1", f"{A}/2", f"{B}/2"]


def test_only_pages_cost_budget_and_each_other_url_has_its_reason(replay):
    pages = {
        f"{A}/": html(
            ON_TOPIC, ["/absent", "/gone", "/no/1", "/a.zip", "/image", "/loop", "/ftp", "/old", "/end", "/next"]
        ),
        f"{A}/robots.txt": Response(f"{A}/robots.txt", 200, (), b"User-agent: *\nDisallow: /no\nCrawl-delay: 900"),
        f"{A}/gone": Response(f"{A}/gone", 404),
        f"{A}/image": Response(f"{A}/image", 200, (("Content-Type", "image/png"),), b"x"),
        f"{A}/loop": redirect(f"{A}/loop", "/pool"),
        f"{A}/pool": redirect(f"{A}/pool", "/loop"),
        f"{A}/ftp": redirect(f"{A}/ftp", "ftp://a.test/"),
        f"{A}/old": redirect(f"{A}/old", "/new"),
    }
    ended = replay(pages | dict.fromkeys([f"{A}/new", f"{A}/end", f"{A}/next"], html()), max_pages=3, strategy="bfs")
    assert (ended.pages, ended.state) == (3, "budget")
    assert "budget of 3 pages" in explain("out", f"{A}/new").reason
    replay(pages | dict.fromkeys([f"{A}/new", f"{A}/end", f"{A}/next"], html()), max_pages="none")
    assert {
        path: explain("out", A + path).reason
        for path in ("/absent", "/gone", "/no/1", "/a.zip", "/image", "/pool", "/ftp")
    } == {
        "/absent": "not in the replayed files",
        "/gone": "HTTP 404",
        "/no/1": "disallowed by robots.txt",
        "/a.zip": "not a web page, by its file name",
        "/image": "not a web page, but image/png",
        "/pool": "too many redirects, or a loop of them",
        "/ftp": "redirected to something that is not an http(s) URL",
    }
    assert explain("out", f"{A}/old").redirects_to == f"{A}/new"
    assert explain("out", f"{A}/new").path == (f"{A}/", f"{A}/new")
    assert explain("out", f"{A}/elsewhere").state == "unseen"


def test_an_endless_chain_of_redirects_ends(replay):
    chain = {f"{A}/{number}": redirect(f"{A}/{number}", f"/{number + 1}") for number in range(30)}
    with pytest.raises(FocusError, match="No seed could be fetched: too many redirects"):
        replay(chain)
    assert status("out").requests == 11


def test_limits_hold_and_what_they_kept_out_is_crawled_once_they_are_lifted(replay):
    www, private = "http://www.a.test/", "http://127.0.0.2/"
    pages = {"http://old.test/": redirect("http://old.test/", f"{A}/"), f"{A}/": html("", [www, f"{B}/", private])}
    pages |= {www: html("", ["/deep"]), f"{www}deep": html(), f"{B}/": html(), private: html()}
    replay(pages, same_site=True, max_depth=1)
    assert urls_of("out") == [f"{A}/", www]
    replay(pages, same_site=False, max_depth="none")
    assert set(urls_of("out")[2:]) == {f"{www}deep", f"{B}/"}
    replay(pages, allow_private=True)
    assert urls_of("out")[4:] == [private]


@pytest.mark.parametrize("strategy", [*STRATEGIES, "adaptive with vectors"])
def test_a_replay_cut_at_random_and_resumed_keeps_its_order(strategy, web, web_warc, vectors, monkeypatch):
    monkeypatch.setattr("focuscrawl.crawl.core.BATCH_PAGES", 6)
    options = {
        "keywords": generated.KEYWORDS,
        "seed": web.seeds,
        "replay": web_warc,
        "strategy": strategy.split()[0],
        "vectors": vectors if "vectors" in strategy else None,
        "max_pages": 230,
    }
    run_crawl(out="whole", **options)
    rng, cuts = Random(0), 0
    while not (cut := Replay(CrawlOptions.parse(options | {"out": "cut"}))).crawl.progress().pages >= 200:
        for _ in zip(range(rng.randrange(1, 8)), cut.rounds(), strict=False):
            pass
        cut.crawl.abandon()
        cuts += 1
    cut.crawl.abandon()
    run_crawl(out="cut", **options)
    assert cuts >= 3
    whole, resumed = (
        [(page.url, page.score, page.session) for page in read_pages(out, everything=True)] for out in ("whole", "cut")
    )
    assert resumed == whole
    assert status("cut").sessions == status("whole").sessions


def test_a_replay_is_the_same_in_every_process_and_from_its_own_folder(web, web_warc):
    def crawl(out, source, hash_seed):
        arguments = command(
            "crawl", "sports", "--keywords", generated.KEYWORDS, "--seed", web.seeds[0], "--replay", source
        )
        subprocess.run(
            [*arguments, "--out", out, "--max-pages", "120"], check=True, env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        return [(page.url, page.score) for page in read_pages(out, everything=True)]

    assert crawl("one", web_warc, "1") == crawl("two", "one", "2")


def test_sessions_are_a_tenth_of_the_first_budget(web, web_warc):
    for budget in (50, 62):
        ended = run_crawl(keywords=generated.KEYWORDS, seed=web.seeds, replay=web_warc, out="out", max_pages=budget)
    assert [session.pages for session in ended.sessions] == [5] * 12 + [2]
    assert ended.relevant == len(list(read_pages("out"))) > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"keywords": "garlic"}, "different topic.*rescore"),
        ({"strategy": "bfs"}, "strategy adaptive.*new --out"),
        ({"replay": ()}, "Keep --replay"),
    ],
)
def test_a_different_crawl_is_refused_and_changes_nothing(replay, change, message):
    pages = {f"{A}/": html(ON_TOPIC, ["/1"]), f"{A}/1": html()}
    before = replay(pages, max_pages=1)
    with pytest.raises(FocusError, match=message):
        replay(pages, **{"proxy": "http://127.0.0.1:1"} | change)
    assert status("out") == before


def test_python_arguments_may_be_collections_and_are_never_taken_by_their_repr(replay):
    assert replay({f"{A}/": html(ON_TOPIC)}, keywords={"inverter", "battery"}).topics == {"battery": 1}
    assert rescore("out", keywords=["panel", "inverter"]).topics == {"panel": 1}
    with pytest.raises(FocusError, match="seeds cannot be"):
        replay({f"{A}/": html()}, seeds=[A])


def test_resuming_a_built_in_topic_does_not_bring_in_its_own_seeds(replay):
    replay({f"{A}/": html()}, "sports")
    assert replay({f"{A}/": html()}, "sports", seed=[]).urls == {"fetched": 1}


def test_a_built_in_topic_has_seeds_of_its_own(replay):
    with pytest.raises(FocusError, match="not in the replayed files"):
        replay({f"{A}/": html()}, "sports", seed=[])
    assert status("out").urls["missing"] >= 20


def two_topic_web(solar_pages):
    """Cooking's links score higher, and it never runs out."""
    Path("solar.txt").write_text(KEYWORDS.replace(", ", "\n"))
    Path("cooking.txt").write_text("recipe\ngarlic\nbutter\nonion")
    pages = {f"{A}/": html("", {"/s0": "battery", "/garlic0": "garlic"})}
    for n in range(200):
        pages[f"{A}/s{n}"] = html(distinct(ON_TOPIC if n < solar_pages else "Nothing.", n), {f"/s{n + 1}": "battery"})
        pages[f"{A}/garlic{n}"] = html(distinct(OFF_TOPIC, -n - 1), {f"/garlic{n + 1}": "garlic butter recipe"})
    return pages


def test_topics_share_the_budget_and_tag_their_pages(replay):
    ended = replay(two_topic_web(200), "solar.txt", "cooking.txt", max_pages=61)
    assert ended.topics == {"solar": 30, "cooking": 30}
    assert all(page.topic == ("cooking" if "garlic" in page.url else "solar") for page in read_pages("out"))
    replay(two_topic_web(200), "cooking.txt", "solar.txt", max_pages=81)
    assert Counter(page.topic for page in read_pages("out")) == {"solar": 40, "cooking": 40}


def test_a_topic_whose_links_go_bad_gives_way(replay):
    assert replay(two_topic_web(5), "solar.txt", "cooking.txt", max_pages=160).topics["cooking"] > 115


def test_rescoring_judges_pages_and_queued_links_again(replay):
    pages = {f"{A}/": html(ON_TOPIC, ["/0"]), f"{A}/0": html(OFF_TOPIC, {"/1": "battery panel", "/2": "garlic"})}
    pages |= {f"{A}/1": html(), f"{A}/2": html()}
    replay(pages, max_pages=2)
    Path("web.warc.gz").unlink()
    assert rescore("out", keywords="garlic, butter, onion").topics == {"garlic": 1}
    assert [page.url for page in read_pages("out")] == [f"{A}/0"]
    assert explain("out", f"{A}/2").score > explain("out", f"{A}/1").score
    replay(pages, keywords="garlic, butter, onion", max_pages=3)
    assert urls_of("out")[-1] == f"{A}/2"
    assert rescore("out", strategy="bfs").strategy == "bfs"
    assert explain("out", f"{A}/1").score == pytest.approx(1 / 3)


def test_rescoring_with_the_same_topic_leaves_the_crawl_on_its_course(web, web_warc):
    options = {"keywords": generated.KEYWORDS, "seed": web.seeds, "replay": web_warc, "concurrency": 1}
    options["strategy"] = "filters"
    for out in ("plain", "rescored"):
        run_crawl(out=out, max_pages=45, **options)
    rescore("rescored")
    for out in ("plain", "rescored"):
        run_crawl(out=out, max_pages=90, **options)
    assert urls_of("rescored") == urls_of("plain")


def test_a_crawl_can_be_held_to_languages():
    german = "Die Batterien speichern den Strom, und der Wechselrichter versorgt damit am Abend das ganze Haus. " * 8
    english = f"{ON_TOPIC} The word for it is Wechselrichter, and the word for a battery is Batterie. " * 8
    pages = {f"{A}/": html(english, ["/de", "/en"]), f"{A}/de": html(german), f"{A}/en": html(english, ["/x"])}
    warc = write_warc(Path("web.warc.gz"), pages | {f"{A}/x": html(german)})
    run_crawl(
        keywords="Batterie, Wechselrichter", language="german", only_language="de", seed=f"{A}/", replay=warc, out="out"
    )
    assert [(page.language, page.relevant) for page in read_pages("out", everything=True)] == [
        ("en", False),
        ("de", True),
        ("en", False),
    ]
