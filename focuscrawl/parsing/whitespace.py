"""Whitespace normalization."""


def collapse_whitespace(text: str) -> str:
    """Replace each run of whitespace with one space, and strip both ends.

    >>> [collapse_whitespace(text) for text in (" a b ", "a  b", "a\\xa0b", "a\\u3000\\nb")]
    ['a b', 'a b', 'a b', 'a b']
    """
    # The space is the only printable whitespace. This test is several times faster than splitting a paragraph.
    if (text := text.strip()).isprintable() and "  " not in text:
        return text
    return " ".join(text.split())


def normalize_lines(text: str) -> str:
    """Return `text` with LF line ends, and without NULs, trailing whitespace or blank lines at either end.

    >>> normalize_lines("\\nif a:  \\r\\n    b\\n\\nc\\n")
    'if a:\\n    b\\n\\nc'
    """
    return "\n".join(map(str.rstrip, text.replace("\0", "").replace("\xa0", " ").splitlines())).strip("\n")
