import pytest


@pytest.fixture
def small_parts(site, monkeypatch):
    """Seven rows make a part, and three a chunk."""
    monkeypatch.setattr("rankings.parts.plans.ROWS_IN_A_PART", 7)
    monkeypatch.setattr("rankings.history.final_tables.ROWS_IN_A_CHUNK", 3)
    monkeypatch.setattr("rankings.history.archive.ROWS_IN_A_REQUEST", 0)
    monkeypatch.setattr("rankings.consistency.players._PLAYERS_IN_A_CHUNK", 3)
    monkeypatch.setattr("rankings.index.source.ROWS_IN_A_CHUNK", 3)
    monkeypatch.setattr("rankings.core.pacing.PAUSE_SECONDS", 0)
