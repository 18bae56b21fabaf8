"""What the pages of one board have in common."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from msgspec.structs import replace

from rankings.api.access import authorization_of
from rankings.api.base import ok, raw_query_of, respond
from rankings.api.reads import listing
from rankings.api.wire import Call
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer, readable
from rankings.pages import groups, wording
from rankings.pages.links import PageQuery, links_for
from rankings.pages.live import LivePart, PartQuery, answer_polls
from rankings.pages.responses import wants_json
from rankings.pages.rows import flag_classes
from rankings.queries.ranks import read_many
from seasons import clock
from seasons.leagues import tier_of
from seasons.models import Board, Season

# The hall of fame leads to the older ones.
SEASONS_TO_PICK_FROM = 60


def answer_for_programs(request: HttpRequest, wanted: PartQuery) -> HttpResponse | None:
    """A poll's part, or the list as JSON. None if the whole page is wanted."""
    if wanted.query.part:
        call = Call(wanted.board, wanted.user_id, raw_query_of(request), authorization_of(request))
        (answer,) = answer_polls([call])
        return respond(answer)
    if not wants_json(request):
        return None
    (outcome,) = read_many([wanted.rank_query()], may_lag=True)
    if isinstance(outcome, Refusal):
        raise outcome
    if wanted.user_id and not outcome.slices[0].members:
        raise Refusal("not_ranked", f"{wanted.user_id!r} is not ranked here", "user_id")
    return ok(listing(outcome))


def readable_season(slug: str, query: PageQuery, viewer: Viewer) -> Season:
    return catalog.find_season(readable(slug, viewer), query.season or None, clock.now())


def board_context(board: Board, query: PageQuery) -> dict[str, Any]:
    return _group_context(board, query) | {
        "board": board,
        "query": query,
        "links": links_for(board, query.season, query.country, query.group),
        "rewards": [(wording.label_text(r.name), wording.reach_text(r)) for r in board.rewards],
        "has_history": board.period != "none" and (query.group or not board.grouped),
        "history_title": _("Past seasons") if board.league else _("Hall of fame"),
        "scoring": wording.scoring_sentence(board),
        "country": wording.country_names().get(query.country),
        "flag": query.country and flag_classes(query.country),
        "country_options": _country_options(query.country),
    }


def _group_context(board: Board, query: PageQuery) -> dict[str, Any]:
    group, league = query.group, board.league
    if group and not board.has_groups:
        raise Refusal("invalid", f"board {board.slug!r} has no groups", "group")
    title, tier = group and groups.title_of(board, group), tier_of(group) if league else ""
    return {
        "needs_group": board.has_groups and not group,
        "group_title": title,
        "plain_group_title": wording.plain_name(title),
        "tier": tier,
        "picker_url": board.has_groups and links_for(board, query.season).picker(tier=tier),
        "league_rules": league and wording.league_sentence(league, group, board.ties),
    }


def season_context(season: Season, query: PageQuery) -> dict[str, Any]:
    now, schedule = clock.now(), catalog.remembered(season.board.slug)
    current = schedule.current(now)
    seasons = {each.slug: each for each in schedule.seasons[-SEASONS_TO_PICK_FROM:]}
    seasons |= {each.slug: each for each in (current, season) if each}
    return board_context(season.board, query) | {
        "season": season,
        "season_title": wording.season_title(season),
        "season_dates": wording.season_dates(season),
        "ended": wording.has_ended(season, now),
        "season_status": wording.season_status(season, now),
        # The current season goes unnamed, so that a bookmark follows the roll-over.
        "season_options": [
            {
                "value": "" if current and slug == current.slug else slug,
                "title": wording.season_title(each),
                "selected": slug == season.slug,
            }
            for slug, each in sorted(seasons.items(), key=lambda pair: -pair[1].start)
        ],
    }


def live_context(part: LivePart, query: PageQuery) -> dict[str, Any]:
    return season_context(part.season, replace(query, group=part.group)) | {"piece": part.html()}


@cache
def _country_options(picked: str) -> SafeString:
    options = [
        (code, " selected" if code == picked else "", name)
        for code, name in wording.country_names().items()
    ]
    return format_html_join("", '<option value="{}"{}>{}</option>', options)
