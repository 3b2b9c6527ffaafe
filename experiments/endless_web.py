"""A generated web of any size. Each page is made from its number, so none is kept."""

from itertools import accumulate
from random import Random

from focuscrawl.pages.languages import word_frequencies
from focuscrawl.pages.response import Response

KEYWORDS = "telescope, planet, galaxy, star, comet, orbit, nebula"

_HTML = (("Content-Type", "text/html; charset=utf-8"),)
_ON_TOPIC = KEYWORDS.split(", ")
_SHARES = {word: share for word, share in word_frequencies("en").items() if word.isalpha() and word.isascii()}
_WORDS, _ODDS = list(_SHARES)[:5_000], list(accumulate(_SHARES.values()))[:5_000]


class EndlessWeb:
    """A page has 55 words and 11 links: ten to anywhere, and one to the thousand best-known pages."""

    def __init__(self, hosts: int, size: int) -> None:
        self._hosts, self._size = hosts, size

    def url(self, number: int) -> str:
        return f"http://h{number % self._hosts}.example/{_WORDS[number % 4_999]}/{number}"

    def get(self, url: str) -> Response | None:
        if not (name := url.rpartition("/")[2]).isdigit():
            return None
        rng = Random(number := int(name))
        words = rng.choices(_WORDS, cum_weights=_ODDS, k=55)
        if _is_on_topic(number):
            words[::5] = rng.choices(_ON_TOPIC, k=11)
        targets = [rng.randrange(self._size if place < 10 else 1_000) for place in range(11)]
        paragraphs = (
            f'<p>{" ".join(words[5 * place : 5 * place + 5])} <a href="{self.url(target)}">{_name(target)}</a></p>'
            for place, target in enumerate(targets)
        )
        return Response(
            url, 200, _HTML, f'<html lang="en"><title>{_name(number)}</title>{"".join(paragraphs)}'.encode()
        )


def _is_on_topic(number: int) -> bool:
    return number % 37 == 0


def _name(number: int) -> str:
    return f"{_ON_TOPIC[number % 7] if _is_on_topic(number) else _WORDS[number % 4_993]} {_WORDS[number % 4_987]}"
