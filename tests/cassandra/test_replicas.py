"""A batch that reaches one replica of three. One real node cannot show that, so this is a model."""

from rankings.index.cassandra.node_cache import NodeCache
from rankings.index.cassandra.partition import Partition, Record


class Replicas:
    """A model of RF 3: QUORUM reads with blocking read repair of the rows read, and Paxos."""

    def __init__(self):
        self.nodes, self.clock, self.asked = [{}, {}, {}], 0, (0, 1)
        self.commit_reaches, self.unfinished = (0, 1, 2), {}

    def read(self, part, keys, **options):
        if options.get("serial"):
            self._finish()
        found = {}
        for key in keys:
            if cells := [self.nodes[n][key] for n in self.asked if key in self.nodes[n]]:
                found[key] = newest = max(cells, key=lambda cell: cell[0])
                for n in self.asked:
                    self.nodes[n][key] = newest
        return {key: value for key, (_, value) in found.items() if value is not None}

    def _finish(self):
        for node in self.nodes:
            node |= self.unfinished
        self.unfinished = {}

    def swap(self, part, key, old, new, others=None):
        self._finish()
        if self.read(part, [key]).get(key) != old:
            return False
        self.clock += 1
        self.unfinished = {k: (self.clock, v) for k, v in {key: new, **(others or {})}.items()}
        for n in self.commit_reaches:
            self.nodes[n] |= self.unfinished
        return True


def test_a_commit_that_reached_one_replica_leaves_no_player_in_twice():
    def member(place, who):
        return place.to_bytes(4) + who + b"\0name\0\0"

    cluster = Replicas()

    def opened():
        return Partition(cluster, NodeCache(), "p")

    opened().create()
    opened().apply({b"ann": Record(1, member(30, b"ann")), b"bo": Record(1, member(40, b"bo"))})
    cluster.commit_reaches = (0,)  # The writer gets a WriteTimeout, and the head stays.
    opened().apply({b"ann": Record(2, member(20, b"ann"))})
    cluster.commit_reaches = (0, 1, 2)
    opened().tree()  # A reader asks replicas 0 and 1, and so repairs the root alone.
    cluster.asked = (1, 2)
    opened().apply({b"ann": Record(3, member(10, b"ann"))})  # The next step, with her next score.
    assert opened().tree().counts_below([b"\xff"])[b"\xff"] == 2
