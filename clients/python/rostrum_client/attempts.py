"""What an answer means, and whether and when to try again."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from rostrum_client.errors import RostrumError
from rostrum_client.models import Score

LONGEST_BACKOFF = 10
LONGEST_RETRY_AFTER = 60


class Attempts:
    """The attempts at one request."""

    def __init__(self, most: int, backoff: float, scores: Sequence[Score]) -> None:
        self._left = most
        self._backoff = backoff
        self._scores = scores

    def pause_after(self, failure: RostrumError | httpx.RequestError) -> float:
        """The seconds to wait before the next attempt. Raises if there is to be none."""
        if isinstance(failure, RostrumError):
            error = failure
        else:
            error = RostrumError("unreachable", str(failure) or type(failure).__name__)
        self._left -= 1
        if self._left <= 0 or not error.temporary or error.retry_after > LONGEST_RETRY_AFTER:
            error.scores = self._scores
            raise error
        pause = error.retry_after + self._backoff * random.uniform(0.5, 1)
        self._backoff = min(2 * self._backoff, LONGEST_BACKOFF)
        return pause


def content_of(response: httpx.Response) -> dict[str, Any]:
    """The JSON of a success. Anything else raises."""
    content, status = None, response.status_code
    with suppress(ValueError):
        content = json.loads(response.content, parse_float=Decimal)
    if not response.is_success:
        problem = content if isinstance(content, dict) else {}
        detail = problem.get("detail", f"HTTP {status}, not from Rostrum.")
        wait = _seconds_in(response.headers.get("Retry-After", "0"))
        raise RostrumError(problem.get("code", "unreachable"), detail, status, wait)
    if not isinstance(content, dict):
        raise RostrumError("unreachable", "The answer is not JSON.")
    return content


def _seconds_in(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0, int(retry_after))
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    return 0
