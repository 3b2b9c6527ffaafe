import pytest

from focuscrawl.pages.languages import detect_language
from focuscrawl.parsing.html import parse_html
from focuscrawl.parsing.links import MAX_LINKS
from focuscrawl.parsing.page import parse_page
from focuscrawl.parsing.truncation import Truncation

URL = "http://a.test/dir/page"


def parse(source, content_type="text/html"):
    return parse_page(URL, source.encode() if isinstance(source, str) else source, content_type)


def test_main_text_leaves_out_what_surrounds_it():
    page = parse(
        "<title> The\n title </title><nav><a href=/home>Home</a></nav><script>var x</script>"
        "<main><h1>Head</h1><p>Before the <a href=next>lin<b>ked</b> words</a> and after.</p></main>"
        "<footer>Small print</footer>"
    )
    assert page.title == "The title"
    assert page.text == "Head\nBefore the linked words and after."
    assert [(link.url, link.anchor, link.context, link.main) for link in page.links] == [
        ("http://a.test/home", "Home", "", False),
        ("http://a.test/dir/next", "linked words", "Before the and after.", True),
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"<!--{'x' * 5000}<base href=/no/>--><base href=/x/><a href='http://[bad'>.</a><a href=a>.</a>", ["/x/a"]),
        ('<a href=" /a\n/b c ">.</a>', ["/a/b%20c"]),
        ('<a href="\\a\\b">.</a>', ["/a/b"]),
        ('<a href="/a?x=1&amp;copy=2&lt;">.</a>', ["/a?x=1&copy=2%3C"]),
        ('<a href="/a#one">.</a><a href="/a#two">.</a><a href="#top">.</a><a name=x>.</a>', ["/a"]),
        ('<a href="file:///etc/hosts">.</a><a href="javascript:x()">.</a><a href="ftp://a.test/">.</a>', []),
        ('<a href="//me:secret@a.test/a">.</a>', ["/a"]),
        ('<a href="/empty"></a><a href=/hidden hidden>.</a>', ["/empty", "/hidden"]),
        ("<map><area href=/area></map>", ["/area"]),
        ("<frameset><frame src=/frame></frameset>", ["/frame"]),
        ("<meta http-equiv=Refresh content=\"0; URL='/moved'\">", ["/moved"]),
        ("""<img alt='<a href="/forged">x</a>'><p>&lt;a href="/text"&gt;x&lt;/a&gt;""", []),
    ],
)
def test_links_resolve_as_in_a_browser(source, expected):
    assert [link.url for link in parse(source).links] == [f"http://a.test{path}" for path in expected]


def test_a_url_linked_twice_keeps_its_best_anchor():
    [link] = parse('<a href=/a><img alt="Photo"></a> <a href=/a><h2>The headline</h2></a>').links
    assert link.anchor == "The headline"


def test_paragraphs_without_links_change_no_anchor_or_context():
    source = "<a href=/a><p>One</p><p>two</p></a><div>Before<p>x</p><p>y</p><a href=/b>three</a> after</div>"
    assert [(link.anchor, link.context) for link in parse(source).links] == [("One two", ""), ("three", "after")]


def test_context_is_whole_words_of_the_same_block():
    [link] = parse(f"<p>Other block</p><p>{'before ' * 30}<a href=/a>x</a> {'afterward ' * 30}</p>").links
    assert set(link.context.split()) == {"before", "afterward"}


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<p>Привет".encode("koi8-r"), "text/html; charset=koi8-r", "Привет"),
        ("<meta charset=shift_jis><p>日本".encode("shift_jis"), "text/html", "日本"),
        ("<p>café".encode("utf-16"), "text/html; charset=utf-8", "café"),
        (b"<p>\x93quoted\x94", "text/html; charset=iso-8859-1", "“quoted”"),
        (b"1 < 2 <b>\r\nnext", "text/plain", "1 < 2 <b>\nnext"),
    ],
)
def test_bytes_decode_as_in_a_browser(body, content_type, text):
    assert parse(body, content_type).text == text


