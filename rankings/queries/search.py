"""Finds players by any word of their name, a page at a time and in bounded work.

Names are indexed over all players, since an index for each season would cost every first score
a write. A search of one season therefore scans whichever is shorter, the season's players or the
names with its rarest word, and checks each against the rest. A page ends when it is full or has
scanned `MOST_SCANNED` rows, and its cursor says where the next goes on.

Groups are far fewer than players, and their names have no index of words: a search reads them.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import msgspec
from django.db.models import Q
from msgspec import Meta, Struct

from players.words import SearchText, endings_of, fold, key_of
from rankings.core import catalog, sort_keys, sql, teams
from rankings.core.refusals import Refusal
from rankings.models import Group, Standing
from rankings.queries.groups import GroupName
from seasons.models import Board, Season

MOST_SCANNED = 2000
LEADERS_SCANNED = 1000
# Choosing the shortest scan counts no further than this, and tries only the longest few terms.
_MOST_COUNTED = 10_000
_TERMS_COUNTED = 3
# In place of a key's prefix: the scan of a season's players.
_SEASON = b""
# No UTF-8 text holds this byte.
_PAST_ANY_TEXT = b"\xff"
_KEY_TABLES = (
    f"players_player{sql.using('player_by_name')}",
    f"players_nameword{sql.using('player_by_word')}",
)
_STANDINGS = f"rankings_standing{sql.using('PRIMARY')}"
_IN_ORDER = f"rankings_standing{sql.using('standing_in_order')}"
_IN_GROUP = f"{_IN_ORDER} WHERE season_id = %s AND sort_key >= %s AND sort_key < %s"
# A player who is in several groups matches once, in the first.
_FIRST_GROUP = (
    f"(SELECT MIN(o.group_id) FROM rankings_standing o{sql.using('PRIMARY')}"
    " WHERE o.season_id = %s AND o.user_id = k.user_id AND o.score IS NOT NULL)"
)


class Match(NamedTuple):
    user_id: str
    # Whether the text is the player's id, or the whole of their name.
    exact: bool
    # Of their standing, in a search of one season. Empty while they are short of results.
    sort_key: bytes
    country: str
    group: str = ""


class SearchPage(NamedTuple):
    matches: list[Match]
    # For the next page. Empty if this is the last.
    cursor: str = ""


class _Cursor(Struct, array_like=True):
    """The prefixes that a search scans in turn, the one that it is at, and the last row read."""

    prefixes: Annotated[list[bytes], Meta(min_length=1, max_length=2)]
    scan: Annotated[int, Meta(ge=0, le=1)] = 0
    key: bytes = b""
    user_id: bytes = b""

    def encode(self) -> str:
        return urlsafe_b64encode(msgspec.msgpack.encode(self)).decode()

    @classmethod
    def decode(cls, text: str) -> "_Cursor":
        try:
            return msgspec.msgpack.decode(urlsafe_b64decode(text), type=cls)
        except ValueError:
            raise Refusal("invalid", "is not one that a search gave", "cursor") from None


def search_players(
    text: str,
    limit: int,
    cursor: str = "",
    *,
    season_id: int | None = None,
    group: str | None = "",
    country: str = "",
) -> SearchPage:
    """The player with this id, then those whose names match, in an order that scores leave alone.

    With `season_id`, only players who have a score there: in `group`, or with None in any group.
    With `country`, only that country's players count towards `limit`, though the others met on the
    way are returned too. A page can be short, or empty, and still have a cursor.
    """
    search = _Search(text, season_id, group)
    matches = [] if cursor else search.by_id()
    if not search.text.whole:
        return SearchPage(matches)
    at = _Cursor.decode(cursor) if cursor else _Cursor(search.plan())
    room, rows_left = limit - len(matches), MOST_SCANNED
    while at.scan < len(at.prefixes):
        for key, user_id, *details in search.scan(at, rows_left):
            rows_left -= 1
            if match := search.match_at(at, key, user_id, *details):
                room -= country in ("", match.country)
                if room < 0:
                    return SearchPage(matches, at.encode())
                matches.append(match)
            at.key, at.user_id = key, user_id
        if not rows_left:
            return SearchPage(matches, at.encode())
        at = _Cursor(at.prefixes, at.scan + 1)
    return SearchPage(matches)


def search_leaders(text: str, season_id: int, group: str = "") -> list[Match]:
    """The matches at the top of a table, who are the players most often looked for."""
    search = _Search(text, season_id, group)
    rows = sql.fetch(
        "SELECT s.user_id, p.user_name, s.sort_key, s.country FROM"
        f" (SELECT user_id, sort_key, country FROM {_IN_GROUP} ORDER BY sort_key LIMIT %s) s"
        f" {sql.ORDERED_JOIN} players_player p ON p.user_id = s.user_id",
        [season_id, *sort_keys.group_range(group), LEADERS_SCANNED],
    )
    return [
        Match(user_id.decode(), endings[0] == search.text.whole, sort_key, country, group)
        for user_id, name, sort_key, country in rows
        if search.text.matches(endings := endings_of(name))
    ]


def search_groups(
    board: Board, text: str, limit: int, cursor: str = ""
) -> tuple[list[GroupName], str]:
    """By id: the groups whose id starts with the text, or whose name holds each of its words.

    The next page's cursor comes with them, and is empty if this is the last.
    """
    groups = Group.objects.filter(board=board.pk, group__gt=cursor).order_by("group")
    if text := text.strip():
        by_id = Q(group__gte=text, group__lt=f"{text}\U0010ffff")
        groups = groups.filter(by_id | Q(*(Q(name__icontains=word) for word in text.split())))
    rows = groups.values_list("group", "name")[: limit + 1]
    found = [GroupName(group, name or group) for group, name in rows]
    return found[:limit], found[limit - 1].group if len(found) > limit else ""


def search_teams(text: str, limit: int, cursor: str, season: Season) -> SearchPage:
    """Those of a page of `search_groups` that are ranked in a team board's season."""
    board = season.board
    source = catalog.current(board.teams_of or "").board
    groups, cursor = search_groups(source, text, limit, cursor) if text.strip() else ([], "")
    by_id = {teams.stored_id(board, each.group): each for each in groups}
    ranked = Standing.objects.filter(season=season.pk, player__in=by_id).exclude(sort_key=None)
    wanted = fold(text.strip())
    matches = [
        Match(by_id[team].group, wanted in map(fold, by_id[team]), bytes(sort_key or b""), "")
        for team, sort_key in ranked.values_list("player", "sort_key")
    ]
    return SearchPage(matches, cursor)


