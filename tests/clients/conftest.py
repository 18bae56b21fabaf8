"""A server for the clients, and each client as a function that makes one call.

A driver is a small program in the client's language. It reads a line of JSON with `client` (the
options), `call` and `args`, makes that call, and prints a line with `result` or `error`.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from rankings.api.keys import SCOPES
from tests import servers
from tests.browser import browser, open_page  # noqa: F401
from tests.client import Api
from tests.clients.proxy import serving
from tests.clients.toolchains import CLIENTS, require_go, require_mono, require_node, run
from tests.manual.markdown import ROOT
from tests.servers.commands import rostrum

DRIVERS = Path(__file__).parent / "drivers"


@pytest.fixture(scope="package")
def own_settings(tmp_path_factory):
    return {"ROSTRUM_DATA_DIR": str(tmp_path_factory.mktemp("data"))}


@pytest.fixture(scope="package")
def own_server(own_settings):
    with servers.serve(own_settings, "--workers", "1") as server:
        yield server


@pytest.fixture(scope="package")
def operator(own_server, own_settings):
    """The API with no proxy between, and a key with every scope."""
    key = rostrum(own_settings, "create_key", "tests", *(f"--scope={each}" for each in SCOPES))
    with httpx.Client(base_url=own_server.url, trust_env=False, verify=False, timeout=60) as http:
        yield Api(http, key.output)


@pytest.fixture(scope="module", params=["python", "asyncio", "node", "chromium", "go", "csharp"])
def driver(request, tmp_path_factory):
    if request.param == "chromium":
        started = _in_browser(request.getfixturevalue("browser"))
    else:
        started = _in_process(_command(request.param, tmp_path_factory.mktemp("driver")))
    with started as exchange:
        yield lambda order: json.loads(exchange(json.dumps(order)), parse_float=Decimal)


def _command(name, folder):
    match name:
        case "python" | "asyncio":
            return [sys.executable, DRIVERS / "driver.py", name]
        case "node":
            require_node()
            return ["node", DRIVERS / "node.mjs"]
        case "go":
            require_go()
            run("go", "build", "-buildvcs=false", "-o", folder / "driver", cwd=DRIVERS / "go")
            return [folder / "driver"]
    require_mono()
    sources = CLIENTS / "csharp/Rostrum.cs", DRIVERS / "Driver.cs"
    run("mcs", "-r:System.Net.Http", f"-out:{folder / 'driver.exe'}", *sources)
    return ["mono", folder / "driver.exe"]


@contextmanager
def _in_process(command):
    env = {**os.environ, "PYTHONPATH": str(CLIENTS / "python"), "no_proxy": servers.HOST}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, encoding="utf-8") as process:

        def exchange(line):
            print(line, file=process.stdin, flush=True)
            return process.stdout.readline()

        try:
            yield exchange
        finally:
            process.kill()


@contextmanager
def _in_browser(chromium):
    """On an origin of its own, as a game is."""
    files = ThreadingHTTPServer(
        (servers.HOST, 0), partial(SimpleHTTPRequestHandler, directory=ROOT)
    )
    with serving(files), chromium.new_context() as context:
        page = context.new_page()
        page.goto(f"http://{servers.HOST}:{files.server_port}/{DRIVERS.relative_to(ROOT)}/")
        yield partial(page.evaluate, "async line => (await import('./driver.mjs')).obey(line)")
