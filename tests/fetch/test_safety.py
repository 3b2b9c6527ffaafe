import gzip
import resource
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import KEYWORDS, ON_TOPIC, crawl_command, distinct, html, pdf, run, scrapy_crawl, urls_of

from focuscrawl import FocusError, read_pages, run_crawl, status
from focuscrawl.fetch.credentials import Credentials
from focuscrawl.lab import unruly
from focuscrawl.lab.server import LoopbackServer
from focuscrawl.options import CrawlOptions

SECRET = "s3cret-t0ken-value"


def everything_in(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return b"".join(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files)


def test_headers_and_cookies_reach_their_site_alone_and_are_kept_nowhere(site, new_site):
    other = new_site()
    site.serve("/hop", status=302, headers={"Location": other.serve("/2", html())})
    echo = html(f"{ON_TOPIC} Signed in with {SECRET}.", ["/hop", other.serve("/1", html())])
    seed = site.serve("/", echo, headers={"Set-Cookie": f"id={SECRET}-new"})
    defaults = f'-sDEFAULT_REQUEST_HEADERS={{"Authorization": "Bearer {SECRET}", "Accept-Language": "de"}}'
    given = {"header": f"X-Key: {SECRET}", "cookie": f"id={SECRET}", "contact": "me@example.org", "allow_private": 1}
    result = scrapy_crawl(defaults, "-o", "out.jsonl", seed=seed, out="out", delay=0, **given)
    assert len(urls_of("out")) == 3
    for seen in site.log:
        assert [seen.headers[name] for name in ("X-Key", "Cookie", "Authorization")] == [
            SECRET,
            f"id={SECRET}",
            f"Bearer {SECRET}",
        ]
    for seen in other.log:
        assert SECRET not in str(seen.headers)
        assert (seen.headers["From"], seen.headers["Accept-Language"]) == ("me@example.org", "de")
        assert seen.headers["User-Agent"].endswith("(+me@example.org)")
    assert SECRET.encode() not in everything_in(".") + result.stderr.encode()


def credentials(seeds, **options):
    return Credentials(CrawlOptions.parse({"out": "out"} | options), seeds)


def test_a_header_keeps_to_its_host_port_and_scheme():
    named = credentials(
        ["https://a.test/", "http://b.test/"], header="a.test X-Key: 1", cookie=["b.test a=1", "b.test b=2"]
    )
    urls = ["https://a.test/x", "http://a.test/", "https://a.test:8443/", "https://www.a.test/", "https://b.test/"]
    assert list(map(named.headers_for, urls)) == [{"X-Key": "1"}, {}, {}, {}, {"Cookie": "a=1; b=2"}]


@pytest.mark.parametrize("header", [f"X-Key: {SECRET}", SECRET, f"a.test X-Key: {SECRET}\r\x00"])
def test_a_header_that_is_malformed_or_has_no_one_host_is_refused_without_being_shown(header):
    with pytest.raises(FocusError) as refusal:
        credentials(["https://a.test/", "https://b.test/"], header=header)
    assert SECRET not in str(refusal.value)


@contextmanager
def streaming(chunk, pause):
    """A server whose pages never end."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve(connection):
        with connection, suppress(OSError):
            if b"robots" in connection.recv(4_096):
                connection.sendall(b"HTTP/1.1 404 -\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                return
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
            while True:
                connection.sendall(chunk)
                time.sleep(pause)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"


def test_endless_and_dripping_bodies_and_deep_nesting_meet_their_limits(site):
    site.serve("/deep", f"{'<div>' * 20_000}{ON_TOPIC}")
    site.serve("/a.pdf", pdf(distinct(ON_TOPIC, 1)), headers={"Content-Type": "application/pdf"})
    with streaming(b"x" * 65_536, 0) as endless, streaming(b"x", 0.1) as dripping:
        seeds = f"{endless},{dripping},{site.serve('/', html('', ['/deep', '/a.pdf']))}"
        scrapy_crawl("-sDOWNLOAD_TIMEOUT=2", seed=seeds, out="out", delay=0)
    assert status("out").problems == {"larger than the size limit (50 MiB by default)": 1, "timed out": 1}
    assert len(urls_of("out")) == 3
    assert site.url("/a.pdf") in [page.url for page in read_pages("out")]


def test_the_time_limit_ends_a_run_though_a_server_hangs(site):
    seed = site.serve("/", html("", [site.serve("/slow", pause=600)]))
    ended = run_crawl(keywords=KEYWORDS, seed=seed, out="out", delay=0, max_time=4)
    assert (ended.state, ended.queued, site.requested.count("/slow")) == ("max-time", 1, 1)


def test_a_write_that_fails_stops_the_crawl_with_one_line_and_it_resumes(site):
    arguments = crawl_command(site.serve_tree(300), "out", "--strategy", "bfs")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, 800_000))  # noqa: E731
    result = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=limit)
    _options_line, line = result.stderr.splitlines()
    assert (result.returncode, "disk" in line, 0 < status("out").pages < 300) == (1, True, True)
    assert run(arguments).returncode == 0
    assert len(set(urls_of("out"))) == 300


def test_a_server_that_goes_away_stops_the_crawl_as_offline(site):
    seed = site.serve_tree(60, pause=0.05)
    with subprocess.Popen(crawl_command(seed, "out", "--max-pages", 30), stderr=subprocess.DEVNULL):
        pass
    site.close()
    result = run(crawl_command(seed, "out", "--outage-wait", 1, "--max-pages", 60))
    assert (result.returncode, status("out").state, status("out").queued) == (1, "offline", 30)
    assert "network seems to be down" in result.stderr


def test_many_hosts_that_misbehave_see_no_breach():
    faults = {f"h{number}.test": fault for number, fault in enumerate(("", *unruly.FAULTS))}
    web = unruly.UnrulyWeb(faults, stories=6)
    with LoopbackServer(web.get) as server:
        seeds = [f"http://{host}/" for host in faults]
        run_crawl(keywords=unruly.KEYWORDS, seed=seeds, out="out", proxy=server.url, delay=0.1, max_time=8)
    assert len(web.log) == len(faults)
    assert web.breaches(0.1) == []
    assert web.breaches(5) != []
