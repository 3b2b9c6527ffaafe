"""Responses that browsers accept, over real connections."""

import gzip
import socketserver
import ssl
import threading
import time
import zlib
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path

import pytest
import trustme
from support import KEYWORDS, ON_TOPIC, crawl_command, distinct, html, pdf, run, scrapy_crawl, urls_of

from focuscrawl import explain, read_pages, run_crawl, status
from focuscrawl.fetch.download_handler import compute_time_limit
from focuscrawl.fetch.identity import get_accept_language, get_product_token
from focuscrawl.fetch.trust_store import create_ssl_context
from focuscrawl.frontier.robots import Rules
from focuscrawl.options import CrawlOptions
from focuscrawl.topics.loading import load_topics
from focuscrawl.topics.topic import NoTopic

OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
HTML_TYPE = b"Content-Type: text/html\r\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20


@pytest.fixture
def raw_site():
    """Returns a function that serves a dict from paths to raw responses. A response may be an iterable of chunks."""
    responses = {}

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                response = responses.get(self.request.recv(65_536).split()[1].decode(), b"HTTP/1.0 404 -\r\n\r\n")
                for chunk in [response] if isinstance(response, bytes) else response:
                    self.request.sendall(chunk)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 64

    def serve(responses_by_path):
        responses.update(responses_by_path)
        responses["/"] = OK + HTML_TYPE + b"\r\n" + html("Index", list(responses_by_path)).encode()
        return f"http://127.0.0.1:{server.server_address[1]}"

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield serve
        server.shutdown()


def create_body(key, links=()):
    return html(distinct(ON_TOPIC, key), links).encode()


def crawl_site(seed, **options):
    return run_crawl(**{"keywords": KEYWORDS, "seed": seed, "out": "out", "delay": 0, "strategy": "bfs"} | options)


def get_relevant_paths(origin):
    return {page.url.removeprefix(origin) for page in read_pages("out")}


def test_download_handler_reads_malformed_heads_and_stacked_encodings(raw_site):
    heads = [
        OK + b"Bad Name: x\r\n" + HTML_TYPE,
        OK + b": no name\r\nno colon\r\n\xe9(): x\r\n" + HTML_TYPE,
        b"HTTP/1.0 200 OK\r\n leading continuation\r\nContent-Type : text/html\r\n",
        OK + b"Content-Security-Policy: " + b"a" * 100_000 + b"\r\n" + HTML_TYPE,
        OK + b"Content-Length: unknown\r\n" + HTML_TYPE,
        OK + b"Content-Length: -1\r\nX-Null: a\0b\r\n" + HTML_TYPE,
        OK + b"Transfer-Encoding: identity\r\nContent-Encoding: \xe9\r\n" + HTML_TYPE,
        OK + b"Content-Disposition: \xff;;=\r\nContent-Type: html\r\nSet-Cookie: \xff=\xfe; Expires=x; Max-Age=y\r\n",
        b"\r\nHTTP/1.0  200\nContent-Type:\n text/html\n",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + HTML_TYPE,
    ]
    responses = {f"/head-{index}": head + b"\r\n" + create_body(index) for index, head in enumerate(heads)}
    encoded_bodies = {
        b"deflate, gzip": gzip.compress(zlib.compress(create_body("a"))),
        b"gzip\r\nContent-Encoding: gzip": gzip.compress(gzip.compress(create_body("b"))),
        b"GZIP, identity": gzip.compress(create_body("c")),
    }
    for index, (coding, body) in enumerate(encoded_bodies.items()):
        responses[f"/coding-{index}"] = OK + HTML_TYPE + b"Content-Encoding: " + coding + b"\r\n\r\n" + body
    chunk = create_body("d")
    responses["/chunked"] = OK + b"Transfer-Encoding: chunked, chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (
        len(chunk),
        chunk,
    )
    origin = raw_site(responses | {"/oversized": OK + b"X-Padding: 0123456789\r\n" * 20_000 + b"\r\n" + chunk})
    assert crawl_site(origin).problems == {"connection failed": 1}
    assert get_relevant_paths(origin) == set(responses)


