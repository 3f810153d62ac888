"""Text: a file's encoding, and names, numbers, lists and shell words as messages show them."""

import json
import platform
import re
import shlex
from collections.abc import Iterable
from fractions import Fraction
from math import floor, log10
from unicodedata import category


def detect_encoding(content: bytes) -> str:
    """Return the Unicode encoding that the content is in, or else Windows-1252."""
    if content.isascii() and b"\0" not in content:
        return "utf-8"
    from bs4 import UnicodeDammit  # slow to import

    # Latin-1 fits any bytes, which keeps the library from going on to a statistical guess.
    tried = [json.detect_encoding(content), "latin-1"]
    found = UnicodeDammit(content, user_encodings=tried).original_encoding
    return found if found and found != "latin-1" else "cp1252"


# The folders of an absolute path, but not those of a URL.
_FOLDERS = re.compile(r"""(?<![^\s"'(=])(?:/|[A-Za-z]:\\)(?:[^\s/\\"']+[/\\])+""")
FORMULA_STARTS = ("=", "+", "-", "@")
_HARMLESS = re.compile(r"[-+]+|[=@]|[-+][0-9.,]+([eE][-+]?[0-9]+)?%?|[-+]([^\W\d_]| )+")
_JOINERS = "\u200c\u200d"  # Part of ordinary spelling in Persian and the Indic scripts.


def valid_unicode(text: object) -> str:
    """Return text that can be written as UTF-8. An undecodable byte of a file's name becomes ?."""
    return str(text).encode(errors="replace").decode()


def printable(text: object) -> str:
    """Return the text with control characters spelt out, so that it cannot disturb a terminal."""
    whole = str(text)
    if whole.isprintable():
        return whole
    return "".join(c if c in _JOINERS or category(c) == "Zs" else _spelt(c) for c in whole)


def quoted(text: object, longest: int = 60) -> str:
    """Return a value in double quotes, with even an unusual space spelt out."""
    whole = str(text)
    shown = whole if len(whole) <= longest else whole[:longest] + "..."
    return f'"{"".join(map(_spelt, shown))}"'


def _spelt(char: str) -> str:
    return char if char.isprintable() else ascii(char)[1:-1]


def message(text: str) -> str:
    """Return a stored message on one line, without the folders of the machine that made it."""
    return _FOLDERS.sub("", " ".join(text.split()))


def sentence(text: str) -> str:
    """Return a stored message on one line, ending in a full stop."""
    text = message(text)
    return text if not text or text[-1] in ".!?" else f"{text}."


def capital(text: str) -> str:
    """Return the text with a capital first letter, and the rest unchanged."""
    return text[:1].upper() + text[1:]


def shorten(text: str, limit: int) -> str:
    """Return the text cut to a length. The middle goes, as long names often differ at the end."""
    if len(text) <= limit:
        return text
    return text[: limit // 2] + "…" + text[len(text) - (limit - 1) // 2 :]


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return '1 row' or '1,200 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def datasets_among(n: int, total: int) -> str:
    """Return '3 data sets' if that is all of them, or else '3 of 5 data sets'."""
    return counted(n, "data set") if n == total else f"{n} of {total} data sets"


def listed(items: Iterable[str], most: int | None = 6, word: str = "and") -> str:
    """Return 'a, b and c', or 'a, b and 7 more'."""
    shown = list(items)
    if most is not None and len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def decimal(value: Fraction | float, digits: int = 4) -> str:
    """Return a number with this many decimal places."""
    return f"{float(value):.{digits}f}"


def amount(value: float, digits: int = 10) -> str:
    """Return a cost such as 4,712 or 15.3, to this many significant digits or else whole."""
    places = max(digits - 1 - floor(log10(abs(value) or 1)), 0)
    text = f"{value:z,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def signed(value: Fraction | float, digits: int = 4) -> str:
    """Return a number with its sign, unless it rounds to zero."""
    return f"{float(value):+.{digits}f}" if round(value, digits) else decimal(0, digits)


def p_value(p: float) -> str:
    """Return a p-value as 0.032 or, if it is below 0.001, as 4.1e-05."""
    return f"{p:.1e}" if 0 < p < 0.001 else f"{p:.3f}"


def duration(seconds: float) -> str:
    """Return a time such as '4.2 s' or '3 minutes'."""
    for unit, size in [("days", 86_400), ("hours", 3_600), ("minutes", 60)]:
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.{0 if seconds >= 10 else 1}f} s"


def shell_word(text: str) -> str:
    """Return the text quoted for this system's shell. On Windows, that suits cmd and PowerShell."""
    if platform.system() != "Windows":
        return printable(shlex.quote(text))
    if re.fullmatch(r"[\w./\\:-]+", text):
        return text
    return printable('"' + text.replace('"', '""') + '"')


def inert(value: str) -> str:
    """Return a user's value, with a leading ' if a spreadsheet would run it as a formula.

    Numbers, bare signs and a sign before words, as in +ve, are left as they are.
    """
    starts_one = value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r"))
    return f"'{value}" if starts_one and not _HARMLESS.fullmatch(value.strip()) else value
