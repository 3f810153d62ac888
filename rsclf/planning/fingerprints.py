"""What a result depends on, in a form that can be stored and compared."""

import hashlib
import json
import math
import platform
import re
from collections.abc import Iterable, Mapping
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
_COMPUTING_MODULES = ("rsclf.evaluation.evaluate", "rsclf.methods.method", "rsclf.execution.saved")
# One of rsclf's modules, and the names that are imported from it, which may be modules too.
_IMPORT = re.compile(r"\b(rsclf(?:\.\w+)*)(?: import (\([^)]*\)|.*))?")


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
    return _hash_of_files(_PACKAGE.rglob("*.py"))


@cache
def computing_fingerprint() -> str:
    """Return a hash of the code that computes a result, so that editing a report discards none."""
    return _hash_of_files(computing_files())


def computing_files() -> set[Path]:
    """Return the modules that compute and save a result, with all that they import from rsclf."""
    # This file divides the work into tasks, which can change a result's last bits. The modules
    # that only it imports cannot, so they are not followed.
    found, waiting = {_PACKAGE / "execution" / "estimates.py"}, list(_COMPUTING_MODULES)
    # The catalogue imports an estimator only when it is used, by its public name.
    waiting += [f"rsclf.estimators.{path.stem}" for path in _PACKAGE.glob("estimators/*.py")]
    modules = {_module_name(path): path for path in _PACKAGE.rglob("*.py")}
    del modules["rsclf"]  # It names everything public, and computes nothing.
    while waiting:
        if (path := modules.get(waiting.pop())) and path not in found:
            found.add(path)
            for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
                waiting += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return found


def _module_name(path: Path) -> str:
    parts = path.relative_to(_PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def _hash_of_files(paths: Iterable[Path]) -> str:
    return digest(
        {path.relative_to(_PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    )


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


def computing_software() -> dict[str, Any]:
    """Return the software that every result depends on."""
    software = environment().model_dump(exclude={"source_fingerprint"})
    software["libraries"]["rsclf"] = computing_fingerprint()
    return software
