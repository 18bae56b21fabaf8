"""What the tests fetch from a registry, kept in the user's cache."""

import fcntl
import os
import tempfile
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path


def cached_folder(name: str, version: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` has filled once for this `version`. It appears only when it is whole."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rostrum-tests")
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"{name}-{sha256(version.encode()).hexdigest()[:8]}"
    if not folder.exists():
        # The two stacks' tests run side by side, and Maven's own cache is not safe for that.
        with (cache / "lock").open("w") as lock, tempfile.TemporaryDirectory(dir=cache) as scratch:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                (unfinished := Path(scratch, name)).mkdir()
                fill(unfinished)
                unfinished.rename(folder)
    return folder
