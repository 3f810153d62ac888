"""The exceptions that the command line turns into messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class RsclfError(Exception):
    """A problem that the user can mend. The message gives the place, the cause and the fix.

    Examples
    --------
    >>> import rsclf
    >>> try:
    ...     rsclf.load_dataset("irsi")
    ... except rsclf.RsclfError as error:
    ...     print('Did you mean "iris"?' in str(error))
    True
    """


class InputError(RsclfError, ValueError):
    """A file, name or option is wrong."""


class UnavailableError(RsclfError):
    """A data set is known, but none of its sources could deliver it."""


class TooLargeError(RsclfError, MemoryError):
    """A computation would need more memory than there is."""


def suggest(mistyped: str, known: Iterable[str]) -> str:
    """Return ' Did you mean ...?' with the close names, or '' when none is close."""
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(mistyped.casefold(), by_folded, n=3)
    if not close:
        return ""
    return " Did you mean " + " or ".join(f'"{by_folded[name]}"' for name in close) + "?"


def how_to_install(extra: str) -> str:
    """Return the advice for an optional install that is absent."""
    return f'It needs the extra "{extra}". In the checkout: pip install ".[{extra}]"'
