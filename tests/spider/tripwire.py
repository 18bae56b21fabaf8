"""A relay between a Spider node and a shard, which causes a fault at one step of a commit."""

import select
import socket
import threading
from contextlib import suppress

from tests.servers import HOST


class Tripwire:
    def __init__(self, host, shard):
        self._shard_port = shard.port
        self._listener = socket.create_server((host, 0))
        self.url = f"mysql://root@{host}:{self._listener.getsockname()[1]}/rostrum"
        self._armed = self._delayed = None
        self.tripped = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def arm(self, statement, fault, *, delivered):
        """Calls `fault` at the next such statement, whose answer then never reaches the node.

        If it is `delivered`, the shard has carried it out by then.
        """
        self.tripped.clear()
        self._armed = statement, fault, delivered

    def delay(self, statement, meanwhile):
        """Holds the next such statement back until `meanwhile` has returned."""
        self._delayed = statement, meanwhile

    def close(self):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                node, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=[node], daemon=True).start()

    def _relay(self, node):
        with suppress(OSError), node, socket.create_connection((HOST, self._shard_port)) as shard:
            for each in (node, shard):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for source in select.select([node, shard], [], [])[0]:
                    data = source.recv(1 << 16)
                    if not data or (source is node and self._trips(data, shard)):
                        return
                    (shard if source is node else node).sendall(data)

    def _trips(self, data, shard):
        if self._delayed and self._delayed[0] in data:
            (_, meanwhile), self._delayed = self._delayed, None
            meanwhile()
        if not (self._armed and self._armed[0] in data):
            return False
        (_, fault, delivered), self._armed = self._armed, None
        if delivered:
            shard.sendall(data)
            shard.recv(1 << 16)
        fault()
        self.tripped.set()
        return True
