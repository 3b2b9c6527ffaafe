"""Generated text and webs for the tests of duplicates, traps and soft errors."""

from itertools import islice
from random import Random

from support import KEYWORDS, ON_TOPIC

from focuscrawl.crawl.replay import Replay
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.languages import word_frequencies

WORDS = [word for word in word_frequencies("en") if word.isalpha()][300:]


def create_prose(key, word_count=200):
    """Return on-topic text followed by `word_count` random words that depend only on `key`."""
    return f"{ON_TOPIC * 3} {' '.join(Random(key).choices(WORDS, k=word_count))}."


class GeneratedArchive:
    """Replaces the WARC files of a replay with the function `get_response(url)`."""

    places = ()

    def __init__(self, get_response):
        self.get = get_response


def replay_generated(get_response, out="out", max_rounds=None, **options):
    """Crawl from http://a.test/ and return the stop reason. After `max_rounds`, abort without a commit."""
    defaults = {"keywords": KEYWORDS, "seed": "http://a.test/", "out": out, "replay": "generated", "no_index": True}
    replay = Replay(CrawlOptions.parse(defaults | options), GeneratedArchive(get_response))
    for _ in islice(replay.rounds(), max_rounds):
        pass
    if replay.ending:
        replay.crawl.close(replay.ending, 0)
    else:
        replay.crawl.abandon()
    return replay.ending
