"""Saying in one line what went wrong in someone else's code."""

import inspect
import re
import traceback
from pathlib import Path

from rsclf.support.text import printable

_EXCEPTION_LINE = re.compile(r"[\w.]*(Error|Exception): ")


def describe_exception(error: BaseException) -> str:
    """Return an exception in one line, with the place if it arose in a user's own file."""
    text = printable(" ".join(str(error).split()))
    summary = f"{type(error).__name__}: {text[:400]}" if text else type(error).__name__
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_own_file(frame.filename):
            return f"{summary} ({Path(frame.filename).name}, line {frame.lineno})"
    return summary


def missing_openmp(error: BaseException) -> str | None:
    """Return the fix if an import failed as LightGBM's and XGBoost's do on a plain macOS."""
    if "libomp.dylib" not in str(error):
        return None
    return "On macOS it needs the OpenMP library, libomp. Install that with: brew install libomp"


def describe_warning(warning: Warning | str) -> str:
    """Return a warning's first line, with the cause from the end of any traceback that it holds."""
    first, *rest = str(warning).strip().splitlines() or [""]
    causes = [line for line in rest if _EXCEPTION_LINE.match(line)]
    return printable(" ".join([first[:300].strip(), *(cause[:300] for cause in causes[-1:])]))


def is_own_file(file_name: str) -> bool:
    """Return whether a source file is the user's, and not rsclf's, Python's or a library's."""
    path = Path(file_name)
    ours, python = Path(__file__).parent.parent, Path(inspect.__file__).parent
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    is_source = path.suffix == ".py" and path.is_absolute()
    return is_source and not (installed or path.is_relative_to(ours) or path.is_relative_to(python))
