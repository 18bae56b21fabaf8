"""The page that corrects a player's score."""

import secrets
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.crypto import salted_hmac

from rankings.backoffice.forms import BoardField, ReasonForm
from rankings.backoffice.views.base import nothing_to_do
from rankings.backoffice.views.players import PlayerAction
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.pages.wording import score_text
from rankings.scoring.scores import Receipt, Score, Submission
from rankings.scoring.submit import Outcome, dry_run, submit_scores
from seasons import clock
from seasons.points import to_scaled


class CorrectionForm(ReasonForm):
    board = BoardField()
    season = forms.CharField(required=False, help_text="Leave it empty for the current one.")
    points = forms.DecimalField(
        help_text="On a board that adds up, the amount to add (or, if negative, to take away)."
        " On others, the result itself."
    )
    # It outlasts an error page, so a retry after an unclear commit has the same event id.
    nonce = forms.CharField(initial=secrets.token_hex, widget=forms.HiddenInput)


class Correct(PlayerAction):
    title = "Correct a score of"
    explanation = "A correction counts in any season, even an archived one, and has no bounds."
    form_class = CorrectionForm
    fields_by_refusal = {"at": "season"}
    preview_template = "correction"
    previews_the_form = True
    button = "Apply correction"

    def get_initial(self) -> dict[str, Any]:
        return {name: self.request.GET.get(name) for name in ("board", "season")}

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        receipt = _new_receipt(dry_run([self._submission(data)])[0])
        held = self.player.standings.filter(
            season__board=data["board"], season__slug=receipt.season
        )
        return {"receipt": receipt, "board": data["board"], "standing": held.first()}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        receipt = _new_receipt(submit_scores([self._submission(data)], ranked=False)[0])
        score = score_text(data["board"], to_scaled(receipt.score, data["board"].decimals))
        return self.done(f"The score in {receipt.board} {receipt.season} is {score}.")

    def _submission(self, data: dict[str, Any]) -> Submission:
        """The correction as a score. Its time picks its season, so it is dated within that."""
        slug, points, now = data["board"].slug, data["points"], clock.now()
        season = catalog.find_season(catalog.current(slug), data["season"] or None, now)
        if now < season.start:
            raise Refusal("invalid", f"{season.slug!r} has not begun", "season")
        at = clock.to_datetime(min(now, season.end - 1))
        digest = salted_hmac("correction", f"{data['nonce']} {season} {points}", algorithm="sha256")
        event_id = f"correction-{digest.hexdigest()[:16]}"
        score = Score(self.player.pk, points, slug, event_id, at, correction=data["reason"])
        return Submission([score], actor=self.actor, must_change=True)


def _new_receipt(outcome: Outcome) -> Receipt:
    if isinstance(outcome, Refusal):
        raise outcome
    if outcome[0].duplicate:
        raise nothing_to_do("This correction is already made. To repeat it, open the form anew.")
    return outcome[0]
