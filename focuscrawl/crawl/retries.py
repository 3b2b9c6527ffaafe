"""Failed URLs that a run requests again because of what the user gives it: credentials or seeds."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from focuscrawl.pages.urls import url_key
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import State, Url
from focuscrawl.store.warc import Archive

type GetHeaders = Callable[[str], Mapping[str, str]]
"""Returns the user's headers and cookies for a URL."""

_REFUSAL_REASONS = ("HTTP 401", "HTTP 403")
_PROXY_REFUSAL_REASON = "HTTP 407"


def reopen_refused_urls(ledger: Ledger, get_headers: GetHeaders, *, has_proxy: bool, had_proxy: bool) -> None:
    """Queue the refused URLs to which this run sends credentials, or all of them if it has gained a proxy.

    No trace of a secret is stored, so a renewed one cannot be told from the one that was refused.
    """
    reasons = (*_REFUSAL_REASONS, _PROXY_REFUSAL_REASON) if has_proxy else _REFUSAL_REASONS
    has_new_proxy = has_proxy and not had_proxy
    urls = [
        url
        for url in ledger.load_failed_urls(reasons)
        if has_new_proxy or url.reason == _PROXY_REFUSAL_REASON or get_headers(url.url)
    ]
    for url in urls:
        url.state, url.reason = State.QUEUED, ""
    ledger.save_urls(urls)


def drop_settled_seeds(ledger: Ledger, archive: Archive, seeds: list[str]) -> list[str]:
    """Return `seeds` without those that a replay of `archive` has tried, unless it now has a page for one that failed.

    A futile retry would change the order of a resumed replay.
    """

    def has_new_page(url: Url) -> bool:
        if url.state in (State.REDIRECTED, State.MISSING) or url.reason.startswith("HTTP "):
            with suppress(OSError):
                return bool((response := archive.get(url.url)) and response.is_readable)
        return False

    known_urls = ledger.urls_by_key(map(url_key, seeds))
    settled_keys = {
        url.key
        for url in known_urls
        if url.is_seed and not (has_new_page(url) or has_new_page(ledger.destination(url)))
    }
    return [seed for seed in seeds if url_key(seed) not in settled_keys]
