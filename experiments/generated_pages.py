"""Small generated pages with exact labels, which the labelled sets of large commercial pages lack.

The phrases and the markup are model-written. The content is sampled from the lines that the caller gives.
"""

from collections.abc import Callable, Sequence
from html import escape
from random import Random

BOILERPLATE_ATTRIBUTE = "data-boilerplate"

_MENU_ITEMS = "Home|About|About us|Contact|News|Blog|Shop|Products|Forum|Docs|Help|Log in|Sign up|Search|Archive|FAQ"
_LEGAL_ITEMS = "Privacy|Privacy policy|Terms|Terms of use|Imprint|Sitemap|Cookies|Careers|Press|RSS|Accessibility"
_FOOTER_LINES = (
    "Copyright {year} {name}. All rights reserved.|© {year} {name}|© {year} {name} Ltd. Registered in England.|"
    "Powered by {name}|Text is available under a Creative Commons licence; further terms may apply.|{sentence}|{name}"
)
_NOTICES = (
    "We use cookies to improve your experience.|This site uses cookies. By continuing you agree to our privacy policy.|"
    "Subscribe to our newsletter for weekly updates.|Sign up now and get 10% off your first order."
)
_PAGE_INFORMATION = (
    ("noprint|tagline|no-print", "From {name}|From {name}, the free encyclopedia|{name}"),
    (
        "printfooter|print-only",
        'Retrieved from "<a href=/>http://wiki.example/index?revision={year}</a>"|Source: {link}',
    ),
    (
        "docInfo|lastmod|last-updated",
        "Last modified: {year}/03/09 17:15 by {name}|This page was last edited in {year}.",
    ),
    ("catlinks|tags", "<a href=/>Category</a>: <ul><li>{link}</ul>|Tags: {link}, {link}"),
    ("breadcrumb|breadcrumbs|crumbs", "{link} » {link} » {name}|You are here: {link} / {name}"),
    ("pager|navheader|docnav", "<a href=/>Prev</a> <a href=/>Up</a> <a href=/>Next</a>|Previous: {link} Next: {link}"),
)
_ADVERTISEMENT_NAMES = "ad|ads|advert|ad-slot|AdBanner|adsbygoogle|promo|sponsored|top_ad_2|advertisement"
# Headings give sections their ids, so content can have any name.
_MISLEADING_NAMES = (
    "search|navigation|related-work|advertising|comments|menu|footer|sidebar|sharing|cookies|social|login"
)


