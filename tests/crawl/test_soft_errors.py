import pytest
from generated_pages import create_prose
from support import HTML, ON_TOPIC, html, typed

from focuscrawl import read_pages, status
from focuscrawl.pages.response import Response

ORIGIN = "http://a.test"
NAMES = ["oak", "ash", "elm", "yew", "fir", "box"]
# Icelandic, for which there are no phrases.
NOTICE = f"Því miður er ekkert hér. {ON_TOPIC}"


def create_site(pages, home_text="Welcome."):
    return {f"{ORIGIN}/": html(home_text, list(pages))} | {ORIGIN + path: page for path, page in pages.items()}


def create_not_found_response(path, body):
    return Response(ORIGIN + path, 404, HTML, body.encode())


def read_notes():
    return {page.url.removeprefix(ORIGIN): page.note for page in read_pages("out", everything=True) if page.note}


def test_soft_error_and_challenge_are_excluded_and_counted(replay):
    challenge = html(f"Verifying you are human. {ON_TOPIC}", title="Just a moment...", head="<script></script>")
    result = replay(create_site({"/a": html(ON_TOPIC, title="404 Not Found"), "/b": challenge}))
    assert (result.relevant, result.notes) == (0, {"an error page": 1, "a bot challenge": 1})


@pytest.mark.parametrize(
    ("headers", "expected_note"),
    [({"cf_mitigated": "challenge"}, "a bot challenge"), ({"Status": "404 Not Found"}, "an error page")],
)
def test_header_excludes_a_short_page_but_not_an_article(replay, headers, expected_note):
    bodies = {"/short": html(NOTICE), "/article": html(create_prose(1))}
    replay(create_site({path: typed(ORIGIN + path, "text/html", body, **headers) for path, body in bodies.items()}))
    assert read_notes() == {"/short": expected_note}


def test_page_with_the_text_of_the_real_404_response_is_a_soft_error(replay):
    def render_notice(path):
        return html(f"{NOTICE} {path}", title="Sólarfréttir", head=f"<script>log('{path * 2}')</script>")

    pages = create_site({"/oak": render_notice("/oak"), "/ash": html(ON_TOPIC, title="Sólarfréttir")})
    replay(pages | {f"{ORIGIN}/robots.txt": create_not_found_response("/robots.txt", render_notice("/robots.txt"))})
    assert read_notes() == {"/oak": "an error page"}


def test_real_page_that_is_also_sent_with_status_404_is_kept(replay):
    pages = create_site({"/oak": create_not_found_response("/oak", html(ON_TOPIC)), "/oak/": html(ON_TOPIC)})
    pages[f"{ORIGIN}/robots.txt"] = create_not_found_response("/robots.txt", pages[f"{ORIGIN}/"])
    replay(pages, strategy="bfs")
    assert (read_notes(), status("out").pages) == ({}, 2)


@pytest.mark.parametrize("first_run_pages", [2, 9])
@pytest.mark.parametrize(("text", "name_count"), [(NOTICE, 6), (NOTICE + " /{}", 3), (NOTICE + " (404)", 3)])
def test_short_page_at_many_unrelated_urls_is_a_soft_error(replay, text, name_count, first_run_pages):
    pages = create_site({f"/{name}": html(text.format(name)) for name in NAMES[:name_count]})
    replay(pages, max_pages=first_run_pages)
    result = replay(pages, max_pages=9)
    assert (result.relevant, result.notes) == (0, {"an error page": name_count})


@pytest.mark.parametrize("paths", [["/contact", "/kontakt", "/about/us"], [f"/{name}/contact" for name in NAMES]])
def test_short_page_with_aliases_is_kept(replay, paths):
    result = replay(create_site(dict.fromkeys(paths, html(ON_TOPIC))))
    assert (result.relevant, result.notes) == (1, {"a duplicate": len(paths) - 1})


@pytest.mark.parametrize(("name_count", "expected_notes"), [(2, {}), (3, {"an error page": 3})])
def test_error_title_excludes_longer_pages_only_if_several_urls_share_it(replay, name_count, expected_notes):
    pages = {f"/{name}": html(create_prose(name, 60), title="Page not found") for name in NAMES[:name_count]}
    assert replay(create_site(pages)).notes == expected_notes


def test_home_page_that_answers_unknown_urls_is_kept(replay):
    home = html(ON_TOPIC, [f"http://b.test/{name}" for name in NAMES])
    urls = [f"{ORIGIN}/", *(f"{ORIGIN}/{name}" for name in NAMES)]
    hub = html("Links.", urls)
    replay({"http://hub.test/": hub} | dict.fromkeys(urls, home), strategy="bfs")
    assert [page.url for page in read_pages("out")] == [f"{ORIGIN}/"]
