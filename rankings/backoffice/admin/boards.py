"""The lists of boards and of seasons, and a board's page."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from rankings.backoffice.admin.parts import anchors, as_text, fixed_filter
from rankings.backoffice.board_form import in_words, kind_of, options_of
from rankings.backoffice.forms import board_label
from rankings.backoffice.model_admin import ActionModelAdmin, Link, link
from rankings.backoffice.overview import overview
from rankings.backoffice.roles import MANAGE_SEASONS, MODERATE
from rankings.backoffice.site import site
from rankings.backoffice.templatetags.backoffice import badge, grouped, local_time, state
from rankings.core import catalog
from rankings.index.stores import rank_store
from rankings.jobs.schedule import has_worker
from rankings.pages.wording import scoring_sentence
from rankings.rewards.models import Grant
from seasons import clock
from seasons.models import Board, Season

_SEASONS_ON_A_BOARD_S_PAGE = 10


def _season_with_state(season: Season) -> str:
    anchor = anchors(link(season.slug, "season", season.board.slug, season.slug))
    return format_html("{} {}", anchor, badge(state(season)))


@admin.register(Board, site=site)
class BoardAdmin(ActionModelAdmin):
    """The boards, whose list is the admin's front page."""

    ordering = ["slug"]
    list_display = ["board", "season", "ends", "players", "scores_a_minute", "ranks_come_from"]
    list_filter = ["rule", "period"]
    search_fields = ["slug_text", "name"]
    fields = readonly_fields = (
        *("slug", "kind", "rules", "players_are_told", "prizes", "access"),
        *("timezone", "events_are_kept", "newest_seasons"),
    )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        no_worker = bool(settings.CELERY_BROKER_URL) and not has_worker()
        return super().changelist_view(request, {"no_worker": no_worker})

    def get_queryset(self, request: HttpRequest) -> QuerySet[Board]:
        return Board.objects.alias(slug_text=as_text("slug"))

    def board_view(self, request: HttpRequest, board: str) -> HttpResponse:
        """Django's page for one object, found by its slug."""
        return self.change_view(request, str(catalog.current(board).board.pk))

    def list_tools(self, request: HttpRequest) -> list[Link]:
        if not request.user.has_perm(MANAGE_SEASONS):
            return []
        held = Grant.objects.filter(deserved=True, state=Grant.State.HELD, season__deleted=False)
        waiting = [link("Held grants", "grants", query="?state=held")] if held.exists() else []
        return [*waiting, link("Add board", "add_board")]

    def object_tools(self, request: HttpRequest, obj: Board) -> list[Link]:
        tools = (
            [] if obj.visibility == "private" else [("Public page", f"/leaderboards/{obj.slug}")]
        )
        # A team board has no events of its own.
        query = f"?board={obj.teams_of or obj.slug}"
        if obj.has_groups and (season := catalog.current(obj.slug).current(clock.now())):
            tools.append(link("Groups", "season", obj.slug, season.slug))
        if obj.rewards:
            tools.append(link("Grants", "grants", query=f"?board={obj.slug}"))
        if request.user.has_perm(MODERATE):
            tools.append(link("Events", "ledger", query=query))
        if request.user.has_perm(MANAGE_SEASONS):
            if not obj.teams_of:
                tools.append(link("Import scores", "add_upload", query=query))
            tools.append(link("Change", "change_board", obj.slug))
            if obj.period == "manual" and not obj.teams_of:
                tools.append(link("Schedule a season", "schedule_season", obj.slug))
            tools.append(link("Delete", "delete_board", obj.slug))
        return tools

    def url_of(self, obj: Board) -> str:
        return reverse("admin:board", args=[obj.slug])

    def audit_filter(self, obj: Board) -> Q:
        own = Q(action__endswith=" board", subject__startswith=f"{obj.slug}:")
        within = Q(action__endswith=" season") | Q(action="name group")
        return own | within & Q(subject__startswith=f"{obj.slug} ")

    def prepare_rows(self, rows: list[Any]) -> None:
        for board, figures in zip(rows, overview(rows), strict=True):
            board.overview = figures

    def board(self, board: Board) -> str:
        return board_label(board)

    def season(self, board: Any) -> str:
        season = board.overview.season
        return _season_with_state(season) if season else "None is scheduled"

    def ends(self, board: Any) -> str:
        return local_time(board.overview.season and board.overview.season.ends_at)

    def players(self, board: Any) -> Any:
        return board.overview.players

    def scores_a_minute(self, board: Any) -> str:
        return grouped(board.overview.writes_a_minute)

    def ranks_come_from(self, board: Any) -> str:
        word = board.overview.index_state
        if word == "archived":
            return "The archive"
        return format_html("{} {}", rank_store().name, badge(word)) if word else "–"

    def kind(self, board: Board) -> str:
        if board.teams_of:
            source = anchors(link(board.teams_of, "board", board.teams_of))
            return format_html("Teams: ranks the groups of {}", source)
        if board.league:
            return f"A league of {board.league}"
        kind = in_words("kind", kind_of(options_of(board)))
        if teams := [link(each.slug, "board", each.slug) for each in board.team_boards()]:
            return format_html("{}. The groups are ranked on {}", kind, anchors(*teams))
        return kind

    @admin.display(description="Rewards")
    def prizes(self, board: Board) -> str:
        reaches = (f"{r.name}: top {r.top or f'{r.top_percent}%'}" for r in board.rewards)
        return " · ".join(reaches) or "None"

    def access(self, board: Board) -> str:
        visibility = in_words("visibility", board.visibility)
        return f"{visibility} · Players may write" if board.writers == "players" else visibility

    def events_are_kept(self, board: Board) -> str:
        if board.teams_of:
            return f"By {board.teams_of}"
        if days := board.keep_events:
            return f"For {days:,} day{'s' * (days > 1)}, and then pruned"
        return "For ever, but some were pruned earlier" if board.has_pruned else "For ever"

    def rules(self, board: Board) -> str:
        options = options_of(board)
        return " · ".join(in_words(o, options[o]) for o in ("rule", "order", "ties", "period"))

    def players_are_told(self, board: Board) -> str:
        return scoring_sentence(board)

    @admin.display(description="Seasons")
    def newest_seasons(self, board: Board) -> str:
        seasons = catalog.current(board.slug).newest_first(clock.now())
        if not seasons:
            return "This board takes scores once a season is scheduled."
        every = link("All seasons", "seasons_season_changelist", query=f"?board={board.slug}")
        lines = [*map(_season_with_state, seasons[:_SEASONS_ON_A_BOARD_S_PAGE]), anchors(every)]
        return format_html_join("", "<p>{}</p>", zip(lines))


