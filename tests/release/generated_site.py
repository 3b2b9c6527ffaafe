"""The pages from which the format-1 fixtures were crawled. After a change here, run `make_fixtures` again."""

import copy
from random import Random

from support import typed

KEYWORDS = "solar power, inverter, battery, panel"
SHOP = "http://shop.example"
CALENDAR = "http://calendar.example"
ARCHIVE = "http://archive.example"

EDITED_URL = f"{SHOP}/products/1"
RETIRED_URL = f"{SHOP}/products/2"
NOT_FOUND_ONCE_URL = f"{SHOP}/products/3"
NEWLY_LINKED_URL = f"{SHOP}/products/new"
DUPLICATE_URL, ORIGINAL_URL = f"{SHOP}/print/0", f"{SHOP}/products/0"
POSITIVE_LABEL_URL, NEGATIVE_LABEL_URL = f"{SHOP}/recipe", f"{SHOP}/products/4"
QUEUED_URL = f"{ARCHIVE}/south/29"
# No page links to the probe. Its two links differ only in their directory.
PROBE_URL = f"{ARCHIVE}/probe"
ON_TOPIC_DIRECTORY_URL, OFF_TOPIC_DIRECTORY_URL = f"{ARCHIVE}/north/900", f"{ARCHIVE}/south/900"

ON_TOPIC = (
    "Solar power is stored in a battery, and the inverter turns what each panel makes into current. "
    "A photovoltaic roof in full sunlight needs no other supply, and the photovoltaic cells last for decades."
)
OFF_TOPIC = "The recipe calls for garlic and butter, and it is ready when the onions have softened."


def generate_words(key):
    """Return 30 pseudo-words that depend only on `key`."""
    rng = Random(key)
    return " ".join("".join(rng.choices("bdgkpqvxz", k=6)) for _ in range(30))


def render_page(title, text, hrefs=(), head=""):
    links = "".join(f'<p><a href="{href}">more</a></p>' for href in hrefs)
    return f"<!doctype html><html lang=en><title>{title}</title>{head}<main><p>{text}</p>{links}</main>"


def render_product(number, extra_text=""):
    head = (
        f'<meta name="keywords" content="roof, model {number}">'
        f'<meta property="article:published_time" content="2024-03-{10 + number}">'
    )
    text = f'{ON_TOPIC} Größe – {generate_words(number)} <span class="price">${100 + number}.50</span> {extra_text}'
    return render_page(f"Inverter {number}", text, head=head)


def build_pages(version):
    """Return a response for each URL. Version 1 was crawled, and version 2 refreshed."""
    shop_hrefs = [*(f"/products/{number}" for number in range(5)), "/recipe", "/moved", "/noindex", "/private", "/404"]
    archive_hrefs = [f"/{directory}/{number}" for number in range(30) for directory in ("south", "north")]
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{SHOP}/products/5</loc>'
    pages = {
        f"{SHOP}/": render_page("Shop", ON_TOPIC, shop_hrefs + ([NEWLY_LINKED_URL] if version > 1 else [])),
        f"{SHOP}/robots.txt": typed(
            f"{SHOP}/robots.txt", "text/plain", f"User-agent: *\nDisallow: /private\nSitemap: {SHOP}/sitemap.xml"
        ),
        f"{SHOP}/sitemap.xml": typed(
            f"{SHOP}/sitemap.xml", "application/xml", f"{sitemap}<lastmod>2024-03-15</lastmod></url></urlset>"
        ),
        **{f"{SHOP}/products/{number}": render_product(number) for number in range(6)},
        NEWLY_LINKED_URL: render_product(6),
        DUPLICATE_URL: render_product(0),
        POSITIVE_LABEL_URL: render_page("Recipe", f"{OFF_TOPIC} {generate_words('recipe')}", [DUPLICATE_URL]),
        f"{SHOP}/moved": build_response(f"{SHOP}/moved", 301, Location="/notes.txt"),
        f"{SHOP}/notes.txt": typed(f"{SHOP}/notes.txt", "text/plain", f"{ON_TOPIC} {generate_words('notes')}"),
        f"{SHOP}/noindex": render_page("Draft", ON_TOPIC, head='<meta name="robots" content="noindex">'),
        f"{SHOP}/404": build_response(f"{SHOP}/404", 404),
        f"{ARCHIVE}/": render_page("Archive", f"{ON_TOPIC} {generate_words('archive')}", archive_hrefs),
        PROBE_URL: render_page("Probe", generate_words("probe"), [OFF_TOPIC_DIRECTORY_URL, ON_TOPIC_DIRECTORY_URL]),
    }
    for href in [*archive_hrefs, "/north/900", "/south/900"]:
        text = ON_TOPIC if href.startswith("/north") else OFF_TOPIC
        pages[ARCHIVE + href] = render_page("Entry", f"{text} {generate_words(href)}")
    for day in range(30):
        text = f"No events are planned. {generate_words('calendar')}"
        pages[f"{CALENDAR}/?day={day}"] = render_page("Calendar", text, [f"/?day={day + 1}"])
    if version > 1:
        pages[EDITED_URL] = render_product(1, "The warranty covers hailstorms.")
        pages[RETIRED_URL] = build_response(RETIRED_URL, 410)
        pages[NOT_FOUND_ONCE_URL] = build_response(NOT_FOUND_ONCE_URL, 404)
    return pages


def build_response(url, status, **headers):
    return copy.replace(typed(url, "text/html", "", **headers), status=status)
