"""Private Sentinel and Cluster set-ups on loopback, for tests and the benchmark."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import redis

from tests import servers
from tests.servers import HOST, Server

SERVICE = "ranks"
# Redis would otherwise wait five seconds for more replicas to join the first transfer.
PROMPT_SYNC = ("--repl-diskless-sync-delay", "0")


def client(server: Server, **options: Any) -> Any:
    return redis.Redis(HOST, server.port, socket_timeout=2, decode_responses=True, **options)


# A node that is starting, or changing its role, may refuse any command.
wait_for_redis = partial(servers.wait_until, despite=(redis.RedisError,))


def _hosts(nodes: list[Server]) -> str:
    return ",".join(f"{HOST}:{node.port}" for node in nodes)


@dataclass(frozen=True)
class Sentinels:
    url: str
    nodes: list[Server]
    sentinels: list[Server]
    password: str | None

    def primary(self) -> Server:
        port = client(self.sentinels[0]).sentinel_master(SERVICE)["port"]
        return next(node for node in self.nodes if node.port == port)

    def replica(self) -> Server:
        primary = self.primary()
        return next(node for node in self.nodes if node is not primary)

    def all_name(self, primary: Server) -> bool:
        ports = {client(each).sentinel_master(SERVICE)["port"] for each in self.sentinels}
        return ports == {primary.port}

    def wait_until_able_to_fail_over(self, seconds: float = 60) -> None:
        def able() -> bool:
            link = client(self.replica(), password=self.password).info("replication")
            views = [client(each).sentinel_master(SERVICE) for each in self.sentinels]
            return link.get("master_link_status") == "up" and all(
                view["num-slaves"]
                and view["num-other-sentinels"] == 2
                and view["flags"] == "master"
                for view in views
            )

        wait_for_redis(able, "the Sentinels know the replica and each other", seconds=seconds)


@contextmanager
def sentinels(folder: Path, password: str | None = None) -> Iterator[Sentinels]:
    """A primary, a replica and three Sentinels."""
    options = [
        *PROMPT_SYNC,
        *(["--requirepass", password, "--masterauth", password] if password else []),
    ]
    with ExitStack() as running:
        primary = running.enter_context(servers.redis(folder / "first", *options))
        following = "--replicaof", HOST, str(primary.port)
        replica = running.enter_context(servers.redis(folder / "second", *options, *following))
        link = client(replica, password=password)
        wait_for_redis(lambda: link.info()["master_link_status"] == "up", "the replica is linked")
        watchers = []
        for number in range(3):
            watcher = _sentinel(folder / f"sentinel-{number}", primary, password)
            running.callback(watcher.stop)
            watcher.start()
            watchers.append(watcher)
        login = f":{password}@" if password else ""
        url = f"redis+sentinel://{login}{_hosts(watchers)}/{SERVICE}/0"
        topology = Sentinels(url, [primary, replica], watchers, password)
        topology.wait_until_able_to_fail_over()
        yield topology


def _sentinel(stem: Path, primary: Server, password: str | None) -> Server:
    port, config = servers.free_port(), stem.with_suffix(".conf")
    lines = [
        f"bind {HOST}",
        f"port {port}",
        f"dir {stem.parent}",
        f"sentinel monitor {SERVICE} {HOST} {primary.port} 2",
        f"sentinel down-after-milliseconds {SERVICE} 1000",
        f"sentinel failover-timeout {SERVICE} 3000",
        *([f"sentinel auth-pass {SERVICE} {password}"] if password else []),
    ]
    config.write_text("\n".join(lines) + "\n")
    command = [servers.program("redis-server"), str(config), "--sentinel"]
    return Server(command, url="", port=port, log=stem.with_suffix(".log"), answers=servers.pongs)


@dataclass(frozen=True)
class Cluster:
    url: str
    nodes: list[Server]

    def primaries(self) -> list[Server]:
        return [node for node in self.nodes if client(node).role()[0] == "master"]

    def owner_of(self, slot: int) -> Server:
        runs = client(self.nodes[0]).execute_command("CLUSTER", "SLOTS")
        port = next(run[2][1] for run in runs if run[0] <= slot <= run[1])
        return next(node for node in self.nodes if node.port == port)

    @contextmanager
    def moving(self, slot: int) -> Iterator[None]:
        """Moves a slot to another primary, pausing for the block with half of its keys moved."""
        source = self.owner_of(slot)
        target = next(node for node in self.primaries() if node is not source)

        def cluster(node: Server, *arguments: object) -> Any:
            return client(node).execute_command("CLUSTER", *arguments)

        def migrate(keys: list[str]) -> None:
            if keys:
                client(source).migrate(HOST, target.port, keys, 0, 5000)

        cluster(target, "SETSLOT", slot, "IMPORTING", cluster(source, "MYID"))
        cluster(source, "SETSLOT", slot, "MIGRATING", cluster(target, "MYID"))
        migrate(cluster(source, "GETKEYSINSLOT", slot, 100_000)[::2])
        yield
        migrate(cluster(source, "GETKEYSINSLOT", slot, 100_000))
        for node in (target, source):
            cluster(node, "SETSLOT", slot, "NODE", cluster(target, "MYID"))
        wait_for_redis(lambda: self.owner_of(slot) is target, "the slot has its new owner")


@contextmanager
def cluster(folder: Path, *, replicas: bool = False) -> Iterator[Cluster]:
    """Three primaries and, if asked for, a replica of each."""
    options = [*PROMPT_SYNC, "--cluster-enabled", "yes", "--cluster-node-timeout", "2000"]
    with ExitStack() as running:
        nodes = [
            running.enter_context(
                servers.redis(folder / str(n), *options, "--cluster-port", str(servers.free_port()))
            )
            for n in range(6 if replicas else 3)
        ]
        create = ["redis-cli", "--cluster", "create", *_hosts(nodes).split(",")]
        create += ["--cluster-replicas", str(int(replicas)), "--cluster-yes"]
        subprocess.run(create, check=True, capture_output=True, timeout=120)

        def is_up(node: Server) -> bool:
            linked = client(node).info("replication").get("master_link_status", "up") == "up"
            return linked and client(node).cluster("INFO")["cluster_state"] == "ok"

        wait_for_redis(lambda: all(map(is_up, nodes)), "the cluster is up")
        yield Cluster(f"redis+cluster://{_hosts(nodes[:3])}", nodes)
