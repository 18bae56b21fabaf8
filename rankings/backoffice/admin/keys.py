"""The list of API keys, and a key's page."""

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from rankings.backoffice.admin.parts import anchors, fixed_filter
from rankings.backoffice.model_admin import ActionModelAdmin, Link, link
from rankings.backoffice.roles import ADMINISTER
from rankings.backoffice.site import site
from rankings.backoffice.templatetags.backoffice import badge, local_time
from rankings.models import ApiKey


@admin.register(ApiKey, site=site)
class ApiKeyAdmin(ActionModelAdmin):
    permission_required = ADMINISTER
    list_display = ["key", "scope", "for_boards", "created", "state", "links"]
    list_filter = [
        fixed_filter("state", {"active": Q(revoked_at=None), "revoked": ~Q(revoked_at=None)})
    ]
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
        return anchors(*self.object_tools(None, key))