class PageGenerator:
    def __init__(self, lines: Sequence[str], rng: Random) -> None:
        self._rng = rng
        self._sentences = [escape(line) for line in lines if 25 < len(line) < 500 and line.endswith(".")]
        self._phrases = [escape(line) for line in lines if 3 < len(line) < 45 and not line.endswith(".")]

    def generate_page(self) -> str:
        """Return HTML in which every element that is not main content has `BOILERPLATE_ATTRIBUTE`."""
        rng, title = self._rng, self._sample_phrase()
        self._landmark_rate, self._name_rate = rng.choice([0, 0.5, 1, 1]), rng.choice([0, 0.5, 1])
        create_content = rng.choice(
            [self._create_article] * 2 + [self._create_index, self._create_product, self._create_thread]
        )
        content = self._maybe(0.8, lambda: f"<h1>{title}</h1>") + self._maybe(0.2, self._create_page_information)
        content += create_content() + "".join(self._maybe(0.15, self._create_page_information) for _ in range(2))
        for tag, name in (("article", "post"), ("main", "content")):
            if rng.random() < 0.6:
                content = self._wrap(tag, name, content)
        if rng.random() < 0.05:  # A streamed page arrives hidden, beside a placeholder that a script replaces.
            placeholder = self._choose("Loading...|Loading|Please wait…|Loading content")
            content = f"<main {BOILERPLATE_ATTRIBUTE}>{placeholder}</main><div hidden>{content}</div><script></script>"
        sidebar = self._maybe(0.3, self._create_sidebar)
        middle = content + sidebar if rng.random() < 0.6 else sidebar + content
        if rng.random() < 0.3:
            middle = f'<div class="{self._choose("page|content-sidebar-wrap|has-sidebar|container")}">{middle}</div>'
        before = self._maybe(0.15, self._create_notice) + self._maybe(0.7, self._create_header)
        after = self._maybe(0.7, self._create_footer) + self._maybe(0.1, self._create_notice)
        return f"<title>{title}</title>{before}{middle}{after}"

    def _create_article(self) -> str:
        parts = [self._create_paragraphs(3)]
        for _ in range(self._rng.randrange(5)):
            create_part = self._rng.choice(
                [self._create_section] * 3
                + [self._create_list, self._create_table, self._create_question]
                + [self._create_advertisement] * 2
                + [lambda: self._create_paragraphs(3)]
            )
            parts.append(create_part())
        return "".join(parts) + self._maybe(0.15, self._create_related_links)

    def _create_index(self) -> str:
        template = self._choose("<li>{link}|<li>{link}|<p>{link}</p>|<div><h3>{link}</h3><p>{sentence}</p></div>")
        groups = []
        for _ in range(self._rng.choice([1, 1, 2, 4])):
            items = self._repeat(
                15, lambda: template.format(link=self._create_link(), sentence=self._sample_sentence())
            )
            heading = self._maybe(0.5, lambda: f"<h2>{self._sample_phrase()}</h2>")
            groups.append(heading + (f"<ul>{items}</ul>" if template.startswith("<li>") else items))
        return self._maybe(0.5, lambda: self._create_paragraphs(2)) + "".join(groups)

    def _create_product(self) -> str:
        price = f"<p class=price>${self._rng.randrange(5, 900)}</p>"
        form = self._wrap("form", "cart", "<input><button>Add to cart</button>", is_boilerplate=True)
        parts = [
            price,
            self._maybe(0.5, lambda: form),
            self._create_paragraphs(2),
            self._maybe(0.6, self._create_table),
        ]
        return "".join(parts) + self._maybe(0.4, self._create_list) + self._maybe(0.3, self._create_related_links)

    def _create_thread(self) -> str:
        tag, name = self._choose("div|div|article|li"), self._choose("comment|comment|post|message|reply|answer")
        author = self._choose("|<div class=author>{}</div>|<b>{}</b>|<div class=meta><a href=/user>{}</a></div>")
        controls = self._maybe(
            0.5, lambda: self._wrap("div", "actions", "<a href=/reply>Reply</a>", is_boilerplate=True)
        )

        def create_post() -> str:
            body = author.format(self._sample_phrase().split()[0]) + self._create_paragraphs(2)
            return f"<{tag} class={name}>{body}{controls}</{tag}>"

        posts = create_post() + self._repeat(12, create_post)
        question = self._maybe(0.4, lambda: f"<div class=question>{self._create_paragraphs(2)}</div>")
        return question + (f"<div id=comments>{posts}</div>" if self._rng.random() < 0.4 else posts)

    def _create_section(self) -> str:
        name = self._choose(_MISLEADING_NAMES)
        content = f"<h2>{self._sample_phrase()}</h2>{self._create_paragraphs(2)}"
        return f"<section id={name}>{content}</section>" if self._rng.random() < 0.5 else content

    def _create_paragraphs(self, max_count: int) -> str:
        return self._repeat(max_count, lambda: f"<p>{self._sample_sentence()}</p>")

    def _create_list(self) -> str:
        create_item = self._rng.choice([self._sample_phrase, self._sample_sentence, self._create_link])
        return f"<ul>{self._repeat(5, lambda: f'<li>{create_item()}')}</ul>"

    def _create_table(self) -> str:
        create_cell, width = self._rng.choice([self._sample_phrase, self._create_link]), self._rng.randint(2, 5)
        return (
            f"<table>{self._repeat(5, lambda: '<tr>' + ''.join(f'<td>{create_cell()}' for _ in range(width)))}</table>"
        )

    def _create_question(self) -> str:
        button = f"<button aria-controls=answer>{self._sample_phrase()}?</button>"
        return f"<h3>{button}</h3><div id=answer hidden>{self._sample_sentence()}</div>"

    def _create_advertisement(self) -> str:
        link = self._rng.choice([self._create_link(), f"<a href=/buy>{self._choose('Buy|Shop|Try|Order|Get')}</a>"])
        content = (
            self._maybe(0.5, lambda: "<script></script>")
            + link
            + self._maybe(0.5, lambda: f" {self._sample_phrase()}.")
        )
        tag, name = self._choose("div|div|p|aside"), self._choose(_ADVERTISEMENT_NAMES)
        return f"<{tag} class={name} {BOILERPLATE_ATTRIBUTE}>{content}</{tag}>"

    def _create_related_links(self) -> str:
        heading, name = self._rng.choice(
            [("Related articles", "related"), ("You may also like", "recommended"), ("Share", "share")]
        )
        links = self._repeat(5, lambda: f"<li>{self._create_link()}")
        return f"<div class={name} {BOILERPLATE_ATTRIBUTE}><h3>{heading}</h3><ul>{links}</ul></div>"

    def _create_page_information(self) -> str:
        """Return a line that a wiki or a documentation generator puts beside the content of every page."""
        names, text = self._rng.choice(_PAGE_INFORMATION)
        values = {"name": self._sample_phrase(), "link": self._create_link(), "year": self._rng.randrange(1998, 2027)}
        attributes = f'class="{self._choose(names)}" {BOILERPLATE_ATTRIBUTE}'
        return f"<div {attributes}>{self._choose(text).format_map(values)}</div>"

    def _create_header(self) -> str:
        menu = self._wrap("nav", "menu", self._create_menu(_MENU_ITEMS), is_boilerplate=True)
        if self._rng.random() < 0.5:
            return menu
        name = self._choose("<a href=/>{}</a>|<div>{}</div>|<p>{}</p>").format(self._sample_phrase())
        return self._wrap("header", "header", name + menu, is_boilerplate=True)

    def _create_sidebar(self) -> str:
        links = f"<h3>{self._sample_phrase()}</h3><ul>{self._repeat(8, lambda: f'<li>{self._create_link()}')}</ul>"
        content = links + self._maybe(0.4, lambda: self._create_paragraphs(1))
        return self._wrap("aside", "sidebar", content, is_boilerplate=True, needs_mark=True)

    def _create_footer(self) -> str:
        values = {
            "year": self._rng.randrange(1998, 2027),
            "name": self._sample_phrase(),
            "sentence": self._sample_sentence(),
        }
        content = f"<p>{self._choose(_FOOTER_LINES).format_map(values)}</p>" + self._maybe(
            0.5, lambda: self._create_menu(_LEGAL_ITEMS)
        )
        return self._wrap("footer", "footer", content, is_boilerplate=True, needs_mark=True)

    def _create_notice(self) -> str:
        name = self._choose("cookie-banner|cookie-notice|consent|newsletter|popup")
        content = f"<p>{self._choose(_NOTICES)}</p><button>{self._choose('OK|Accept|Subscribe|Close')}</button>"
        return f"<div class={name} {BOILERPLATE_ATTRIBUTE}>{content}</div>"

    def _create_menu(self, items: str) -> str:
        links = [f"<a href=/>{item}</a>" for item in self._rng.sample(items.split("|"), self._rng.randint(1, 7))]
        return f"<ul><li>{'<li>'.join(links)}</ul>" if self._rng.random() < 0.5 else self._choose(" | · ").join(links)

    def _create_link(self) -> str:
        return f"<a href=/page>{self._sample_phrase()}</a>"

    def _wrap(
        self, tag: str, name: str, content: str, *, is_boilerplate: bool = False, needs_mark: bool = False
    ) -> str:
        """Put `content` in a `tag` or a `div`, with or without the class `name`. `needs_mark` requires one of them."""
        tag = tag if self._rng.random() < self._landmark_rate else "div"
        has_name = self._rng.random() < self._name_rate or (needs_mark and tag == "div")
        attributes = (f" class={name}" if has_name else "") + (f" {BOILERPLATE_ATTRIBUTE}" if is_boilerplate else "")
        return f"<{tag}{attributes}>{content}</{tag}>"

    def _sample_sentence(self) -> str:
        return self._rng.choice(self._sentences)

    def _sample_phrase(self) -> str:
        return self._rng.choice(self._phrases)

    def _choose(self, alternatives: str) -> str:
        return self._rng.choice(alternatives.split("|"))

    def _maybe(self, probability: float, create: Callable[[], str]) -> str:
        return create() if self._rng.random() < probability else ""

    def _repeat(self, max_count: int, create: Callable[[], str]) -> str:
        return "".join(create() for _ in range(self._rng.randint(1, max_count)))
