import gzip
import json

import pytest
from generated_pages import create_prose
from support import ON_TOPIC, html

from focuscrawl.parsing.page import parse_page
from focuscrawl.parsing.page_kind import PageKind

SCRIPT = "<script src=/app.js></script>"
ARTICLE = create_prose("article", 70)
SUGGESTIONS = {f"/story/{index}": f"A popular story about solar power, part {index}" for index in range(30)}


def get_kind(body):
    return parse_page("http://a.test/page", body.encode(), "text/html; charset=utf-8").kind


@pytest.mark.parametrize(
    "body",
    [
        html(ON_TOPIC, title="404 Not Found"),
        html(ON_TOPIC, title="Error - Solar News"),
        html(ON_TOPIC, title="Seite nicht gefunden"),
        html("Try again later.", title="503 Error"),
        html(f"Sorry, the page you were looking for could not be found.</p><p>{ON_TOPIC}", title="Solar News"),
        html("Oops! That page can't be found.", SUGGESTIONS, title="Page not found | Solar News"),
        html("The requested URL /a/b.html was not found on this server.", title="Solar News"),
        html("トップページへお戻りください。", title="ページが見つかりません | 太陽光ニュース"),
        html("Вернитесь на главную.", title="Ошибка 404: страница не найдена"),
        html("Því miður er ekkert hér.", title="404 - Síða fannst ekki"),
        html(ON_TOPIC * 5, title="Solar News", head="<meta name=prerender-status-code content=404>"),
        f"<title>Solar News</title><body class='theme error404'><p>{ON_TOPIC * 5}",
    ],
)
def test_classify_page_detects_soft_error(body):
    assert get_kind(body) is PageKind.ERROR


@pytest.mark.parametrize(
    "body",
    [
        html(f"Just a moment... Verifying you are human. {ON_TOPIC}", title="Solar News", head=SCRIPT),
        html(
            f"Verifying you are human. This may take a few seconds. {ON_TOPIC}", title="Just a moment...", head=SCRIPT
        ),
        html("", title="Just a moment... Verifying you are human", head=SCRIPT),
        html("Bestätigen Sie, dass Sie ein Mensch sind.", title="Nur einen Moment…", head=SCRIPT),
        html("Type the characters below.<div class=g-recaptcha></div>", title="Security check", head=SCRIPT),
        html("Bíddu augnablik.<form id=challenge-form></form>", title="Augnablik"),
        html("", title="a.test", head="<script src=https://ct.captcha-delivery.com/c.js></script>"),
    ],
)
def test_classify_page_detects_challenge(body):
    assert get_kind(body) is PageKind.CHALLENGE


@pytest.mark.parametrize(
    "title",
    [
        "Error: scoreboard fails to start",
        "Fiat - 500",
        "404 Not Found - HTTP status codes",
        "Page not found",
        "Access denied",
        "Just a moment...",
    ],
)
@pytest.mark.parametrize("quote", ["", "The requested URL was not found. Verifying you are human. "])
def test_classify_page_keeps_article_with_notice_title(title, quote):
    assert get_kind(html(f"<h1>{title}</h1><p>{quote}{ARTICLE}", title=title, head=SCRIPT)) is PageKind.PAGE


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Fiat - 500", "A small car."),
        ("Peugeot - 404", "A family saloon."),
        ("Error: scoreboard fails to start", "Replace the fuse."),
        ("Missing panels not found after storm", ON_TOPIC),
        ("Error | Baseball glossary", "An error is a misplay that lets a runner advance."),
        ("404 Not Found - HTTP", "A server sends 404 when it has no resource at the requested URL."),
        ("Just a moment", "A poem about waiting for the rain."),
        ("Contact", "Please verify you are human.<form><textarea></textarea><div class=g-recaptcha></div></form>"),
        ("About Ada", "Sorry</p><p>Ada, PhD student"),
        ("Opening hours", "Closed on Mondays."),
        ("営業時間", "月曜日は休館です。"),
        ("Opening hours", "Please enable JavaScript to see the map. We open at nine."),
    ],
)
def test_classify_page_keeps_short_real_page(title, text):
    assert get_kind(html(text, title=title, head=SCRIPT)) is PageKind.PAGE


@pytest.mark.parametrize("text", ["", "Loading...", "Chargement…", "You need to enable JavaScript to run this app."])
def test_classify_page_detects_javascript_placeholder(text):
    assert get_kind(html(text, head=SCRIPT)) is PageKind.SHELL


@pytest.mark.parametrize(("collection", "text_field"), [("page_types", "main_content"), ("articles", "articleBody")])
def test_classify_page_keeps_every_short_labelled_page(data, collection, text_field):
    records = map(json.loads, (data / collection / "pages.jsonl").read_bytes().splitlines())
    short_records = [record for record in records if 0 < len(record[text_field] or "") <= 1_500]
    bodies = (gzip.decompress((data / collection / record["file"]).read_bytes()) for record in short_records)
    kinds = {parse_page("http://a.test/", body, "text/html").kind for body in bodies}
    assert PageKind.PAGE in kinds
    assert kinds.isdisjoint((PageKind.ERROR, PageKind.CHALLENGE))
