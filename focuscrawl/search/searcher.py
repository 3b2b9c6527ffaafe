"""Searching a crawl folder."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tantivy import DocAddress, Index, Query

from focuscrawl.errors import FocusError, choices
from focuscrawl.pages.privacy import Restriction
from focuscrawl.pages.urls import name_key
from focuscrawl.parsing.fields import shaped
from focuscrawl.search import schema, syntax
from focuscrawl.search.counts import counts
from focuscrawl.search.integrity import clear_verification_cache
from focuscrawl.search.limits import QueryBudget, QueryLimits
from focuscrawl.search.matching import Plan
from focuscrawl.search.ranking import Ranker, Tuning, bm25, more_like
from focuscrawl.search.snippets import snippet
from focuscrawl.search.spelling import suggestion
from focuscrawl.search.state import IndexState, OnProgress, current_index, generation_folder
from focuscrawl.search.view import Ranking, View, all_of, unscored
from focuscrawl.values import one_or_more

if TYPE_CHECKING:
    from focuscrawl.search.classic import Classic

MODELS = ("default", "bm25", "tfidf", "boolean", "fuzzy")
MAX_EXAMPLES = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """`id` is a record's id, or else the URL. `highlights` are (start, end) in characters of `snippet`."""

    id: str
    url: str
    title: str
    score: float
    snippet: str
    highlights: list[tuple[int, int]]
    site: str
    topic: str
    relevance: float
    published: str | None
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Results:
    """`total` and `counts` cover all hits, not only this page of them. `suggestion` is the query, respelled."""

    total: int
    hits: list[Hit]
    counts: dict[str, dict[str, int]]
    suggestion: str | None


class _Commit(View):
    @cached_property
    def classic(self) -> Classic:
        from focuscrawl.search.classic import Classic

        return Classic(self)


