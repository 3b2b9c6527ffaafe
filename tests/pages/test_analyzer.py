import sys
import unicodedata
from random import Random

import pytest
import wordfreq
from support import run

from focuscrawl.pages.analyzer import Analyzer, PhraseFinder, analyzer_for, line_ends
from focuscrawl.pages.languages import SNOWBALL, stemmer, word_frequencies

english = analyzer_for("en")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Running runners' RUNS", "run runner run"),
        ("St. Louis won. U.S. Open", "st loui won ; u s open"),
        ("one\ntwo", "one / two"),
        ("C++ and C#, 1+2 #tag a+b", "c++ and c# ; 1 2 tag a b"),
        ("half\u2014time foot\u00adball \ufb01nal player\u2019s", "half time footbal final player s"),
        (unicodedata.normalize("NFD", "PELÉ Müller"), "pele muller"),
        ("東京", "東 京"),
    ],
)
def test_tokens(text, tokens):
    assert english.tokens(text) == tokens.split()


def test_many_unusual_characters_give_the_same_tokens_as_few():
    words = [f"{chr(code)}X" for code in range(0x410, 0x430)] + ["A\u2014B", "É"]
    assert list(english.tokens(" ".join(words))) == [token for word in words for token in english.tokens(word)]


def test_the_bag_drops_stop_words_and_numbers_and_keeps_topic_words():
    assert english.bag(english.tokens("The 2 bills of a fire system, being bills")) == {
        "bill": 2,
        "fire": 1,
        "system": 1,
    }


def test_a_phrase_does_not_reach_across_clauses():
    finder = PhraseFinder(["world cup", "world cup final day"])
    assert finder.find(english.tokens("the world. Cup; world\ncup; World-Cup final")) == [(9, "world cup")]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [("de", "Häuser", "Haus"), ("fr", "élections", "Election"), ("ru", "выборы", "ВЫБОРАХ")],
)
def test_inflections_meet(language, one, other):
    assert analyzer_for(language).tokens(one) == analyzer_for(language).tokens(other)


@pytest.mark.parametrize("language", SNOWBALL)
def test_every_language_knows_ordinary_text(language):
    assert sum(analyzer_for(language).frequencies.values()) > 0.7


@pytest.mark.parametrize("language", ["en", "ru"])
def test_word_frequencies_are_those_of_wordfreq(language):
    assert list(word_frequencies(language).items()) == list(wordfreq.get_frequency_dict(language, "small").items())


def test_english_stems_are_those_of_nltk():
    from nltk.stem.snowball import SnowballStemmer

    words = list(filter(str.isalnum, wordfreq.top_n_list("en", 100_000)))
    assert list(map(stemmer("en"), words)) == list(map(SnowballStemmer("english").stem, words))


def test_nltk_is_whole_for_a_program_that_imports_it_afterwards():
    program = (
        "from focuscrawl.pages.analyzer import analyzer_for; print(analyzer_for('en').tokens('cats'));"
        "import nltk, sklearn.dummy; nltk.SklearnClassifier(sklearn.dummy.DummyClassifier())"
    )
    result = run([sys.executable, "-c", program])
    assert (result.returncode, result.stdout) == (0, "['cat']\n")


@pytest.mark.parametrize("rng", [Random(seed) for seed in range(10)])
def test_a_long_text_gives_the_tokens_of_its_parts(rng):
    english = analyzer_for("en")
    # Words on both sides of 8 and 16 bytes, many of which differ only at their ends.
    words = ["x" * size + end for size in range(20) for end in ("a", "b", "ing", "é")] + ["the", "C++", ",", "\n", "7"]
    parts = rng.choices(words, k=rng.randrange(400, 3000))
    expected = [token for part in parts for token in english.tokens(part)]
    tokens = english.tokens(" ".join(parts))
    assert list(tokens) == expected
    assert english.bag(tokens) == english.bag(expected)
    assert line_ends(tokens) == line_ends(expected)
    finder = PhraseFinder(["xa", "the xb", "c++ 7", expected[-1] + " more"])
    assert finder.find(tokens) == finder.find(expected)


def test_tokens_outlast_a_full_lexicon(monkeypatch):
    analyzer = Analyzer("en")
    text = "The goalkeepers saved 2 goals. " * 100
    before = analyzer.tokens(text)
    vocabulary = analyzer.vocabulary(before, 2)
    assert vocabulary == (["goalkeep", "save", "goal"], [100] * 3, {"goalkeep": 100, "goal": 100})
    monkeypatch.setattr("focuscrawl.pages.analyzer._LEXICON_BYTES", 0)
    assert list(analyzer.tokens(f"Other words. {text}"))[3:] == list(before)
    assert analyzer.vocabulary(before, 2) == vocabulary


def test_a_long_text_without_words_has_no_tokens():
    assert list(analyzer_for("en").tokens("-" * 5000)) == []
