"""What a result depends on, in a form that can be stored and compared."""

import hashlib
import json
import math
import platform
import re
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info

from rsclf.runs.records import Environment

_CORE_LIBRARIES = ("rsclf", "numpy", "scipy", "scikit-learn", "pandas")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_PACKAGE = Path(__file__).parent.parent


def plain(value: Any) -> Any:
    """Return the value as JSON can hold it. An object is described, the same way in every run."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if hasattr(value, "get_params") and not isinstance(value, type):
        return {"class": type(value).__name__, **plain(value.get_params(deep=False))}
    return _ADDRESS.sub("", repr(value))


def digest(value: Any) -> str:
    """Return a hash of any value that ``plain`` can describe."""
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()


def frame_fingerprint(frame: Any) -> str:
    """Return a hash of a data frame's columns, types and values."""
    cells = pd.util.hash_pandas_object(frame.astype("str"), index=False).to_numpy()
    return digest([frame.dtypes.astype("str").to_dict(), hashlib.sha256(cells).hexdigest()])


@cache
def source_fingerprint() -> str:
    """Return a hash of all of rsclf's source."""
    paths = _PACKAGE.rglob("*.py")
    return digest({one.relative_to(_PACKAGE).as_posix(): one.read_text("utf-8") for one in paths})


@cache
def core_versions() -> dict[str, str]:
    """Return the versions of rsclf and of the libraries that every result depends on."""
    return {name: metadata.version(name) for name in _CORE_LIBRARIES}


@cache
def blas_builds() -> list[str]:
    """Return the BLAS libraries of NumPy and SciPy, and not those of other libraries."""
    builds = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    bundled = [pool for pool in builds if re.search(r"(numpy|scipy)\W+(dy)?libs", pool["filepath"])]
    keys = ("internal_api", "version", "architecture")
    return sorted({" ".join(str(p[key]) for key in keys if p.get(key)) for p in bundled or builds})


def environment(libraries: Mapping[str, str] | None = None) -> Environment:
    """Return the software of this run, with the versions of any further libraries."""
    return Environment(
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        libraries={**core_versions(), **(libraries or {})},
        blas=blas_builds(),
        source_fingerprint=source_fingerprint(),
    )
