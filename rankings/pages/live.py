"""The parts of a page that a script polls for. The whole page takes them from here too."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from html import escape

from csp.utils import build_policy
from django.utils.safestring import SafeString
from msgspec import Struct

from rankings.api import keys
from rankings.api.wire import (
    NO_STORE,
    Answer,
    Call,
    Headers,
    database_away,
    decode_query,
    path_id,
    problem,
)
from rankings.core import sort_keys
from rankings.core.refusals import Refusal
from rankings.core.visibility import ANONYMOUS, Viewer
from rankings.index.windows import Around, Page, Window
from rankings.pages.extras import despite_outage, shortfall
from rankings.pages.fragments import fragment_format
from rankings.pages.groups import title_of
from rankings.pages.links import ROW_PREFIX, ROWS_ON_A_PAGE, PageQuery, links_for, page_of
from rankings.pages.rows import PODIUM_PLACES, Rows
from rankings.pages.wording import (
    column_texts,
    count_text,
    country_names,
    has_ended,
    percent_text,
    plain_name,
    score_text,
    season_status,
    shortfall_text,
)
from rankings.queries.entries import Entry, entries_of, percentile
from rankings.queries.ranks import Outcome, RankQuery, RankResult, read_many
from seasons import clock
from seasons.models import Season

NEIGHBOURS = 4
CACHING = (("cache-control", "public, max-age=1"), ("vary", "Accept"))


class PartQuery(Struct, frozen=True):
    """A page of a board, or with `user_id` one player's place on it."""

    board: str
    user_id: str
    query: PageQuery
    viewer: Viewer = ANONYMOUS

    def rank_query(self, *, spare_rows: int = 0) -> RankQuery:
        query = self.query
        window: Window
        if self.user_id:
            span = 0 if query.part == "pin" else NEIGHBOURS
            window = Around(path_id(self.user_id), span + spare_rows, query.country)
        elif query.part == "top":
            window = Page(0, query.limit + spare_rows, query.country)
        else:
            offset = Page.numbered(query.page, ROWS_ON_A_PAGE).offset
            window = Page(offset, ROWS_ON_A_PAGE + spare_rows, query.country)
        return RankQuery(self.board, query.season or None, [window], query.group, self.viewer)


def page_state(season: Season, score: str = "", place: str = "") -> SafeString:
    """What the rest of the page depends on, so that live.js knows when to fetch that again."""
    now = clock.now()
    return SafeString(
        f'<span hidden data-state="{escape(season.slug)} {season.state(now)}"'
        f' data-score="{score}" data-place="{place}"'
        f' data-countdown="{escape(season_status(season, now))}"></span>'
    )


