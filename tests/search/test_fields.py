import csv
from pathlib import Path

import pytest
from arro3.io import read_parquet
from support import distinct, found, html

import focuscrawl
from focuscrawl import FocusError, Searcher, add_field

A, B, C = (f"http://shop.example/{name}" for name in "abc")
SHOP = {
    A: html(
        distinct('<span class="price">$1,299.50</span> SKU AB-12 <time datetime="2020-03-04">Wed</time>', 0),
        [B, C],
        head='<meta name="Author" content="Ann Lee"><meta name="keywords" content="=sun, Roofs">',
    ),
    B: html(distinct('<span class="price">£40</span> SKU CD-34 <time>5 June 2021</time> <i>Blue<br>sheds</i>', 1)),
    C: html(distinct('<span class="price">ask us</span>', 2), head='<meta property="author" content="ann lee">'),
}


@pytest.fixture
def shop(replay):
    replay(SHOP, keywords=None, same_site=True)
    Path("web.warc.gz").unlink()
    add_field("out", "price", css="span.price", type="number")
    add_field("out", "author", meta="author", type="keyword")
    add_field("out", "tags", meta="keywords", type="keyword", many=True)
    add_field("out", "sku", regex=r"SKU (\w+-\d+)", type="keyword")
    add_field("out", "sold", css="time", type="date")
    add_field("out", "aside", css="i")
    add_field("out", "link", css="a", attribute="href", type="keyword")
    return Searcher("out")


def test_fields_are_searched_filtered_and_counted(shop):
    for query, expected in {
        "price:>100": [A],
        "price:40": [B],
        "price:-5..50": [B],
        "price:*": [A, B],
        "-price:*": [C],
        'author:"ANN LEE"': [A, C],
        "author:ann": [],
        "author:ann*": [A, C],
        "tags:roofs": [A],
        "sku:cd-34 sku": [B],
        "sold:2020-03": [A],
        "sold:>2020": [B],
        'aside:"blue shed"': [B],
        f"link:{B}": [A],
    }.items():
        assert sorted(found(shop, query)) == expected, query
    assert shop.search("*", count=["price", "tags", "sold"]).counts == {
        "price": {"1299.5": 1, "40": 1},
        "tags": {"=sun": 1, "Roofs": 1},
        "sold": {"2021": 1, "2020": 1},
    }


def test_fields_are_exported_in_every_table(shop, cli):
    expected = {"price": 1299.5, "author": "Ann Lee", "tags": ["=sun", "Roofs"], "sku": "AB-12", "aside": None}
    assert expected.items() <= shop.search("price:>100").hits[0].fields.items()
    assert expected.items() <= cli("export", "out").records()[0].items()
    focuscrawl.export("out", "out.parquet")
    table = read_parquet("out.parquet").read_all()
    assert {name: table[name].to_pylist()[0] for name in expected} == expected
    row = next(csv.DictReader(cli("export", "out", "--format", "csv").out.splitlines()))
    assert (row["price"], row["tags"], row["aside"]) == ("1299.5", "'=sun; Roofs", "")
    focuscrawl.export("out", "markdown", format="markdown")
    assert 'tags: ["=sun", "Roofs"]' in min(Path("markdown").iterdir()).read_text()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<div class=x><ol><li>red<li><q>blue</q></ol><ul><li>green</ul></div>", "red blue green"),
        ("<table class=x><tr><td>2<td>3</table>", "2 3"),
        ("<div class=x>1<b>0</b><script>go()</script><div></div>kg</div>", "10 kg"),
        ("<template><p class=x>{{ price }}</p></template><p class=x hidden>$5</p>", "$5"),
        ('<script class=x type="application/json">{"a": 1}</script>', '{"a": 1}'),
    ],
)
def test_css_field_is_element_text_without_list_markers(replay, cli, markup, expected):
    replay({A: html(distinct("Sheds", 0)) + markup}, keywords=None, same_site=True)
    add_field("out", "value", css=".x")
    assert cli("export", "out").records()[0]["value"] == expected


def test_a_field_can_be_declared_anew_and_removed(shop):
    add_field("out", "price", css="span.price", type="keyword")
    assert found(shop, 'price:"ask us"') == [C]
    focuscrawl.remove_field("out", "price")
    assert "price" not in [field.name for field in focuscrawl.fields("out")]
    with pytest.raises(FocusError, match="no field price"):
        shop.search("price:40")


def test_added_documents_have_fields_and_are_exported(searcher, cli):
    pages = searcher({"1": {"text": "x", "Year": 1.234}, "2": {"text": "y", "year": "1966"}, "3": "z"})
    add_field("out", "year", meta="year", type="number")
    assert found(pages, "year:>1900") == ["2"]
    assert [(each["url"], each["year"]) for each in cli("export", "out").records()] == [
        ("1", 1.234),
        ("2", 1966),
        ("3", None),
    ]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("title", {"css": "h1"}, "built-in"),
        ("depth", {"css": "h1"}, "built-in"),
        ("my field", {"css": "h1"}, "cannot be named"),
        ("x", {}, "one source"),
        ("x", {"css": "h1", "meta": "a"}, "one source"),
        ("x", {"css": "h1["}, "not a CSS selector"),
        ("x", {"regex": "(a"}, "not valid"),
        ("x", {"css": "h1", "type": "numbr"}, "Did you mean 'number'"),
        ("x", {"meta": "a", "attribute": "b"}, "--attribute"),
    ],
)
def test_a_bad_declaration_changes_nothing(searcher, name, options, message):
    searcher({"1": "x"})
    with pytest.raises(FocusError, match=message):
        add_field("out", name, **options)
    assert focuscrawl.fields("out") == []
