"""The handlers for AWS Lambda. Importing any of them checks the settings and sets Django up.

An instance is frozen between calls, and may never be called again. So whatever `rostrum serve` does
on a thread is done here within a call, and no call ends with a lock held or a thread running.
"""

import os
import tempfile
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured

from leaderboard_site import environment

_REQUIRED: dict[str, tuple[str | tuple[str, ...], str]] = {
    "DATABASE_URL": (
        ("mysql://", "tidb://"),
        "name a MySQL database: SQLite's file is lost with its instance",
    ),
    "REDIS_URL": ("", "be set: no instance lives to keep ranks in its own memory"),
    "SECRET_KEY": ("", "be set: each instance would make its own, and refuse the others' logins"),
}


def _set_up() -> None:
    for name, (start, requirement) in _REQUIRED.items():
        if not (value := environment.text(name)) or not value.startswith(start):
            raise ImproperlyConfigured(f"On Lambda, {name} must {requirement}.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard_site.settings"
    # Nothing is kept in it, and no other place can be written.
    os.environ.setdefault("ROSTRUM_DATA_DIR", str(Path(tempfile.gettempdir(), "rostrum")))
    try:
        django.setup()
    except environment.BadSetting as error:
        # The runtime reports an Exception by its message, and an exit only by its status.
        raise ImproperlyConfigured(str(error)) from None


_set_up()
