"""Listening, until Ctrl-C."""

import gc
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

import uvicorn
from fastapi import FastAPI

import focuscrawl
from focuscrawl import FocusError
from focuscrawl.fetch.stopping import on_stop_request
from focuscrawl.pages.analyzer import analyzer_for
from focuscrawl.search.public import PublicSearcher
from focuscrawl.web.app import search_page, workbench
from focuscrawl.web.guard import host_name

LOOPBACK, USUAL_PORT = "127.0.0.1", 8730


def run_server(
    folder: Path,
    announce: Callable[[str], None],
    *,
    port: int | None,
    public: bool,
    host: str,
    names: Sequence[str],
    allow_private: bool,
    included: Sequence[str] = (),
) -> None:
    if not public and (host != LOOPBACK or names):
        raise FocusError("The workbench listens on loopback only. Add --public, or reach it through an SSH tunnel.")
    if included and not public:
        raise FocusError("--include applies only to the public page. Add --public, or leave it out.")
    folder = folder.expanduser().absolute()
    if public:
        known = [host_name(name.partition("://")[2].rstrip("/") or name) or name for name in names]
        if host in ("0.0.0.0", "::") and not known:
            raise FocusError(
                f"Visitors cannot name {host}. Add the name that they use, as in --name search.example.org."
            )
        _serve(search_page(folder, PublicSearcher(folder, included), [host, *known]), host, port, announce)
        return
    token = secrets.token_urlsafe(24)
    with closing(focuscrawl.Workspace(folder, allow_private=allow_private)) as workspace:
        _warm_up(folder)
        _serve(workbench(workspace, token), host, port, lambda link: announce(f"{link}?token={token}"))


def _serve(app: FastAPI, host: str, port: int | None, announce: Callable[[str], None]) -> None:
    # The log would hold the token, and what visitors search for.
    config = uvicorn.Config(app, log_level="error", access_log=False, ws="none", timeout_graceful_shutdown=3)
    server = uvicorn.Server(config)

    def stop() -> None:
        server.should_exit = True

    # uvicorn raises the signal again when it has shut down, and the crawl must still be stopped in good order.
    with _listen(host, port) as listener, on_stop_request(stop):
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        server.run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise FocusError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. Give another."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(folder: Path) -> None:
    """Before any request: threads that import NLTK and scikit-learn at the same time can deadlock."""
    analyzer_for("en")
    for module in ("classifier", "learning"):
        import_module(f"focuscrawl.learn.{module}")
    for name in ("Searcher", "fields", "explain", "export"):
        getattr(focuscrawl, name)
    with suppress(FocusError):  # The first explanation would wait a second for the word vectors.
        for page in focuscrawl.overview(folder).latest[:1]:
            focuscrawl.explain(folder, page.url)
    gc.freeze()
