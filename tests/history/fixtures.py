from datetime import UTC, datetime

import pytest
import time_machine

from rankings.history import archive
from tests.moderation.moderator import DAY, NEXT_DAY, Moderator


@pytest.fixture
def clock():
    """It runs, and starts on the morning of DAY."""
    with time_machine.travel(datetime.fromisoformat(DAY).replace(hour=10, tzinfo=UTC)) as traveller:
        yield traveller


@pytest.fixture
def moderator(django_api):
    return Moderator(django_api)


@pytest.fixture
def daily(django_api, clock):
    """a 30, b 20, c 20, d 10, all from the match m1."""
    board = django_api.new_board(period="daily")
    board.fill({"a": 30, "c": 20}, event_id="m1", country="SE", at=f"{DAY}T09:00:00Z")
    board.fill({"b": 20, "d": 10}, event_id="m1", country="NO", at=f"{DAY}T09:00:00Z")
    return board


@pytest.fixture
def ended(daily, clock):
    clock.move_to(NEXT_DAY)
    return daily


@pytest.fixture
def archived(ended):
    archive.archive_due()
    return ended


@pytest.fixture
def large(monkeypatch):
    """Treats every archive and void as too large for a request, and of many chunks."""
    monkeypatch.setattr("rankings.history.archive.ROWS_IN_A_REQUEST", 0)
    monkeypatch.setattr("rankings.moderation.voids.EVENTS_IN_A_REQUEST", 0)
    monkeypatch.setattr("rankings.moderation.voids.EVENTS_IN_A_STEP", 2)
    monkeypatch.setattr("rankings.history.final_tables.ROWS_IN_A_CHUNK", 2)
    monkeypatch.setattr("rankings.core.pacing.PAUSE_SECONDS", 0)
