"""The site's Django app, which checks each new database connection for TLS."""

from typing import Any

from django.apps import AppConfig
from django.db import OperationalError
from django.db.backends.signals import connection_created

from leaderboard_site.database_options import TLS_MODES


class SiteConfig(AppConfig):
    name = "leaderboard_site"

    def ready(self) -> None:
        connection_created.connect(_require_tls_if_asked_for)


def _require_tls_if_asked_for(connection: Any, **_: Any) -> None:
    """Closes a plain connection if TLS was asked for. MariaDB's client would carry on."""
    if connection.settings_dict["OPTIONS"].get("ssl_mode") not in TLS_MODES:
        return
    cipher = ""
    try:
        with connection.wrap_database_errors, connection.connection.cursor() as cursor:
            cursor.execute("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
            _name, cipher = cursor.fetchone()
    finally:
        # Django would otherwise keep the connection, and use it for the next statement.
        if not cipher:
            connection.close()
    if not cipher:
        raise OperationalError("TLS was asked for, and the server does not offer it")
