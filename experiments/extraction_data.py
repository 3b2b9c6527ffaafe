"""The labelled pages on which main-content extraction is fitted and measured, and their metrics."""

import gzip
import json
import re
import tomllib
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from focuscrawl.pages.urls import resolve, site_of_url
from focuscrawl.parsing.content_tree import build_content_tree
from focuscrawl.parsing.html import decode_body, parse_html
from focuscrawl.parsing.markup_normalization import normalize_markup
from focuscrawl.store.warc import Archive

FOLD_COUNT = 4
CONTENT_TYPE = "text/html; charset=utf-8"

_DOCUMENTATION_SITES = Path(__file__).parent / "data/documentation-sites.toml"
_PAGES_PER_SITE, _MAX_DOCUMENTATION_BYTES = 16, 100_000


class LabelledPage(NamedTuple):
    dataset: str
    page_type: str
    url: str
    body: bytes
    expected_text: str

    @property
    def site(self) -> str:
        return site_of_url(resolve(self.url) or "http://unknown/")

    @property
    def fold(self) -> int:
        """The cross-validation fold. All pages of a site share one."""
        return zlib.crc32(self.site.encode()) % FOLD_COUNT


def load_labelled_pages(data_directory: Path) -> list[LabelledPage]:
    pages = []
    for dataset, text_key in (("page_types", "main_content"), ("articles", "articleBody")):
        for line in (data_directory / dataset / "pages.jsonl").read_bytes().splitlines():
            record = json.loads(line)
            body = gzip.decompress((data_directory / dataset / record["file"]).read_bytes())
            page_type = record.get("page_type", "article")
            pages.append(LabelledPage(dataset, page_type, record["url"] or "", body, record[text_key]))
    manuals = data_directory / "webs/manuals"
    archive = Archive([manuals])
    for line in gzip.decompress((manuals / "main_text.jsonl.gz").read_bytes()).splitlines():
        record = json.loads(line)
        response = archive.get(record["url"])
        assert response is not None
        pages.append(LabelledPage("manuals", "documentation", record["url"], response.body, record["text"]))
    return pages


def load_documentation_pages(root: Path) -> list[LabelledPage]:
    """Return a sample of each site in `data/documentation-sites.toml`, whose packages are unpacked under `root`."""
    pages = []
    for package, site in tomllib.loads(_DOCUMENTATION_SITES.read_text()).items():
        paths = [path for path in sorted((root / "usr/share").glob(site["pages"])) if path.is_file()]
        paths = [path for path in paths if path.stat().st_size < _MAX_DOCUMENTATION_BYTES]
        if not paths:
            raise SystemExit(f"{root} lacks the pages of {package}. Unpack that Debian package there with dpkg -x.")
        for path in Random(package).sample(paths, min(len(paths), _PAGES_PER_SITE)):
            body = decode_body(path.read_bytes(), "").encode()
            if text := select_text(body, site.get("content", "body"), site.get("boilerplate", "script")):
                pages.append(
                    LabelledPage(
                        "debian", package, f"http://{package.replace('.', '')}.example/{path.name}", body, text
                    )
                )
    return pages


def select_text(body: bytes, content_selector: str, boilerplate_selector: str) -> str:
    """Return the text of the first match of `content_selector`, less the matches of `boilerplate_selector`."""
    document = parse_html(body, CONTENT_TYPE)
    normalize_markup(document)
    content = document.remove(boilerplate_selector).select_one(content_selector)
    return "\n".join(build_content_tree(content).texts) if content else ""


def split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def count_shingles(words: Sequence[str], size: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[start : start + size]) for start in range(max(1, len(words) - size + 1)) if words)


def compute_f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score_page(page: LabelledPage, text: str) -> tuple[float, float]:
    """Return the precision and recall of `text`: over lower-case words on `page_types`, else over 4-word shingles."""
    if page.dataset == "page_types":
        actual, expected = (count_shingles(split_words(each.lower()), 1) for each in (text, page.expected_text))
    else:
        actual, expected = (count_shingles(split_words(each), 4) for each in (text, page.expected_text))
    if not expected:
        return float(not actual), 1.0
    shared_count = (actual & expected).total()
    return shared_count / max(1, actual.total()), shared_count / max(1, expected.total())


def format_scores(pages: Sequence[LabelledPage], texts: Sequence[str]) -> str:
    """Return one line for each dataset, with the metric that its authors use."""
    lines = []
    for dataset in dict.fromkeys(page.dataset for page in pages):
        scored = [
            (page, *score_page(page, text)) for page, text in zip(pages, texts, strict=True) if page.dataset == dataset
        ]
        precision, recall = fmean(row[1] for row in scored), fmean(row[2] for row in scored)
        line = f"{dataset} ({len(scored)} pages): precision {precision:.3f}, recall {recall:.3f}, "
        if dataset == "page_types":
            line += f"F1 {fmean(compute_f1(*row[1:]) for row in scored):.3f}, "
            line += f"{sum(row[2] < 0.2 for row in scored)} keep under a fifth;"
            for page_type in sorted({row[0].page_type for row in scored}):
                line += (
                    f" {page_type} {fmean(compute_f1(*row[1:]) for row in scored if row[0].page_type == page_type):.3f}"
                )
        else:
            line += (
                f"F1 {compute_f1(precision, recall):.3f}, {fmean(row[2] < 0.9 for row in scored):.1%} lose over a tenth"
            )
        lines.append(line)
    return "\n".join(lines)
