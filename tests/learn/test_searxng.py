import gzip
import json

import pytest
from support import ON_TOPIC, distinct, html

from focuscrawl import FocusError, FocusWarning, learn_topic
from focuscrawl.learn.searxng import SearXNG
from focuscrawl.parsing.page import parse_page

EXAMPLES = [parse_page("", html(distinct(ON_TOPIC, key)).encode()) for key in range(3)]


def serve_searxng(site, *responses):
    """Answer queries with `responses` in turn, behind the header checks of SearXNG's limiter."""
    pending = list(responses)

    def respond(headers):
        is_accepted = "text/html" in headers["Accept"] and "gzip" in headers["Accept-Encoding"]
        if not (is_accepted and headers["Accept-Language"]):
            return 429, {}, b"Too Many Requests"
        status, extra_headers, payload = pending.pop(0) if len(pending) > 1 else pending[0]
        return status, extra_headers | {"Content-Encoding": "gzip"}, gzip.compress(json.dumps(payload).encode())

    class Replies(dict):
        def get(self, path, default):
            return [(200, respond, {}, 0)]

    site.replies = Replies()
    return site.url("/")


def test_late_query_failure_keeps_results_and_names_limiter(site, new_site):
    result_url = new_site().serve("/", html(ON_TOPIC))
    address = serve_searxng(site, (200, {}, {"results": [{"url": result_url}]}), (429, {}, ""))
    with pytest.warns(FocusWarning, match=r"Query 2 failed.*429.*4 JSON queries an hour.*pass_ip"):
        learned = learn_topic(EXAMPLES, searxng=address, delay=0, allow_private=True)
    assert ([seed.url for seed in learned.seeds], len(learned.queries), len(site.log)) == ([result_url], 1, 2)


def test_unresponsive_engines_are_reported_once(site):
    errors = [["duckduckgo", "CAPTCHA"], ["google", "Suspended: access denied"]]
    address = serve_searxng(site, (200, {}, {"results": [], "unresponsive_engines": errors}))
    with pytest.warns(FocusWarning, match=r"no results.*duckduckgo \(CAPTCHA\), google \(Suspended") as caught:
        learn_topic(EXAMPLES, searxng=address, delay=0)
    assert len(caught) == 1 < len(site.log)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ((302, {"Location": "/"}, ""), "limiter"),
        ((308, {"Location": "https://searx.test/search?q=a"}, ""), "redirects to https://searx.test/search"),
        ((500, {}, {"error": "search error"}), "search error"),
        ((200, {}, "<html>"), "did not answer as SearXNG"),
    ],
)
def test_first_query_failure_names_its_cause(site, response, expected):
    with pytest.raises(FocusError, match=expected):
        SearXNG(serve_searxng(site, response), 0).search_urls("solar")
