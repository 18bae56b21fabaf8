from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from seasons.rules import RULES
from tests.client import columns, ok
from tests.scoring.reference import Event, ranked

START = datetime(2025, 1, 1, tzinfo=UTC)
PLAYERS = ["a", "A", "a b", "ab", "é", "🦊"]
FIELDS = ("rank", "position", "user_id", "score")

# Few distinct values, so that ties of every kind are common.
results = st.tuples(
    st.sampled_from(PLAYERS),
    st.sampled_from([0, 1, 1, 2, -1, 256, 2**53 + 1]),
    st.sampled_from([0, 1, 256, 10**9]).map(lambda step: START + timedelta(microseconds=step)),
    st.sampled_from([None, None, 0, 1, 2]),
)


@st.composite
def deliveries(draw):
    """Events shuffled, some of them repeated, and cut into requests."""
    events = [
        Event(user_id, f"e{number}", points, at, version)
        for number, (user_id, points, at, version) in enumerate(
            draw(st.lists(results, min_size=6, max_size=30))
        )
    ]
    waiting = draw(st.permutations(events + draw(st.lists(st.sampled_from(events), max_size=8))))
    requests = []
    while waiting:
        size = draw(st.sampled_from([4, 1, 2, 12]))
        requests.append(waiting[:size])
        waiting = waiting[size:]
    return requests


def send(board, events, rule):
    bodies = [
        board.event(event.user_id, event.points, event_id=event.event_id, at=event.at.isoformat())
        | ({"version": event.version} if rule == "latest" and event.version is not None else {})
        for event in events
    ]
    if len(bodies) == 1:
        return [ok(board.api.post("/v1/scores", bodies[0]))]
    return ok(board.api.post("/v1/batches", {"scores": bodies}))["data"]


def assert_lists(listing, rows, total):
    assert columns(listing, *FIELDS) == [tuple(getattr(row, f) for f in FIELDS) for row in rows]
    assert listing["total"] == total


def assert_every_read_agrees(board, rows, size):
    total = len(rows)
    for start in range(0, total + size, size):
        page = board.page(limit=size, page=start // size + 1)
        assert_lists(page, rows[start : start + size], total)

    friends = [row for row in rows if row.user_id in PLAYERS[::2]]
    assert_lists(board.page(user_id=PLAYERS[::2]), friends, total)

    for index, row in enumerate(rows):
        window = rows[max(index - size, 0) : index + size + 1]
        assert_lists(board.around(row.user_id, span=size), window, total)

        standing = board.standing(row.user_id)
        assert [standing[field] for field in FIELDS] == [getattr(row, field) for field in FIELDS]
        assert datetime.fromisoformat(standing["reached_at"]) == row.reached_at
        same_or_worse = sum(other.rank >= row.rank for other in rows)
        assert standing["percentile"] == round(Decimal(100 * same_or_worse) / total, 2)


@pytest.mark.parametrize("ties", ["shared", "earliest"])
@pytest.mark.parametrize("order", ["high", "low"])
@pytest.mark.parametrize("rule", RULES)
@seed(2)
@settings(
    max_examples=15,
    deadline=None,
    database=None,
    # Shrinking a failure against a real database takes minutes.
    phases=[Phase.generate],
    # Each example has a board of its own, so sharing the database is harmless.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(requests=deliveries(), size=st.integers(1, 3))
def test_any_delivery_agrees_with_a_sorted_list(django_api, rule, order, ties, requests, size):
    options = {"rule": rule, "order": order, "ties": ties}
    board = django_api.new_board(**options)
    sent = []

    for events in requests:
        answers = send(board, events, rule)

        ranks = {row.user_id: row.rank for row in ranked(sent + events, **options)}
        for event, answer in zip(events, answers, strict=True):
            assert answer["duplicate"] == (event in sent)
            assert answer["rank"] == ranks[event.user_id]
            sent.append(event)

    assert_every_read_agrees(board, ranked(sent, **options), size)
