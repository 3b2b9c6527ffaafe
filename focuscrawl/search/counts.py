"""How a query's hits divide among the values of a field."""

from collections import Counter
from datetime import date

from tantivy import Query

from focuscrawl.errors import FocusError, choices
from focuscrawl.parsing.fields import FieldKind
from focuscrawl.search import schema
from focuscrawl.search.view import View

MOST_VALUES = 100

_MOST_BUCKETS = 60_000


def counts(view: View, match: Query, field: str) -> dict[str, int]:
    """The commonest values first. Dates go by year, or by month or day where they all share a year or a month."""
    countable = [name for name in view.kinds if name not in schema.UNCOUNTED]
    if field not in countable:
        raise FocusError(f"Hits cannot be counted by {field!r}. {choices(field, countable)}")
    kind = view.kinds[field]
    size = _MOST_BUCKETS if kind is FieldKind.DATE else MOST_VALUES
    # Each segment reports all its values, or the sums would be estimates.
    terms = {"field": schema.counted(field, kind), "size": size, "segment_size": _MOST_BUCKETS}
    buckets = view.searcher.aggregate(match, {"values": {"terms": terms}})["values"]["buckets"]
    found = {bucket["key"]: bucket["doc_count"] for bucket in buckets}
    if kind is FieldKind.DATE:
        return _by_period({date.fromordinal(int(day)).isoformat(): times for day, times in found.items()})
    named = {f"{key:.15g}" if kind is FieldKind.NUMBER else key: times for key, times in found.items()}
    return dict(sorted(named.items(), key=lambda item: (-item[1], item[0])))


def _by_period(days: dict[str, int]) -> dict[str, int]:
    length = next((size for size in (len("2020"), len("2020-03")) if len({day[:size] for day in days}) > 1), None)
    periods: Counter[str] = Counter()
    for day in sorted(days, reverse=True):
        periods[day[:length]] += days[day]
    return dict(periods)
