"""Failed seeds, refused URLs and hosts delayed by a skewed clock are requested again."""

import sqlite3
import time
from contextlib import closing
from email.utils import formatdate

import psycopg
import pytest
from support import HTML, KEYWORDS, ON_TOPIC, distinct, html, redirect, urls_of, wait_until

import focuscrawl
from focuscrawl import Controls, FocusError, Workspace, status
from focuscrawl.crawl import failures
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.starting import start_crawl
from focuscrawl.freshness.history import History
from focuscrawl.freshness.policies import Policy
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.topics.reading import read_response

A, B = "http://a.test", "http://b.test"
NOW, DAY = 1_800_000_000.0, 86_400


def create_page(url, links=()):
    return Response(url, 200, HTML, html(distinct(ON_TOPIC, url), links).encode())


def create_site(origin, page_count):
    urls = [f"{origin}/{index}" for index in range(page_count)]
    return {url: create_page(url, urls) for url in urls}


class SimulatedRun:
    """Drives the engine on a simulated clock. `web` maps a URL to a Response or a Failure; any other is a 404."""

    def __init__(self, web, now=NOW, **arguments):
        options = CrawlOptions.parse({"keywords": KEYWORDS, "out": "out", "strategy": "bfs"} | arguments)
        self.web, self.now, self.request_times = web, now, {}
        self.engine = start_crawl(options, lambda: now)

    def advance(self):
        """Answer requests until the crawl could end, and return its stop reason."""
        for _ in range(2_000):
            self.now += 0.5
            self.engine.commit_if_due(self.now)
            if fetch := self.engine.next_fetch(self.now):
                self.answer_request(fetch)
            elif stop_reason := self.engine.ending(self.now):
                return stop_reason
        raise AssertionError("The crawl did not end within 2,000 steps.")

    def answer_request(self, fetch):
        self.request_times[fetch.address] = self.now
        outcome = self.web.get(fetch.address, Response(fetch.address, 404))
        if isinstance(outcome, Failure):
            self.engine.on_failure(fetch, outcome, self.now)
        else:
            reading = read_response(outcome, self.engine.topics) if fetch.url and outcome.is_readable else None
            self.engine.on_response(fetch, outcome, reading, self.now)

    def finish(self):
        self.engine.close(self.advance(), self.now)
        return self.request_times


SEED = f"{B}/seed"
SEED_FAILURES = {
    "404": {},
    "403": {SEED: Response(SEED, 403)},
    "503": {SEED: Response(SEED, 503)},
    "image": {SEED: Response(SEED, 200, (("Content-Type", "image/png"),), b"x")},
    "disallowed": {f"{B}/robots.txt": Response(f"{B}/robots.txt", 200, (), b"User-agent: *\nDisallow: /")},
    "suspended host": {f"{B}/robots.txt": failures.REFUSED},
    "redirect to 404": {SEED: redirect(SEED, "/missing")},
    "redirect loop": {SEED: redirect(SEED, "/loop"), f"{B}/loop": redirect(f"{B}/loop", SEED)},
}


@pytest.mark.parametrize("failure", SEED_FAILURES)
@pytest.mark.parametrize("method", ["option", "controls before the run", "controls during the run"])
def test_failed_seed_is_fetched_when_added_again(failure, method):
    web, repaired_web = create_site(A, 1), create_site(A, 1) | {SEED: create_page(SEED)}
    run = SimulatedRun(web | SEED_FAILURES[failure], seed=[f"{A}/0", SEED])
    run.advance()
    if method == "controls during the run":
        run.web = repaired_web
        Controls("out").add_seed(SEED)
    else:
        run.finish()
        if method != "option":
            Controls("out").add_seed(SEED)
        run = SimulatedRun(repaired_web, run.now, seed=[SEED] if method == "option" else [])
    run.finish()
    assert urls_of("out") == [f"{A}/0", SEED]
    assert focuscrawl.explain("out", SEED).redirects_to is None


