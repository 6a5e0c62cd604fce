"""Where a webhook may go. The address that was checked is the one connected to, so a name cannot change between."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

from django.conf import settings
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

PORTS = {"http": 80, "https": 443}
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")
# Not public, though some releases of Python say so. The second is a cloud's own service address.
ALSO_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class NotAllowed(Exception):
    pass


class Destination(NamedTuple):
    url: Url
    host: str
    port: int
    addresses: list[str]


def destination_of(text: str) -> Destination:
    """It looks the name up, and makes no connection. Raises `NotAllowed`, or `OSError` for a name that is not found."""
    try:
        url = parse_url(text)
    except LocationParseError:
        url = Url()
    if url.scheme not in PORTS or not url.host or url.auth or url.port == 0:
        raise NotAllowed("Give an http or https URL, with no user or password in it.")
    host, port = url.host.strip("[]"), url.port or PORTS[url.scheme]
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise NotAllowed("That is no host name.") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in addresses:
        if not _is_allowed(ip_address(address)):
            raise NotAllowed(f"{address} is an internal address. To allow it, add it to SEAMDESK_WEBHOOK_NETWORKS.")
    return Destination(url, host, port, addresses)


def _is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if isinstance(address, IPv6Address):
        carried = (
            IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else address.ipv4_mapped or address.sixtofour
        )
        return _is_allowed(carried) if carried else address.is_global and address in GLOBAL_UNICAST
    return address.is_global and not address.is_multicast and not any(address in net for net in ALSO_INTERNAL)
