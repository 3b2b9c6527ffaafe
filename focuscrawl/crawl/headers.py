"""What a response's headers say about where to ask next, and how."""

import re

from focuscrawl.pages.response import Response, resolve_header_url

PERMANENT_REDIRECTS = (301, 308)

_REDIRECTS = (*PERMANENT_REDIRECTS, 302, 303, 307)
_FIT_TO_SEND = re.compile(r"[ -~]{1,500}")


def is_redirect(response: Response) -> bool:
    return response.status in _REDIRECTS and bool(response.header("location"))


def redirect_target(response: Response) -> str | None:
    return resolve_header_url(response.header("location"), response.url) if is_redirect(response) else None


def validators(response: Response) -> dict[str, str]:
    values = {"etag": response.header("etag"), "last_modified": response.header("last-modified")}
    return {name: value if _FIT_TO_SEND.fullmatch(value) else "" for name, value in values.items()}


def conditions(etag: str, last_modified: str) -> tuple[tuple[str, str], ...]:
    """The request headers that ask for a body only if it has changed."""
    return tuple(pair for pair in (("If-None-Match", etag), ("If-Modified-Since", last_modified)) if pair[1])
