"""Actions that start at once leave what the plain model leaves for some order of them.

A seed picks the actions, and the scheduler how they overlap. To search for longer, set
MODEL_SEEDS to a number of seeds.
"""

import os
import random
import threading
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import permutations

import pytest

from rankings.consistency.check import Check
from rankings.files import undoing
from rankings.history import archive
from rankings.moderation import voids
from tests.client import columns
from tests.concurrency import PATIENCE_SECONDS
from tests.moderation.actions import Actions, markers_in
from tests.moderation.model import Model
from tests.moderation.moderator import together

ROUNDS = 14
WEIGHTS = {
    "batch": 4,
    "retry": 2,
    "correction": 3,
    "jobs": 3,
    "ban": 2,
    "unban": 2,
    "erase": 2,
    "void_match": 1,
    "void_player": 3,
    "restore": 3,
    "import_file": 2,
    "replace": 3,
    "undo": 2,
    "killed_import": 2,
    "killed_replace": 2,
    "killed_undo": 1,
}


class Game:
    """Keeps each state of the model that explains all that the product has shown so far."""

    def __init__(self, board, options):
        self.board, self.options = board, options
        today = datetime.now(UTC).date()
        self.days = [today + timedelta(days=n) for n in (-1, 0, 1)]
        self.models = [Model()]
        self.final_tables_read = set()

    def play(self, *actions):
        self.final_tables_read.clear()
        outcomes = self._race(actions)
        for action, outcome in zip(actions, outcomes, strict=True):
            print(action.description, "->", outcome)
        before_jobs = self._tables()
        self._run_due_jobs()
        tables = self._tables()

        histories = list(self._histories(actions, outcomes))
        assert histories, "No order of the actions gives their outcomes."
        expected = [self._tables_of(states[-1]) for states in histories]
        assert tables == (tables if tables in expected else expected[0])
        histories = [h for h, each in zip(histories, expected, strict=True) if each == tables]
        self.models = []
        for *_, model in histories:
            if model not in self.models:
                self.models.append(model)

        for day, table in before_jobs.items():
            for _, user_id, _ in table:
                assert any(model.may_list(user_id, day) for model in self.models), (user_id, day)
        whole = {
            (day, markers_in(table))
            for states in histories
            for model in states
            for day, table in self._tables_of(model).items()
        }
        assert not self.final_tables_read - whole, "A final table held part of an import."

    def read_final_tables(self):
        seasons = self.board.seasons()
        for day in self.days:
            if seasons.get(str(day), {}).get("state") == "archived":
                self.final_tables_read.add((day, markers_in(self._table(day))))

    def _race(self, actions):
        start, ended = threading.Barrier(len(actions) + 1), threading.Semaphore(0)

        def act(action):
            start.wait(PATIENCE_SECONDS)
            try:
                return action.on_product()
            finally:
                ended.release()

        def read():
            start.wait(PATIENCE_SECONDS)
            for _ in actions:
                while not ended.acquire(timeout=0.02):
                    self.read_final_tables()

        return together(read, *(partial(act, action) for action in actions))[1:]

    def _run_due_jobs(self):
        if undoing.is_any_dead():
            undoing.roll_back_dead()
        voids.finish_all()
        if archive.is_any_due():
            archive.archive_due()

    def _histories(self, actions, outcomes):
        """For each order that gives these outcomes, the states that the model goes through."""
        for model in self.models:
            for order in permutations(zip(actions, outcomes, strict=True)):
                states = [model]
                for action, outcome in order:
                    states.append(states[-1].copy())
                    if action.on_model(states[-1]) != outcome:
                        break
                else:
                    yield states

    def _table(self, day):
        page = self.board.page(season=str(day), limit=1000)
        assert columns(page, "position") == list(range(1, page["total"] + 1))
        return columns(page, "rank", "user_id", "score")

    def _tables(self):
        return {day: self._table(day) for day in self._days_begun()}

    def _tables_of(self, model):
        return {day: model.table(day, **self.options) for day in self._days_begun()}

    def _days_begun(self):
        return [day for day in self.days if day <= datetime.now(UTC).date()]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MODEL_SEEDS", "1"))))
@pytest.mark.parametrize(
    ("rule", "order", "ties", "size"),
    [
        ("add", "high", "shared", "small"),
        ("add", "high", "earliest", "large"),
        ("best", "low", "shared", "large"),
    ],
)
def test_actions_at_once_agree_with_some_order_of_them(
    django_api, moderator, clock, tmp_path, request, monkeypatch, rule, order, ties, size, seed
):
    if size == "large":
        request.getfixturevalue("large")
    monkeypatch.setattr("rankings.files.scratch.ROWS_IN_A_CHUNK", 2)
    options = {"rule": rule, "order": order, "ties": ties}
    chance = random.Random(f"{rule} {size} {seed}")
    game = Game(django_api.new_board(period="daily", **options), options)
    draw = Actions(game.board, moderator, tmp_path, chance, game.read_final_tables)
    draw.begin_round(game.models[0])
    game.play(draw.new_players(5))
    game.play(draw.import_file())

    for number in range(ROUNDS):
        is_new_day = number == ROUNDS * 2 // 3
        clock.shift(timedelta(days=1) if is_new_day else timedelta(minutes=10))
        draw.begin_round(game.models[0])
        # The season that has ended is archived while the others act on it.
        actions = [draw.jobs()] if is_new_day else []
        while len(actions) < 4:
            (kind,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            actions += filter(None, [getattr(draw, kind)()])
        game.play(*actions)
        if any(action.description.startswith("erase") for action in actions):
            clock.shift(timedelta(minutes=10))
            draw.begin_round(game.models[0])
            game.play(draw.new_players(1))

    assert Check().run().differences == 0
