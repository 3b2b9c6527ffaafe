"""The declaration of a user-defined field. `parsing.field_values` fills it from a page."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct


class FieldKind(StrEnum):
    TEXT = "text"
    KEYWORD = "keyword"
    NUMBER = "number"
    DATE = "date"


class Source(StrEnum):
    CSS = "css"
    META = "meta"
    REGEX = "regex"


type Value = str | float
type Values = dict[str, list[Value]]
"""By field name. A date is an ISO 8601 day."""


class Field(Struct, frozen=True):
    """`pattern` is a selector, a meta tag's name or a regular expression. Unless `many`, the first value is kept."""

    name: str
    kind: FieldKind
    source: Source
    pattern: str
    attribute: str = ""
    many: bool = False


def shaped(fields: Sequence[Field], values: Values) -> dict[str, Value | list[Value] | None]:
    """As users get them: a list for a field of many values, and else one value or None."""
    return {
        field.name: values.get(field.name, []) if field.many else next(iter(values.get(field.name, ())), None)
        for field in fields
    }
