import json
from datetime import UTC, datetime

import pytest
import time_machine

from rankings.intake import counting
from rankings.intake.messages import Message
from rankings.models import Standing
from seasons import clock


@pytest.mark.parametrize("milliseconds", [(100, 900), (0, 0)], ids=["kafka", "amqp"])
def test_a_backlog_over_a_seasons_end_keeps_its_order(django_api, milliseconds):
    with time_machine.travel("2031-03-31T23:59:00Z"):
        board = django_api.new_board(rule="latest", period="monthly", grace=3600)
        board.send("zed", 1)
    second = clock.from_datetime(datetime(2031, 3, 31, 23, 59, 58, tzinfo=UTC))

    first, last = milliseconds

    def record(offset, user, rating, ms):
        body = {"scores": [{"board": board.slug, "user_id": user, "points": rating}]}
        message = Message(offset, json.dumps(body).encode(), f"t:0:{offset}", second + ms * 1000)
        message.decode()
        return message

    with time_machine.travel("2031-04-01T00:00:05Z"):
        batches = [
            [record(0, "bo", 1, 0), record(1, "ann", 1600, first)],
            [record(2, "ann", 1500, last)],
        ]
        for batch in batches:
            counting.count(batch)
            assert not any(each.refusal for each in batch)
    assert Standing.objects.get(player="ann", season__board__slug=board.slug).score == 1500
