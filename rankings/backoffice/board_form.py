"""A form with a field for each of `BoardOptions`, so that a new option needs no work here."""

from typing import Any

import msgspec
from django import forms

from rankings.backoffice.wording import add_refusal
from rankings.core.refusals import Refusal
from seasons.columns import Column
from seasons.models import Board
from seasons.options import OPTION_SCHEMAS, BoardOptions, timezones

_WORDS = {
    "rule": {"add": "Add up the points", "best": "Keep the best", "latest": "Keep the newest"},
    "order": {"high": "Highest wins", "low": "Lowest wins"},
    "ties": {"shared": "Equal scores share a rank", "earliest": "Whoever got there first wins"},
    "period": {
        "monthly": "Monthly",
        "weekly": "Weekly",
        "daily": "Daily",
        "quarterly": "Quarterly",
        "yearly": "Yearly",
        "none": "One season that never ends",
        "manual": "Scheduled by hand",
    },
    "format": {"number": "Number (83.456)", "time": "Time (1:23.456)"},
    "rounding": {
        "none": "Refuse extra decimals",
        "nearest": "Round them to the nearest",
        "down": "Cut them off",
    },
}


def options_of(board: Board) -> dict[str, Any]:
    return {name: getattr(board, name) for name in BoardOptions.__struct_fields__}


def in_words(option: str, value: str) -> str:
    """An option's value as the form shows it."""
    return _WORDS[option].get(value, value)


class _ColumnsField(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, tuple) else value

    def to_python(self, value: Any) -> tuple[Column, ...]:
        lines = (self.prepare_value(value) or "").splitlines()
        try:
            return tuple(Column.parse(line) for line in lines if line.strip())
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


def _field(name: str, schema: dict[str, Any]) -> forms.Field:
    described: dict[str, Any] = {"help_text": f"{schema['description']}."}
    if "enum" in schema:
        values = dict.fromkeys([*_WORDS.get(name, ()), *schema["enum"]])
        return forms.ChoiceField(choices=[(v, _WORDS.get(name, {}).get(v, v)) for v in values])
    if name == "timezone":
        return forms.ChoiceField(choices=lambda: [(z, z) for z in sorted(timezones())], **described)
    if "anyOf" in schema:
        return forms.IntegerField(required=False, **described)
    match schema.get("type"):
        case "boolean":
            return forms.BooleanField(required=False, **described)
        case "array":
            return _ColumnsField(required=False, widget=forms.Textarea, **described)
        case "integer":
            least, most = schema.get("minimum"), schema.get("maximum")
            return forms.IntegerField(min_value=least, max_value=most, **described)
        case ["number", "null"]:
            return forms.DecimalField(required=False, **described)
        case _:
            return forms.CharField(required=False, **described)


class BoardForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields.update({name: _field(name, schema) for name, schema in OPTION_SCHEMAS.items()})

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors:
            # An empty choice leaves the option to its default.
            given = {
                n: data[n] for n in OPTION_SCHEMAS if data[n] or "enum" not in OPTION_SCHEMAS[n]
            }
            try:
                data["options"] = msgspec.convert(given, BoardOptions)
            except msgspec.ValidationError as error:
                add_refusal(self, Refusal("invalid", str(error)))
        return data
