"""What the user asks of a crawl while it runs. It reads this table twice a second."""

import re
from collections.abc import Container
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select

from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import orders

PAUSE, STOP, BUDGET, SEED, BLOCK = "pause", "stop", "budget", "seed", "block"

FOR_ONE_RUN = (PAUSE, STOP, BUDGET)


class Orders(NamedTuple):
    """Seeds wait until a crawl has taken them. Blocks last until they are lifted."""

    is_paused: bool = False
    must_stop: bool = False
    max_pages: int | None = None
    seeds: tuple[str, ...] = ()
    blocked: frozenset[str] = frozenset()


def block_on(host: str, blocked: Container[str]) -> str:
    """The blocked name that covers a host, if any. A name covers its subdomains, and every port unless it has one.

    >>> [block_on(host, {"a.test", "b.test:81"}) for host in ("www.a.test:81", "b.test:81", "b.test", "aa.test")]
    ['a.test', 'b.test:81', '', '']
    """
    labels = host.split(".")
    names = (".".join(labels[start:]) for start in range(len(labels)))
    return next((form for name in names for form in (name, re.sub(r":\d+$", "", name)) if form in blocked), "")


def read_orders(folder: Folder) -> Orders:
    values: dict[str, list[Any]] = {}
    for kind, value in folder.db.execute(select(orders)):
        values.setdefault(kind, []).append(value)
    budget = int(values[BUDGET][0]) if BUDGET in values else None
    return Orders(
        PAUSE in values, STOP in values, budget, tuple(values.get(SEED, ())), frozenset(values.get(BLOCK, ()))
    )


def give(folder: Folder, kind: str, value: str = "") -> None:
    withdraw(folder, kind, None if kind in FOR_ONE_RUN else value)
    folder.db.execute(insert(orders), {"kind": kind, "value": value})


def withdraw(folder: Folder, kind: str, value: str | None = None) -> None:
    """With no value, all of that kind."""
    folder.db.execute(
        delete(orders).where(orders.c.kind == kind, *([] if value is None else [orders.c.value == value]))
    )
