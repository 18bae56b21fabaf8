"""The importer's options as form fields."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.utils.text import Truncator

from players.profiles import LONGEST_ID
from rankings.api.wire import LARGEST_UPLOAD
from rankings.backoffice.forms import BoardField
from rankings.backoffice.upload_wording import LABELS
from rankings.backoffice.uploads import Choices
from rankings.files.models import Import
from rankings.files.parsers.board_columns import boards_among, columns_of_boards
from rankings.files.parsers.columns import FIELD_LABELS
from rankings.files.parsers.options import READING_OPTIONS, ReadingOption
from rankings.files.pruned_rows import is_replaceable
from rankings.files.scorefiles import OfferedColumn
from rankings.files.versions import default_board
from seasons.models import DEFAULT_BOARD, Board

TOO_LARGE = (
    f"This file is over {LARGEST_UPLOAD // 2**20} MiB. Split it, or use the command"
    " rostrum import_scores, which takes a file of any size."
)
_IMPORTS_OFFERED = 10
_USUAL_FIELDS = "user_id", "points", "user_name", "at", "country"
_COLUMN_PREFIX = "column_"
# A list's value for a heading starts with this, so that it can be told from the other two choices.
_HEADING = "="


def as_query(choices: Choices) -> str:
    """The choices as the forms here would send them."""
    columns = choices.get("columns", {})
    fields = {_COLUMN_PREFIX + field: _HEADING + heading for field, heading in columns.items()}
    return urlencode({k: v for k, v in choices.items() if k != "columns"} | fields, doseq=True)


def _field_for(option: ReadingOption) -> forms.Field:
    common: dict[str, Any] = {
        "label": option.label,
        "required": False,
        "help_text": f"{option.help}.",
    }
    if option.is_switch:
        return forms.BooleanField(**common)
    if option.choices:
        choices = [(value, f"{value}: {meaning}") for value, meaning in option.choices.items()]
        return forms.ChoiceField(choices=[("", "Automatic"), *choices], **common)
    return forms.CharField(**common)


def _column_picker(field: str, columns: Sequence[OfferedColumn]) -> forms.Field:
    guess = next((each.heading for each in columns if each.field == field), None)
    offered = [
        (_HEADING + heading, Truncator(f"{heading}: {', '.join(samples)}".rstrip(": ")).chars(70))
        for heading, samples, _ in columns
    ]
    automatic = ("", f"Automatic ({guess})" if guess else "Automatic")
    widget = forms.Select(choices=[automatic, (_HEADING, "None"), *offered])
    label = FIELD_LABELS.get(field, field)
    return forms.CharField(label=label, required=False, strip=False, widget=widget)


class FieldGroup(NamedTuple):
    title: str
    visible_fields: list[forms.BoundField]
    is_open: bool


class ReadingForm(forms.Form):
    """Where a file's rows go, and how it is read. `chosen` fills it in, as a query."""

    board = BoardField(
        Board.objects.filter(teams_of=None),
        required=False,
        empty_label=f"{DEFAULT_BOARD}, or the replaced import's",
        error_messages={"invalid_choice": "No board that takes scores has this slug."},
    )
    season = forms.CharField(
        required=False,
        help_text="For rows with no date: a name, or previous. If empty: the replaced import's,"
        " or the current one.",
    )
    group = forms.CharField(
        label=LABELS["--group"],
        required=False,
        max_length=LONGEST_ID,
        help_text="Its id, for a grouped board and a file that has no column of groups.",
    )
    replace = forms.TypedMultipleChoiceField(
        label=LABELS["--replace"],
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="If this file is a corrected version of that one, and is to count in its place.",
    )
    again = forms.BooleanField(label=LABELS["--add"], required=False)

    def __init__(
        self,
        data: Any,
        files: Any = None,
        *,
        chosen: QueryDict,
        columns: Sequence[OfferedColumn] = (),
    ) -> None:
        initial = chosen.dict() | {"replace": chosen.getlist("replace")}
        super().__init__(data, files, initial=initial)
        self._offer_imports((data or chosen).getlist("replace"), chosen.get("board"))
        self.fields |= {option.name: _field_for(option) for option in READING_OPTIONS}
        # A choice that was made for another board's column stays, so that it can be taken back.
        made = (n.removeprefix(_COLUMN_PREFIX) for n in chosen if n.startswith(_COLUMN_PREFIX))
        self._board_columns = list(columns_of_boards(chosen.getlist("board")))
        if any(board.grouped for board in boards_among(chosen.getlist("board"))):
            self._board_columns.insert(0, "group")
        self._picked = list(dict.fromkeys([*FIELD_LABELS, *self._board_columns, *made]))
        for field in self._picked:
            self.fields[_COLUMN_PREFIX + field] = _column_picker(field, columns)

    def _offer_imports(self, ticked: list[str], board: str | None) -> None:
        newest = Import.objects.select_related("void").order_by("-pk").iterator()
        offered: list[Import] = []
        for each in newest:
            is_likely = each.in_force and (not board or board in each.boards)
            has_room = board or len(offered) < _IMPORTS_OFFERED
            if str(each.pk) in ticked or (is_likely and has_room and is_replaceable(each)):
                offered.append(each)
        field = self.fields["replace"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(e.pk, f"{e.pk}: {e.name} ({', '.join(e.boards)})") for e in offered]
        if not offered:
            del self.fields["replace"]

    def groups(self, advice: str) -> list[FieldGroup]:
        """The fields in groups. A group is open if it is in use, or if the advice names it."""
        usual = [_COLUMN_PREFIX + field for field in (*_USUAL_FIELDS, *self._board_columns)]
        names = {
            "Columns": usual,
            "More columns": [
                n for n in self.fields if n.startswith(_COLUMN_PREFIX) and n not in usual
            ],
            "Where the rows go": [name for name in self.fields if name in self.declared_fields],
            "How to read them": [option.name for option in READING_OPTIONS],
        }
        groups = []
        for title, members in names.items():
            fields = [self[name] for name in members]
            in_use = any(f.errors or (f.value() and f.name != "board") for f in fields)
            is_named = any(f"“{field.label}”" in advice for field in fields)
            groups.append(FieldGroup(title, fields, members is usual or in_use or is_named))
        return groups

    def choices(self) -> Choices:
        """What has been set, as `uploads` takes it."""
        given = {name: each for name, each in self.cleaned_data.items() if each and name != "file"}
        columns = {
            field: given.pop(_COLUMN_PREFIX + field).removeprefix(_HEADING)
            for field in self._picked
            if _COLUMN_PREFIX + field in given
        }
        board = given.get("board")
        given["board"] = board.slug if board else default_board(given.get("replace", ()))
        return given | {"columns": columns}


class UploadForm(ReadingForm):
    """Asks only where the rows go. Other choices come along unseen from an earlier upload."""

    file = forms.FileField(
        help_text=f"CSV, TSV, xlsx, JSON or JSON Lines, up to {LARGEST_UPLOAD // 2**20} MiB."
    )
    field_order = ["file"]

    def __init__(self, data: Any, files: Any, *, chosen: QueryDict) -> None:
        super().__init__(data, files, chosen=chosen)
        for name, field in self.fields.items():
            if name not in self.declared_fields:
                field.widget = forms.HiddenInput()

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        if (file.size or 0) > LARGEST_UPLOAD:
            raise forms.ValidationError(TOO_LARGE)
        return file
