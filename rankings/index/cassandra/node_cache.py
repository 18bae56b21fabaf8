"""The nodes that this process has lately read or written."""

import threading
from collections import OrderedDict

MOST_BYTES = 32 * 2**20


class NodeCache:
    """Encoded nodes by their stamps. A node that changes gets a new one, so none is ever stale."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._room = most_bytes
        self._nodes: OrderedDict[int, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, stamp: int) -> bytes | None:
        with self._lock:
            if encoded := self._nodes.get(stamp):
                self._nodes.move_to_end(stamp)
            return encoded

    def put(self, stamp: int, encoded: bytes) -> None:
        with self._lock:
            self._room += len(self._nodes.get(stamp, b"")) - len(encoded)
            self._nodes[stamp] = encoded
            while self._room < 0:
                self._room += len(self._nodes.popitem(last=False)[1])
