"""The digests of pruned event ids, by which a repeat is still known.

A row for each would cost several times the digest, so a player's digests on a board share rows.
Those form a tree. A digest goes into the first node on its path that has room, and never moves,
so a look-up reads one small row for each fourfold growth in the player's history.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from players.models import erasure_key
from rankings.core import sql
from rankings.scoring.state import EventKey

DIGESTS_IN_A_NODE = 100
_CHILDREN = 4
# An entry is the digest of an id, and then that of its result.
_ID_BYTES, _RESULT_BYTES = 8, 2
_ENTRY_BYTES = _ID_BYTES + _RESULT_BYTES
_KEY = "user_id", "board_id", "node"
_SELECT = f"SELECT {','.join(_KEY)}, digests FROM rankings_prunedids"

_NodeKey = tuple[bytes, int, int]
# Entries end to end, by season id.
_Node = dict[int, bytes]
_decode = msgspec.msgpack.Decoder(_Node).decode


class PrunedId(NamedTuple):
    """What is known of a pruned event by its id."""

    season_id: int
    result_digest: bytes


class _Search(NamedTuple):
    """An id on its way down the tree."""

    event: EventKey
    digest: bytes
    node: _NodeKey
    # Its digits pick the children. They are no part of the digest, which they would weaken.
    path: int

    def deeper(self) -> "_Search":
        (path, child), (user_id, board_id, node) = divmod(self.path, _CHILDREN), self.node
        return self._replace(node=(user_id, board_id, node * _CHILDREN + 1 + child), path=path)


def _at_root(event: EventKey) -> _Search:
    """The hash is keyed, so that nobody can make two ids collide."""
    text = "\n".join(map(str, event)).encode()
    hashed = hashlib.blake2s(text, key=erasure_key(), digest_size=2 * _ID_BYTES).digest()
    root = event[1].encode(), event[0], 0
    return _Search(event, hashed[:_ID_BYTES], root, int.from_bytes(hashed[_ID_BYTES:]))


def id_digest(event: EventKey) -> bytes:
    return _at_root(event).digest


def result_digest(points: int, columns: tuple[int, ...]) -> bytes:
    """Tells a repeat from a conflict. It can be short, since neither of them counts."""
    text = ",".join(map(str, (points, *columns))).encode()
    return hashlib.blake2s(text, digest_size=_RESULT_BYTES).digest()


def find(events: Iterable[EventKey]) -> dict[EventKey, PrunedId]:
    """Those of these events that have been pruned."""
    found, searches = {}, list(map(_at_root, events))
    while searches:
        nodes, deeper = _read({each.node for each in searches}), []
        for search in searches:
            node = nodes.get(search.node, {})
            if known := _find_in(node, search.digest):
                found[search.event] = known
            elif _is_full(node):
                deeper.append(search.deeper())
        searches = deeper
    return found


def add(events: Mapping[EventKey, PrunedId]) -> None:
    """Stores the digests of events whose players are locked."""
    searches = list(map(_at_root, events))
    while searches:
        nodes = defaultdict(dict, _read({each.node for each in searches}))
        changed, deeper = set(), []
        for search in searches:
            if _is_full(node := nodes[search.node]):
                deeper.append(search.deeper())
            else:
                season_id, result = events[search.event]
                node[season_id] = node.get(season_id, b"") + search.digest + result
                changed.add(search.node)
        if rows := [(*key, msgspec.msgpack.encode(nodes[key])) for key in sorted(changed)]:
            sql.run(*sql.insert("rankings_prunedids", (*_KEY, "digests"), rows, replacing_by=3))
        searches = deeper


def digests_of(user_id: str) -> Iterator[list[bytes]]:
    """The digests of all of a locked player's pruned ids, in chunks."""
    theirs = "FROM rankings_prunedids WHERE user_id = %s"
    keys = list(sql.fetch(f"SELECT {','.join(_KEY)} {theirs}", [user_id.encode()]))
    for start in range(0, len(keys), DIGESTS_IN_A_NODE):
        nodes = _read(keys[start : start + DIGESTS_IN_A_NODE]).values()
        yield [digest for node in nodes for each in node.values() for digest, _ in _split(each)]


def _read(keys: Collection[_NodeKey]) -> dict[_NodeKey, _Node]:
    rows = sql.fetch(*sql.select_by_key(_SELECT, _KEY, list(keys)))
    return {(user_id, board_id, node): _decode(stored) for user_id, board_id, node, stored in rows}


def _is_full(node: _Node) -> bool:
    return sum(map(len, node.values())) >= DIGESTS_IN_A_NODE * _ENTRY_BYTES


def _split(entries: bytes) -> Iterator[tuple[bytes, bytes]]:
    for start in range(0, len(entries), _ENTRY_BYTES):
        entry = entries[start : start + _ENTRY_BYTES]
        yield entry[:_ID_BYTES], entry[_ID_BYTES:]


def _find_in(node: _Node, digest: bytes) -> PrunedId | None:
    for season_id, entries in node.items():
        if digest in entries and (result := dict(_split(entries)).get(digest)):
            return PrunedId(season_id, result)
    return None