def test_crawl_selects_responses_by_sniffed_media_type(raw_site):
    generic, disposition = b"Content-Type: application/octet-stream\r\n", b"Content-Disposition: attachment; "
    sitemap = gzip.compress(b"<urlset><url><loc>/listed</loc></url></urlset>")
    pages = {
        "/named": OK + generic + disposition + b'filename="a b.pdf"\r\n\r\n' + pdf(distinct(ON_TOPIC, 1)),
        "/unnamed": OK + generic + b"\r\n" + pdf(distinct(ON_TOPIC, 2)) + b" " * 5_000,
        "/bom": OK + b"Content-Type: application/pdf\r\n\r\n\xef\xbb\xbf" + pdf(distinct(ON_TOPIC, 3)),
        "/markdown": OK + b"Content-Type: text/markdown\r\n\r\n" + distinct(ON_TOPIC, 4).encode(),
        "/untyped": OK + b"\r\n" + create_body(5) + b" " * 5_000,
    }
    others = {
        "/export": OK + generic + disposition + b"filename*=UTF-8''sitemap.xml.gz\r\n\r\n" + sitemap,
        "/image": OK + b"\r\n" + PNG,
        "/endless-image": chain([OK + b"\r\n"], repeat(PNG)),
        "/endless-download": chain([OK + generic + b"\r\n"], repeat(PNG)),
        "/accepted": b"HTTP/1.0 202 Accepted\r\n" + HTML_TYPE + b"\r\n",
        "/no-content": b"HTTP/1.0 204 No Content\r\n\r\n",
    }
    origin = raw_site(pages | others)
    assert crawl_site(origin).problems == {
        "not a web page, but image/png": 2,
        "not a web page, but application/octet-stream": 1,
        "not a web page, but an empty response (HTTP 202)": 1,
        "not a web page, but an empty response (HTTP 204)": 1,
        "HTTP 404": 1,
    }
    assert explain("out", f"{origin}/listed").reason == "HTTP 404"
    assert get_relevant_paths(origin) == set(pages)


def test_refresh_header_redirects_or_links(site):
    for path in ("/target", "/later"):
        site.serve(path, create_body(path))
    site.serve("/target-2", create_body("2"), headers={"Refresh": "300"})
    site.serve("/delayed", create_body("delayed"), headers={"Refresh": "5;URL='/later'"})
    site.serve("/blank", "", headers={"Refresh": "3, /target-2"})
    site.serve("/index", create_body("index", ["/target", "/delayed", "/blank"]))
    crawl_site(site.serve("/", "Redirecting", headers={"Refresh": "0; url=/index"}))
    assert sorted(urls_of("out")) == sorted(map(site.url, ["/index", "/target", "/target-2", "/delayed", "/later"]))


def test_sitemaps_of_14_mib_are_read_plain_and_gzipped(site):
    for name, encode in (("a.xml", bytes), ("b.xml.gz", lambda body: gzip.compress(body, 0))):
        padding = f"<!--{'x' * 2**20}-->" * 14
        body = f"<urlset>{padding}<url><loc>{site.serve(f'/{name}/page', create_body(name))}</loc></url></urlset>"
        site.serve(f"/{name}", encode(body.encode()), headers={"Content-Type": "application/octet-stream"})
    site.serve("/robots.txt", "Sitemap: /a.xml\nSitemap: /b.xml.gz")
    assert crawl_site(site.serve("/", create_body(""))).pages == 3


