"""Somebody's own Redis sorted set as a source of scores. It is only ever read."""

import hashlib
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.files.faults import ImportReport
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.workbooks import SIGNIFICANT_DIGITS
from rankings.scoring.scores import Score
from seasons import clock
from seasons.points import Number

MEMBERS_IN_A_PAGE = 2000
_TIMEOUT_SECONDS = 10

_Page = list[tuple[bytes, float]]


class SortedSet:
    """Each member is a user id. `names_key` names a hash from members to their names."""

    typed_names = False

    def __init__(
        self,
        url: str,
        key: str,
        board: str,
        season: str | None,
        names_key: str | None = None,
        group: str = "",
    ) -> None:
        self.name = f"sorted set {key}"
        self.options = FileOptions(board, group)
        self._url, self._key, self._names_key = url, key, names_key
        schedule = catalog.current(board)
        self._board = schedule.board
        if self._board.grouped and not group:
            raise Refusal(
                "invalid", f"Board {board!r} is grouped. Name the set's one with --group."
            )
        if ranking := [column.name for column in self._board.columns if column.ranks]:
            reason = (
                f"Board {board!r} breaks ties by {', '.join(ranking)}, which a sorted set lacks"
            )
            raise Refusal("invalid", f"{reason}. Import a file that has those columns.")
        # With an id, a set that has moved on since its import is a conflict, not a second helping.
        origin = f"{catalog.find_season(schedule, season, clock.now()).slug} {key}"
        self._event_id = f"zset-{hashlib.sha256(origin.encode(errors='replace')).hexdigest()[:12]}"

    def scores(self, report: ImportReport, progress: Progress) -> Iterator[tuple[int, Score]]:
        report.unit = "Position"
        try:
            server = redis.Redis.from_url(
                self._url, socket_timeout=_TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 0), protocol=2
            )
        except ValueError:
            raise Refusal("invalid", "The address must look like redis://host:6379/0.") from None
        try:
            with server:
                yield from self._read(server, report, progress)
        except redis.RedisError as error:
            raise Refusal("unavailable", f"The set cannot be read: {error}") from None

    def _read(
        self, server: Any, report: ImportReport, progress: Progress
    ) -> Iterator[tuple[int, Score]]:
        for key, kind in ((self._key, "zset"), (self._names_key, "hash")):
            if key is not None and (found := server.type(key).decode()) != kind:
                what = "does not exist" if found == "none" else f"holds a {found}, not a {kind}"
                raise Refusal("invalid", f"The key {key!r} {what}.")
        total, position, first_reading = server.zcard(self._key), 0, []
        for page in self._pages(server):
            first_reading.append(hash(tuple(page)))
            members = [member for member, _ in page]
            names = server.hmget(self._names_key, members) if self._names_key else [b""] * len(page)
            for (member, points), name in zip(page, names, strict=True):
                position += 1
                try:
                    yield position, self._score(member, points, name or b"")
                except ValueError as error:
                    report.add(position, Refusal("invalid", f"{member[:70]!r}: {error}"))
            progress(position, max(position, total))
        # A member who moves between two pages would be missed, or read twice.
        if first_reading != [hash(tuple(page)) for page in self._pages(server)]:
            raise Refusal(
                "unavailable",
                "The set changed while it was read. Stop its writers, or import a copy of it"
                " (Redis's COPY makes one). Nothing was imported.",
            )

    def _pages(self, server: Any) -> Iterator[_Page]:
        """Best first, so that equal scores keep the order that they were shown in."""
        fetch = server.zrevrange if self._board.order == "high" else server.zrange
        start = 0
        while page := fetch(self._key, start, start + MEMBERS_IN_A_PAGE - 1, withscores=True):
            yield [(member, points) for member, points in page]
            start += MEMBERS_IN_A_PAGE

    def _score(self, member: bytes, points: float, name: bytes) -> Score:
        return Score(
            member.decode(),
            _as_meant(points),
            self._board.slug,
            self._event_id,
            user_name=name.decode() or None,
            group=self.options.group or None,
        )


def _as_meant(points: float) -> Number:
    """Redis adds in binary, where 0.1 and 0.2 make 0.30000000000000004."""
    if not math.isfinite(points):
        raise ValueError("the score is infinite")
    if points.is_integer():
        return int(points)
    # A large number's fraction is no noise, and is left for the board to judge.
    return Decimal(f"{points:.{SIGNIFICANT_DIGITS}g}" if abs(points) < 1e8 else repr(points))
