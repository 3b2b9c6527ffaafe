"""A second yardstick for speed: Crawlee with its HTTP client and Parsel, its queue in memory, and no scoring.

python experiments/plain_crawlee.py FEED.jsonl SEED...
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import TextIO

from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

CONCURRENCY = 16


async def crawl(seeds: list[str], feed: TextIO) -> None:
    async def parse(context: ParselCrawlingContext) -> None:
        page = context.selector
        text = " ".join(page.xpath("//body//text()[not(parent::script or parent::style)]").getall())
        print(json.dumps({"url": context.request.url, "title": page.css("title::text").get(), "text": text}), file=feed)
        await context.enqueue_links(strategy="same-origin")

    crawler = ParselCrawler(
        request_handler=parse,
        storage_client=MemoryStorageClient(),
        configuration=Configuration(log_level="CRITICAL"),
        # Fixed, or else it backs off when the CPU is busy.
        concurrency_settings=ConcurrencySettings(
            min_concurrency=CONCURRENCY, desired_concurrency=CONCURRENCY, max_concurrency=CONCURRENCY
        ),
    )
    await crawler.run(seeds)


if __name__ == "__main__":
    with Path(sys.argv[1]).open("w", encoding="utf-8") as file:
        asyncio.run(crawl(sys.argv[2:], file))
