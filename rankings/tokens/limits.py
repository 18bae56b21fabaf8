"""Rate limits, counted in Redis for all servers together, and otherwise in each process."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2s
from ipaddress import IPv6Address, IPv6Network, ip_address

import msgspec
import redis
from django.conf import settings
from django.core.cache import cache
from django_redis import get_redis_connection

from rankings.core.refusals import Refusal
from rankings.tokens.signing import Token

# Past this many, the oldest counts in memory are forgotten early.
MOST_COUNTED = 200_000

# A name, and how much it asks to use.
Use = tuple[str, int]

# The keys share the cache's hash tag, and so its slot. One packed argument is far cheaper for the
# client to send than two for each use.
_TAKE = """
local most, seconds, uses = unpack(cmsgpack.unpack(ARGV[1]))
local waits = {}
for n, use in ipairs(uses) do
  local key, amount = KEYS[1] .. use[1], use[2]
  local used = redis.call('INCRBY', key, amount)
  if used == amount then redis.call('EXPIRE', key, seconds) end
  waits[n] = 0
  if used > most then
    redis.call('DECRBY', key, amount)
    waits[n] = math.max(1, math.ceil(redis.call('PTTL', key) / 1000))
  end
end
return cmsgpack.pack(waits)
"""


class TooManyRequests(Refusal):
    def __init__(self, rule: str, seconds: int) -> None:
        super().__init__("too_many_requests", f"{rule}. Try again in {seconds:,} s.")
        self.seconds = seconds


class RateLimit:
    """Allows each name so much in a window that starts with its first use. A refusal is free."""

    def __init__(self, label: str, seconds: int) -> None:
        self._label = label
        self._seconds = seconds
        self._lock = threading.Lock()
        # Oldest first: when each name's window ends, and how much it has used.
        self._windows: OrderedDict[str, tuple[float, int]] = OrderedDict()

    def take(self, uses: Sequence[Use], most: int) -> list[int]:
        """For each use, 0 if it is allowed, or else the seconds to wait. One round trip in all."""
        if settings.REDIS_URL:
            with suppress(redis.ConnectionError):
                return self._take_in_redis(uses, most)
        with self._lock:
            now = time.monotonic()
            self._forget_old(now)
            return [self._take_in_memory(name, amount, most, now) for name, amount in uses]

    def _take_in_redis(self, uses: Sequence[Use], most: int) -> list[int]:
        # Hashed, so that Redis holds no player's id or address.
        hashed = [(blake2s(name.encode(), digest_size=12).hexdigest(), n) for name, n in uses]
        arguments = msgspec.msgpack.encode((most, self._seconds, hashed))
        prefix = cache.make_key(f"limit:{self._label}:")
        waits: list[int] = msgspec.msgpack.decode(
            get_redis_connection().eval(_TAKE, 1, prefix, arguments)
        )
        return waits

    def _forget_old(self, now: float) -> None:
        windows = self._windows
        while windows and (next(iter(windows.values()))[0] <= now or len(windows) > MOST_COUNTED):
            windows.popitem(last=False)

    def _take_in_memory(self, name: str, amount: int, most: int, now: float) -> int:
        ends_at, used = self._windows.get(name) or (now + self._seconds, 0)
        if used + amount > most:
            return math.ceil(ends_at - now)
        self._windows[name] = ends_at, used + amount
        return 0

    def forget(self) -> None:
        self._windows.clear()


_writes = RateLimit("writes", seconds=60)
_guests = RateLimit("guests", seconds=3600)


def count_writes(writes: Sequence[tuple[Token, int]]) -> list[Refusal | None]:
    """Takes so many writes for each token. A player's tokens from one key share an allowance."""
    most = settings.TOKEN_WRITES_PER_MINUTE
    waits = _writes.take([(f"{token.key_id} {token.user_id}", n) for token, n in writes], most)
    return [
        TooManyRequests(f"A player may make {most:,} writes a minute", wait) if wait else None
        for wait in waits
    ]


def count_guest(address: str) -> None:
    """Raises if this address has had all its guests."""
    most = settings.GUESTS_PER_HOUR
    (wait,) = _guests.take([(_subscriber_of(address), 1)], most)
    if wait:
        raise TooManyRequests(f"An address may have {most:,} new guests an hour", wait)


def _subscriber_of(address: str) -> str:
    """An IPv6 subscriber has a whole /64 to choose from. What is no address counts as one."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)


def forget() -> None:
    """Empties this process's counts."""
    _writes.forget()
    _guests.forget()
