"""The `ModelAdmin` of boards, seasons, API keys, webhooks, jobs and the audit trail."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import linebreaksbr, truncatechars
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from rankings.audit import audit_trail
from rankings.audit.models import AuditEntry
from rankings.backoffice.audit_access import OPEN_ACTIONS, audit_entries_for, readable_actor
from rankings.backoffice.board_form import in_words, kind_of, options_of
from rankings.backoffice.forms import EditForm, board_label
from rankings.backoffice.model_admin import ActionModelAdmin, Link, link
from rankings.backoffice.overview import overview
from rankings.backoffice.roles import ADMINISTER, MANAGE_SEASONS, MODERATE
from rankings.backoffice.site import site
from rankings.backoffice.templatetags.backoffice import badge, grouped, job_title, local_time, state
from rankings.backoffice.wording import sentence
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.index.stores import rank_store
from rankings.jobs.models import Run
from rankings.jobs.registry import all_jobs
from rankings.jobs.schedule import has_worker
from rankings.models import ApiKey
from rankings.pages.wording import scoring_sentence
from rankings.webhooks import actions as webhook_actions
from rankings.webhooks.addresses import clean_url
from rankings.webhooks.deliveries import webhooks_with_undelivered
from rankings.webhooks.models import Webhook
from seasons import clock
from seasons.models import Board, Season

_SEASONS_ON_A_BOARD_S_PAGE = 10


def _anchors(*links: Link) -> str:
    return format_html_join(" · ", '<a href="{1}">{0}</a>', links)


def _season_with_state(season: Season) -> str:
    anchor = _anchors(link(season.slug, "season", season.board.slug, season.slug))
    return format_html("{} {}", anchor, badge(state(season)))


def _as_text(column: str) -> Cast:
    """A slug or an id as text. It is stored as bytes, which a search would not match."""
    return Cast(column, TextField())


def _filter(name: str, conditions: Mapping[str, Q]) -> type[admin.SimpleListFilter]:
    """A filter with fixed choices. Django's own would scan the table to find them."""

    class Filter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            return [(choice, choice.capitalize()) for choice in conditions]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(conditions.get(self.value() or "", Q()))

    return Filter


@admin.register(Board, site=site)
class BoardAdmin(ActionModelAdmin):
    """The boards, whose list is the admin's front page."""

    ordering = ["slug"]
    list_display = ["board", "season", "ends", "players", "scores_a_minute", "ranks_come_from"]
    list_filter = ["rule", "period"]
    search_fields = ["slug_text", "name"]
    fields = readonly_fields = (
        *("slug", "kind", "rules", "players_are_told", "prizes", "access"),
        *("timezone", "newest_seasons"),
    )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        no_worker = bool(settings.CELERY_BROKER_URL) and not has_worker()
        return super().changelist_view(request, {"no_worker": no_worker})

    def get_queryset(self, request: HttpRequest) -> QuerySet[Board]:
        return Board.objects.alias(slug_text=_as_text("slug"))

    def board_view(self, request: HttpRequest, board: str) -> HttpResponse:
        """Django's page for one object, found by its slug."""
        return self.change_view(request, str(catalog.current(board).board.pk))

    def list_tools(self, request: HttpRequest) -> list[Link]:
        return [link("Add board", "add_board")] if request.user.has_perm(MANAGE_SEASONS) else []

    def object_tools(self, request: HttpRequest, obj: Board) -> list[Link]:
        tools = (
            [] if obj.visibility == "private" else [("Public page", f"/leaderboards/{obj.slug}")]
        )
        # A team board has no events of its own.
        query = f"?board={obj.teams_of or obj.slug}"
        if obj.has_groups and (season := catalog.current(obj.slug).current(clock.now())):
            tools.append(link("Groups", "season", obj.slug, season.slug))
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
            source = _anchors(link(board.teams_of, "board", board.teams_of))
            return format_html("Teams: ranks the groups of {}", source)
        if board.league:
            return f"A league of {board.league}"
        kind = in_words("kind", kind_of(options_of(board)))
        if teams := [link(each.slug, "board", each.slug) for each in board.team_boards()]:
            return format_html("{}. The groups are ranked on {}", kind, _anchors(*teams))
        return kind

    @admin.display(description="Rewards")
    def prizes(self, board: Board) -> str:
        reaches = (f"{r.name}: top {r.top or f'{r.top_percent}%'}" for r in board.rewards)
        return " · ".join(reaches) or "None"

    def access(self, board: Board) -> str:
        visibility = in_words("visibility", board.visibility)
        return f"{visibility} · Players may write" if board.writers == "players" else visibility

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
        lines = [*map(_season_with_state, seasons[:_SEASONS_ON_A_BOARD_S_PAGE]), _anchors(every)]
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
        _filter("state", {"live": Q(revision=0), "archived": Q(revision__gt=0)}),
    ]
    search_fields = ["slug_text", "board_text"]
    empty_text = "A season is listed once it is scheduled, or has a score."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Season]:
        return Season.objects.alias(slug_text=_as_text("slug"), board_text=_as_text("board__slug"))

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


