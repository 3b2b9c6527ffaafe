import re
from html import escape
from random import Random

import pytest
import turbohtml
from markdown_it import MarkdownIt

from focuscrawl.parsing.markdown import convert_html_to_markdown, convert_text_to_markdown

BASE_URL = "http://a.test/docs/"
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def convert(markup):
    return convert_html_to_markdown(turbohtml.parse(markup).select_one("body"), BASE_URL)


def render(markdown):
    return turbohtml.parse(RENDERER.render(markdown)).select_one("body")


def render_rows(markup):
    return [[cell.text for cell in row.select("th, td")] for row in render(convert(markup)).select("tr")]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<a id=x></a><p>Bring:</p><h2>Kit</h2><pre>a\n  b</pre>", "Bring:\n\n## Kit\n\n```\na\n  b\n```"),
        ("<a name=x><p>Bring:</p><h2>Kit</h2><pre>a</pre>", "Bring:\n\n## Kit\n\n```\na\n```"),
        ("<a href=/x><h2>Kit</h2><p>Bring:</p><ul><li>a</ul>", "## [Kit](http://a.test/x)\n\nBring:\n\n- a"),
        ("<p><a href=/x>One<p>Two<h2>Three</h2>", "[One](http://a.test/x)\n\nTwo\n\n## Three"),
        ("<h2>Kit<p>Bring:<ul><li>a</ul>", "## Kit\n\nBring:\n\n- a"),
        ("<b><p>One<h2>Two</h2>", "**One**\n\n## Two"),
        ("<blockquote>a<blockquote>b</blockquote></blockquote>", "> a\n>\n> > b"),
        ("<p>a<br>b<br><br>c<br></p><hr><p>d", "a  \nb\n\nc\n\n---\n\nd"),
        ("<h3><button>Question</button></h3><div hidden>Answer</div>", "### Question\n\nAnswer"),
        ("<details><summary>a</summary>b</details><noscript>c</noscript>", "a\n\nb\n\nc"),
        ("<div><ul><li> </ul><h2></h2><blockquote></blockquote><pre> </pre><p>a", "a"),
        ("<ul><li>a<ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<ul><div><li>a</li></div><div><li>b</li></div></ul>", "- a\n- b"),
        ("<ul><li><h3>a</h3>b<li><h3>c</h3></ul>", "### a\n\nb\n\n### c"),
        ("<dl><dt>a</dl><dl><dt><img></dl><dl><dt>b</dl>", "- a\n- b"),
        ("<ol start=9><li>a<li>b<ol><li>c</ol></ol>", "9. a\n10. b\n    1. c"),
        ("<dl><dt>a<dd>b<dt>c<dt>d<dd>e</dl>", "- a\n\n  b\n\n- c\n\n  d\n\n  e"),
    ],
)
def test_convert_html_keeps_block_structure(markup, expected):
    assert convert(markup) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ol><li>a<li value=7>b<li>c</ol>", [1, 7, 8]),
        ("<ol><li>a<li><img src=x><li>c</ol>", [1, 3]),
        ("<ol reversed><li>a<li>b<li>c</ol>", [3, 2, 1]),
    ],
)
def test_convert_html_keeps_list_item_numbers(markup, expected):
    lists = render(convert(markup)).select("ol")
    assert [number for ol in lists for number, _ in enumerate(ol.select("li"), int(ol.attr("start", "1")))] == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<pre><code class=language-c++>\tif (a)\n\t\tb;</code></pre>", "```c++\n\tif (a)\n\t\tb;\n```"),
        ("<div class='highlight-python3 x'><div class=highlight><pre>a</pre></div></div>", "```python3\na\n```"),
        ("<pre data-lang='a`b'>a</pre>", "```\na\n```"),
        ("<pre>````\n&lt;img src=x></pre>", "`````\n````\n<img src=x>\n`````"),
        ("<pre><div>a</div><div>  b</div>c<br><a href=x>d</a></pre>", "```\na\n  b\nc\nd\n```"),
        ("<code>if a:<br>&nbsp;&nbsp;b</code>", "```\nif a:\n  b\n```"),
        ("<p><code>a`b</code> <tt>x_*</tt><kbd>y</kbd>", "``a`b`` `x_*y`"),
        ("<code><a href=f#g>f</a></code>", "[`f`](http://a.test/docs/f#g)"),
        ("<table><tr><td><pre>1\n2</pre><td><pre>if a:\n  b</pre></table>", "```\nif a:\n  b\n```"),
        ("<table><tr><td>7<td class=blob-code>if a:<tr><td>8<td class=blob-code>  b</table>", "```\nif a:\n  b\n```"),
    ],
)
def test_convert_html_keeps_code(markup, expected):
    assert convert(markup) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("snake_case, a__b, 1. 5, C#, R&amp;D, a &lt; b, 2 * 3, items[0], in ~/bin",) * 2,
        ("<b>Note: </b>a <i>b</i> <del>$49</del> $39", "**Note:** a *b* ~~$49~~ $39"),
        ('a<b>"b"</b>c', 'a"b"c'),
        ("10<sup>3</sup> H<sub>2</sub>O 2<sup>n+1</sup> 1<sup>st</sup>", "10³ H₂O 2^(n+1) 1st"),
        ("in 1990<sup><a href=#n>3</a></sup>", "in 1990^([3](http://a.test/docs/#n))"),
        ("<a href='b (1)#c' title=t> b </a>.", "[b](http://a.test/docs/b%20%281%29#c) ."),
        (
            "<a href=mailto:a@b.test>a</a> <a href=javascript:go()>b</a> <a href=data:,>c</a>",
            "[a](mailto:a@b.test) b c",
        ),
        ("<img src=a.png alt=photo>a!<a href=/>b</a><a href=/c><img src=c.png></a>", "a\\![b](http://a.test/)"),
        ("<img class=math alt='x^2'> <ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>", "x^2 漢(kan)"),
        ("<math alttext='\\pi_1'><mi>π</mi></math><img alt='\\pi_1' src=a.png>", "$`\\pi_1`$"),
        (
            "<span class=katex><span><math><semantics><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation>"
            "</semantics></math></span><span class=katex-html>x2</span></span>",
            "$`x^2`$",
        ),
        ("<math display=block alttext='a^2'><mi>a</mi></math>", "```math\na^2\n```"),
        (
            "<math><mfrac><msup><mn>10</mn><mn>3</mn></msup><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow></mfrac></math>",
            "(10^3)/(a+b)",
        ),
    ],
)
def test_convert_html_keeps_inline_content_readable(markup, expected):
    assert convert(markup) == expected.replace("&amp;", "&").replace("&lt;", "<")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>a<th><th>c<tr><td><td>1|2<td><code>x|y</code>", [["a", "", "c"], ["", "1|2", "x|y"]]),
        ("<tr><td>a<td>1<tr><td>b<td>2", [["", ""], ["a", "1"], ["b", "2"]]),
        ("<tr><td><b>a</b><td><b>b</b><tr><td>1<td>2<td>3", [["a", "b", ""], ["1", "2", "3"]]),
        ("<tr><th>a<td>1<tr><th>b<td>2", [["", ""], ["a", "1"], ["b", "2"]]),
        ("<tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d", [["a", "b", ""], ["", "c", "d"]]),
        ("<tr><th colspan=999>a<tr><td>1<td>2", [["a", ""], ["1", "2"]]),
        ("<thead><tr><td rowspan=0>a<td>b<tfoot><tr><td>5<td>6<tbody><tr><td>1<td>2", [[*"ab"], [*"12"], [*"56"]]),
        ("<tr><th>a<th>b<tr><td><p>1<p>2<ul><li>3</ul><td>4<br>5<pre>6\n7</pre>", [["a", "b"], ["1 2 • 3", "4 5 6 7"]]),
        ("<tr><th>a<th>b<tr><td><img alt=Yes><td><table><tr><td>1<td>2</table>", [["a", "b"], ["Yes", "1 2"]]),
        ("<tr>" + "<td><a href=x>a</a>" * 4, [[""] * 4, ["a"] * 4]),
    ],
)
def test_convert_html_keeps_table_cells_in_their_columns(rows, expected):
    assert render_rows(f"<table>{rows}</table>") == expected


