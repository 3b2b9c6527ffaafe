import pytest
import turbohtml

from focuscrawl.parsing.metadata import PageMetadata, extract_metadata

URL, BASE_URL = "http://a.test/page", "http://a.test/base/"


def test_extract_metadata_resolves_urls_and_leaves_document_unchanged():
    document = turbohtml.parse(
        "<link rel=Canonical href=first><link rel=canonical href=second><link rel=alternate hreflang=de href=de>"
        "<link rel=alternate type=application/atom+xml href=feed><link rel=alternate type=image/svg+xml href=logo>"
        "<h1>Roses</h1><time datetime=2024-03-09></time>"
    )
    original_html = document.html
    expected = PageMetadata(canonical=f"{BASE_URL}first", published="2024-03-09", feeds=(f"{BASE_URL}feed",))
    assert extract_metadata(document, URL, BASE_URL) == expected
    assert document.html == original_html


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<meta name=ROBOTS content=NoIndex><meta name=focuscrawl content=nofollow>", (True, True)),
        ("<meta name=robots content='index, nofollow'>", (False, True)),
        ("<template><meta name=robots content=none></template>", (False, False)),
        ("<meta name=otherbot content=none><meta name=description content=noindex>", (False, False)),
    ],
)
def test_extract_metadata_reads_robots_directives_that_apply(markup, expected):
    metadata = extract_metadata(turbohtml.parse(markup), URL, BASE_URL)
    assert (metadata.noindex, metadata.nofollow) == expected
