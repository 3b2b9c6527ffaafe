import base64
import json
import time
from random import Random

import pytest

from focuscrawl import FocusError
from focuscrawl.frontier.courtesy import Courtesy, Pace
from focuscrawl.frontier.frontier import HOLD_SECONDS, Fetch, Frontier
from focuscrawl.frontier.lanes import Lanes
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.rate import Rate
from focuscrawl.frontier.robots import Rules, robots_text
from focuscrawl.frontier.scope import Limits, Scope, is_plainly_private, is_public
from focuscrawl.frontier.slow_start import SlowStart
from focuscrawl.frontier.traps import TrapDetector
from focuscrawl.pages.response import Response
from focuscrawl.store.database import Access
from focuscrawl.store.fingerprints import FingerprintIndex
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import Host, State, Url


@pytest.fixture
def folder():
    with Folder("out", Access.WRITE, create=True) as opened:
        yield opened


def frontier_over(folder, capacity=1_000, delay=0, **pace):
    queue = UrlQueue(ledger := Ledger(folder), capacity)
    courtesy = Courtesy(Pace(delay, 8, "focuscrawl", **pace))
    return Frontier(
        queue,
        Scope(Limits()),
        Lanes(1),
        courtesy,
        TrapDetector(queue, ledger, FingerprintIndex(folder), is_enabled=True),
    )


def put(frontier, address, score):
    url = frontier.queue.look_up([address])[0] or frontier.queue.create(address, address)
    frontier.queue.hosts[url.host_id].robots = {"http": ("", 0.0)}
    frontier.queue.put(url, 0, score)


def fetch_next(frontier, now=0.0):
    fetch = frontier.next(now)
    if fetch:
        frontier.queue.finish(fetch.url, State.FETCHED)
        frontier.release(fetch, now)
    return fetch and fetch.address


@pytest.mark.parametrize("seed", range(6))
def test_order_is_exact_whatever_memory_holds(folder, seed, monkeypatch):
    """Against a plain model: the best score, then the host that has waited longest, then the earliest found."""
    monkeypatch.setattr("focuscrawl.frontier.queue._LARGEST_LOAD", 3)
    rng, frontier = Random(seed), frontier_over(folder, capacity=10)
    scores, found, hosts, turns = {}, {}, {}, {}
    for step in range(1, 900):
        roll = rng.random()
        if roll < 0.6:
            host = f"h{rng.randrange(4)}.test"
            address = f"http://{host}/{rng.randrange(90)}"
            if address not in found or address in scores:
                found.setdefault(address, (hosts.setdefault(host, len(hosts)), step))
                scores[address] = rng.randrange(6) / 5
                put(frontier, address, scores[address])
        elif roll < 0.65:
            best = sorted(scores, key=lambda url: (-scores[url], found[url][1]))[:12]
            assert [url.url for url in frontier.queue.leaders(12)] == best
        elif roll < 0.85:
            best = min(scores, key=lambda url: (-scores[url], turns.get(found[url][0], 0), found[url]), default=None)
            assert fetch_next(frontier) == best
            if best:
                del scores[best]
                turns[found[best][0]] = step
        else:
            frontier.queue.save()
            frontier = frontier_over(folder, capacity=10) if roll > 0.97 else frontier


def test_a_resting_host_does_not_hold_up_the_others(folder):
    frontier = frontier_over(folder, delay=5)
    for address, score in {"http://a.test/1": 0.9, "http://a.test/2": 0.8, "http://b.test/1": 0.1}.items():
        put(frontier, address, score)
    assert [fetch_next(frontier, now) for now in (0, 0, 4.9)] == ["http://a.test/1", "http://b.test/1", None]
    assert frontier.next_wake() == 5
    assert [fetch_next(frontier, 5), fetch_next(frontier, 5), frontier.next_wake()] == ["http://a.test/2", None, None]


def test_a_slow_start_eases_with_pages_and_never_waits_long_for_a_slow_host():
    start = SlowStart(is_on=True, is_live=True)
    start.sent(Fetch("", Host(1, "a.test", "a.test"), Url(1, "", "", 1, depth=1)), 10)
    assert (start.holds_back(1, 10), start.held_until) == (True, 10.1)
    assert not start.holds_back(1, 10.1)
    assert not start.holds_back(8, 10)


def starts(frontier, seconds):
    """Each request's time and address, when every host answers at once."""
    sent, now = [], 0.0
    while now is not None and now < seconds:
        while address := fetch_next(frontier, now):
            sent.append((now, address))
        now = frontier.next_wake()
    return sent


def test_the_subdomains_of_a_site_share_a_limit_and_other_sites_do_not(folder):
    frontier = frontier_over(folder, delay=1)
    for number in range(30):
        for host in (f"s{number}.blogs.test", f"site{number}.test"):
            put(frontier, f"http://{host}/", 0.5)
    sent = starts(frontier, 5)
    assert [now for now, address in sent if "blogs" in address] == [step / 2 for step in range(10)]
    assert [now for now, address in sent if "site" in address] == [0] * 30


