"""How much may be asked of a host, of a site's hosts together, and of the whole web."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from focuscrawl.frontier.health import Health
from focuscrawl.frontier.rate import Rate
from focuscrawl.frontier.robots import Rules
from focuscrawl.store.records import Host

WEAK = ""
"""The group of all hosts that are slow or failing. Any other group is a site."""

# With no delay, a host gets one more request in flight for each few pages that it has served. Early pages
# change the ranking most, so requests sent before they arrive are often wasted.
_PAGES_PER_SLOT = 3
_HOSTS_WORTH_A_SITE = 2


@dataclass(frozen=True, slots=True)
class Pace:
    """`waits` is false in replay, where no server needs sparing."""

    delay: float
    per_host: int
    agent: str
    waits: bool = True
    concurrency: int = 16
    rate: Rate = field(default_factory=lambda: Rate(None))
    pages_per_host: int | None = None


class Courtesy:
    """`next_start` is when the total rate allows another request."""

    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self.health: dict[int, Health] = defaultdict(Health)
        self.next_start = 0.0
        self._by_host: Counter[int] = Counter()
        self._by_group: Counter[str] = Counter()
        self._in_flight = 0
        self._site_starts: dict[str, float] = {}
        self._rules: dict[tuple[int, str], Rules] = {}

    def gap(self, host: Host) -> float:
        if not self.pace.waits:
            return 0.0
        return max([self.pace.delay, *(self.rules(host, scheme).delay for scheme in host.robots)])

    def rules(self, host: Host, scheme: str) -> Rules:
        if (host.id, scheme) not in self._rules:
            self._rules[host.id, scheme] = Rules(host.robots[scheme][0], self.pace.agent)
        return self._rules[host.id, scheme]

    def set_robots(self, host: Host, scheme: str, text: str, now: float) -> None:
        host.robots[scheme] = text, now
        self._rules.pop((host.id, scheme), None)

    def forget(self, host_ids: Container[int]) -> None:
        self._rules = {key: rules for key, rules in self._rules.items() if key[0] not in host_ids}

    def is_busy(self, host: Host) -> bool:
        return bool(self._by_host[host.id])

    def has_room(self, host: Host) -> bool:
        if not (in_flight := self._by_host[host.id]):
            return True
        slots = min(self.pace.per_host, 1 + host.pages // _PAGES_PER_SLOT)
        if self.pace.pages_per_host:
            slots = min(slots, self.pace.pages_per_host - host.pages)
        return in_flight < slots and not self.gap(host) and not self.health[host.id].is_weak

    def site_ready_at(self, host: Host) -> float:
        return self._site_starts.get(host.site, 0.0)

    def groups(self, host: Host) -> tuple[str, ...]:
        return (host.site, WEAK) if self.health[host.id].is_weak else (host.site,)

    def crowded_group(self, host: Host) -> str | None:
        """One of its groups that holds half of all slots, and so would idle the others if it stalled."""
        half = max(1, self.pace.concurrency // 2)
        return next((group for group in self.groups(host) if self._by_group[group] >= half), None)

    def is_alone(self, group: str) -> bool:
        return self._by_group[group] == self._in_flight

    def start(self, host: Host, now: float) -> tuple[str, ...]:
        """Returns the groups that the request counts in, for `end`."""
        groups = self.groups(host)
        self._by_host[host.id] += 1
        self._by_group.update(groups)
        self._in_flight += 1
        if self.pace.waits:
            self._site_starts[host.site] = now + self.pace.delay / _HOSTS_WORTH_A_SITE
            self.next_start = now + self.pace.rate.gap(now)
        return groups

    def end(self, host: Host, groups: tuple[str, ...]) -> None:
        self._by_host[host.id] -= 1
        self._by_group.subtract(groups)
        self._in_flight -= 1
