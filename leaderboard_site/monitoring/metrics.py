"""What /metrics reports. A part that cannot be reached is reported as down, and hides no other."""

from collections import Counter
from collections.abc import Callable, Iterator

from django.conf import settings
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from leaderboard_site.monitoring import request_metrics
from leaderboard_site.monitoring.write_check import write_check
from rankings.core import catalog, sql
from rankings.feed import publication
from rankings.history import archive
from rankings.index import journal
from rankings.index.stores import rank_store
from rankings.intake import unpublished
from rankings.intake.transports import queue_transport
from seasons import clock
from seasons.models import Season


class Metrics(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from request_metrics.collect()
        yield from _part("database", _database, sql.OUTAGES)
        if settings.QUEUE_URL:
            yield from _part("queue", _queue, queue_transport().outages)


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


def _database() -> Iterator[Metric]:
    overdue = len(archive.overdue())
    yield _gauge("seasons_overdue", "Seasons past their grace and not yet archived", overdue)
    yield _gauge("database_writable", "Whether the database takes writes", not write_check.fault())
    if settings.QUEUE_URL:
        meaning = "Dead letters that wait in the database until the broker takes them"
        yield _gauge("queue_unpublished_letters", meaning, unpublished.rows().count())
    if settings.FEED_URL:
        yield from _feed()
    if rank_store().is_shared:
        yield from _shared_store()


def _shared_store() -> Iterator[Metric]:
    store = rank_store()
    state, position = store.health()
    entries, age = (0, 0) if position is None else journal.backlog(position)
    yield _gauge("outbox_rows", f"Commits that {store.name} may not have yet", entries)
    yield _gauge("outbox_age_seconds", "The oldest one's age", age)
    yield _gauge(
        f"{store.name.lower()}_up", f"Whether {store.name} answers", state != "unreachable"
    )
    counted: Counter[str] = Counter()
    if state == "ready":
        counted["ready"] = Season.objects.filter(revision=0).count()
    elif state != "unreachable":
        states = store.states(catalog.live_seasons())
        counted.update(each if each in ("ready", "behind") else "not ready" for each in states)
    by_state = GaugeMetricFamily(
        "rostrum_index_seasons", f"Live seasons by their state in {store.name}", labels=["state"]
    )
    for name in ("ready", "behind", "not ready"):
        by_state.add_metric([name], counted[name])
    yield by_state


def _feed() -> Iterator[Metric]:
    commits, age = publication.backlog()
    yield _gauge("feed_commits", "Commits that the feed's topic does not have yet", commits)
    yield _gauge("feed_lag_seconds", "The oldest one's age", age)
    meaning = "When the topic was last reset, after a gap or a restore; or 0"
    yield _gauge("feed_gap_timestamp_seconds", meaning, publication.last_gap_at() / clock.SECOND)


def _queue() -> Iterator[Metric]:
    backlog = queue_transport().measure()
    yield _gauge("queue_messages", "Messages that wait; on Kafka, the lag", backlog.messages)
    yield _gauge("queue_consumers", "Consumers connected", backlog.consumers)
    yield _gauge("queue_dead_letters", "Messages set aside", backlog.dead_letters)
