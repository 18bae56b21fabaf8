"""A form with a field for each of `BoardOptions`, so that a new option needs no work here."""

from typing import Any, cast

import msgspec
from django import forms

from rankings.backoffice.board_rows import ColumnsField, LeagueField, RewardsField, RowsField
from rankings.backoffice.forms import BoardField
from rankings.backoffice.wording import add_refusal
from rankings.boards.team_boards import FOLLOWED
from rankings.core.refusals import Refusal
from seasons.leagues import League
from seasons.models import Board
from seasons.options import FIXED_BY_EVENTS, OPTION_SCHEMAS, BoardOptions, timezones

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
    "kind": {
        "plain": "One table",
        "grouped": "A table for each group, such as a guild or a level",
        "teams": "Teams: ranks the groups of another board",
        "league": "A league, with promotion and relegation",
    },
    "visibility": {
        "public": "Public",
        "unlisted": "Unlisted: for anyone who knows its slug",
        "private": "Private: only with a key or a token",
    },
    "writers": {
        "servers": "Game servers only",
        "players": "Players' devices too (needs min and max points)",
    },
}
_OF_PLAYERS = {*OPTION_SCHEMAS} - {"grouped", "teams_of", "league"}
_OPTIONS_BY_KIND = {
    "plain": _OF_PLAYERS,
    "grouped": _OF_PLAYERS - {"score_ranges"},
    "teams": {*OPTION_SCHEMAS} - {*FOLLOWED},
    "league": {*_OF_PLAYERS, "league"} - {"grace", "score_ranges"},
}


def options_of(board: Board) -> dict[str, Any]:
    return {name: getattr(board, name) for name in BoardOptions.__struct_fields__}


def in_words(option: str, value: str) -> str:
    """An option's value as the form shows it."""
    return _WORDS[option].get(value, value)


def kind_of(options: dict[str, Any]) -> str:
    """The form's one choice for the three options that exclude each other."""
    kinds = {"league": "league", "teams_of": "teams", "grouped": "grouped"}
    return next((kind for name, kind in kinds.items() if options.get(name)), "plain")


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
        case "integer":
            least, most = schema.get("minimum"), schema.get("maximum")
            return forms.IntegerField(min_value=least, max_value=most, **described)
        case ["number", "null"]:
            return forms.DecimalField(required=False, **described)
        case _:
            return forms.CharField(required=False, **described)


def _source_field() -> BoardField:
    return BoardField(
        Board.objects.filter(grouped=True, rule="add"),
        required=False,
        help_text="A grouped board that adds up its points. Its seasons and decimals apply here.",
        error_messages={"invalid_choice": "No grouped board that adds up has this slug."},
    )


class BoardForm(forms.Form):
    """It shows, and reads, only the options that the chosen kind of board has."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        data: Any = self.data if self.is_bound else None
        league = self.initial.get("league")
        self.fields |= {
            "name": _field("name", OPTION_SCHEMAS["name"]),
            "kind": forms.ChoiceField(
                choices=_WORDS["kind"], required=False, initial=kind_of(dict(self.initial))
            ),
            "teams_of": _source_field(),
            "league": LeagueField(data, [league] if league else []),
        }
        lists = {"columns": ColumnsField, "rewards": RewardsField}
        for name, schema in OPTION_SCHEMAS.items():
            if name == "grouped":
                continue
            if name in lists:
                self.fields[name] = lists[name](data, self.initial.get(name, ()))
            field: Any = self.fields.get(name) or _field(name, schema)
            self.fields[name] = field
            field.not_for = [kind for kind, has in _OPTIONS_BY_KIND.items() if name not in has]

    def fix_teams_of(self) -> None:
        """For a board that exists, which cannot become a team board or stop being one."""
        kind = cast(forms.ChoiceField, self.fields["kind"])
        if self.initial["teams_of"]:
            kind.disabled = self.fields["teams_of"].disabled = True
        else:
            kind.choices = [each for each in _WORDS["kind"].items() if each[0] != "teams"]

    def lock(self) -> None:
        """Disables all that a board's events have fixed."""
        for name in self.fields.keys() & {"kind", *FIXED_BY_EVENTS}:
            self.fields[name].disabled = True
            self.fields[name].help_text = "Fixed, since the board has scores."
        cast(RowsField, self.fields["league"]).lock(*League.__struct_fields__)
        columns = cast(RowsField, self.fields["columns"])
        columns.lock("name", "order", "decimals")
        if columns.rows:
            columns.help_text = "Only labels and formats can change, since the board has scores."
        else:
            columns.help_text = "None, and none can be added, since the board has scores."

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        kind = data.get("kind") or "plain"
        for name in OPTION_SCHEMAS.keys() - _OPTIONS_BY_KIND[kind]:
            self.errors.pop(name, None)
        if kind == "teams" and "teams_of" in data and not data["teams_of"]:
            self.add_error("teams_of", "Choose the board whose groups are the teams.")
        if not self.errors:
            try:
                data["options"] = msgspec.convert(self._given(kind), BoardOptions)
            except msgspec.ValidationError as error:
                add_refusal(self, Refusal("invalid", str(error)))
        return data

    def _given(self, kind: str) -> dict[str, Any]:
        data = self.cleaned_data
        # An empty choice leaves the option to its default.
        given = {
            name: data[name]
            for name in _OPTIONS_BY_KIND[kind]
            if data[name] or "enum" not in OPTION_SCHEMAS[name]
        }
        if kind == "teams":
            return given | {"teams_of": data["teams_of"].slug}
        return {"grouped": kind == "grouped", "league": None, "score_ranges": ""} | given
