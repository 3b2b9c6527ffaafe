import pytest
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC

from focuscrawl import load_topic
from focuscrawl.parsing.page import parse_page
from focuscrawl.topics.dictionary import Entry
from focuscrawl.topics.graph import build_graph
from focuscrawl.topics.loading import keyword_graph
from focuscrawl.topics.topic import Topic

FILLER = f"{OFF_TOPIC}\n" * 12
REPORT = (
    "The striker scored twice after half-time as United won the league match, and the coach praised his goalkeeper."
)
VOTE = "MPs backed the bill in Parliament on Tuesday, and the prime minister said that voters would decide."


def judge(keywords, text, title=""):
    return Topic(keyword_graph(keywords)).judge(title, text)


@pytest.mark.parametrize("keywords", [KEYWORDS, "battery, inverter"])
@pytest.mark.parametrize("copies", [1, 300])
def test_one_threshold_serves_short_and_long_texts(keywords, copies):
    assert judge(keywords, f"{ON_TOPIC}\n" * copies).relevant
    assert judge(keywords, f"{OFF_TOPIC}\n" * copies).relevance == 0


def test_built_in_topics_tell_news_items_apart():
    sports, politics = load_topic("sports"), load_topic("politics")
    party = "The goal of a birthday party is fun, so pick a game that suits the season and the children."
    verdicts = [(sports.judge("", text).relevant, politics.judge("", text).relevant) for text in (REPORT, VOTE, party)]
    assert verdicts == [(True, False), (False, True), (False, False)]


@pytest.mark.parametrize("keywords", [KEYWORDS, "battery"])
@pytest.mark.parametrize(
    "text",
    [
        "The timer needs a battery.",
        f"The timer needs a battery.\n{FILLER}",
        f"{FILLER}Check the battery and panel.\n{FILLER}",
    ],
)
def test_a_passing_mention_is_not_enough(keywords, text):
    assert 0 < judge(keywords, text).relevance < 0.5


@pytest.mark.parametrize(
    "extra",
    [
        "<nav>{links}</nav>",
        "<div class=tags>{links}</div>",
        "<p>Tags: solar power, inverter, battery, panel, solar power, inverter</p>",
        "<ul><li>Solar power<li>Inverter<li>Battery<li>Panel</ul>",
    ],
)
def test_a_menu_or_tag_cloud_is_not_enough(extra):
    links = " ".join(f"<a href=/{n}>{word}</a>" for n, word in enumerate(KEYWORDS.split(", ") * 3))
    page = parse_page("http://a.test/", f"<body>{extra.format(links=links)}<p>{FILLER}</p>".encode())
    assert not judge(KEYWORDS, page.text).relevant


@pytest.mark.parametrize("wrapper", ["<div class=tagcloud>{}</div>", "<main><p>Filed under: {}</p></main>"])
def test_a_page_that_is_only_a_tag_cloud_is_not_relevant(wrapper):
    links = ", ".join(f"<a href=/{n}>{word}</a>" for n, word in enumerate(KEYWORDS.split(", ") * 2))
    page = parse_page("http://a.test/", wrapper.format(links).encode())
    assert (len(page.links), judge(KEYWORDS, page.text).relevance) == (8, 0)


def test_many_weak_words_prove_little():
    text = "The sales team hit its goal this season, and is a major player in the race to win customers."
    assert not load_topic("sports").judge("", text).relevant


def test_a_term_against_the_topic_hides_its_words_and_subtracts():
    text = "A jaguar car is fast, and the jaguar car is costly. A jaguar is no match for a jaguar in the rainforest."
    assert judge("jaguar, rainforest", text).relevant
    against = judge("jaguar, rainforest, -jaguar car", text)
    assert against.mentions == {"jaguar car": 2, "jaguar": 2, "rainforest": 1}
    assert not against.relevant


def test_a_pattern_inside_a_phrase_is_not_counted_again():
    found = judge(r"/\bboxing\b/, -Boxing Day", "On Boxing Day there was BOXING, and a box.")
    assert found.mentions == {"box day": 1, r"/\bboxing\b/": 1}


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert judge("/(a+)+b/", "a" * 100_000).mentions == {}


def test_the_scale_of_the_weights_does_not_matter():
    def relevance(weight):
        return (
            Topic(build_graph([Entry(word, weight) for word in KEYWORDS.split(", ")], "t"))
            .judge("", ON_TOPIC)
            .relevance
        )

    assert relevance(100) == pytest.approx(relevance(1))
    assert relevance(0.1) == pytest.approx(relevance(1))
