"""The scheduled handler, under AWS's runtime client. A call with no time left takes one step."""

from datetime import timedelta

import pytest
from django.utils import timezone

from rankings.boards import board_actions
from rankings.history.final_tables import ROWS_IN_A_CHUNK
from rankings.history.manual_seasons import schedule_season
from rankings.history.models import FinalRow
from rankings.index import source
from rankings.index.redis.store import RedisStore
from rankings.jobs.models import Run
from rankings.webhooks.models import Webhook
from seasons.models import Season
from tests.index.model import PlayedBoard
from tests.servers import wait_until
from tests.webhooks.receiver import receiving

pytestmark = pytest.mark.stack("mysql")
DONE, CUT_SHORT = {"out_of_time": False}, {"out_of_time": True}


def test_a_season_rolls_over_is_archived_over_two_calls_and_sends_its_webhook(
    start, web, lambda_api, assert_holds_nothing
):
    scheduled, board = start("scheduled"), lambda_api.new_board(period="manual", grace=0)
    now, hour = timezone.now(), timedelta(hours=1)
    first = schedule_season(board.slug, "first", now - hour, now + hour, "test")
    board.fill({f"p{n}": n % 97 for n in range(ROWS_IN_A_CHUNK + 500)})
    assert scheduled.invoke({}) == DONE
    live = [board.table(page=number) for number in (1, 2)]

    with board_actions.changing(board.slug):
        Season.objects.filter(pk=first.pk).update(ends_at=(end := timezone.now()))
    schedule_season(board.slug, "second", end, end + hour, "test")
    receipt = board.send("p1", 3)
    assert (receipt["season"], receipt["rank"]) == ("second", 1)

    with receiving() as receiver:
        webhook = Webhook.objects.create(url=receiver.url)
        wait_until(lambda: scheduled.invoke({}, seconds=0) and FinalRow.objects.count(), "begun")
        run = Run.objects.get(job="archive_seasons")
        assert (run.state, run.done) == ("waiting", ROWS_IN_A_CHUNK)
        assert_holds_nothing(scheduled)

        # The first stays frozen, and is not waited for.
        other = start("scheduled")
        assert other.invoke({}) == DONE
        assert [each["type"] for each in receiver.messages(webhook.secret)] == ["season.archived"]
    assert board.seasons()["first"]["state"] == "archived"
    assert [board.table(season="first", page=number) for number in (1, 2)] == live
    assert not Run.objects.filter(failed=True)
    assert_holds_nothing(other)
    assert_holds_nothing(web)


def test_an_emptied_redis_is_refilled_over_several_calls_while_ranks_stay_right(
    start, lambda_api, redis_client, stack, assert_holds_nothing
):
    played, board = PlayedBoard(), lambda_api.board("played")
    while len(played.held) <= 2 * source.ROWS_IN_A_CHUNK:
        played.play(1000, players=1_000_000)
    instances, store = [start("scheduled"), start("scheduled")], RedisStore(stack.redis_url)
    redis_client.flushall()

    sizes = []
    while store.states([played.season]) != ["ready"]:
        assert len(sizes) < 10
        instances.reverse()
        assert instances[0].invoke({}, seconds=0) == CUT_SHORT
        assert_holds_nothing(instances[0])
        sizes.append(sum(map(redis_client.zcard, redis_client.keys("rostrum:*:all"))))
        played.play(20, players=1_000_000)
        table = played.table()
        assert board.table() == [(rank, user, score) for rank, _, user, score in table[:1000]]
        assert board.standing(table[-1][2])["rank"] == table[-1][0]

    chunks = [size // source.ROWS_IN_A_CHUNK for size in sizes if size]
    assert chunks == [1, 2, 2, 2]
    played.assert_read_right(count=5)
    assert instances[0].invoke({}) == DONE
    assert lambda_api.get("/readyz").json()["index"] == "ready"
