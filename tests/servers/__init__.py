"""Private MariaDB, Redis and Rostrum processes on loopback, for tests and the benchmark."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

HOST = "127.0.0.1"
START_SECONDS = 90
STOP_SECONDS = 30

# Each of these could point a private process at somebody's real data.
SETTING_PREFIXES = (
    "ALLOWED_HOSTS",
    "CASSANDRA_URL",
    "CELERY_",
    "DATABASE_URL",
    "FEED_URL",
    "QUEUE_",
    "REDIS_",
    "ROSTRUM_",
    "SECRET_KEY",
)


class ServerError(RuntimeError):
    pass


class Server:
    """One process and its children. It keeps its port and its data across restarts."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        url: str,
        port: int,
        log: Path,
        answers: Callable[[int], bool],
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.url = url
        self.port = port
        self.log = log
        self._command = command
        self._answers = answers
        self._env = env
        self._log_start = 0
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        if self._process is None:
            raise ServerError(f"{self._command[0]} is not running.")
        return self._process.pid

    def start(self) -> None:
        if self._process is not None:
            raise ServerError(f"{self._command[0]} is already running.")
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = process = subprocess.Popen(
                self._command,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                # A group of its own lets a signal reach its workers and nothing else.
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._is_up():
            if process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise ServerError(f"{' '.join(self._command)} did not start:\n{self.output()}")
            time.sleep(0.03)

    def stop(self) -> None:
        """Shut down cleanly, or by force if that takes too long."""
        if self._process is None:
            return
        self.thaw()
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        if self._process is None:
            return
        self._signal_group(signal.SIGKILL)
        self._process.wait()
        self._process = None

    def freeze(self) -> None:
        self._signal_group(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal_group(signal.SIGCONT)

    def output(self) -> str:
        """The end of what the process has printed."""
        return self.log.read_text(errors="replace")[-8000:]

    def has_said(self, text: str) -> bool:
        """Whether it has printed this since it was last started."""
        return text.encode() in self.log.read_bytes()[self._log_start :]

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def _is_up(self) -> bool:
        try:
            return self._answers(self.port)
        except (OSError, http.client.HTTPException):
            return False


def wait_until(
    condition: Callable[[], T],
    what: str,
    *,
    seconds: float = 60,
    despite: tuple[type[Exception], ...] = (),
) -> T:
    """The first true result of `condition`. `seconds` only bounds a hang."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*despite):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"Gave up waiting until {what}.")


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind((HOST, 0))
        return int(listener.getsockname()[1])


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with `settings` as its only Rostrum settings."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(SETTING_PREFIXES)}
    return {**inherited, **settings}


def rostrum_command(*args: str) -> list[str]:
    return [str(Path(sys.executable).with_name("rostrum")), *args]


@contextmanager
def mariadb(folder: Path, *options: str) -> Iterator[Server]:
    """A MariaDB whose `url` names the database `rostrum`, empty on first use."""
    folder = folder.resolve()
    data = folder / "data"
    data.mkdir(parents=True, exist_ok=True)
    # A socket's path is limited to about 100 bytes, which `folder` may exceed.
    with tempfile.TemporaryDirectory(prefix="mariadb-") as scratch:
        common = ["--no-defaults", f"--datadir={data}", f"--tmpdir={scratch}"]
        if os.geteuid() == 0:
            common.append("--user=root")
        if not (data / "mysql").exists():
            _install_mariadb(common)
        init_file = Path(scratch, "init.sql")
        init_file.write_text("CREATE DATABASE IF NOT EXISTS rostrum CHARACTER SET utf8mb4;\n")
        port = free_port()
        command = [
            program("mariadbd"),
            *common,
            f"--bind-address={HOST}",
            f"--port={port}",
            f"--socket={scratch}/socket",
            f"--init-file={init_file}",
            "--character-set-server=utf8mb4",
            *options,
        ]
        url = f"mysql://root@{HOST}:{port}/rostrum"
        log = folder / "mariadb.log"
        with running(Server(command, url=url, port=port, log=log, answers=_greets)) as server:
            yield server


@contextmanager
def redis(folder: Path, *options: str) -> Iterator[Server]:
    """A Redis that saves only when told to, and loads the snapshot in `folder` if there is one."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    command = [program("redis-server"), "--bind", HOST, "--port", str(port)]
    command += ["--dir", str(folder), "--save", "", *options]
    url = f"redis://{HOST}:{port}/0"
    log = folder / "redis.log"
    with running(Server(command, url=url, port=port, log=log, answers=pongs)) as server:
        yield server


@contextmanager
def serve(env: Mapping[str, str], *args: str) -> Iterator[Server]:
    """`rostrum serve` with the settings in `env`; its data folder defaults to a temporary one."""
    with tempfile.TemporaryDirectory(prefix="rostrum-") as scratch:
        port = free_port()
        server = Server(
            rostrum_command("serve", "--host", HOST, "--port", str(port), *args),
            url=f"http://{HOST}:{port}",
            port=port,
            log=Path(scratch, "serve.log"),
            answers=is_healthy,
            env=environment({"ROSTRUM_DATA_DIR": scratch, **env}),
        )
        with running(server):
            yield server


@contextmanager
def running(server: Server, *, slow_to_stop: bool = False) -> Iterator[Server]:
    """Starts the server, and stops it after the block, or kills one that is slow to stop."""
    try:
        server.start()
        yield server
    finally:
        (server.kill if slow_to_stop else server.stop)()


def program(name: str) -> str:
    """The path of a server's program. Debian's are in sbin, which is not on a user's PATH."""
    search_path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/usr/local/sbin"])
    found = shutil.which(name, path=search_path)
    if found is None:
        raise ServerError(f"{name} is not installed; scripts/test installs it.")
    return found


def _install_mariadb(options: Sequence[str]) -> None:
    command = [program("mariadb-install-db"), *options]
    command += ["--auth-root-authentication-method=normal", "--skip-test-db"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ServerError(f"mariadb-install-db failed:\n{result.stdout}{result.stderr}")


def _greets(port: int) -> bool:
    with socket.create_connection((HOST, port), timeout=2) as connection:
        return bool(connection.recv(1))


def pongs(port: int) -> bool:
    """Whether a Redis or a Sentinel answers, and has loaded its data."""
    with socket.create_connection((HOST, port), timeout=2) as connection:
        connection.sendall(b"PING\r\n")
        return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))


def is_healthy(port: int) -> bool:
    connection = http.client.HTTPConnection(HOST, port, timeout=2)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    finally:
        connection.close()
