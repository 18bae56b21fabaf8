"""The page that corrects a player's score."""

import secrets
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.crypto import salted_hmac

from players.profiles import clean_group
from rankings.backoffice.forms import BoardField, ReasonForm
from rankings.backoffice.views.base import nothing_to_do
from rankings.backoffice.views.players import PlayerActionView
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.pages.wording import columns_line, rescaled, score_text
from rankings.scoring.scores import Receipt, Score, Submission
from rankings.scoring.submit import Outcome, dry_run, submit_scores
from seasons import clock
from seasons.models import Board
from seasons.points import to_scaled


class CorrectionForm(ReasonForm):
    board = BoardField(
        Board.objects.filter(teams_of=None),
        help_text="If it has groups or columns, Preview brings up a field for each.",
        error_messages={"invalid_choice": "No board that takes scores has this slug."},
    )
    season = forms.CharField(required=False, help_text="Leave it empty for the current one.")
    points = forms.DecimalField(
        help_text="On a board that adds up, the amount to add (or, if negative, to take away)."
        " On others, the result itself."
    )
    # It outlasts an error page, so a retry after an unclear commit has the same event id.
    nonce = forms.CharField(initial=secrets.token_hex, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        board = self._picked_board()
        if board and board.counted:
            self.fields["points"].help_text = (
                f"One more result, which counts only while it is among the best {board.counted}."
                " To take points away for good, void a result and enter the lesser one here."
            )
        # Named as refusals name them.
        columns = {
            f"columns.{column.name}": forms.DecimalField(
                label=column.heading,
                required=False,
                help_text="In seconds." if column.format == "time" else "",
            )
            for column in (board.columns if board else ())
        }
        self.fields.update(columns)
        if board and board.grouped:
            self.fields["group"] = forms.CharField(help_text="Its id, as games send it.")
        if board:
            self.fields["board"].help_text = ""
            self.order_fields(["board", "season", "group", "points", *columns])

    def clean_group(self) -> str:
        try:
            return clean_group(self.cleaned_data["group"])
        except ValueError as error:
            raise forms.ValidationError(f"The {error}.") from None

    def _picked_board(self) -> Board | None:
        slug = (self.data if self.is_bound else self.initial).get("board")
        try:
            return self.fields["board"].to_python(slug)
        except forms.ValidationError:
            return None


class Correct(PlayerActionView):
    title = "Correct a score of"
    explanation = "A correction counts in any season, even an archived one, and has no bounds."
    form_class = CorrectionForm
    fields_by_refusal = {"at": "season"}
    preview_template = "correction"
    previews_the_form = True
    button = "Apply correction"

    def get_initial(self) -> dict[str, Any]:
        return {name: self.request.GET.get(name) for name in ("board", "season", "group")}

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        receipt = _new_receipt(dry_run([self._submission(data)])[0])
        held = self.player.standings.filter(
            season__board=data["board"], season__slug=receipt.season
        )
        held = held.filter(group=data["group"]) if "group" in data else held
        return {"receipt": receipt, "board": data["board"], "standing": held.first()}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        receipt = _new_receipt(submit_scores([self._submission(data)], ranked=False)[0])
        board = data["board"]
        score = score_text(board, to_scaled(receipt.score, board.decimals))
        if board.columns:
            score += f" ({columns_line(board, rescaled(board, receipt.columns))})"
        group = f", group {receipt.group}," if receipt.group else ""
        return self.done(f"The score in {receipt.board} {receipt.season}{group} is {score}.")

    def _submission(self, data: dict[str, Any]) -> Submission:
        """The correction as a score. Its time picks its season, so it is dated within that."""
        slug, points, now = data["board"].slug, data["points"], clock.now()
        season = catalog.find_season(catalog.current(slug), data["season"] or None, now)
        if now < season.start:
            raise Refusal("invalid", f"{season.slug!r} has not begun", "season")
        at = clock.to_datetime(min(now, season.end - 1))
        columns = {column.name: data[f"columns.{column.name}"] for column in data["board"].columns}
        sent = f"{data['nonce']} {season} {points} {columns}"
        digest = salted_hmac("correction", sent, algorithm="sha256")
        event_id = f"correction-{digest.hexdigest()[:16]}"
        score = Score(
            self.player.pk,
            points,
            slug,
            event_id,
            at,
            correction=data["reason"],
            columns=columns,
            group=data.get("group"),
        )
        return Submission([score], actor=self.actor, must_change=True)


def _new_receipt(outcome: Outcome) -> Receipt:
    if isinstance(outcome, Refusal):
        # The form has no field for the player.
        is_of_player = outcome.field == "user_id"
        raise Refusal(outcome.code, f"This player {outcome.reason}") if is_of_player else outcome
    if outcome[0].duplicate:
        raise nothing_to_do("This correction is already made. To repeat it, open the form anew.")
    return outcome[0]
