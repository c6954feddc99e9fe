"""Which addresses a stranger's file may send us to: those of the public internet."""

import ipaddress
import socket
from collections.abc import Callable, Iterable
from typing import Any

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ipaddress.ip_network("::/96")


def is_public(address: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        if ip in _NAT64 or ip in _IPV4_COMPATIBLE:
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def addresses_of(host: str) -> list[str]:
    """Empty for a name that is unknown here. A proxy may know it all the same."""
    try:
        return [str(ipaddress.ip_address(host))]
    except ValueError:
        pass
    try:
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def private_address(host: str, look_up: Callable[[str], Iterable[str]] = addresses_of) -> str | None:
    """One of the host's addresses that is not public, if it has any. No connection is opened."""
    return next((address for address in look_up(host) if not is_public(address)), None)


def peer_watch(host: str, refusal: Callable[[str], Exception]) -> Callable[[str, dict[str, Any]], None]:
    """A `trace` callback for httpx, which stops a request before it is sent to a peer that is not public.

    Connecting looks the name up anew, and that answer could differ from the one that was vetted.
    """
    is_direct = False  # as against through the user's own proxy

    def trace(event: str, facts: dict[str, Any]) -> None:
        nonlocal is_direct
        if event == "connection.connect_tcp.started":
            is_direct = facts["host"] == host
        elif event == "connection.connect_tcp.complete" and is_direct:
            stream = facts["return_value"]
            if not is_public(peer := stream.get_extra_info("server_addr")[0]):
                stream.close()
                raise refusal(peer)

    return trace
