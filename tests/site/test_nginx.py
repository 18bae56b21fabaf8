"""deploy/nginx.conf, with only its ports and paths changed, in front of a real server."""

import getpass
import os
import re
import ssl
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import httpx
import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User

from rankings.api import wire
from tests import servers
from tests.api.walking import HiddenBoard, is_about_it, requests, seen, send
from tests.client import Api, bearer, columns, ok
from tests.concurrency import at_once, wait_until
from tests.servers.rabbitmq import listens
from tests.site.certificates import self_signed
from tests.site.scraping import TOKEN, scrape
from tests.transport import PoolForEachThread

pytestmark = pytest.mark.stack("mysql")

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"
JSON = {"Accept": "application/json"}
# Loopback too, but not on the configuration's list of the site's own machines.
A_PLAYER, ANOTHER_PLAYER = "127.0.0.2", "127.0.0.3"


@contextmanager
def nginx(folder, upstream):
    port, (certificate, key) = servers.free_port(), self_signed(folder)
    site = CONFIGURATION.read_text()
    for shipped, private in {
        "listen 80": f"listen {servers.HOST}:{servers.free_port()}",
        "listen 443": f"listen {servers.HOST}:{port}",
        "127.0.0.1:8000": f"{servers.HOST}:{upstream.port}",
        "/var/lib/nginx/rostrum": folder / "cache",
        "/etc/ssl/rostrum/certificate.pem": certificate,
        "/etc/ssl/rostrum/key.pem": key,
    }.items():
        assert shipped in site
        site = site.replace(shipped, str(private))
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    user = f"user {getpass.getuser()};" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(
        f"{user} daemon off; pid {folder}/pid; error_log stderr;"
        f" events {{ worker_connections 4096; }} http {{ access_log off; {scratch}\n{site} }}"
    )
    command = [servers.program("nginx"), "-c", str(folder / "nginx.conf")]
    url, log = f"https://{servers.HOST}:{port}", folder / "nginx.log"
    server = servers.Server(command, url=url, port=port, log=log, answers=listens)
    with servers.running(server):
        yield url, ssl.create_default_context(cafile=certificate)


@pytest.fixture
def behind_nginx(start_server, connect, key, tmp_path):
    """`behind_nginx(**settings)` gives the server's own API, and `visit(address)`."""
    with ExitStack() as running:

        def start(**env):
            server = start_server(ROSTRUM_METRICS_TOKEN=TOKEN, **env)
            url, trust = running.enter_context(nginx(tmp_path, server))

            def visit(address=servers.HOST):
                transport = PoolForEachThread(verify=trust, local_address=address)
                http = httpx.Client(base_url=url, transport=transport, timeout=60, trust_env=False)
                return Api(running.enter_context(http), key)

            return connect(server), visit

        yield start


def test_the_cache_and_the_limit_shield_the_server(behind_nginx):
    direct, visit = behind_nginx()
    site = visit()
    board = site.new_board()
    board.send("ann", 1)
    page = f"/leaderboards/{board.slug}"

    # A crowd reaches the server once in each second of the clock.
    started = time.time()
    polls = len(at_once(lambda _: site.get(page), range(1000)))
    seconds = int(time.time()) - int(started) + 1
    direct.get("/v1/boards")
    wait_until(lambda: scrape(direct)("requests_total", route="api"), "all are counted")
    passed_on = scrape(direct)("requests_total", route="pages")
    assert 1 <= passed_on <= seconds < polls

    # Neither format is served for the other, and no copy outlives its second.
    assert site.get(page).headers["Content-Type"].startswith("text/html")
    assert columns(ok(site.get(page, JSON)), "user_id") == ["ann"]
    assert site.get(page).headers["Content-Type"].startswith("text/html")
    board.send("bo", 2)
    time.sleep(1.1)
    assert columns(ok(site.get(page, JSON)), "user_id") == ["bo", "ann"]

    # An answer to a key or a cookie is neither taken from the cache nor put there.
    for number, private in enumerate([bearer(site.key), {"Cookie": "sessionid=1"}]):
        asked = [site.get(page, each, page=number + 2) for each in (private, None, private)]
        assert [each.headers["X-Cache"] for each in asked] == ["BYPASS", "MISS", "BYPASS"]

    assert site.get("/metrics", bearer(TOKEN)).status_code == 404

    # A made-up key does not lift the limit on reads, which spares writes and other addresses.
    player = visit(A_PLAYER)

    def is_limited(ask):
        return any(each.status_code == 429 for each in at_once(ask, range(100), threads=8))

    for ask in (
        lambda _: player.get(page, bearer("made-up")),
        lambda _: player.post("/v1/friends", {"board": board.slug}, {}),
        lambda _: player.post("/v1/scores", {}, bearer("rt_made-up")),
    ):
        wait_until(partial(is_limited, ask), "the stranger is limited")
    assert player.board(board.slug).send("cy", 1)["score"] == 1
    assert visit(ANOTHER_PLAYER).get(page).status_code == 200


