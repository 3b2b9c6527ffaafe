"""Seeds, links and redirects that lead to another worker's site are sent there."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from isal import isal_zlib
from msgspec import Struct, msgpack, structs

from focuscrawl.crawl.linking import Bundle, Linking
from focuscrawl.frontier.leased_queue import LeasedQueue
from focuscrawl.pages.urls import site_of_url, url_key
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import Url
from focuscrawl.store.team import Team


class _Message(Struct, array_like=True):
    """Redirects and listings are each the id of a URL and the address that it leads to."""

    seeds: list[str] = []
    redirects: list[tuple[int, str]] = []
    listings: list[tuple[int, str]] = []
    bundles: list[Bundle] = []


_MESSAGES = msgpack.Decoder(_Message)


class Forwarding(Linking):
    _queue: LeasedQueue

    def open_post(self, ledger: Ledger, team: Team) -> None:
        self._ledger, self._team = ledger, team
        self._clear()

    def add_seeds(self, addresses: Sequence[str]) -> None:
        super().add_seeds([address for address in addresses if self._is_own(address)])
        for address in addresses:
            self._scope.sites.add(site_of_url(address))
            if not self._is_own(address):
                self._to(address).seeds.append(address)

    def add_redirect(self, source: Url, address: str, key: str) -> Url | None:
        if self._is_own(address):
            return super().add_redirect(source, address, key)
        self._to(address).redirects.append((source.id, address))
        return None

    def add_listing(self, source: Url, address: str) -> None:
        if self._is_own(address):
            super().add_listing(source, address)
        else:
            self._to(address).listings.append((source.id, address))

    def add_links(self, bundle: Bundle, *, reweigh: bool = False) -> list[int]:
        own = structs.replace(bundle, links=[])
        by_site: dict[str, Bundle] = defaultdict(lambda: structs.replace(bundle, links=[]))
        for each in bundle.links:
            site = site_of_url(each[2])
            (own if site in self._queue.sites else by_site[site]).links.append(each)
        for site, part in by_site.items():
            self._outbox[site, True].bundles.append(part)
        return super().add_links(own, reweigh=reweigh)

    def receive(self, mail: dict[int, bytes]) -> None:
        messages = [_MESSAGES.decode(isal_zlib.decompress(each)) for each in mail.values()]
        self._received += mail
        self._prefetch(bundle for message in messages for bundle in message.bundles)
        for message in messages:
            self.add_seeds(message.seeds)
            for source, address in message.redirects:
                if target := self.add_redirect(self._ledger.url(source), address, url_key(address)):
                    self._redirects[source] = target.id
            for source, address in message.listings:
                self.add_listing(self._ledger.url(source), address)
            for bundle in message.bundles:
                self._links[bundle.source] += self.add_links(bundle)

    def save(self) -> None:
        """In the transaction that stores the pages behind what is sent, and the effects of what was received."""
        self._team.acknowledge(self._received, self._links, self._redirects)
        self._team.send([(*to, isal_zlib.compress(msgpack.encode(each), 1)) for to, each in self._outbox.items()])
        self._clear()

    def _prefetch(self, bundles: Iterable[Bundle]) -> None:
        self._queue.look_up(list({each[2] for bundle in bundles for each in bundle.links}))

    def _clear(self) -> None:
        self._outbox: dict[tuple[str, bool], _Message] = defaultdict(_Message)
        self._received: list[int] = []
        self._links: dict[int, list[int]] = defaultdict(list)
        self._redirects: dict[int, int] = {}

    def _is_own(self, address: str) -> bool:
        return site_of_url(address) in self._queue.sites

    def _to(self, address: str) -> _Message:
        return self._outbox[site_of_url(address), False]
