"""The entries that boards and keys leave in the audit trail."""

import pytest

from rankings.api import keys
from rankings.audit.models import AuditEntry
from rankings.boards import board_actions
from rankings.core.refusals import Refusal
from rankings.models import ApiKey
from seasons.models import Board
from seasons.options import BoardOptions
from tests.client import ok, refusal
from tests.moderation.moderator import together


def trail(noun):
    entries = AuditEntry.objects.filter(action__endswith=noun).order_by("pk")
    return list(entries.values_list("action", "subject"))


def test_a_board_s_entries_say_what_changed_and_who_changed_it(django_api):
    ok(django_api.put("/v1/boards/laps", {"rule": "latest", "max_points": 600}))
    ok(django_api.put("/v1/boards/laps", {"name": "Laps", "max_points": None, "grace": 300}))
    ok(django_api.put("/v1/boards/laps", {"name": "Laps"}))
    assert refusal(django_api.put("/v1/boards/laps", {"min_points": 0.5}))[0] == 400

    assert trail("board") == [
        ("create board", "laps: rule latest, period none, max_points 600"),
        ("change board", "laps: name none → Laps, max_points 600 → none"),
    ]
    assert AuditEntry.objects.latest("pk").actor == f"key tests (#{ApiKey.objects.get().pk})"


def test_a_change_whose_entry_cannot_be_written_is_not_made(key, monkeypatch):
    def fail(*_):
        raise Refusal("unavailable", "The disk is full.")

    monkeypatch.setattr("rankings.audit.audit_trail.record", fail)

    for change in [
        lambda: board_actions.create_board("laps", BoardOptions(), "ada"),
        lambda: board_actions.change_board("main", BoardOptions(name="Renamed"), "ada"),
        lambda: keys.create_key("game", ["write"], [], "ada"),
        lambda: keys.revoke_key(ApiKey.objects.get(), "ada"),
    ]:
        with pytest.raises(Refusal):
            change()
    assert list(Board.objects.values_list("slug", "name")) == [("main", "")]
    assert list(ApiKey.objects.values_list("name", "revoked_at")) == [("tests", None)]


def test_racing_callers_leave_one_entry_for_each_change(key):
    revoked = ApiKey.objects.get()

    together(*[lambda: board_actions.save_board("laps", BoardOptions(grace=60), "ada")] * 6)
    outcomes = together(*[lambda: keys.revoke_key(revoked, "ada")] * 6)

    assert trail("board") == [("create board", "laps: period monthly, grace 60")]
    assert outcomes.count(True) == 1
    assert trail("key") == [
        ("create key", f"tests (#{revoked.pk}): {', '.join(revoked.scopes)} on every board"),
        ("revoke key", f"tests (#{revoked.pk})"),
    ]