@admin.register(ApiKey, site=site)
class ApiKeyAdmin(ActionModelAdmin):
    permission_required = ADMINISTER
    list_display = ["key", "scope", "for_boards", "created", "state", "links"]
    list_filter = [_filter("state", {"active": Q(revoked_at=None), "revoked": ~Q(revoked_at=None)})]
    search_fields = ["name"]
    fields = readonly_fields = ("key", "scope", "for_boards", "created", "state")
    empty_text = "A game server needs a key to send scores."

    def list_tools(self, request: HttpRequest) -> list[Link]:
        return [link("Add key", "add_key")]

    def object_tools(self, request: HttpRequest | None, obj: ApiKey) -> list[Link]:
        events = link("Events", "ledger", query=f"?key={obj.pk}")
        return [events] if obj.revoked_at else [events, link("Revoke", "revoke_key", obj.pk)]

    def audit_filter(self, obj: ApiKey) -> Q:
        return Q(action__endswith=" key", subject__contains=f" (#{obj.pk})")

    def key(self, key: ApiKey) -> str:
        return f"{key.name} (#{key.pk})"

    @admin.display(description="Scopes")
    def scope(self, key: ApiKey) -> str:
        return ", ".join(key.scopes)

    @admin.display(description="Boards")
    def for_boards(self, key: ApiKey) -> str:
        return ", ".join(key.boards) or "every board"

    def created(self, key: ApiKey) -> str:
        return local_time(key.created_at)

    def state(self, key: ApiKey) -> str:
        return badge("revoked" if key.revoked_at else "active")

    def links(self, key: ApiKey) -> str:
        return _anchors(*self.object_tools(None, key))


class WebhookForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        help_texts = {
            "url": "It gets a signed message when a season is archived, or its archive corrected.",
            "active": "A paused webhook is not told of what happens meanwhile.",
        }

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            clean_url(url)
        except ValueError as error:
            raise forms.ValidationError(sentence(Refusal("invalid", str(error)))) from None
        return url

    def clean(self) -> dict[str, Any] | None:
        if self.instance.pk and not self.has_changed():
            raise forms.ValidationError("The webhook already has these settings.")
        return super().clean()


@admin.register(Webhook, site=site)
class WebhookAdmin(ActionModelAdmin):
    """Uses Django's own form, since a webhook changes no score and needs no preview."""

    permission_required = ADMINISTER
    form = WebhookForm
    list_display = ["__str__", "url", "state", "seasons_messages"]
    list_filter = ["active"]
    search_fields = ["description", "url"]
    empty_text = "A webhook tells your server when a season's final table is ready, or corrected."

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    has_add_permission = has_change_permission

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["url", "description", "active", *(["opened_with"] if obj else [])]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Webhook]:
        return webhooks_with_undelivered()

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        webhook_actions.save_webhook(obj, audit_trail.admin_actor(request.user.get_username()))

    def log_change(self, request: HttpRequest, obj: Webhook, message: Any) -> Any:
        """Nothing: the action has written the audit entry."""

    log_addition = log_change

    def response_change(self, request: HttpRequest, obj: Webhook, *_: Any) -> HttpResponse:
        self.message_user(request, "The webhook is saved.", "success")
        return redirect(self.url_of(obj))

    response_add = response_change  # type: ignore[assignment]

    def url_of(self, obj: Webhook) -> str:
        return reverse("admin:webhook", args=[obj.pk])

    def audit_filter(self, obj: Webhook) -> Q:
        """Finds entries by the webhook's present name, which is all that they hold of it."""
        named = Q(subject__in=[str(obj), f"{obj}, paused"]) | Q(subject__startswith=f"{obj}: ")
        return (named | Q(subject__endswith=f", to {obj}")) & Q(action__endswith=" webhook")

    def state(self, webhook: Webhook) -> str:
        return badge("active" if webhook.active else "paused")

    @admin.display(description="Seasons' messages")
    def seasons_messages(self, webhook: Any) -> str:
        if not webhook.undelivered:
            return "None undelivered"
        lost = f"{webhook.given_up:,} given up, to be resent by hand" if webhook.given_up else ""
        undelivered = grouped(webhook.undelivered)
        return format_html('<span class="badge bad">{} undelivered</span> {}', undelivered, lost)


