"""Queue again the URLs that an earlier version failed on, and that this one can fetch."""

from focuscrawl.crawl import failures
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger

FETCHER_VERSION = 2

_OBSOLETE_REASONS = (
    "larger than the size limit (10 MiB by default)",
    "dropped by a Scrapy middleware",
    failures.REDIRECT_LOOP.reason,
    *(f"not a web page, but {name}" for name in ("text/markdown", "text/x-markdown", "binary/octet-stream")),
    *(f"not a web page, but application/{name}" for name in ("octet-stream", "download", "force-download", "pdf")),
)


def reopen_obsolete_failures(store: Folder) -> None:
    """Does so once for each crawl directory."""
    if store.settings("fetcher_version").get("fetcher_version", 1) < FETCHER_VERSION:
        ledger = Ledger(store)
        ledger.reopen_by_reason(_OBSOLETE_REASONS)
        ledger.save_settings(fetcher_version=FETCHER_VERSION)