@pytest.mark.parametrize("is_shared", [False, True])
def test_failed_redirect_target_of_a_seed_is_fetched_when_the_seed_is_added_again(is_shared, request):
    arguments = {"seed": [f"{A}/0", SEED], "db": request.getfixturevalue("db") if is_shared else None}
    web = create_site(A, 1) | {SEED: redirect(SEED, "/next"), f"{B}/next": redirect(f"{B}/next", "http://c.test/0")}
    SimulatedRun(web, **arguments).finish()
    SimulatedRun(web | create_site("http://c.test", 1), NOW + 99, **arguments).finish()
    assert urls_of("out") == [f"{A}/0", "http://c.test/0"]
    assert SimulatedRun(web, NOW + 999, **arguments).finish() == {}


def test_failed_seed_is_not_retried_unless_it_is_given():
    SimulatedRun(create_site(A, 1), seed=[f"{A}/0", SEED]).finish()
    assert SimulatedRun({}, NOW + 99).finish() == {}


def test_replay_retries_a_failed_seed_only_if_the_files_have_its_page(replay):
    web, seeds = create_site(A, 1) | {SEED: Response(SEED, 404)}, [f"{A}/0", SEED]
    assert replay(web, seed=seeds).requests == replay(web, seed=seeds).requests
    assert replay(web | {SEED: create_page(SEED)}, seed=seeds).pages == 2


def test_workspace_fetches_a_failed_seed_that_is_added_again(site):
    site.serve("/late", status=404)
    seeds = [site.serve_tree(1), site.serve("/late", html(ON_TOPIC))]
    assert focuscrawl.run_crawl(keywords=KEYWORDS, seed=seeds, out="out", delay=0).pages == 1
    with closing(Workspace("out")) as workspace:
        workspace.controls().add_seed(seeds[1])
        workspace.resume()
        wait_until(lambda: not workspace.standing().activity.job)
    assert urls_of("out") == seeds


@pytest.mark.parametrize(("secret", "status_code"), [({"cookie": "id=1"}, 403), ({"header": "X-Key: 1"}, 401)])
def test_refused_urls_are_retried_only_on_the_host_that_gets_credentials(new_site, secret, status_code):
    site, other_site = new_site(), new_site()
    site.serve("/members", status=status_code)
    links = [site.serve("/members", html(distinct(ON_TOPIC, 1))), other_site.serve("/", status=status_code), "/missing"]
    arguments = {"keywords": KEYWORDS, "out": "out", "delay": 0, "allow_private": True}
    assert focuscrawl.run_crawl(seed=site.serve("/", html(ON_TOPIC, links)), **arguments).pages == 1
    site.log.clear()
    other_site.log.clear()
    ended = focuscrawl.run_crawl(**arguments, **secret)
    assert (site.requested, other_site.requested, ended.pages) == (["/members"], [], 2)
    assert ended.problems == {f"HTTP {status_code}": 1, "HTTP 404": 1}


def test_refused_urls_are_retried_once_when_the_crawl_gains_a_proxy():
    web, proxy = create_site(A, 2) | {f"{A}/1": Response(f"{A}/1", 403)}, "http://proxy.test:3128"
    SimulatedRun(web, seed=f"{A}/0").finish()
    assert list(SimulatedRun(web, NOW + 99, proxy=proxy).finish()) == [f"{A}/1"]
    assert SimulatedRun(web, NOW + 999, proxy=proxy).finish() == {}


def convert_hosts_to_format_1():
    with closing(sqlite3.connect("out/crawl.sqlite")) as connection, connection:
        connection.execute("UPDATE hosts SET families = json_remove(families, '$.delayed_at')")


