"""One signed request to a receiver, bounded in time and in what is read of the answer."""

import asyncio
import socket
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from typing import NamedTuple

import httpx
import standardwebhooks
from django.conf import settings
from django.utils import timezone

from rankings.webhooks.addresses import clean_url, is_allowed
from rankings.webhooks.models import Delivery

# Standard Webhooks recommends 15 to 30.
MOST_SECONDS = 20.0
# Short enough to leave time for a host's next address.
CONNECT_SECONDS = 4
BODY_SECONDS = 2
REPLY_BYTES_KEPT = 500


class Reply(NamedTuple):
    """What a receiver answered. `status` is None if it did not."""

    status: int | None
    detail: str
    # The header Retry-After, as it came.
    retry_after: str = ""

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def send(delivery: Delivery) -> Reply:
    # A blocking client times each read alone, so a receiver that drips bytes could hold it.
    try:
        return asyncio.run(asyncio.wait_for(_post(delivery, _signed(delivery)), MOST_SECONDS))
    except (TimeoutError, httpx.TimeoutException):
        return Reply(None, "No answer in time.")
    except (httpx.HTTPError, OSError, ValueError) as error:
        return Reply(None, (str(error) or type(error).__name__)[:REPLY_BYTES_KEPT])


def _signed(delivery: Delivery) -> dict[str, str]:
    now, signer = timezone.now(), standardwebhooks.Webhook(delivery.webhook.secret)
    return {
        "Content-Type": "application/json",
        "Accept-Encoding": "identity",
        "User-Agent": "Rostrum",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(delivery.message_id, now, delivery.body),
    }


async def _post(delivery: Delivery, headers: dict[str, str]) -> Reply:
    url = clean_url(delivery.webhook.url)
    *others, last = await _checked_addresses(url.raw_host.decode())
    for address in others:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await _post_to(address, url, headers, delivery.body)
    return await _post_to(last, url, headers, delivery.body)


async def _checked_addresses(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    allowed = [a for a in addresses if is_allowed(ip_address(a), settings.WEBHOOK_NETWORKS)]
    if not allowed:
        raise ValueError(
            f"Not sent: {addresses[0]} is a private address. The setting"
            " ROSTRUM_WEBHOOK_NETWORKS can allow it."
        )
    return allowed


async def _post_to(address: str, url: httpx.URL, headers: dict[str, str], body: str) -> Reply:
    """Posts to the address that was checked, since a second look-up could give another."""
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    async with (
        httpx.AsyncClient(verify=_certificates(), trust_env=False, timeout=timeout) as client,
        client.stream(
            "POST",
            url.copy_with(host=address),
            content=body,
            headers=headers | {"Host": url.netloc.decode()},
            extensions={"sni_hostname": url.raw_host.decode()},
            follow_redirects=False,
        ) as response,
    ):
        detail = "Redirects are not followed." if response.is_redirect else await _start(response)
        return Reply(response.status_code, detail, response.headers.get("Retry-After", ""))


async def _start(response: httpx.Response) -> str:
    """The start of the body, for the log. The status stands even if the body never comes."""
    start = b""
    with suppress(TimeoutError, httpx.HTTPError):
        async with asyncio.timeout(BODY_SECONDS):
            start = await anext(response.aiter_raw(REPLY_BYTES_KEPT), b"")
    return start.decode(errors="replace").replace("\0", "")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
