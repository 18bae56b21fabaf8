"""A slice of a board as HTML, with one element for each player."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from html import escape
from typing import Any
from zlib import crc32

from django.utils.safestring import SafeString

from players.models import Player
from rankings.core import sort_keys
from rankings.core.url_ids import quote_id
from rankings.index.windows import Slice
from rankings.pages.cells import Cells
from rankings.pages.extras import replay_urls
from rankings.pages.fragments import fragment_format
from rankings.pages.links import Links
from rankings.pages.stakes import Stakes
from rankings.pages.wording import (
    columns_line,
    count_text,
    country_names,
    initial_of,
    plain_name,
    score_text,
    shown_name,
)
from rankings.queries.entries import entries_of
from seasons.models import Season

PODIUM_PLACES = 3
_TINTS = 8


class Rows:
    """Renders a slice. To tell whether the last row shown is tied, it needs one row more."""

    def __init__(self, season: Season, slice_: Slice, links: Links, group_title: str = "") -> None:
        self.season = season
        self.board = board = season.board
        self.links = links
        self.total = slice_.total
        self._group_title = group_title
        self.entries = entries_of(board, slice_)
        self._members = slice_.members
        self._cells = Cells(board, slice_) if board.columns else None
        self.headings = self._cells.headings if self._cells else ""
        has_stakes = (board.league or board.rewards) and not links.country
        self.stakes = Stakes(board, slice_.group, slice_.total) if has_stakes else None
        self._format: Callable[..., str] = fragment_format
        # Each flag slows every row, so other boards go without these.
        if has_stakes or board.teams_of:
            flags = {"has_stakes": bool(has_stakes), "teams": bool(board.teams_of)}
            self._format = partial(fragment_format, **flags)

    def place_of(self, user_id: str) -> int | None:
        return next((n for n, each in enumerate(self.entries) if each.user_id == user_id), None)

    def score(self, place: int) -> int:
        return sort_keys.score_of(self.board, self._members[place])

    def columns(self, place: int) -> tuple[int, ...]:
        return self._cells.scaled[place] if self._cells else ()

    def is_tied(self, place: int) -> bool:
        entry, entries = self.entries[place], self.entries
        return entry.rank < entry.position or (
            place + 1 < len(entries) and entries[place + 1].rank == entry.rank
        )

    def first(
        self, count: int, id_prefix: str, template: str = "row", *, divided: bool = False
    ) -> SafeString:
        places = range(min(count, len(self.entries)))
        return self.html(places, id_prefix, template, divided=divided)

    def only(self, user_id: str, id_prefix: str, template: str = "row") -> SafeString:
        place = self.place_of(user_id)
        return self.html([] if place is None else [place], id_prefix, template)

    def html(
        self,
        places: Sequence[int],
        id_prefix: str,
        template: str = "row",
        own: int | None = None,
        *,
        divided: bool = False,
    ) -> SafeString:
        """With `divided`, a row of its own starts each of a league's zones."""
        links = self.links
        players, kept = links.players, escape(links.kept_by_players)
        slots: dict[str, object] = {"query": kept, "columns": "", "summary": "", "replay": ""}
        cells, stakes, replays = self._cells, self.stakes, {}
        if template == "row" and self.board.public_metadata:
            replays = replay_urls(self.season, [self.entries[place] for place in places])
        to_country, rank = escape(links.to_country), 0
        parts: list[str] = []
        for place in places:
            entry = self.entries[place]
            if entry.rank != rank:
                rank = slots["rank_number"] = entry.rank
                slots["rank"] = count_text(rank)
                slots["score"] = score_text(self.board, self.score(place))
            quoted_id = quote_id(entry.user_id)
            slots["id"] = id_prefix + quoted_id
            slots["player"] = quoted_id
            slots["path"] = players + quoted_id
            name = shown_name(entry.user_name, entry.user_id)
            slots["name"] = escape(name)
            slots["initial"] = escape(initial_of(name))
            slots["tint"] = tint_of(entry.user_id)
            if code := entry.country:
                slots["flag"], slots["country"] = _flag_and_name(code)
                slots["country_url"] = to_country + code
            if entry.avatar_url:
                slots["avatar_url"] = escape(entry.avatar_url)
            if cells and template == "row":
                slots["columns"] = cells.rows[place]
            elif template == "match" and (cells or self._group_title):
                columns = columns_line(self.board, self.columns(place))
                text = escape(" · ".join(filter(None, (plain_name(self._group_title), columns))))
                slots["summary"] = fragment_format("summary") % (slots | {"text": text})
            if replays:
                url = escape(replays.get(entry.user_id, ""))
                slots["replay"] = url and fragment_format("replay") % (slots | {"url": url})
            if stakes:
                slots |= stakes.slots(entry)
                if divided:
                    above = self.entries[place - 1] if parts else None
                    parts.append(stakes.divider(above, entry))
            shape = self._format(
                template,
                tied=self.is_tied(place),
                own=place == own,
                has_country=bool(code),
                has_avatar=bool(entry.avatar_url),
            )
            parts.append(shape % slots)
        return SafeString("".join(parts))


def profile_of(player: Player) -> dict[str, Any]:
    """For a template that shows a player, or a team, outside any row."""
    name = shown_name(player.user_name, player.user_id)
    return {
        "quoted_id": quote_id(player.user_id),
        "name": name,
        "initial": initial_of(name),
        "plain_name": plain_name(name),
        "tint": tint_of(player.user_id),
        "avatar_url": player.avatar_url,
        "country_code": player.country,
        "country": country_names().get(player.country),
        "flag": player.country and flag_classes(player.country),
    }


def tint_of(user_id: str) -> int:
    """The colour behind a player's initial."""
    return crc32(user_id.encode()) % _TINTS


@cache
def _flag_and_name(code: str) -> tuple[str, str]:
    return flag_classes(code), escape(country_names().get(code, code))


def flag_classes(code: str) -> str:
    """Picks the flag from django-countries' sprite."""
    return f"flag-sprite flag-{code[0]} flag-_{code[1]}".lower()
