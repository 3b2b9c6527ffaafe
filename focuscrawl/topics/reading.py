"""A response, read against the crawl's topics. Pure, and compact enough to pass between processes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from msgspec import Struct, structs

from focuscrawl.pages.analyzer import Analyzer, line_ends
from focuscrawl.pages.languages import detect_language
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import url_key, url_text
from focuscrawl.parser_pool.pool import ParserPool
from focuscrawl.parsing.isolated import parse_response
from focuscrawl.parsing.links import Link
from focuscrawl.parsing.metadata import PageMetadata, parse_robots_directives, select_header_directives
from focuscrawl.parsing.minhash import Fingerprint, compute_fingerprint
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.topics.topic import Judgement, Topic

STRONGEST_TERMS = 10
KEYWORDS_A_PAGE = 70

_GIST_REPEATED, _GIST_LEAD, _GIST_TITLE = 15, 100, 20


class Wording(Struct, frozen=True, array_like=True, gc=False):
    """A short text as one topic sees it: the topic's terms in it, and all its stems."""

    terms: list[str]
    stems: list[str]


class LinkWording(Struct, frozen=True, array_like=True, gc=False):
    url: Wording
    anchor: Wording
    context: Wording


class Vocabulary(Struct, frozen=True, array_like=True, gc=False):
    """The main text's stems, less stop words and numbers. `size` is their total count.

    They are one string, since few strategies need them and a thousand strings are slow to pass between processes.
    """

    size: int
    keywords: dict[str, int]
    stems: str
    counts: list[int]

    def bag(self) -> dict[str, int]:
        return dict(zip(self.stems.split(), self.counts, strict=True))


class TopicReading(Struct, frozen=True, array_like=True, gc=False):
    """`links` runs parallel to `Reading.links`."""

    judgement: Judgement
    vocabulary: Vocabulary
    links: list[LinkWording]


class Reading(Struct, frozen=True, array_like=True, gc=False):
    """`keys` runs parallel to `links`, and `topics` to the crawl's topics.

    `gist` is what the user's marks are learned over: the stems that say most of the page, some of them repeated.
    """

    url: str
    title: str
    text: str
    language: str
    links: tuple[Link, ...]
    keys: list[str]
    topics: list[TopicReading]
    kind: PageKind
    metadata: PageMetadata
    fingerprint: Fingerprint | None
    gist: str
    truncations: tuple[Truncation, ...] = ()

    @property
    def prior(self) -> float:
        """Its relevance by the graph alone."""
        return max(each.judgement.relevance for each in self.topics)

    @property
    def best(self) -> int:
        """The index of the topic that the page is most surely on."""
        return max(range(len(self.topics)), key=lambda index: self.topics[index].judgement.relevance)


def read_response(response: Response, topics: Sequence[Topic]) -> Reading:
    page = parse_response(response)
    if rules := select_header_directives(response.all_headers("x-robots-tag")):
        (noindex, nofollow), own = parse_robots_directives(rules), page.metadata
        page = replace(
            page, metadata=structs.replace(own, noindex=noindex or own.noindex, nofollow=nofollow or own.nofollow)
        )
    return read_page(page, topics)


def create_analysis_pool(topics: Sequence[Topic]) -> ParserPool[Reading]:
    """Return a pool that maps a `Response` to its `Reading`."""
    return ParserPool(read_response, tuple(topics), warm_up=warm_up_analysis)


def warm_up_analysis(topics: Sequence[Topic]) -> None:
    """Load the stemmers and term finders, so that no page's limits are charged for them."""
    blank_reading("", topics)


def blank_reading(url: str, topics: Sequence[Topic]) -> Reading:
    """What stands for a page that could not be read."""
    return read_page(ParsedPage(url, "", ""), topics)


def read_page(page: ParsedPage, topics: Sequence[Topic]) -> Reading:
    analyzed = {}
    readings = []
    for topic in topics:
        analyzer = topic.analyzer
        if analyzer not in analyzed:
            tokens = analyzer.tokens(page.text)
            stems, counts, keywords = analyzer.vocabulary(tokens, KEYWORDS_A_PAGE)
            analyzed[analyzer] = tokens, Vocabulary(sum(counts), keywords, " ".join(stems), counts)
        tokens, vocabulary = analyzed[analyzer]
        judgement = topic.judge(page.title, page.text, tokens)
        readings.append(TopicReading(judgement, vocabulary, link_wordings(page.links, topic)))
    language = detect_language(page.text, page.declared_language)
    keys = [url_key(link.url) for link in page.links]
    sketch = compute_fingerprint(page)
    gist = _gist(page, topics[0].analyzer, *analyzed[topics[0].analyzer])
    return Reading(
        page.url,
        page.title,
        page.text,
        language,
        page.links,
        keys,
        readings,
        page.kind,
        page.metadata,
        sketch,
        gist,
        page.truncations,
    )


def _gist(page: ParsedPage, analyzer: Analyzer, tokens: Sequence[str], vocabulary: Vocabulary) -> str:
    keywords, title = list(vocabulary.keywords), list(analyzer.content(analyzer.tokens(page.title)[:_GIST_TITLE]))
    lead = dict.fromkeys(analyzer.content(tokens[:_GIST_LEAD]))
    return " ".join([*keywords, *keywords[:_GIST_REPEATED], *lead, *title, *title])


def link_wordings(links: Sequence[Link], topic: Topic) -> list[LinkWording]:
    if not links:
        return []
    texts = [text for link in links for text in (url_text(link.url), link.anchor, link.context)]
    tokens = topic.analyzer.tokens("\n".join(texts))
    ends, listed = line_ends(tokens), list(tokens)
    stems = [listed[before + 1 : end] for before, end in pairwise([-1, *ends])]
    wordings = list(map(Wording, topic.finder.find_by_line(texts, tokens, ends), stems))
    return list(map(LinkWording, wordings[0::3], wordings[1::3], wordings[2::3]))


def strongest_terms(judgement: Judgement, topic: Topic) -> list[dict[str, str | float]]:
    """The terms behind a verdict, for people to read. Evidence that sums to 1 makes a page relevant."""
    ranked = sorted(judgement.evidence.items(), key=lambda item: -abs(item[1]))[:STRONGEST_TERMS]
    return [
        {"term": topic.labels[term], "mentions": judgement.mentions[term], "evidence": round(evidence, 3)}
        for term, evidence in ranked
    ]
