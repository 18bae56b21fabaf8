"""What each process of `rostrum serve` loads."""

import gc
import threading
from typing import Any

from django.conf import settings
from granian.utils.proxies import wrap_wsgi_with_proxy_headers


def load() -> Any:
    """Starts the worker's threads, and has Granian call the front for each request."""
    # Django must be set up before anything that has models can be imported.
    from leaderboard_site.wsgi import application  # noqa: I001
    from leaderboard_site.monitoring import request_metrics
    from leaderboard_site.server import granian_hook, lifetime, pinning, sockets
    from leaderboard_site.server.admission import Admission
    from leaderboard_site.server.front import Front
    from rankings.core.watchdog import Watchdog
    from rankings.feed import publisher
    from rankings.jobs import embedded
    from rankings.index import reconciler

    stopping = threading.Event()
    watchdog = Watchdog()
    watchdog.start(stopping)
    reconciler.start(stopping, serving=True)
    embedded.start_if_there_is_no_broker(stopping)
    # Round Django alone, since the fast routes have no use for a client's address.
    django = wrap_wsgi_with_proxy_headers(application, settings.TRUSTED_PROXIES)
    admission = Admission(django)
    front = Front(admission, watchdog)
    granian_hook.install(front.on_request)

    limits: list[lifetime.Step] = [admission.end_overdue_bodies, sockets.drop_stalled_clients]
    lifetime.watch(
        regularly=[*limits, request_metrics.flush, pinning.pin_threads], at_the_end=stopping.set
    )
    publisher.start_if_there_is_a_feed(stopping)
    # What is loaded by now lives for ever, and going over it again would stall requests.
    gc.freeze()
    gc.set_threshold(20_000)
    return front
