"""Ctrl-C and SIGTERM at the times when Scrapy's own handling of them does not serve."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from focuscrawl.errors import FocusError
from focuscrawl.store.cancellation import stop_requested


@contextmanager
def on_stop_request(handler: Callable[[], None]) -> Iterator[None]:
    before = {number: signal.signal(number, lambda *_: handler()) for number in _get_stop_signals()}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def record_stop_signals() -> None:
    """Set `stop_requested` before Scrapy's handlers run. They need the event loop, which a hung query blocks."""

    def handle_signal(scrapy_handler: Callable[..., object], *arguments: object) -> None:
        stop_requested.set()
        scrapy_handler(*arguments)

    stop_requested.clear()
    for number in _get_stop_signals():
        if callable(handler := signal.getsignal(number)) and handler is not signal.default_int_handler:
            signal.signal(number, partial(handle_signal, handler))


def _get_stop_signals() -> tuple[signal.Signals, ...]:
    return (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()


def interruptible() -> AbstractContextManager[None]:
    """Scrapy acts on a stop when its loop next runs, which it cannot while a crawl opens or downloads vectors."""

    def give_up() -> None:
        stop_requested.set()
        raise FocusError("Stopped on request, before the first page. Run the same command to start again.")

    return on_stop_request(give_up)
