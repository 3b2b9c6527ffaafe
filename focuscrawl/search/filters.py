"""Conditions on keyword, number and date fields."""

import calendar
import math
import re
from datetime import date
from urllib.parse import unquote

from tantivy import FieldType, Query

from focuscrawl.pages.urls import resolve, split
from focuscrawl.parsing.fields import FieldKind
from focuscrawl.search import schema
from focuscrawl.search.syntax import Form, Leaf
from focuscrawl.search.view import View, all_of

_BRACKETED = re.compile(r"([\[{])\s*(\S+)\s+TO\s+(\S+?)\s*([\]}])", re.I)
_COMPARED = re.compile(r"(<=|>=|<|>)(.+)")
_DAY = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")
_TRUTH = {"true": "true", "yes": "true", "false": "false", "no": "false"}
_REMEDIES = {
    FieldKind.NUMBER: "Write it like 0.5, >=0.5, 0.5..0.9 or [0.5 TO 0.9].",
    FieldKind.DATE: "Write it like 2020, 2020-03-24, >=2020-03, 2019..2021 or [2019 TO 2021].",
}


class BadValueError(Exception):
    """Its arguments are the problem and the remedy."""


def literal(text: str) -> str:
    """As one of tantivy's regular expressions."""
    return "".join(each if each.isalnum() else f"\\x{{{ord(each):x}}}" for each in text)


def condition(view: View, field: str, leaf: Leaf) -> Query:
    kind = view.kinds[field]
    if leaf.form is Form.ANYTHING:
        return Query.all_query() if field in schema.UNCOUNTED else Query.exists_query(schema.counted(field, kind))
    if kind is FieldKind.KEYWORD:
        return _keyword(view, field, leaf)
    try:
        if leaf.form in (Form.PREFIX, Form.FUZZY):
            raise ValueError
        return _range(view, field, kind, leaf.text)
    except ValueError:
        raise BadValueError(f"{field} takes a {kind} or a range", _REMEDIES[kind]) from None


def _keyword(view: View, field: str, leaf: Leaf) -> Query:
    value = schema.keyword_key(leaf.text)
    if field == "url":
        return _url_holding(view, value)
    if leaf.form is Form.PREFIX:
        return Query.fuzzy_term_query(view.schema, field, value, 0, prefix=True)
    if leaf.form is Form.FUZZY:
        return Query.fuzzy_term_query(view.schema, field, value, leaf.distance)
    if field == "site":
        url = resolve(value if "://" in value else f"http://{value.lstrip('*.')}")
        if url is None:
            raise BadValueError("site takes a domain", "Write it like site:example.org.")
        _, host, path = split(url)
        under = [_url_holding(view, host + path.rstrip("/"), "([/?].*)?")] if path != "/" else []
        return all_of([view.term(field, host), *under])
    if field == "relevant" and value not in _TRUTH:
        raise BadValueError("relevant takes true or false", "Write relevant:true.")
    return view.term(field, _TRUTH[value] if field == "relevant" else value)


def _url_holding(view: View, part: str, rest: str = ".*") -> Query:
    part = schema.keyword_key(unquote(part))
    try:
        return Query.regex_query(view.schema, "url", f"{'' if '://' in part else '.*'}{literal(part)}{rest}")
    except ValueError:
        raise BadValueError("This part of a URL is too long", "Give less of it.") from None


def _range(view: View, field: str, kind: FieldKind, text: str) -> Query:
    """Raises ValueError."""
    low = high = text
    has_low = has_high = True
    if found := _BRACKETED.fullmatch(text):
        low, high, has_low, has_high = found[2], found[3], found[1] == "[", found[4] == "]"
    elif found := _COMPARED.fullmatch(text):
        low, high = (found[2], "*") if ">" in found[1] else ("*", found[2])
        has_low = has_high = "=" in found[1]
    elif ".." in text:
        low, high = (end or "*" for end in text.split(".."))
    span, field_type = (_days, FieldType.Integer) if kind is FieldKind.DATE else (_number, FieldType.Float)
    # "After 2020" is after its last day, and "from 2020" from its first.
    least = None if low == "*" else span(low)[not has_low]
    most = None if high == "*" else span(high)[has_high]
    if least is None and most is None:
        return Query.exists_query(field)
    if least is not None and most is not None and span(low)[0] > span(high)[1]:
        raise BadValueError("This range ends before it starts", "Put the lower end first.")
    return Query.range_query(
        view.schema, field, field_type, least, most, has_low or least is None, has_high or most is None
    )


def _number(text: str) -> tuple[float, float]:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number, number


def _days(text: str) -> tuple[int, int]:
    """The first and the last day of a year, a month or a day."""
    if not (found := _DAY.fullmatch(text)):
        raise ValueError
    year, month, day = int(found[1]), found[2], found[3]
    first = date(year, int(month or 1), int(day or 1))
    last = date(year, int(month or 12), int(day or calendar.monthrange(year, int(month or 12))[1]))
    return first.toordinal(), last.toordinal()
