"""Text as the index sees it. Queries and snippets go through the same analyzers."""

import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache, reduce

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from focuscrawl.pages.languages import SNOWBALL, stop_words

MAX_WORD_BYTES = 130

# Chinese and Japanese have no spaces, so each character is indexed as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}][\xad\u0300-\u036f]*)+")

TITLE_PARTS = re.compile(r" (?:[-|\u2013\u2014\xb7»]|::) ")

_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_ASCII = bytes(range(128))
_FEW_CHARACTERS = 40


def _analyzer(tokenizer: Tokenizer, *filters: Filter) -> TextAnalyzer:
    return reduce(TextAnalyzerBuilder.filter, filters, TextAnalyzerBuilder(tokenizer)).build()


# Twice, since a few letters can be folded only in lower case.
_FOLDING = _analyzer(Tokenizer.simple(), *[Filter.ascii_fold(), Filter.lowercase()] * 2)


@lru_cache(maxsize=50_000)
def _folded(character: str) -> str:
    folded = "".join(_FOLDING.analyze(character)) or " "
    return f" {folded} " if _UNSPACED_CHARACTER.match(character) else folded


_FOLDED_ASCII = bytes.maketrans(_ASCII, "".join(map(_folded, _ASCII.decode())).encode())


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xad", "")


def prepared(text: str) -> str:
    """What is given to an analyzer in place of a text: its words between spaces, in lower case and without accents.

    tantivy's filters would do that for every word of every field. Here they are asked once for each character.

    >>> prepared("東京 Hy\\xadphen-Café")
    ' 東  京  hyphen cafe'
    """
    text = _composed(text)
    unusual = set(text.encode().translate(None, _ASCII).decode())
    changes = {character: folded for character in unusual if (folded := _folded(character)) != character}
    if len(changes) > _FEW_CHARACTERS:
        text = text.translate(str.maketrans(changes))
    else:
        for character, folded in changes.items():
            text = text.replace(character, folded)
    return text.encode().translate(_FOLDED_ASCII).decode()


class Wording:
    """Letter case and accents never count.

    >>> english = wording_for("en")
    >>> english.words("The Cafés"), english.stems("The Cafés"), english.content("The Cafés")
    (['the', 'cafes'], ['the', 'cafe'], ['cafe'])
    """

    def __init__(self, language: str) -> None:
        spaced = Tokenizer.whitespace(), Filter.remove_long(MAX_WORD_BYTES)
        stemmer = Filter.stemmer(SNOWBALL[language])
        self.plain, self.stemming = _analyzer(*spaced), _analyzer(*spaced, stemmer)
        self._content = self.stemming
        self._stopping: TextAnalyzer | None = None
        if language == "en":
            stop = Filter.custom_stopword([*stop_words("en"), "a", "i", "s", "t"])
            self._content = _analyzer(*spaced, stop, stemmer)
        else:
            with suppress(ValueError):  # tantivy has no stop words for Arabic or Romanian.
                self._stopping = _analyzer(Tokenizer.simple(), Filter.lowercase(), Filter.stopword(SNOWBALL[language]))
        self.stem = lru_cache(maxsize=50_000)(lambda word: " ".join(self.stems(word)))

    def words(self, text: str) -> list[str]:
        return self.plain.analyze(prepared(text))

    def stems(self, text: str) -> list[str]:
        return self.stemming.analyze(prepared(text))

    def content(self, text: str) -> list[str]:
        """The stems, less those of stop words."""
        if self._stopping:  # Its list has accents, so it goes first.
            text = " ".join(self._stopping.analyze(_composed(text)))
        return self._content.analyze(prepared(text))

    def title_keys(self, title: str) -> list[str]:
        """The ways in which a query may be this title, the closest first: as written, by its words, less a site's name.

        >>> wording_for("en").title_keys("C++ - Wiki")
        ['0 c++ - wiki', '1 c wiki', '2 c']
        """
        head, *site = TITLE_PARTS.split(title)
        forms = [title.casefold().split(), self.words(title), self.words(head) if site else []]
        return [f"{tier} {' '.join(form)}" for tier, form in enumerate(forms) if form]


wording_for = cache(Wording)
