import pytest
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from focuscrawl.search.wording import wording_for

ALPHABETS = "".join(map(chr, [*range(0xC0, 0x180), *range(0x410, 0x450)]))


@pytest.mark.parametrize("text", ["İzmir’s Straße—ŒUVRE_2, ½", " ".join(ALPHABETS), ALPHABETS[::9], "a" * 200 + " b"])
def test_words_are_those_of_tantivys_own_filters(text):
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(130))
    analyzer = builder.filter(Filter.ascii_fold()).filter(Filter.lowercase()).build()
    assert wording_for("en").words(text) == analyzer.analyze(text)


def test_stop_words_are_known_with_their_accents():
    assert wording_for("de").content("Über die Bäume") == ["baum"]