@pytest.mark.parametrize("skew", [DAY, 5 * 3_600, 600, 400 * DAY])
@pytest.mark.parametrize("storage", ["format 2", "format 1", "postgres"])
def test_run_after_a_clock_that_was_ahead_crawls_at_once(skew, storage, request):
    web, db = create_site(A, 6), request.getfixturevalue("db") if storage == "postgres" else None
    SimulatedRun(web, seed=f"{A}/0", max_pages=1, db=db).finish()
    SimulatedRun(web, NOW + skew, max_pages=3).finish()
    if storage == "format 1":
        convert_hosts_to_format_1()
    request_times = SimulatedRun(web, NOW + 60, max_pages=6).finish()
    assert status("out").pages == 6
    assert min(request_times.values()) < NOW + 65


def test_robots_txt_dated_in_the_future_is_fetched_again():
    web = create_site(A, 3)
    SimulatedRun(web, NOW + DAY, seed=f"{A}/0", max_pages=1).finish()
    web[f"{A}/robots.txt"] = Response(f"{A}/robots.txt", 200, (), b"User-agent: *\nDisallow: /1")
    assert list(SimulatedRun(web, max_pages=9).finish()) == [f"{A}/robots.txt", f"{A}/2"]


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize("retry_after", ["7200", formatdate(NOW + 7_200, usegmt=True)])
def test_retry_after_received_with_a_clock_ahead_holds_for_its_length(retry_after, is_format_1):
    web, headers = create_site(A, 2), (("Retry-After", retry_after), ("Date", formatdate(NOW, usegmt=True)))
    SimulatedRun(web | {f"{A}/1": Response(f"{A}/1", 429, headers)}, NOW + DAY, seed=f"{A}/0").finish()
    if is_format_1:
        convert_hosts_to_format_1()
    assert SimulatedRun(web, NOW + 60).finish() == {}
    assert NOW + 7_200 < SimulatedRun(web, NOW + 7_000).finish()[f"{A}/1"] < NOW + 7_270


def test_retry_after_outlasts_a_later_run_with_a_clock_ahead():
    web, refusal = create_site(A, 2) | create_site(B, 2), Response(f"{A}/1", 503, (("Retry-After", str(3 * DAY)),))
    SimulatedRun(web | {f"{A}/1": refusal}, seed=f"{A}/0").finish()
    SimulatedRun(web, NOW + DAY, seed=f"{B}/0").finish()
    assert SimulatedRun(web, NOW + 60).finish() == {}
    assert SimulatedRun(web, NOW + 2.5 * DAY).finish() == {}
    assert f"{A}/1" in SimulatedRun(web, NOW + 3 * DAY + 60).finish()


def test_lease_renewed_with_a_server_clock_ahead_is_capped(db):
    SimulatedRun({}, seed=f"{A}/0", db=db, lease="40s").engine.abandon()
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute(f"UPDATE workers SET expires_at = expires_at + {DAY}")
        joining_run = SimulatedRun({}, out="other", db=db, lease="2s")
        [(expires_at,)] = connection.execute("SELECT expires_at FROM workers WHERE id = 1")
    joining_run.engine.abandon()
    assert 2 < expires_at - time.time() <= 40


@pytest.mark.parametrize("policy_name", ["freshness", "age"])
def test_policy_does_not_postpone_a_page_visited_with_a_clock_ahead(policy_name):
    histories = [History(NOW + DAY), History(NOW - 60)]
    skewed, recent = Policy(policy_name, histories, [1, 1], 0.5, -DAY, NOW).worths(histories, [1, 1])
    assert skewed > recent > 0


@pytest.mark.parametrize("weights", [{"inverter": 3}, {"sunlight": 1}, {"solar power": 0}])
def test_first_command_after_a_topic_edit_gets_advice_that_keeps_the_edit(replay, cli, weights):
    web = create_site(A, 2)
    replay(web, max_pages=1)
    focuscrawl.edit_topic("out", weights)
    edited_terms = focuscrawl.view_topic("out").terms
    with pytest.raises(FocusError, match="'focuscrawl crawl --out out'") as error:
        replay(web)
    assert "rescore" not in str(error.value)
    assert cli("crawl", "--out", "out", "--max-pages", 2).code == 0
    assert (status("out").pages, focuscrawl.view_topic("out").terms) == (2, edited_terms)
