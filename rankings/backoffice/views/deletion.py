"""The page that deletes a board."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse

from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView
from rankings.backoffice.views.boards import AboutBoard
from rankings.core.refusals import Refusal
from rankings.deletion.actions import delete_board


class DeleteBoardForm(ReasonForm):
    confirm = forms.CharField(label="Type the board's slug to confirm")


class DeleteBoard(AboutBoard, ActionView):
    permission_required = MANAGE_SEASONS
    title = "Delete the board"
    explanation = (
        "Its seasons, scores, final tables and grants are deleted. Players' profiles stay."
    )
    caution = "This cannot be undone."
    form_class = DeleteBoardForm
    button = "Delete board"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if data["confirm"] != self.board.slug:
            raise Refusal("invalid", f"must be {self.board.slug!r}", "confirm")
        delete_board(self.board.slug, self.actor, data["reason"])
        return self.done(f"Deleted {self.board}. A job removes its data.", reverse("admin:index"))
