"""The links among a crawl's pages, as GraphML."""

import re
from collections.abc import Collection
from itertools import batched
from typing import BinaryIO
from xml.sax.saxutils import escape

from sqlalchemy import ColumnElement, select

from focuscrawl.store.folder import Folder
from focuscrawl.store.reading import exported, pages_with_places
from focuscrawl.store.schema import pages, urls

_ATTRIBUTES = {
    "label": "string",
    "url": "string",
    "title": "string",
    "topic": "string",
    "relevance": "double",
    "relevant": "boolean",
    "depth": "int",
    "session": "int",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MOST_HOPS = 11


def write_link_graph(folder: Folder, everything: bool, file: BinaryIO) -> None:
    """A node's id is its place in the fetch order. A link through redirects leads to the page that they end at."""
    keys = "".join(
        f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n' for name, kind in _ATTRIBUTES.items()
    )
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    file.write(f'{head}{keys}<graph edgedefault="directed">\n'.encode())
    for page, place in pages_with_places(folder, everything=everything):
        values = page.as_dict() | {"label": page.title or page.url}
        data = "".join(f'<data key="{name}">{_text(values[name])}</data>' for name in _ATTRIBUTES)
        file.write(f'<node id="{place.id}">{data}</node>\n'.encode())
    wanted = exported(everything=everything)
    sources = select(pages.c.id, pages.c.links).where(wanted).order_by(pages.c.id)
    for some in folder.db.execute(sources.execution_options(yield_per=200)).partitions():
        nodes = _nodes(folder, {target for _, targets in some for target in targets}, wanted, _MOST_HOPS)
        for source, targets in some:
            ends = dict.fromkeys(nodes[target] for target in targets if nodes.get(target, source) != source)
            file.write("".join(f'<edge source="{source}" target="{end}"/>\n' for end in ends).encode())
    file.write(b"</graph>\n</graphml>\n")


def _nodes(folder: Folder, url_ids: Collection[int], wanted: ColumnElement[bool], hops: int) -> dict[int, int]:
    nodes: dict[int, int] = {}
    redirects: dict[int, int] = {}
    for some in batched(url_ids, 5_000, strict=False):
        nodes.update(
            folder.db.execute(select(pages.c.url_id, pages.c.id).where(pages.c.url_id.in_(some), wanted)).all()
        )
        moved = select(urls.c.id, urls.c.redirect_id).where(urls.c.id.in_(some), urls.c.redirect_id.is_not(None))
        redirects.update(folder.db.execute(moved).all())
    further = _nodes(folder, set(redirects.values()), wanted, hops - 1) if redirects and hops else {}
    return nodes | {source: further[target] for source, target in redirects.items() if target in further}


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else escape(_NOT_XML.sub("", str(value)))
