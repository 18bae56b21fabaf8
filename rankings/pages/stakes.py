"""What a place in a table leads to: a move between a league's tiers, and a reward."""

from html import escape

from rankings.pages.fragments import fragment_format
from rankings.pages.wording import label_text, zone_text
from rankings.queries.entries import Entry
from seasons.leagues import Zone, tier_of
from seasons.models import Board
from seasons.rewards import reward_for

_CELLS_BEFORE_COLUMNS = 3


class Stakes:
    """The zones and rewards of one whole table. Places within a country decide neither."""

    def __init__(self, board: Board, group: str, total: int) -> None:
        self._board = board
        self._tier = tier_of(group)
        self._total = total

    def zone(self, entry: Entry) -> Zone | None:
        league = self._board.league
        return league.zone(self._tier, entry.position, self._total) if league else None

    def zone_text(self, zone: Zone | None) -> str:
        league = self._board.league
        return zone_text(league, self._tier, zone) if league else ""

    def reward(self, entry: Entry) -> str:
        reward = reward_for(self._board.rewards, entry.rank, self._total)
        return label_text(reward.name) if reward else ""

    def slots(self, entry: Entry) -> dict[str, str]:
        """For a row."""
        zone, reward = self.zone(entry), escape(self.reward(entry))
        return {
            "zone": zone or "",
            "arrow": fragment_format("arrow", up=zone == "promotion") % {} if zone else "",
            "reward": reward and fragment_format("reward") % {"name": reward},
        }

    def divider(self, above: Entry | None, entry: Entry) -> str:
        """The row that names a zone, if this entry is the first to be shown in it."""
        zone = self.zone(entry)
        if zone == (above and self.zone(above)):
            return ""
        return fragment_format("divider") % {
            "zone": zone or "neither",
            "cells": _CELLS_BEFORE_COLUMNS + len(self._board.columns),
            "text": escape(self.zone_text(zone)),
        }
