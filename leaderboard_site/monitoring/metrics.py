"""What /metrics reports. A part that cannot be reached is reported as down, and hides no other."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate

from django.conf import settings
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from leaderboard_site import health
from leaderboard_site.monitoring import notes
from leaderboard_site.monitoring.write_check import write_check
from leaderboard_site.server import measuring
from rankings import catalog, sql
from rankings.intake import broker, unpublished
from seasons import clock

_MOST_OUTBOX_SIGHTINGS = 1000


class Metrics(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _requests()
        yield from _part("database", _database, sql.OUTAGES)
        if settings.QUEUE_URL:
            yield from _part("queue", _queue, broker.OUTAGES)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"rostrum_{name}", meaning, value)


def _part(
    name: str, measure: Callable[[], Iterator[Metric]], outages: tuple[type[Exception], ...]
) -> list[Metric]:
    try:
        metrics = list(measure())
    except outages:
        metrics = []
    return [_gauge(f"{name}_up", f"Whether the {name} answers", bool(metrics)), *metrics]


def _requests() -> Iterator[Metric]:
    labels = ["route", "method", "status"]
    counts = CounterMetricFamily("rostrum_requests", "Requests answered", labels=labels)
    times = HistogramMetricFamily(
        "rostrum_request_seconds", "Time until an answer starts", labels=labels
    )
    bounds = [*map(str, measuring.BUCKET_SECONDS), "+Inf"]
    for key, (*buckets, seconds) in sorted(measuring.of_all_workers().items()):
        values = [str(each) for each in key]
        counts.add_metric(values, sum(buckets))
        times.add_metric(values, list(zip(bounds, accumulate(buckets), strict=True)), seconds)
    yield from (counts, times)


def _database() -> Iterator[Metric]:
    seasons, now = catalog.live_seasons(), clock.now()
    yield _gauge("database_writable", "Whether the database takes writes", not write_check.fault())
    overdue = sum(now > season.end + season.board.grace * clock.SECOND for season in seasons)
    yield _gauge("seasons_overdue", "Seasons past their grace and not yet archived", overdue)
    if settings.QUEUE_URL:
        meaning = "Dead letters that wait in the database until the broker takes them"
        yield _gauge("queue_unpublished_letters", meaning, unpublished.rows().count())
    if not settings.REDIS_URL:
        return
    ((rows, oldest, newest),) = sql.fetch(
        "SELECT COUNT(*), MIN(id), MAX(id) FROM rankings_outboxrow"
    )
    yield _gauge("outbox_rows", "Commits that Redis may not have yet", rows)
    yield _gauge("outbox_age_seconds", "The oldest one's age", _outbox_age(oldest, newest))
    states = health.index_states(seasons)
    yield _gauge("redis_up", "Whether Redis answers", states is not None)
    by_state = GaugeMetricFamily(
        "rostrum_index_seasons", "Live seasons by their state in Redis", labels=["state"]
    )
    counted = Counter(each if each in ("ready", "behind") else "not ready" for each in states or ())
    for state in ("ready", "behind", "not ready"):
        by_state.add_metric([state], counted[state])
    yield by_state


def _outbox_age(oldest: int | None, newest: int | None) -> float:
    """Rows carry no time, so a row's age counts from the first scrape that could see it."""
    now, sightings = time.time(), []
    if oldest is not None:
        earlier = [each for note in notes.read("outbox") for each in note if each[0] >= oldest]
        sightings = [*earlier[:_MOST_OUTBOX_SIGHTINGS], (newest, now)]
    notes.write("outbox", sightings)
    return now - sightings[0][1] if sightings else 0


def _queue() -> Iterator[Metric]:
    with broker.connected(patience=broker.CONNECT_SECONDS) as queues:
        waiting, dead = queues.measure(queues.name), queues.measure(queues.dead_name)
    yield _gauge("queue_messages", "Messages that no consumer has taken yet", waiting.messages)
    yield _gauge("queue_consumers", "Consumers connected", waiting.consumers)
    yield _gauge("queue_dead_letters", "Messages set aside", dead.messages)
