"""What running processes use, from Linux's /proc."""

import os
from pathlib import Path


def children(pid: int) -> list[int]:
    return [
        int(entry.name)
        for entry in Path("/proc").glob("[0-9]*")
        if _status(entry)[1:2] == [str(pid)]
    ]


def is_running(pid: int) -> bool:
    return _status(Path(f"/proc/{pid}"))[:1] not in ([], ["Z"])


def cpu_seconds(pid: int) -> float:
    """With its children's, running or ended."""
    own = sum(map(int, _status(Path(f"/proc/{pid}"))[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_seconds, children(pid)))


def resident_bytes(pid: int) -> int:
    return int(_status(Path(f"/proc/{pid}"))[21]) * os.sysconf("SC_PAGE_SIZE")


def _status(entry: Path) -> list[str]:
    """The fields after the program's name; none if the process has ended."""
    try:
        return (entry / "stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def resident_bytes_with_children(pid: int) -> int:
    return sum(map(resident_bytes, [pid, *children(pid)]))
