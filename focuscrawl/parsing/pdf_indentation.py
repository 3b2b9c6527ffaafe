"""The indentation of code in a PDF page. PDFium collapses spaces, so it is computed from character positions."""

from ctypes import c_double
from itertools import groupby, islice
from math import isfinite
from typing import Any, NamedTuple

from pypdfium2 import raw as pdfium

_LINE_BREAK = "\r\n"
_SAMPLE_CHARS = 8
_WIDTH_TOLERANCE = 0.02
# CJK characters have equal widths in every font.
_FIRST_CJK_CHAR = "\u2e80"
# A greater offset is another column of the page.
_MAX_INDENT = 60


class _LineStart(NamedTuple):
    """The origin of a monospaced line's first character, and its character width, in points."""

    x: float
    char_width: float


def extract_indented_text(text_page: Any) -> str:
    """Return the text of a `PdfTextPage`, with each run of monospaced lines indented relative to its leftmost line."""
    measured_lines, text_index = [], 0
    for line in text_page.get_text_range(errors="replace").split(_LINE_BREAK):
        content = line.lstrip(" ")
        measured_lines.append((content, _measure_line(text_page.raw, text_index + len(line) - len(content), content)))
        text_index += len(line.encode("utf-16-le")) // 2 + len(_LINE_BREAK)
    lines = []
    for _, group in groupby(measured_lines, key=lambda item: item[1] and round(item[1].char_width, 1)):
        run = list(group)
        margin = min((start.x for _, start in run if start), default=0.0)
        for content, start in run:
            indent = round((start.x - margin) / start.char_width) if start else 0
            lines.append(" " * indent + content if indent <= _MAX_INDENT else content)
    return "\n".join(lines)


def _measure_line(text_page: Any, text_index: int, content: str) -> _LineStart | None:
    """Return None unless the first characters of `content` have equal widths."""
    if not content or content[0] >= _FIRST_CJK_CHAR:
        return None
    first_index = pdfium.FPDFText_GetCharIndexFromTextIndex(text_page, text_index)
    indexes = (first_index + offset for offset, char in enumerate(content) if char != " ")
    box, char_width = pdfium.FS_RECTF(), 0.0
    for index in islice(indexes, _SAMPLE_CHARS):
        if not pdfium.FPDFText_GetLooseCharBox(text_page, index, box):
            return None
        char_width = char_width or box.right - box.left
        if not abs(box.right - box.left - char_width) < _WIDTH_TOLERANCE * char_width:
            return None
    x, y = c_double(), c_double()
    pdfium.FPDFText_GetCharOrigin(text_page, first_index, x, y)
    return _LineStart(x.value, char_width) if isfinite(x.value) else None
