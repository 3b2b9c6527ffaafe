import json

import numpy as np
import pytest
from extraction_data import CONTENT_TYPE, load_labelled_pages, score_page

from focuscrawl.parsing.page import parse_page

FIRST = "The club meets on the first Monday of each month to talk about the coming season and its fixtures."
SECOND = "Members who join before March pay a reduced fee, and may bring one guest to every home match."
MENU = "<nav><a href=/>Home</a> <a href=/about>About</a> <a href=/contact>Contact</a></nav>"
FOOTER = "<footer><p>Copyright 2024 The Club. All rights reserved.</p></footer>"
CELLS = "".join(f"<td><a href=/{name}>{name}</a>" for name in ("North", "South", "East", "West"))

# Each has the content's markup and its expected lines.
KEPT_CONTENT = {
    "short_list": (
        f"<main><article><p>{FIRST}</p><ul><li>Pay at the gate.</li></ul></article></main>",
        [FIRST, "Pay at the gate."],
    ),
    "misleading_wrapper": (
        f"<div><div><div class=content-sidebar-wrap><main><p>{FIRST}</main></div></div></div>",
        [FIRST],
    ),
    "form_wrapper": (f"<form id=aspnetForm><input name=state><h1>Club</h1><p>{FIRST}</p></form>", ["Club", FIRST]),
    **{
        f"section_{name}": (
            f"<article><p>{FIRST}</p><section id={name}><h2>Fees</h2><p>{SECOND}</p></section></article>",
            [FIRST, "Fees", SECOND],
        )
        for name in ("related-clubs", "search", "navigation", "advertising", "SQL-COMMENT", "AD", "footer", "cookies")
    },
    **{
        f"class_{name}": (f"<main><p>{FIRST}</p><div class={name}><p>{SECOND}</p></div></main>", [FIRST, SECOND])
        for name in ("lead", "header", "read-more", "has-ads", "promo", "ad-hoc", "comment", "sidebar")
    },
    "accordion": (
        f"<main><p>{FIRST}</p><h3><button aria-controls=a1>Question</button></h3><div id=a1 hidden>Answer</div></main>",
        [FIRST, "Question", "Answer"],
    ),
    "details": (
        f"<main><p>{FIRST}</p><details><summary>Fees</summary>{SECOND}</details></main>",
        [FIRST, "Fees", SECOND],
    ),
    "linked_cells": (f"<main><p>{FIRST}</p><table><tr>{CELLS}</table></main>", [FIRST, "North\tSouth\tEast\tWest"]),
    "note": (f"<main><p>{FIRST}</p><aside><p>{SECOND}</p></aside></main>", [FIRST, SECOND]),
    "caption": (
        f"<main><p>{FIRST}</p><figure><img><figcaption>The team in 1920.</figcaption></figure></main>",
        [FIRST, "The team in 1920."],
    ),
    "linked_sentence": (
        "<main><h1>Saved</h1><p>See <a href=/b>the other file</a>.</main>",
        ["Saved", "See the other file."],
    ),
    "product": (
        f"<main><h1>Ball MB-100</h1><p>410 g</p><p class=price>$49</p><p>{FIRST}</main>",
        ["Ball MB-100", "410 g", "$49", FIRST],
    ),
    "index": (
        "<main><h1>Guides</h1><ul><li><a href=/1>Kit</a><li><a href=/2>Rules</a></ul></main>",
        ["Guides", "Kit", "Rules"],
    ),
}


def extract_lines(source):
    return parse_page("http://a.test/", source.encode(), CONTENT_TYPE).text.split("\n")


@pytest.mark.parametrize("template", ["{}", MENU + "{}" + FOOTER], ids=["bare", "with_template"])
@pytest.mark.parametrize("name", KEPT_CONTENT)
def test_content_is_kept_and_the_template_is_not(name, template):
    source, expected_lines = KEPT_CONTENT[name]
    assert extract_lines(template.format(source)) == expected_lines


@pytest.mark.parametrize("name", KEPT_CONTENT)
def test_classifier_alone_cannot_remove_prose(name, monkeypatch):
    def accept_only_the_first_block(features):
        return np.where(np.arange(len(features.is_prose)) == 0, 1, 1e-6).astype(np.float32)

    monkeypatch.setattr("focuscrawl.parsing.main_content.predict_content_probabilities", accept_only_the_first_block)
    source, expected_lines = KEPT_CONTENT[name]
    assert {line for line in expected_lines if line.endswith(".")} <= set(extract_lines(source))


