"""Generates a client from the schema with each of two tools, and calls every operation."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
import yaml

from rankings.api.keys import SCOPES
from rankings.api.schema import openapi_json
from tests import servers
from tests.clients.toolchains import require_node, run
from tests.manual.markdown import ROOT
from tests.servers.cache import cached_folder
from tests.servers.commands import rostrum

pytestmark = pytest.mark.stack("sqlite")

HERE = Path(__file__).parent / "generated"
CALLS = yaml.safe_load((HERE / "calls.yaml").read_text())
PROGRAM = """
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

declare const process: { argv: string[] };
const [baseUrl, key] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const results = [CALLS];
console.log(JSON.stringify(results.map((r) => [r.response.status, r.data ?? r.error ?? null])));
"""


@pytest.fixture(scope="module")
def operations():
    return {
        each["operationId"]: {"method": method.upper(), "route": route, "tag": each["tags"][0]}
        for route, methods in json.loads(openapi_json())["paths"].items()
        for method, each in methods.items()
    }


@pytest.fixture
def calls(operations):
    return [call | operations[call["call"]] for call in CALLS]


@pytest.fixture
def new_site(tmp_path):
    """Its address and a key. The calls count on its first void and its first grant being 1."""
    settings = {"ROSTRUM_DATA_DIR": str(tmp_path / "data")}
    key = rostrum(settings, "create_key", "tests", *(f"--scope={each}" for each in SCOPES)).output
    with servers.serve(settings, "--workers", "1") as server:
        schema = httpx.get(f"{server.url}/v1/openapi.json", trust_env=False, timeout=60)
        (tmp_path / "openapi.json").write_bytes(schema.content)
        yield server.url, key


def cut_to(expected, found):
    """The part of an answer that is spoken of."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {name: cut_to(expected[name], found[name]) for name in expected.keys() & found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(cut_to, expected, found))
    return found


def assert_answered(printed):
    for call, (status, answer) in zip(CALLS, json.loads(printed), strict=True):
        expected = call.get("status", 200 if "answer" in call else 204), call.get("answer")
        assert (status, cut_to(expected[1], answer)) == expected, (call["call"], answer)


def test_every_operation_is_called(operations):
    assert {call["call"] for call in CALLS if "status" not in call} == set(operations)


def install_node_tools(folder):
    for name in ("package.json", "package-lock.json"):
        shutil.copy(HERE / name, folder)
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)


def in_typescript(call):
    """With literal arguments, so that the compiler holds them to the generated types."""
    options = {"params": {part: call[part] for part in ("path", "query") if part in call}}
    options |= {"body": call["body"]} if "body" in call else {}
    options |= {"parseAs": "text"} if isinstance(call.get("answer"), str) else {}
    return f"await client.{call['method']}({json.dumps(call['route'])}, {json.dumps(options)})"


def test_a_typescript_client_compiles_and_makes_every_call(calls, new_site, tmp_path):
    require_node()
    lock = (HERE / "package-lock.json").read_text()
    modules = cached_folder("openapi-typescript", lock, install_node_tools) / "node_modules"
    (tmp_path / "node_modules").symlink_to(modules)
    program = PROGRAM.replace("CALLS", ",\n".join(map(in_typescript, calls)))
    (tmp_path / "calls.mts").write_text(program)

    run(modules / ".bin/openapi-typescript", "openapi.json", "-o", "schema.ts", cwd=tmp_path)
    flags = "--strict", "--skipLibCheck", "--module", "nodenext"
    run(modules / ".bin/tsc", *flags, "calls.mts", cwd=tmp_path)

    assert_answered(run("node", "calls.mjs", *new_site, cwd=tmp_path))


def install_python_tools(folder):
    """In an environment of their own, since they need another version of httpx."""
    script = 'source "$0"; create_venv; install_into_venv --require-hashes -r "$1"'
    run("bash", "-ec", script, ROOT / "scripts/lib/venv.sh", HERE / "requirements.lock", cwd=folder)


def test_a_python_client_makes_every_call(calls, new_site, tmp_path):
    lock = (HERE / "requirements.lock").read_text()
    python = cached_folder("openapi-python", lock, install_python_tools) / ".venv/bin/python"
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    flags = "--path=openapi.json", "--config=config.yaml", "--meta=none", "--output-path=client"

    run(
        python, "-m", "openapi_python_client", "generate", *flags, "--fail-on-warning", cwd=tmp_path
    )

    shutil.copy(HERE / "call.py", tmp_path)
    assert_answered(run(python, "call.py", *new_site, input=json.dumps(calls), cwd=tmp_path))
