"""Copies every table from the embedded database to MySQL, all or nothing."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from players.models import Player
from rankings.audit import audit_trail
from rankings.core import catalog, sql
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.index.stores import rank_store
from rankings.models import ApiKey
from seasons.models import DEFAULT_BOARD, Board

_ROWS_IN_A_CHUNK = 2000


def move_to_mysql(path: Path, progress: Progress = no_progress) -> int:
    """Returns the number of rows copied. The SQLite file keeps all that it had."""
    if not sql.MYSQL:
        raise Refusal("invalid", "must name the MySQL database to move to", "DATABASE_URL")
    if sql.SHARDED:
        raise Refusal("invalid", "must name one server. Move there, and then shard", "DATABASE_URL")
    with _alone_with(path) as source:
        call_command("migrate", interactive=False, verbosity=0)
        _require_same_schema(source)
        _require_unused_target()
        models = [
            model
            for model in apps.get_models(include_auto_created=True)
            if model._meta.managed and not model._meta.proxy
        ]
        total, done = sum(_count(source, model) for model in models), 0
        _carry_over_next_ids(source, models)
        with (
            sql.no_idle_limit(),
            connection.constraint_checks_disabled(),
            transaction.atomic(durable=True),
        ):
            for model in models:
                for copied in _copy(source, model):
                    done += copied
                    progress(done, total)
            audit_trail.record(audit_trail.COMMAND_LINE, "move to MySQL", f"{done:,} rows")
    catalog.forget()
    return done


def fill_index(progress: Progress = no_progress) -> None:
    """Afresh: Redis may hold what these seasons were at some earlier time."""
    store = rank_store()
    for season in catalog.live_seasons() if store.is_shared else ():
        store.rebuild(season, progress)


@contextmanager
def _alone_with(path: Path) -> Iterator[sqlite3.Connection]:
    """Fails while any other process has the file open, since its later writes would be lost."""
    if not path.is_file():
        raise Refusal("invalid", f"There is no database at {path}. Name one with --from.")
    try:
        with closing(sqlite3.connect(path, timeout=1)) as source:
            source.execute("PRAGMA locking_mode=EXCLUSIVE")
            source.execute("BEGIN EXCLUSIVE")
            yield source
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Refusal("unavailable", f"{path} is in use. Stop Rostrum first.") from None
        raise Refusal("invalid", f"{path} cannot be read as Rostrum's database: {error}") from None


def _require_same_schema(source: sqlite3.Connection) -> None:
    applied = set(source.execute("SELECT app, name FROM django_migrations"))
    if applied != set(MigrationRecorder(connection).applied_migrations()):
        raise Refusal(
            "invalid",
            "The SQLite file is from another version of Rostrum."
            " Run `rostrum migrate` without DATABASE_URL first.",
        )


def _require_unused_target() -> None:
    users = apps.get_model(settings.AUTH_USER_MODEL)._default_manager
    others = Board.objects.exclude(slug=DEFAULT_BOARD)
    if any(each.exists() for each in (Player.objects, ApiKey.objects, users, others)):
        raise Refusal(
            "invalid",
            "The MySQL database has players, boards, keys or admins already. Move to an empty one.",
        )


def _count(source: sqlite3.Connection, model: type[Model]) -> int:
    return int(source.execute(f"SELECT COUNT(*) FROM `{model._meta.db_table}`").fetchone()[0])


def _carry_over_next_ids(source: sqlite3.Connection, models: list[type[Model]]) -> None:
    """So that the id of a deleted row is not given out again. This commits, so it comes first."""
    last_ids = dict(source.execute("SELECT name, seq FROM sqlite_sequence"))
    for table in last_ids.keys() & {model._meta.db_table for model in models}:
        sql.fetch(f"ALTER TABLE `{table}` AUTO_INCREMENT = %s", [last_ids[table] + 1])


def _copy(source: sqlite3.Connection, model: type[Model]) -> Iterator[int]:
    """Django stores each kind of value in SQLite in a form that MySQL takes as it is."""
    table, fields = model._meta.db_table, model._meta.local_concrete_fields
    columns = ",".join(f"`{field.column}`" for field in fields)
    key = ",".join(f"`{field.column}`" for field in model._meta.pk_fields)
    rows = source.execute(f"SELECT {columns} FROM `{table}` ORDER BY {key}")
    with connection.cursor() as cursor:
        # What `migrate` put there, such as the board main, comes from the source too.
        cursor.execute(f"DELETE FROM `{table}`")
        while chunk := rows.fetchmany(_ROWS_IN_A_CHUNK):
            try:
                insert = f"INSERT INTO `{table}` ({columns}) VALUES {sql.marks(len(fields))}"
                cursor.executemany(insert, chunk)
            except (DataError, IntegrityError) as error:
                reason = f"MySQL refused a row of {table}, so nothing was moved: {error.args[-1]}"
                raise Refusal("invalid", reason) from None
            yield len(chunk)
