"""A private Cassandra, for tests and the benchmark."""

import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable

from tests import servers
from tests.servers import HOST, Server, maven

ARTIFACTS = ("org.apache.cassandra:cassandra-all:5.0.5",)
# The name and the password of the superuser that a new node makes.
LOGIN = "cassandra"
# For tests, which are over before the optimising compiler would have paid for itself.
QUICK_TO_START = "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"

# What Cassandra's own start script opens to it on Java 17.
_JDK_PACKAGES = (
    *(f"java.base/java.{each}" for each in ("io", "lang", "lang.reflect", "math", "net", "nio")),
    *(f"java.base/java.util{each}" for each in ("", ".concurrent", ".concurrent.atomic")),
    *(f"java.base/jdk.internal.{each}" for each in ("loader", "misc", "ref", "reflect")),
    "java.base/sun.nio.ch",
    "java.management.rmi/com.sun.jmx.remote.internal.rmi",
    "java.rmi/sun.rmi.registry",
    "java.rmi/sun.rmi.server",
    "jdk.management/com.sun.management.internal",
)
_ONE_NODE = {
    "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
    "endpoint_snitch": "SimpleSnitch",
    "num_tokens": 1,
    "listen_address": HOST,
    "rpc_address": HOST,
    "authenticator": "PasswordAuthenticator",
    "commitlog_sync": "periodic",
    "commitlog_sync_period": "10s",
    "paxos_variant": "v2",
    "auto_snapshot": False,
    # The client's own time-out is the one under test.
    **{f"{kind}_request_timeout": "60s" for kind in ("read", "range", "write")},
    "cas_contention_timeout": "60s",
}
_LOGGING = """<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d{HH:mm:ss} %level %msg%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>"""


@contextmanager
def cassandra(
    folder: Path, java_options: Iterable[str] = QUICK_TO_START, **config: object
) -> Iterator[Server]:
    """One node, with no keyspace on first use. `config` is for its cassandra.yaml."""
    (folder / "triggers").mkdir(parents=True, exist_ok=True)
    port, storage_port = servers.free_port(), servers.free_port()
    seeds = {
        "class_name": "org.apache.cassandra.locator.SimpleSeedProvider",
        "parameters": [{"seeds": f"{HOST}:{storage_port}"}],
    }
    own = {"native_transport_port": port, "storage_port": storage_port, "seed_provider": [seeds]}
    (folder / "cassandra.yaml").write_text(json.dumps(_ONE_NODE | own | config))
    (folder / "logback.xml").write_text(_LOGGING)
    properties = {
        "cassandra.config": (folder / "cassandra.yaml").as_uri(),
        "cassandra.storagedir": folder,
        "cassandra.triggers_dir": folder / "triggers",
        "cassandra.skip_wait_for_gossip_to_settle": 0,
        "cassandra.superuser_setup_delay_ms": 0,
        "cassandra.auth_bcrypt_gensalt_log2_rounds": 4,
        "cassandra-foreground": "yes",
        "logback.configurationFile": folder / "logback.xml",
    }
    jars = maven.jars(*ARTIFACTS)
    command = [servers.program("java"), *java_options, f"-javaagent:{next(jars.glob('jamm-*'))}"]
    command += [f"--add-opens={package}=ALL-UNNAMED" for package in _JDK_PACKAGES]
    command += [f"-D{name}={value}" for name, value in properties.items()]
    node: Server = Server(
        [*command, "-cp", f"{jars}/*", "org.apache.cassandra.service.CassandraDaemon"],
        url=f"cassandra://{LOGIN}:{LOGIN}@{HOST}:{port}",
        port=port,
        log=folder / "cassandra.log",
        answers=lambda _: node.has_said("Startup complete"),
    )
    with servers.running(node, slow_to_stop=True):
        yield node


def run_cql(node: Server, statement: str) -> list[Any]:
    """Waits until the node takes the login."""

    rows: list[Any] = []

    def run() -> bool:
        login = PlainTextAuthProvider(LOGIN, LOGIN)
        with Cluster([HOST], node.port, auth_provider=login, protocol_version=4) as cluster:
            rows.extend(cluster.connect().execute(statement, timeout=60))
        return True

    servers.wait_until(run, "Cassandra takes the login", despite=(NoHostAvailable,))
    return rows


def create_keyspace(node: Server, name: str = "") -> str:
    """Returns its CASSANDRA_URL."""
    name = name or f"ranks_{secrets.token_hex(4)}"
    replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}"
    run_cql(node, f"CREATE KEYSPACE IF NOT EXISTS {name} WITH replication = {replication}")
    return f"{node.url}/{name}"
