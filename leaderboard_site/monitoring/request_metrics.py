"""Counts and times the requests of all workers, in prometheus-client's multiprocess mode.

The library takes 1.8 µs to observe one request, and a read of a rank costs about 25 in all. So
each request is tallied in a plain list, for 0.2 µs, and the tallies are added twice a second.
"""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from prometheus_client import Counter, Histogram, Metric
from prometheus_client.multiprocess import MultiProcessCollector

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)
_LABELS = ("route", "method", "status")
_REQUESTS = Counter("rostrum_requests", "Requests answered", _LABELS, registry=None)
_SECONDS = Histogram(
    "rostrum_request_seconds",
    "Time until an answer starts",
    _LABELS,
    registry=None,
    buckets=_BUCKETS,
)

# Labels come from these fixed sets, so that no client can make a series of its own.
_METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"])
_ROUTES = re.compile(
    r"/v1/(?:scores(?:(?P<scores>$)|/[^/]+(?:(?P<player>$)|(?P<around>/around$)))"
    r"|(?P<batches>batches$)|(?P<games>games$)|(?P<api>))"
    r"|(?P<pages>/leaderboards/|/$)|(?P<admin>/admin/)|(?P<static>/static/)"
    r"|(?P<monitoring>/(?:healthz|readyz|metrics)$)|(?P<other>)"
)

# By labels: the requests in each bucket, those slower than the last, and the seconds that all took.
_Tallies = dict[tuple[str, str, int], list[float]]
_tallies: _Tallies = defaultdict(lambda: [0] * (len(_BUCKETS) + 2))
_flushed: _Tallies = defaultdict(lambda: [0] * (len(_BUCKETS) + 2))


@contextmanager
def shared_by_workers() -> Iterator[None]:
    """Gives the processes that start within the block a folder for their metrics."""
    # The library maps its files into memory, which on a full disk would kill the worker.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with TemporaryDirectory(prefix="rostrum-metrics-", dir=memory) as folder:
        os.environ[FOLDER_VARIABLE] = folder
        yield


def label_of(path: str) -> str:
    route: Any = _ROUTES.match(path)
    return str(route.lastgroup)


def count(route: str, method: str, status: int, seconds: float) -> None:
    tally = _tallies[route, method if method in _METHODS else "other", status]
    tally[bisect_left(_BUCKETS, seconds)] += 1
    tally[-1] += seconds


def flush() -> None:
    """Adds what is new in the tallies to the metrics. Counting goes on in another thread."""
    for labels, growing in _tallies.copy().items():
        tally = growing.copy()
        added = [now - before for now, before in zip(tally, _flushed[labels], strict=True)]
        counter, histogram = _REQUESTS.labels(*labels), _SECONDS.labels(*labels)
        counter.inc(sum(added[:-1]))
        # A histogram has no public way to take many observations at once.
        for value, amount in zip([*histogram._buckets, histogram._sum], added, strict=True):
            value.inc(amount)
        _flushed[labels] = tally


def collect() -> Iterable[Metric]:
    """The totals of this server's workers, past and present. Empty outside `rostrum serve`."""
    folder = os.environ.get(FOLDER_VARIABLE)
    files = map(str, Path(folder).glob("*.db")) if folder else []
    return MultiProcessCollector.merge(files)  # type: ignore[no-any-return, no-untyped-call]
