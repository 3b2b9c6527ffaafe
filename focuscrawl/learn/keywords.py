"""The words and phrases that set examples apart from ordinary text and from counter-examples."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from focuscrawl.errors import FocusError
from focuscrawl.pages.analyzer import RAREST, Analyzer
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.search.wording import TITLE_PARTS
from focuscrawl.topics.vectors import WordVectors, unit

MAX_EXAMPLE_CHARS = 60_000

_LEAD_TOKENS, _LEAD_MENTIONS, _TITLE_MENTIONS = 150, 2, 8
_PHRASE_COHESION = 0.3
_LEAST_LIFT = 10
# No word counts as rarer than this, or names and misprints would win.
_RARE = 1e-5
_CANDIDATES = 5
_AGAINST_TERMS, _AGAINST_WEIGHT = 8, 0.3


class Text(NamedTuple):
    title: str
    body: str


class Keyword(NamedTuple):
    term: str
    label: str
    weight: float


def without_boilerplate(pages: Sequence[ParsedPage]) -> list[Text]:
    """Main text has no menus. This also drops what a site repeats in it: notices, bylines, its name in titles."""
    parts = [(TITLE_PARTS.split(page.title), page.text[:MAX_EXAMPLE_CHARS].split("\n")) for page in pages]
    shapes = {frozenset(map(_shape, [*(title if len(title) > 1 else ()), *lines])) for title, lines in parts}
    seen = Counter(each for page in shapes for each in page)
    texts = []
    for page, (title, lines) in zip(pages, parts, strict=True):
        own_title, own_lines = ([each for each in some if seen[_shape(each)] < 2] for some in (title, lines))
        texts.append(Text(" ".join(own_title), "\n".join(own_lines) or page.text[:MAX_EXAMPLE_CHARS]))
    return texts


def _shape(line: str) -> str:
    """A notice may differ from page to page in its dates and numbers."""
    return re.sub(r"\d+", "0", line)


def surprises(text: Text, analyzer: Analyzer) -> dict[str, float]:
    """For each stem and repeated pair of stems: how much more the text uses it than ordinary text does."""
    tokens = analyzer.tokens(text.body)
    title, size = analyzer.tokens(text.title), len(tokens) + 50
    uses = Counter(analyzer.bag([*title, *tokens]))
    pairs = Counter((a, b) for a, b in pairwise([*title, "", *tokens]) if a in uses and b in uses and a != b)
    ordinary = {stem: analyzer.frequencies.get(stem, RAREST) for stem in uses}
    for (a, b), times in pairs.items():
        if times >= max(3, _PHRASE_COHESION * min(uses[a], uses[b])):
            uses[f"{a} {b}"], ordinary[f"{a} {b}"] = times, min(ordinary[a], ordinary[b])
    early = Counter(tokens[:_LEAD_TOKENS])
    found = {}
    for term, times in uses.items():
        lift = times / size / (ordinary[term] + _RARE)
        if lift >= _LEAST_LIFT:
            mentions = times - 0.5 + _LEAD_MENTIONS * early[term] + _TITLE_MENTIONS * (term in title)
            found[term] = log1p(mentions) * log(lift)
    return found


def shared(by_text: Sequence[dict[str, float]]) -> dict[str, float]:
    """A mean that favours what many texts share over what one text dwells on."""
    totals: dict[str, float] = defaultdict(float)
    for scores in by_text:
        for term, score in scores.items():
            totals[term] += sqrt(score) / len(by_text)
    return {term: total**2 for term, total in totals.items()}


def extract(
    examples: Sequence[Text], against: Sequence[Text], analyzer: Analyzer, vectors: WordVectors | None, most: int
) -> list[Keyword]:
    """The best first. Those that mark only the counter-examples follow, with negative weights."""
    wanted, unwanted = (shared([surprises(text, analyzer) for text in texts]) for texts in (examples, against))
    net = {term: score - unwanted.get(term, 0.0) for term, score in wanted.items()}
    net = {term: net[term] for term in heapq.nlargest(_CANDIDATES * most, net, net.__getitem__) if net[term] > 0}
    if not net:
        raise FocusError("The examples have no words that set them apart. Give longer ones, or other counter-examples.")
    labels = _spellings(net, examples, analyzer)
    if vectors:
        # Words such as "century" and "enlarge" are in many articles, and far in meaning from the rest.
        rows = vectors.embed([vectors.tokens(labels[term]) for term in net])
        titles = vectors.embed([vectors.tokens(text.title) for text in examples]).sum(axis=0)
        nearness = rows @ unit(unit(np.square(list(net.values())) @ rows) + unit(titles))
        net = {term: score * sqrt(max(0.02, near)) for (term, score), near in zip(net.items(), nearness, strict=True)}
    best = heapq.nlargest(most, net, net.__getitem__)
    typical = net[best[len(best) // 4]]
    keywords = [Keyword(term, labels[term], _weight(term, net[term] / typical, analyzer)) for term in best]
    in_examples = {token for text in examples for token in analyzer.tokens(f"{text.title}\n{text.body}")}
    theirs = [term for term in unwanted if in_examples.isdisjoint(term.split())]
    labels = _spellings(heapq.nlargest(_AGAINST_TERMS, theirs, unwanted.__getitem__), against, analyzer)
    return keywords + [Keyword(term, label, -_AGAINST_WEIGHT) for term, label in labels.items()]


def _weight(term: str, share_of_typical: float, analyzer: Analyzer) -> float:
    """A word that is common anywhere proves less."""
    rarity = log(0.01 / (1e-6 + analyzer.frequencies.get(term, RAREST))) / log(100)
    return max(0.05, round(min(1.0, share_of_typical) * min(1.0, rarity), 2))


def _spellings(terms: Iterable[str], texts: Sequence[Text], analyzer: Analyzer) -> dict[str, str]:
    """Each as the first text that has it writes it."""
    labels = dict.fromkeys(terms, "")
    for text in texts:
        for line in (text.title, *text.body.split("\n")):
            tokens = set(analyzer.tokens(line))
            for term in [term for term, label in labels.items() if not label and tokens.issuperset(term.split())]:
                labels[term] = analyzer.spelling(term, line)
        if all(labels.values()):
            break
    return {term: label or term for term, label in labels.items()}
