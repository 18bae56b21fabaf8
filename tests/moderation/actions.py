"""Draws random actions, each as a call to the product and the same call to the plain model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import count

from rankings.files import importing, undoing, versions
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.history import archive
from rankings.moderation import bans, erasure, voids
from tests.client import columns, ok, refusal
from tests.moderation.moderator import Killed
from tests.scoring.reference import Event

# Each file's first and last players are its own, and nobody moderates them.
MARKERS = "!first of ", "~last of "
POINTS = [0, 1, 1, 2, 5, -1]


@dataclass(frozen=True)
class Action:
    description: str
    on_product: Callable
    on_model: Callable


def markers_in(table):
    return frozenset(user_id for _, user_id, _ in table if user_id.startswith(MARKERS))


class Actions:
    """Each public method draws one action, or None if there is nothing for it to act on."""

    def __init__(self, board, moderator, folder, chance, read_final_tables):
        self._board, self._moderator, self._folder = board, moderator, folder
        self._chance, self._read_final_tables = chance, read_final_tables
        self._numbers = count(1)
        self._players, self._batches, self._files = [], [], {}
        self._void_ids, self._import_ids = {}, {}
        today = datetime.now(UTC).date()
        # Files and corrections are dated before any erasure.
        self._days = [today - timedelta(days=1), today]

    def begin_round(self, model):
        self._model, self._now = model, datetime.now(UTC)
        self._imports_drawn = set()

    def new_players(self, number):
        user_ids = [f"p{next(self._numbers)}" for _ in range(number)]
        self._players = [*self._players, *user_ids][-5:]
        return self._send(self._match(user_ids))

    def batch(self):
        return self._send(self._match(self._chance.sample(self._players, 3)))

    def retry(self):
        todays = [each for each in self._batches if each[0].at.date() == self._now.date()]
        return self._send(self._chance.choice(todays[-3:])) if todays else None

    def correction(self):
        day = self._chance.choice([day for day in self._days if day < self._now.date()])
        event = self._result(self._player(), day)

        def on_product():
            response = self._moderator.call("POST", "/v1/scores", body)
            return [ok(response)["duplicate"]] if response.is_success else refusal(response)[1]

        body = self._body(event) | {"correction": "late"}
        return Action(f"correct {event}", on_product, lambda model: model.correct(event))

    def ban(self):
        user_id = self._player()
        return Action(
            f"ban {user_id}",
            lambda: bans.ban_player(user_id, "tests"),
            lambda model: model.ban(user_id),
        )

    def unban(self):
        user_id = self._chance.choice([*sorted(self._model.banned), self._player()])
        return Action(
            f"unban {user_id}",
            lambda: bans.unban_player(user_id, "tests"),
            lambda model: model.unban(user_id),
        )

    def erase(self):
        user_id, now = self._player(), self._now
        return Action(
            f"erase {user_id}",
            lambda: erasure.erase_player(user_id, "tests"),
            lambda model: model.erase(user_id, now),
        )

    def void_match(self):
        return self._void("event_id", self._chance.choice(self._batches[-3:])[0].event_id)

    def void_player(self):
        return self._void("user_id", self._player())

    def restore(self):
        if not self._model.voids:
            return None
        name = self._chance.choice(sorted(self._model.voids))

        def on_product():
            self._moderator.restore({"id": self._void_ids[name]})

        return Action(f"restore {name}", on_product, lambda model: model.restore(name))

    def jobs(self):
        def on_product():
            undoing.roll_back_dead()
            voids.finish_all()
            archive.archive_due()

        return Action("jobs", on_product, lambda model: None)

    def import_file(self, *, replaces=None, repeats=(), killed=False):
        name = f"file{next(self._numbers)}"
        rows = [self._result(mark + name, day) for mark in MARKERS for day in self._days]
        rows += [self._result(self._player(), self._chance.choice(self._days)) for _ in range(3)]
        rows = self._files[name] = [*rows, *repeats]
        path = self._folder / f"{name}.csv"
        path.write_text("user_id,points,at,event_id\n" + "".join(map(_line, rows)))
        steps = self._chance.randint(1, 8)

        def on_product():
            source = ScoreFile(path, FileOptions(self._board.slug))
            ids = [self._import_ids[replaces]] if replaces in self._import_ids else []
            with importing.checked(source, replace=ids) as plan:
                if killed:
                    return importing.apply(plan, "tests", "", _kill(steps, plan.new_rows.rows))
                added = importing.apply(plan, "tests")
            self._import_ids[name] = plan.record.pk
            return added

        description = f"import {name} in place of {replaces}: {list(map(_line, rows))}"
        if killed:
            return self._killed(description, on_product, lambda model: None)
        return Action(description, on_product, lambda m: m.import_rows(name, rows, replaces))

    def killed_import(self):
        return self.import_file(killed=True)

    def replace(self, *, killed=False):
        """Either repeats some rows of the sheet, or leaves the sheet for others to race for."""
        if not (name := self._import()):
            return None
        repeats = []
        if name not in self._imports_drawn and self._chance.random() < 0.6:
            repeats = [row for row in self._files[name] if not row.user_id.startswith(MARKERS)][-4:]
            self._imports_drawn.add((name, "alone"))
        self._imports_drawn.add(name)
        return self.import_file(replaces=name, repeats=repeats, killed=killed)

    def killed_replace(self):
        return self.replace(killed=True)

    def undo(self, *, killed=False):
        if not (name := self._import()):
            return None
        self._imports_drawn.add(name)
        kill = _kill(self._chance.randint(1, 6))

        def on_product():
            record = versions.find_import(self._import_ids[name])

            def progress(done, total):
                # Not while it clears up after another, when nothing of its own has been done.
                if killed and versions.find_import(record.pk).pending:
                    kill(done, total)

            return undoing.undo(record, "tests", progress=progress) is not None

        if killed:
            return self._killed(f"undo {name}", on_product, lambda model: model.undo(name))
        return Action(f"undo {name}", on_product, lambda model: model.undo(name))

    def killed_undo(self):
        return self.undo(killed=True)

    def _killed(self, description, doomed, on_model):
        """The archiver gets its chance at what was left half done, before the job that mends it."""

        def on_product():
            with suppress(Killed):
                doomed()
            voids.finish_all()
            archive.archive_due()
            self._read_final_tables()
            undoing.roll_back_dead()

        def unanswered(model):
            on_model(model)

        return Action(f"killed {description}", on_product, unanswered)

    def _send(self, events):
        def on_product():
            body = {"scores": list(map(self._body, events))}
            return columns(ok(self._board.api.post("/v1/batches", body)), "duplicate")

        return Action(f"send {events}", on_product, lambda model: model.send(events))

    def _void(self, by, value):
        name = f"void{next(self._numbers)}"

        def on_product():
            response = self._moderator.call("POST", "/v1/voids", {by: value})
            if not response.is_success:
                return refusal(response)[1]
            self._void_ids[name] = ok(response)["id"]
            return "voided"

        return Action(f"{name} of {value}", on_product, lambda model: model.void(name, by, value))

    def _player(self):
        return self._chance.choice(self._players)

    def _import(self):
        names = self._model.imports_in_force()[-3:]
        names = [name for name in names if (name, "alone") not in self._imports_drawn]
        return self._chance.choice(names) if names else None

    def _match(self, user_ids):
        """Is dated clearly before or clearly after any erasure of this round."""
        event_id, pick = f"m{next(self._numbers)}", self._chance.choice
        at = self._now + timedelta(minutes=pick([-1, 4]))
        self._batches.append([Event(each, event_id, pick(POINTS), at, None) for each in user_ids])
        return self._batches[-1]

    def _result(self, user_id, day):
        """Has a time of its own, so that no import takes it for an edit of another."""
        number = next(self._numbers)
        at = datetime.combine(day, time(8), UTC) + timedelta(seconds=number)
        event_id = f"{self._chance.choice(['named', 'unnamed'])}{number}"
        return Event(user_id, event_id, self._chance.choice(POINTS), at, None)

    def _body(self, event):
        more = {"event_id": event.event_id, "at": event.at.isoformat()}
        return self._board.event(event.user_id, event.points, **more)


def _line(row):
    event_id = row.event_id if row.event_id.startswith("named") else ""
    return f"{row.user_id},{row.points},{row.at.isoformat()},{event_id}\n"


def _kill(steps, last=None):
    """Stops a job at that report of its progress, or when it reports that `last` rows are done."""
    reports = count(1)

    def progress(done, total):
        if next(reports) >= steps or done == total == last:
            raise Killed

    return progress
