"""A board played at random beside a plain sorted list, which every index must agree with."""

import random
from datetime import UTC, datetime, timedelta
from operator import add, mul

from rankings.boards import board_actions
from rankings.core import catalog
from rankings.index.stores import rank_store
from rankings.index.windows import Around, Friends, Page
from rankings.queries.entries import entries_of
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons.options import BoardOptions
from tests.scoring.reference import SIGNS

COUNTRIES = ["SE", "SE", "SE", "NO", "FI"]
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


class PlayedBoard:
    def __init__(self, slug="played", seed=0, **options):
        self.board = board_actions.create_board(
            slug, BoardOptions(period="none", **options), actor="test"
        )
        self.chance = random.Random(seed)
        self.held = {}
        self._events = 0

    @property
    def season(self):
        return catalog.current(self.board.slug).seasons[0]

    def change(self, **options):
        self.board = board_actions.save_board(
            self.board.slug, BoardOptions(**options), actor="test"
        )

    def play(self, events, players, points=(-4, 9)):
        """Returns the receipts."""
        scores = []
        for _ in range(events):
            self._events += 1
            user_id = f"p{self.chance.randrange(players)}"
            gain, country = self.chance.randint(*points) or 1, self.chance.choice(COUNTRIES)
            sent = {column.name: self.chance.randint(-1, 1) for column in self.board.columns}
            sums = self.held.get(user_id, [[0] * (1 + len(sent))])[0]
            sums = [*map(add, sums, [gain, *sent.values()])]
            self.held[user_id] = sums, self._events, country
            at = LONG_AGO + timedelta(seconds=self._events)
            scores.append(
                Score(user_id, gain, self.board.slug, at=at, country=country, columns=sent)
            )
        (receipts,) = submit_scores([Submission(scores)])
        return receipts

    def table(self, country=""):
        """Rows of rank, position, user id, score and each column."""
        signs = [SIGNS[each.order] for each in (self.board, *self.board.columns)]
        rows = sorted(
            (tuple(map(mul, signs, sums)), at, user_id, sums)
            for user_id, (sums, at, theirs) in self.held.items()
            if country in ("", theirs)
        )
        first_with = {}
        table = []
        for position, (key, _, user_id, sums) in enumerate(rows, 1):
            rank = first_with.setdefault(key, position) if self.board.ties == "shared" else position
            table.append((rank, position, user_id, *sums))
        return table

    def windows(self, count):
        """Random ones and those at the edges, each with the total and rows that it must give."""
        chance = self.chance
        for country in ("", "FI", "DE"):
            table = self.table(country)
            total = len(table)
            offsets = [0, max(total - 1, 0), total, total + 500]
            for offset in offsets + [chance.randrange(total + 1) for _ in range(count)]:
                limit = chance.choice([1, 10, 50, 1000])
                yield Page(offset, limit, country), total, table[offset : offset + limit]
            yield Friends(frozenset(["nobody"]), country), total, []
            for size in (1, 3, 199):
                everyone = sorted(self.held)
                ids = frozenset(["nobody", *chance.sample(everyone, min(size, len(everyone)))])
                yield Friends(ids, country), total, [row for row in table if row[2] in ids]
            yield Around("nobody", 4, country), total, []
            for row in table[:1] + table[-1:] + chance.sample(table, min(count, total)):
                span, place = chance.choice([0, 1, 4, 100]), row[1] - 1
                rows = table[max(place - span, 0) : place + span + 1]
                yield Around(row[2], span, country), total, rows

    def assert_read_right(self, read=None, count=25):
        """By default straight from the rank store, so that the SQL fallback cannot cover for it."""
        season, expected = self.season, list(self.windows(count))
        slices = (read or from_store)(season, [window for window, _, _ in expected])
        for (window, total, rows), slice_ in zip(expected, slices, strict=True):
            found = [
                (e.rank, e.position, e.user_id, e.score, *(e.columns or ()))
                for e in entries_of(season.board, slice_)
            ]
            assert (slice_.total, found) == (total, rows), window


def from_store(season, windows, **options):
    (slices,) = rank_store().read([(season, windows)], **options)
    if isinstance(slices, Exception):
        raise slices
    return slices
