"""One board's writes, moderation and imports as plain sets, sharing no code with the product.

Each method is one action, done whole and alone, and returns what its caller would be told.
"""

from copy import copy
from dataclasses import dataclass, field, replace

from tests.scoring.reference import ranked


@dataclass(frozen=True)
class Import:
    added: frozenset
    # Rows of the import that it replaces which it repeats, and which a moderator had voided.
    inherited: frozenset
    replaces: str | None


@dataclass
class Model:
    # Void events too.
    ledger: set = field(default_factory=set)
    players: set = field(default_factory=set)
    banned: set = field(default_factory=set)
    erased_at: dict = field(default_factory=dict)
    erased_events: set = field(default_factory=set)
    # The events that each moderator's void covers, by the name that the test gave it.
    voids: dict = field(default_factory=dict)
    imports: dict = field(default_factory=dict)
    undone: set = field(default_factory=set)

    def copy(self):
        return Model(**{name: copy(value) for name, value in vars(self).items()})

    def send(self, events):
        """Says of each event whether it was dropped as a duplicate."""
        dropped = [event in self.ledger or self._is_erased(event) for event in events]
        self._add({event for event in events if not self._is_erased(event)})
        return dropped

    def correct(self, event):
        return "player_erased" if self._is_erased(event) else self.send([event])

    def ban(self, user_id):
        was_banned = user_id in self.banned
        self.banned.add(user_id)
        return not was_banned

    def unban(self, user_id):
        was_banned = user_id in self.banned
        self.banned.discard(user_id)
        return was_banned

    def erase(self, user_id, now):
        if user_id not in self.players:
            return False
        theirs = {event for event in self.ledger if event.user_id == user_id}
        self.players.remove(user_id)
        self.erased_at[user_id] = now
        self.erased_events |= theirs
        self.ledger -= theirs
        return True

    def void(self, name, by, value):
        covered = frozenset(event for event in self.ledger if getattr(event, by) == value)
        if not covered:
            return "unknown_event"
        self.voids[name] = covered
        return "voided"

    def restore(self, name):
        self.voids.pop(name, None)

    def import_rows(self, name, rows, replaces):
        """Returns the number of events added. An imported event's id is `row id@import name`."""
        while successor := self._successor_of(replaces):
            replaces = successor
        replaces = None if replaces in self.undone else replaces
        void = self._covered_by(replaces) & self._void() if replaces else ()
        inherited = frozenset(event for event in void if _row_of(event) in rows)
        added = frozenset(
            replace(row, event_id=f"{row.event_id}@{name}")
            for row in set(rows) - set(map(_row_of, inherited))
            if not self._is_erased(row)
        )
        self.imports[name] = Import(added, inherited, replaces)
        self._add(added)
        return len(added)

    def undo(self, name):
        was_in_force = name in self.imports_in_force()
        if was_in_force:
            self.undone.add(name)
        return was_in_force

    def imports_in_force(self):
        kept = (name for name in self.imports if name not in self.undone)
        return sorted(name for name in kept if not self._successor_of(name))

    def table(self, day, **options):
        imported = set().union(*(each.added for each in self.imports.values()))
        in_force = set().union(*map(self._covered_by, self.imports_in_force()))
        counted = self.ledger - (imported - in_force) - self._void()
        shown = [e for e in counted if e.at.date() == day and e.user_id not in self.banned]
        return [(row.rank, row.user_id, row.score) for row in ranked(shown, **options)]

    def may_list(self, user_id, day):
        """Whether a table that waits to be ranked again may still show this player."""
        has_played = any(e.user_id == user_id and e.at.date() == day for e in self.ledger)
        return user_id not in self.banned and (has_played or user_id not in self.erased_at)

    def _add(self, events):
        self.ledger |= events
        self.players |= {event.user_id for event in events}

    def _is_erased(self, event):
        return event in self.erased_events or event.at < self.erased_at.get(event.user_id, event.at)

    def _void(self):
        return set().union(*self.voids.values())

    def _covered_by(self, name):
        return self.imports[name].added | self.imports[name].inherited

    def _successor_of(self, name):
        kept = (each for each in self.imports if each not in self.undone)
        return name and next((each for each in kept if self.imports[each].replaces == name), None)


def _row_of(event):
    return replace(event, event_id=event.event_id.partition("@")[0])
