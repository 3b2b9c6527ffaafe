"""Values as people type them. Each parser raises a ValueError that says what it expects."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

_TRUTH = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


def one_or_more(given: Any) -> list[Any]:
    """Python callers may give one text or path where several are taken."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def as_text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise ValueError("one piece of text or one path")
    return str(value)


def keyword_text(value: Any) -> str:
    """Keywords as one text, from that or from a collection."""
    if isinstance(value, str):
        return value
    return "\n".join(as_several("")(value))


def as_flag(value: Any) -> bool:
    if str(value).lower() not in _TRUTH:
        raise ValueError("true or false")
    return _TRUTH[str(value).lower()]


def as_number[N: (int, float)](kind: type[N], least: int, most: float = math.inf) -> Callable[[Any], N]:
    def parse(value: Any) -> N:
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        expected = ValueError(f"{'a whole number' if kind is int else 'a number'} {span}")
        try:
            number = kind(str(value))
        except ValueError:
            raise expected from None
        if not least <= number <= most:
            raise expected
        return number

    return parse


def _amount(units: Mapping[str, float], expected: str) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        found = re.fullmatch(r"(\d*\.?\d+)\s*([a-z]*)", str(value).strip().lower())
        if not found or found[2] not in units or not float(found[1]):
            raise ValueError(expected)
        return float(found[1]) * units[found[2]]

    return parse


_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}
duration = _amount(_SECONDS, "a time such as 90s, 30m or 2h")
as_size = _amount(
    {"": 1, "b": 1}
    | {
        f"{prefix}{ending}": base**power
        for power, prefix in enumerate("kmgt", 1)
        for ending, base in {"": 1000, "b": 1000, "ib": 1024}.items()
    },
    "a size such as 500MB or 2GiB",
)


def as_folder(value: Any) -> str:
    if re.match(r"postgres[\w+]*:/", as_text(value), re.I):
        raise ValueError("a folder, and the database with --db")
    return str(value)


def as_lease(value: Any) -> float:
    if not 2 <= duration(value) <= 86_400:
        raise ValueError("a time from 2s to 1d")
    return duration(value)


def as_contact(value: Any) -> str:
    if not re.fullmatch(r"(?=.*@|https?://)[ -'*-~]{3,200}", str(value).strip()):
        raise ValueError("an email address or a URL, in ASCII and without round brackets")
    return str(value).strip()


def as_several(separator: str) -> Callable[[Any], tuple[str, ...]]:
    """`scrapy crawl -a` cannot repeat a name, so one string may hold several values."""

    def parse(value: Any) -> tuple[str, ...]:
        if isinstance(value, str):
            return tuple(part.strip() for part in re.split(separator, value) if part.strip())
        return tuple(
            map(as_text, sorted(value) if isinstance(value, Set) else value if isinstance(value, Iterable) else [value])
        )

    return parse
