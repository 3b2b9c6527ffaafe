"""A copy of a web in which every URL is a meaningless number, to see how much a strategy leans on URLs."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import resolve, split, url_key
from focuscrawl.parsing.html import get_base_url, is_html, parse_html
from focuscrawl.store.warc import Archive, WarcWriter

_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src", "link": "href"}


def write_numbered(archive: Archive, path: Path, rng: Random) -> Callable[[str], str]:
    """Returns what gives each old URL's new one. Pages that shared a host still do."""
    hosts: dict[str, int] = {}
    numbered: dict[str, str] = {}

    def address(url: str) -> str:
        if (key := url_key(url)) not in numbered:
            host = hosts.setdefault(split(key)[1], len(hosts))
            numbered[key] = f"http://h{host}.example/{rng.getrandbits(60)}"
        return numbered[key]

    with path.open("wb") as file:
        writer = WarcWriter(file)
        for url in archive.places:
            if response := archive.get(url):
                writer.write(_renumbered(response, address), 0)
    return address


def _renumbered(response: Response, address: Callable[[str], str]) -> Response:
    content_type, body = response.header("content-type"), response.body
    if response.is_success and is_html(body, content_type):
        document = parse_html(body, content_type)
        base = get_base_url(document, response.url)
        for tag, name in _LINKS.items():
            for element in document.select(f"{tag}[{name}]"):
                target = resolve(element.attr(name) or "", base)
                element.attrs[name] = address(target) if target else "about:blank"
        content_type, body = "text/html; charset=utf-8", document.html.encode()
    headers = [("Content-Type", content_type)]
    if (location := response.header("location")) and (target := resolve(location, response.url)):
        headers.append(("Location", address(target)))
    return Response(address(response.url), response.status, tuple(headers), body)
