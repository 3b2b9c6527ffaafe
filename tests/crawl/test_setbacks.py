"""The live core, on a clock that the test winds."""

import shutil
from itertools import pairwise
from random import Random

import pytest
from support import HTML, KEYWORDS, ON_TOPIC, distinct, html, run_simulated_crawl

from focuscrawl import status
from focuscrawl.crawl import failures
from focuscrawl.pages.response import Response

PAGES = 30


def healthy(url):
    if url.endswith("/robots.txt"):
        return Response(url, 404)
    links = [f"/{number}" for number in range(1, PAGES)] if url.endswith("/") else []
    return Response(url, 200, HTML, html(distinct(ON_TOPIC, url), links).encode())


def crawl(answer, hosts=("a.test",), start=0.0, **options):
    given = {"keywords": KEYWORDS, "seed": [f"http://{host}/" for host in hosts], "out": "out", "strategy": "bfs"}
    return run_simulated_crawl(answer, given | options, start)


def gaps(log, host=""):
    return [later - earlier for earlier, later in pairwise(now for now, url in log if host in url)]


def test_a_failing_host_gets_longer_pauses_and_is_dropped_within_a_minute():
    def answer(url, now):
        return Response(url, 500) if url[-1].isdigit() and "a.test" in url else healthy(url)

    log = crawl(answer, ("a.test", "b.test"), delay=0)
    pauses = gaps(log, "a.test")[2:]
    assert pauses == sorted(pauses, key=lambda pause: round(pause, 3)) and pauses[0] < 0.5 < 7 < pauses[-1]
    assert log[-1][0] < 60
    assert status("out").pages == PAGES + 1
    assert status("out").problems["its host kept failing (HTTP 500)"] > 20


def test_a_host_that_slows_gets_one_request_at_a_time_with_pauses():
    log = crawl(lambda url, now: (healthy(url), 3.0 if now > 0.05 else 0.01), delay=0)
    assert min(gaps([each for each in log if each[0] > 1])) >= 6
    assert status("out").pages == PAGES


def test_hosts_that_hang_do_not_idle_the_others():
    def answer(url, now):
        return (failures.TIMED_OUT, 20.0) if "slow" in url and url[-1].isdigit() else healthy(url)

    log = crawl(answer, ["a.test", *(f"slow{number}.test" for number in range(12))])
    assert max(gaps(log, "a.test")[:PAGES]) < 1.1


HOSTS = [f"h{number}.test" for number in range(5)]


@pytest.mark.parametrize("failure", [failures.REFUSED, failures.UNKNOWN_HOST, Response("", 502)])
@pytest.mark.parametrize("hosts", [HOSTS[:1], HOSTS])
def test_a_short_outage_is_waited_out_and_costs_no_page(hosts, failure):
    log = crawl(lambda url, now: failure if 5 < now < 50 else healthy(url), hosts)
    assert (status("out").pages, status("out").problems) == (PAGES * len(hosts), {})
    assert sum(5 < now < 50 for now, _ in log) < 40
    assert min(gaps(log, hosts[0])) >= 1


def test_a_long_outage_stops_the_crawl_with_its_frontier_whole():
    log = crawl(lambda url, now: failures.UNKNOWN_HOST if now > 5 else healthy(url), HOSTS)
    ended = status("out")
    assert (ended.state, ended.problems, ended.pages + ended.queued) == ("offline", {}, PAGES * len(HOSTS))
    assert 60 < log[-1][0] < 70
    crawl(lambda url, now: healthy(url), HOSTS, start=100)
    assert status("out").pages == PAGES * len(HOSTS)


def test_many_dead_hosts_are_no_outage():
    crawl(
        lambda url, now: failures.UNKNOWN_HOST if "dead" in url else healthy(url),
        ["a.test", *(f"dead{n}.test" for n in range(40))],
    )
    assert (status("out").state, status("out").pages) == ("exhausted", PAGES)


@pytest.mark.parametrize("seed", range(5))
def test_whatever_fails_the_delay_holds_and_the_crawl_ends(seed):
    rng = Random(seed)

    def answer(url, now):
        troubles = [failures.REFUSED, (failures.TIMED_OUT, 20.0), Response(url, 503), (healthy(url), 7.0)]
        return rng.choice(troubles) if rng.random() < 0.15 * seed else healthy(url)

    log = crawl(answer, HOSTS, delay=0.5)
    assert min(gap for host in HOSTS for gap in gaps(log, host)) >= 0.5
    assert status("out").requests == len(log)


def test_the_budgets_for_requests_and_time():
    assert len(crawl(lambda url, now: healthy(url), HOSTS, max_requests=23, delay=0)) == 23
    assert status("out").state == "max-requests"
    log = crawl(lambda url, now: healthy(url), HOSTS, start=10, max_time="10s", max_requests="none", delay=1)
    assert 19 <= log[-1][0] < 20
    assert status("out").state == "max-time"


def bulky(url, now):
    page = healthy(url)
    return Response(url, page.status, HTML, page.body + b"<!--" + Random(url).randbytes(100_000).hex().encode())


def test_the_budget_for_disk():
    crawl(bulky, max_disk="1.5MB")
    assert (status("out").state, 5 < status("out").pages < 16) == ("max-disk", True)


def test_a_disk_that_is_nearly_full_stops_the_crawl_resumable(monkeypatch):
    with monkeypatch.context() as patch:
        usage = shutil.disk_usage(".")._replace(total=10**12, free=100 * 2**20 + 1)
        patch.setattr(shutil, "disk_usage", lambda path: usage)
        crawl(bulky, delay=0)
    assert status("out").state == "disk-full"
    crawl(bulky, delay=0)
    assert status("out").pages == PAGES
