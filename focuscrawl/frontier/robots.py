"""robots.txt, after RFC 9309."""

import math
import re
from functools import cached_property

from protego import Protego

from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import resolve
from focuscrawl.store.records import Host

MAX_BYTES = 512 * 2**10
MAX_REDIRECTS = 5
LIFETIME_SECONDS = 24 * 3600

_ANY_GROUP = re.compile(r"(?<![^\r\n])[ \t]*user[- ]?agent[ \t]*:", re.I)
_GROUP = re.compile(_ANY_GROUP.pattern + r"[ \t]*([\w-]+)[^\r\n]*", re.I)
_SITEMAP = re.compile(r"(?<![^\r\n])[ \t]*site-?map[ \t]*:[ \t]*([^\s#]+)", re.I)
_US = "this-crawler"


def robots_text(response: Response) -> str:
    """The rules in a final answer that is not a server error. Any answer but a 2xx means that there are none."""
    if not response.is_success:
        return ""
    # Half a line could be a broader rule than the whole.
    body = response.body if len(response.body) <= MAX_BYTES else response.body[:MAX_BYTES].rpartition(b"\n")[0]
    return body.decode(errors="replace").lstrip("\ufeff\ufffd").replace("\0", "")


def expire_robots(host: Host) -> None:
    """Have a live crawl fetch the robots.txt files of `host` again before its next page."""
    host.robots = {scheme: (text, -2.0 * LIFETIME_SECONDS) for scheme, (text, _) in host.robots.items()}


class Rules:
    """The groups that name `product_token`, else the `*` group.

    Parsed on first use: a resumed crawl may know many hosts that it will never ask again.
    """

    def __init__(self, text: str, product_token: str) -> None:
        self._text, self._product_token = text, product_token.lower()
        delay = self._crawl_delay() if "delay" in text.lower() else None
        self.delay = delay if delay and math.isfinite(delay) and delay > 0 else 0.0

    @cached_property
    def _parsed(self) -> Protego:
        # Protego would take "focus" to mean us, and "focuscrawl/1.0" not to. RFC 9309 compares whole product tokens.
        return Protego.parse(_GROUP.sub(self._name_group, self._text))

    def _crawl_delay(self) -> float | None:
        """One that stands before every group is still the owner's wish, and RFC 9309 does not govern it."""
        delay = self._parsed.crawl_delay(_US)
        if delay is None:
            head = _ANY_GROUP.split(self._text, maxsplit=1)[0]
            delay = Protego.parse(f"User-agent: *\n{head}").crawl_delay(_US)
        return delay

    def _name_group(self, line: re.Match[str]) -> str:
        return f"User-agent: {_US if line[1].lower() == self._product_token else 'other'}"

    def sitemaps(self, base: str) -> list[str]:
        return list(filter(None, (resolve(each, base) for each in _SITEMAP.findall(self._text))))

    def allow(self, url: str) -> bool:
        return not self._text or self._parsed.can_fetch(url, _US)
