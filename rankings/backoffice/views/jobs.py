"""The pages that start a check or a rebuild."""

from typing import Any

from django import forms
from django.http import HttpResponse

from rankings.backoffice.forms import BoardField, ReasonForm
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView
from rankings.consistency import actions


class CheckForm(ReasonForm):
    repair = forms.BooleanField(
        label="Repair what differs", required=False, help_text="The ledger is taken as right."
    )


class StartCheck(ActionView):
    permission_required = MANAGE_SEASONS
    title = "Check the ranks"
    explanation = "Compares the ledger, the standings and the ranks. Games and pages carry on."
    form_class = CheckForm
    button = "Start"

    def act(self, data: dict[str, Any]) -> HttpResponse:
        actions.start_check(self.actor, data["reason"], repair=data["repair"])
        return self.done("The check is queued.")


class RebuildForm(ReasonForm):
    board = BoardField(required=False, empty_label="Every board")


class StartRebuild(ActionView):
    permission_required = MANAGE_SEASONS
    title = "Rebuild the rank store"
    explanation = "Copies the live seasons from the database afresh. Games and pages carry on."
    form_class = RebuildForm
    button = "Start"

    def act(self, data: dict[str, Any]) -> HttpResponse:
        slug = data["board"].slug if data["board"] else ""
        actions.start_rebuild(self.actor, data["reason"], board=slug)
        return self.done("The rebuild is queued.")
