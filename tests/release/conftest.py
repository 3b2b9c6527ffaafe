import json
import shutil
from pathlib import Path

import psycopg
import pytest
from release.generated_site import build_pages
from support import write_warc

import focuscrawl

FIXTURES = Path(__file__).parent / "format_1"


@pytest.fixture
def backend():
    """A test module overrides this to run on both databases."""
    return "sqlite"


@pytest.fixture
def fixture_directory(backend):
    return FIXTURES / backend


@pytest.fixture
def released_crawl(backend, fixture_directory, request):
    """Copy the released crawl to the directory `crawl`, with the word vectors and WARC file that it refers to."""
    shutil.copytree(fixture_directory / "crawl", "crawl")
    shutil.copytree(FIXTURES / "vectors", "vectors")
    write_warc(Path("web.warc.gz"), build_pages(2))
    if backend == "postgres":
        url = request.getfixturevalue("db")
        with psycopg.connect(url) as connection:
            connection.execute((fixture_directory / "dump.sql").read_bytes())
        focuscrawl.attach("crawl", url)


@pytest.fixture
def expected(fixture_directory):
    """What the release printed for that crawl."""
    return json.loads((fixture_directory / "expected.json").read_bytes())
