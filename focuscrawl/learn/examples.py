"""Examples and found URLs as pages. Those on the web are fetched by a crawl, with all its manners and guards."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from focuscrawl.crawl.seeds import find_url, seed_url
from focuscrawl.errors import FocusError
from focuscrawl.fetch.process import run_in_child
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import resolve
from focuscrawl.parser_pool.pool import ParseFailure
from focuscrawl.parsing.isolated import parse_isolated
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.store.documents import Document, read_documents, warn_if_truncated
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import FOREIGN

MAX_EXAMPLES = 1_000

type Example = str | Path | ParsedPage
"""A URL, the path of a file or a folder, or a page that has been read."""


class Fetcher:
    """`known` is a crawl folder whose pages need no fetching. `options` are for the crawl in `scratch`."""

    def __init__(self, scratch: Path, known: Path | None, options: Mapping[str, Any]) -> None:
        self._scratch, self._known, self._options = scratch, known, options

    def pages(self, urls: Sequence[str], *, are_found: bool) -> dict[str, ParsedPage | str]:
        """Each URL's page, or why there is none. A URL that was found, not given, may not be a private address."""
        stored = _pages_in(self._known, urls) if self._known else {}
        stored = {url: page for url, page in stored.items() if isinstance(page, ParsedPage)}
        missing = [url for url in urls if url not in stored]
        if missing:
            seeds, out = self._scratch / "seeds.tsv", self._scratch / "crawl"
            found_by = "search" if are_found else ""
            seeds.write_text("url\tfound by\n" + "".join(f'"{url}"\t{found_by}\n' for url in missing), "utf-8")
            limits = {"strategy": "bfs", "max_depth": 0, "max_pages": 10**6, "no_index": True, "outage_wait": 5}
            run_in_child(CrawlOptions.parse({**self._options, **limits, "seeds": seeds, "out": out}), lambda _: None)
            stored |= _pages_in(out, missing)
        return {url: stored[url] for url in urls}


def _pages_in(path: Path, urls: Sequence[str]) -> dict[str, ParsedPage | str]:
    pages: dict[str, ParsedPage | str] = {}
    with Folder(path) as folder:
        ledger = Ledger(folder)
        problems = {host.id: host.problem for host in ledger.hosts()}
        for url in urls:
            start = find_url(ledger, url)
            end = start and ledger.destination(start)
            stored = end and ledger.page_of(end.id)
            if not end or not stored:
                pages[url] = (end and (end.reason or problems[end.host_id])) or "it gave no page"
            elif stored.note not in ("", FOREIGN):
                pages[url] = stored.note
            else:
                response = folder.response(stored.warc_file, stored.warc_offset)
                result = parse_isolated(replace(response, url=end.url))
                pages[url] = result.reason if isinstance(result, ParseFailure) else result
    return pages


def is_url(example: Example) -> bool:
    """A bare name such as notes.html could be a host too, and must never be fetched by mistake."""
    return isinstance(example, str) and bool(re.match(r"https?://", example, re.I))


def read_examples(examples: Sequence[Example], fetcher: Fetcher) -> list[ParsedPage]:
    """A page from a file has its canonical URL if it states one, and else none."""
    pages = [each for each in examples if isinstance(each, ParsedPage)]
    paths = [each for each in examples if not isinstance(each, ParsedPage) and not is_url(each)]
    urls = [seed_url(str(each), noun="example") for each in examples if is_url(each)]
    for document in read_documents(paths):
        if document.page.kind not in (PageKind.LISTING, PageKind.OTHER):
            pages.append(_placed(document))
        if len(pages) + len(urls) > MAX_EXAMPLES:
            break
    if len(pages) + len(urls) > MAX_EXAMPLES:
        raise FocusError(f"There are over {MAX_EXAMPLES:,} examples. Give fewer, or use 'graph build --corpus'.")
    for url, page in fetcher.pages(urls, are_found=False).items():
        if isinstance(page, str):
            raise FocusError(f"Cannot use the example {url}: {page}. Save it as a file, or leave it out.")
        warn_if_truncated(url, page.truncations)
        pages.append(page)
    return pages


def _placed(document: Document) -> ParsedPage:
    page = document.page
    if document.source != str(document.file):
        return replace(page, url=resolve(document.url) or "")
    home = page.metadata.canonical
    if home and not home.startswith(page.url):
        result = parse_isolated(Response(home, 200, (("Content-Type", document.content_type),), document.body))
        if not isinstance(result, ParseFailure):
            return result
    return replace(page, url="", links=tuple(link for link in page.links if not link.url.startswith(page.url)))
