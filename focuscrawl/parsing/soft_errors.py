"""Evidence in one document that it is an error page, a bot challenge or a placeholder for a script.

Each verdict needs little text of the page's own, and wording or markup that says what the page is.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from turbohtml import Document

from focuscrawl.parsing import notice_phrases as phrases
from focuscrawl.parsing.links import Link

MAX_NOTICE_CHARS = 3_000
"""A longer text is never examined. Most of a notice that long is the anchors of its links."""

ERROR_STATUS = re.compile(r"\s*[45]\d\d\b")

# Limits on the page's own text, by the strength of the other evidence. UTF-8 bytes weigh scripts more evenly.
_MAX_BYTES_FOR_ONE_SIGNAL, _MAX_BYTES_FOR_TWO_SIGNALS = 220, 400
MAX_BYTES_FOR_DECLARATION = 1_200
_MIN_PROSE_CHARS, _MAX_HEADING_CHARS, _MAX_NOTICE_SENTENCE_CHARS = 30, 100, 200
_LEADING_SENTENCE_COUNT = 3
_MAX_PLACEHOLDER_LINKS = 2

_TITLE_SEPARATOR = re.compile(r" [-\u2013\u2014\u00b7\u00bb] | ?(?:\||::) ?")
_SENTENCE_END = re.compile(r"(?<=[.!?\u2026])\s+|(?<=[\u3002\uff01\uff1f])")
_HEADING_TERM = re.compile(r"\d{3}|[^\W\d]+(?: [^\W\d]+)*")
_STATUS_META = 'meta[name$="status-code" i], meta[name="status" i], meta[http-equiv="status" i]'
# WordPress, Drupal, Magento and Next.js mark their not-found templates.
_ERROR_TEMPLATE = "body.error404, body.page-404, body.cms-noroute-index, body.cms-no-route, h1.next-error-h1"
# What only the interstitials of Cloudflare, DataDome, HUMAN, Imperva and Anubis contain.
_CHALLENGE_TEMPLATE = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-challenge-running, .cf-browser-verification, "
    '#px-captcha, #anubis_challenge, script[src*="/orchestrate/chl_page"], [src*="captcha-delivery.com/"], '
    'iframe[src*="_Incapsula_Resource"]'
)
_CAPTCHA = '[class*="captcha" i], [id*="captcha" i], [src*="captcha" i], [src*="challenge" i], .cf-turnstile'
_CHALLENGE_MECHANISM = 'script, form, iframe, meta[http-equiv="refresh" i]'
_USER_FORM = 'textarea:not([name*="captcha" i]), input[type="password" i], input[type="email" i]'


class NoticeEvidence:
    def __init__(self, document: Document, title: str, text: str, links: Sequence[Link]) -> None:
        self._document, self._title, self._text, self._links = document, title, text, links
        self._lines = [line.strip() for line in text.split("\n")]

    def is_soft_error(self) -> bool:
        if self._own_byte_count > MAX_BYTES_FOR_DECLARATION:
            return False
        if self._declares_error_status():
            return True
        heading = self._find_heading(phrases.ERROR_HEADING)
        if heading is None and len(self._text.encode(errors="replace")) <= _MAX_BYTES_FOR_ONE_SIGNAL:
            # A number that ends a title is more often a model name, as in "Peugeot - 404".
            headings = [*self._title_segments[:1], *self._lines[:1]]
            heading = next(filter(phrases.AMBIGUOUS_ERROR_HEADING.fullmatch, headings), None)
        has_heading = heading is not None and not self._is_subject(heading)
        return self._has_enough_signals(has_heading, self._has_leading_sentence(phrases.ERROR_SENTENCE))

    def is_challenge(self) -> bool:
        if self._own_byte_count > MAX_BYTES_FOR_DECLARATION or self._has_element(_USER_FORM):
            return False
        has_heading = self._find_heading(phrases.CHALLENGE_HEADING) is not None
        has_sentence = self._has_leading_sentence(phrases.CHALLENGE_SENTENCE) or bool(
            phrases.CHALLENGE_SENTENCE.search(self._title)
        )
        if self._has_element(_CHALLENGE_TEMPLATE):
            return has_heading or has_sentence or self._own_byte_count <= _MAX_BYTES_FOR_TWO_SIGNALS
        if not self._has_element(_CHALLENGE_MECHANISM):
            return has_heading and has_sentence and self._own_byte_count <= _MAX_BYTES_FOR_ONE_SIGNAL
        if has_heading and not has_sentence and not self._has_element(_CAPTCHA):
            return False
        return self._has_enough_signals(has_heading, has_sentence)

    def requires_javascript(self) -> bool:
        """Whether the document has a script, hardly a link, and no text but placeholders."""
        if len(self._links) > _MAX_PLACEHOLDER_LINKS:
            return False
        sentences = (sentence for sentence in self._sentences if any(map(str.isalnum, sentence)))
        is_placeholder = all(_is_notice_sentence(sentence, phrases.JAVASCRIPT_PLACEHOLDER) for sentence in sentences)
        return is_placeholder and self._has_element("script")

    @cached_property
    def _sentences(self) -> list[str]:
        return [sentence for line in self._lines for sentence in _SENTENCE_END.split(line) if sentence]

    @cached_property
    def _title_segments(self) -> list[str]:
        return _TITLE_SEPARATOR.split(self._title)

    @cached_property
    def _headings(self) -> list[str]:
        headings = [self._title, *self._title_segments, *self._sentences[:2]]
        return [heading for heading in headings if len(heading) <= _MAX_HEADING_CHARS]

    @cached_property
    def _own_sentences(self) -> list[str]:
        """The sentences that are not the title, an anchor, or the usual wording of a notice."""
        boilerplate = {self._title, *self._title_segments, *(link.anchor for link in self._links)}
        patterns = phrases.ERROR_SENTENCE, phrases.ERROR_ADVICE, phrases.CHALLENGE_SENTENCE
        sentences, char_count = [], 0
        for sentence in self._sentences:
            if sentence not in boilerplate and not _is_notice_sentence(sentence, *patterns):
                sentences.append(sentence)
                if (char_count := char_count + len(sentence)) > MAX_BYTES_FOR_DECLARATION:
                    break
        return sentences

    @cached_property
    def _own_byte_count(self) -> int:
        return len(" ".join(self._own_sentences).encode(errors="replace"))

    def _has_enough_signals(self, has_heading: bool, has_sentence: bool) -> bool:
        if has_heading and has_sentence:
            return self._own_byte_count <= _MAX_BYTES_FOR_TWO_SIGNALS
        return (has_heading or has_sentence) and self._own_byte_count <= _MAX_BYTES_FOR_ONE_SIGNAL

    def _find_heading(self, pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.fullmatch, self._headings), None)

    def _has_leading_sentence(self, pattern: re.Pattern[str]) -> bool:
        return any(_is_notice_sentence(sentence, pattern) for sentence in self._sentences[:_LEADING_SENTENCE_COUNT])

    def _is_subject(self, heading: str) -> bool:
        """Whether the page's own prose discusses `heading`, as the entry of a glossary does."""
        prose = " ".join(sentence for sentence in self._own_sentences if len(sentence) > _MIN_PROSE_CHARS).casefold()
        return any(term in prose for term in [*_HEADING_TERM.findall(heading.casefold()), "status code"])

    def _declares_error_status(self) -> bool:
        statuses = (element.attr("content") or "" for element in self._document.select(_STATUS_META))
        return any(map(ERROR_STATUS.match, statuses)) or self._has_element(_ERROR_TEMPLATE)

    def _has_element(self, selector: str) -> bool:
        return self._document.select_one(selector) is not None


def is_error_title(title: str) -> bool:
    """Whether a segment of `title` is as a whole an error phrase, or its first segment is a bare 404 or "Error"."""
    segments = _TITLE_SEPARATOR.split(title)
    has_phrase = any(map(phrases.ERROR_HEADING.fullmatch, segments))
    return has_phrase or bool(phrases.AMBIGUOUS_ERROR_HEADING.fullmatch(segments[0]))


def _is_notice_sentence(sentence: str, *patterns: re.Pattern[str]) -> bool:
    return len(sentence) <= _MAX_NOTICE_SENTENCE_CHARS and any(pattern.search(sentence) for pattern in patterns)
