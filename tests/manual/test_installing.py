"""Rostrum as a user installs it: outside the checkout, with no compiler and no extra."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import redis

from tests import servers
from tests.client import Api
from tests.manual.markdown import ROOT

pytestmark = [pytest.mark.stack("sqlite"), pytest.mark.timeout(600)]

# Unlike a test run, a user's environment keeps bytecode and has no path into the checkout.
_NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "DJANGO_SETTINGS_MODULE", "GIT_")


class Machine:
    """A folder with a copy of the source and a virtual environment."""

    def __init__(self, folder):
        self.folder, self.source = folder, folder / "source"
        self.rostrum = str(folder / "venv/bin/rostrum")
        given = servers.environment({"CC": "false", "CXX": "false", "TMPDIR": str(folder)})
        self.env = {k: v for k, v in given.items() if not k.startswith(_NOT_INHERITED)}
        self.env["PATH"] += os.pathsep + str(Path(sys.executable).parent)
        untracked = shutil.ignore_patterns(".*", "__pycache__", "node_modules")
        shutil.copytree(ROOT, self.source, ignore=untracked)
        self.run("uv", "venv", "--python", sys.executable, "venv")

    def run(self, *command, **settings):
        done = subprocess.run(
            command, cwd=self.folder, env=self.env | settings, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, requirement):
        locked = ("--constraint", ROOT / "requirements.lock", "--reinstall-package", "rostrum")
        self.run("uv", "pip", "install", "--python", "venv", *locked, requirement)
        assert "mysqlclient" not in self.run("uv", "pip", "freeze", "--python", "venv")

    @contextmanager
    def serving(self, *args, **settings):
        port = servers.free_port()
        server = servers.Server(
            [self.rostrum, *args, "--port", str(port)],
            url=f"http://{servers.HOST}:{port}",
            port=port,
            log=self.folder / f"{port}.log",
            answers=servers.is_healthy,
            env=self.env | settings,
        )
        http = httpx.Client(base_url=server.url, trust_env=False, verify=False, timeout=60)
        with servers.running(server), http:
            yield server, http
        assert "Traceback" not in server.output()


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("machine"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, machine):
    if request.param == "wheel":
        machine.run("uv", "build", "--wheel", "--out-dir", "dist", "source")
        machine.install(*machine.folder.glob("dist/*.whl"))
    else:
        git = ("git", "-C", "source", "-c", "user.name=Tests", "-c", "user.email=tests@localhost")
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "All"]):
            machine.run(*git, *step)
        machine.install(f"rostrum @ git+{machine.source.as_uri()}")
    return machine


def assert_whole(http, path):
    """The page is there, and so is each static file that it names."""
    page = http.get(path, follow_redirects=True)
    assert page.status_code == 200, page.text
    files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
    assert files
    assert {file: http.get(file).status_code for file in files} == dict.fromkeys(files, 200)


def test_the_demo_runs(installed):
    with installed.serving("demo") as (_, http):
        assert "class Client" in http.get("/static/demo/rostrum.js").text
        for path in ("/", "/leaderboards/harbour", "/leaderboards/blitz/players/player-506"):
            assert_whole(http, path)


def test_the_server_runs_with_its_admin_and_redis(installed, tmp_path):
    with servers.redis(tmp_path / "redis") as index:
        settings = {"ROSTRUM_DATA_DIR": str(tmp_path / "data"), "REDIS_URL": index.url}
        key = installed.run(installed.rostrum, "create_key", "game", **settings).strip()
        with installed.serving("serve", "--workers", "1", **settings) as (server, http):
            assert Api(http, key).board("main").send("ann", 3)["score"] == 3
            invitation = re.search(r"/admin/setup/\S+", server.output())[0]
            for path in ("/leaderboards/main", "/v1/docs", "/admin/", invitation):
                assert_whole(http, path)
        with redis.Redis.from_url(index.url) as client:
            # Only the Lua scripts write these.
            assert list(client.scan_iter(_type="zset"))
