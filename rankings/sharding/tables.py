"""Which tables are sharded, and how a Spider node links to each table."""

import re
from collections.abc import Sequence

from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.sharding.shards import Partition, Shard, connected, partitions_of, query, quoted

# Each has an index that starts with `user_id`, which is also in each unique key but `id`.
SHARDED = (
    "players_player",
    "players_nameword",
    "rankings_standing",
    "rankings_event",
    "rankings_prunedtally",
    "rankings_prunedids",
    "rankings_prunedrows",
)
# The node's own table, of the definitions that it has.
_LINKS = "sharding_link"
_STATISTICS = (
    # Every table counts as large: one last seen small would be scanned for each row of a join.
    'static_records_for_status "1000000", static_mean_rec_length "100",'
    # The rest is read by the session that needs it. Spider's background threads would stay
    # connected to the shards, where they would look like users of the database.
    ' sts_bg_mode "0", crd_bg_mode "0", sts_interval "300", crd_interval "300"'
)
# Spider commits in rising order of priority. The primary is last, so its locks outlast the rest.
_PRIORITY_OF_PRIMARY, _PRIORITY_OF_OTHERS = 2, 1


def is_on_primary(text: str) -> bool:
    """Whether the first table that this statement names is not sharded."""
    return re.findall(r"(?:FROM|INTO|UPDATE) `?(\w+)", text)[0] not in SHARDED


def definitions(database: BaseDatabaseWrapper) -> dict[str, str]:
    """The CREATE TABLE statement of each table, by name."""
    names = [
        name for name, _ in query(database, "SHOW FULL TABLES WHERE Table_type = 'BASE TABLE'")
    ]
    return {name: query(database, f"SHOW CREATE TABLE {quoted(name)}")[0][1] for name in names}


def register_shards(node: BaseDatabaseWrapper, shards: Sequence[Shard]) -> None:
    """Gives the node the address and the password of each partition."""
    for name in _servers(node):
        query(node, f"DROP SERVER {quoted(name)}")
    for number, partition in enumerate(partitions_of(shards)):
        shard = partition.shard
        query(
            node,
            f"CREATE SERVER {quoted(_server_name(node, number))} FOREIGN DATA WRAPPER mysql"
            " OPTIONS (HOST %s, PORT %s, USER %s, PASSWORD %s, DATABASE %s)",
            [shard.host, shard.port, shard.user, shard.password, partition.database],
        )
    # An open table keeps the address that it was opened with.
    query(node, "FLUSH TABLES")


def registered_shards(node: BaseDatabaseWrapper) -> list[Shard]:
    by_host: dict[str, Shard] = {}
    for shard in _servers(node).values():
        by_host.setdefault(shard.host, shard)
    return list(by_host.values())


def _servers(node: BaseDatabaseWrapper) -> dict[str, Shard]:
    select = "SELECT Server_name, Host, Port, Db, Username, Password FROM mysql.servers"
    known = {name: Shard(*rest) for name, *rest in query(node, select)}
    names = [_server_name(node, number) for number in range(len(known))]
    return {name: known[name] for name in names if name in known}


def _server_name(node: BaseDatabaseWrapper, number: int) -> str:
    return f"{node.settings_dict['NAME']}_{number}".lower()


def link(node: BaseDatabaseWrapper, shards: Sequence[Shard]) -> None:
    """Brings the node's Spider tables into line with the primary shard's tables."""
    partitions = partitions_of(shards)
    with connected(partitions[0]) as primary:
        wanted = {
            name: _spider_table(node, name, definition, partitions)
            for name, definition in definitions(primary).items()
        }
    query(
        node, f"CREATE TABLE IF NOT EXISTS {_LINKS} (name VARCHAR(64) PRIMARY KEY, definition TEXT)"
    )
    linked = dict(query(node, f"SELECT name, definition FROM {_LINKS}"))
    for name in linked.keys() - wanted.keys():
        query(node, f"DROP TABLE IF EXISTS {quoted(name)}")
        query(node, f"DELETE FROM {_LINKS} WHERE name = %s", [name])
    for name, statement in wanted.items():
        if linked.get(name) != statement:
            query(node, statement)
            query(node, f"REPLACE INTO {_LINKS} VALUES (%s, %s)", [name, statement])


def _spider_table(
    node: BaseDatabaseWrapper, name: str, definition: str, partitions: Sequence[Partition]
) -> str:
    """The shards enforce the constraints. The node needs only the columns and the indexes."""
    _, *lines, options = definition.split("\n")
    # In an update, the node would check columns that it has not read.
    lines = [line.rstrip(",").partition(" CHECK (")[0] for line in lines]
    body = ",".join(line for line in lines if not line.startswith("  CONSTRAINT"))
    charset = re.findall(r"DEFAULT CHARSET=\w+ COLLATE=\w+", options)[0]
    links = [
        f"""COMMENT='table "{name}", srv "{_server_name(node, number)}", {_STATISTICS}, priority"""
        f""" "{_PRIORITY_OF_OTHERS if number else _PRIORITY_OF_PRIMARY}"'"""
        for number in range(len(partitions))
    ]
    place = links[0]
    # A migration makes a table first, and adds its foreign keys' columns later.
    if name in SHARDED and "`user_id`" in body:
        # Each partition numbers its own rows, for which it must be sent no number or 0.
        body = body.replace(" AUTO_INCREMENT", " DEFAULT 0")
        body = body.replace("PRIMARY KEY (`id`)", "PRIMARY KEY (`id`,`user_id`)")
        parts = ",".join(f"PARTITION p{number} {each}" for number, each in enumerate(links))
        place = f"PARTITION BY KEY (user_id) ({parts})"
    return f"CREATE OR REPLACE TABLE {quoted(name)} ({body}) ENGINE=Spider {charset} {place}"
