"""How a season is split over partitions: by a hash of the player or the group, or at scores."""

from binascii import crc_hqx
from bisect import bisect_left
from hashlib import blake2s
from typing import NamedTuple

from rankings.core import sort_keys
from seasons.models import Board, Season
from seasons.points import to_scaled
from seasons.splits import Split

# A cluster's slots are divided into this many equal bands, each of which is a shard.
BANDS = 256


class Partition(NamedTuple):
    band: int
    name: str


class Layout:
    """A season's partitions under one split. An unsplit season has one."""

    def __init__(self, season: Season, split: Split) -> None:
        self.by_score = bool(split.score_ranges)
        self.place_bytes = sort_keys.place_bytes(season.board)
        self._salt = season.index_name.encode()
        self._last_keys = _last_keys(season.board, split)
        size = len(self._last_keys) + 1 if self.by_score else split.partitions
        first_band = crc_hqx(self._salt, 0)
        self.partitions = [
            Partition(
                (first_band + number * BANDS // size) % BANDS,
                f"{season.index_name}:{split.id}.{number}",
            )
            for number in range(size)
        ]

    def digest(self, standing_id: bytes) -> bytes:
        """A standing's key: short enough for a listpack, and all that a removed one leaves."""
        return blake2s(self._salt + standing_id, digest_size=12).digest()

    def number_for_group(self, group: str) -> int:
        return int.from_bytes(sort_keys.group_range(group)[0][:4]) % len(self.partitions)

    def number_for_digest(self, digest: bytes) -> int:
        # Its first bytes choose the bucket.
        return int.from_bytes(digest[8:]) % len(self.partitions)

    def number_for_key(self, key: bytes) -> int:
        """Ranges are numbered from the best."""
        return bisect_left(self._last_keys, key[: sort_keys.POINTS_BYTES])


def _last_keys(board: Board, split: Split) -> list[bytes]:
    """The score bytes that end each range. A boundary belongs with the scores above it."""
    just_below = 0 if board.order == "high" else 1
    scores = [to_scaled(each, board.decimals) - just_below for each in split.score_ranges]
    return sorted(sort_keys.points_prefix(board, score) for score in scores)


def layouts_of(season: Season) -> list[Layout]:
    """A season's layouts, oldest first. While a split changes there are several, all written."""
    # Kept on this copy of the season, which never changes once it is in use.
    layouts: list[Layout] | None = vars(season).get("_layouts")
    if layouts is None:
        layouts = vars(season)["_layouts"] = [Layout(season, each) for each in season.board.splits]
    return layouts


def partitions_of(season: Season) -> list[Partition]:
    return [partition for layout in layouts_of(season) for partition in layout.partitions]
