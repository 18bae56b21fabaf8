"""Private database shards, and Spider nodes in front of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests import servers
from tests.servers import Server

_SHARD_OPTIONS = (
    "--innodb-lock-wait-timeout=2",
    "--in-predicate-conversion-threshold=0",
    "--innodb-log-file-size=32M",
)
_NODE_OPTIONS = ("--plugin-load-add=ha_spider", "--innodb-log-file-size=8M")


@dataclass(frozen=True)
class Cluster:
    shards: list[Server]
    nodes: list[Server]

    def shard_urls(self, database: str = "rostrum") -> list[str]:
        return [
            f"mysql://root@{host_of(number)}:{shard.port}/{database}"
            for number, shard in enumerate(self.shards)
        ]

    def node_url(self, number: int = 0, database: str = "rostrum") -> str:
        return f"spider://root@{servers.HOST}:{self.nodes[number].port}/{database}"


def host_of(number: int) -> str:
    """Spider needs a host for each shard. On Linux, all of these are loopback."""
    return f"127.0.0.{number + 1}"


@contextmanager
def cluster(
    folder: Path, shards: int = 2, nodes: int = 1, shard_options: Sequence[str] = ()
) -> Iterator[Cluster]:
    """Each server has the database `rostrum`, empty on first use. Nothing is laid out yet."""
    wanted = []
    for number in range(shards):
        hosts = ",".join({servers.HOST, host_of(number)})
        options = (*_SHARD_OPTIONS, f"--bind-address={hosts}", *shard_options)
        wanted.append(servers.mariadb(folder / f"shard-{number}", *options))
    wanted += [servers.mariadb(folder / f"node-{n}", *_NODE_OPTIONS) for n in range(nodes)]
    with ExitStack() as running:
        with ThreadPoolExecutor() as pool:
            started = list(pool.map(running.enter_context, wanted))
        yield Cluster(started[:shards], started[shards:])
