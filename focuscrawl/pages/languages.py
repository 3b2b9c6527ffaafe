"""The languages that topics can be in: their stemmers, stop words and ordinary word frequencies."""

import gzip
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Any

from msgspec import msgpack
from resiliparse.parse.lang import detect_fast, supported_langs

from focuscrawl.errors import FocusError, choices

UNKNOWN = "und"

SNOWBALL = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
_ALIASES = {name: code for code, name in SNOWBALL.items()} | {"nb": "no", "nn": "no"}

# Function words only: "bill", "fire" and "system" name topics.
_ENGLISH_STOP_WORDS = """
    about above across after again against all almost along already also although always am among an and
    another any anyone anything are aren around as at be because been before being below between both but by
    can cannot could couldn did didn do does doesn doing don down during each either else even ever every
    few for from further had hadn has hasn have haven having he hence her here hers herself him himself his
    how however if in into is isn it its itself just less ll many may me might more most much must my myself
    neither never no nor not now of off often on once one only onto or other others our ours ourselves out
    over own per perhaps quite rather re same several shall she should shouldn since so some someone
    something still such than that the their theirs them themselves then there therefore these they this
    those though through thus to too toward towards under until up upon us ve very via was wasn we were
    weren what whatever when where whereas whether which while who whom whose why will with within without
    would wouldn yet you your yours yourself
"""
# Past this rank, a language's commonest words begin to include nouns that could name a topic.
_STOP_WORD_RANK = 60
# The last letters of every suffix that the English stemmer knows. Most names have none, and need not go through it.
_ENGLISH_ENDING = re.compile(r"(?:[esy]|ed|ing|[ltc]i|ogi|[aul]l|[ae]nt|ism|ion|er|tor|ic)$")
_IMPORTING = Lock()
_DETECTABLE = frozenset(supported_langs())
_DETECTION_CHARS = 800
_SHORTEST_TO_DETECT = 25
# By resiliparse's measure, a sample of prose lies about 300 from its language.
_FAR = 450
_SURE, _SURE_ENOUGH_TO_OVERRULE = 0.5, 0.9


def _code(name: str) -> str:
    primary = name.strip().lower().replace("_", "-").partition("-")[0]
    return _ALIASES.get(primary, primary)


def stemmer_language(name: str) -> str:
    """The ISO 639-1 code of a language that has a stemmer, from its code or its English name."""
    if _code(name) not in SNOWBALL:
        raise FocusError(f"There is no stemmer for language {name!r}. {choices(name, SNOWBALL.values())}")
    return _code(name)


def page_language(name: str) -> str:
    """The ISO 639-1 code of a language that pages can be detected to be in."""
    if _code(name) not in _DETECTABLE:
        raise FocusError(f"Unknown language {name!r}. Give a two-letter ISO 639-1 code, such as en or de.")
    return _code(name)


def detect_language(text: str, declared: str = "") -> str:
    """The language of a text, or "und". Templates often declare the wrong one, so a clear text overrules them."""
    declared = _code(declared) if _code(declared) in _DETECTABLE else UNKNOWN
    sample = text[:_DETECTION_CHARS]
    if len(sample) < _SHORTEST_TO_DETECT:
        return declared
    if plain := _plain_language(text, declared):
        return plain
    try:
        language, confidence = _identifier().classify(sample)
    except OSError:  # It unpacks its model into a temporary file, and that disk may be full.
        return declared
    return language if confidence >= (_SURE if declared == UNKNOWN else _SURE_ENOUGH_TO_OVERRULE) else declared


def _plain_language(text: str, declared: str) -> str | None:
    """resiliparse errs on short texts and kindred languages, but it is quick and needs no loading."""
    guess, distance = detect_fast(text[:_DETECTION_CHARS])
    if declared == UNKNOWN:
        return guess if guess == "en" and distance < _FAR else None
    return declared if guess == declared or detect_fast(text[: 5 * _DETECTION_CHARS])[0] == declared else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_DETECTABLE.intersection(identifier.labels) - {"la"})  # Lists of names pass for Latin.
    return identifier


def word_frequencies(language: str) -> dict[str, float]:
    """The share of ordinary text that each word makes up, commonest first, down to one in a million."""
    # wordfreq takes longer to import than its file takes to read. After a header, each list is a centibel rarer.
    _, *lists = msgpack.decode(gzip.decompress(_frequency_file(language).read_bytes()))
    return {word: 10 ** (-centibels / 100) for centibels, words in enumerate(lists) for word in words}


def stemming_files(language: str) -> list[Path]:
    """Those that decide the stems of the words in `word_frequencies`."""
    return [_frequency_file(language), _folder_of("nltk") / "stem" / "snowball.py", Path(__file__)]


def _frequency_file(language: str) -> Path:
    return _folder_of("wordfreq") / "data" / f"small_{'nb' if language == 'no' else language}.msgpack.gz"


def stop_words(language: str) -> list[str]:
    if language == "en":
        return _ENGLISH_STOP_WORDS.split()
    return list(word_frequencies(language))[:_STOP_WORD_RANK]


def stemmer(language: str) -> Callable[[str], str]:
    """For words in lower case, without apostrophes."""
    with _IMPORTING:
        stem: Callable[[str], str] = _snowball()(SNOWBALL[language]).stem
    if language != "en":
        return stem
    return lambda word: stem(word) if _ENGLISH_ENDING.search(word[-3:]) else word


@cache
def _snowball() -> Any:
    """NLTK's stemmer class, without the 1.5 seconds that NLTK spends importing all else that it has or can use."""
    if "nltk" in sys.modules:
        return import_module("nltk.stem.snowball").SnowballStemmer
    # Empty packages stand in for those whose __init__ does that. The stemmers import its stop words, but need none.
    folder = _folder_of("nltk")
    for name in ("nltk", "nltk.stem", "nltk.corpus"):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(__path__=[str(folder.joinpath(*name.split(".")[1:]))], stopwords=None)
    try:
        return import_module("nltk.stem.snowball").SnowballStemmer
    finally:
        # A program that imports NLTK itself must get a whole one, so forget this copy.
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent
