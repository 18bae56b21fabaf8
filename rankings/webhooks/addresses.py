"""Where a webhook may point. Whoever adds one must not gain a way into the server's network."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

import httpx

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not routed, though some releases of Python call most of it global.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def is_allowed(address: Address, also: Sequence[Network]) -> bool:
    """Whether the address is public, or in a network that the operator has allowed."""
    address = _carried_within(address) or address
    if any(address in network for network in also):
        return True
    if isinstance(address, IPv6Address):
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def _carried_within(address: Address) -> IPv4Address | None:
    """The IPv4 address to which an IPv6 one leads, if any."""
    if isinstance(address, IPv4Address):
        return None
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def clean_url(text: str) -> httpx.URL:
    """Parses a webhook's URL, or raises a ValueError that says what is wrong with it."""
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL as error:
        raise ValueError(f"This is not a URL: {error}") from None
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
        raise ValueError("Give a whole address, such as https://example.com/hooks/rostrum.")
    if url.userinfo:
        raise ValueError("Leave out the login: receivers check each message's signature instead.")
    return url