class JobFilter(admin.SimpleListFilter):
    title = parameter_name = "job"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return sorted(((name, job.title) for name, job in all_jobs().items()), key=itemgetter(1))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        return queryset.filter(job=self.value()) if self.value() else queryset


@admin.register(Run, site=site)
class JobAdmin(ActionModelAdmin):
    list_display_links = None
    list_filter = [
        _filter("state", {"unfinished": Q(finished_at=None), "failed": Q(failed=True)}),
        JobFilter,
    ]
    search_fields = ["job"]
    empty_text = "Archiving, webhooks and the nightly check start by themselves."

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        # Reloading would wipe a search as it is typed, so only the plain list follows the work.
        busy = not request.GET and Run.objects.filter(finished_at=None).exists()
        return super().changelist_view(request, {"refresh": busy})

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        """Searches the titles that the list shows, which are not in the database."""
        words = search_term.lower().split()
        titles = {name: job.title.lower() for name, job in all_jobs().items()}
        names = [name for name, title in titles.items() if all(word in title for word in words)]
        return queryset.filter(job__in=names) if words else queryset, False

    def list_tools(self, request: HttpRequest) -> list[Link]:
        store = rank_store()
        rebuild = [link(f"Rebuild {store.name}", "rebuild")] if store.is_shared else []
        tools = [link("Check the ranks", "check"), *rebuild]
        return tools if request.user.has_perm(MANAGE_SEASONS) else []

    def get_list_display(self, request: HttpRequest) -> Any:
        def by(run: Run) -> str:
            return readable_actor(run.asked_by, request.user) or "the schedule"

        def outcome(run: Run) -> str:
            if not run.finished_at:
                return render_to_string("admin/rostrum/parts/progress.html", {"work": run})
            # An outcome may quote an uploaded file or the ledger.
            shown = run.outcome if request.user.has_perm(MANAGE_SEASONS) else ""
            return linebreaksbr(truncatechars(shown, 2000))

        return ["title", "asked", by, "state", outcome]

    @admin.display(description="Job")
    def title(self, run: Run) -> str:
        return job_title(run.job)

    def asked(self, run: Run) -> str:
        return local_time(run.asked_at)

    def state(self, run: Run) -> str:
        return badge(run.state)


class AboutFilter(admin.SimpleListFilter):
    """One object's History, as `history_link` asks for it."""

    title = "object"
    parameter_name = "about"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not (value := self.value()):
            return []
        kind, _, pk = value.partition("-")
        for model in (Board, Season, ApiKey, Webhook):
            if model._meta.model_name == kind:
                own_admin: Any = site.get_model_admin(model)
                obj = own_admin.get_object(request, pk)
                self.condition: Q = own_admin.audit_filter(obj)
                return [(value, str(obj))]
        raise Http404

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.condition)


@admin.register(AuditEntry, site=site)
class AuditEntryAdmin(ActionModelAdmin):
    rows_searched = 200_000
    list_display_links = None
    list_filter = [
        AboutFilter,
        _filter("topic", {topic: Q(action__in=names) for topic, names in OPEN_ACTIONS.items()}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return audit_entries_for(request.user).alias(player_text=_as_text("player"))

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        """The actor too for moderators, who alone may learn the name of a key."""
        fields = ["action", "player_text", "subject", "reason"]
        return [*fields, "actor"] if request.user.has_perm(MODERATE) else fields

    def get_list_display(self, request: HttpRequest) -> Any:
        def who(entry: AuditEntry) -> str:
            return readable_actor(entry.actor, request.user)

        return ["when", who, "action", "to", "reason"]

    def when(self, entry: AuditEntry) -> str:
        return local_time(entry.at)

    def to(self, entry: AuditEntry) -> str:
        player = [link(entry.player_id, "player", entry.player_id)] if entry.player_id else []
        return format_html("{} {}", _anchors(*player), entry.subject)
