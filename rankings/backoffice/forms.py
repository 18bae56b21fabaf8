"""The fields and forms that several pages use."""

from datetime import datetime
from typing import Any

from django import forms

from rankings.audit import audit_trail
from rankings.core.refusals import Refusal
from rankings.models.ledger import LONGEST_REASON
from seasons.calendar import FIRST_YEAR, LAST_YEAR


class PickedDateTimeField(forms.DateTimeField):
    """In the current time zone, through the browser's own picker."""

    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")

    def validate(self, value: datetime | None) -> None:
        super().validate(value)
        if value and not FIRST_YEAR < value.year < LAST_YEAR:
            raise forms.ValidationError(f"Give a year between {FIRST_YEAR} and {LAST_YEAR}.")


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
