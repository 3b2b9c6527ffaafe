import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import ON_TOPIC, ROOT, html

import focuscrawl

A = "http://a.example/"


class Client:
    def __init__(self, link):
        self.host, self.token = urlsplit(link).netloc, urlsplit(link).query.removeprefix("token=")

    def call(self, path, body=None, method=None, **headers):
        connection = HTTPConnection(self.host, timeout=30)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"} | headers
        try:
            connection.request(
                method or ("GET" if body is None else "POST"), path, None if body is None else json.dumps(body), headers
            )
            response = connection.getresponse()
            self.headers = response.headers
            return response.status, response.read()
        finally:
            connection.close()

    def routes(self):
        paths = json.loads(self.call("/api/openapi.json")[1])["paths"]
        return [(method.upper(), path) for path, methods in paths.items() for method in methods]


@pytest.fixture
def crawled(replay):
    replay({A: html(ON_TOPIC)})


def test_every_route_needs_the_token_our_host_and_our_origin_and_is_documented(crawled, serve):
    client = Client(serve())
    assert client.host.startswith("127.0.0.1:")
    manual = (ROOT / "docs/workbench.md").read_text(encoding="utf-8")
    assert [route for route in client.routes() if f"{route[0]} {route[1]}" not in manual] == []
    for method, path in [("GET", "/"), ("GET", "/api/openapi.json"), *client.routes()]:
        assert client.call(path, method=method, Authorization="")[0] == 401
        assert client.call(f"{path}?token=%C3%A9", method=method, Authorization="")[0] == 401
        assert client.call(path, method=method, Host="evil.example")[0] == 403
        for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
            assert client.call(path, method=method, Origin=origin)[0] == 403
    assert client.call(f"/?token={client.token}", Authorization="", Origin=f"http://{client.host}")[0] == 200
    assert "default-src 'none'" in client.headers["Content-Security-Policy"]
    assert "Set-Cookie" not in client.headers


def test_no_request_names_a_file_and_mistakes_get_a_message(serve):
    Path("secret.txt").write_text("walrus")
    client, secret = Client(serve()), str(Path("secret.txt").resolve())
    for body, status, message in [
        ({"topic": secret, "seeds": [A]}, 400, "no built-in topic"),
        ({"keywords": "solar", "seeds": [f"file://{secret}"]}, 400, "not an http(s) URL"),
        ({"examples": [secret]}, 400, "no seeds"),
        ({"keywords": "solar", "replay": secret}, 422, "replay"),
        ({"keywords": "the", "seeds": [A]}, 400, "no term that counts"),
        ({"keywords": "solar", "seeds": [A], "max_pages": 0}, 400, "max-pages"),
        ({}, 400, "no topic"),
    ]:
        answer = client.call("/api/start", body)
        assert (answer[0], message in json.loads(answer[1])["error"]) == (status, True)
    for path in ("/static/../app.py", "/static/%2e%2e/app.py", f"/static/{secret}"):
        assert client.call(path)[0] == 404
    assert client.call("/api/export?format=../x")[0] == 422
    assert client.call("/api/start", method="POST", **{"Content-Length": str(10**9)})[0] == 413
    assert {client.call(path, method=method)[0] for method, path in client.routes()} == {200, 400, 422}
    assert not Path("out").exists()


def test_the_first_requests_may_all_come_at_once(crawled, serve):
    client = Client(serve())
    calls = [
        ("/api/marks", {"url": A, "relevant": True}),
        (f"/api/explain?url={A}",),
        ("/api/topic",),
        ("/api/fields",),
    ]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda call: client.call(*call)[0], calls)) == [200] * len(calls)


def test_each_format_is_exported(crawled, serve):
    client = Client(serve())
    for name, mark in {"jsonl": b'{"url"', "csv": b"url,", "parquet": b"PAR1", "graphml": b"<?xml"}.items():
        assert client.call(f"/api/export?format={name}")[1].startswith(mark)
    assert zipfile.ZipFile(io.BytesIO(client.call("/api/export?format=markdown")[1])).namelist() == ["000001-page.md"]


def test_the_public_page_only_searches(crawled, serve):
    Path("notes.txt").write_text("A walrus.")
    focuscrawl.index("out", "notes.txt")
    client = Client(serve("--public", "--name", "search.example", "--include", "added"))
    body = client.call("/api/search?q=walrus")[1]
    [hit] = json.loads(body)["hits"]
    assert (hit["url"], Path.cwd().name.encode() in body) == ("notes.txt", False)
    assert json.loads(client.call(f"/api/text?id={hit['id']}")[1]) == {"text": "A walrus."}
    assert client.token == ""
    assert client.routes() == [("GET", "/api/search"), ("GET", "/api/text"), ("GET", "/api/fields")]
    assert json.loads(client.call("/api/search?q=solar", Host="search.example")[1])["hits"][0]["url"] == A
    assert client.call("/api/search?q=solar", Host="evil.example")[0] == 403
    assert client.call("/api/search?q=solar&limit=9999")[0] == 422
    assert client.call("/api/stop", {})[0] == 404
    Path("out").rename("moved")
    status, body = client.call("/api/search?q=solar")
    assert (status, b"out" in body) == (503, False)


def test_the_workbench_never_leaves_loopback(cli):
    assert "loopback only" in cli("serve", "out", "--host", "192.0.2.1").err


def test_the_page_needs_nothing_from_elsewhere():
    text = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "focuscrawl/web/static").iterdir())
    assert set(re.findall(r"https?://([\w.]+)", text)) == {"www.w3.org", "example.org"}
