from datetime import datetime
from decimal import Decimal

import pytest

from tests.client import columns, refusal

EARLY, MIDDLE, LATE = (f"2025-01-0{day}T10:00:00Z" for day in (1, 2, 3))
LARGEST, SMALLEST = 2**63 - 1, -(2**63)


def score_and_time(board, user_id):
    standing = board.standing(user_id)
    return standing["score"], datetime.fromisoformat(standing["reached_at"])


@pytest.mark.parametrize(
    ("rule", "order", "events", "score", "reached_at"),
    [
        ("add", "high", [(1, EARLY, None), (2, MIDDLE, None), (0, LATE, None)], 3, MIDDLE),
        ("add", "high", [(0, EARLY, None), (0, LATE, None)], 0, EARLY),
        ("best", "high", [(1, EARLY, None), (5, MIDDLE, None), (5, LATE, None)], 5, MIDDLE),
        ("best", "low", [(9, EARLY, None), (5, MIDDLE, None), (7, LATE, None)], 5, MIDDLE),
        ("latest", "high", [(9, EARLY, None), (5, LATE, None)], 5, LATE),
        ("latest", "high", [(5, EARLY, 2), (9, LATE, 1)], 5, EARLY),
        ("latest", "high", [(5, EARLY, 2), (9, LATE, 2)], 5, EARLY),
        ("latest", "high", [(5, EARLY, 1), (9, LATE, None)], 5, EARLY),
    ],
    ids=[
        "a sum is reached at its last non-zero points",
        "a sum of zeroes is reached at the first",
        "a best is reached the first time",
        "the best of a low board is the lowest",
        "with no versions the last time wins",
        "the highest version wins",
        "a repeated version changes nothing",
        "a version beats no version",
    ],
)
def test_a_rule_gives_one_standing_in_either_order(api, rule, order, events, score, reached_at):
    board = api.new_board(rule=rule, order=order)
    for user_id, sequence in [("forwards", events), ("backwards", reversed(events))]:
        for points, at, version in sequence:
            board.send(user_id, points, at=at, **({"version": version} if version else {}))

        assert score_and_time(board, user_id) == (score, datetime.fromisoformat(reached_at))


def test_ties_are_listed_by_the_microsecond_then_by_utf8_bytes(api):
    board = api.new_board(ties="earliest")
    # In UTF-16 the fox would come before the fullwidth letter.
    board.fill(
        dict.fromkeys(["🦊", "Ａ", "é", "a b", "a", "Z"], 1), at="2025-01-01T10:00:00.000002Z"
    )
    board.send("z", 1, at="2025-01-01T10:00:00.000001Z")

    expected = ["z", "Z", "a", "a b", "é", "Ａ", "🦊"]
    assert columns(board.page(), "rank", "user_id") == list(enumerate(expected, 1))


@pytest.mark.parametrize("order", ["high", "low"])
def test_scores_span_the_signed_64_bit_range(api, order):
    board = api.new_board(order=order)
    scores = [SMALLEST, SMALLEST + 1, -1, 0, 255, 256, LARGEST - 1, LARGEST]
    board.fill({f"p{score}": score for score in scores})

    expected = sorted(scores, reverse=order == "high")
    assert columns(board.page(), "rank", "score") == list(enumerate(expected, 1))
    assert board.standing(f"p{expected[-1]}")["rank"] == len(scores)


def test_a_sum_past_64_bits_is_out_of_range(board):
    board.fill({"top": LARGEST, "bottom": SMALLEST})

    assert refusal(board.post("top", 1)) == (400, "out_of_range")
    assert refusal(board.post("bottom", -1)) == (400, "out_of_range")
    assert board.table() == [(1, "top", LARGEST), (2, "bottom", SMALLEST)]


def test_decimal_points_add_up_exactly(api):
    board = api.new_board(decimals=1)
    board.send("a", 0.1)
    board.send("b", 0.3)

    assert board.send("a", 0.2)["score"] == Decimal("0.3")
    assert columns(board.page(), "rank") == [1, 1]


def test_every_digit_of_a_large_decimal_survives(api):
    board = api.new_board(decimals=6)
    body = b'{"board": "%s", "user_id": "a", "points": 9223372036854.775807}' % board.slug.encode()

    assert api.post("/v1/scores", body).status_code == 200
    assert board.table() == [(1, "a", Decimal("9223372036854.775807"))]


def test_extra_decimals_are_refused_not_rounded(api):
    board = api.new_board(decimals=1)

    assert refusal(board.post("a", 0.25)) == (400, "invalid")
    assert board.table() == []


def test_bounds_are_inclusive_and_apply_to_one_event_not_the_sum(api):
    board = api.new_board(decimals=1, min_points=Decimal("0.5"), max_points=Decimal(10))

    assert refusal(board.post("a", 0.4)) == (400, "out_of_range")
    assert refusal(board.post("a", 10.1)) == (400, "out_of_range")
    board.send("a", 0.5)
    assert board.send("a", 10)["score"] == Decimal("10.5")
