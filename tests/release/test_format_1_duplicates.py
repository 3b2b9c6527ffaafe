"""Pages that the release stored are still the originals of their copies."""

from pathlib import Path

import pytest
from release import generated_site as pages
from support import write_warc

import focuscrawl
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder

pytestmark = pytest.mark.usefixtures("released_crawl")


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


@pytest.mark.parametrize("has_other_text", [False, True])
def test_resume_detects_a_copy_of_a_stored_page_but_not_a_similar_page(has_other_text):
    if has_other_text:  # As if the release had extracted nothing of what today's parser does.
        with Folder("crawl", Access.WRITE) as store:
            store.db.exec_driver_sql("UPDATE pages SET text = 'Inverter'")
            store.db.exec_driver_sql("DELETE FROM marks")
            store.db.commit()
    copy_url, similar_url = f"{pages.SHOP}/offers/today/0", f"{pages.SHOP}/offers/today/1"
    product = pages.render_product(0)
    new_pages = {copy_url: product, similar_url: product.replace("$100.50", "$90.50")}
    write_warc(Path("web.warc.gz"), pages.build_pages(2) | new_pages)
    focuscrawl.run_crawl(out="crawl", replay="web.warc.gz", seed=list(new_pages), max_pages=55)
    originals = {page.url: page.duplicate_of for page in focuscrawl.read_pages("crawl", everything=True)}
    assert (originals[copy_url], originals[similar_url]) == (pages.ORIGINAL_URL, None)
