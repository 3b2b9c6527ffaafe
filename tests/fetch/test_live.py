import gzip
import ssl
from pathlib import Path

import pytest
import trustme
from support import KEYWORDS, ON_TOPIC, crawl_command, html, run, scrapy_crawl, urls_of

from focuscrawl import FocusError, explain, read_pages, run_crawl, status
from focuscrawl.pages.response import MAX_BODY_BYTES


def crawl(*seeds, **options):
    return run_crawl(**{"keywords": KEYWORDS, "seed": seeds, "out": "out", "delay": 0} | options)


def test_the_budget_is_exact_and_one_host_may_have_all_the_concurrency(site):
    ended = crawl(site.serve_tree(90, pause=0.25), max_pages=57, concurrency=6)
    assert ended.pages == 57
    assert len(site.requested) == len(set(site.requested)) == 58
    assert site.most_in_flight == 6


def test_robots_comes_first_and_the_default_gap_is_a_second(site):
    site.serve("/robots.txt", status=301, headers={"Location": "/rules"})
    site.serve("/rules", "User-agent: focuscrawl\nDisallow: /drafts")
    site.serve("/open", html(), headers={"Set-Cookie": "a=b"})
    crawl(site.serve("/", html(ON_TOPIC, ["/drafts/1", "/open"]), headers={"Set-Cookie": "a=b"}), delay=None)
    assert site.requested == ["/robots.txt", "/rules", "/", "/open"]
    assert min(site.gaps()) >= 1
    # Left asleep, Scrapy's engine would wait for its 5-second heartbeat.
    assert sorted(site.gaps())[1] < 4
    headers = site.log[-1].headers
    assert headers["User-Agent"].startswith("focuscrawl/")
    assert "Referer" not in headers


def test_crawl_delay_holds_with_no_delay_of_our_own(site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.3")
    crawl(site.serve_tree(7))
    assert len(site.log) == 8
    assert min(site.gaps()) >= 0.3


def test_a_server_error_is_retried_when_the_server_asks(site):
    site.serve("/", status=429, headers={"Retry-After": "2"})
    site.serve("/", html(ON_TOPIC, ["/broken"]))
    site.serve("/broken", status=500)
    assert crawl(site.url("/")).problems == {"HTTP 500": 1}
    assert site.requested == ["/robots.txt", "/", "/", "/broken", "/broken", "/broken"]
    assert site.gaps()[1] >= 2
    site.replies["/broken"] = site.replies["/"]
    assert crawl(site.url("/")).pages == 2


def test_a_host_that_falls_silent_is_put_on_hold_with_its_queue_intact(site):
    links = [site.serve(f"/{number}", pause=600) for number in range(40)]
    scrapy_crawl("-sDOWNLOAD_TIMEOUT=0.5", seed=site.serve("/", html("", links)), out="out", delay=0)
    assert len(site.log) == 2 + 4
    assert status("out").queued >= 35


def test_a_host_whose_robots_file_fails_is_not_crawled_until_a_later_run(site):
    for answer in (503, 503, 503, 404):
        site.serve("/robots.txt", status=answer)
    seed = site.serve("/", html())
    result = run(crawl_command(seed, "out"))
    assert result.returncode == 1
    _options_line, line = result.stderr.splitlines()
    assert "No seed could be fetched: HTTP 503 (asking for robots.txt)" in line
    assert site.requested == ["/robots.txt"] * 3
    assert crawl(seed).pages == 1


def test_private_addresses_beyond_the_seeds_see_no_request(site, new_site):
    other_port, other_address = new_site(), new_site()
    site.serve("/hop", status=302, headers={"Location": other_address.serve("/", html())})
    links = [
        other_port.serve("/", html()),
        "/hop",
        f"http://localhost:{site.port}/",
        f"http://0x7f.1:{other_port.port}/",
    ]
    seed = site.serve("/", html("", links))
    assert crawl(seed).pages == 1
    assert other_port.log == other_address.log == []
    assert "private address" in explain("out", other_address.url("/")).reason
    crawl(seed, allow_private=True)
    assert other_port.requested == other_address.requested == ["/robots.txt", "/"]


def test_a_name_that_resolves_to_a_private_address_is_refused_on_connecting(site, new_site):
    inner = new_site()
    site.serve("/", html("", [f"http://inner.test:{inner.port}/"]))
    seed = f"http://seed.test:{site.port}/"
    scrapy_crawl("-sTWISTED_DNS_RESOLVER=support.LoopbackResolver", seed=seed, out="out", delay=0)
    assert urls_of("out") == [seed]
    assert inner.log == []
    assert "private address" in explain("out", f"http://inner.test:{inner.port}/").reason


def test_robots_cannot_redirect_to_a_private_address(site, new_site):
    inner = new_site()
    site.serve("/robots.txt", status=302, headers={"Location": inner.url("/robots.txt")})
    with pytest.raises(FocusError, match="redirected to a private address"):
        crawl(site.serve("/", html()))
    assert inner.log == []


def test_certificates_are_verified(new_site):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = new_site(tls=context)
    seed = site.serve("/", html())
    with pytest.raises(FocusError, match="certificate"):
        crawl(seed)
    assert site.log == []
    authority.cert_pem.write_to_path("ca.pem")
    assert run(crawl_command(seed, "out"), SSL_CERT_FILE=str(Path("ca.pem").resolve())).returncode == 0


def test_bad_responses_cost_only_themselves(site):
    packed = {"Content-Encoding": "gzip"}
    site.serve("/large", b" " * (MAX_BODY_BYTES + 1))
    site.serve("/bomb", gzip.compress(b" " * 2 * MAX_BODY_BYTES), headers=packed)
    site.serve("/garbled", b"not gzip", headers=packed)
    site.serve("/video", b"x" * 100, headers={"Content-Type": "video/mp4"})
    site.serve("/panic", b"<meta")
    site.serve("/noise", bytes(range(256)) * 50)
    site.serve("/good", gzip.compress(html(ON_TOPIC).encode()), headers=packed)
    crawl(site.serve("/", html("", list(site.replies))))
    assert [page.url for page in read_pages("out")] == [site.url("/good")]
    assert status("out").problems == {
        "larger than the size limit (50 MiB by default)": 2,
        "damaged response": 1,
        "not a web page, but video/mp4": 1,
    }


def test_a_time_out_is_retried_once_and_again_by_the_next_run(site):
    for pause in (30, 30, 0):
        site.serve("/slow", html(), pause=pause)
    seed = site.serve("/", html("", ["/slow"]))
    scrapy_crawl("-sDOWNLOAD_TIMEOUT=1", seed=seed, out="out", delay=0)
    assert status("out").problems == {"timed out": 1}
    assert site.requested.count("/slow") == 2
    assert crawl(seed).pages == 2


def test_urls_are_requested_as_written(site):
    path = "/a%2Fb/caf%C3%A9%7e?z=1&a=%20"
    site.serve(path, html())
    site.serve("/x?b=1&a=2", status=301, headers={"Location": "/x?a=2&b=1"})
    site.serve("/x?a=2&b=1", html())
    site.serve("/twice", status=302, headers={"Location": "/twice"})
    site.serve("/twice", status=302, headers={"Location": "/caf\xe9"})
    site.serve("/caf%E9", html(), headers={"Content-Type": "text/html, text/html"})
    crawl(site.serve("/", html("", [path, "/x?b=1&a=2", "/twice"])))
    assert set(urls_of("out")[1:]) == {site.url(path), site.url("/x?a=2&b=1"), site.url("/caf%E9")}
