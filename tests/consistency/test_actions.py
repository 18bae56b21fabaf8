import pytest

from rankings.audit.models import AuditEntry
from rankings.consistency import actions
from rankings.core.refusals import Refusal
from rankings.jobs.models import Run


def trail():
    entries = AuditEntry.objects.filter(actor="ada").order_by("pk")
    return list(entries.values_list("action", "subject", "reason"))


def test_a_check_is_in_the_trail_whether_queued_or_run_at_once(site):
    actions.start_check("ada", "odd ranks", repair=True)
    assert actions.check_now("ada").differences == 0
    assert trail() == [("check", "repair", "odd ranks"), ("check", "", "")]
    assert Run.objects.values_list("job", "arguments").get() == ("check_index", {"repair": True})


@pytest.mark.stack("mysql")
def test_a_rebuild_is_in_the_trail_whether_queued_or_run_at_once(django_api):
    django_api.board("main").send("a", 1)
    actions.start_rebuild("ada", "moved Redis", board="main")
    assert "1 players" in actions.rebuild_now("ada")
    assert trail() == [("rebuild redis", "board main", "moved Redis"), ("rebuild redis", "", "")]


def test_a_rebuild_of_nothing_is_neither_queued_nor_recorded(site):
    with pytest.raises(Refusal, match="nothing to rebuild"):
        actions.start_rebuild("ada")
    assert "nothing to rebuild" in actions.rebuild_now("ada")
    assert (trail(), Run.objects.count()) == ([], 0)
