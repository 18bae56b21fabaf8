"""Reads a Kafka URL. It imports no client, since Kafka is an extra."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

SCHEMES = "kafka", "kafkas"

_HOST = r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?"
_URL = re.compile(
    r"(?P<scheme>kafkas?)://(?:(?P<user>[^:/?@]+):(?P<password>[^/?]*)@)?"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<topic>[^?]*))?(?:\?(?P<query>.*))?"
)
# librdkafka has others, such as `acks`, that could lose a score.
_OPTIONS = "ssl.", "sasl.", "client.", "group.id", "session.timeout.ms", "heartbeat.interval.ms"


class Address(NamedTuple):
    """A cluster, as librdkafka's properties, and the topic in the URL's path."""

    config: dict[str, str]
    topic: str


def is_kafka(url: str) -> bool:
    return url.partition("://")[0] in SCHEMES


def is_topic(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9._-]{1,200}", name)) and name not in (".", "..")


def parse(url: str) -> Address:
    """Raises a ValueError that goes on from the setting's name, and repeats no password."""
    if not (parts := _URL.fullmatch(url)):
        raise ValueError("must look like kafka://user:password@host1:9092,host2:9092")
    config = {"bootstrap.servers": parts["hosts"], "client.id": "rostrum"}
    protocol = "SSL" if parts["scheme"] == "kafkas" else "PLAINTEXT"
    if protocol == "SSL" and (authority := os.environ.get("SSL_CERT_FILE")):
        config["ssl.ca.location"] = authority
    if parts["user"]:
        config["sasl.mechanism"] = "SCRAM-SHA-512"
        config["sasl.username"] = unquote(parts["user"])
        config["sasl.password"] = unquote(parts["password"])
    for name, value in parse_qsl(parts["query"] or "", keep_blank_values=True):
        if not name.startswith(_OPTIONS):
            allowed = ", ".join(f"{each}*" if each.endswith(".") else each for each in _OPTIONS)
            raise ValueError(f"must have no options but {allowed}")
        if name.startswith("ssl.") and protocol != "SSL":
            raise ValueError("must start with kafkas:// to have an option for TLS")
        config["sasl.mechanism" if name == "sasl.mechanisms" else name] = value
    config["security.protocol"] = f"SASL_{protocol}" if "sasl.mechanism" in config else protocol
    return Address(config, parts["topic"] or "")
