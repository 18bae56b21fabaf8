"""Lays a database out on shards, or on more of them. Each step can be run again after a crash."""

import secrets
import time
from collections.abc import Sequence
from contextlib import closing

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.core.progress import Progress
from rankings.sharding import layout, node, tables
from rankings.sharding.layout import Layout
from rankings.sharding.moving import move_players
from rankings.sharding.requirements import require_fit_shards
from rankings.sharding.resolver import Resolver
from rankings.sharding.shards import (
    Partition,
    Shard,
    UnfitSetup,
    connected,
    partitions_of,
    query,
    quoted,
)
from rankings.sharding.transactions import CREATE_DECISIONS

# For the connections of a process that has just ended to close.
_PATIENCE_SECONDS = 3


def lay_out(shards: Sequence[Shard], progress: Progress) -> int:
    """Spreads the first shard's data over all, links the node to them, and counts rows moved."""
    require_fit_shards(shards)
    with closing(node.connect()) as spider:
        _require_no_tables_of_its_own(spider)
        _create(shards[0].partitions[0])
        with connected(shards[0].partitions[0]) as primary:
            before = layout.read(primary)
            moved = 0
            if not (before and before.ready and before.shards == layout.addresses(shards)):
                moved = _reshard(spider, primary, shards, before, progress)
        tables.register_shards(spider, shards)
        tables.link(spider, shards)
    return moved


def _reshard(
    spider: BaseDatabaseWrapper,
    primary: BaseDatabaseWrapper,
    shards: Sequence[Shard],
    before: Layout | None,
    progress: Progress,
) -> int:
    planned = _plan(before, shards)
    existing = [each for shard in shards for each in shard.partitions if _exists(each)]
    sources = [each for each in existing[1:] if _belongs(each, planned, shards)]
    _require_no_foreign_keys(primary)
    _close_to_others(primary, before, planned)
    query(primary, CREATE_DECISIONS)
    _finish_transactions(
        [shard for shard in shards if shard.partitions[0] in existing], planned.token
    )

    targets = partitions_of(shards)
    for partition in targets[1:]:
        _copy_tables(primary, partition, planned)
    moved = move_players(spider, [existing[0], *sources], targets, progress)
    for partition in set(sources) - set(targets):
        with connected(partition) as emptied:
            query(emptied, f"DROP DATABASE {quoted(partition.database)}")
    layout.allot_ids(planned, shards)
    layout.write(primary, planned._replace(ready=True))
    return moved


def _plan(before: Layout | None, shards: Sequence[Shard]) -> Layout:
    addresses = layout.addresses(shards)
    if before is None:
        return Layout(secrets.token_hex(4), addresses, 1, ready=False, held_by=str(shards[0]))
    earlier = before.shards.split()
    if addresses.split()[: len(earlier)] != earlier:
        raise UnfitSetup(f"The list must start with the present shards: {', '.join(earlier)}")
    # No shard holds more than two partitions.
    first_range = before.first_range + 2 * len(earlier)
    return before._replace(shards=addresses, first_range=first_range, ready=False)


def _exists(partition: Partition) -> bool:
    with closing(partition.shard.connect()) as server:
        return (partition.database,) in query(server, "SHOW DATABASES")


def _create(partition: Partition) -> None:
    with closing(partition.shard.connect()) as server:
        name = quoted(partition.database)
        query(server, f"CREATE DATABASE IF NOT EXISTS {name} CHARACTER SET utf8mb4")


def _belongs(partition: Partition, planned: Layout, shards: Sequence[Shard]) -> bool:
    """Whether it is ours already. Raises if we need it, and it holds something else."""
    with connected(partition) as database:
        found, names = layout.read(database), tables.definitions(database).keys()
    if found and (found.token, found.held_by) == (planned.token, str(partition.shard)):
        return True
    if partition in partitions_of(shards) and (found or names - {layout.TABLE}):
        place = f"{partition.database} on {partition.shard.host}"
        raise UnfitSetup(f"The database {place} is not empty. Only the first shard may hold data")
    return False


def _require_no_tables_of_its_own(spider: BaseDatabaseWrapper) -> None:
    """Linking would replace them."""
    select = (
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
        " AND engine <> 'SPIDER' AND table_name NOT LIKE 'sharding%'"
    )
    if query(spider, select):
        raise UnfitSetup(
            "The Spider node's own database must be empty. Name yours as the first shard"
        )


def _require_no_foreign_keys(primary: BaseDatabaseWrapper) -> None:
    select = (
        "SELECT 1 FROM information_schema.referential_constraints"
        " WHERE constraint_schema = DATABASE()"
        " AND (table_name IN %s OR referenced_table_name IN %s)"
    )
    if query(primary, select, [tables.SHARDED] * 2):
        raise UnfitSetup("The first shard's tables are old. Run `rostrum migrate` on it first")


def _close_to_others(primary: BaseDatabaseWrapper, before: Layout | None, planned: Layout) -> None:
    """Keeps new connections out, and gives way if an earlier one is still there."""
    try:
        query(primary, "SELECT 1 FROM information_schema.innodb_trx")
    except OperationalError as error:
        # Without the privilege that this asks for, the list below has only our own user's.
        reason = "The first shard's user needs PROCESS, to see who else is connected"
        raise UnfitSetup(reason) from error
    layout.write(primary, before._replace(ready=False) if before else planned)
    others = (
        "SELECT DISTINCT CONCAT(user, '@', SUBSTRING_INDEX(host, ':', 1))"
        " FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
    )
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while (users := query(primary, others)) and time.monotonic() < give_up_at:
        time.sleep(0.1)
    if not users:
        layout.write(primary, planned)
        return
    if before:
        layout.write(primary, before)
    else:
        query(primary, f"DROP TABLE {layout.TABLE}")
    names = ", ".join(name for (name,) in users)
    raise UnfitSetup(f"Stop everything that uses the database first. It is in use by {names}")


def _finish_transactions(shards: Sequence[Shard], token: str) -> None:
    resolver = Resolver(shards, token)
    try:
        # It acts on what it sees twice.
        resolver.resolve()
        resolver.resolve()
    finally:
        resolver.stop()


def _copy_tables(primary: BaseDatabaseWrapper, partition: Partition, planned: Layout) -> None:
    _create(partition)
    with connected(partition) as database:
        layout.write(database, planned._replace(held_by=str(partition.shard)))
        query(database, "SET foreign_key_checks = 0")
        for definition in tables.definitions(primary).values():
            query(database, definition.replace("TABLE", "TABLE IF NOT EXISTS", 1))
