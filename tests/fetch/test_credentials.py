import pytest

from focuscrawl.fetch.credentials import Credentials
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response

SEED = "http://a.test/"


@pytest.mark.parametrize(
    ("given", "echo", "stored"),
    [
        ({"header": "X-Key: SECRETSECRET=x"}, "key SECRETSECRET=x.", "key [removed]."),
        ({"header": "X-Key: abc/DEF+ghi=KEY"}, "/?k=abc%2FDEF%2Bghi%3DKEY", "/?k=[removed]"),
        ({"header": "X-Key: abc/DEF+ghi=KEY"}, r'"abc\/DEF+ghi=KEY"', '"[removed]"'),
        ({"header": "X-Key: one&two<three"}, "one&amp;two&lt;three", "[removed]"),
        ({"header": "Authorization: Bearer 0123456789"}, "token 0123456789", "token [removed]"),
        ({"cookie": "session=0123456789; language=en"}, "0123456789 language=en", "[removed] language=en"),
    ],
)
def test_a_secret_that_a_page_repeats_is_removed(given, echo, stored):
    credentials = Credentials(CrawlOptions.parse({"out": "out"} | given), [SEED])
    response = credentials.redacted(Response(SEED, 200, (("X-Echo", echo),), echo.encode()))
    assert (response.header("x-echo"), response.body) == (stored, stored.encode())
