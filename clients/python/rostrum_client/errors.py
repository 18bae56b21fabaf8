"""The one exception that the client raises."""

from collections.abc import Sequence

from rostrum_client.models import Score


class RostrumError(Exception):
    """A request that was refused, or that got no answer in any attempt.

    `code` is the API's, `unreachable` if Rostrum did not answer, or `invalid_signature` for a
    webhook. `status` is 0 if there was no HTTP answer. `scores` are those of the request, with
    their event ids: they may have counted, and submitting these again is safe.
    """

    def __init__(self, code: str, detail: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(code, detail, status, retry_after)
        self.code = code
        self.detail = detail
        self.status = status
        self.retry_after = retry_after
        self.scores: Sequence[Score] = ()

    @property
    def temporary(self) -> bool:
        """Whether the same request may succeed later."""
        if self.status:
            return self.status in (408, 429) or self.status >= 500
        return self.code == "unreachable"

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"
