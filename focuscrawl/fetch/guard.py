"""Refusing private addresses at the moment of connecting, when a name's real addresses are known."""

from collections.abc import Sequence
from typing import Any

from twisted.internet.interfaces import IAddress, IHostnameResolver, IResolutionReceiver
from upa_url import URL
from zope.interface import implementer

from focuscrawl.frontier.scope import Scope


@implementer(IHostnameResolver)
class AddressGuard:
    """Wraps the reactor's resolver. Twisted connects only to the addresses that this passes on."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._resolver: Any = None
        self.proxies: set[tuple[str, int]] = set()
        self.refused: set[tuple[str, int]] = set()

    def install(self) -> None:
        from twisted.internet import reactor

        self._resolver = reactor.installNameResolver(self)

    def remove(self) -> None:
        from twisted.internet import reactor

        if self._resolver:
            reactor.installNameResolver(self._resolver)

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Sequence[type[IAddress]] | None = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        # Twisted passes international names decoded; the scope knows them as they stand in a URL.
        target = URL(f"http://{hostName}/").hostname if not hostName.isascii() else hostName, portNumber
        if target not in self.proxies:
            resolutionReceiver = _FilteringReceiver(resolutionReceiver, self, target)
        return self._resolver.resolveHostName(
            resolutionReceiver, hostName, portNumber, addressTypes, transportSemantics
        )


@implementer(IResolutionReceiver)
class _FilteringReceiver:
    def __init__(self, receiver: Any, guard: AddressGuard, target: tuple[str, int]) -> None:
        self._receiver, self._guard, self._target = receiver, guard, target

    def resolutionBegan(self, resolutionInProgress: Any) -> None:
        self._receiver.resolutionBegan(resolutionInProgress)

    def addressResolved(self, address: Any) -> None:
        if self._guard.scope.allows_connection(*self._target, address.host):
            self._receiver.addressResolved(address)
        else:
            self._guard.refused.add(self._target)

    def resolutionComplete(self) -> None:
        self._receiver.resolutionComplete()
