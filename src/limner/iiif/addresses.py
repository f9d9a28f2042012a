"""Which addresses a request may go to.

Public addresses are open to all. A private one is open only to a request whose *access* lists that
server: the URL that the user typed, and whatever a private server says about its own images.
"""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

Address = IPv4Address | IPv6Address

# The access of a manifest on the user's own disk: any private server, but no link-local one,
# where cloud machines are handed their credentials.
OWN_NETWORK = "*"
_CARRYING_IPV4 = tuple(map(IPv6Network, ("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
_IPV6_INTERNET = IPv6Network("2000::/3")
_LOCAL_DOMAINS = ("arpa", "corp", "home", "internal", "lan", "local", "localdomain", "localhost")


def resolve(host: str, port: int) -> list[Address]:
    """The addresses of a host, in the order in which to try them."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [ip_address(text) for text in dict.fromkeys(entry[4][0] for entry in found)]


def is_local_name(host: str) -> bool:
    """Whether a name can only be that of a machine on a private network."""
    _, dot, domain = host.rstrip(".").rpartition(".")
    return not dot or domain in _LOCAL_DOMAINS or not domain[:1].isalpha()


def server_name(host: str | Address, port: int) -> str:
    """A server as an access list names it. The web's two usual ports count as one server."""
    return str(host) if port in (80, 443) else f"{host}:{port}"


def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    routed = isinstance(address, IPv4Address) or address in _IPV6_INTERNET
    return routed and address.is_global and not address.is_multicast


def may_reach(host: str, address: Address, port: int, access: Collection[str]) -> bool:
    return (
        is_public(address)
        or server_name(host, port) in access
        or server_name(address, port) in access
        or (OWN_NETWORK in access and not _unwrapped(address).is_link_local)
    )


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 address stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _CARRYING_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or address
