"""A form with a field for each of `BoardOptions`, so that a new option needs no work here."""

from collections.abc import Sequence
from typing import Any, cast

import msgspec
from django import forms

from rankings.backoffice.wording import add_refusal, sentence
from rankings.core.refusals import Refusal
from seasons.columns import LONGEST_LABEL, MOST_COLUMNS, Column, Columns, check_columns
from seasons.models import Board
from seasons.options import FIXED_BY_EVENTS, OPTION_SCHEMAS, BoardOptions, timezones
from seasons.points import MOST_DECIMALS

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
_COLUMNS_HELP = (
    f"Up to {MOST_COLUMNS} numbers beside the points, which break ties in this order."
    " Games send each by its name, and pages head it with its label."
)


def options_of(board: Board) -> dict[str, Any]:
    return {name: getattr(board, name) for name in BoardOptions.__struct_fields__}


def in_words(option: str, value: str) -> str:
    """An option's value as the form shows it."""
    return _WORDS[option].get(value, value)


class _ColumnForm(forms.Form):
    """One column. A row that is left empty is none."""

    # The stylesheet goes by the placeholder to show one empty row at a time.
    name = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "e.g. goals"}))
    label = forms.CharField(required=False, max_length=LONGEST_LABEL)
    order = forms.ChoiceField(
        required=False, choices=[("high", "High wins"), ("low", "Low wins"), ("none", "Only shown")]
    )
    decimals = forms.IntegerField(required=False, min_value=0, max_value=MOST_DECIMALS, initial=0)
    format = forms.ChoiceField(required=False, choices=[("number", "Number"), ("time", "Time")])

    def after(self, earlier: Columns) -> Columns:
        """The earlier columns and this one. If it is at fault, the error goes under its field."""
        if not self.is_valid():
            return earlier
        given = {key: value for key, value in self.cleaned_data.items() if value}
        if "name" not in given:
            if "label" in given:
                self.add_error("name", "Give it a name, or clear its label too.")
            return earlier
        for field, values in (("name", {"name": given["name"]}), ("label", given)):
            try:
                check_columns(columns := (*earlier, Column(**values)))
            except ValueError as error:
                self.add_error(field, sentence(Refusal("invalid", str(error))))
                return earlier
        return columns


class _ColumnsField(forms.Field):
    """A row of fields for each column that a board may have."""

    rows: Sequence[_ColumnForm] = ()

    def clean(self, value: Any) -> Columns:
        columns: Columns = ()
        for row in self.rows:
            columns = row.after(columns)
        if any(row.errors for row in self.rows):
            raise forms.ValidationError("Correct the column above.")
        return columns


def _field(name: str, schema: dict[str, Any]) -> forms.Field:
    described: dict[str, Any] = {"help_text": f"{schema['description']}."}
    if "enum" in schema:
        values = dict.fromkeys([*_WORDS.get(name, ()), *schema["enum"]])
        return forms.ChoiceField(choices=[(v, _WORDS.get(name, {}).get(v, v)) for v in values])
    if name == "timezone":
        return forms.ChoiceField(choices=lambda: [(z, z) for z in sorted(timezones())], **described)
    if "anyOf" in schema:
        schema = next(each for each in schema["anyOf"] if each["type"] != "null")
        described["required"] = False
    match schema.get("type"):
        case "boolean":
            return forms.BooleanField(required=False, **described)
        case "array":
            return _ColumnsField(help_text=_COLUMNS_HELP)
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
        held = dict(enumerate(map(msgspec.structs.asdict, self.initial.get("columns", ()))))
        data = self.data if self.is_bound else None
        self._columns = cast(_ColumnsField, self.fields["columns"])
        self._columns.rows = [
            _ColumnForm(data, prefix=f"column{number + 1}", initial=held.get(number))
            for number in range(MOST_COLUMNS)
        ]

    def lock(self) -> None:
        """Disables all that a board's events have fixed."""
        for name in FIXED_BY_EVENTS:
            self.fields[name].disabled = True
            self.fields[name].help_text = "Fixed, since the board has scores."
        self._columns.rows = [row for row in self._columns.rows if row.initial]
        for row in self._columns.rows:
            for name in ("name", "order", "decimals"):
                row.fields[name].disabled = True
        if self._columns.rows:
            self._columns.help_text = (
                "Only labels and formats can change, since the board has scores."
            )
        else:
            self._columns.help_text = "None, and none can be added, since the board has scores."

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
