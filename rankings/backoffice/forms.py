"""The fields and forms that several pages use."""

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from rankings.audit import audit_trail
from rankings.core.refusals import Refusal
from rankings.models.ledger import LONGEST_REASON
from seasons.calendar import FIRST_YEAR, LAST_YEAR
from seasons.models import Board

MOST_BOARDS_LISTED = 200


class PickedDateTimeField(forms.DateTimeField):
    """In the current time zone, through the browser's own picker."""

    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")

    def validate(self, value: datetime | None) -> None:
        super().validate(value)
        if value and not FIRST_YEAR < value.year < LAST_YEAR:
            raise forms.ValidationError(f"Give a year between {FIRST_YEAR} and {LAST_YEAR}.")


class BoardField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """A list of the boards, or a box for a slug where a list would be too long to use."""

    default_error_messages = {"invalid_choice": "No board has this slug."}

    def __init__(self, boards: QuerySet[Board] | None = None, **kwargs: Any) -> None:
        boards = Board.objects.all() if boards is None else boards
        super().__init__(boards.order_by("slug"), to_field_name="slug", **kwargs)

    def label_from_instance(self, obj: Board) -> str:
        return board_label(obj)

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        if Board.objects.all()[MOST_BOARDS_LISTED:].exists():
            self.widget = forms.TextInput({"placeholder": "Its slug"})
        return super().get_bound_field(form, field_name)


def board_label(board: Board) -> str:
    return f"{board.name} ({board.slug})" if board.name else board.slug


class EditForm(forms.Form):
    """A form that edits stored values. It refuses to undo what was saved since it was opened."""

    # A digest of the values that the form opened with.
    opened_with = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._digest = salted_hmac("edit", repr(self.initial), algorithm="sha256").hexdigest()
        self.fields["opened_with"].initial = self._digest

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("opened_with") not in ("", self._digest):
            raise forms.ValidationError(
                "This was changed after you opened the page, so nothing was saved. Open it again."
            )
        return super().clean()

    def has_changed(self) -> bool:
        return any(name != "opened_with" for name in self.changed_data)


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=LONGEST_REASON, help_text="It goes in the audit trail.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Last, after the fields of any subclass.
        self.fields["reason"] = self.fields.pop("reason")

    def clean_reason(self) -> str:
        try:
            return audit_trail.clean_reason(self.cleaned_data["reason"])
        except Refusal as refusal:
            raise forms.ValidationError(f"The {refusal}.") from None
