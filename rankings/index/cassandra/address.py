"""What CASSANDRA_URL names. Settings use it, so it imports neither Django nor the driver."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

SCHEMES = "cassandra", "cassandras"

_KEYSPACE = re.compile(r"\w{1,48}", re.ASCII)
_OPTIONS = "datacenter", "ssl_ca_certs", "timeout"


class Address(NamedTuple):
    hosts: list[str]
    port: int
    keyspace: str
    username: str
    password: str
    tls: bool
    ssl_ca_certs: str | None
    # The one whose nodes are asked. If empty, that of the first host to answer.
    datacenter: str
    # In seconds: for one statement, and for a request's wait until Cassandra has caught up.
    timeout: float


def parse_address(url: str) -> Address:
    """Raises ValueError, which does not repeat the URL: that may hold a password."""
    try:
        parts = urlsplit(url)
        nodes = [urlsplit(f"//{each}") for each in parts.netloc.rpartition("@")[2].split(",")]
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        ports = {node.port for node in nodes if node.port} or {9042}
        timeout = float(options.get("timeout", 2))
    except ValueError:
        raise ValueError("has a port or a timeout that is not a number") from None
    hosts, keyspace = [node.hostname or "" for node in nodes], parts.path.strip("/")
    tls = parts.scheme == "cassandras"
    if not (all(hosts) and _KEYSPACE.fullmatch(keyspace)):
        raise ValueError("must name hosts and a keyspace, as in cassandra://h1,h2/rostrum")
    if len(ports) > 1:
        raise ValueError("must have one port for all its hosts")
    if options.keys() - _OPTIONS:
        raise ValueError(f"takes only the options {', '.join(_OPTIONS)}")
    if not 0 < timeout <= 600:
        raise ValueError("must have a timeout above 0 and of at most 600 seconds")
    if "ssl_ca_certs" in options and not tls:
        raise ValueError("has ssl_ca_certs, so it must start with cassandras://")
    return Address(
        hosts,
        ports.pop(),
        keyspace,
        unquote(parts.username or ""),
        unquote(parts.password or ""),
        tls,
        options.get("ssl_ca_certs"),
        options.get("datacenter", ""),
        timeout,
    )
