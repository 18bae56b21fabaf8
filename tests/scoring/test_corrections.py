from datetime import UTC, datetime

import pytest
from django.db import DatabaseError, connection

from rankings.audit.models import AuditEntry
from rankings.models import Event
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import dry_run, submit_scores
from tests.client import refusal

JANUARY, FEBRUARY = "2025-01-10T12:00:00Z", "2025-02-10T12:00:00Z"


def entries():
    return AuditEntry.objects.filter(action="correct")


def test_a_correction_writes_one_audit_entry_however_often_it_is_sent(api):
    board = api.new_board(period="monthly")
    before = datetime.now(UTC)

    for _ in range(2):
        board.send("ann", 3, event_id="fix", at=JANUARY, correction="Lost  result")

    entry = entries().get()
    assert entry.actor.startswith("key tests")
    assert (entry.player_id, entry.reason) == ("ann", "Lost result")
    assert entry.subject == f"{board.slug} 2025-01: 3 points"
    assert before <= entry.at <= datetime.now(UTC)


def test_a_correction_is_not_saved_without_its_audit_entry(site):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE history_auditentry RENAME TO mislaid")
        try:
            with pytest.raises(DatabaseError):
                submit_scores([Submission([Score("ann", 1, correction="Lost result")])])
        finally:
            cursor.execute("ALTER TABLE mislaid RENAME TO history_auditentry")

    assert not Event.objects.exists()


def test_an_event_id_from_another_season_is_a_conflict_for_a_correction(django_api):
    board = django_api.new_board(period="monthly")
    board.send("ann", 3, event_id="fix", at=JANUARY, correction="Lost result")

    response = board.post("ann", 3, event_id="fix", at=FEBRUARY, correction="Lost result")

    assert refusal(response) == (409, "event_conflict")
    assert "2025-01" in response.json()["detail"]
    assert board.send("ann", 3, event_id="fix", correction="Lost result")["duplicate"]


def test_a_worse_result_on_a_best_board_is_not_reported_as_a_change(django_api):
    board = django_api.new_board(rule="best")
    board.send("ann", 10)

    assert not board.send("ann", 7, correction="Lost result")["changed"]
    assert entries().get().subject.endswith("7 points, which left the score as it was")


@pytest.mark.parametrize("submit", [dry_run, submit_scores])
def test_a_correction_that_must_change_the_score_is_refused_if_it_would_not(django_api, submit):
    board = django_api.new_board(rule="best")
    board.send("ann", 10)
    worse = Score("ann", 7, board.slug, correction="Rejudged")

    (outcome,) = submit([Submission([worse], actor="admin mo", must_change=True)])

    assert "would leave the score at 10" in str(outcome)
    assert (Event.objects.count(), entries().count()) == (1, 0)
