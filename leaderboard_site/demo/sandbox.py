"""Keeps the demo away from the user's own servers and data."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_SETTING_PREFIXES = (
    *("ALLOWED_HOSTS", "CASSANDRA_URL", "CELERY_", "DATABASE_URL", "FEED_URL", "QUEUE_"),
    *("REDIS_", "ROSTRUM_", "SECRET_KEY"),
)
# These change only how the pages look, and the demo is a good place to try them.
_KEPT_PREFIX = "ROSTRUM_SITE_"

_folders: set[Path] = set()


@contextmanager
def sandbox() -> Iterator[None]:
    """Points the environment at a new data folder, which goes when the block ends."""
    for name in list(os.environ):
        if name.startswith(_SETTING_PREFIXES) and not name.startswith(_KEPT_PREFIX):
            del os.environ[name]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="rostrum-demo-") as folder:
        os.environ["ROSTRUM_DATA_DIR"] = folder
        os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard_site.demo.settings"
        _folders.add(Path(folder).resolve())
        yield


def is_sandbox(folder: Path) -> bool:
    return folder in _folders
