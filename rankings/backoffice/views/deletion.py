"""The page that deletes a board."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse

from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.overview import count_players
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView
from rankings.backoffice.views.boards import AboutBoard
from rankings.core.refusals import Refusal
from rankings.deletion.actions import delete_board
from rankings.rewards.models import Grant


class DeleteBoardForm(ReasonForm):
    confirm = forms.CharField()
    field_order = ["confirm"]


class DeleteBoard(AboutBoard, ActionView):
    permission_required = MANAGE_SEASONS
    explanation = (
        "Its seasons, scores, final tables and grants are deleted. Players' profiles stay."
    )
    caution = "This cannot be undone."
    form_class = DeleteBoardForm
    preview_template = "deletion"
    button = "Delete board"
    dangerous = True

    def look_up(self, **path: Any) -> None:
        super().look_up(**path)
        self.title = f"Delete {self.board}"

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["confirm"].label = f"Type {self.board.slug} to confirm"
        return form

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        seasons = self.board.seasons.all()
        newest = seasons.order_by("starts_at").last()
        unclaimed = Grant.objects.filter(
            season__in=seasons, state__in=[Grant.State.OPEN, Grant.State.HELD]
        )
        return {
            "seasons": seasons.count(),
            "newest": newest,
            "players": newest and count_players(newest),
            "unclaimed": unclaimed.count(),
            "team_boards": self.board.team_boards(),
        }

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if data["confirm"] != self.board.slug:
            raise Refusal("invalid", f"must be {self.board.slug!r}", "confirm")
        delete_board(self.board.slug, self.actor, data["reason"])
        return self.done(f"Deleted {self.board}. A job removes its data.", reverse("admin:index"))
