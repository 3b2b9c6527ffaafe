"""Headers and cookies that the user sets for one site. They go to no other, and are stored nowhere."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote, quote_plus

from focuscrawl.errors import FocusError
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import resolve, split

PRIVATE_HEADERS = ("authorization", "cookie", "x-api-key", "x-auth-token")

_FOR_A_HOST = r"(?:(?P<host>(?:https?://)?(?:[\w.-]*\.[\w.-]+|localhost|\[[\da-f:.]+\])(?::\d+)?)/?\s+)?"
_HEADER = re.compile(rf"{_FOR_A_HOST}(?P<name>[\w!#$%&'*+.^`|~-]+):\s*(?P<value>[ -~]*)", re.A | re.I)
_COOKIE = re.compile(rf"{_FOR_A_HOST}(?P<value>[^\s=;]+=[ -~]*)", re.A | re.I)
_HARMLESS = re.compile(r"accept.*|user-agent|referer|origin|from|cache-control|content-type|sec-.*", re.I)
_BETWEEN_SECRETS = re.compile(r"(?:^|;)\s*[^\s=;]+=(?=[^=])|[\s;\"]+")
_SHORTEST_SECRET = 10
_REMOVED = "[removed]"


class Credentials:
    """Each belongs to a host with its port. One that is given for https is never sent over http."""

    def __init__(self, options: CrawlOptions, seeds: Iterable[str]) -> None:
        self._headers: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._seeds = {split(seed)[:2] for seed in seeds}
        secrets: set[str] = set()
        given = [_parsed(_HEADER, each, "header", "Name: value") for each in options.header]
        given += [_parsed(_COOKIE, each, "cookie", "name=value") | {"name": "Cookie"} for each in options.cookie]
        for each in given:
            name, value = each["name"].title(), each["value"].strip()
            for origin in self._origins(each["host"]):
                earlier = self._headers[origin].get(name)
                self._headers[origin][name] = f"{earlier}; {value}" if earlier and name == "Cookie" else value
            if not _HARMLESS.fullmatch(name):
                # Only in a cookie is what stands before "=" surely a name.
                parts = _BETWEEN_SECRETS.split(value) + ([] if name == "Cookie" else [value, *value.split()])
                secrets.update(part for part in parts if len(part) >= _SHORTEST_SECRET)
        self._secrets = sorted({each for secret in secrets for each in _spellings(secret)}, key=len, reverse=True)

    def headers_for(self, url: str) -> dict[str, str]:
        return self._headers.get(split(url)[:2], {})

    def is_authenticated(self, url: str, sent_header_names: Iterable[bytes]) -> bool:
        """Whether a request carried the user's credentials, including any that a Scrapy middleware added.

        A `Cookie` header that the user did not give holds only the site's own cookies.
        """
        sent_names = {name.decode("latin-1").lower() for name in sent_header_names} - {"cookie"}
        return not (sent_names.isdisjoint(PRIVATE_HEADERS) and all(map(_HARMLESS.fullmatch, self.headers_for(url))))

    def redacted(self, response: Response) -> Response:
        """Some pages repeat what they were sent."""
        if not self._secrets or not self.headers_for(response.url):
            return response
        body, headers = response.body, response.headers
        for secret in self._secrets:
            body = body.replace(secret.encode(), _REMOVED.encode())
            headers = tuple((name, value.replace(secret, _REMOVED)) for name, value in headers)
        return replace(response, body=body, headers=headers)

    def _origins(self, host: str | None) -> set[tuple[str, str]]:
        if host:
            url = resolve(host if "://" in host else f"https://{host}")
            if not url:
                raise FocusError(f"{host!r} is not a host. Name it like example.org or example.org:8080.")
            named = {split(url)[:2]} | {seed for seed in self._seeds if seed[1] == host.lower()}
        elif len({name.removeprefix("www.") for _, name in self._seeds}) == 1:
            named = self._seeds
        else:
            raise FocusError(
                "A header or cookie goes to the seeds' host, and there is not just one. "
                'Put its host first, as in --header "example.org Name: value".'
            )
        return named | {("https", name) for _, name in named}


def _spellings(secret: str) -> tuple[str, ...]:
    """As a page may repeat it: plainly, in a URL, in HTML or in JSON."""
    in_json = json.dumps(secret)[1:-1]
    in_urls = quote(secret), quote(secret, safe=""), quote_plus(secret)
    return secret, *in_urls, html.escape(secret), in_json, in_json.replace("/", r"\/")


def _parsed(form: re.Pattern[str], text: str, option: str, example: str) -> dict[str, str]:
    if not (found := form.fullmatch(text.strip())):
        # The text is not repeated: it may hold a secret.
        raise FocusError(f'A {option} is malformed. Write it in ASCII, as "{example}" or "example.org {example}".')
    return found.groupdict()
