"""The default ranking: BM25, feedback, and exact titles first. It orders the hits and never changes which they are.

docs/search.md explains the steps, and experiments/search_quality.py measures each.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import log, sqrt

from tantivy import DocAddress, Query

from focuscrawl.search.matching import FIELD_WEIGHTS, Plan
from focuscrawl.search.neighbours import smoothed
from focuscrawl.search.schema import TITLE_KEYS, record_of, text_of
from focuscrawl.search.view import Ranking, View, all_of, any_of, place, scored_by, unscored

_LEAD_BYTES, _EXAMPLE_BYTES = 1_200, 30_000
_WORDS_OF_A_NAME = 5
_CANDIDATE_STEMS = 250
_COMMONEST_SHARE, _FEW_PAGES = 0.25, 200
_AGAINST = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Tuning:
    """`feedback_share` and `neighbours` may be 0, to measure what each adds."""

    phrase_weight: float = 0.3
    whole_weight: float = 1.0
    feedback_pages: int = 20
    feedback_power: float = 3.0
    feedback_stems: int = 20
    feedback_share: float = 0.75
    first_pool: int = 30
    pool: int = 80
    neighbours: int = 10
    own_weight: float = 0.02


def bm25(view: View, plan: Plan, depth: int) -> Ranking:
    if not plan.weights:
        return _by_relevance(view, plan.match, depth)
    return view.best(scored_by(plan.match, word_scorers(view, plan.weights)), depth)


class Ranker:
    """For one query. `liked` and `unliked` are the pages that the user has marked."""

    def __init__(
        self, view: View, plan: Plan, tuning: Tuning, liked: Sequence[DocAddress], unliked: Sequence[DocAddress]
    ) -> None:
        self._view, self._plan, self._tuning = view, plan, tuning
        self._liked, self._unliked = liked, unliked
        self._leads: dict[tuple[int, int], Counter[str]] = {}

    def rank(self, match: Query, depth: int) -> Ranking:
        view, plan, tuning = self._view, self._plan, self._tuning
        if not plan.weights:
            return _by_relevance(view, match, depth)
        # What the pages with "the who" have in common says nothing about the query.
        has_subject = self._liked or any(view.wording.content(stem) for _, stem in plan.weights)
        share, size = tuning.feedback_share if has_subject else 0.0, sum(plan.weights.values())
        asked = [Query.boost_query(each, (1 - share) / size) for each in self._asked()]
        learned: dict[str, float] = {}
        if share and self._liked:
            learned = self.example_stems()
        elif share:
            first = self._smoothed(view.best(scored_by(match, asked), tuning.first_pool))[: tuning.feedback_pages]
            best = first[0][0] if first else 0.0
            examples = [((score / best) ** tuning.feedback_power, self._lead(at)) for score, at in first if score]
            learned = self._learn(examples)
        scorers = asked + word_scorers(view, {("text", stem): share * weight for stem, weight in learned.items()})
        ranking = view.best(scored_by(match, scorers), max(depth, tuning.pool))
        if has_subject:
            ranking[: tuning.pool] = self._smoothed(ranking[: tuning.pool])
        return self._titles_first(ranking, match, scorers, depth)

    def example_stems(self) -> dict[str, float]:
        """What the liked pages have in common, and the unliked lack (Rocchio, 1971)."""
        return self._learn([(1.0, self._bag(each, _EXAMPLE_BYTES)) for each in self._liked])

    def _asked(self) -> list[Query]:
        view, plan = self._view, self._plan
        scorers = word_scorers(view, plan.weights)
        if len(plan.weights) > 1:  # Or feedback would bury the one page that has every word.
            each_word = [any_of(view.term(field, stem) for field in _fields(named)) for named, stem in plan.weights]
            worth = self._tuning.whole_weight * sum(view.idf(stem) for _, stem in plan.weights)
            scorers.append(Query.const_score_query(all_of(each_word), worth))
        # A few loose words are often a name, which is where stop words and order count.
        stems = view.wording.stems(" ".join(leaf.text for leaf in plan.tree.loose))
        if 1 < len(stems) <= _WORDS_OF_A_NAME:
            for field, weight in FIELD_WEIGHTS.items():
                scorers.append(Query.boost_query(view.phrase(field, stems), weight * self._tuning.phrase_weight))
        return scorers

    def _learn(self, examples: list[tuple[float, Counter[str]]]) -> dict[str, float]:
        """The best stems by tf-idf, with weights that sum to 1."""
        view, totals = self._view, Counter[str]()
        against = _AGAINST * sum(weight for weight, _ in examples) / max(1, len(self._unliked))
        for weight, bag in [*examples, *((-against, self._bag(each, _EXAMPLE_BYTES)) for each in self._unliked)]:
            share = weight / sqrt(len(bag) or 1)
            for stem, times in bag.items():
                totals[stem] += share * (1 + log(times))  # type: ignore[assignment]
        # A stem of one page finds no other. A very common one says little, and costs the most to score.
        most = max(_FEW_PAGES, _COMMONEST_SHARE * view.size)
        worth = {
            stem: total * view.idf(stem)
            for stem, total in totals.most_common(_CANDIDATE_STEMS)
            if total > 0 and 1 < view.pages_with(stem) <= most
        }
        best = nlargest(self._tuning.feedback_stems, worth, key=worth.__getitem__)
        return {stem: worth[stem] / sum(map(worth.__getitem__, best)) for stem in best}

    def _smoothed(self, ranking: Ranking) -> Ranking:
        if len(ranking) < 3 or not self._tuning.neighbours:
            return ranking
        bags = [self._lead(address) for _, address in ranking]
        scores = smoothed([score for score, _ in ranking], bags, self._tuning.neighbours, self._tuning.own_weight)
        return sorted(zip(scores, (address for _, address in ranking), strict=True), key=lambda hit: -hit[0])

    def _lead(self, address: DocAddress) -> Counter[str]:
        if place(address) not in self._leads:
            self._leads[place(address)] = self._bag(address, _LEAD_BYTES)
        return self._leads[place(address)]

    def _bag(self, address: DocAddress, most_bytes: int) -> Counter[str]:
        document = self._view.document(address)
        return Counter(self._view.wording.content(f"{record_of(document).title}\n{text_of(document, most_bytes)}"))

    def _titles_first(self, ranking: Ranking, match: Query, scorers: list[Query], depth: int) -> Ranking:
        view, plan = self._view, self._plan
        words = " ".join(view.wording.words(plan.asked_text))
        keys = [*view.wording.title_keys(plan.query)[:1], f"1 {words}", f"2 {words}"]
        first: dict[tuple[int, int], DocAddress] = {}
        for key in keys:
            if view.searcher.doc_freq(TITLE_KEYS, key):
                for _, address in view.best(scored_by(all_of([view.term(TITLE_KEYS, key), match]), scorers), depth):
                    first.setdefault(place(address), address)
        top = ranking[0][0] if ranking else 0.0
        titled = [(top + 1 + 1 / number, address) for number, address in enumerate(first.values(), 1)]
        return titled + [hit for hit in ranking if place(hit[1]) not in first]


def more_like(view: View, stems: Mapping[str, float], match: Query, depth: int) -> tuple[Query, Ranking]:
    """The pages that have any of the stems."""
    scorers = word_scorers(view, {("text", stem): weight for stem, weight in stems.items()})
    return all_of([match, any_of(scorers)]), view.best(all_of([unscored(match), any_of(scorers)]), depth)


def _fields(named: str | None) -> Mapping[str, float]:
    return {named: 1.0} if named else FIELD_WEIGHTS


def word_scorers(view: View, weights: Mapping[tuple[str | None, str], float]) -> list[Query]:
    return [
        Query.boost_query(view.term(field, stem, scored=True), weight * share)
        for (named, stem), weight in weights.items()
        for field, share in _fields(named).items()
    ]


def _by_relevance(view: View, match: Query, depth: int) -> Ranking:
    """For a query that is all filters."""
    return view.searcher.search(match, max(1, min(depth, view.size)), count=False, order_by_field="relevance").hits
