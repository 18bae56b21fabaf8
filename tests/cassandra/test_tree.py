"""The counted tree against a sorted list, with its nodes in a dict."""

import random
from bisect import bisect_left

import pytest

from rankings.index.cassandra.tree import ROOT, Tree, new_node

pytestmark = pytest.mark.stack("sqlite")


class StoredTree:
    def __init__(self):
        self.nodes, self.loaded = {ROOT: new_node([], [])}, []

    def open(self):
        return Tree(self.nodes[ROOT], self.load)

    def load(self, links):
        nodes = [self.nodes[link.id] for link in links]
        assert [(n.stamp, n.count) for n in nodes] == [(each.stamp, each.count) for each in links]
        self.loaded += nodes
        return nodes

    def edit(self, removed, added):
        changed = self.nodes | self.open().edit(set(removed), set(added))
        self.nodes = {node_id: node for node_id, node in changed.items() if node}


def member(number, name=b""):
    return number.to_bytes(4) + b"id\0" + name + b"\0\0"


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_sorted_list_as_it_grows_and_empties(monkeypatch, seed):
    monkeypatch.setattr("rankings.index.cassandra.tree.NODE_BYTES", 100)
    chance, stored, held = random.Random(seed), StoredTree(), {}
    for arrivals, departures in [(1, 0), (2000, 0), *[(60, 50)] * 20, (0, 1500), (5, 400), (9, 3)]:
        before = set(held.values())
        for number in chance.sample(sorted(held), min(departures, len(held))):
            del held[number]
        for number in chance.sample(range(5000), arrivals):
            held[number] = member(number, b"n" * chance.choice([0, 3, 300]))
        members = sorted(held.values())
        stored.edit(before.difference(members), set(members) - before)

        tree, keys = stored.open(), [n.to_bytes(4) for n in range(0, 5010, 7)]
        assert list(tree.members_at(range(len(members))).values()) == members
        assert tree.counts_below(keys) == {key: bisect_left(members, key) for key in keys}
        assert tree.held([*before, *members]) == set(members)
    stored.edit(members, [])
    assert list(stored.nodes) == [ROOT]


def test_a_rank_and_a_page_cost_the_same_at_any_depth():
    stored, costs = StoredTree(), set()
    stored.edit([], map(member, range(100_000)))
    for number in (0, 50_000, 99_999):
        stored.loaded.clear()
        assert stored.open().counts_below([member(number)]) == {member(number): number}
        assert stored.open().members_at([number]) == {number: member(number)}
        costs.add(len(stored.loaded))
    assert costs == {4}


def test_no_branch_keeps_the_key_of_a_member_that_has_left():
    stored = StoredTree()
    stored.edit([], map(member, range(5000)))
    leaving = {key + b"\0\0\0" for key in stored.nodes[ROOT].keys}
    stored.edit(leaving, [])
    keys = [key for node in stored.nodes.values() for key in node.keys]
    assert not [key for key in keys if any(each.startswith(key) for each in leaving)]
