"""Two real championships, against their published tables."""

import csv
from decimal import Decimal
from pathlib import Path

import pytest

from tests.client import columns

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "f1"

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs the data in ../shared/f1")


def published_table(year):
    """Each driver's rank and points. Equal points share the best position in the tie."""
    with (FOLDER / f"published-{year}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    ranks = {}
    for row in rows:
        ranks.setdefault(Decimal(row["points"]), int(row["position"]))
    return {row["user_id"]: (ranks[Decimal(row["points"])], Decimal(row["points"])) for row in rows}


def served_table(board):
    rows = columns(board.page(limit=100), "user_id", "rank", "score")
    return {user_id: (rank, score) for user_id, rank, score in rows}


@pytest.mark.parametrize("year", [2021, 2024])
def test_a_championship_ends_as_published(served_api, rostrum, redis_client, year):
    slug = f"f1-{year}"
    for command in [
        ("create_board", slug, "--period", "none", "--decimals", "1"),
        ("import_scores", FOLDER / f"results-{year}.csv", "--board", slug),
    ]:
        result = rostrum(*command)
        assert result.returncode == 0, result.stderr
    board = served_api.board(slug)

    assert served_table(board) == published_table(year)
    assert board.standing("max-verstappen")["user_name"] == "Max Verstappen"

    if redis_client is not None:
        redis_client.flushall()
        assert served_table(board) == published_table(year)
