"""A process's view of the shards behind its Spider node, checked before any use."""

import os
import threading
import time
from dataclasses import dataclass

from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.sharding import layout, requirements, tables
from rankings.sharding.layout import Layout
from rankings.sharding.resolver import Resolver
from rankings.sharding.shards import Shard, UnfitSetup, query
from rankings.sharding.transactions import xid_prefix

_DAY = 24 * 3600
_NOT_LAID_OUT = "This Spider node does not know the shards. Run `rostrum shard` with all of them"


@dataclass(frozen=True)
class Cluster:
    shards: list[Shard]
    layout: Layout
    resolver: Resolver


# By process id, since a fork keeps neither the resolver's thread nor the right to its connections.
_joined: dict[int, Cluster] = {}
_joining = threading.Lock()


def join(node: BaseDatabaseWrapper) -> Cluster:
    """The cluster, for a new connection. Raises UnfitSetup if the node would misplace players."""
    shards = tables.registered_shards(node)
    current = layout.read(node) if shards else None
    if current and not current.ready:
        raise UnfitSetup("`rostrum shard` is moving players, or was cut short and must run again")
    if not current or current.shards != layout.addresses(shards):
        raise UnfitSetup(_NOT_LAID_OUT)
    with _joining:
        cluster = _joined.get(os.getpid())
        if cluster and (cluster.layout, cluster.shards) == (current, shards):
            return cluster
        if cluster:
            cluster.resolver.stop()
        requirements.require_fit_shards(shards)
        # A migration may have run through another node.
        tables.link(node, shards)
        _forget_old_transactions(node, current.token)
        cluster = _joined[os.getpid()] = Cluster(shards, current, Resolver(shards, current.token))
        cluster.resolver.start()
        return cluster


def _forget_old_transactions(node: BaseDatabaseWrapper, token: str) -> None:
    """Spider keeps its record of each transaction that was cut short, for an admin to act on."""
    bounds = [token, xid_prefix(token, time.time() - _DAY)]
    for table in ("spider_xa", "spider_xa_member"):
        query(node, f"DELETE FROM mysql.{table} WHERE data BETWEEN %s AND %s", bounds)
