"""Real Celery workers, with Redis as the broker."""

from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from rankings.boards import board_actions
from rankings.history.final_tables import ROWS_IN_A_CHUNK
from rankings.history.manual_seasons import schedule_season
from rankings.history.models import FinalRow, FinalTable
from rankings.jobs.models import Run
from rankings.webhooks.announce import ping
from rankings.webhooks.models import Delivery, Webhook
from seasons.models import Season
from tests.jobs.waiting import eventually
from tests.servers.rabbitmq import background
from tests.webhooks.receiver import receiving

pytestmark = pytest.mark.stack("mysql")


@pytest.fixture
def start_worker(site, stack):
    broker = f"{stack.redis_url.removesuffix('/0')}/1"
    env = stack.env | {"CELERY_BROKER_URL": broker, "ROSTRUM_WEBHOOK_NETWORKS": "127.0.0.1"}
    with ExitStack() as cleanup:
        yield lambda: cleanup.enter_context(background(env, "worker", until_it_says="takes jobs"))


@contextmanager
def row_held(table, position):
    """The chunk with this position waits for a row that is never committed."""
    with closing(connection.copy()) as other, other.cursor() as cursor:
        if connection.mysql_is_mariadb:
            cursor.execute("SET idle_transaction_timeout=0")
        cursor.execute("BEGIN")
        cursor.execute(
            "INSERT INTO history_finalrow (table_id, position, shared_rank, user_id, place,"
            " group_id, country, country_position, country_shared_rank)"
            " VALUES (%s, %s, 0, '', '', '', '', 0, 0)",
            [table.pk, position],
        )
        yield


def whole_table(board):
    pages = [board.page(limit=1000, page=number) for number in (1, 2, 3)]
    return [row for page in pages for row in page["data"]]


def test_a_worker_killed_while_archiving_is_followed_by_two_at_once(django_api, start_worker):
    board = django_api.new_board(period="manual", grace=0)
    now, hour = timezone.now(), timedelta(hours=1)
    season = schedule_season(board.slug, "cup", now - hour, now + hour, "test")
    board.fill({f"p{n}": n % 97 for n in range(ROWS_IN_A_CHUNK + 500)})
    live = whole_table(board)
    with board_actions.changing(board.slug):
        Season.objects.update(ends_at=timezone.now())

    with receiving() as receiver:
        webhook = Webhook.objects.create(url=receiver.url)
        table = FinalTable.objects.create(season=season, edits=season.edits)
        with row_held(table, ROWS_IN_A_CHUNK + 1):
            first = start_worker()
            eventually(lambda: FinalRow.objects.count() == ROWS_IN_A_CHUNK)
            # The long job is stuck, and a short one goes by it.
            ping(webhook)
            eventually(lambda: Delivery.objects.get().delivered_at)
            first.kill()
        assert board.seasons()["cup"]["state"] == "closing"

        others = [start_worker(), start_worker()]
        eventually(lambda: Delivery.objects.exclude(delivered_at=None).count() == 2)
        told = [message["type"] for message in receiver.messages(webhook.secret)]

    assert told == ["ping", "season.archived"]
    assert board.seasons()["cup"]["revision"] == 1
    assert whole_table(board) == live
    assert Run.objects.filter(job="archive_seasons").first().attempts > 1
    for worker in others:
        worker.stop()
        assert "Traceback" not in worker.output()
