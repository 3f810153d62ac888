"""Which code a user's method runs: the libraries that it comes from, and the user's own modules."""

import hashlib
import pickle
import sys
import uuid
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import joblib

from rsclf.methods.search_space import Space
from rsclf.support.failures import is_own_file


@dataclass(frozen=True)
class Provenance:
    """What, beyond its parameters, decides what a method predicts."""

    # The version of each installed distribution that it uses.
    libraries: dict[str, str] = field(default_factory=dict)
    # If it has code of the user's own, a digest of each module imported from that folder.
    sources: dict[str, str] = field(default_factory=dict)
    # A digest of its objects' contents, which parameters need not show: a fitted part, say.
    state: str = ""


def provenance_of(maker: Any, estimator: Any, grid: Space) -> Provenance:
    """Return the provenance of an estimator, of whatever made it, and of its grid's values."""
    in_grid = [value for values in grid.values() if isinstance(values, list) for value in values]
    parts = [maker, estimator, *estimator.get_params().values(), *in_grid]
    modules, local = set(map(_module_of, parts)), local_modules()
    # What was defined in a notebook or at a prompt has no file to read.
    sources = {
        name: _digest(cloudpickle.dumps([part for part in parts if _module_of(part) == name]))
        for name in modules - set(sys.stdlib_module_names)
        if not hasattr(sys.modules.get(name), "__file__")
    }
    # The modules beside the method's own count too, apart from a script that merely calls rsclf.
    folders = {_import_folder(local[name]) for name in modules & local.keys()}
    folders |= {Path.cwd()} if sources else set()
    for name in local.keys() - ({"__main__"} - modules):
        if _import_folder(local[name]) in folders:
            sources |= _digests_of(local[name])
            modules |= set(map(_module_of, vars(local[name]).values()))
    libraries = {n: v for one in modules - local.keys() for n, v in library_versions(one).items()}
    return Provenance(
        dict(sorted(libraries.items())), dict(sorted(sources.items())), _state(estimator, grid)
    )


def local_modules() -> dict[str, ModuleType]:
    """Return the user's own modules that have been imported, by name."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and name == vars(module).get("__name__")
        and is_own_file(path := str(vars(module).get("__file__")))
        and Path(path).is_file()
    }


def _import_folder(module: ModuleType) -> Path:
    """Return the folder on the path from which a module was imported."""
    path = Path(str(module.__file__))
    return path.parents[
        min(module.__name__.count(".") + (path.stem == "__init__"), len(path.parents) - 1)
    ]


def _digests_of(module: ModuleType) -> dict[str, str]:
    """Return a module's digest or, since a package may import more as it runs, all of its own."""
    path = Path(str(module.__file__))
    files = {module.__name__: path}
    if path.name == "__init__.py":
        for inner in path.parent.rglob("*.py"):
            parts = inner.relative_to(path.parent).with_suffix("").parts
            files[".".join([module.__name__, *parts]).removesuffix(".__init__")] = inner
    return {name: source_digest(file) for name, file in files.items()}


def source_digest(path: Path) -> str:
    """Return a short hash of a source file, whatever its line ends."""
    return _digest(path.read_bytes().replace(b"\r\n", b"\n"))


def library_versions(module: str) -> dict[str, str]:
    """Return the name and version of the installed distribution that a module comes from."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return {}
    # Listing every distribution's modules is slow, and most runs need only these two.
    ours = {"rsclf": ["rsclf"], "sklearn": ["scikit-learn"]}
    return {name: _version(name) for name in ours.get(top) or _distributions().get(top, [])}


_version = cache(metadata.version)
_distributions = cache(metadata.packages_distributions)


def _module_of(value: Any) -> str:
    """Return the name of a module, or of the one that defines a class, function or object."""
    if isinstance(value, ModuleType):
        return value.__name__
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _state(*objects: Any) -> str:
    try:
        return str(joblib.hash(objects))
    except (pickle.PicklingError, AttributeError, TypeError):
        # What cannot be hashed, such as a lambda, must never match a saved result.
        return uuid.uuid4().hex


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
