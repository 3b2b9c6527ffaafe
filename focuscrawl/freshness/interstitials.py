"""Tell a new version of a page from an interstitial: a notice or sign-in page that a server sends in its place."""

import re
from hashlib import blake2b
from typing import Protocol

from focuscrawl.parsing import notice_phrases as phrases

_MAX_NOTICE_CHARS = 600
_SHINGLE_CHARS, _MAX_SHINGLES = 16, 64
_HEADING_SEPARATOR = re.compile(r" [-|·\u2013\u2014] |[.!:] ")
_REQUEST_DETAIL = re.compile(r"(?:^|\W)/|%2f|\b(?=[a-f-]{0,36}\d)[\da-f-]{12}|\d\d:\d\d:\d\d", re.I)


class Content(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str: ...


def is_short(page: Content) -> bool:
    return len(page.text) <= _MAX_NOTICE_CHARS


def is_replacement(old: Content, new: Content) -> bool:
    """Return whether `new` is no edit of `old`: by a sample of shingles, at most half the shorter text is in both."""
    if not old.text:
        return new.title != old.title
    if new.text == old.text:
        return False
    shorter, longer = sorted((new.text, old.text), key=len)
    starts = range(0, len(shorter), max(_SHINGLE_CHARS, len(shorter) // _MAX_SHINGLES))
    shingles = [shorter[start : start + _SHINGLE_CHARS] for start in starts]
    return 2 * sum(len(shingle) for shingle in shingles if shingle in longer) <= sum(map(len, shingles))


def compute_text_digest(page: Content) -> str:
    """Hash the text without the words that vary between requests for one notice: URLs, paths, IDs and times."""
    words = (word for word in page.text.split() if not _REQUEST_DETAIL.search(word))
    return blake2b(" ".join(words).encode(errors="replace"), digest_size=8).hexdigest()


def has_outage_wording(old: Content, new: Content) -> bool:
    """Return whether `new` is short and says that the site is down, in a phrase that `old` lacks."""
    return is_short(new) and _has_new_phrase(old, new, phrases.OUTAGE_HEADING, phrases.OUTAGE_SENTENCE)


def has_challenge_wording(old: Content, new: Content) -> bool:
    """Return whether `new` is short and says that it is checking for robots, in a phrase that `old` lacks."""
    return is_short(new) and _has_new_phrase(old, new, phrases.CHALLENGE_HEADING, phrases.CHALLENGE_SENTENCE)


def has_sign_in_wording(old: Content, new: Content) -> bool:
    """Return whether `new` asks the visitor to sign in, in a phrase that `old` lacks."""
    return _has_new_phrase(old, new, phrases.SIGN_IN_HEADING, phrases.SIGN_IN_SENTENCE if is_short(new) else None)


def has_not_found_wording(error_page: Content) -> bool:
    """Return whether a soft error stands for a 404, and not for a server error or a refusal."""
    return bool(phrases.NOT_FOUND.search(f"{error_page.title}\n{error_page.text[:_MAX_NOTICE_CHARS]}"))


def _has_new_phrase(old: Content, new: Content, heading: re.Pattern[str], sentence: re.Pattern[str] | None) -> bool:
    """`heading` must match a whole part of the title, or the whole first sentence. `sentence` may match anywhere."""

    def find_phrases(page: Content) -> set[str]:
        opening = page.text[:_MAX_NOTICE_CHARS]
        headings = _HEADING_SEPARATOR.split(page.title)
        if is_short(new):
            headings.append(_HEADING_SEPARATOR.split(opening.partition("\n")[0])[0])
        sentences = sentence.findall(f"{page.title}\n{opening}") if sentence else ()
        return {*filter(heading.fullmatch, headings), *sentences}

    return bool(find_phrases(new) - find_phrases(old))
