"""The ways in which a request can end without a usable answer, and what each deserves."""

import math
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from focuscrawl.freshness.history import moment
from focuscrawl.frontier.scope import LISTINGS, PRIVATE
from focuscrawl.pages.media_types import parse_media_type
from focuscrawl.pages.response import MAX_BODY_BYTES, Response
from focuscrawl.pages.urls import MAX_URL_LENGTH, resolve_any_length
from focuscrawl.store.records import State

TIMEOUT_SECONDS = 20
STRIKES = 3
"""A URL is given up at this many. With the waits below, its retries end within a minute."""
RETRY_WAITS = (1.0, 4.0)
TIME_OUT_WEIGHT = 3
"""A time-out counts as this many failures of its host, since each takes so long."""
LONGEST_RETRY_AFTER = 7 * 86_400


@dataclass(frozen=True, slots=True)
class Failure:
    """`state` is where the URL ends when it runs out of strikes. `host_wait` is a pause that the server asked for.

    `is_silence` says that the host was not heard from, so that the fault may be the network's.
    """

    reason: str
    state: State
    strikes: int = STRIKES
    host_wait: float = 0.0
    is_silence: bool = False


TIMED_OUT = Failure("timed out", State.UNAVAILABLE, strikes=2, is_silence=True)
REFUSED = Failure("connection refused", State.UNAVAILABLE, strikes=1, is_silence=True)
BROKEN = Failure("connection failed", State.UNAVAILABLE, strikes=1, is_silence=True)
UNKNOWN_HOST = Failure("host name not found", State.UNAVAILABLE, is_silence=True)
BAD_TLS = Failure("certificate or TLS handshake not accepted", State.UNAVAILABLE)
PRIVATE_ADDRESS = Failure(PRIVATE, State.OUT_OF_SCOPE)
TOO_LARGE = Failure(f"larger than the size limit ({MAX_BODY_BYTES // 2**20} MiB by default)", State.FAILED)
DAMAGED = Failure("damaged response", State.FAILED)
NOT_HTTP = Failure("redirected to something that is not an http(s) URL", State.FAILED)
URL_TOO_LONG = Failure(f"redirected to a URL of over {MAX_URL_LENGTH:,} characters", State.FAILED)
REDIRECT_LOOP = Failure("too many redirects, or a loop of them", State.FAILED)
TOO_MANY_LISTINGS = Failure(LISTINGS, State.OUT_OF_SCOPE)
NOT_REPLAYED = Failure("not in the replayed files", State.MISSING)


def is_server_trouble(response: Response) -> bool:
    return response.status >= 500 or response.status == 429


def status_failure(response: Response, now: float) -> Failure:
    reason = f"HTTP {response.status}"
    if is_server_trouble(response) or response.status == 408:
        # A date in Retry-After is by the server's clock, which may differ from this machine's.
        wait = _retry_after(response.header("retry-after"), moment(response.header("date")) or now)
        # A proxy that cannot reach a host answers 502 or 504 in its place.
        return Failure(reason, State.UNAVAILABLE, 1, wait, is_silence=response.status in (502, 504))
    return Failure(reason, State.FAILED)


def get_content_failure(response: Response) -> Failure:
    """Return why the successful `response` is no page."""
    declared_type = parse_media_type(response.header("content-type"))
    # The download of an unsupported type is stopped before its body.
    if response.is_empty and (response.declares_document or response.status != 200):
        return Failure(f"not a web page, but an empty response (HTTP {response.status})", State.SKIPPED)
    return Failure(
        f"not a web page, but {(response.media_type if response.body else declared_type)[:60]}", State.SKIPPED
    )


def get_location_failure(response: Response) -> Failure:
    """Return why the `Location` of the redirect `response` cannot be requested."""
    return URL_TOO_LONG if resolve_any_length(response.header("location"), response.url) else NOT_HTTP


def _retry_after(header: str, now: float) -> float:
    """Seconds, from either form of the header.

    >>> _retry_after("120", 0), _retry_after("Thu, 01 Jan 1970 00:01:00 GMT", 20), _retry_after("soon", 0)
    (120.0, 40.0, 0.0)
    """
    try:
        date = parsedate_tz(header)
        seconds = float(mktime_tz(date) - now if date else header)
    except ValueError, OverflowError:
        return 0.0
    return 0.0 if math.isnan(seconds) else max(0.0, min(seconds, LONGEST_RETRY_AFTER))
