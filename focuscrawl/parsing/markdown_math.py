"""Formulas, superscripts and subscripts as linear text."""

import re

from turbohtml import Element, Text

_PLAIN_DIGITS = "0123456789+-\u2212=()"
_SCRIPT_DIGITS = {
    "sup": str.maketrans(_PLAIN_DIGITS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾"),
    "sub": str.maketrans(_PLAIN_DIGITS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎"),
}
_SCRIPT_OPERATORS = {"sup": "^", "sub": "_"}
# These read correctly on the baseline: footnote markers, symbols and ordinal suffixes.
_BASELINE_SCRIPT = re.compile(r"\[.*\]|\W*|st|nd|rd|th", re.S)
_TEX_ANNOTATION = 'annotation[encoding*="tex" i]:not([encoding^="text" i])'
_MATHML_TEMPLATES = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    **dict.fromkeys(("msup", "mover"), "{}^{}"),
    **dict.fromkeys(("msub", "munder"), "{}_{}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{}^{}"),
}
_MATHML_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_MAX_MATHML_DEPTH = 40


def convert_script_digits(tag: str, text: str) -> str | None:
    """Return the `text` of a `sup` or `sub` element in Unicode script characters, or None if it is not numeric.

    >>> convert_script_digits("sup", "-3"), convert_script_digits("sub", "2"), convert_script_digits("sup", "n")
    ('⁻³', '₂', None)
    """
    return None if text.strip().strip(_PLAIN_DIGITS) else text.translate(_SCRIPT_DIGITS[tag])


def get_script_delimiters(tag: str, text: str) -> tuple[str, str]:
    """Return the strings to write before and after the `text` of a `sup` or `sub` element.

    >>> get_script_delimiters("sup", "n+1"), get_script_delimiters("sup", "[1]")
    (('^(', ')'), ('', ''))
    """
    return ("", "") if _BASELINE_SCRIPT.fullmatch(text.strip()) else (f"{_SCRIPT_OPERATORS[tag]}(", ")")


def get_tex_source(math: Element) -> str:
    """Return the TeX annotation or the `alttext` of a `math` element, or "" if it has neither."""
    annotation = math.select_one(_TEX_ANNOTATION)
    return (annotation.text.strip() if annotation else "") or (math.attr("alttext") or "").strip()


def linearize_mathml(element: Element, depth: int = 0) -> str:
    """Return presentation MathML as one line, such as "x^2/(a+b)"."""
    if depth > _MAX_MATHML_DEPTH:
        return element.text
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [
        child.data if isinstance(child, Text) else linearize_mathml(child, depth + 1)
        for child in element
        if isinstance(child, Element) or (isinstance(child, Text) and child.data.strip())
    ]
    if (template := _MATHML_TEMPLATES.get(element.tag)) and template.count("{}") == len(parts):
        return template.format(*(part if len(part) == 1 or part.isalnum() else f"({part})" for part in parts))
    text = _MATHML_SEPARATORS.get(element.tag, "").join(parts)
    return {"msqrt": "√({})", "mfenced": "({})", "mtext": " {} "}.get(element.tag, "{}").format(text)
