"""What is wrong with a file, what it leaves open, and which of its rows are left out."""

import shlex
from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import NamedTuple, NoReturn

from rankings.core.refusals import Refusal

MOST_SHOWN = 10
MOST_LISTED = 1000


class Option(NamedTuple):
    """An option of `import_scores` that a message offers. As text, it is what the user types."""

    # As in Python: "column", "date_order", "replace".
    name: str
    value: str = ""
    # For "column", the field whose heading `value` is.
    field: str = ""

    def __str__(self) -> str:
        value = f"{self.field}={self.value}" if self.field else self.value
        return f"--{self.name.replace('_', '-')}" + (f" {shlex.quote(value)}" if value else "")


SKIP_BAD_ROWS = Option("skip_bad_rows")
ONE_GROUP = Option("group")


def column_option(field: str, heading: str) -> Option:
    """Takes the column with this heading for a field, or no column if the heading is empty."""
    return Option("column", heading, field)


class FileRefusal(Refusal):
    """Its message holds each of `options` as text, which the admin swaps for its own words."""

    def __init__(
        self, reason: str, options: Iterable[Option] = (), field: str = "", code: str = "invalid"
    ) -> None:
        super().__init__(code, reason, field)
        self.options = tuple(dict.fromkeys(options))


class Ambiguity(FileRefusal):
    """Something with two readings. No row is at fault, so --skip-bad-rows does not settle it."""


def ambiguous_value(text: str, meanings: Mapping[Option, str], field: str) -> Ambiguity:
    """Quotes a value, and says what it would mean with each option."""
    choices = ", ".join(f"{meaning} with {option}" for option, meaning in meanings.items())
    return Ambiguity(f"{text!r} is ambiguous: {choices}", meanings, field)


def skip_or_keep(reason: str, option: str) -> Ambiguity:
    skip, keep = Option(option, "skip"), Option(option, "keep")
    return Ambiguity(f"{reason}. Leave it out with {skip}, or rank it with {keep}", [skip, keep])


def either(options: Iterable[Option]) -> str:
    return " or ".join(map(str, options))


def options_of(refusal: Refusal) -> tuple[Option, ...]:
    return refusal.options if isinstance(refusal, FileRefusal) else ()


class Sentences:
    """Sentences of one kind, in bounded memory: the first are kept, and the rest are counted."""

    def __init__(self, most: int, rest: str) -> None:
        self.count = 0
        self._most, self._rest = most, rest
        self._listed: list[tuple[int, str]] = []

    def add(self, sentence: str, line: int = 0) -> None:
        self.count += 1
        if self.count <= self._most:
            self._listed.append((line, sentence))

    def sentences(self) -> list[str]:
        unlisted = self.count - len(self._listed)
        more = [self._rest.format(unlisted)] if unlisted else []
        return [sentence for _, sentence in sorted(self._listed, key=itemgetter(0))] + more


class ImportReport:
    """All that an import tells its user. Faults are gathered, so that several can be mended."""

    def __init__(self) -> None:
        # How the source was read, each sentence once.
        self.notes: dict[str, None] = {}
        self.left_out = Sentences(MOST_LISTED, "Left out {:,} more.")
        # Side effects, such as players who are renamed.
        self.warnings: list[str] = []
        # Those that the faults and the warnings offer.
        self.options: list[Option] = []
        # What the source calls a place in it, and the heading that each field has there.
        self.unit = "Line"
        self.headings: dict[str, str] = {}
        # None for a source that has no such option.
        self.skip_bad_rows: bool | None = None
        self.has_good_rows = False
        self._ambiguous_fields: set[str] = set()
        self._found: list[tuple[int, str]] = []
        self._code = "invalid"
        self._all_can_be_skipped = True

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def reading(self) -> list[str]:
        """What was made of the source, for people to confirm."""
        return [*self.notes, *self.left_out.sentences()]

    def add(self, line: int, refusal: Refusal) -> None:
        """A fault or an ambiguity that stops the import, even with --skip-bad-rows."""
        self._all_can_be_skipped = False
        self._add(line, refusal)

    def add_bad_row(self, line: int, refusal: Refusal) -> None:
        """A fault of one row alone, which --skip-bad-rows leaves out."""
        if isinstance(refusal, Ambiguity):
            # One answer settles a whole column, so its first value is enough.
            if not refusal.field or refusal.field not in self._ambiguous_fields:
                self._ambiguous_fields.add(refusal.field)
                self.add(line, refusal)
        elif self.skip_bad_rows:
            self.left_out.add(f"Left out {self._sentence(line, refusal, self.unit.lower())}", line)
        else:
            self._add(line, refusal)

    def leave_out(self, line: int, reason: str) -> None:
        """A row that is sound, but is no score."""
        self.left_out.add(f"Left out {self.unit.lower()} {line}, {reason}.", line)

    def refuse_if_any(self) -> None:
        if self._found:
            self._refuse("Nothing was imported.")

    def _add(self, line: int, refusal: Refusal) -> None:
        self._found.append((line, self._sentence(line, refusal, self.unit)))
        self.options += options_of(refusal)
        self._code = refusal.code
        if len(self._found) == MOST_SHOWN:
            self._refuse(f"Stopped looking after {MOST_SHOWN} faults. Nothing was imported.")

    def _sentence(self, line: int, refusal: Refusal, unit: str) -> str:
        heading = self.headings.get(refusal.field.removeprefix("columns."), "")
        heading = heading.removeprefix("column ")
        column = f", column {heading}" if heading else ""
        return f"{unit} {line}{column}: {str(refusal).rstrip('.')}."

    def _refuse(self, ending: str) -> NoReturn:
        if self.skip_bad_rows is False and self._all_can_be_skipped and self.has_good_rows:
            ending += f" To import the other rows, use {SKIP_BAD_ROWS}."
            self.options.append(SKIP_BAD_ROWS)
        sentences = [text for _, text in sorted(self._found)]
        raise FileRefusal("\n".join([*sentences, ending]), self.options, code=self._code)
