"""Which stored pages, sitemaps and feeds a cycle visits."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from focuscrawl.freshness.policies import Policy, weight_of
from focuscrawl.options import CycleOptions
from focuscrawl.store.folder import Folder
from focuscrawl.store.histories import Histories, history_of, sample

_RECHECK_SHARE = 0.1


def listings_in_turn(histories: Histories, now: float, cycle_number: int) -> list[int]:
    """Their URL ids, first those that have lately led to relevant pages, and then the longest unread."""
    listings = {
        url_id: history
        for url_id, history in histories.all_listings().items()
        if not history.is_retired or history.is_recheck_due(now, cycle_number)
    }
    return sorted(listings, key=lambda url_id: (listings[url_id].finds < 0.5, listings[url_id].checked_at))


def rank_pages(
    folder: Folder, histories: Histories, options: CycleOptions, share: float, now: float, cycle_number: int
) -> Iterator[int]:
    """Yield the URL IDs of the pages to visit, in order. `share` is the fraction of them that can be visited.

    Those whose WARC record is lost come first, then some of the retired pages that are due, then all others by utility,
    and then the other retired pages that are due.
    """
    histories.save()
    some = sample(folder) or next(histories.all_pages(), ())
    if not some:
        return
    weights = [weight_of(row.relevance, relevant=row.relevant) for row in some]
    watched, children = now - min(row.first_at for row in some), histories.relevant_children()
    policy = Policy(options.policy, list(map(history_of, some)), weights, share, watched, now)
    ids, values = [np.empty(0, np.int64)], [np.empty(0)]
    lost_ids, refetch_ids, rechecks = folder.responses.get_lost_url_ids(), set(), []
    for rows in histories.all_pages():
        live = []
        for row, history in zip(rows, map(history_of, rows), strict=True):
            if not history.is_retired:
                live.append((row, history))
                if row.url_id in lost_ids and not history.failures:
                    refetch_ids.add(row.url_id)
            elif history.is_recheck_due(now, cycle_number):
                rechecks.append((history.recheck_at, row.url_id))
        weights = [
            weight_of(
                row.relevance,
                relevant=row.relevant or history.is_orphan,
                is_seed=not row.depth,
                relevant_children=children[row.url_id],
            )
            for row, history in live
        ]
        if live:
            ids.append(np.array([row.url_id for row, _ in live]))
            values.append(policy.worths([history for _, history in live], weights))
    ranked_ids = np.concatenate(ids)[np.argsort(-np.concatenate(values), kind="stable")]
    needs_refetch = np.isin(ranked_ids, list(refetch_ids))
    recheck_ids, reserved_count = [url_id for _, url_id in sorted(rechecks)], ceil(_RECHECK_SHARE * options.max_visits)
    yield from map(int, ranked_ids[needs_refetch])
    yield from recheck_ids[:reserved_count]
    yield from map(int, ranked_ids[~needs_refetch])
    yield from recheck_ids[reserved_count:]
