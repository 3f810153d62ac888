"""How much memory there is to use."""

from pathlib import Path

import psutil

from rsclf.errors import TooLargeError

# (limit, usage, the statistic that counts reclaimable cache), for cgroups v2 and v1.
_CGROUP_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_inactive_file"),
)


def available_memory(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Bytes that can be used without swapping, within a container's limit if there is one."""
    available: int = psutil.virtual_memory().available
    for limit, usage, reclaimable in _CGROUP_FILES:
        try:
            room = int((cgroup / limit).read_text()) - int((cgroup / usage).read_text())
            lines = (cgroup / limit).with_name("memory.stat").read_text().splitlines()
            room += int(dict(line.split() for line in lines).get(reclaimable, 0))
        except (OSError, ValueError):
            continue
        available = min(available, max(room, 0))
    return available


def format_bytes(size: float) -> str:
    for unit in ("MB", "GB", "TB", "PB"):
        size /= 1e6 if unit == "MB" else 1e3
        if size < 1000:
            return f"{size:.1f} {unit}"
    return f"{size:.1e} PB"


def require_memory(size: float, available: int, subject: str) -> None:
    if size > available:
        raise TooLargeError(
            f"{subject} would need {format_bytes(size)} of memory, and "
            f"{format_bytes(available)} is available."
        )
