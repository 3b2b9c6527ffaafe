"""Why a URL was fetched and how it was judged, or why it was not."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import select

from focuscrawl.crawl.exclusion import UNREADABLE
from focuscrawl.crawl.linking import candidate_of
from focuscrawl.crawl.seeds import find_url, seed_url
from focuscrawl.crawl.steering import read_again
from focuscrawl.crawl.strategies import stored_strategies
from focuscrawl.errors import FocusError
from focuscrawl.pages.urls import split
from focuscrawl.parsing.isolated import summarize_boilerplate_isolated
from focuscrawl.parsing.main_content import BoilerplateSummary
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import stored_topics
from focuscrawl.store.judging import stored_judge
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.orders import block_on, read_orders
from focuscrawl.store.reading import stored_pages
from focuscrawl.store.records import InLink, State, Url
from focuscrawl.store.schema import hosts
from focuscrawl.store.stored_responses import WarcUnavailableError
from focuscrawl.store.truncations import get_truncations
from focuscrawl.strategies.base import Strategy, Visit
from focuscrawl.topics.reading import strongest_terms
from focuscrawl.topics.topic import Topic

UNSEEN = "unseen"
_TERMS_SHOWN = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkExplanation:
    source: str
    anchor: str
    context: str
    scores: dict[str, float]
    terms: dict[str, list[str]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """`path` runs from a seed to the URL. `scores` are means over all in-links, of which the best few are kept.

    `reasons` are what weighed most for and against it, with a strategy that learns.
    `truncations` are the limits at which its page or sitemap was cut. `boilerplate` is what its text leaves out.
    """

    url: str
    state: str
    reason: str
    path: tuple[str, ...] = ()
    redirects_to: str | None = None
    strategy: str = ""
    topic: str = ""
    score: float | None = None
    scores: dict[str, float] | None = None
    reasons: dict[str, float] | None = None
    in_links: int = 0
    best_in_links: tuple[LinkExplanation, ...] = ()
    page: dict[str, Any] | None = None
    truncations: tuple[Truncation, ...] = ()
    boilerplate: BoilerplateSummary | None = None


def explain(path: str | Path, url: str) -> Explanation:
    address = seed_url(url, noun="URL")
    with Folder(path) as folder:
        ledger, settings = Ledger(folder), folder.crawl_settings()
        found = find_url(ledger, url)
        if found is None:
            return Explanation(url=address, state=UNSEEN, reason="it is not a seed, and no fetched page links to it")
        topics = stored_topics(folder, shared=True)
        # A fetched page's reasons are stored, and nothing else here needs the word vectors.
        strategies = stored_strategies(folder, topics, with_vectors=found.state != State.FETCHED)
        names = settings["evidence_names"]
        strategy = strategies[found.lane] if strategies else None
        totals = found.totals[found.lane] if found.in_links else ()
        return Explanation(
            url=found.url,
            state=found.state,
            reason=_why_waiting(folder, found, settings) if found.state == State.QUEUED else found.reason,
            path=_path_to(ledger, found),
            redirects_to=ledger.url(found.redirect_id).url if found.redirect_id else None,
            strategy=settings["strategy"],
            topic=topics[found.lane].name,
            score=found.priority,
            scores={name: total / found.in_links for name, total in zip(names, totals, strict=False)},
            reasons=_reasons(ledger, found, strategy),
            in_links=found.in_links,
            best_in_links=tuple(_explain_link(folder, found, link, names, strategy) for link in found.best),
            page=_explain_page(folder, found, topics),
            truncations=get_truncations(folder, found.id),
            boilerplate=_explain_boilerplate(folder, found),
        )


def _explain_boilerplate(folder: Folder, url: Url) -> BoilerplateSummary | None:
    stored = Ledger(folder).page_of(url.id)
    if stored and not stored.note.startswith(UNREADABLE):
        with suppress(FocusError):  # The WARC record is damaged, or on another machine.
            return summarize_boilerplate_isolated(folder.response(stored.warc_file, stored.warc_offset))
    return None


def _path_to(ledger: Ledger, url: Url) -> tuple[str, ...]:
    trail = {url.id: url.url}
    while url.parent_id and url.parent_id not in trail:
        url = ledger.url(url.parent_id)
        trail[url.id] = url.url
    return tuple(reversed(trail.values()))


def _why_waiting(folder: Folder, url: Url, settings: dict[str, Any]) -> str:
    if block_on(split(url.url)[1], read_orders(folder).blocked):
        return "its host is blocked"
    if problem := folder.db.scalar(select(hosts.c.problem).where(hosts.c.id == url.host_id)):
        return f"its host is on hold: {problem}"
    if url.deferral_rank:
        return "it is deferred: URLs like it have added little (--follow-traps disables this)"
    if Ledger(folder).page_count() >= settings["max_pages"]:
        return f"the budget of {settings['max_pages']:,} pages ran out before its turn"
    return "its turn has not come yet"


def _reasons(ledger: Ledger, url: Url, strategy: Strategy | None) -> dict[str, float]:
    if stored := ledger.page_of(url.id):
        return dict(stored.reasons)
    return strategy.reasons(candidate_of(url, url.lane)) if strategy and url.in_links else {}


def _explain_link(
    folder: Folder, url: Url, link: InLink, names: list[str], strategy: Strategy | None
) -> LinkExplanation:
    ledger, terms = Ledger(folder), {}
    if strategy and (stored := ledger.page_of(link.source)):  # A sitemap is no page, and has no terms.
        with suppress(WarcUnavailableError):
            reading, _ = read_again(folder, stored, [strategy.topic])
            # The page may have changed since. A link that led here through a redirect has another key.
            place = reading.keys.index(url.key) if url.key in reading.keys else link.place
            if place < len(reading.links) and reading.links[place].anchor == link.anchor:
                terms = strategy.matched_terms(Visit(stored.id, reading, reading.topics[0]), place)
    return LinkExplanation(
        source=ledger.url(link.source).url,
        anchor=link.anchor,
        context=link.context,
        scores=dict(zip(names, link.evidence[url.lane], strict=True)),
        terms={name: labels[:_TERMS_SHOWN] for name, labels in terms.items()},
    )


def _explain_page(folder: Folder, url: Url, topics: list[Topic]) -> dict[str, Any] | None:
    for page in stored_pages(folder, everything=True, url_id=url.id):
        topic = next(topic for topic in topics if topic.name == page.topic)
        shown = ("title", "topic", "relevance", "relevant", "note", "duplicate_of", "session", "fetched_at", "language")
        judgement = topic.judge(page.title, page.text)
        terms, prior = strongest_terms(judgement, topic), judgement.relevance
        return {name: getattr(page, name) for name in shown} | {
            "terms": terms,
            "mark": stored_judge(folder).marks.get(url.id),
            "by_graph": prior,
        }
    return None
