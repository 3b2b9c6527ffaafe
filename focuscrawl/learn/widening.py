"""More seeds: search results, the examples' links and their backlinks, ordered by likeness to the examples."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import hypot
from pathlib import Path

from sqlalchemy import select

from focuscrawl.crawl.seeds import find_url, seed_url
from focuscrawl.errors import FocusError
from focuscrawl.learn.examples import Fetcher
from focuscrawl.learn.keywords import Text, shared, surprises, without_boilerplate
from focuscrawl.pages.analyzer import Analyzer
from focuscrawl.pages.urls import resolve, url_key, url_text
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.schema import pages, urls

SEARCH, LINK, BACKLINK = "search", "link", "backlink"


@dataclass(frozen=True, slots=True, kw_only=True)
class Seed:
    """`found_by` is empty for an example. `similarity` runs from 0 to 1."""

    url: str
    title: str
    similarity: float
    found_by: str


class Likeness:
    """The cosine of a text's surprising words and of those that the examples share."""

    def __init__(self, examples: Sequence[Text], analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._centre = shared([surprises(text, analyzer) for text in examples])
        self._length = hypot(*self._centre.values())

    def of(self, text: Text) -> float:
        own = surprises(text, self._analyzer)
        product = sum(score * self._centre.get(term, 0.0) for term, score in own.items())
        return product / (self._length * hypot(*own.values())) if product else 0.0


def forward_links(examples: Sequence[ParsedPage], likeness: Likeness) -> list[str]:
    """The most promising first: those in the main text, named for the topic, and in several examples."""
    promise: Counter[str] = Counter()
    for link in (link for page in examples if not page.metadata.nofollow for link in page.links if not link.nofollow):
        named = likeness.of(Text(link.anchor, f"{link.context} {url_text(link.url)}"))
        promise[link.url] += named + 0.05 * link.main  # type: ignore[assignment]
    return [url for url, _ in promise.most_common()]


def backlinks(path: Path, addresses: Iterable[str]) -> list[str]:
    """The folder's pages that link to these, those that link to most of them first."""
    with Folder(path) as folder:
        ledger = Ledger(folder)
        targets = {url.id for address in addresses if (url := find_url(ledger, address))}
        if not targets:
            return []
        targets.update(folder.db.scalars(select(urls.c.id).where(urls.c.redirect_id.in_(targets))))
        linking = select(urls.c.url, pages.c.links).join_from(pages, urls, urls.c.id == pages.c.url_id)
        rows = folder.db.execute(linking.execution_options(yield_per=500))
        return [
            url for url, _ in (+Counter({url: len(targets.intersection(links)) for url, links in rows})).most_common()
        ]


def widen(
    examples: Sequence[ParsedPage], found: dict[str, list[str]], likeness: Likeness, fetcher: Fetcher, most: int
) -> tuple[list[Seed], dict[str, int]]:
    """Reads up to `most` of the found URLs, from each source in turn. Counts those that gave no page, by reason."""
    seen = {url_key(page.url) for page in examples if page.url}
    sources: dict[str, str] = {}
    for turn in zip_longest(*found.values(), fillvalue=""):
        for source, address in zip(found, turn, strict=True):
            if len(sources) < most and (url := resolve(address)) and url_key(url) not in seen and is_seed_like(url):
                seen.add(url_key(url))
                sources[url] = source
    fetched = fetcher.pages(list(sources), are_found=True)
    # Redirects may have led several to one page, or to an example.
    read = {url_key(page.url): (page, sources[url]) for url, page in fetched.items() if isinstance(page, ParsedPage)}
    read |= {url_key(page.url): (page, "") for page in examples if page.url}
    texts = without_boilerplate([page for page, _ in read.values()])
    seeds = [
        Seed(url=page.url, title=page.title, similarity=round(likeness.of(text), 3), found_by=source)
        for (page, source), text in zip(read.values(), texts, strict=True)
    ]
    lost = Counter(reason for reason in fetched.values() if isinstance(reason, str))
    return sorted(seeds, key=lambda seed: (bool(seed.found_by), -seed.similarity)), dict(lost)


def is_seed_like(url: str) -> bool:
    """One odd address among those found must not spoil the rest."""
    try:
        return seed_url(url) == url
    except FocusError:
        return False