class Searcher:
    """Each search sees the folder as it then stands, and first brings its index up to date if nothing else does.

    Without `wait` it never waits for that, and may miss the latest changes for a while.
    """

    tuning = Tuning()
    limits = QueryLimits()
    excluded: Collection[Restriction] = ()

    def __init__(
        self, folder: str | Path, on_progress: OnProgress = lambda done, total: None, *, wait: bool = True
    ) -> None:
        self._path, self._on_progress, self._waits = Path(folder).expanduser(), on_progress, wait
        self._known: tuple[IndexState, Index] | None = None
        self._view = self._current()

    def search(
        self,
        query: str = "",
        *,
        filters: Sequence[str] | str = (),
        limit: int = 10,
        offset: int = 0,
        model: str = "default",
        count: Sequence[str] | str = (),
        like: Sequence[str] | str = (),
        unlike: Sequence[str] | str = (),
        plain: bool = False,
    ) -> Results:
        """Hits must also match each of `filters`, which are queries. `like` and `unlike` name hits by id.

        With `plain`, nothing in the query is an operator.
        """
        if limit < 0 or offset < 0:
            raise FocusError("The limit and the offset cannot be negative. Give 0 or more.")
        liked, unliked = one_or_more(like), one_or_more(unlike)
        if not (query.strip() or liked or filters):
            raise FocusError("The query is empty. Give some words, * for every page, or a page with --like.")
        with self._reading() as view:
            budget = QueryBudget(self.limits, view.wording)
            plan = _plan(view, budget, query if query.strip() else "*", model, plain and bool(query.strip()))
            for each in one_or_more(filters):
                plan.restrict(_plan(view, budget, each, model, False).match)
            match, ranking = self._rank(view, plan, model, offset + limit, liked, unliked)
            facets = {}
            for field in dict.fromkeys(one_or_more(count)):
                budget.check_deadline()
                facets[field] = counts(view, match, field)
            return Results(
                total=view.count(match) if model != "fuzzy" else len(ranking),
                hits=[_hit(view, plan, *each) for each in ranking[offset : offset + limit]],
                counts=facets,
                suggestion=suggestion(view, plan.query, plan.words, budget),
            )

    def rank(self, query: str, *, limit: int = 1_000, model: str = "default") -> list[tuple[str, float]]:
        """Only the ids and scores, for a query in ordinary language."""
        with self._reading() as view:
            plan = _plan(view, QueryBudget(self.limits, view.wording), query, model, True)
            _, ranking = self._rank(view, plan, model, limit, (), ())
            return [(schema.record_of(view.document(address)).name, score) for score, address in ranking[:limit]]

    def text(self, name: str) -> str:
        """The stored text of a hit, by its id."""
        with self._reading() as view:
            return schema.text_of(view.document(_address(view, name)))

    def _current(self) -> _Commit:
        known = current_index(self._path, self._on_progress, self._known, wait=self._waits, excluded=self.excluded)
        if self._known is None or known[1] is not self._known[1]:
            self._view, self._known = _Commit(known[1], known[0].version.setup), known
        return self._view

    @contextmanager
    def _reading(self) -> Iterator[_Commit]:
        try:
            yield self._current()
        except BaseException as error:
            # That is how tantivy reports a failed read. Its panics cannot be imported, and are no Exception.
            if not (isinstance(error, ValueError) or type(error).__name__ == "PanicException"):
                raise
            if self._known:  # The disk may have changed a file without changing its timestamps.
                clear_verification_cache(generation_folder(self._path, self._known[0].generation))
            remedy = "Search again: a damaged index is then rebuilt."
            raise FocusError(f"Cannot read the index of {self._path}: {error}. {remedy}") from error

    def _rank(
        self, view: _Commit, plan: Plan, model: str, depth: int, liked: Sequence[str], unliked: Sequence[str]
    ) -> tuple[Query, Ranking]:
        """All the hits, and the best of them in order."""
        if (liked or unliked) and model != "default":
            raise FocusError(f"The {model} model takes no feedback. Leave out --model, or --like and --unlike.")
        if len(liked) + len(unliked) > MAX_EXAMPLES:
            raise FocusError(f"Feedback takes at most {MAX_EXAMPLES} pages. Give fewer.")
        match model:
            case "boolean":
                return plan.match, [(1.0, address) for _, address in view.best(unscored(plan.match), depth)]
            case "bm25":
                return plan.match, bm25(view, plan, depth)
            case "tfidf":
                return plan.match, view.classic.cosine(plan)
            case "fuzzy":
                ranking = view.classic.fuzzy(plan)
                names = [schema.record_of(view.document(address)).name for _, address in ranking]
                return _named(view, names), ranking
        marked = ([_address(view, name) for name in names] for names in (liked, unliked))
        ranker = Ranker(view, plan, self.tuning, *marked)
        if liked and not plan.weights:
            stems = ranker.example_stems()
            plan.shown.update(stems)
            return more_like(view, stems, all_of([plan.match], [_named(view, [*liked, *unliked])]), depth)
        match = all_of([plan.match], [_named(view, unliked)]) if unliked else plan.match
        return match, ranker.rank(match, depth)


def _plan(view: View, budget: QueryBudget, query: str, model: str, is_plain: bool) -> Plan:
    if model not in MODELS:
        raise FocusError(f"Unknown model {model!r}. {choices(model, MODELS)}")
    query = query.encode(errors="replace").decode()
    tree = syntax.plain(query) if is_plain else syntax.parse(query, view.kinds)
    budget.charge_query(query, tree)
    return Plan(view, budget, query, tree, strict=model == "boolean")


def _named(view: View, names: Sequence[str]) -> Query:
    return Query.term_set_query(view.schema, schema.KEY, list(map(name_key, names)))


def _address(view: View, name: str) -> DocAddress:
    for _, address in view.best(_named(view, [name.encode(errors="replace").decode()]), 1):
        return address
    raise FocusError(f"{name} is not in the index. Give a hit's URL or id, as 'search' shows it.")


def _hit(view: View, plan: Plan, score: float, address: DocAddress) -> Hit:
    plan.budget.check_deadline()
    document = view.document(address)
    record, passage = schema.record_of(document), snippet(schema.text_of(document), plan.shown, view.wording)
    return Hit(
        id=record.name,
        url=record.url,
        title=record.title,
        score=score,
        snippet=passage.text,
        highlights=passage.highlights,
        site=record.site,
        topic=record.topic,
        relevance=record.relevance,
        published=record.published,
        fields=shaped(view.setup.fields, record.values),
    )
