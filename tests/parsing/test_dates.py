import json

import pytest
import turbohtml

from focuscrawl.parsing.dates import search_date
from focuscrawl.parsing.publication_date import extract_published_date

DAY, OTHER_DAY = "2024-03-09", "2021-06-15"
TITLE = "<h1>Opening hours</h1>"
PROSE = f"<p>{'The garden is open to members on most days of the week. ' * 20}</p>"


def extract(markup, url="http://a.test/page"):
    return extract_published_date(turbohtml.parse(markup), url)


def format_json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.parametrize(
    "text",
    [
        *["2024-03-09", "2024/3/9", "9 March 2024", "9th of March, 2024", "Mar. 9, 2024", "2024 Mar 9", "9.3.2024"],
        *["9. März 2024", "9 mars 2024", "9 de marzo de 2024", "2024年3月9日", "Sat, 09 Mar 2024 23:00:00 -0800"],
    ],
)
def test_search_date_reads_unambiguous_format(text):
    assert search_date(text).day == DAY


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("03/04/2020", "", None),
        ("03/04/2020", "en-US", None),
        ("03/04/2020", "fr-CA", None),
        ("03/04/2020", "en-GB", "2020-04-03"),
        ("03/04/2020", "es", "2020-04-03"),
        ("03/24/2020", "es", "2020-03-24"),
        ("04/04/2020", "", "2020-04-04"),
        ("31 February 2020", "", None),
        ("12 apples 2020", "", None),
        ("9 août 2099", "", "2099-08-09"),
    ],
)
def test_search_date_needs_evidence_for_field_order(text, locale, expected):
    match = search_date(text, locale)
    assert (match and match.day) == expected


@pytest.mark.parametrize(
    "markup",
    [
        f"{TITLE}<time datetime={DAY}>",
        f"{TITLE}<time datetime={DAY}T23:30-08:00>two days ago</time>",
        f"<time datetime={DAY}></time>{TITLE}",
        f"{TITLE}<p>March 9, 2024</p>",
        f"{TITLE}<p>Posted by <a href=/ann>Ann Lee</a> on Saturday, <b>9 March 2024</b> at 10:00</p>",
        f"{TITLE}<p>Ann Lee | Mar 9, 2024 · 4 min read</p>",
        f"{TITLE}<p>Updated 2 May 2024</p><p>Published 11:11 PM EST Mar 9, 2024</p>",
        f"{TITLE}<dl><dt>Published:<dd>2024-03-09</dl>",
        f"<html lang=de>{TITLE}<p>Veröffentlicht am 09/03/2024",
        f"<div class=content-sidebar-wrap>{TITLE}<time datetime={DAY}></time></div>",
        f"<article>{TITLE}{PROSE}<footer><span class=entry-date>9 March 2024</span></footer></article>",
        f"<meta property=article:modified_time content=2025-01-01><meta name=DC.date.issued content={DAY}>",
        f"<meta name=date content=2025-01-01><meta name=citation_publication_date content='2024/03/09'>{TITLE}",
        f"<abbr class=published title={DAY}T10:00></abbr>",
        "<span itemprop=datePublished>March 9, 2024</span>",
        format_json_ld({"@graph": [{"@type": "WebSite", "datePublished": OTHER_DAY}, {"datePublished": DAY}]}),
        format_json_ld({"comment": [{"datePublished": OTHER_DAY}], "mainEntity": {"dateCreated": DAY}}),
        f'<script type=application/ld+json>{{"headline": "A "quote"", "datePublished": "{DAY}"}}</script>',
    ],
)
def test_extract_published_date_reads_metadata_and_bylines(markup):
    assert extract(markup) == DAY


@pytest.mark.parametrize(
    "markup",
    [
        f"{TITLE}<p>The club was founded on 9 March 2024.</p>",
        f"{TITLE}<p>Join us on <time datetime={DAY}>Saturday</time> for tea.</p>",
        f"{TITLE}<p>Published on 9 March 2024, the novel sold well.</p>",
        f"{TITLE}<p>9 March 2024 was a wet day.</p>",
        f"{TITLE}<p>4 July 1776</p>",
        f"{TITLE}<p>03/04/2020</p>",
        f"{TITLE}<aside><time datetime={DAY}></time></aside>",
        f"{TITLE}<div id=sidebar><p class=date>Posted 9 March 2024</div>",
        f"{TITLE}<div class=comment><time itemprop=datePublished datetime={DAY}></time></div>",
        f"{TITLE}<footer>Last updated on Mar 9, 2024.</footer>",
        f"{TITLE}<div class=footer>© Garden Club<br>Last updated on Mar 9, 2024.</div>",
        f"{TITLE}<p>© 9 March 2024 Garden Club</p>",
        f"{TITLE}<p>Copyright 9 March 2024</p>",
        f"{TITLE}<p><b>Deadline:</b> 9 March 2024</p>",
        f"{TITLE}<div>Released</div><div>9 March 2024</div>",
        f"{TITLE}<p>28 February - 9 March 2024</p>",
        f"{TITLE}<p>9 March 2024, 7pm - 9pm</p>",
        f"{TITLE}<p>9 March 2024 at the Town Hall</p>",
        f"{TITLE}<time itemprop=startDate datetime={DAY}></time>",
        f"<div class=event>{TITLE}<time datetime={DAY}></time></div>",
        f"{format_json_ld({'@type': 'MusicEvent', 'startDate': DAY})}{TITLE}<p>9 March 2024</p>",
        f"{TITLE}<table><tr><td>9 March 2024<td>Closed</table>",
        f"{TITLE}<pre>2024-03-09</pre>",
        f"{TITLE}<article><h2><a href=/other>Roses</a></h2><time datetime={DAY}></time></article>",
        TITLE + PROSE + "".join(f"<p><time datetime=2024-03-0{day}></time></p>" for day in (9, 8, 7)),
        format_json_ld({"@type": "Product", "review": [{"@type": "Review", "datePublished": DAY}]}),
        "<meta property=article:published_time content=1970-01-01T00:00:00Z>",
        f"<script type=application/ld+json>{'[' * 100_000}date</script>",
    ],
    ids=lambda markup: markup.removeprefix(TITLE)[:60],
)
def test_extract_published_date_ignores_other_dates(markup):
    assert extract(markup) is None


def test_extract_published_date_takes_first_post_of_thread():
    assert extract(TITLE + PROSE + "".join(f"<p><time datetime=2024-03-{day}></time>" for day in ("09", 10, 11))) == DAY


@pytest.mark.parametrize(
    ("declared", "byline", "expected"),
    [
        ("2024-03-10T02:00Z", "9 March 2024", DAY),
        ("2024-03-08T22:00Z", "9 March 2024", DAY),
        ("2025-01-01", "9 March 2024", DAY),
        (OTHER_DAY, "9 March 2024", OTHER_DAY),
        (OTHER_DAY, "Updated 16 June 2021", OTHER_DAY),
        ("", "Updated 9 March 2024", DAY),
    ],
)
def test_extract_published_date_reconciles_metadata_with_byline(declared, byline, expected):
    assert extract(f"<meta property=article:published_time content='{declared}'>{TITLE}<p>{byline}</p>") == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [("2024/03/09/roses", DAY), ("2024-03-09-roses", DAY), ("2024/03/09/", None), ("events/2024/03/09/tea", None)],
)
def test_extract_published_date_reads_url_of_post(path, expected):
    assert extract(TITLE, f"http://a.test/{path}") == expected
