"""The yardstick for speed: a best-first spider as a Scrapy user would write one. It uses nothing of focuscrawl.

python experiments/plain_spider.py KEYWORDS.txt BUDGET FEED.jsonl SEED...
"""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from nltk.stem.snowball import SnowballStemmer
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import CloseSpider
from scrapy.http import Response, TextResponse
from scrapy.linkextractors import LinkExtractor

stem = cache(SnowballStemmer("english").stem)


def stems(text: str) -> Counter[str]:
    return Counter(map(stem, re.findall(r"[a-z]+", text.lower())))


class PlainSpider(Spider):
    name = "plain"
    keywords: Counter[str]
    pages_left: int
    extractor = LinkExtractor()
    allowed_domains = ("127.0.0.1",)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        assert isinstance(response, TextResponse)
        if not self.pages_left:  # CLOSESPIDER_PAGECOUNT would count dead links too.
            raise CloseSpider
        self.pages_left -= 1
        text = " ".join(response.xpath("//body//text()[not(parent::script or parent::style)]").getall())
        counts = stems(text)
        lengths = math.hypot(*counts.values()) * math.hypot(*self.keywords.values())
        cosine = sum(counts[word] * times for word, times in self.keywords.items()) / (lengths or 1)
        if cosine > 0.05:
            yield {"url": response.url, "title": response.css("title::text").get(), "text": text, "score": cosine}
        for link in self.extractor.extract_links(response):
            yield Request(link.url, priority=int(1000 * cosine))


if __name__ == "__main__":
    keywords, budget, feed, *seeds = sys.argv[1:]
    settings = {
        "LOG_LEVEL": "ERROR",
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "FEEDS": {feed: {"format": "jsonlines", "mode": "overwrite"}},
    }
    terms = stems(Path(keywords).read_text(encoding="utf-8"))
    process = AsyncCrawlerProcess(settings)
    process.crawl(PlainSpider, start_urls=seeds, keywords=terms, pages_left=int(budget))
    process.start()
