"""Which code a user's method runs: the libraries that it comes from, and its local source files."""

import ast
import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from rsclf.support.failures import is_own_file


@dataclass(frozen=True)
class Provenance:
    """What, beyond its parameters, decides what a method predicts."""

    # The version of each installed distribution that it uses.
    libraries: dict[str, str] = field(default_factory=dict)
    # A digest of each local module that it imports, directly or through another.
    sources: dict[str, str] = field(default_factory=dict)
    # A digest of its objects' contents, which parameters need not show: a fitted part, say.
    state: str = ""


def provenance_of(*objects: Any) -> Provenance:
    """Return the provenance of an estimator, of whatever made it, and of its grid's values."""
    stream = io.BytesIO()
    finder = _DefinitionFinder(stream)
    # What cannot be pickled cannot be sent to a worker either, and is reported there.
    with suppress(Exception):
        finder.dump(objects)
    libraries: dict[str, str] = {}
    sources: dict[str, str] = {}
    pending, seen = list(finder.definitions), set(finder.definitions)
    while pending:
        module = pending.pop()
        path = _source_file(module)
        if path is not None and is_own_file(str(path)):
            source = path.read_bytes().replace(b"\r\n", b"\n")
            sources[module] = _digest(source)
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            imported = set(_imports(source, package)) - seen
            pending += imported
            seen |= imported
        elif versions := library_versions(module):
            libraries |= versions
        elif path is None and not _is_part_of_python(module) and module in finder.definitions:
            # Defined in a notebook or at a prompt, so there is no file to read.
            sources[module] = _digest(cloudpickle.dumps(finder.definitions[module]))
    state = _digest(stream.getvalue())
    return Provenance(dict(sorted(libraries.items())), dict(sorted(sources.items())), state)


def library_versions(module: str) -> dict[str, str]:
    """Return the name and version of the installed distribution that a module comes from."""
    top = module.partition(".")[0]
    # Listing every distribution's modules is slow, and most runs need only these two.
    ours = {"rsclf": ["rsclf"], "sklearn": ["scikit-learn"]}
    names = [] if _is_part_of_python(top) else ours.get(top) or _distributions().get(top, [])
    return {name: metadata.version(name) for name in names}


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _is_part_of_python(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


class _DefinitionFinder(pickle.Pickler):
    """A pickler that notes every class and function inside an object, by its module."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.definitions: dict[str, list[Any]] = {}

    def persistent_id(self, value: Any) -> str | None:
        if not isinstance(value, type | FunctionType):
            return None
        self.definitions.setdefault(value.__module__ or "__main__", []).append(value)
        return f"{value.__module__}:{value.__qualname__}"


def _source_file(module: str) -> Path | None:
    """Return a module's file, without importing it or its packages."""
    if module in sys.modules:
        name = getattr(sys.modules[module], "__file__", None)
    else:
        name = spec.origin if (spec := _spec(module)) else None
    return Path(name).resolve() if name and Path(name).is_file() else None


def _spec(module: str) -> ModuleSpec | None:
    package, _, name = module.rpartition(".")
    if not package:
        with suppress(ValueError):
            return find_spec(module)
        return None
    parent = _spec(package)
    folders = list(parent.submodule_search_locations or ()) if parent else []
    return PathFinder.find_spec(name, folders) if folders else None


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Yield every name that may be a module which this source imports, inside functions too."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        nodes = []
    names = [package]
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{origin}.{alias.name}" for alias in node.names]
    for parts in (name.split(".") for name in names if name):
        yield from (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
