"""The errors that callers are meant to see, and the HTTP status of each."""

from collections.abc import Callable

STATUS_BY_CODE = {
    "invalid": 400,
    "out_of_range": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "unknown_board": 404,
    "unknown_season": 404,
    "not_ranked": 404,
    "unknown_player": 404,
    "unknown_event": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "event_conflict": 409,
    "events_pruned": 409,
    "season_closed": 409,
    "board_conflict": 409,
    "player_erased": 409,
    "too_many_results": 409,
    "already_claimed": 409,
    "not_open": 409,
    "cursor_expired": 410,
    "too_large": 413,
    "too_many_requests": 429,
    "internal": 500,
    "unavailable": 503,
}


class Refusal(Exception):
    """Something that was asked and not done, with a stable code and a reason for people.

    Where one input is at fault, `field` names it and the reason goes on from that name.
    `item` is the place of the faulty score in its list.
    """

    def __init__(self, code: str, reason: str, field: str = "", item: int | None = None) -> None:
        super().__init__(code, reason, field, item)
        self.code = code
        self.reason = reason
        self.field = field
        self.item = item

    def within(self, path_to: Callable[[str, int], str]) -> "Refusal":
        """The same refusal, naming the field as a body with several scores spells it."""
        if self.item is None:
            return self
        return Refusal(self.code, self.reason, path_to(self.field, self.item))

    def __str__(self) -> str:
        return f"{self.field} {self.reason}".lstrip()


class CannotAnswer(Exception):
    """The rank store is out of reach, incomplete or behind, and says so rather than be wrong."""
