"""The pages that add and change a board."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse

from rankings.backoffice.board_form import BoardForm, options_of
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.model_admin import link
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView, AdminView, nothing_to_do
from rankings.boards import board_actions
from rankings.core import catalog
from rankings.models import Standing
from seasons.models import Board


class AboutBoard(AdminView):
    def look_up(self, **path: Any) -> None:
        self.schedule = catalog.current(path["board"])
        self.board = self.schedule.board
        self.breadcrumbs.append(link(str(self.board), "board", self.board.slug))


class NewBoardForm(BoardForm):
    slug = forms.CharField(
        max_length=50, help_text="What games call it: a-z, 0-9, _ and -. It cannot be changed."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        period: Any = self.fields["period"]
        period.required = False
        period.choices = [("", "The default for its rule"), *period.choices]
        period.help_text = "By default monthly, but a board that keeps the newest never ends."


class AddBoard(ActionView):
    permission_required = MANAGE_SEASONS
    title = "Add a board"
    form_class = NewBoardForm
    button = "Create board"
    fields_by_refusal = {"board": "slug", "grouped": "kind"}

    def get_initial(self) -> dict[str, Any]:
        return options_of(Board(period=""))

    def act(self, data: dict[str, Any]) -> HttpResponse:
        board = board_actions.create_board(data["slug"], data["options"], self.actor)
        return self.done(f"Created {board}.", reverse("admin:board", args=[board.slug]))


class ChangeBoardForm(ReasonForm, BoardForm):
    pass


class ChangeBoard(AboutBoard, ActionView):
    permission_required = MANAGE_SEASONS
    title = "Change the board"
    form_class = ChangeBoardForm
    preview_template = "board_changes"
    previews_the_form = True
    fields_by_refusal = {"grouped": "kind"}

    def get_initial(self) -> dict[str, Any]:
        return options_of(self.board)

    def get_form(self, form_class: Any = None) -> forms.Form:
        form: BoardForm = super().get_form()
        form.fix_teams_of()
        if Standing.objects.filter(season__board=self.board).exists():
            form.lock()
        return form

    def confirmed_part(self, data: dict[str, Any]) -> object:
        """With the old values too, so that a change from another tab is not undone unseen."""
        return options_of(self.board), data["options"]

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        changes = board_actions.preview_changes(self.board, data["options"])
        if not changes:
            raise nothing_to_do("The board already has these options.")
        leaves_manual = any(change[:2] == ("period", "manual") for change in changes)
        changes_pruning = any(name == "keep_events" for name, _, _ in changes)
        return {
            "changes": changes,
            "dropped": self.schedule.seasons if leaves_manual else [],
            "keep_events": changes_pruning and data["options"].keep_events,
        }

    def act(self, data: dict[str, Any]) -> HttpResponse:
        board_actions.change_board(self.board.slug, data["options"], self.actor, data["reason"])
        return self.done("The board is saved.")
