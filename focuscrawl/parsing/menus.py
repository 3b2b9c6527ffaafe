"""Read a landmark that is a menu in a few calls to the HTML library, without visiting its nodes."""

from typing import NamedTuple

from turbohtml import Element, PlainText

_CONTENT_TAGS = ("main", "article", "h1", "pre", "table")
_MIN_LINK_COUNT, _MIN_LINK_SHARE = 4, 0.6
_FORMAT = PlainText(layout="strict", bullet="")


class Menu(NamedTuple):
    text: str
    anchors: list[Element]
    anchor_texts: list[str]


def read_menu(landmark: Element) -> Menu | None:
    """Return None unless `landmark` is mostly links and has no element that marks content."""
    anchors = landmark.select("a[href]")
    if len(anchors) < _MIN_LINK_COUNT or next(landmark.iter_elements(_CONTENT_TAGS), None):
        return None
    text = "\n".join(filter(None, map(str.strip, landmark.to_text(_FORMAT).split("\n"))))
    anchor_texts = [anchor.to_text() for anchor in anchors]
    is_menu = text and sum(map(len, anchor_texts)) >= _MIN_LINK_SHARE * len(text)
    return Menu(text, anchors, anchor_texts) if is_menu else None
