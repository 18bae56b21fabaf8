"""A private RabbitMQ, consumers of it, and a publisher, for tests and the benchmark."""

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import amqp

from tests import servers
from tests.servers import HOST, Server

OUTAGES = (amqp.AMQPError, OSError)
# Debian's own rabbitmq-server is a wrapper that changes to the system's user and folders.
_DEBIAN_SCRIPT = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")


class Broker(Server):
    def evaluate(self, erlang: str) -> None:
        """Runs an expression on the node, as `rabbitmqctl eval` does in several times as long."""
        erl_call = Path(servers.program("erl")).resolve().with_name("erl_call")
        assert self._env is not None
        cookie = Path(self._env["HOME"], ".erlang.cookie").read_text()
        address = f"{HOST}:{self._env['RABBITMQ_DIST_PORT']}"
        command = [str(erl_call), "-address", address, "-c", cookie, "-R", "-e"]
        result = subprocess.run(command, input=f"{erlang}.\n", capture_output=True, text=True)
        assert result.stdout.startswith("{ok,"), result

    @contextmanager
    def memory_alarm(self) -> Iterator[None]:
        self.evaluate("ok = vm_memory_monitor:set_vm_memory_high_watermark(0)")
        try:
            yield
        finally:
            self.evaluate("ok = vm_memory_monitor:set_vm_memory_high_watermark(0.9)")


@contextmanager
def rabbitmq(folder: Path, *settings: str) -> Iterator[Broker]:
    """With an epmd of its own. `settings` are lines for rabbitmq.conf."""
    folder.mkdir(parents=True, exist_ok=True)
    port, epmd_port = servers.free_port(), servers.free_port()
    (folder / "rabbitmq.conf").write_text(
        "\n".join([f"listeners.tcp.1 = {HOST}:{port}", *settings])
    )
    (folder / "plugins").write_text("[].")
    (folder / "rabbitmq-env.conf").touch()
    env = {name: value for name, value in os.environ.items() if not name.startswith("RABBITMQ_")}
    env |= {
        "HOME": str(folder),
        "ERL_EPMD_ADDRESS": HOST,
        "ERL_EPMD_PORT": str(epmd_port),
        "ERL_CRASH_DUMP_SECONDS": "0",
        "RABBITMQ_NODENAME": "rostrum@localhost",
        "RABBITMQ_DIST_PORT": str(servers.free_port()),
        "RABBITMQ_CONF_ENV_FILE": str(folder / "rabbitmq-env.conf"),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder),
        "RABBITMQ_LOGS": "-",
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": (
            "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
            " -kernel inet_dist_use_interface {127,0,0,1}"
        ),
    }
    script = str(_DEBIAN_SCRIPT) if _DEBIAN_SCRIPT.exists() else servers.program("rabbitmq-server")
    log, url = folder / "rabbitmq.log", f"amqp://guest:guest@{HOST}:{port}/"
    epmd = [servers.program("epmd")]
    with servers.running(Server(epmd, url="", port=epmd_port, log=log, answers=listens, env=env)):
        broker = Broker([script], url=url, port=port, log=log, answers=listens, env=env)
        try:
            broker.start()
            yield broker
        finally:
            broker.kill()


def listens(port: int) -> bool:
    socket.create_connection((HOST, port), timeout=2).close()
    return True


@contextmanager
def background(env: Mapping[str, str], *args: str, until_it_says: str = "") -> Iterator[Server]:
    """A long-running `rostrum` command that has no port."""
    with tempfile.TemporaryDirectory(prefix="rostrum-") as scratch:
        log = Path(scratch, "output.log")
        process: Server = Server(
            servers.rostrum_command(*args),
            url="",
            port=0,
            log=log,
            answers=lambda _: process.has_said(until_it_says),
            env=servers.environment(env),
        )
        with servers.running(process):
            yield process


def consume(env: Mapping[str, str]) -> AbstractContextManager[Server]:
    return background(env, "consume", until_it_says="Taking messages")


class Queue:
    """One queue as a game sees it, through a plain AMQP client."""

    def __init__(self, broker: Server, name: str) -> None:
        self.name = name
        self.env = {"QUEUE_URL": broker.url, "QUEUE_NAME": name}
        self._port = broker.port
        self._arguments: dict[str, dict[str, Any]] = {}

    def declare(self, arguments: dict[str, Any], suffix: str = "") -> None:
        """As an operator does before Rostrum first starts."""
        self._arguments[suffix] = arguments
        self.waiting(suffix)

    @contextmanager
    def channel(self) -> Iterator[Any]:
        connection: Any = amqp.Connection(f"{HOST}:{self._port}", connect_timeout=5)
        try:
            connection.connect()
            connection.sock.settimeout(30)
            yield connection.channel()
            connection.close()
        finally:
            connection.collect()

    def publish(self, bodies: Iterable[object], **properties: Any) -> None:
        """Returns once the broker has them on disk. Bytes go as they are; the rest as JSON."""
        with self.channel() as channel:
            self._declare(channel, "")
            channel.tx_select()
            for body in bodies:
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                message = amqp.Message(content, delivery_mode=2, **properties)
                channel.basic_publish(message, routing_key=self.name)
            channel.tx_commit()

    def waiting(self, suffix: str = "") -> int:
        with self.channel() as channel:
            return int(self._declare(channel, suffix).message_count)

    def _declare(self, channel: Any, suffix: str) -> Any:
        name, arguments = self.name + suffix, self._arguments.get(suffix)
        return channel.queue_declare(name, durable=True, auto_delete=False, arguments=arguments)