def test_convert_html_writes_caption_before_table():
    markup = "<table><caption>Sizes</caption><tr><th>a<th>b<tr><td>1<td>2</table>"
    assert convert(markup) == "Sizes\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<table><tr><td>a<td><h2>b</h2><pre>c\n d</pre></table>", "a\n\n## b\n\n```\nc\n d\n```"),
        ("<table role=presentation><tr><td>a<td>b</table>", "a\n\nb"),
        ("<table><tr><td>a<tr><td>b</table>", "a\n\nb"),
        (f"<table><tr><td>Ann<td><p>{'a' * 500}<p>b</table>", f"Ann\n\n{'a' * 500}\n\nb"),
        ("<table><tr><td>a<td><table><tr><th>b<th>c</table></table>", "a\n\n| b | c |\n| --- | --- |"),
    ],
)
def test_convert_html_writes_layout_table_as_blocks(markup, expected):
    assert convert(markup) == expected


@pytest.mark.parametrize(
    ("prefix", "unit"),
    [
        ("", "<ul><li>x"),
        ("", "<blockquote>x"),
        ("", "<table><tr><td>x<td>"),
        ("", "<sup><b>x"),
        ("<table>", "<tr><td colspan=1000 rowspan=65534>x<td>"),
        ("<table><tr>" + "<th>" * 3000, "<tr><td>x"),
        ("<pre>", "```x"),
        ("<code>", "```x"),
        (f"<p><a href={'y' * 2000}>", "<p>x"),
    ],
    ids=lambda value: value[:20],
)
def test_convert_html_output_is_proportional_to_input(prefix, unit):
    markup = prefix + unit * 3000
    markdown = convert(markup)
    assert len(markdown) < 5 * len(markup)
    assert markdown.count("x") == 3000


