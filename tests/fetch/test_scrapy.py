import csv
import json
from pathlib import Path

import pytest
from support import ON_TOPIC, html, scrapy_crawl, urls_of

from focuscrawl import read_pages, status
from focuscrawl.lab import generated


def feed(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def test_feeds_append_new_pages_or_are_made_whole(site):
    options = {"seed": site.serve_tree(30), "out": "out", "delay": 0}
    for budget in (8, 16):
        assert scrapy_crawl("-o", "all.jsonl", max_pages=budget, **options).returncode == 0
    assert feed("all.jsonl") == [page.as_dict() for page in read_pages("out")]
    scrapy_crawl("-O", "all.jsonl", max_pages="none", **options)
    assert feed("all.jsonl") == [page.as_dict() for page in read_pages("out")]
    assert len(feed("all.jsonl")) == 15


def test_settings_pipelines_and_stats_work_as_in_any_project(site):
    site.serve("/robots.txt", "User-agent: mybot\nDisallow: /no\nUser-agent: *\nDisallow: /")
    site.serve("/1", html("", ["/2"]))
    result = scrapy_crawl(
        "-sUSER_AGENT=MyBot/1.0",
        "-sDOWNLOAD_DELAY=1.5",
        "-sDEPTH_LIMIT=1",
        '-sITEM_PIPELINES={"support.ShoutingPipeline": 1}',
        *("-o", "pages.csv"),
        seed=site.serve("/", html(ON_TOPIC, ["/no", "/1"], title="=sum(a1)")),
        out="out",
    )
    assert site.requested == ["/robots.txt", "/", "/1"]
    assert min(site.gaps()) >= 1.5
    assert site.log[0].headers["User-Agent"] == "MyBot/1.0"
    assert [row["title"] for row in csv.DictReader(Path("pages.csv").read_text().splitlines())] == ["'=SUM(A1)"]
    for line in ("'focus/pages': 2", "'item_scraped_count': 1", "'finish_reason': 'finished'"):
        assert line in result.stderr
    for unwanted in ("TelnetConsole", "RemoteControl", "Warning", "ERROR"):
        assert unwanted not in result.stderr


def test_closespider_stops_a_crawl_that_can_be_resumed(site):
    scrapy_crawl("-sCLOSESPIDER_ITEMCOUNT=2", "-o", "a.jsonl", seed=site.serve_tree(200), out="out", delay=0)
    assert status("out").state == "interrupted"
    assert 2 <= len(feed("a.jsonl")) == status("out").relevant < 50


def test_replay_yields_items_too(web, web_warc):
    options = {"keywords": generated.KEYWORDS, "seed": ",".join(web.seeds), "replay": web_warc, "max_pages": 40}
    assert scrapy_crawl("-o", "a.jsonl", out="out", **options).returncode == 0
    assert len(urls_of("out")) == 40
    assert feed("a.jsonl") == [page.as_dict() for page in read_pages("out")] != []


@pytest.mark.parametrize(("mistake", "message"), [({"max_page": 5}, "Did you mean 'max_pages'"), ({}, "no seeds")])
def test_a_mistake_gets_one_line_and_spares_the_feed(mistake, message):
    Path("kept.jsonl").write_text("{}\n")
    result = scrapy_crawl("-O", "kept.jsonl", out="out", **mistake)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert message in line
    assert Path("kept.jsonl").read_text() == "{}\n"
    assert not Path("out").exists()


def test_no_seed_fetched_is_an_error(site):
    result = scrapy_crawl(seed=site.url("/absent"), out="out", delay=0)
    assert result.returncode == 1
    assert "No seed could be fetched: HTTP 404" in result.stderr
