"""The link that `rostrum serve` prints while there is no admin."""

import re

import httpx

from tests.concurrency import wait_until


def test_it_works_when_the_address_that_is_bound_is_not_an_allowed_host(start_server):
    server = start_server(ALLOWED_HOSTS="localhost")
    printed = wait_until(
        lambda: re.search(r"http://([^/\s]+)(/admin/[^\s\"\\]+)", server.log.read_text()),
        "the link is printed",
    )
    host, path = printed.groups()
    assert httpx.get(server.url + path, headers={"Host": host}, trust_env=False).status_code == 200
