"""Sharing out sites and budgets among workers."""

from collections.abc import Collection, Iterable, Mapping

from focuscrawl.store.team import Member

# A guess at the promise of a site that nobody has looked at.
_NEW_SITE = 0.3
# Scores move all the time, and a site that changes hands must rest.
_TOLERANCE = 1.2


def deal_free(sites: Iterable[str], members: Collection[Member]) -> dict[str, int]:
    """Each goes to whoever has least. Loads are kept up to date, here and below."""
    dealt = {}
    for site in sites:
        taker = _poorest(members)
        dealt[site], taker.load = taker.id, taker.load + _NEW_SITE
    return dealt


def deal_surplus(giver: Member, promise: Mapping[str, float], members: Collection[Member]) -> dict[str, int]:
    """Every other one of its best sites goes to whoever has least, so both are left with good ones.

    >>> members = [Member(1, load=2.0), Member(2)]
    >>> deal_surplus(members[0], {"a": 0.9, "b": 0.8, "c": 0.2, "d": 0.1}, members)
    {'b': 2, 'd': 2}
    """
    dealt = {}
    for site in sorted(promise, key=promise.__getitem__, reverse=True)[1::2]:
        taker = _poorest(members)
        if giver.load > _TOLERANCE * (taker.load + promise[site]):
            dealt[site] = taker.id
            giver.load -= promise[site]
            taker.load += promise[site]
    return dealt


def share(free: int, in_flight: int, wanted: int, workers: int) -> int:
    """How many places in a budget a worker holds until its next commit. Near the end it leaves some for the others.

    >>> share(1_000, 4, 50, workers=4), share(12, 4, 50, workers=4), share(1, 0, 50, workers=4)
    (54, 6, 1)
    """
    return in_flight + max(0, min(wanted, -((in_flight - free) // workers)))


def _poorest(members: Collection[Member]) -> Member:
    return min(members, key=lambda member: member.load)
