"""Groups of URLs that return only duplicates and soft errors: session IDs, sort orders, empty calendars.

A URL belongs to the group of its template, to one for each of its parameters and, if only duplicates link to it, to
the group of their original. A group becomes suspect after a run of redundant pages, and one new page clears it.
"""

from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.frontier.url_patterns import get_url_template, split_url_values
from focuscrawl.store.fingerprints import FingerprintIndex, compute_hash_key
from focuscrawl.store.records import Host, Url

_MIN_RUN, _MIN_PARAMETER_RUN, _MAX_RUN = 7, 2, 30
_MAX_GROUPS_PER_HOST = 100
_MAX_PARAMETER_NAME_CHARS = 50
_SAMPLING_BASE = 3
_PARAMETER_PREFIX = "?"
# The indexes of a group's counters in `Host.families`.
_REDUNDANT_RUN, _NEW_COUNT, _ATTEMPT_COUNT = range(3)


class RedundancyTracker:
    def __init__(self, queue: UrlQueue, index: FingerprintIndex) -> None:
        self._queue, self._index = queue, index

    def find_suspect_group(self, url: Url, host: Host) -> str | None:
        groups = host.families.items()
        suspects = {name for name, counters in groups if counters[_REDUNDANT_RUN] and _is_suspect(name, counters)}
        if not suspects:
            return None
        if group := next((name for name in _get_groups(url) if name in suspects), None):
            return group
        # An ignorable parameter makes a URL suspect only if its page has been fetched with other values.
        parts = split_url_values(url.key)
        ignorable = [name for name in parts.values if _PARAMETER_PREFIX + name in suspects]
        is_fetched = ignorable and self._index.find_keys([_compute_variant_key(parts.format_without(ignorable))])
        return _PARAMETER_PREFIX + ignorable[0] if is_fetched else None

    def record_attempt(self, host: Host, group: str) -> bool:
        """Increment the attempt count of a suspect `group`. Return True for attempts 3, 9, 27, ..., which test it."""
        counters = host.families[group]
        counters[_ATTEMPT_COUNT] += 1
        self._queue.changed_hosts.add(host)
        sampled_attempt = _SAMPLING_BASE
        while sampled_attempt < counters[_ATTEMPT_COUNT]:
            sampled_attempt *= _SAMPLING_BASE
        return sampled_attempt == counters[_ATTEMPT_COUNT]

    def record_new_page(self, url: Url, host: Host) -> bool:
        """Reset the groups of `url`. Return whether one of them was suspect."""
        names = _get_groups(url)
        if url.via_copy is not None and url.parent_id:
            # Its parent was a duplicate, as a page of an archive may be, and still led to new content.
            parent = self._queue.stored(url.parent_id)
            names += _get_groups(parent) if parent.host_id == host.id else []
        was_suspect = False
        for name in dict.fromkeys(names + self._index_variants(url, host)):
            counters = _get_counters(host, name)
            was_suspect = was_suspect or _is_suspect(name, counters)
            counters[:] = 0, counters[_NEW_COUNT] + 1, 0
        return was_suspect

    def record_redundant_page(self, url: Url, host: Host, original: Url | None, weight: float) -> None:
        names = _get_groups(url)
        parts, original_parts = split_url_values(url.key), original and split_url_values(original.key)
        if original_parts and original_parts.base == parts.base:
            differing = sorted({name for name, _ in parts.values.items() ^ original_parts.values.items()})
            # Each original counts once, so that one calendar does not make its parameter suspect on the whole host.
            if not self._index.find_keys([key := compute_hash_key(f"repeated {parts.format_without(differing)}")]):
                self._index.add_keys([key])
                names += [_PARAMETER_PREFIX + name[:_MAX_PARAMETER_NAME_CHARS] for name in differing]
        for name in names:
            _get_counters(host, name)[_REDUNDANT_RUN] += weight
        self._index_variants(url, host)

    def _index_variants(self, url: Url, host: Host) -> list[str]:
        """Index `url` without each tracked parameter. Return the groups of those that alone distinguish it."""
        parts = split_url_values(url.key)
        tracked = [name for name in parts.values if _PARAMETER_PREFIX + name in host.families]
        ignorable = [name for name in tracked if host.families[_PARAMETER_PREFIX + name][_REDUNDANT_RUN]]
        keys_by_name = {name: _compute_variant_key(parts.format_without([name])) for name in tracked}
        keys = {*keys_by_name.values(), _compute_variant_key(parts.format_without(ignorable))}
        known_keys = self._index.find_keys(keys)
        self._index.add_keys(keys - known_keys.keys())
        return [_PARAMETER_PREFIX + name for name, key in keys_by_name.items() if key in known_keys]


def _is_suspect(name: str, counters: list[float]) -> bool:
    """The required run grows with the group's count of new pages."""
    min_run = _MIN_PARAMETER_RUN if name.startswith(_PARAMETER_PREFIX) else _MIN_RUN
    return counters[_REDUNDANT_RUN] >= min(_MAX_RUN, min_run + counters[_NEW_COUNT] // 2)


def _get_groups(url: Url) -> list[str]:
    template = get_url_template(url.key)
    return [template] if url.via_copy is None else [template, f"via {url.via_copy}"]


def _get_counters(host: Host, name: str) -> list[float]:
    """The least recently used group is evicted, but a suspect only if there is no other."""
    groups = host.families
    counters = groups.pop(name, [0, 0, 0])
    if len(groups) >= _MAX_GROUPS_PER_HOST:
        del groups[min(groups, key=lambda other: _is_suspect(other, groups[other]))]
    groups[name] = counters
    return counters


def _compute_variant_key(text: str) -> int:
    return compute_hash_key(f"variant {text}")
