"""Why a response or a document is withheld from the public search page."""

import re
from dataclasses import replace
from enum import StrEnum

from focuscrawl.pages.response import Response

# It is stored in the WARC record, so a replay of that record is restricted too.
_AUTHENTICATED_HEADER = "X-Focuscrawl-Authenticated"
_QUOTED_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
# `private="Set-Cookie"` restricts only the header that it names (RFC 9111, section 5.2.2.7).
_PRIVATE_DIRECTIVES = frozenset({"private", "no-store"})


class Restriction(StrEnum):
    AUTHENTICATED = "authenticated"
    """The request carried the user's credentials."""
    PRIVATE = "private"
    """The server forbids shared caches to store the response."""
    ADDED = "added"
    """A document that `index` added."""


def mark_authenticated(response: Response) -> Response:
    return replace(response, headers=(*response.headers, (_AUTHENTICATED_HEADER, "true")))


def detect_restrictions(response: Response) -> set[Restriction]:
    """A redirect can be authenticated. Its `Cache-Control` says nothing about its target.

    >>> detect_restrictions(Response("", 200, (("Cache-Control", "max-age=0, Private"),)))
    {<Restriction.PRIVATE: 'private'>}
    >>> detect_restrictions(Response("", 200, (("Cache-Control", 'private="a, private, b"'),)))
    set()
    """
    restrictions = set()
    is_not_modified = response.status == 304
    if response.status < 400 and not is_not_modified and response.header(_AUTHENTICATED_HEADER.lower()):
        restrictions.add(Restriction.AUTHENTICATED)
    directives = re.split("[,;]", _QUOTED_STRING.sub('""', ",".join(response.all_headers("cache-control"))))
    if (response.is_success or is_not_modified) and _PRIVATE_DIRECTIVES & {name.strip().lower() for name in directives}:
        restrictions.add(Restriction.PRIVATE)
    return restrictions