def test_200_friends_with_the_longest_ids_and_slashes_pass(behind_nginx):
    direct, visit = behind_nginx()
    board = direct.new_board()
    plain = [f"{number:03}".ljust(64, "x") for number in range(200)]
    assert visit(A_PLAYER).get("/v1/scores", board=board.slug, user_id=plain).status_code == 200
    # Each slash is three bytes in a URL.
    friends = [f"{number:03}".ljust(64, "/") for number in range(200)]
    board.fill(dict.fromkeys([*friends, "x/ban"], 1))
    for api in (direct, visit(A_PLAYER)):
        found = ok(api.get("/v1/scores", board=board.slug, user_id=friends))
        assert sorted(columns(found, "user_id")) == friends
        assert ok(api.get("/v1/scores/x%2Fban", board=board.slug))["user_id"] == "x/ban"
        assert api.get(f"/leaderboards/{board.slug}", t="x" * 9000).status_code == 200


def test_nginx_allows_the_bodies_that_rostrum_does():
    sizes = re.findall(r"client_max_body_size (\d+)m", CONFIGURATION.read_text())
    assert [(int(size) - 1) * 2**20 for size in sizes] == [wire.LARGEST_BODY, wire.LARGEST_UPLOAD]


def log_in(api, password, **headers):
    form = api.get("/admin/login/").text
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form)[1]
    fields = {"username": "ann", "password": password, "csrfmiddlewaretoken": token}
    headers["Origin"] = str(api.http.base_url).rstrip("/")
    return api.http.post("/admin/login/?next=/admin/", data=fields, headers=headers)


def test_the_admin_works_through_tls_and_sees_the_clients_address(behind_nginx):
    User.objects.create_superuser("ann", password="a long password")
    _, visit = behind_nginx(ROSTRUM_TRUSTED_PROXIES="127.0.0.1")
    log_in(visit(A_PLAYER), "wrong", **{"X-Forwarded-For": "127.0.0.9"})
    assert [each.ip_address for each in AccessAttempt.objects.all()] == [A_PLAYER]

    admin = visit(ANOTHER_PLAYER)
    assert log_in(admin, "a long password").status_code == 302
    assert admin.get("/admin/").status_code == 200
    assert {cookie.secure for cookie in admin.http.cookies.jar} == {True}


def test_forwarded_headers_count_for_nothing_by_default(served_api):
    forged = {"X-Forwarded-For": "127.0.0.9", "X-Forwarded-Proto": "https"}
    log_in(served_api, "wrong", **forged)
    assert [each.ip_address for each in AccessAttempt.objects.all()] == [servers.HOST]


def test_no_cache_keeps_a_private_board(behind_nginx):
    direct, visit = behind_nginx(ROSTRUM_TRUSTED_PROXIES="127.0.0.1", ROSTRUM_GUESTS_PER_HOUR="1")
    site, hidden = visit(), HiddenBoard(direct, "plain")
    hidden.make("private")

    # The stranger asks straight after the key, within the second for which a copy would serve.
    for request in filter(is_about_it, requests(public_only=True)):
        send(site, request, hidden, bearer(site.key))
        about_it, about_none = (send(site, request, each, {}) for each in (hidden, hidden.unknown))
        assert seen(about_it, hidden) == seen(about_none, hidden.unknown), request

    # Guests are counted by the address that nginx saw, whatever they claim.
    claims = [(A_PLAYER, "127.0.0.8"), (A_PLAYER, "127.0.0.9"), (ANOTHER_PLAYER, "127.0.0.9")]
    made = [visit(at).post("/v1/guests", {}, {"X-Forwarded-For": claim}) for at, claim in claims]
    assert [each.status_code for each in made] == [200, 429, 200]
