import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support import KEYWORDS, ON_TOPIC, distinct, html, wait_until

import focuscrawl

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
TRAP = "<img src=/seen onerror=alert(1)><script>alert(2)</script>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture
def page():
    """It fails the test if it logs an error, runs an alert, or asks any server but the first for anything."""
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        page, hosts = browser.new_page(), set()
        page.faults = []
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("dialog", lambda dialog: page.faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        yield page
        assert (page.faults, len(hosts)) == ([], 1)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def test_start_watch_mark_search_and_export(serve, page, site):
    site.serve_tree(3_000, pause=0.4)
    escaped = TRAP.replace("<", "&lt;")
    seed = site.serve("/", html(distinct(f"😀 {escaped} A walrus. {ON_TOPIC}", "home"), {"/0": escaped}, escaped))
    page.goto(serve())
    page.locator("[name=keywords]").fill(KEYWORDS)
    page.locator("[name=seeds]").fill(seed)
    page.locator("[name=max_pages]").fill("12")
    page.locator("[name=delay]").fill("0")
    button(page, "Start crawling").click()

    phase = page.locator("#phase")
    expect(phase).to_have_text("Budget spent")
    expect(page.locator(".map circle")).to_have_count(12)
    expect(page.get_by_text("estimated; mean age")).to_be_visible()
    page.get_by_label("Budget, in pages").fill("2900")
    button(page, "Set budget").click()
    for control, result in {"Pause": "Paused", "Resume": "Running", "Stop": "Stopped"}.items():
        button(page, control).click()
        expect(phase).to_have_text(result)
    button(page, "Block").click()
    expect(button(page, "Unblock")).to_be_visible()

    page.keyboard.press("2")
    expect(page.locator(".why")).to_contain_text("Why it was chosen")
    for key, marks in (("y", 1), ("n", 2), ("u", 1)):
        page.keyboard.press(key)
        expect(page.get_by_label("Clear the mark")).to_have_count(marks)
    assert [each.mark for each in focuscrawl.Review("out").marks()] == [True]
    page.get_by_label("Threshold").fill("0.3")
    button(page, "Apply").click()
    expect(button(page, "Apply")).to_have_count(0)
    assert focuscrawl.Review("out").preview().threshold == 0.3

    page.keyboard.press("3")
    page.get_by_label("Weight of battery").fill("0.25")
    button(page, "Apply changes").click()
    expect(page.locator("#toast")).to_contain_text("Judging")
    wait_until(lambda: ("battery", 0.25) in [(term.label, term.weight) for term in focuscrawl.view_topic("out").terms])
    expect(phase).to_have_text("Stopped")
    focuscrawl.index("out")  # The page's own search would not wait for the index.

    page.keyboard.press("/")
    page.get_by_label("Query").fill("walrsu")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="walrus", exact=True).click()
    expect(page.locator(".hit mark")).to_have_text("walrus")
    expect(page.locator(".hit h2")).to_have_text(TRAP)
    button(page, "Stored text").click()
    expect(page.locator("dialog .stored")).to_contain_text(TRAP)
    page.keyboard.press("Escape")
    page.get_by_label("Query").fill("battery garlic")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pages")).to_contain_text("Page 2")
    page.locator(".facets").get_by_role("link", name="solar power").click()
    expect(page.locator(".results")).to_contain_text(f"{focuscrawl.status('out').relevant} hits")

    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_label("Download JSON Lines").click()
    exported = [json.loads(line)["url"] for line in Path(download.value.path()).read_text().splitlines()]
    assert exported == [each.url for each in focuscrawl.read_pages("out")] != []
    assert "/seen" not in site.requested

    page.set_viewport_size({"width": 360, "height": 700})
    for view, content in {"Watch": ".map", "Review": ".why", "Topic": ".term", "Search": ".help"}.items():
        page.get_by_role("link", name=view, exact=True).click()
        page.wait_for_selector(content)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_public_page_searches_and_tells_a_mistake(searcher, serve, page):
    searcher({"1": {"url": "javascript:alert(1)", "title": TRAP, "text": "A walrus."}, "2": "A walrus and a seal."})
    page.goto(serve("--public", "--include", "added"))
    page.get_by_label("Query").fill("walrus")
    page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_have_count(2)
    expect(page.locator("a[href^=javascript]")).to_have_count(0)
    page.get_by_role("link", name="More like this").first.click()
    expect(page.locator(".hit")).to_have_count(1)
    assert page.faults == []
    page.get_by_label("Query").fill("walrus AND")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("AND has nothing after it")
    assert "400" in page.faults.pop()
