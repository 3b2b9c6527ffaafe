"""What Scrapy's responses and exceptions mean to the core."""

import scrapy.http
from scrapy import exceptions

from focuscrawl.crawl import failures
from focuscrawl.crawl.failures import Failure
from focuscrawl.pages.response import Response
from focuscrawl.store.records import State


def decode_headers(headers: scrapy.http.Headers) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name.decode("latin-1"), value.decode("latin-1")) for name, values in headers.items() for value in values
    )


def response_of(address: str, response: scrapy.http.Response) -> Response:
    return Response(address, response.status, decode_headers(response.headers), response.body)


def failure_of(error: BaseException | None) -> Failure:
    match error:
        case exceptions.DownloadTimeoutError():
            return failures.TIMED_OUT
        case exceptions.DownloadConnectionRefusedError():
            return failures.REFUSED
        case exceptions.CannotResolveHostError():
            return failures.UNKNOWN_HOST
        case exceptions.DownloadFailedError() if "OpenSSL" in str(error) or "service_identity" in str(error):
            return failures.BAD_TLS
        case exceptions.DownloadCancelledError():
            return failures.TOO_LARGE
        case exceptions.DecompressionError():
            return failures.DAMAGED
        case exceptions.IgnoreRequest() if "DOWNLOAD_MAXSIZE" in str(error):
            return failures.TOO_LARGE
        case exceptions.IgnoreRequest() if "COMPRESSION_MAX_ENCODINGS" in str(error):
            return failures.DAMAGED
        case exceptions.IgnoreRequest():
            return Failure("dropped by a Scrapy middleware", State.SKIPPED)
        case _:
            return failures.BROKEN
