from typing import NoReturn

from rankings.core.refusals import Refusal

_MOST_SHOWN = 10
MOST_LISTED = 1000


class Doubt(Refusal):
    """A value with two readings. Its row is sound, so --skip-bad-rows does not settle it."""

    def __init__(self, reason: str, field: str = "") -> None:
        super().__init__("invalid", reason, field)


class LeftOut:
    """Rows that an import goes on without. All are counted, and the first are listed."""

    def __init__(self) -> None:
        self.count = 0
        self._listed: list[tuple[int, str]] = []

    def add(self, line: int, sentence: str) -> None:
        self.count += 1
        if self.count <= MOST_LISTED:
            self._listed.append((line, sentence))

    def sentences(self) -> list[str]:
        unlisted = self.count - len(self._listed)
        more = [f"Left out {unlisted:,} more."] if unlisted else []
        return [sentence for _, sentence in sorted(self._listed)] + more


class Faults:
    """Gathers what is wrong with a file, so that several rows can be mended in one go."""

    def __init__(self) -> None:
        # What the source calls a place in it, and the heading that each field has there.
        self.unit = "Line"
        self.headings: dict[str, str] = {}
        # None for a source that has no such option.
        self.skip_bad_rows: bool | None = None
        self.left_out = LeftOut()
        self._found: list[tuple[int, str]] = []
        self._code = "invalid"
        self._all_can_be_skipped = True

    def add(self, line: int, refusal: Refusal) -> None:
        """A fault or a doubt that stops the import, whatever the options."""
        self._all_can_be_skipped = False
        self._add(line, refusal)

    def add_bad_row(self, line: int, refusal: Refusal) -> None:
        """A fault of one row alone, which --skip-bad-rows leaves out."""
        if isinstance(refusal, Doubt):
            self.add(line, refusal)
        elif self.skip_bad_rows:
            self.left_out.add(line, f"Left out {self._sentence(line, refusal, self.unit.lower())}")
        else:
            self._add(line, refusal)

    def leave_out(self, line: int, reason: str) -> None:
        """A row that is sound, but is no score."""
        self.left_out.add(line, f"Left out {self.unit.lower()} {line}, {reason}.")

    def refuse_if_any(self) -> None:
        if self._found:
            self._refuse("Nothing was imported.")

    def _add(self, line: int, refusal: Refusal) -> None:
        self._found.append((line, self._sentence(line, refusal, self.unit)))
        self._code = refusal.code
        if len(self._found) == _MOST_SHOWN:
            self._refuse(f"Stopped looking after {_MOST_SHOWN} faults. Nothing was imported.")

    def _sentence(self, line: int, refusal: Refusal, unit: str) -> str:
        heading = self.headings.get(refusal.field, "").removeprefix("column ")
        column = f", column {heading}" if heading else ""
        return f"{unit} {line}{column}: {str(refusal).rstrip('.')}."

    def _refuse(self, ending: str) -> NoReturn:
        if self.skip_bad_rows is False and self._all_can_be_skipped:
            ending += " To import the other rows, use --skip-bad-rows."
        raise Refusal(self._code, "\n".join([*(text for _, text in sorted(self._found)), ending]))
