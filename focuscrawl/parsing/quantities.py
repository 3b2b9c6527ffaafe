"""Numbers and dates, as pages write them for people."""

import math
import re

_NUMBER = re.compile(
    r"(?P<minus>(?<!\w)[-\u2212][$€£¥]?)?"
    r"(?P<digits>\d{1,3}(?:[ '\u2019\xa0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
    r"(?P<power>[eE][-+]?\d+\b)?"
)
_DECIMAL_COMMA = frozenset(
    "af bg ca cs da de el es et eu fi fr hr hu id is it lt lv nl no pl pt ro ru sk sl sq sr sv tr uk vi".split()  # noqa: SIM905
)


def first_number(text: str, language: str = "en") -> float | None:
    """The language decides only what "1,299" and "1.299" mean.

    >>> [first_number(text) for text in ("$1,299.50", "1.299,50 €", "12,5 kg", "-$3", "1 299", "A-4", "1,299", "free")]
    [1299.5, 1299.5, 12.5, -3.0, 1299.0, 4.0, 1299.0, None]
    >>> first_number("1,299", "de"), first_number("1.299", "de"), first_number("0.125", "de"), first_number("2e3")
    (1.299, 1299.0, 0.125, 2000.0)
    """
    found = _NUMBER.search(text)
    if not found:
        return None
    digits = re.sub(r"[^\d.,]", "", found["digits"])
    *groups, last = re.split("[.,]", digits)
    marks = re.findall("[.,]", digits)
    if len(marks) == 1 and len(last) == 3 and 0 < len(groups[0].lstrip("0")) <= 3:
        is_decimal = (marks == [","]) == (language in _DECIMAL_COMMA)
    else:
        is_decimal = bool(marks) and marks.count(marks[-1]) == 1
    number = float("".join(groups) + "." * is_decimal + last + (found["power"] or ""))
    return None if math.isinf(number) else -number if found["minus"] else number
