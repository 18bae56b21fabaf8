"""What a Redis URL names: one server, Sentinels or a cluster. Settings use it, so no Django."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit

from redis.connection import parse_url

SCHEMES = tuple(
    f"{transport}{kind}"
    for kind in ("", "+sentinel", "+cluster")
    for transport in ("redis", "rediss")
)
_DEFAULT_PORTS = {"": 6379, "sentinel": 26379, "cluster": 6379}


class Address(NamedTuple):
    kind: str
    hosts: list[tuple[str, int]]
    # The name by which the Sentinels know the primary.
    service: str
    # For redis-py: the database, the password, TLS and whatever the query adds.
    options: dict[str, Any]
    sentinel_options: dict[str, Any]


def parse_address(url: str) -> Address:
    """Raises ValueError, which does not repeat the URL: that may hold a password."""
    parts = urlsplit(url)
    transport, _, kind = parts.scheme.partition("+")
    credentials, at, listed = parts.netloc.rpartition("@")
    service, database = "", parts.path.strip("/")
    if kind == "sentinel":
        service, _, database = database.partition("/")
        if not service:
            raise ValueError("must name the primary, as in redis+sentinel://h1,h2/name/0")
    if not (database or "0").isdigit() or (kind == "cluster" and int(database or 0)):
        raise ValueError("must end in the number of a database, which in a cluster is 0")
    try:
        each_host = [urlsplit(f"//{host}") for host in listed.split(",")]
        hosts = [(h.hostname or "localhost", h.port or _DEFAULT_PORTS[kind]) for h in each_host]
        plain = urlunsplit((transport, f"{credentials}{at}host", f"/{database}", parts.query, ""))
        options = dict(parse_url(plain))  # type: ignore[no-untyped-call]
    except ValueError:
        raise ValueError("has a port or an option that is not a number") from None
    if len(hosts) > 1 and not kind:
        raise ValueError("names several hosts, so it must say +sentinel or +cluster")
    del options["host"]
    options["ssl"] = options.pop("connection_class", None) is not None
    sentinel_options = {name: value for name, value in options.items() if name.startswith("ssl")}
    for name in ("username", "password"):
        sentinel_options[name] = options.pop(f"sentinel_{name}", None)
    return Address(kind, hosts, service, options, sentinel_options)
