"""The site's Django app, which checks each new database connection."""

from typing import Any

from django.apps import AppConfig
from django.db import DEFAULT_DB_ALIAS, OperationalError
from django.db.backends.signals import connection_created

from leaderboard_site.database_options import TLS_MODES


class SiteConfig(AppConfig):
    name = "leaderboard_site"

    def ready(self) -> None:
        connection_created.connect(_require_tls_if_asked_for)
        connection_created.connect(_refuse_tidb_as_mysql)
        connection_created.connect(_refuse_part_of_a_sharded_database)


def _refuse_tidb_as_mysql(connection: Any, **_: Any) -> None:
    """TiDB can accept a shared lock and take none, and a season would close on writes in flight."""
    is_plain = connection.settings_dict["ENGINE"] == "django.db.backends.mysql"
    if is_plain and "TiDB" in connection.connection.get_server_info():
        connection.close()
        raise OperationalError("It is TiDB, so its URL must start with tidb://")


def _refuse_part_of_a_sharded_database(connection: Any, **_: Any) -> None:
    """A shard has only some players, and a Spider node's plain commits are not all or nothing."""
    is_plain = connection.settings_dict["ENGINE"] == "django.db.backends.mysql"
    if is_plain and connection.alias == DEFAULT_DB_ALIAS:
        with connection.wrap_database_errors, connection.connection.cursor() as cursor:
            is_sharded = cursor.execute("SHOW TABLES LIKE 'sharding_layout'")
        if is_sharded:
            connection.close()
            raise OperationalError("It is sharded, so name its Spider node, with spider://")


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
