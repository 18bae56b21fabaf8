"""The list of grants, and the page that releases a held one."""

import re
from typing import Any

from django import forms
from django.db.models import Q, prefetch_related_objects
from django.http import HttpResponse

from players.models import Player
from players.profiles import LONGEST_ID
from rankings.backoffice.forms import BoardField
from rankings.backoffice.model_admin import ROWS_ON_A_PAGE, link
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView, AdminView
from rankings.backoffice.wording import add_refusal
from rankings.core import visibility
from rankings.core.refusals import Refusal
from rankings.queries.groups import names_of
from rankings.rewards import claims, listing
from rankings.rewards.listing import GrantFilter
from rankings.rewards.models import Grant


class GrantFilterForm(forms.Form):
    board = BoardField(empty_label="Any", required=False)
    season = forms.CharField(required=False)
    group = forms.CharField(max_length=LONGEST_ID, required=False)
    user_id = forms.CharField(label="Player or team id", max_length=LONGEST_ID, required=False)
    state = forms.ChoiceField(choices=[("", "Any"), *Grant.State.choices], required=False)

    def wanted(self) -> GrantFilter:
        given = {name: self.cleaned_data[name] or None for name in GrantFilter.__struct_fields__}
        try:
            return GrantFilter(**given | {"board": given["board"] and given["board"].slug})
        except ValueError as error:
            raise Refusal("invalid", str(error)) from None


def _with_names(grants: list[Any]) -> list[Any]:
    """Sets each grant's `user_name` to that of its player or team."""
    players = Player.objects.in_bulk([grant.player_id for grant in grants if grant.player_id])
    for board in {grant.season.board for grant in grants}:
        own = [grant for grant in grants if grant.season.board == board and grant.player_id]
        teams = names_of(board, [grant.user_id for grant in own]) if board.teams_of else {}
        for grant in own:
            player = players.get(grant.player_id)
            grant.user_name = teams.get(grant.user_id) or (player and player.user_name)
    return grants


class GrantsPage(AdminView):
    title = "Grants"
    template_name = "admin/rostrum/grants.html"

    def context(self) -> dict[str, Any]:
        form = GrantFilterForm(self.request.GET)
        cursor = self.request.GET.get("cursor", "")
        if not re.fullmatch(listing.CURSOR, cursor):
            raise Refusal("invalid", "This address has no such page of grants.")
        if not form.is_valid():
            return {"form": form}
        try:
            wanted = form.wanted()
            grants, next_cursor = listing.page_of(wanted, visibility.STAFF, cursor, ROWS_ON_A_PAGE)
        except Refusal as refusal:
            add_refusal(form, refusal, {})
            return {"form": form}
        prefetch_related_objects(grants, "claimed_by")
        return {
            "form": form,
            "grants": _with_names(grants),
            "next_cursor": next_cursor,
            "filtered": wanted != GrantFilter(),
        }


class ReleaseGrant(ActionView):
    permission_required = MANAGE_SEASONS
    title = "Release a held grant"
    explanation = "It opens, and your game can claim it. What was claimed before stays claimed."
    preview_template = "grant"
    button = "Release"

    def look_up(self, **path: Any) -> None:
        self.grant = claims.find_grant(path["pk"])
        self.breadcrumbs.append(link("Held", "grants", query="?state=held"))

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        grant = self.grant
        holding = Q(player=grant.player_id) | Q(group=grant.group, reward=grant.reward)
        paid = Grant.objects.filter(holding, season=grant.season, state=Grant.State.CLAIMED)
        paid = paid.filter(deserved=False).order_by("pk")[:ROWS_ON_A_PAGE]
        grant, *others = _with_names([grant, *paid])
        return {"grant": grant, "paid": others}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        claims.release_grant(self.grant.pk, self.actor, data["reason"])
        return self.done(f"Grant {self.grant.pk} is open.")