class _Search:
    def __init__(self, text: str, season_id: int | None, group: str | None) -> None:
        self.text = SearchText(text)
        self._as_id = text.strip().encode()
        self._season_id = season_id
        self._group = group
        # By name, since namesakes, and the many words of a long name, bring one up again and again.
        self._first_met: dict[str, tuple[int, bytes] | None] = {}

    def by_id(self) -> list[Match]:
        listed = sql.Statement(
            "SELECT search_key, user_id FROM players_player WHERE user_id = %s", [self._as_id]
        )
        return [
            Match(user_id.decode(), True, sort_key, country, group.decode())
            for _, user_id, name, sort_key, country, group in self._with_details(listed)
            if name is not None
        ]

    def plan(self) -> list[bytes]:
        """The prefixes to scan: the whole text, and then one scan that meets every other match."""
        whole = key_of(self.text.whole)
        terms = sorted(self.text.terms, key=len, reverse=True)[:_TERMS_COUNTED]
        choices = [*map(key_of, terms), *([_SEASON] if self._season_id else [])]
        shortest, size = choices[0], _MOST_COUNTED
        for prefix in choices:
            if (counted := self._count(prefix, size)) < size:
                shortest, size = prefix, counted
        if shortest == whole or (shortest == _SEASON and self._count(whole, size) == size):
            return [shortest]
        return [whole, shortest]

    def _count(self, prefix: bytes, most: int) -> int:
        count = 0
        for source, values in self._sources(prefix):
            text = f"SELECT COUNT(*) FROM (SELECT 1 FROM {source} LIMIT %s) counted"
            count += sql.fetch(text, [*values, most - count])[0][0]
        return count

    def _sources(self, prefix: bytes) -> Iterator[tuple[str, Sequence[sql.Value]]]:
        if prefix == _SEASON:
            yield self._standings()
            return
        for table in _KEY_TABLES:
            bounds = prefix, prefix + _PAST_ANY_TEXT
            yield f"{table} WHERE search_key >= %s AND search_key < %s", bounds

    def _standings(self) -> tuple[str, Sequence[sql.Value]]:
        """Only its sort keys set a group apart, so its players who are not ranked are left out."""
        if self._group:
            return _IN_GROUP, [self._season_id, *sort_keys.group_range(self._group)]
        return f"{_STANDINGS} WHERE season_id = %s", [self._season_id]

    def scan(self, after: _Cursor, limit: int) -> sql.Rows:
        """The next keys and ids, with a name and the standing of each player who is wanted."""
        prefix = after.prefixes[after.scan]
        if prefix == _SEASON:
            standings, values = self._standings()
            listed = sql.Statement(
                f"SELECT x'' AS search_key, user_id FROM {standings}"
                " AND user_id > %s GROUP BY user_id ORDER BY user_id LIMIT %s",
                [*values, after.user_id, limit],
            )
        else:
            listed = _keys_after(prefix, max(after.key, prefix), after.user_id, limit)
        return sorted(self._with_details(listed))

    def _with_details(self, listed: sql.Statement) -> sql.Rows:
        if self._season_id is None:
            return sql.fetch(
                f"SELECT k.search_key, k.user_id, p.user_name, x'', '', x''"
                f" FROM ({listed.text}) k LEFT JOIN players_player p ON p.user_id = k.user_id",
                listed.values,
            )
        in_any = self._group is None
        return sql.fetch(
            "SELECT k.search_key, k.user_id, p.user_name, COALESCE(s.sort_key, x''), s.country,"
            f" s.group_id FROM ({listed.text}) k"
            f" LEFT JOIN rankings_standing s{sql.using('PRIMARY')}"
            " ON s.season_id = %s AND s.user_id = k.user_id AND s.score IS NOT NULL"
            f" AND s.group_id = {_FIRST_GROUP if in_any else '%s'}"
            " LEFT JOIN players_player p ON p.user_id = s.user_id AND NOT p.banned",
            [
                *listed.values,
                self._season_id,
                self._season_id if in_any else (self._group or "").encode(),
            ],
        )

    def match_at(
        self,
        at: _Cursor,
        key: bytes,
        user_id: bytes,
        name: str | None,
        sort_key: bytes,
        country: str,
        group: bytes,
    ) -> Match | None:
        """A name that the scans meet several times matches only at the first."""
        if name is None or user_id == self._as_id:
            return None
        if name not in self._first_met:
            endings = endings_of(name)
            matches = self.text.matches(endings)
            self._first_met[name] = _first_key(at.prefixes, endings) if matches else None
        if self._first_met[name] != (at.scan, key):
            return None
        exact = endings_of(name)[0] == self.text.whole
        return Match(user_id.decode(), exact, sort_key, country, group.decode())


def _first_key(prefixes: list[bytes], endings: list[str]) -> tuple[int, bytes] | None:
    for scan, prefix in enumerate(prefixes):
        if prefix == _SEASON:
            return scan, b""
        if keys := [key for key in map(key_of, endings) if key.startswith(prefix)]:
            return scan, min(keys)
    return None


def _keys_after(prefix: bytes, key: bytes, user_id: bytes, limit: int) -> sql.Statement:
    """Both tables' keys in one order. The databases share no range condition on two columns."""
    ranges = (
        ("search_key = %s AND user_id > %s ORDER BY user_id", (key, user_id)),
        (
            "search_key > %s AND search_key < %s ORDER BY search_key, user_id",
            (key, prefix + _PAST_ANY_TEXT),
        ),
    )
    selects: list[str] = []
    values: list[sql.Value] = []
    for table in _KEY_TABLES:
        for condition, bounds in ranges:
            select = f"SELECT search_key, user_id FROM {table} WHERE {condition} LIMIT %s"
            selects.append(f"SELECT * FROM ({select}) part{len(selects)}")
            values += [*bounds, limit]
    merged = f"{' UNION ALL '.join(selects)} ORDER BY search_key, user_id LIMIT %s"
    return sql.Statement(merged, [*values, limit])