@pytest.mark.parametrize("post_count", [2, 5, 60])
@pytest.mark.parametrize("opening", ["", f"<div class=question><p>{FIRST}</p></div>"], ids=["heading", "question"])
@pytest.mark.parametrize("wrapper", ["{}", "<div id=comments>{}</div>"])
def test_thread_keeps_every_post(post_count, opening, wrapper):
    posts = [
        f"I have used ball number {index} for a season, and it still holds its shape." for index in range(post_count)
    ]
    thread = "".join(f"<div class=comment><b>user</b><p>{post}</p><a href=/reply>Reply</a></div>" for post in posts)
    lines = extract_lines(f"{MENU}<h1>Which ball?</h1>{opening}{wrapper.format(thread)}{FOOTER}")
    assert [line for line in lines if line.startswith("I have")] == posts


def test_list_that_is_mostly_accepted_has_no_gaps(monkeypatch):
    probabilities = np.array([1, 0.9, 0.9, 0.01, 0.9], np.float32)
    monkeypatch.setattr("focuscrawl.parsing.main_content.predict_content_probabilities", lambda _: probabilities)
    names = ["North", "South", "East", "West"]
    assert extract_lines(f"<p>{FIRST}<ul>" + "".join(f"<li><a href=/{name}>{name}</a>" for name in names)) == [
        FIRST,
        *names,
    ]


def test_linked_headings_stay_with_their_sections(monkeypatch):
    probabilities = np.array([0.01, 0.01, 1, 0.01, 1], np.float32)
    monkeypatch.setattr("focuscrawl.parsing.main_content.predict_content_probabilities", lambda _: probabilities)
    source = (
        f"<h1><a href=#a>Club</a></h1><p><a href=#toc>Contents</a><p>{FIRST}<h2><a href=#b>Fees</a></h2><p>{SECOND}"
    )
    assert extract_lines(source) == ["Club", FIRST, "Fees", SECOND]


def test_streamed_article_replaces_its_placeholder():
    source = (
        f"<main>Loading...</main><div hidden><article><p>{FIRST}</p><p>{SECOND}</p></article></div><script></script>"
    )
    assert extract_lines(source) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "wrapper", ["<nav>{}</nav>", "<footer>{}</footer>", "<div class=ad>{}</div>", "<div hidden>{}</div>"]
)
def test_page_whose_only_prose_looks_like_boilerplate_is_not_empty(wrapper):
    assert {FIRST, SECOND} <= set(extract_lines(MENU + wrapper.format(f"<p>{FIRST}</p><p>{SECOND}</p>")))


@pytest.mark.parametrize(
    "boilerplate",
    [
        *(
            f'<div class="wide {name}"><script>load()</script><a href=/buy>Buy</a> our fine shoes today.</div>'
            for name in ("ad", "ads", "advert", "ad-slot", "AdBanner", "adsbygoogle", "promo", "top_ad_2")
        ),
        "<div class=share><a href=/mail>Email</a> <a href=/print>Print</a></div>",
    ],
)
def test_block_with_several_kinds_of_evidence_is_removed(boilerplate):
    assert extract_lines(f"<main><p>{FIRST}</p>{boilerplate}<p>{SECOND}</p></main>") == [FIRST, SECOND]


def test_lines_that_a_wiki_adds_to_every_page_are_removed():
    source = (
        f"<main><h1>Club</h1><div class=noprint>From Clubpedia</div><div><p>{FIRST}</p><p>{SECOND}</p></div>"
        "<div class=printfooter>Retrieved from <a href=/old>http://a.test/?oldid=4</a></div></main>"
    )
    assert extract_lines(MENU + source + FOOTER) == ["Club", FIRST, SECOND]


def test_explain_counts_the_removed_blocks_by_evidence(replay, cli):
    replay({"http://a.test/": f"{MENU}<main><p>{FIRST}</p><p>{SECOND}</p></main>{FOOTER}"})
    summary = json.loads(cli("explain", "out", "http://a.test/", "--json").out)["boilerplate"]
    removed_text = "Home About Contact" + "Copyright 2024 The Club. All rights reserved."
    assert summary == {
        "blocks": 2,
        "characters": len(removed_text),
        "evidence": {"landmark": 2, "links": 1, "position": 2},
    }
    assert "boilerplate: 2 block" in cli("explain", "out", "http://a.test/").out


def test_public_documentation_pages_keep_their_text(data):
    pages = [page for page in load_labelled_pages(data) if page.dataset == "manuals"]
    scores = np.array([score_page(page, parse_page(page.url, page.body, CONTENT_TYPE).text) for page in pages])
    assert (scores.mean(axis=0) >= (0.96, 0.98)).all()
    assert (scores[:, 1] < 0.9).mean() <= 0.02
