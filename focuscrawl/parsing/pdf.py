"""The text of a PDF file."""

import time
from contextlib import closing, suppress
from typing import Any, NamedTuple

from focuscrawl.parser_pool.worker import iterate_with_checkpoints, restart_limits
from focuscrawl.parsing.dates import parse_date
from focuscrawl.parsing.truncation import Truncation

MAX_PDF_PAGES = 10_000
MAX_PDF_CHARS = 20_000_000
MAX_PDF_CPU_SECONDS = 60


class PdfContent(NamedTuple):
    title: str
    text: str
    creation_date: str | None
    truncations: tuple[Truncation, ...]


def read_pdf(body: bytes) -> PdfContent:
    """Extract the pages up to the first limit reached. Raises ValueError if the file is damaged or encrypted."""
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(body)) as document:
            title, creation_date = map(document.get_metadata_value, ("Title", "CreationDate"))
            page_count, page_texts = len(document), _extract_pages(document)
    except pypdfium2.PdfiumError as error:
        raise ValueError(error) from None
    if page_count and not page_texts:
        raise ValueError("Every page of the PDF file is damaged")
    # PDFium marks a hyphen at a line's end with U+FFFE.
    text = "\n".join(page_texts).replace("\ufffe", "").encode(errors="replace").decode()
    restart_limits(len(body) + len(text))
    return PdfContent(
        title or text.lstrip().partition("\n")[0],
        text,
        parse_date(creation_date.removeprefix("D:")[:8]),
        (Truncation.PDF_PAGES,) if len(page_texts) < page_count else (),
    )


def _extract_pages(document: Any) -> list[str]:
    """Return the text of each page, skipping damaged ones."""
    from pypdfium2 import PdfiumError

    from focuscrawl.parsing.pdf_indentation import extract_indented_text

    page_texts: list[str] = []
    char_count, deadline = 0, time.process_time() + MAX_PDF_CPU_SECONDS
    for index in iterate_with_checkpoints(min(len(document), MAX_PDF_PAGES)):
        with suppress(PdfiumError), closing(document[index]) as page, closing(page.get_textpage()) as text_page:
            page_texts.append(extract_indented_text(text_page))
            char_count += len(page_texts[-1])
        if char_count >= MAX_PDF_CHARS or time.process_time() >= deadline:
            break
    return page_texts