def test_download_outlasts_timeout_only_while_it_makes_progress(raw_site):
    class SlowResponse:
        def __init__(self, chunk, count):
            self.chunks = [head, *[chunk] * count]

        def __iter__(self):
            for chunk in self.chunks:
                yield chunk
                time.sleep(0.1)

    head = OK + b"Content-Type: application/pdf\r\n\r\n" + pdf(ON_TOPIC)
    origin = raw_site({"/large": SlowResponse(b" " * 20_000, 40), "/drip": SlowResponse(b" ", 600)})
    scrapy_crawl("-sDOWNLOAD_TIMEOUT=2", seed=origin, out="out", delay=0, strategy="bfs")
    assert get_relevant_paths(origin) == {"/large"}
    assert status("out").problems == {"timed out": 1}


@pytest.mark.parametrize(
    ("elapsed_seconds", "byte_count", "expected"), [(19, 0, 20), (19, 8_192, 21), (5, 10**7, 25), (590, 10**7, 600)]
)
def test_time_limit_bounds_slow_stalled_and_long_downloads(elapsed_seconds, byte_count, expected):
    assert compute_time_limit(20, elapsed_seconds, byte_count) == expected


def test_bundled_roots_apply_unless_user_names_own(new_site):
    authority, other_authority, sites = trustme.CA(), trustme.CA(), []
    for name in ("127.0.0.1", "127.0.0.1", "other.test"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        sites.append(new_site(tls=context))
    seeds = [site.serve("/", create_body(site.port)) for site in sites]
    authority.cert_pem.write_to_path("bundle.pem")
    other_authority.cert_pem.write_to_path("other.pem")
    # The test authority is in no system store, as no authority is on a plain macOS install.
    script = "import certifi; certifi.where = lambda: 'bundle.pem'; from focuscrawl.cli import main; main()"
    arguments = crawl_command(seeds[0], "out", "--seed", seeds[1], "--seed", seeds[2])
    arguments[1:3] = "-c", script
    assert run(arguments, SSL_CERT_FILE=str(Path("other.pem").resolve())).returncode == 1
    assert not any(site.log for site in sites)
    run(arguments, SSL_CERT_FILE="", SSL_CERT_DIR="")
    assert (sorted(urls_of("out")), sites[2].log) == (sorted(seeds[:2]), [])


def test_ssl_context_has_roots_without_system_store(monkeypatch):
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    assert create_ssl_context().cert_store_stats()["x509_ca"] > 50


def test_accept_language_follows_topic_also_on_resume(site):
    seed = site.serve("/", html("", [site.serve("/next", html())]))
    crawl_site(seed, keywords="Solarstrom", language="German", max_pages=1)
    run_crawl(out="out", delay=0, max_pages=2)
    assert [request.headers["Accept-Language"] for request in site.log] == ["de, *;q=0.1"] * 3


def test_accept_language_prefers_only_language_and_is_absent_without_language():
    topics = load_topics((), KEYWORDS, None)
    assert get_accept_language(CrawlOptions(out="out", only_language=("pl", "fr")), topics) == "pl, fr"
    assert get_accept_language(CrawlOptions(out="out"), [NoTopic("en")]) == ""
    assert get_accept_language(CrawlOptions(out="out"), [NoTopic("fr")]) == "fr, *;q=0.1"


@pytest.mark.parametrize(
    ("user_agent", "expected"),
    [
        ("focuscrawl/0.1.0 (+me@example.org)", "focuscrawl"),
        ("Mozilla/5.0 (compatible; MyBot/1.0; +https://example.org/googlebot)", "MyBot"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; My-Bot/2) Chrome/140 Safari/537", "My-Bot"),
        ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 MyBot/1", "MyBot"),
        ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", "focuscrawl"),
        ("Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1)", "focuscrawl"),
        ("MyBot/1.0 (compatible; Googlebot) Scrapy/2.20", "MyBot"),
        ("", "focuscrawl"),
    ],
)
def test_product_token_alone_selects_robots_group(user_agent, expected):
    text = f"User-agent: Mozilla/4.0\nUser-agent: compatible\nDisallow: /a\nUser-agent: {expected}\nDisallow: /b"
    rules = Rules(text, get_product_token(user_agent))
    assert (rules.allow("http://a.test/a"), rules.allow("http://a.test/b")) == (True, False)