class LivePart:
    """The table, standing or pinned row that a page polls for, from one read of the ranks."""

    def __init__(self, wanted: PartQuery, result: RankResult) -> None:
        self.wanted = wanted
        self.season, self.slice = result.season, result.slices[0]
        # In a league, a player's read finds their group.
        self.group = group = self.slice.group or wanted.query.group
        self.links = links_for(self.season.board, wanted.query.season, wanted.query.country, group)
        self.rows = Rows(self.season, self.slice, self.links)
        self.place = self.rows.place_of(wanted.user_id) if wanted.user_id else None
        is_missing = wanted.user_id and self.place is None
        self.results_needed = shortfall(self.season, wanted.user_id, group) if is_missing else 0
        # The member at the next place up.
        self._ahead: bytes | None = None
        # The player on the whole board, if they are not in the country that was picked.
        self._elsewhere: Entry | None = None

    @property
    def entry(self) -> Entry | None:
        return None if self.place is None else self.rows.entries[self.place]

    def second_query(self) -> RankQuery | None:
        """A further read, if the first did not bring all that a player's standing shows.

        The player may be under another country, or a long tie may put the next place far off.
        """
        entry, query, user_id = self.entry, self.wanted.query, self.wanted.user_id
        if not user_id or query.part == "pin":
            return None
        if entry is None and query.country:
            return self._query_for(Around(user_id))
        if entry is None or entry.rank == 1:
            return None
        place = entry.rank - 1 - self.rows.entries[0].position
        if place >= 0:
            self._ahead = self.slice.members[place]
            return None
        return self._query_for(Page(entry.rank - 2, 1, query.country))

    def _query_for(self, window: Window) -> RankQuery:
        wanted = self.wanted
        return RankQuery(wanted.board, self.season.slug, [window], self.group, wanted.viewer)

    def take_second_result(self, outcome: Outcome) -> None:
        if isinstance(outcome, Refusal):
            return
        if self.place is None:
            self._elsewhere = next(iter(entries_of(self.season.board, outcome.slices[0])), None)
            return
        own = sort_keys.tie_prefix(self.season.board, self.slice.members[self.place])
        # The board may have moved between the two reads.
        self._ahead = next((each for each in outcome.slices[0].members if each < own), None)

    def html(self) -> SafeString:
        part = self.wanted.query.part
        if not self.wanted.user_id:
            return self._state() + (self._top() if part == "top" else self._table())
        return self._pin() if part == "pin" else self._state() + self._standing()

    def _state(self) -> SafeString:
        rows, place = self.rows, self.place
        if place is None:
            return page_state(self.season)
        score = " ".join(map(str, (rows.score(place), *rows.columns(place))))
        rank = f"{rows.entries[place].rank} {rows.total} {rows.is_tied(place)}"
        return page_state(self.season, score, rank)

    def _fill(self, template: str, slots: dict[str, str], **flags: bool) -> SafeString:
        slots |= {"season": escape(self.season.slug), "total": count_text(self.rows.total)}
        slots["headings"] = self.rows.headings
        if needed := self.results_needed:
            slots["shortfall"], flags["short"] = escape(shortfall_text(self.season, needed)), True
        board, ended = self.season.board, has_ended(self.season, clock.now())
        flags |= {"timed": board.format == "time", "teams": bool(board.teams_of), "ended": ended}
        return SafeString(fragment_format(template, **flags) % slots)

    def _top(self) -> SafeString:
        rows = self.rows.first(self.wanted.query.limit, ROW_PREFIX)
        return self._fill("top", {"rows": rows}, empty=not rows)

    def _table(self) -> SafeString:
        rows, links = self.rows, self.links
        page, last = self.wanted.query.page, page_of(rows.total)
        # A league's table is about its zones, which a podium would push off a phone's screen.
        has_podium = page == 1 and not self.season.board.league
        slots = {
            "rows": rows.first(ROWS_ON_A_PAGE, ROW_PREFIX, divided=True),
            "podium": rows.first(PODIUM_PLACES if has_podium else 0, "podium:", "step"),
            "page": count_text(page),
            "pages": count_text(last),
            "first_url": escape(links.page(1)),
            "previous_url": escape(links.page(min(page - 1, last))),
            "next_url": escape(links.page(page + 1)),
            "last_url": escape(links.page(last)),
        }
        return self._fill(
            "table",
            slots,
            empty=not rows.total,
            past_the_end=page > last,
            has_podium=has_podium,
            has_previous=page > 1,
            has_next=page < last,
        )

    def _pin(self) -> SafeString:
        user_id = self.wanted.user_id
        row_url = escape(self.links.player(user_id, "/row"))
        slots = {"rows": self.rows.only(user_id, "pin:"), "row_url": row_url}
        if seated := bool(self.season.board.league and self.entry):
            slots["group"] = escape(title_of(self.season.board, self.group))
        return self._fill("pin", slots, ranked=self.place is not None, seated=seated)

    def _standing(self) -> SafeString:
        rows, place, board = self.rows, self.place, self.season.board
        if place is None:
            return self._not_ranked()
        entry, score = rows.entries[place], rows.score(place)
        gap, gap_column = self._gap(place)
        columns = zip(board.columns, column_texts(board, rows.columns(place)), strict=True)
        shown = range(max(0, place - NEIGHBOURS), min(len(rows.entries), place + NEIGHBOURS + 1))
        slots = {
            "rows": rows.html(shown, ROW_PREFIX, own=place, divided=True),
            "rank": count_text(entry.rank),
            "score": score_text(board, score),
            "percentile": percent_text(percentile(entry.rank, rows.total)),
            "gap": gap,
            "gap_column": escape(plain_name(gap_column)),
            "columns": "".join(
                fragment_format("stat") % {"heading": escape(column.heading), "text": text}
                for column, text in columns
            ),
            "row_url": escape(self.links.player(entry.user_id, "/row")),
        }
        if stakes := rows.stakes:
            zone = stakes.zone(entry)
            slots["zone"], slots["move"] = zone or "neither", escape(stakes.zone_text(zone))
            slots["reward"] = escape(stakes.reward(entry))
        return self._fill(
            "standing",
            slots,
            ranked=True,
            tied=rows.is_tied(place),
            leads=entry.rank == 1,
            has_gap=bool(gap),
            by_column=bool(gap_column),
            has_columns=bool(board.columns),
            has_zone=bool(slots.get("move")),
            has_reward=bool(slots.get("reward")),
            final=self.season.archived,
        )

    def _gap(self, place: int) -> tuple[str, str]:
        """To the next place: in points or, if those are equal, in the column that decides."""
        board, ahead = self.season.board, self._ahead
        if ahead is None:
            return "", ""
        points = abs(sort_keys.score_of(board, ahead) - self.rows.score(place))
        if board.columns and not points:
            (theirs,) = sort_keys.columns_of_all(board, [ahead])
            for column, own, other in zip(
                board.columns, self.rows.columns(place), theirs, strict=True
            ):
                if column.ranks and own != other:
                    return score_text(column, abs(other - own)), column.heading
        return score_text(board, points), ""

    def _not_ranked(self) -> SafeString:
        entry, query = self._elsewhere, self.wanted.query
        if entry is None:
            limits = escape(" ".join(self.season.board.scoring.describe_limits()))
            limited = (self.season.board.min_results or 0) > 1
            return self._fill("standing", {"limits": limits}, ranked=False, limited=limited)
        links = links_for(self.season.board, query.season, group=self.group)
        slots = {
            "rank": count_text(entry.rank),
            "picked_country": escape(country_names()[query.country]),
            "country": escape(country_names().get(entry.country or "", "")),
            "overall_url": escape(links.player(entry.user_id)),
        }
        return self._fill("elsewhere", slots, has_country=bool(entry.country))


