import random
from functools import partial

import pytest

from rankings.consistency.check import Check
from rankings.history import archive
from rankings.history.models import FinalTable
from rankings.moderation import voids
from rankings.moderation.models import VoidedEvent
from tests.client import columns
from tests.moderation.moderator import DAY, TABLE, together

ROUNDS = 4


@pytest.mark.stack("mysql")
def test_moderators_writers_and_jobs_at_once_leave_everything_in_step(archived, moderator):
    def ban_and_lift(user_id):
        moderator.ban(user_id)
        moderator.unban(user_id)

    def void_and_restore(**filters):
        moderator.restore(moderator.void(**filters))

    def correct_and_erase():
        user_id = f"guest{random.getrandbits(32)}"
        archived.send(user_id, 25, at=f"{DAY}T12:00:00Z", correction="late", event_id="m1")
        moderator.erase(user_id)

    def read():
        page = archived.page(season=DAY)
        assert columns(page, "position") == list(range(1, page["total"] + 1))

    actions = [
        partial(ban_and_lift, "a"),
        partial(void_and_restore, user_id="a"),
        partial(void_and_restore, event_id="m1"),
        correct_and_erase,
        voids.finish_all,
        archive.archive_due,
        read,
    ]
    for _ in range(ROUNDS):
        together(*actions)

    archive.archive_due()
    assert archived.table(season=DAY) == TABLE
    assert (FinalTable.objects.count(), VoidedEvent.objects.count()) == (1, 0)
    assert Check().run().differences == 0
