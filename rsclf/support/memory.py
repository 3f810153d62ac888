"""How much memory there is to use."""

from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from rsclf.errors import TooLargeError

# Version 1 of cgroups writes "no limit" as a number near 2**63.
_NO_LIMIT = 2**62


class _MemoryFiles(NamedTuple):
    """Where one version of Linux's control groups (cgroups) keeps a group's memory figures."""

    controller: str
    limit: str
    usage: str
    # The line of memory.stat that counts cached files, which the system frees when it must.
    reclaimable: str


_CGROUP_VERSIONS = (
    _MemoryFiles("", "memory.max", "memory.current", "inactive_file"),
    _MemoryFiles("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def available_memory(
    cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int:
    """Return the bytes that can be used without swapping, within every limit on this process.

    A container limits the group at the root. A batch system such as Slurm limits a nested one.
    """
    available: int = psutil.virtual_memory().available
    for group, files in _limited_groups(cgroups, membership):
        with suppress(OSError, ValueError):
            room = int((group / files.limit).read_text()) - int((group / files.usage).read_text())
            lines = (group / "memory.stat").read_text().splitlines()
            room += int(dict(line.split() for line in lines).get(files.reclaimable, 0))
            available = min(available, max(room, 0))
    return available


@cache
def _limited_groups(cgroups: Path, membership: Path) -> list[tuple[Path, _MemoryFiles]]:
    """Return the folder of each group that holds this process and has a memory limit."""
    own_paths: dict[str, str] = {}
    with suppress(OSError, ValueError):
        for line in membership.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own_paths |= dict.fromkeys(controllers.split(","), path)
    found = []
    for files in _CGROUP_VERSIONS:
        own = PurePosixPath(own_paths.get(files.controller, "").lstrip("/"))
        for group in (cgroups / files.controller / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):
                if int((group / files.limit).read_text()) < _NO_LIMIT:
                    found.append((group, files))
    return found


def format_bytes(size: float) -> str:
    """Return a size such as '1.5 GB'."""
    for unit in ("MB", "GB", "TB", "PB"):
        size /= 1e6 if unit == "MB" else 1e3
        if size < 1000:
            return f"{size:.1f} {unit}"
    return f"{size:.1e} PB"


def require_memory(size: float, available: int, subject: str) -> None:
    """Raise TooLargeError if ``subject`` needs more bytes than are available."""
    if size > available:
        raise TooLargeError(
            f"{subject} would need {format_bytes(size)} of memory, and "
            f"{format_bytes(available)} is available."
        )