def test_context_in_preformatted_text_is_the_line_of_the_link():
    links = parse("<pre>1 <a href=/a>a.txt</a> March\n2 <a href=/b>b.txt</a> April</pre>").links
    assert [link.context for link in links] == ["1 March", "2 April"]


def test_link_in_a_list_of_links_is_not_main_though_its_text_is_kept():
    page = parse(
        "<main><p>Read <a href=/a>the guide</a> before you start.</p><ul><li><a href=/b>Kit</a><li><a href=/c>Rules</a>"
    )
    assert page.text.endswith("Kit\nRules")
    assert [link.main for link in page.links] == [True, False, False]


def test_links_share_a_block_only_within_one_paragraph():
    menu = "".join(f"<li><a href=/m{index}>Item {index}</a>" for index in range(5))
    links = parse(f"<nav><ul>{menu}</ul></nav><p><a href=/a>A</a> and <a href=/b>B</a><p><a href=/c>C</a>").links
    assert [(link.anchor, link.context) for link in links[:5]] == [(f"Item {index}", "") for index in range(5)]
    assert links[5].block == links[6].block
    assert len({link.block for link in links}) == 7


@pytest.mark.parametrize(("extra_count", "expected_truncations"), [(0, ()), (5, (Truncation.LINKS,))])
def test_links_past_the_limit_are_recorded_as_a_truncation(extra_count, expected_truncations):
    page = parse("".join(f"<a href=/{index}>x</a> " for index in range(MAX_LINKS + extra_count)))
    assert (len(page.links), page.truncations) == (MAX_LINKS, expected_truncations)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("太陽光発電は、太陽の光を電気に変える発電方式です。屋根に置いたパネルで発電します。", "shift_jis"),
        ("太陽光発電は、太陽の光を電気に変える発電方式です。屋根に置いたパネルで発電します。", "euc_jp"),
        ("Солнечная энергетика использует излучение солнца для получения энергии.", "cp1251"),
        ("Le café était déjà fermé à cette heure-là.", "cp1252"),
    ],
)
@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_undeclared_encoding_is_detected(text, encoding, content_type):
    assert parse(text.encode(encoding), content_type).text == text


def test_plain_text_keeps_indentation_and_blank_lines():
    assert parse("def f():\r\n\treturn  1\r\n\r\nEnd", "text/plain").text == "def f():\n\treturn  1\n\nEnd"


ENGLISH = (
    "The team won the match on Sunday and is now at the top of the table. After the game, the manager said that "
    "there was still a long way to go, and that the players would have to work harder in the second half of the "
    "season. Their supporters, who had travelled through the night, stayed in the ground for another hour. "
    "It is not known whether the captain, who was injured during training, will be able to play in the national "
    "championship next month. The doctors have advised him to rest, and a decision is expected before the weekend."
)
GERMAN = "Die Mannschaft hat am Sonntag das Spiel gewonnen und steht nun an der Spitze der Tabelle."


@pytest.mark.parametrize(
    ("text", "declared", "expected"),
    [
        (GERMAN, "", "de"),
        (GERMAN, "en-US", "de"),
        (GERMAN * 50, "en", "de"),
        ("Taxi", "fr-CA", "fr"),
        ("Taxi", "", "und"),
        ("", "", "und"),
    ],
)
def test_language(text, declared, expected):
    assert detect_language(text, declared) == expected


def test_plain_english_needs_no_language_model(monkeypatch):
    monkeypatch.delattr("focuscrawl.pages.languages._identifier")
    assert detect_language(ENGLISH) == "en"


def test_public_encoding_cases(data):
    files = sorted((data / "formats/encodings").glob("*.dat"))
    cases = [case.partition(b"\n#encoding\n") for file in files for case in file.read_bytes().split(b"#data\n")[1:]]
    assert len(cases) > 80
    assert [parse_html(body, "").encoding.lower() for body, _, _ in cases] == [
        rest.split()[0].decode().lower() for _, _, rest in cases
    ]
