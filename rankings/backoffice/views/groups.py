"""The page that renames a group."""

from typing import Any

from django import forms
from django.http import HttpResponse

from players.profiles import LONGEST_NAME
from rankings.backoffice.forms import EditForm, ReasonForm
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView, nothing_to_do
from rankings.backoffice.views.seasons import AboutSeason
from rankings.boards import group_actions
from rankings.core.refusals import Refusal
from rankings.models import Group


class RenameForm(EditForm, ReasonForm):
    name = forms.CharField(
        max_length=LONGEST_NAME, required=False, help_text="Leave it empty to show the group's id."
    )


class RenameGroup(AboutSeason, ActionView):
    permission_required = MANAGE_SEASONS
    explanation = "The name shows at once, in every season and on team boards. Games keep the id."
    form_class = RenameForm
    button = "Rename"

    def look_up(self, **path: Any) -> None:
        super().look_up(**path)
        group_actions.require_groups(self.board)
        if not self.group:
            raise Refusal("invalid", "This address names no group.")
        self.title = f"Rename {self.group}"

    def get_initial(self) -> dict[str, Any]:
        stored = Group.objects.filter(board=self.board, group=self.group).first()
        return {"name": stored.name if stored else ""}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if data["name"] == self.get_initial()["name"]:
            raise nothing_to_do("The group already has this name.")
        named = group_actions.name_group(
            self.board.slug, self.group, data["name"], self.actor, data["reason"]
        )
        return self.done(f"The group is now shown as {named}.")
