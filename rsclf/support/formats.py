"""The names of the report's formats. They are here so that a config can be checked early."""

from collections.abc import Iterable

from rsclf.errors import InputError, suggest

FORMATS = ("md", "csv", "tex", "html")


def formats_named(lists: Iterable[str]) -> tuple[str, ...]:
    """Return the formats in these comma-separated lists. With no list, return all the formats."""
    names = tuple(name.strip().lower() for listed in lists for name in listed.split(","))
    for name in names:
        if name not in FORMATS:
            raise InputError(
                f'There is no format "{name}".{suggest(name, FORMATS)}\n'
                f"Choose from {', '.join(FORMATS)}."
            )
    return names or FORMATS
