"""The search for players, and the pages that show, ban, export and erase one."""

from typing import Any

from django import forms
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.urls import reverse

from players.models import Player
from rankings.api.views.exports import download_player
from rankings.audit.models import AuditEntry
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.roles import MODERATE
from rankings.backoffice.views.base import ROWS_ON_A_PAGE, Action, AdminView, nothing_to_do
from rankings.index.windows import Around
from rankings.models import Standing
from rankings.moderation import bans, erasure
from rankings.queries.entries import entries_of
from rankings.queries.ranks import RankQuery, RankResult, read_many
from rankings.queries.search import search_players

_ERASED_AND_BANNED = "Their scores are gone for good. A ban hides any that this id sends later."


def _erased(page: AdminView, user_id: str) -> Player | None:
    """A placeholder for an erased player, whose ban outlives them. Only moderators learn of one."""
    record = bans.erasure_of(user_id) if page.request.user.has_perm(MODERATE) else None
    return Player(user_id, "an erased player", banned=record.banned) if record else None


class PlayersPage(AdminView):
    title = "Players"
    template = "players"

    def context(self) -> dict[str, Any]:
        text = self.request.GET.get("q", "").strip()
        found = search_players(text, ROWS_ON_A_PAGE, self.request.GET.get("cursor", ""))
        by_id = Player.objects.in_bulk([match.user_id for match in found.matches])
        players = [by_id[match.user_id] for match in found.matches if match.user_id in by_id]
        if not text:
            players = list(Player.objects.order_by("search_key")[:ROWS_ON_A_PAGE])
        elif erased := _erased(self, text):
            players.insert(0, erased)
        return {"q": text, "players": players, "cursor": found.cursor}


class AboutPlayer(AdminView):
    takes_erased = False

    def look_up(self, **path: Any) -> None:
        player = Player.objects.filter(pk=path["user_id"]).first()
        self.is_erased = player is None
        if player is None and self.takes_erased:
            player = _erased(self, path["user_id"])
        if player is None:
            raise Http404
        self.player = player

    def breadcrumbs(self) -> list[tuple[str, str]]:
        own = self.player.user_name, reverse("admin:player", args=[self.player.pk])
        return [("Players", reverse("admin:players")), own]


class PlayerPage(AboutPlayer):
    template = "player"
    takes_erased = True

    def breadcrumbs(self) -> list[tuple[str, str]]:
        return super().breadcrumbs()[:-1]

    def context(self) -> dict[str, Any]:
        player, page = self.player, self.number_in_query("page") or 1
        every = player.standings.select_related("season__board").order_by("-season_id")
        standings = list(every[min(page - 1, 10**6) * ROWS_ON_A_PAGE :][: ROWS_ON_A_PAGE + 1])
        shown = standings[:ROWS_ON_A_PAGE]
        return {
            "title": "An erased player" if self.is_erased else player.user_name,
            "player": player,
            "standings": list(zip(shown, self._ranks(shown), strict=True)),
            "next_page": page + 1 if len(standings) > len(shown) else None,
            "entries": AuditEntry.objects.filter(player=player).order_by("-pk")[:ROWS_ON_A_PAGE],
        }

    def _ranks(self, standings: list[Standing]) -> list[str]:
        own = [Around(self.player.pk)]
        ranks = []
        for read in read_many(
            [RankQuery(s.season.board.slug, s.season.slug, own) for s in standings]
        ):
            if not isinstance(read, RankResult):
                ranks.append("unknown just now")
            elif entries := entries_of(read.season.board, read.slices[0]):
                ranks.append(f"{entries[0].rank:,} of {read.slices[0].total:,}")
            else:
                ranks.append("not ranked")
        return ranks


class PlayerAction(AboutPlayer, Action):
    right = MODERATE
    preview_template = "reach"

    def context(self) -> dict[str, Any]:
        shown = {"title": f"{self.title} {self.player.user_name}"}
        return shown | {"explanation": _ERASED_AND_BANNED} if self.is_erased else shown

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {} if self.is_erased else {"reach": bans.preview_player(self.player.pk)}


class Ban(PlayerAction):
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


class LiftBan(PlayerAction):
    title = "Lift the ban on"
    explanation = "They return to every board and past season, with all their scores."
    button = "Lift ban"
    takes_erased = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not bans.unban_player(self.player.pk, self.actor, data["reason"]):
            raise nothing_to_do("This player is not banned.")
        return self.done("The ban is lifted.")


class Export(PlayerAction):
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


class Erase(PlayerAction):
    title = "Erase"
    explanation = "Their profile and every score are deleted for good. A ban still holds."
    form_class = EraseForm
    button = "Erase player"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not erasure.erase_player(self.player.pk, self.actor, data["reason"]):
            raise nothing_to_do("This player is already erased.")
        return self.done("The player is erased.", reverse("admin:players"))