def test_the_total_rate_holds_over_all_hosts(folder):
    frontier = frontier_over(folder, rate=Rate("4"))
    for number in range(9):
        put(frontier, f"http://h{number}.test/", 0.5)
    assert [now for now, _ in starts(frontier, 99)] == [step / 4 for step in range(9)]


def test_the_rate_follows_the_local_clock(monkeypatch):
    monkeypatch.setattr("time.localtime", lambda now: time.gmtime(now + 3_600))
    assert [Rate("1@9:30-17, 5").gap(hour * 3_600) for hour in (8, 8.5, 15.9, 16)] == [0.2, 1, 1, 0.2]
    assert Rate("1@9-17").gap(0) == 0


@pytest.mark.parametrize("text", ["0", "fast", "1@9", "1@9-25", "1,5", "-1"])
def test_a_bad_rate_is_refused(text):
    with pytest.raises(FocusError, match="max-rate cannot be"):
        Rate(text)


def test_a_site_that_stalls_leaves_half_the_slots_to_the_others(folder):
    frontier = frontier_over(folder, concurrency=8)
    for number in range(20):
        put(frontier, f"http://s{number}.stalls.test/", 0.9)
        put(frontier, f"http://h{number}.test/", 0.1)
    sent = [frontier.next(0) for _ in range(8)]
    assert ["stalls" in fetch.address for fetch in sent] == [True] * 4 + [False] * 4
    frontier.release(sent[0], 0)
    assert "stalls" in frontier.next(0).address


def test_a_held_host_keeps_no_crawl_waiting_and_gets_two_more_chances(folder):
    frontier = frontier_over(folder)
    for number in range(3):
        put(frontier, f"http://a.test/{number}", 0.5)
    fetched = []
    for start in range(0, 3 * HOLD_SECONDS, HOLD_SECONDS):
        frontier.suspend_origin(frontier.queue.hosts[1], "http", "it fails", start)
        assert (frontier.next(start + 1), frontier.next_wake()) == (None, None)
        fetched.append(fetch_next(frontier, start + HOLD_SECONDS))
    assert fetched == ["http://a.test/0", "http://a.test/1", None]


def test_robots_rules_expire_after_a_day(folder):
    frontier = frontier_over(folder)
    put(frontier, "http://a.test/1", 1)
    assert frontier.next(86_401).address == "http://a.test/robots.txt"


@pytest.mark.parametrize(
    "address",
    "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 "  # noqa: SIM905
    ":: ::1 fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 2002:7f00:1::".split(),
)
def test_private_addresses(address):
    assert not is_public(address)


def test_public_addresses_and_names():
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))
    assert [is_plainly_private(name) for name in ("localhost.", "a.localhost", "localhost.test")] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("User-agent: *\nDisallow: /a", False),
        ("\ufeffUser-agent: FocusCrawl\nDisallow: /*b$\nUser-agent: *\nAllow: /", False),
        ("User-agent: focuscrawl/0.1 # them\rDisallow: /", False),
        ("User-agent: focus\nDisallow: /", True),
        ("User-agent: other\nDisallow: /", True),
        ("User-agent: *\nDisallow: /\nAllow: /a/", True),
        ("User-agent: crawl\nAllow: /\nUser-agent: *\nDisallow: /", False),
    ],
)
def test_robots_rules(text, allowed):
    assert Rules(robots_text(Response("", 200, (), text.encode())), "focuscrawl").allow("http://a.test/a/b") is allowed


def test_public_robots_cases(data):
    cases = map(json.loads, (data / "formats/robots/cases.jsonl").read_bytes().splitlines())
    failed = []
    for case in filter(lambda case: case["type"] == "STANDARD", cases):
        text = robots_text(Response("", 200, (), base64.b64decode(case["robotstxt_b64"])))
        if Rules(text, case["useragent"]).allow(case["url"]) != case["allowed"]:
            failed.append(case["url"])
    # These predate RFC 9309, under which a URL and a rule are compared with their escapes made alike.
    assert failed == ["http://foo.bar/foo/bar/ツ"] * 2 + ["http://foo.bar/foo/bar/baz"]


@pytest.mark.parametrize(
    ("text", "delay"),
    [
        ("Crawl-delay: 2", 2),
        ("Crawl-delay: 2\nUser-agent: *\nDisallow: /a", 2),
        ("Crawl-delay: 2\nUser-agent: *\nCrawl-delay: 3", 3),
        ("User-agent: other\nCrawl-delay: 2", 0),
    ],
)
def test_a_crawl_delay_outside_any_group_holds(text, delay):
    assert Rules(text, "focuscrawl").delay == delay
