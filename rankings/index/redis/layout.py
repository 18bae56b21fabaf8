"""Where in Redis each of a season's partitions lies."""

from binascii import crc_hqx
from typing import NamedTuple

from rankings.core import sort_keys
from rankings.index.partitions.layout import Layout
from seasons.models import Season
from seasons.splits import Split

# A cluster's slots are divided into this many equal bands, each of which is a shard.
BANDS = 256


class Partition(NamedTuple):
    band: int
    name: str


class RedisLayout(Layout):
    """Spreads the partitions evenly over the bands."""

    def __init__(self, season: Season, split: Split) -> None:
        super().__init__(season, split)
        self.place_bytes = sort_keys.place_bytes(season.board)
        first_band = crc_hqx(season.index_name.encode(), 0)
        self.partitions = [
            Partition(
                (first_band + number * BANDS // self.size) % BANDS,
                f"{season.index_name}:{split.id}.{number}",
            )
            for number in range(self.size)
        ]


def layouts_of(season: Season) -> list[RedisLayout]:
    """A season's layouts, oldest first. While a split changes there are several, all written."""
    # Kept on this copy of the season, which never changes once it is in use.
    layouts: list[RedisLayout] | None = vars(season).get("_layouts")
    if layouts is None:
        layouts = [RedisLayout(season, each) for each in season.board.splits]
        vars(season)["_layouts"] = layouts
    return layouts


def partitions_of(season: Season) -> list[Partition]:
    return [partition for layout in layouts_of(season) for partition in layout.partitions]
