"""Turning names, numbers and lists into plain text."""

import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction

from rsclf.runs.records import DatasetRecord

METRICS = {"accuracy": "accuracy", "balanced-accuracy": "balanced accuracy", "macro-f1": "macro F1"}

# The folders of an absolute path, but not those of a URL.
_FOLDERS = re.compile(r"""(?<![^\s"'(=])(?:/|[A-Za-z]:\\)(?:[^\s/\\"']+[/\\])+""")
_JOINERS = "\u200c\u200d"  # Part of ordinary spelling in Persian and the Indic scripts.


def visible(text: str) -> str:
    """Spell out the characters that would move a cursor, break a line or reorder text."""
    if text.isprintable():
        return text
    return "".join(
        char
        if char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"
        else char.encode("unicode_escape").decode()
        for char in text
    )


def message(text: str) -> str:
    """A stored message on one line, without the folders of the machine that made it."""
    return _FOLDERS.sub("", " ".join(text.split()))


def sentence(text: str) -> str:
    text = message(text)
    return text if not text or text[-1] in ".!?" else f"{text}."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def shorten(text: str, limit: int) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    if len(text) <= limit:
        return text
    return text[: limit // 2] + "…" + text[len(text) - (limit - 1) // 2 :]


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def datasets_among(n: int, total: int) -> str:
    return count(n, "data set") if n == total else f"{n} of {total} data sets"


def listing(names: Iterable[str], most: int | None = None, word: str = "and") -> str:
    items = list(names)
    if most is not None and len(items) > most + 1:
        items[most:] = [f"{len(items) - most} more"]
    return f" {word} ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def decimal(value: Fraction | float, digits: int = 4) -> str:
    return f"{float(value):.{digits}f}"


def signed(value: Fraction | float, digits: int = 4) -> str:
    """What rounds to zero has no sign."""
    return f"{float(value):+.{digits}f}" if round(value, digits) else decimal(0, digits)


def p_value(p: float) -> str:
    return f"{p:.1e}" if 0 < p < 0.001 else f"{p:.3f}"


def seconds(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"


def protocol(record: DatasetRecord) -> str:
    repeats = count(record.repeats, "repeat")
    if record.split_kind == "subsample":
        draws = f"{count(record.repeats, 'random draw')} of {record.mean_train_rows:,.0f} rows"
        return f"{draws} for training, and the same {record.mean_test_rows:,.0f} for testing"
    if record.split_kind == "holdout":
        return count(record.repeats, "hold-out split")
    if record.split_kind == "fixed":
        if record.repeats * record.folds == 1:
            return "a fixed training and test split"
        return f"the given splits, {repeats} of {count(record.folds, 'fold')}"
    return f"{repeats} of {record.split_kind} {record.folds}-fold cross-validation"
