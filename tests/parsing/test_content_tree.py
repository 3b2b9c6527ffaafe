import re
from random import Random

import pytest

from focuscrawl.parsing.content_tree import build_content_tree
from focuscrawl.parsing.html import parse_html
from focuscrawl.parsing.main_content import extract_main_content, prune_to_main_content
from focuscrawl.parsing.markdown import convert_html_to_markdown
from focuscrawl.parsing.markup_normalization import normalize_markup
from focuscrawl.parsing.page import parse_page


def extract_blocks(source):
    document = parse_html(source.encode(), "text/html; charset=utf-8")
    normalize_markup(document)
    return build_content_tree(document).texts


@pytest.mark.parametrize(
    ("source", "expected_blocks"),
    [
        ("<span>cifs-utils</span> と <span>smbclient</span>", ["cifs-utils と smbclient"]),
        ("<b>a</b> <i>b</i>\n<u>c</u>&nbsp;<s>d</s>", ["a b c d"]),
        ("<span>W</span><span>ord</span>s", ["Words"]),
        ("<span>Price</span><span>$49</span>", ["Price $49"]),
        ("<a href=/a>home</a><a href=/b>about</a>", ["home about"]),
        ("<code><span>get</span><span>Name</span></code>", ["getName"]),
        ("Before<div>inside</div>after<br>next", ["Before", "inside", "after", "next"]),
        ("10<sup>3</sup> on the 4<sup>th</sup>", ["10^3 on the 4th"]),
        ("<p>a<script>b</script><style>c</style><!--d--><template>e</template><svg><text>f</text></svg>", ["a"]),
        ("<x-card><template shadowrootmode=open><p>shadow</p></template><p>light</p></x-card>", ["shadow", "light"]),
        ("<noscript><p>For crawlers</p></noscript>", ["For crawlers"]),
        ("<ruby>漢<rt>かん</rt></ruby>字", ["漢字"]),
        ('Let <math alttext="x^2"><mi>x</mi><mn>2</mn></math>.', ["Let x^2."]),
        ("<span><math><mi>x</mi></math></span><span aria-hidden=true>x</span>", ["x"]),
    ],
)
def test_inline_text_keeps_its_word_boundaries(source, expected_blocks):
    assert extract_blocks(source) == expected_blocks


@pytest.mark.parametrize(
    "source",
    [
        "<pre>\nif a:\n    b()\n\nc\n</pre>",
        "<pre><code><span>if</span> a:\n<span>    </span>b()\n\nc</code></pre>",
        "<pre>if a:<br>&nbsp;&nbsp;&nbsp;&nbsp;b()<br><br>c</pre>",
        "<pre><div>if a:</div><div>    b()</div><div></div><div>c</div></pre>",
        "<div class=fragment><div class=line>if a:</div>\n<div class=line>    b()</div>\n"
        "<div class=line> </div>\n<div class=line>c</div></div>",
        "<table><tr><td></td><td><pre>if a:\n    b()\n\nc</pre></table>",
    ],
)
def test_code_keeps_its_indentation_and_blank_lines(source):
    assert extract_blocks(source) == ["if a:\n    b()\n\nc"]


@pytest.mark.parametrize(
    ("row", "expected_blocks"),
    [
        ("<td>a<td><td>c", ["a\t\tc"]),
        ("<td><th>b<td>", ["\tb\t"]),
        ("\n <td><p>a</p><p>b</p></td>\n <td>c<br>d</td>\n", ["a b\tc d"]),
        ("<td><ul><li>Menu</ul><td><h2>Title</h2><p>Text", ["Menu", "Title", "Text"]),
    ],
)
def test_table_row_keeps_its_cell_boundaries(row, expected_blocks):
    assert extract_blocks(f"<table><tr>{row}</table>") == expected_blocks


@pytest.mark.parametrize(
    ("source", "expected_blocks"),
    [
        ("<h2>Kit<a class=headerlink href=#kit>¶</a></h2>", ["Kit"]),
        ("<h2>Kit<span><a href=#kit>#</a></span></h2>", ["Kit"]),
        ("<h2><a href=#kit>#</a> Kit</h2>", ["Kit"]),
        ("<h2><span>Kit</span><span><span>[</span><a href='?action=edit'>edit</a>]</span></h2>", ["Kit"]),
        ("<div><h2>Kit</h2><span>[<a href='?action=edit'>modifier</a>]</span></div>", ["Kit"]),
        ("<div><a class=skip-link href=#main>Skip to content</a></div><p>Kit", ["Kit"]),
        ("<p><a class=skip-link href=#ropes>Skipping ropes</a>", ["Skipping ropes"]),
        ("<p><i class=material-icons>arrow_back</i> Kit", ["Kit"]),
        ("<h2>Kit <span>[<a href=#draft>draft</a>]</span></h2>", ["Kit [draft]"]),
        ("<h2>Kit <span>[<a href='/kit?version=2'>version 2</a>]</span></h2>", ["Kit [version 2]"]),
        ("<p>See <a class=reference-link href=#s3>§</a> 3.", ["See § 3."]),
        ("<dl><dt><a href=#hash>#</a><dd>Starts a comment.</dl>", ["#", "Starts a comment."]),
        ("<p>The <a href=#operators>#</a> operator", ["The # operator"]),
    ],
)
def test_only_decorations_are_left_out_of_a_block(source, expected_blocks):
    assert extract_blocks(source) == expected_blocks


def test_markdown_separates_adjacent_elements_as_text_does():
    document = parse_html(b"<p><span>Blue</span><span>Large</span>", "text/html")
    assert convert_html_to_markdown(prune_to_main_content(document), "") == "Blue Large"


def test_decoration_keeps_its_link():
    page = parse_page("http://a.test/", b"<h2>Kit<span>[<a href='?action=edit'>edit</a>]</span></h2>", "text/html")
    assert [link.url for link in page.links] == ["http://a.test/?action=edit"]


@pytest.mark.parametrize(
    "opening", ["<ul><li>", "<div>", "<nav><a href=/a>", "<table><tr><td>", "<h2><span>", "<b>", "<pre><div>"]
)
def test_deep_nesting_keeps_every_word(opening):
    assert "".join(extract_blocks(f"{opening}x " * 3_000)).count("x") == 3_000


TAGS = (
    *("div", "p", "main", "article", "nav", "footer", "header", "aside", "ul", "li", "table", "tr", "td", "pre", "h2"),
    *("span", "b", "button", "a href=/a", "div class=ad", "div hidden", "x-tag", "br", "form", "blockquote"),
)


@pytest.mark.parametrize("seed", range(150))
def test_text_and_markdown_have_the_same_words_for_random_markup(seed):
    rng, parts = Random(seed), []
    for index in range(rng.randrange(1, 80)):
        tag = rng.choice(TAGS)
        parts += [f"<{tag}>" if rng.random() < 0.6 else f"</{tag.split()[0]}>", rng.choice(["", f" w{index}w "])]
    body = "".join(parts).encode()
    tree, is_main, *_ = extract_main_content(parse_html(body, "text/html"))
    assert sorted(re.findall(r"w\d+w", " ".join(tree.texts))) == sorted(re.findall(r"w\d+w", body.decode()))
    assert any(is_main) == bool(tree.texts)
    markdown = convert_html_to_markdown(prune_to_main_content(parse_html(body, "text/html")), "http://a.test/")
    text = parse_page("http://a.test/", body, "text/html").text
    assert re.findall(r"w\d+w", markdown) == re.findall(r"w\d+w", text)
