from concurrent.futures import ThreadPoolExecutor

from tests.servers import wait_until

__all__ = ["PATIENCE_SECONDS", "at_once", "wait_until"]

# Only a bound on a hang: nothing is expected to take this long.
PATIENCE_SECONDS = 30


def at_once(action, items, threads=32):
    """`action(item)` for every item, from many threads; the results in order."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(action, items))