def test_convert_html_limits_nesting_to_what_parsers_accept():
    assert render(convert("<ul><li>x" * 100)).text.count("x") == 100


def test_convert_text_keeps_paragraphs_lines_and_indentation():
    text = "# One\r\ntwo\n\n\ndef f():\n    a\n\n    b\n\n  First line indented,\nthen *flush*.\n"
    expected = "\\# One  \ntwo\n\n```\ndef f():\n    a\n\n    b\n```\n\nFirst line indented,  \nthen \\*flush\\*."
    assert convert_text_to_markdown(text) == expected


def test_convert_text_finds_paragraphs_and_code_without_blank_lines():
    prose, code = "a full line of running text\n" * 15 + "ends here.", "f() {\n  g();\n}"
    body = render(convert_text_to_markdown(f"{prose}\n{prose}\n{code}\n{prose}"))
    expected = [("p", prose), ("p", prose), ("pre", code), ("p", prose)]
    assert [(block.tag, block.text.strip()) for block in body.select("p, pre")] == expected


FRAGMENTS = [
    *"\\`*_{}[]()<>#+-.!|~&=:\"'$^ \n\t\x01\x1b\x85\xa0\u2028\ufdd0é漢。€",
    *["a", "b", "1", " ", " ", "    ", "\n\n", "1. ", "1) ", "- ", "```", "~~~", "---", "===", "**", "__", "~~", " * "],
    *["a_b", "\\|", "[a]", "[a]: b", "](http://b.test)", "![", " ~a"],
    *["<b>", "<!--", "<http://b.test>", "&amp;", "amp;", "&#35;"],
]
RENDERED_TAGS = {
    **{tag: {tag} for tag in ("p", "h2", "blockquote", "em", "strong", "del", "br")},
    **{tag: set() for tag in ("span", "div")},
    "a href=/x": {"a"},
    "a href=/y": {"a"},
    "code": {"code", "pre"},
    "pre": {"pre", "code"},
    "del": {"s"},
    "ul><li": {"ul", "li"},
    "ol start=3><li": {"ol", "li"},
    "table><tr><th>a<th>b<tr><td>c<td": {"table", "thead", "tbody", "tr", "th", "td"},
}


def generate_text(rng):
    return "".join(rng.choices(FRAGMENTS, k=rng.randrange(5)))


def generate_markup(rng, allowed_tags, depth=0):
    if depth > 3 or (depth and rng.random() < 0.4):
        return escape(generate_text(rng))
    opening = rng.choice(list(RENDERED_TAGS))
    allowed_tags |= RENDERED_TAGS[opening]
    children = "".join(generate_markup(rng, allowed_tags, depth + 1) for _ in range(rng.randrange(1, 5)))
    return f"<{opening}>{children}</{re.match(r'\w+', opening)[0]}>"


def get_visible_characters(text):
    return re.sub(r"[\s\x01\x1b\ufdd0•]", "", text)


def assert_text_stays_text(markdown, source_text, allowed_tags):
    tokens = [token for block in RENDERER.parse(markdown) for token in (block, *(block.children or ()))]
    assert not [token for token in tokens if token.type.startswith("html")], markdown
    body = render(markdown)
    assert get_visible_characters(body.text) == get_visible_characters(source_text), markdown
    assert {element.tag for element in body.select("*")} <= allowed_tags, markdown
    assert {link.attr("href") for link in body.select("a")} <= {"http://a.test/x", "http://a.test/y"}, markdown


@pytest.mark.parametrize("seed", range(4))
def test_convert_html_never_turns_text_into_markup(seed):
    rng = Random(seed)
    for _ in range(250):
        markup = "<body>" + generate_markup(rng, allowed_tags := {"p"})
        assert_text_stays_text(convert(markup), turbohtml.parse(markup).root.text, allowed_tags)


def test_convert_text_never_turns_text_into_markup():
    rng = Random(0)
    for _ in range(500):
        text = "".join(generate_text(rng) for _ in range(6))
        assert_text_stays_text(convert_text_to_markdown(text), text, {"p", "br", "pre", "code"})
