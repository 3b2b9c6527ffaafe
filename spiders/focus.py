"""The `focus` spider: scrapy crawl focus -a topic=sports -a out=DIR -o pages.jsonl"""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from focuscrawl.crawl.replay import Replay
from focuscrawl.crawl.starting import start_crawl
from focuscrawl.crawl.stored_options import describe_options, load_options
from focuscrawl.crawl.summary import has_failed, headline, losses, outlook
from focuscrawl.fetch import settings as focus_settings
from focuscrawl.fetch.credentials import Credentials
from focuscrawl.fetch.driver import Driver, now
from focuscrawl.fetch.feeds import overwrites_a_feed
from focuscrawl.fetch.stopping import interruptible, record_stop_signals
from focuscrawl.store.reading import read_pages
from focuscrawl.store.records import CrawledPage
from focuscrawl.store.status import Phase, final_status


class FocusSpider(Spider):
    """Takes the options of `focuscrawl crawl` as arguments, and yields the relevant pages as dicts."""

    name = "focus"
    driver: Driver
    _replay: Replay | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.setdict(focus_settings.DEFAULTS, priority="addon")
        super().update_settings(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Opens the folder here, so that bad input is refused before a feed's file is touched."""
        spider = super().from_crawler(crawler, *args)
        # Scrapyd adds arguments of its own, such as _job.
        arguments = {name: value for name, value in kwargs.items() if not name.startswith("_")}
        settings = crawler.settings
        options = load_options(focus_settings.options_from(settings, arguments))
        agent = focus_settings.robots_agent(settings)
        focus_settings.hand_over_to_core(settings, options)
        credentials = partial(Credentials, options)
        start = partial(
            start_crawl, clock=now, bind_credentials=lambda seeds: credentials(seeds).headers_for, agent=agent
        )
        record_stop_signals()
        with interruptible():
            spider._replay = Replay(options) if options.replay else None
            crawl = spider._replay.crawl if spider._replay else start(options)
        rejoin = partial(start, crawl.options)
        spider.driver = Driver(crawler, crawl, credentials(crawl.scope.limits.trusted_seeds), rejoin)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        driver = self.driver
        for line in describe_options(driver.crawl.options):
            self.logger.info("%s", line)
        if overwrites_a_feed(self.settings):
            for page in read_pages(driver.crawl.options.out):
                yield page.as_dict()
        if self._replay is None:
            driver.start()
            return
        rounds = self._replay.rounds()
        while not driver.ending:
            pages: list[CrawledPage] = []
            with driver.guarded():
                pages = next(rounds)
                driver.crawl, driver.ending = self._replay.crawl, self._replay.ending
            # A stop cancels this generator, so a round's items are all handed over before any pause.
            scraper = self.crawler.engine.scraper
            items = [scraper.start_itemproc_async(page.as_dict(), response=None) for page in pages if page.relevant]
            await asyncio.shield(asyncio.gather(asyncio.sleep(0), *items))

    async def parse(self, response: Response, **kwargs: Any) -> list[dict[str, Any]]:
        page = await self.driver.on_response(response)
        self._update_stats()
        return [page.as_dict()] if page and page.relevant else []

    def failed(self, failure: Failure) -> None:
        self.driver.on_failure(failure)

    async def closed(self, reason: str) -> None:
        driver = self.driver
        await driver.close()
        self._update_stats()
        for cause, times in driver.crawl.setbacks.drops.items():
            self.crawler.stats.set_value(f"focus/dropped/{cause}", times)
        if driver.error:
            self.logger.error("%s", driver.error)
            self.crawler.stats.set_value("finish_reason_error", True)
        else:
            ended = final_status(driver.crawl.options.out, driver.crawl.progress())
            (self.logger.error if has_failed(ended) else self.logger.info)(
                "%s", " ".join([headline(ended), *losses(ended), outlook(ended)])
            )

    def _on_idle(self) -> None:
        ending = self.driver.ending
        if ending in (Phase.KILLED, Phase.OFFLINE, Phase.DISK_FULL) or not self.driver.crawl.progress().pages:
            raise CloseSpider("error" if ending is Phase.KILLED else str(ending), error=True)
        self.crawler.stats.set_value("focus/stop_reason", str(ending))

    def _update_stats(self) -> None:
        progress = self.driver.crawl.progress()
        self.crawler.stats.set_value("focus/pages", progress.pages)
        self.crawler.stats.set_value("focus/relevant", progress.relevant)
