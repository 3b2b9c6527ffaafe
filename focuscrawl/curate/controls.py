"""Steering a crawl from another process."""

from pathlib import Path

from focuscrawl.crawl.seeds import normalize_seed, seed_url
from focuscrawl.errors import FocusError
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.urls import split
from focuscrawl.store import orders
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder


class Controls:
    """A running crawl obeys within a second. Seeds and blocks also wait for the next run; the rest need one."""

    def __init__(self, folder: str | Path) -> None:
        self._path = folder

    def pause(self) -> None:
        """Requests in flight end, and no more are sent. The process stays."""
        self._give(orders.PAUSE)

    def unpause(self) -> None:
        self._withdraw(orders.PAUSE)

    def stop(self) -> None:
        self._give(orders.STOP)

    def set_budget(self, max_pages: int) -> None:
        self._give(orders.BUDGET, str(CrawlOptions.parse({"out": ".", "max_pages": max_pages}).max_pages))

    def add_seed(self, url: str) -> None:
        self._give(orders.SEED, normalize_seed(url))

    def block(self, host: str) -> None:
        """Ask nothing of this host or its subdomains, on any port unless one is named. Its URLs stay queued."""
        self._give(orders.BLOCK, _host_name(host))

    def unblock(self, host: str) -> None:
        self._withdraw(orders.BLOCK, _host_name(host))

    def _give(self, kind: str, value: str = "") -> None:
        with Folder(self._path, Access.AMEND) as folder, folder.guard():
            folder.crawl_settings()
            if kind in orders.FOR_ONE_RUN and not folder.is_in_use():
                raise FocusError(f"No crawl is running in {self._path}. Resume it first.")
            orders.give(folder, kind, value)
            folder.db.commit()

    def _withdraw(self, kind: str, value: str | None = None) -> None:
        with Folder(self._path, Access.AMEND) as folder, folder.guard():
            orders.withdraw(folder, kind, value)
            folder.db.commit()


def _host_name(typed: str) -> str:
    return split(seed_url(typed if "://" in typed else f"http://{typed.strip()}", noun="host"))[1]
