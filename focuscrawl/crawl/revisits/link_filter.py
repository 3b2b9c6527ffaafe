"""Which links a refresh cycle follows. `index` is a link's position in `reading.links`."""

from focuscrawl.pages.urls import site_of_url
from focuscrawl.topics.reading import Reading


def is_followed_from_stored_page(reading: Reading, index: int, *, has_page_changed: bool) -> bool:
    """An advertisement's link is new on each visit. It is external, outside the main text and off topic."""
    is_in_new_text = has_page_changed and reading.links[index].main
    return is_in_new_text or _is_internal(reading, index) or _is_on_topic(reading, index)


def is_followed_from_new_page(reading: Reading, index: int) -> bool:
    return _is_internal(reading, index) and _is_on_topic(reading, index)


def _is_internal(reading: Reading, index: int) -> bool:
    return site_of_url(reading.keys[index]) == site_of_url(reading.url)


def _is_on_topic(reading: Reading, index: int) -> bool:
    link_views = (view.links[index] for view in reading.topics)
    return any(link.url.terms or link.anchor.terms or link.context.terms for link in link_views)
