"""Sites on loopback, small webs as WARC files, and ways to run the commands."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from twisted.internet.address import IPv4Address

from focuscrawl import read_pages
from focuscrawl.crawl.failures import Failure
from focuscrawl.crawl.starting import start_crawl
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.store.warc import WarcWriter
from focuscrawl.topics.reading import read_response

ROOT = Path(__file__).parent.parent
HTML = (("Content-Type", "text/html; charset=utf-8"),)
KEYWORDS = "solar power, inverter, battery, panel"
ON_TOPIC = "Solar power is stored in a battery, and the inverter turns what each panel makes into current."
OFF_TOPIC = "The recipe calls for garlic and butter, and it is ready when the onions have softened."


def html(text="", links=(), title="Page", head=""):
    """`links` maps each href to its anchor, or lists hrefs."""
    anchors = links.items() if isinstance(links, dict) else ((href, "more") for href in links)
    body = "".join(f'<p><a href="{href}">{anchor}</a></p>' for href, anchor in anchors)
    return f"<!doctype html><title>{title}</title>{head}<main><p>{text}</p>{body}</main>"


def distinct(text, key):
    """The text, and made-up words that no other key gets, so that its page is no duplicate."""
    rng = Random(str(key))
    return f"{text} {' '.join(''.join(rng.choices('bdgkpqvxz', k=6)) for _ in range(6 + len(text) // 20))}"


def pdf(text, title=""):
    content = f"BT /F1 9 Tf 20 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 900 800]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Title({title})/CreationDate(D:20200304101500Z)>>",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 6 0 R>>\n%%EOF".encode()


def typed(url, content_type, body, **headers):
    data = body.encode() if isinstance(body, str) else body
    more = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return Response(url, 200, (("Content-Type", content_type), *more), data)


def write_warc(path, pages):
    """`pages` maps a URL to its HTML or to a whole Response."""
    with path.open("wb") as file:
        writer = WarcWriter(file)
        for url, page in pages.items():
            body = page.encode() if isinstance(page, str) else page
            writer.write(page if isinstance(page, Response) else Response(url, 200, HTML, body), 0)
    return path


def write_vectors(folder):
    """A tiny model in which the words of each subject lie close together."""
    subjects = [
        "solar power inverter battery panel photovoltaic sunlight",
        "garlic butter onions recipe asafoetida",
        "telescope planet galaxy star comet orbit nebula quasar",
    ]
    rng = np.random.default_rng(0)
    words = ["[UNK]", *" ".join(subjects).split()]
    centres = [np.zeros(16), *(centre for each in subjects for centre in [rng.normal(size=16)] * len(each.split()))]
    table = np.vstack([centres + rng.normal(0, 0.1, (len(words), 16)), rng.normal(size=(300, 16))])
    save_file({"embeddings.word_embeddings.weight": table.astype("float32")}, folder / "model.safetensors")
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {word: number for number, word in enumerate(words)},
    }
    parts = {"normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "BertPreTokenizer"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": []} | parts))
    return folder


def redirect(url, location):
    return Response(url, 302, (("Location", location),))


def urls_of(folder):
    return [page.url for page in read_pages(folder, everything=True)]


class Seen(NamedTuple):
    path: str
    time: float
    headers: dict


class Site:
    """A real HTTP server. A path answers with its replies in turn, and then keeps to the last.

    A body may be a function from the request headers to (status, headers, body). A header's value may be a list.
    """

    def __init__(self, address="127.0.0.1", tls=None):
        self.replies, self.log = {}, []
        self.in_flight = self.most_in_flight = 0
        self.closing = threading.Event()
        site, lock = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                with lock:
                    site.log.append(Seen(self.path, time.monotonic(), dict(self.headers)))
                    replies = site.replies.get(self.path, [(404, b"", {}, 0)])
                    status, body, headers, pause = replies.pop(0) if len(replies) > 1 else replies[0]
                    site.in_flight += 1
                    site.most_in_flight = max(site.most_in_flight, site.in_flight)
                site.closing.wait(pause)
                with lock:
                    site.in_flight -= 1
                if callable(body):
                    status, headers, body = body(self.headers)
                self.send_response(status)
                for name, value in ({"Content-Type": "text/html", "Content-Length": len(body)} | headers).items():
                    for item in value if isinstance(value, list) else [value]:
                        self.send_header(name, str(item))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

            def handle_error(self, *_):  # Crawlers hang up on purpose.
                pass

        self.server = Server((address, 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def serve(self, path, body="", status=200, headers=None, pause=0):
        data = body.encode() if isinstance(body, str) else body
        self.replies.setdefault(path, []).append((status, data, headers or {}, pause))
        return self.url(path)

    def serve_tree(self, size, pause=0):
        """Pages /0 to /size-1, every other one on topic."""
        for number in range(size):
            links = [f"/{child}" for child in range(8 * number + 1, min(size, 8 * number + 9))]
            text = distinct(OFF_TOPIC if number % 2 else ON_TOPIC, number)
            self.serve(f"/{number}", html(text, links), pause=pause)
        return self.url("/0")

    def url(self, path):
        return self.origin + path

    @property
    def requested(self):
        return [seen.path for seen in self.log]

    def gaps(self):
        return [later.time - earlier.time for earlier, later in zip(self.log, self.log[1:], strict=False)]

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


def run_simulated_crawl(answer, options, start=0.0):
    """`answer(url, now)` gives a Response or a Failure, alone or with the seconds it takes. Returns (time, URL)s."""
    core, now, log, flying = start_crawl(CrawlOptions.parse(options), lambda: start), start, [], []
    while True:
        while fetch := core.next_fetch(now):
            log.append((now, fetch.address))
            outcome = answer(fetch.address, now)
            outcome, seconds = outcome if isinstance(outcome, tuple) else (outcome, 0.01)
            flying = sorted([*flying, (now + seconds, len(log), fetch, outcome)])
        if ending := core.ending(now):
            core.close(ending, now)
            return log
        if not flying or now < (core.next_wake() or 0) < flying[0][0]:
            now = max(core.next_wake(), now + 0.001)
            continue
        now, _, fetch, outcome = flying.pop(0)
        if isinstance(outcome, Failure):
            core.on_failure(fetch, outcome, now)
        else:
            reading = read_response(outcome, core.topics) if fetch.url and outcome.is_readable else None
            core.on_response(fetch, outcome, reading, now, now - fetch.sent_at)
        core.commit_if_due(now)


def command(*arguments, module="focuscrawl"):
    return [sys.executable, "-m", module, *map(str, arguments)]


def crawl_command(seed, out, *more):
    return command("crawl", "--keywords", KEYWORDS, "--seed", seed, "--out", out, "--delay", 0, *more)


def run(arguments, **environment):
    return subprocess.run(arguments, capture_output=True, text=True, timeout=100, env=os.environ | environment)


def scrapy_crawl(*more, **arguments):
    given = [f"-a{name}={value}" for name, value in ({"keywords": KEYWORDS} | arguments).items()]
    python_path = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    environment = {"SCRAPY_SETTINGS_MODULE": "focuscrawl.settings", "PYTHONPATH": python_path}
    return run(command("crawl", "focus", *given, *more, module="scrapy"), **environment)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class LoopbackResolver:
    """For TWISTED_DNS_RESOLVER: every name is 127.0.0.1."""

    @classmethod
    def from_crawler(cls, crawler, reactor):
        resolver = cls()
        resolver.install_on_reactor = lambda: reactor.installNameResolver(resolver)
        return resolver

    def resolveHostName(self, receiver, name, port=0, *_):
        receiver.resolutionBegan(None)
        receiver.addressResolved(IPv4Address("TCP", "127.0.0.1", port))
        receiver.resolutionComplete()


class ShoutingPipeline:
    def process_item(self, item):
        return item | {"title": item["title"].upper()}


def found(searcher, query="", **options):
    return [hit.id for hit in searcher.search(query, **{"limit": 1_000} | options).hits]
