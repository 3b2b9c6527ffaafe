"""The module paths, spider arguments, settings and stats that the released manual shows."""

import json
from importlib.util import find_spec
from pathlib import Path

from release import documented_names as names
from release import generated_site as pages
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader
from support import command, run, write_warc

OWN_PROJECT = 'SPIDER_MODULES = ["focuscrawl.spiders"]\nCOMMANDS_MODULE = "focuscrawl.fetch.commands"\n'


def run_spider(settings_module, arguments, *flags):
    argument_flags = [f"-a{name}={value}" for name, value in arguments.items() if value is not None]
    scrapy_command = command("crawl", "focus", *argument_flags, *flags, module="scrapy")
    result = run(scrapy_command, SCRAPY_SETTINGS_MODULE=settings_module)
    assert result.returncode == 0, result.stderr
    return result


def test_master_graphs_module_can_be_run():
    assert find_spec("focuscrawl.master_graphs.__main__")


def test_spider_sets_the_documented_defaults():
    settings = Settings()
    settings.setmodule("focuscrawl.settings")
    SpiderLoader.from_settings(settings).load("focus").update_settings(settings)
    assert {name: settings[name] for name in names.SCRAPY_DEFAULTS} == names.SCRAPY_DEFAULTS


def test_spider_accepts_every_crawl_option_and_yields_the_export_fields():
    write_warc(Path("web.warc.gz"), pages.build_pages(1))
    Path("seeds.txt").write_text(pages.ORIGINAL_URL)
    Path("terms.txt").write_text("battery\npanel\n")
    run_spider("focuscrawl.settings", names.CRAWL_OPTIONS | {"topic": "terms.txt"}, "-o", "pages.jsonl")
    item = json.loads(Path("pages.jsonl").read_bytes().splitlines()[0])
    assert set(names.EXPORT_FIELDS.split()) <= item.keys()


def test_spider_applies_the_documented_settings_in_another_project(site):
    Path("own_settings.py").write_text(OWN_PROJECT)
    site.serve("/robots.txt", "User-agent: robotsname\nDisallow: /disallowed")
    site.serve("/", pages.render_page("Home", pages.ON_TOPIC, ["/disallowed", "/missing", "/depth-1"]))
    site.serve("/depth-1", pages.render_page("Recipe", pages.OFF_TOPIC, ["/depth-2"]))
    settings = {
        "DOWNLOAD_DELAY": 0.2,
        "CONCURRENT_REQUESTS": 2,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "DEPTH_LIMIT": 1,
        "USER_AGENT": "OwnBot/1.0",
        "ROBOTSTXT_USER_AGENT": "robotsname",
        "ROBOTSTXT_OBEY": False,
        "DEFAULT_REQUEST_HEADERS": '{"X-Team": "solar", "X-Api-Key": "key"}',
    }
    arguments = {"keywords": pages.KEYWORDS, "seed": site.url("/"), "out": "out"}
    result = run_spider("own_settings", arguments, *(f"-s{name}={value}" for name, value in settings.items()))
    assert sorted(site.requested) == ["/", "/depth-1", "/missing", "/robots.txt"]
    assert min(site.gaps()) >= 0.2
    expected_headers = {"User-Agent": "OwnBot/1.0", "X-Team": "solar", "X-Api-Key": "key"}
    assert expected_headers.items() <= site.log[-1].headers.items()
    assert [name for name in names.SCRAPY_STATS.split() if f"'{name}" not in result.stderr] == []
