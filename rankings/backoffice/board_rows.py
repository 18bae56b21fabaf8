"""The options that are more than one value, each as rows of plain fields."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec
from django import forms
from django.http import QueryDict

from rankings.backoffice.wording import add_refusal, sentence
from rankings.core.refusals import Refusal
from seasons.columns import LONGEST_LABEL, MOST_COLUMNS, Column, Columns, check_columns
from seasons.leagues import LARGEST_GROUP, League
from seasons.points import MOST_DECIMALS
from seasons.rewards import MOST_REWARDS, Reward, Rewards, check_rewards


def _name_field(example: str) -> forms.CharField:
    # The stylesheet goes by the placeholder to show one empty row at a time.
    widget = forms.TextInput({"placeholder": f"e.g. {example}"})
    return forms.CharField(required=False, widget=widget)


class _Row(forms.Form):
    """One item of an option."""

    use_required_attribute = False

    @staticmethod
    def initial_of(item: Any) -> dict[str, Any]:
        return msgspec.structs.asdict(item)

    def after(self, earlier: Any) -> Any:
        """The earlier items and this one. If it is at fault, the error goes under its field."""
        raise NotImplementedError

    def refuse(self, field: str, error: ValueError) -> None:
        self.add_error(field, sentence(Refusal("invalid", str(error))))


class _ColumnRow(_Row):
    name = _name_field("goals")
    label = forms.CharField(required=False, max_length=LONGEST_LABEL)
    order = forms.ChoiceField(
        required=False, choices=[("high", "High wins"), ("low", "Low wins"), ("none", "Only shown")]
    )
    decimals = forms.IntegerField(required=False, min_value=0, max_value=MOST_DECIMALS, initial=0)
    format = forms.ChoiceField(required=False, choices=[("number", "Number"), ("time", "Time")])

    def after(self, earlier: Columns) -> Columns:
        given = {key: value for key, value in self.cleaned_data.items() if value}
        if "name" not in given:
            if "label" in given:
                self.add_error("name", "Give it a name, or clear its label too.")
            return earlier
        for field, values in (("name", {"name": given["name"]}), ("label", given)):
            try:
                check_columns(columns := (*earlier, Column(**values)))
            except ValueError as error:
                self.refuse(field, error)
                return earlier
        return columns


class _RewardRow(_Row):
    name = _name_field("champion")
    top = forms.DecimalField(
        label="For the top", required=False, min_value=0, max_value=2**31 - 1, decimal_places=6
    )
    unit = forms.ChoiceField(required=False, choices=[("ranks", "Ranks"), ("percent", "Percent")])

    @staticmethod
    def initial_of(item: Reward) -> dict[str, Any]:
        unit = "ranks" if item.top else "percent"
        return {"name": item.name, "top": item.top or item.top_percent, "unit": unit}

    def after(self, earlier: Rewards) -> Rewards:
        name, top = self.cleaned_data["name"], self.cleaned_data["top"]
        if not name and top is not None:
            self.add_error("name", "Give it a name, or clear its number too.")
        elif name and (reach := self._reach(top or Decimal(0))):
            try:
                check_rewards(rewards := (*earlier, Reward(name, **reach)))
                return rewards
            except ValueError as error:
                self.refuse("name", error)
        return earlier

    def _reach(self, top: Decimal) -> dict[str, Any]:
        if self.cleaned_data["unit"] == "percent":
            if 0 < top <= 100:
                return {"top_percent": top}
            self.add_error("top", "Give a percentage above 0, up to 100.")
        elif top and top == int(top):
            return {"top": int(top)}
        else:
            self.add_error("top", "Give a whole number of ranks, from 1.")
        return {}


class _LeagueRow(_Row):
    tiers = forms.CharField(
        label="Tiers, lowest first",
        widget=forms.TextInput({"placeholder": "e.g. bronze, silver, gold"}),
    )
    size = forms.IntegerField(label="Group size", min_value=2, max_value=LARGEST_GROUP, initial=30)
    promote = forms.IntegerField(label="Promoted", min_value=0, initial=7)
    relegate = forms.IntegerField(label="Relegated", min_value=0, initial=5)

    @staticmethod
    def initial_of(item: League) -> dict[str, Any]:
        return msgspec.structs.asdict(item) | {"tiers": ", ".join(item.tiers)}

    def after(self, earlier: tuple[League, ...]) -> tuple[League, ...]:
        tiers = [tier.strip() for tier in self.cleaned_data["tiers"].split(",")]
        try:
            return (msgspec.convert(self.cleaned_data | {"tiers": tiers}, League),)
        except msgspec.ValidationError as error:
            reason = str(error)
            field = "relegate" if reason.startswith("promote") else "tiers"
            add_refusal(self, Refusal("invalid", reason[:1].upper() + reason[1:], field))
            return earlier


class RowsField(forms.Field):
    """A row of fields for each item that an option may have. A row that is left empty is none."""

    noun: str
    row_form: type[_Row]
    most_rows: int
    hint: str

    def __init__(self, data: QueryDict | None, items: Sequence[object]) -> None:
        super().__init__(help_text=self.hint)
        held = dict(enumerate(map(self.row_form.initial_of, items)))
        self.rows = [
            self.row_form(data, prefix=f"{self.noun}{number + 1}", initial=held.get(number))
            for number in range(self.most_rows)
        ]

    def clean(self, value: Any) -> Any:
        items: tuple[object, ...] = ()
        for row in self.rows:
            if row.is_valid():
                items = row.after(items)
        if any(row.errors for row in self.rows):
            raise forms.ValidationError(f"Correct the {self.noun} above.")
        return items

    def lock(self, *names: str) -> None:
        """Drops the empty rows, and disables these fields of the others."""
        self.rows = [row for row in self.rows if row.initial]
        for row in self.rows:
            for name in names:
                row.fields[name].disabled = True


class ColumnsField(RowsField):
    noun, row_form, most_rows = "column", _ColumnRow, MOST_COLUMNS
    hint = (
        f"Up to {MOST_COLUMNS} numbers beside the points, which break ties in this order."
        " Games send each by its name, and pages head it with its label."
    )


class RewardsField(RowsField):
    noun, row_form, most_rows = "reward", _RewardRow, MOST_REWARDS
    hint = (
        "When a season is archived, each player is granted the first of these that they reach,"
        " within their group if there are groups. So put the best first."
    )


class LeagueField(RowsField):
    noun, row_form, most_rows = "league", _LeagueRow, 1
    hint = "Newcomers start in the first tier. After a season, so many of each group change tier."

    def clean(self, value: Any) -> League | None:
        return next(iter(super().clean(value)), None)
