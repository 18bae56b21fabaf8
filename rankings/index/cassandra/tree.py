"""A counted B-tree of members: a branch holds, for each range of keys below it, how many it has.

So the number below a key, or the member at an offset, costs one node a level at any depth. Every
method takes many keys or offsets, and loads all the nodes that they need of a level together.
"""

import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any, TypeVar

from msgspec import Struct

from rankings.core import sort_keys

T = TypeVar("T", bytes, int)

# A write changes a node on each level, so small ones mean few bytes, and large ones few rows.
NODE_BYTES = 2400
ROOT = b"root"
_LINK_BYTES = 20
_FEWEST_TO_SPLIT = 8


class Link(Struct, array_like=True, gc=False):
    """What a branch knows of a child."""

    id: bytes
    stamp: int
    count: int


class Node(Struct, array_like=True, gc=False):
    """A leaf's keys are members. A branch's are the sort key of each child's first member."""

    # New with every change, so a link tells whether the node is as its branch last saw it.
    stamp: int
    keys: list[bytes]
    links: list[Link]

    @property
    def count(self) -> int:
        return sum([link.count for link in self.links]) if self.links else len(self.keys)


def new_node(keys: list[bytes], links: list[Link]) -> Node:
    return Node(secrets.randbits(63), keys, links)


class Tree:
    """One state of a tree. `load` gives the nodes that some links name, in their order."""

    def __init__(self, root: Node, load: Callable[[Sequence[Link]], list[Node]]) -> None:
        self._root, self._load = root, load

    def counts_below(self, keys: Iterable[bytes]) -> dict[bytes, int]:
        leaves = self._leaves(keys)
        return {key: before + bisect_left(n.keys, key) for n, before, own in leaves for key in own}

    def held(self, members: Iterable[bytes]) -> set[bytes]:
        """Those of these members that it has."""
        return {each for leaf, _, own in self._leaves(members) for each in own if each in leaf.keys}

    def members_at(self, offsets: Iterable[int]) -> dict[int, bytes]:
        leaves = self._leaves(offsets)
        return {each: leaf.keys[each - before] for leaf, before, own in leaves for each in own}

    def edit(self, removed: set[bytes], added: set[bytes]) -> dict[bytes, Node | None]:
        """By id, the nodes that change, or None for those that go. The root always changes."""
        edited = sorted(removed | added)
        # Loads a level at a time what `rewritten` would load a branch at a time.
        self._leaves(edited)
        changes: dict[bytes, Node | None] = {}

        def rewritten(node: Node, own: list[bytes]) -> tuple[list[bytes], list[Link]]:
            if not node.links:
                kept = [each for each in node.keys if each not in removed and each not in added]
                return sorted([*kept, *added.intersection(own)]), []
            keys, links = node.keys.copy(), node.links.copy()
            for number, below in reversed(_by_child(node.keys, own)):
                (child,), place = self._load([links[number]]), slice(number, number + 1)
                pieces = _split(*rewritten(child, below))
                keys[place], links[place] = _linked(pieces, links[number].id, changes)
            return keys, links

        pieces = _split(*rewritten(self._root, edited))
        while len(pieces) > 1:
            pieces = _split(*_linked(pieces, _new_id(), changes))
        changes[ROOT] = pieces[0] if pieces else new_node([], [])
        return changes

    def _leaves(self, targets: Iterable[T]) -> list[tuple[Node, int, list[T]]]:
        """The leaves of some keys or offsets, each with the count before it and its targets."""
        ordered = sorted(set(targets))
        level = [(self._root, 0, ordered)] if ordered else []
        while level and level[0][0].links:
            steps: list[tuple[Link, int, list[T]]] = []
            for node, before, own in level:
                starts = list(accumulate([link.count for link in node.links], initial=before))
                shares = _by_child(starts if isinstance(own[0], int) else node.keys, own)
                steps += [(node.links[number], starts[number], each) for number, each in shares]
            nodes = self._load([link for link, _, _ in steps])
            level = [(node, step[1], step[2]) for node, step in zip(nodes, steps, strict=True)]
        return level


def _by_child(starts: Sequence[Any], ordered: list[T]) -> list[tuple[int, list[T]]]:
    """Shares targets out among children. The first takes those that are below them all."""
    shares = groupby(ordered, lambda target: bisect_right(starts, target, 1) - 1)
    return [(number, list(own)) for number, own in shares]


def _split(keys: list[bytes], links: list[Link]) -> list[Node]:
    """Nodes with room to grow, or none for no keys. A node that shrinks stays until it is empty."""
    size, pieces = sum(map(len, keys)) + _LINK_BYTES * len(links), min(len(keys), 1)
    if size > NODE_BYTES and len(keys) >= _FEWEST_TO_SPLIT:
        pieces = min(size // (NODE_BYTES * 2 // 3) + 1, 2 * len(keys) // _FEWEST_TO_SPLIT)
    cuts = [len(keys) * number // pieces for number in range(pieces)]
    return [new_node(keys[a:b], links[a:b]) for a, b in pairwise([*cuts, len(keys)])]


def _linked(
    pieces: Collection[Node], first_id: bytes, changes: dict[bytes, Node | None]
) -> tuple[list[bytes], list[Link]]:
    """Puts nodes in the place of the one with `first_id`, and returns what their branch holds."""
    changes[first_id] = None
    keys, links = [], []
    for number, node in enumerate(pieces):
        node_id = _new_id() if number else first_id
        changes[node_id] = node
        keys.append(node.keys[0] if node.links else sort_keys.key_of(node.keys[0]))
        links.append(Link(node_id, node.stamp, node.count))
    return keys, links


def _new_id() -> bytes:
    return b"n" + secrets.token_bytes(8)
