"""The quality and CPU cost of main-content extraction: python experiments/main_text.py DATA

It needs the extra `bench`. The shipped classifier was fitted on `page_types` and `articles`, so for held-out figures
on those run `fit_block_classifier.py --cross-validate`.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import trafilatura
from extraction_data import CONTENT_TYPE, LabelledPage, format_scores, load_labelled_pages
from threadpoolctl import threadpool_limits

from focuscrawl.parsing.page import parse_page

EXTRACTORS: dict[str, Callable[[LabelledPage], str]] = {
    "focuscrawl": lambda page: parse_page(page.url or "http://unknown.example/", page.body, CONTENT_TYPE).text,
    "trafilatura": lambda page: trafilatura.extract(page.body.decode(errors="replace")) or "",
}


def main(data_directory: Path) -> None:
    pages = load_labelled_pages(data_directory)
    texts: dict[str, list[str]] = {name: [] for name in EXTRACTORS}
    cpu_seconds = dict.fromkeys(EXTRACTORS, 0.0)
    # The extractors take turns in batches, so that both meet the same load and each keeps its caches warm.
    for start in range(0, len(pages), 50):
        for name, extract_text in EXTRACTORS.items():
            for page in pages[start : start + 50]:
                start_time = time.process_time()
                texts[name].append(extract_text(page))
                if page.dataset == "page_types":
                    cpu_seconds[name] += time.process_time() - start_time
    page_count = Counter(page.dataset for page in pages)["page_types"]
    for name, seconds in cpu_seconds.items():
        ratio = seconds / cpu_seconds["trafilatura"]
        print(f"{name}: {1000 * seconds / page_count:.2f} ms of CPU a page of page_types ({ratio:.3f} times)")
        print(format_scores(pages, texts[name]), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1):  # As in the parser's worker processes.
        main(Path(sys.argv[1]))
