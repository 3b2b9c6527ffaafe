"""The query language, from text to a tree. docs/search.md defines it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from focuscrawl.errors import FocusError, choices

MAX_QUERY_CHARS = 10_000
MAX_NESTING = 40

_QUOTES = str.maketrans("“”„\0", '""" ')
_OPERATOR = re.compile(r'(AND|OR|NOT|&&|\|\|)(?![^\s()"])')
_OPERATOR_WORD = re.compile(r"\b(?:AND|OR|NOT)\b")
_FIELD = re.compile(r"([^\W\d]\w*):(?![:/])")
_SIGN = re.compile(r'[+-](?=[\w("])')
_PHRASE = re.compile(r'"([^"]*)"(?:~(\d{1,3}))?')
_RANGE = re.compile(r"[\[{][^\]}]*[\]}]?")
_WORD = re.compile(r"[^\s()]+(?:\([^\s()]*\)[^\s()]*)*")
_FUZZY = re.compile(r"(.*\w)~(\w*)")
_PREFIX = re.compile(r"([^*]*\w)\*")
_SPACE = re.compile(r"\s*")
_SHOWN_AROUND = 25


class QueryError(FocusError):
    """`start` and `end` mark the part of the query that is at fault."""

    def __init__(self, query: str, start: int, end: int, problem: str, remedy: str) -> None:
        before, after = query[:start][-_SHOWN_AROUND:], query[end:][:_SHOWN_AROUND]
        marked = f"{before}>>{query[start:end][: 2 * _SHOWN_AROUND]}<<{after}"
        super().__init__(f"{problem}, at character {start + 1} of the query: {' '.join(marked.split())}  {remedy}")
        self.start, self.end = start, end


class Form(Enum):
    WORD = auto()
    PHRASE = auto()
    PREFIX = auto()
    FUZZY = auto()
    ANYTHING = auto()


@dataclass(frozen=True, slots=True)
class Leaf:
    """`distance` is a fuzzy word's edits or a phrase's slop. A range is a WORD, which its field reads."""

    form: Form
    text: str
    field: str | None = None
    distance: int = 0
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Not:
    operand: Node


@dataclass(frozen=True, slots=True)
class AnyOf:
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Run:
    """Clauses side by side, or joined by AND. `loose` are the words that stand with no operator."""

    required: tuple[Node, ...] = ()
    loose: tuple[Leaf, ...] = ()


type Node = Leaf | Not | AnyOf | Run


def plain(query: str) -> Run:
    """Ordinary language, in which nothing is an operator."""
    _check_length(query)
    return Run(loose=tuple(Leaf(Form.WORD, found[0], None, 0, *found.span()) for found in re.finditer(r"\S+", query)))


def parse(query: str, fields: Collection[str]) -> Run:
    """Raises QueryError, except for a question with no AND, OR or NOT, whose stray marks are punctuation."""
    _check_length(query)
    parser = _Parser(query, fields)
    try:
        return parser.run(None, 0)
    except QueryError:
        if query.rstrip().endswith("?") and not _OPERATOR_WORD.search(query):
            return plain(query)
        raise


def _check_length(query: str) -> None:
    if len(query) > MAX_QUERY_CHARS:
        raise FocusError(f"The query is over the limit of {MAX_QUERY_CHARS:,} characters. Shorten it, or use --like.")


