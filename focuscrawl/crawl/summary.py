"""A crawl's status in words: why it stopped, and what to do next."""

from itertools import islice

from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.status import Phase, Status

_COMMONEST = 5


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(status: Status) -> str:
    found = f"{count(status.pages, 'page')} fetched, {status.relevant:,} relevant ({status.harvest:.0%})"
    by_topic = ", ".join(f"{name} {pages:,}" for name, pages in status.topics.items())
    return f"{found}: {by_topic}." if len(status.topics) > 1 else f"{found}."


def describe_truncations(status: Status) -> dict[str, int]:
    """Return `status.truncations` keyed by description instead of code."""
    return {Truncation(code).description: url_count for code, url_count in status.truncations.items()}


def losses(status: Status) -> list[str]:
    """A line for each way in which URLs and pages were lost, with its commonest causes."""
    lines = []
    for heading, counts, form in (
        ("Not fetched", status.problems, "{count:,} {name}"),
        ("Fetched, but not counted", status.notes, "{name} ({count:,})"),
        ("Truncated", describe_truncations(status), "{name} ({count:,})"),
        ("Pages that need JavaScript are on", status.needs_javascript, "{name} ({count:,})"),
    ):
        shown = [form.format(name=name, count=times) for name, times in islice(counts.items(), _COMMONEST)]
        more = ["and more: see 'focuscrawl status'"] * (len(counts) > _COMMONEST)
        lines += [f"{heading}: {'; '.join(shown + more)}."] * bool(counts)
    return lines


def outlook(status: Status) -> str:
    queued = count(status.queued, "URL")
    resume = "Run the same command to resume."
    match status.state:
        case Phase.RUNNING:
            return f"Running, toward {count(status.max_pages, 'page')}, with {queued} queued."
        case Phase.PAUSED:
            return f"Paused, with {queued} queued."
        case Phase.BUDGET:
            more = f" To go on, run the same command with a higher --max-pages; {queued} queued." * bool(status.queued)
            return f"Stopped: the budget of {count(status.max_pages, 'page')} is spent.{more}"
        case Phase.REQUESTS | Phase.DISK:
            return (
                f"Stopped: --{status.state} is reached. To go on, raise it and run the same command; {queued} queued."
            )
        case Phase.TIME:
            return f"Stopped: --max-time is up, with {queued} queued. {resume}"
        case Phase.DISK_FULL:
            return f"Stopped: the disk is nearly full. Free some space and run the same command; {queued} queued."
        case Phase.OFFLINE:
            return (
                f"Stopped: nothing answers, so the network seems to be down. {resume} Nothing is lost; {queued} queued."
            )
        case Phase.EXHAUSTED if status.queued:
            return (
                f"Stopped: the hosts that are left cannot be crawled now. Run the same command later; {queued} queued."
            )
        case Phase.EXHAUSTED:
            return "Stopped: no links are left to follow. To go on, run the same command with more seeds."
        case Phase.WAITING:
            return f"Stopped: the hosts ask for a wait of over an hour. Run the same command later; {queued} queued."
        case Phase.NO_SEED:
            causes = "; ".join(islice(status.problems, _COMMONEST)) or "no page came back"
            return (
                f"No seed could be fetched: {causes}. Give other seeds, or run the same command once that is put right."
            )
        case Phase.INTERRUPTED | Phase.STOPPED:
            return f"Stopped on request, with {queued} queued. {resume}"
        case Phase.KILLED:
            return f"Ended abruptly, with {queued} queued. Every committed page is safe. {resume}"


def span(seconds: float) -> str:
    """
    >>> [span(seconds) for seconds in (0.2, 100, 7_200, 400_000)]
    ['0 seconds', '100 seconds', '2 hours', '5 days']
    """
    units = {"day": 86_400, "hour": 3_600, "minute": 60}
    unit, size = next(((unit, size) for unit, size in units.items() if seconds >= 2 * size), ("second", 1))
    return count(round(seconds / size), unit)


def freshness(status: Status) -> str:
    if status.freshness is None or status.age is None:
        return ""
    return f"Estimated freshness: {status.freshness:.0%} of pages are up to date; their mean age is {span(status.age)}."


def cycle_outcome(status: Status) -> str:
    cycle = status.last_cycle
    assert cycle
    unsure = cycle.visited - cycle.unchanged - cycle.changed - cycle.gone
    return (
        f"Refresh of {cycle.started_at[:19]}Z: {count(cycle.visited, 'page')} visited, {cycle.changed:,} changed, "
        f"{cycle.gone:,} gone{f', {unsure:,} not confirmed' * bool(unsure)}; {cycle.new:,} new."
    )


def has_failed(status: Status) -> bool:
    cut_short = status.state in (Phase.OFFLINE, Phase.DISK_FULL)
    return cut_short or (not status.pages and status.state in (Phase.NO_SEED, Phase.WAITING))
