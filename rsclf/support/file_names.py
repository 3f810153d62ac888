"""Names that are safe for a file on Linux, macOS and Windows."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

_UNSAFE = re.compile(
    r'[<>:"/\\|?*]|^[. ]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)',
    re.IGNORECASE,
)
_MOST_BYTES = 120


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """Return a folder name for each name.

    That is the name itself, unless it is unsafe, or a disk that ignores case would confuse it with
    another.
    """
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        is_safe = name.isprintable() and 0 < len(name.encode()) <= _MOST_BYTES
        folded = unicodedata.normalize("NFC", name).casefold()
        if is_safe and not _UNSAFE.search(name) and folded not in taken:
            folders[name] = name
        else:
            stem = re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") or "data"
            folders[name] = f"{stem}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        taken.add(folded)
    return folders
