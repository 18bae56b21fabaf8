"""Puts the importer's messages, which name command-line options, in the upload form's words."""

import re
from collections.abc import Iterable

from rankings.files.faults import Option
from rankings.files.parsers.columns import FIELD_LABELS
from rankings.files.parsers.options import READING_OPTIONS

LABELS = {
    "--season": "Season",
    "--group": "One group for all rows",
    "--replace": "Replace import",
    "--add": "Count repeated rows as new",
    "--column": "Columns",
} | {option.flag: option.label for option in READING_OPTIONS}
_FLAG = re.compile(rf"({'|'.join(LABELS)})\b")
_FIELD = re.compile(rf"""(?<=['"] as )({"|".join(FIELD_LABELS)})\b""")


def in_form_words(message: str, options: Iterable[Option] = ()) -> str:
    """`options` are those that the message offers."""
    for option in sorted(options, key=lambda each: -len(str(each))):
        if option.name == "replace":
            message = message.replace(str(option), f"the box {option.value} under --replace")
        elif option.field:
            column = f"the column “{option.value}”" if option.value else "“None”"
            column = "a column" if option.value == "HEADING" else column
            label = FIELD_LABELS.get(option.field, option.field)
            message = message.replace(str(option), f"{column} under “{label}”")
    message = re.sub(r" under --replace (?=the box )", " and ", message)
    message = _FIELD.sub(lambda field: f"“{FIELD_LABELS[field[1]]}”", message)
    return _FLAG.sub(lambda flag: f"“{LABELS[flag[1]]}”", message)
