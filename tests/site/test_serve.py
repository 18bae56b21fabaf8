import stat

import httpx
import pytest

from leaderboard_site.server.run import url_of
from rankings.backoffice import first_admin
from tests import servers
from tests.client import bearer, ok, refusal
from tests.concurrency import wait_until


@pytest.mark.stack("sqlite")
def test_serve_sets_up_a_new_site_whose_scores_outlive_a_crash(rostrum, tmp_path):
    env = {"ROSTRUM_DATA_DIR": str(tmp_path / "data")}

    with servers.serve(env) as server, httpx.Client(base_url=server.url, trust_env=False) as http:
        key = rostrum("create_key", "game", **env).stdout.strip()
        score = {"user_id": "ann", "points": 5}
        written = ok(http.post("/v1/scores", json=score, headers=bearer(key)))

        server.kill()
        server.start()

        standing = ok(http.get("/v1/scores/ann", params={"season": written["season"]}))
    assert (standing["board"], standing["score"], standing["rank"]) == ("main", 5, 1)

    (secret,) = (tmp_path / "data").glob("*secret*")
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("host", "allowed_hosts", "name"),
    [
        ("0.0.0.0", None, "localhost"),
        ("::", None, "localhost"),
        ("::1", None, "[::1]"),
        ("127.0.0.1", None, "127.0.0.1"),
        ("0.0.0.0", ["*"], "localhost"),
        ("0.0.0.0", ["scores.example.com"], "scores.example.com"),
        ("127.0.0.1", [".example.com"], "example.com"),
    ],
)
def test_the_first_admin_s_link_has_a_name_that_is_allowed(
    django_api, settings, host, allowed_hosts, name
):
    settings.ALLOWED_HOSTS = allowed_hosts or settings.ALLOWED_HOSTS

    url = url_of(host, 8000)

    assert url == f"http://{name}:8000"
    # The request goes to Django in this process, whatever the name.
    assert django_api.get(url + first_admin.invitation()).status_code == 200


def test_a_working_server_is_healthy_and_ready(api):
    assert api.get("/healthz").status_code == 200
    assert api.get("/readyz").status_code == 200


def test_an_unknown_page_shows_no_debugging_aid(api):
    response = api.get("/nothing")

    assert response.status_code == 404
    assert "DEBUG" not in response.text


@pytest.mark.stack("mysql")
def test_a_server_answers_503_without_its_database_and_then_recovers(rostrum, tmp_path):
    with servers.mariadb(tmp_path) as database:
        env = {"DATABASE_URL": database.url}
        assert rostrum("migrate", **env).returncode == 0
        headers = bearer(rostrum("create_key", "game", **env).stdout.strip())

        with (
            servers.serve(env) as server,
            httpx.Client(base_url=server.url, headers=headers) as http,
        ):

            def send(event_id):
                score = {"user_id": "ann", "points": 1, "event_id": event_id}
                return http.post("/v1/scores", json=score, timeout=60)

            ok(send("before"))
            database.kill()
            refused = send("during")
            assert refusal(refused) == (503, "unavailable")
            assert "Retry-After" in refused.headers
            assert http.get("/readyz").status_code == 503
            assert http.get("/healthz").status_code == 200

            database.start()
            wait_until(lambda: send("during").is_success, "writes are taken again")
            assert ok(send("before"))["duplicate"]