class BoardFilter(admin.SimpleListFilter):
    """The filter that a link from a board sets. It offers no other of the many boards."""

    title = parameter_name = "board"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(slug, slug)] if (slug := self.value()) else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Season]) -> QuerySet[Season]:
        return queryset.filter(board__slug=self.value())


@admin.register(Season, site=site)
class SeasonAdmin(ActionModelAdmin):
    list_display = ["__str__", "state", "starts", "ends", "revision"]
    list_select_related = ["board"]
    list_filter = [
        BoardFilter,
        fixed_filter("state", {"live": Q(revision=0), "archived": Q(revision__gt=0)}),
    ]
    search_fields = ["slug_text", "board_text"]
    empty_text = "A season is listed once it is scheduled, or has a score."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Season]:
        return Season.objects.alias(slug_text=as_text("slug"), board_text=as_text("board__slug"))

    def url_of(self, obj: Season) -> str:
        return reverse("admin:season", args=[obj.board.slug, obj.slug])

    def audit_filter(self, obj: Season) -> Q:
        named = Q(subject=str(obj)) | Q(subject__startswith=f"{obj},")
        return named & Q(action__endswith=" season")

    def state(self, season: Season) -> str:
        return badge(state(season))

    def starts(self, season: Season) -> str:
        with timezone.override(season.board.timezone):
            return local_time(season.starts_at)

    def ends(self, season: Season) -> str:
        with timezone.override(season.board.timezone):
            return local_time(season.ends_at)
