"""What the servers must be set to, for a commit to be all or nothing."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing

from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.sharding.shards import Shard, UnfitSetup, query

_OF_A_SHARD: dict[str, tuple[Callable[[int], bool], str]] = {
    "innodb_flush_log_at_trx_commit": (
        lambda value: value in (1, 3),
        "1, or a crash could lose its part of a commit",
    ),
    "innodb_lock_wait_timeout": (
        lambda value: 1 <= value <= 5,
        "1 to 5, since nothing else ends a deadlock that spans shards",
    ),
    # Spider's connections do not get the setting that ours start with.
    "in_predicate_conversion_threshold": (
        lambda value: value == 0,
        "0, or a large batch could lock players who are not in it",
    ),
}


def require_fit_node(node: BaseDatabaseWrapper) -> None:
    variables = dict(query(node, "SHOW VARIABLES LIKE 'spider_support_xa'"))
    if not variables:
        raise UnfitSetup("It has no Spider engine. Start it with plugin_load_add=ha_spider")
    if variables["spider_support_xa"] != "ON":
        raise UnfitSetup("spider_support_xa must be ON, or a commit is not all or nothing")


def require_fit_shards(shards: Sequence[Shard]) -> None:
    if len({shard.host for shard in shards}) < len(shards):
        raise UnfitSetup("Each shard needs its own host name, as Spider's XA does not go by port")
    lock = secrets.token_hex()
    with ExitStack() as held:
        for shard in shards:
            database = held.enter_context(closing(shard.connect()))
            # Only a second connection to the same server finds it taken.
            if query(database, "SELECT GET_LOCK(%s, 0)", [lock]) != [(1,)]:
                raise UnfitSetup(f"The shard {shard} is an earlier one under another name")
            _require_fit_settings(shard, dict(query(database, "SHOW GLOBAL VARIABLES")))


def _require_fit_settings(shard: Shard, variables: Mapping[str, str]) -> None:
    if "MariaDB" not in variables["version"]:
        raise UnfitSetup(f"The shard {shard} must be MariaDB")
    for name, (is_fit, wanted) in _OF_A_SHARD.items():
        if not is_fit(int(variables[name])):
            raise UnfitSetup(f"On the shard {shard}, {name} must be {wanted}")
    if variables["log_bin"] == "ON" and variables["sync_binlog"] != "1":
        raise UnfitSetup(f"On the shard {shard}, sync_binlog must be 1 while log_bin is on")
