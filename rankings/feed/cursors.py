"""A reader's place in the feed."""

import re
from typing import NamedTuple

from rankings.core.refusals import Refusal
from rankings.index import journal
from rankings.index.journal import Position
from rankings.models import JournalEntry

_TEXT = re.compile(r"([0-9a-f]{1,15})-([0-9a-f]{1,15})(?:-([0-9a-f]{1,8}))?")


class Cursor(NamedTuple):
    """Just after a journal entry, or with `taken` after so many of its changes."""

    position: Position
    taken: int | None = None

    def __str__(self) -> str:
        entry = f"{self.position.id:x}-{self.position.token:x}"
        return entry if self.taken is None else f"{entry}-{self.taken:x}"

    @property
    def last_whole_entry(self) -> int:
        return self.position.id if self.taken is None else self.position.id - 1


def parse(text: str) -> Cursor:
    if not (parts := _TEXT.fullmatch(text)):
        raise Refusal("invalid", "is not one that the feed or an export gave", "cursor")
    entry_id, token, taken = parts.groups()
    return Cursor(Position(int(entry_id, 16), int(token, 16)), int(taken, 16) if taken else None)


def oldest(after: int = 0) -> Cursor:
    """Before all that the journal still has, or all that it has after an entry's id."""
    first = JournalEntry.objects.filter(pk__gt=after).values_list("pk", "token").first()
    return Cursor(Position(*first) if first else journal.head(), 0)


def newest() -> Cursor:
    """Whatever is read from the database after this call has every change before the cursor."""
    return Cursor(journal.settled_head())