def read_parts(wanted: Sequence[PartQuery]) -> list[LivePart | Refusal]:
    """Reads any number of parts, in two round trips at most."""
    outcomes = read_many([each.rank_query(spare_rows=1) for each in wanted], may_lag=True)
    parts = [
        outcome if isinstance(outcome, Refusal) else _part_from(each, outcome)
        for each, outcome in zip(wanted, outcomes, strict=True)
    ]
    incomplete = {
        part: query
        for part in parts
        if isinstance(part, LivePart) and (query := part.second_query())
    }
    if incomplete:
        outcomes = read_many(list(incomplete.values()), may_lag=True)
        for part, outcome in zip(incomplete, outcomes, strict=True):
            part.take_second_result(outcome)
    return parts


def _part_from(wanted: PartQuery, result: RankResult) -> LivePart | Refusal:
    """Teams' names are in the database, whose outage must not fail the polls of other boards."""
    with despite_outage():
        return LivePart(wanted, result)
    return database_away()


def read_part(wanted: PartQuery) -> LivePart:
    (part,) = read_parts([wanted])
    if isinstance(part, Refusal):
        raise part
    return part


def answer_polls(calls: Sequence[Call]) -> list[Answer]:
    """Answers polls, each with a board's slug as its route. Equal ones share one answer."""
    answers: dict[Call, Answer] = {}
    wanted: dict[Call, PartQuery] = {}
    for call in dict.fromkeys(calls):
        try:
            user_id = call.user_id and path_id(call.user_id)
            query, viewer = decode_query(call.query, PageQuery), keys.viewer_of(call.authorization)
            wanted[call] = PartQuery(call.route, user_id, query, viewer)
        except Refusal as refusal:
            answers[call] = problem(refusal)
    for call, part in zip(wanted, read_parts(list(wanted.values())), strict=True):
        if isinstance(part, Refusal):
            answers[call] = problem(part)
        else:
            body = part.html().encode()
            # Weak, as a proxy that compresses the body would make it anyway.
            tag = f'W/"{sha256(body).hexdigest()[:20]}"'
            status, body = (304, b"") if tag == call.if_none_match else (200, body)
            headers = _headers(shared=not call.authorization)
            answers[call] = Answer(status, body, (*headers, ("etag", tag)))
    return [answers[call] for call in calls]


@cache
def _headers(*, shared: bool) -> Headers:
    return (
        ("content-type", "text/html; charset=utf-8"),
        ("content-security-policy", build_policy()),
        ("x-content-type-options", "nosniff"),
        *(CACHING if shared else [("cache-control", NO_STORE)]),
    )
