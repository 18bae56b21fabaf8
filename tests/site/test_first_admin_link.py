"""The link that `rostrum serve` prints while there is no admin."""

import re

import httpx

from tests import servers
from tests.servers.rabbitmq import background


def test_it_works_when_the_address_that_is_bound_is_not_an_allowed_host(site, stack):
    env, port = stack.env | {"ALLOWED_HOSTS": "localhost"}, str(servers.free_port())
    serve = "serve", "--host", servers.HOST, "--port", port
    with background(env, *serve, until_it_says="/admin/setup/") as server:
        host, path = re.search(r"http://([^/\s]+)(/admin/\S+)", server.output()).groups()
        url = f"http://{servers.HOST}:{port}{path}"
        response = servers.wait_until(
            lambda: httpx.get(url, headers={"Host": host}, trust_env=False),
            "it answers",
            despite=(httpx.ConnectError,),
        )
    assert response.status_code == 200
