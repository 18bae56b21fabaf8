"""How a season is split over partitions: by a hash of the player or the group, or at scores."""

from bisect import bisect_left
from hashlib import blake2s

from rankings.core import sort_keys
from seasons.models import Board, Season
from seasons.points import to_scaled
from seasons.splits import Split


class Layout:
    """Which of a season's partitions holds what, under one split. An unsplit season has one."""

    def __init__(self, season: Season, split: Split) -> None:
        self.by_score = bool(split.score_ranges)
        self._salt = season.index_name.encode()
        self._last_keys = _last_keys(season.board, split)
        self.size = len(self._last_keys) + 1 if self.by_score else split.partitions

    def digest(self, standing_id: bytes) -> bytes:
        """A standing's key: short enough for a listpack, and all that a removed one leaves."""
        return blake2s(self._salt + standing_id, digest_size=12).digest()

    def number_for_group(self, group: str) -> int:
        return int.from_bytes(sort_keys.group_range(group)[0][:4]) % self.size

    def number_for_digest(self, digest: bytes) -> int:
        # Its first bytes choose the bucket.
        return int.from_bytes(digest[8:]) % self.size

    def number_for_key(self, key: bytes) -> int:
        """Ranges are numbered from the best."""
        return bisect_left(self._last_keys, key[: sort_keys.POINTS_BYTES])


def _last_keys(board: Board, split: Split) -> list[bytes]:
    """The score bytes that end each range. A boundary belongs with the scores above it."""
    just_below = 0 if board.order == "high" else 1
    scores = [to_scaled(each, board.decimals) - just_below for each in split.score_ranges]
    return sorted(sort_keys.points_prefix(board, score) for score in scores)