class _Parser:
    """NOT binds tightest, then AND, then OR, then standing side by side."""

    def __init__(self, query: str, fields: Collection[str]) -> None:
        self._query, self._text, self._fields = query, query.translate(_QUOTES), fields
        self._at, self._has_operator = 0, bool(_OPERATOR_WORD.search(query))

    def run(self, field: str | None, depth: int) -> Run:
        required: list[Node] = []
        loose: list[Leaf] = []
        while self._skip_space() and not (depth and self._text[self._at] == ")"):
            if self._text[self._at] == ")":
                # As in "1) first" or ":)", unless the query is plainly a formula.
                if self._has_operator:
                    raise self._error(self._at, self._at + 1, "This bracket closes nothing", "Remove it.")
                self._at += 1
                continue
            node = self._either(field, depth)
            if isinstance(node, Leaf) and node.field == field and node.form is not Form.PHRASE:
                loose.append(node)
            elif isinstance(node, Run) and not node.required and all(each.field == field for each in node.loose):
                loose += node.loose
            else:
                required.append(node)
        return Run(tuple(required), tuple(loose))

    def _either(self, field: str | None, depth: int) -> Node:
        operands = [self._both(field, depth)]
        while self._take_operator("OR", "||"):
            operands.append(self._both(field, depth))
        return AnyOf(tuple(operands)) if len(operands) > 1 else operands[0]

    def _both(self, field: str | None, depth: int) -> Node:
        operands = [self._clause(field, depth)]
        while self._take_operator("AND", "&&"):
            operands.append(self._clause(field, depth))
        return Run(tuple(operands)) if len(operands) > 1 else operands[0]

    def _clause(self, field: str | None, depth: int, nots: int = 0) -> Node:
        start = self._at
        if depth + nots > MAX_NESTING:
            raise self._error(start, start + 1, f"The query is nested over {MAX_NESTING} deep", "Simplify it.")
        if self._take_operator("NOT"):
            return Not(self._clause(field, depth, nots + 1))
        if found := self._match(_OPERATOR):
            raise self._error(*found.span(), f"{found[0]} has nothing before it", "Add a word, or use lower case.")
        sign = None if field and self._text[start : start + 2].lstrip("+-").isdigit() else self._match(_SIGN)
        node = self._value(self._field() or field, depth)
        return node if not sign else Not(node) if sign[0] == "-" else Run((node,))

    def _field(self) -> str | None:
        found = _FIELD.match(self._text, self._at)
        if not found:
            return None
        name, rest = found[1].lower(), self._text[found.end() :]
        has_value = bool(rest) and not rest[0].isspace() and rest[0] != ")"
        if name in self._fields and has_value:
            self._at = found.end()
            return name
        if found[1] == name and name in self._fields:
            raise self._error(*found.span(), f"{found[0]} has no value", "Write one right after the colon.")
        if found[1] == name and has_value:
            remedy = f"{choices(name, self._fields)} To search for the words, put them in quotes."
            raise self._error(*found.span(), f"There is no field {name}", remedy)
        return None

    def _value(self, field: str | None, depth: int) -> Node:
        start = self._at
        if self._text[start] == "(":
            self._at += 1
            inside = self.run(field, depth + 1)
            if not self._skip_space():
                raise self._error(start, start + 1, "This bracket is never closed", "Add a ).")
            self._at += 1
            return inside
        if self._text[start] == '"':
            if not (found := self._match(_PHRASE)):
                raise self._error(start, start + 1, "This quote is never closed", 'Add a ".')
            return Leaf(Form.PHRASE, found[1], field, int(found[2] or 0), start, self._at)
        found = (self._match(_RANGE) if field else None) or self._match(_WORD)
        assert found
        return self._word(Leaf(Form.WORD, found[0], field, 0, start, self._at))

    def _word(self, leaf: Leaf) -> Leaf:
        if leaf.text == "*" and (leaf.field or not self._text[: leaf.start].strip()):
            return replace(leaf, form=Form.ANYTHING)
        if re.fullmatch(r"\*\w+", leaf.text):
            raise self._error(leaf.start, leaf.start + 1, "A * can only end a word", "Remove it, or try word~2.")
        if found := _PREFIX.fullmatch(leaf.text):
            return replace(leaf, form=Form.PREFIX, text=found[1])
        if (found := _FUZZY.fullmatch(leaf.text)) and leaf.field != "url":
            if found[2] not in ("", "1", "2"):
                problem = "A fuzzy word takes 1 or 2 edits"
                raise self._error(leaf.start + found.end(1), leaf.end, problem, "Write ~1 or ~2.")
            return replace(leaf, form=Form.FUZZY, text=found[1], distance=int(found[2] or 1))
        return leaf

    def _take_operator(self, *names: str) -> bool:
        self._skip_space()
        found = _OPERATOR.match(self._text, self._at)
        if not found or found[0] not in names:
            return False
        self._at = found.end()
        if not self._skip_space() or self._text[self._at] == ")":
            raise self._error(*found.span(), f"{found[0]} has nothing after it", "Add a word, or use lower case.")
        return True

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

    def _skip_space(self) -> bool:
        """Whether anything is left."""
        self._match(_SPACE)
        return self._at < len(self._text)

    def _error(self, start: int, end: int, problem: str, remedy: str) -> QueryError:
        return QueryError(self._query, start, end, problem, remedy)
