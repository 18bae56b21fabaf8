"""The audit trail, whole or about one object."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.utils.html import format_html

from rankings.audit.models import AuditEntry
from rankings.backoffice.admin.parts import anchors, as_text, fixed_filter
from rankings.backoffice.audit_access import OPEN_ACTIONS, audit_entries_for, readable_actor
from rankings.backoffice.model_admin import ActionModelAdmin, link
from rankings.backoffice.roles import MODERATE
from rankings.backoffice.site import site
from rankings.backoffice.templatetags.backoffice import local_time
from rankings.models import ApiKey
from rankings.webhooks.models import Webhook
from seasons.models import Board, Season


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
        fixed_filter(
            "topic", {topic: Q(action__in=names) for topic, names in OPEN_ACTIONS.items()}
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return audit_entries_for(request.user).alias(player_text=as_text("player"))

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
        return format_html("{} {}", anchors(*player), entry.subject)
