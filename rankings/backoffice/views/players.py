"""The search for players, and the pages that show, ban, export and erase one."""

from typing import Any

from django import forms
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.urls import reverse

from players.models import Player
from rankings.api.views.exports import download_player
from rankings.audit.models import AuditEntry
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.model_admin import ROWS_ON_A_PAGE, link
from rankings.backoffice.roles import MODERATE
from rankings.backoffice.views.base import ActionView, AdminView, nothing_to_do
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.models import Standing
from rankings.models.tallies import tally_of
from rankings.moderation import bans, erasure, token_holders
from rankings.pages.wording import shortfall_text
from rankings.queries.careers import finishes_in
from rankings.queries.search import search_players
from rankings.rewards.models import Grant

_ERASED_AND_BANNED = "Their scores are gone for good. A ban hides any that this id sends later."


def _erased(page: AdminView, user_id: str) -> Player | None:
    """A placeholder for an erased player, whose ban outlives them. Only moderators learn of one."""
    record = bans.erasure_of(user_id) if page.request.user.has_perm(MODERATE) else None
    return Player(user_id, "an erased player", banned=record.banned) if record else None


def _token_holder(page: AdminView, user_id: str) -> Player | None:
    """A placeholder for a player who has only a token, so that a moderator can end it."""
    is_found = page.request.user.has_perm(MODERATE) and token_holders.has_only_token(user_id)
    return Player(user_id, user_id) if is_found else None


def _shortfall(standing: Standing) -> str:
    tally, season = tally_of(standing), standing.season
    needed = tally and season.board.scoring.results_needed(tally.results)
    return shortfall_text(season, needed) if needed else ""


class PlayersPage(AdminView):
    title = "Players"
    template_name = "admin/rostrum/players.html"

    def context(self) -> dict[str, Any]:
        text = self.request.GET.get("q", "").strip()
        found = search_players(text, ROWS_ON_A_PAGE, self.request.GET.get("cursor", ""))
        by_id = Player.objects.in_bulk([match.user_id for match in found.matches])
        players = [by_id[match.user_id] for match in found.matches if match.user_id in by_id]
        if not text:
            players = list(Player.objects.order_by("search_key")[:ROWS_ON_A_PAGE])
        elif placeholder := _erased(self, text) or _token_holder(self, text):
            players.insert(0, placeholder)
        return {"q": text, "players": players, "cursor": found.cursor}


class AboutPlayer(AdminView):
    takes_erased = False

    def look_up(self, **path: Any) -> None:
        player = Player.objects.filter(pk=path["user_id"]).first()
        player = player or _token_holder(self, path["user_id"])
        self.is_erased = player is None
        if player is None and self.takes_erased:
            player = _erased(self, path["user_id"])
        if player is None:
            raise Http404
        self.player = player
        self.breadcrumbs.append(link(player.user_name, "player", player.pk))


class PlayerPage(AboutPlayer):
    template_name = "admin/rostrum/player.html"
    takes_erased = True

    def context(self) -> dict[str, Any]:
        player = self.player
        standings = player.standings.filter(season__deleted=False).select_related("season__board")
        page = self.paginate(standings, "-season_id", "group")
        ranks = self._ranks(list(page))
        return {
            "title": "An erased player" if self.is_erased else player.user_name,
            "player": player,
            "page": page,
            "standings": list(zip(page, ranks, map(_shortfall, page), strict=True)),
            "has_grants": Grant.objects.filter(player=player.pk).exists(),
            "entries": AuditEntry.objects.filter(player=player).order_by("-pk")[:ROWS_ON_A_PAGE],
        }

    def _ranks(self, standings: list[Standing]) -> list[str]:
        season_ids = list({each.season_id for each in standings})
        try:
            finishes = finishes_in(self.player.pk, catalog.seasons_by_id(season_ids))
        except Refusal:
            # A moderator can still ban or correct while ranks cannot be read.
            return ["unknown just now"] * len(standings)
        ranks = {
            (each.season.pk, each.entry.group or ""): f"{each.entry.rank:,} of {each.total:,}"
            for each in finishes
        }
        return [
            ranks.get((each.season_id, each.group), "–" if each.sort_key else "not ranked")
            for each in standings
        ]


class PlayerActionView(AboutPlayer, ActionView):
    permission_required = MODERATE
    preview_template = "reach"

    def look_up(self, **path: Any) -> None:
        super().look_up(**path)
        self.title = f"{self.title} {self.player.user_name}"
        if self.is_erased:
            self.explanation = _ERASED_AND_BANNED

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {} if self.is_erased else {"reach": bans.preview_player(self.player.pk)}


class Ban(PlayerActionView):
    title = "Ban"
    explanation = (
        "They vanish from every board and past season, and those below them move up. Their scores"
        " are kept, so the ban can be lifted."
    )
    button = "Ban player"
    takes_erased = True
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not bans.ban_player(self.player.pk, self.actor, data["reason"]):
            raise nothing_to_do("This player is already banned.")
        return self.done("The player is banned.")


class LiftBan(PlayerActionView):
    title = "Lift the ban on"
    explanation = "They return to every board and past season, with all their scores."
    button = "Lift ban"
    takes_erased = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not bans.unban_player(self.player.pk, self.actor, data["reason"]):
            raise nothing_to_do("This player is not banned.")
        return self.done("The ban is lifted.")


class Export(PlayerActionView):
    title = "Export"
    explanation = "Downloads all that is held on this player, as JSON."
    button = "Download"

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {}

    def act(self, data: dict[str, Any]) -> StreamingHttpResponse:
        response = download_player(self.player.pk, self.actor, data["reason"])
        response["Content-Disposition"] = 'attachment; filename="player.json"'
        return response


class EraseForm(ReasonForm):
    understood = forms.BooleanField(label="I understand that this cannot be undone")


class Erase(PlayerActionView):
    title = "Erase"
    explanation = "Their profile and every score are deleted for good. A ban still holds."
    form_class = EraseForm
    button = "Erase player"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not erasure.erase_player(self.player.pk, self.actor, data["reason"]):
            raise nothing_to_do("This player is already erased.")
        return self.done("The player is erased.", reverse("admin:players"))
