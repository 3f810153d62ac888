"""Holding libraries to one thread: BLAS for repeatable results, and OpenMP for speed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# On a table with fewer values, OpenMP's threads spend longer waiting than working.
_VALUES_WORTH_THREADS = 1_000_000


@cache
def _libraries(api: str) -> Any:
    return ThreadpoolController().select(user_api=api)


def blas_threads(count: int) -> AbstractContextManager[object]:
    """Return a context in which BLAS uses at most this many threads."""
    limit: AbstractContextManager[object] = _libraries("blas").limit(limits=count)
    return limit


@contextmanager
def single_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread. Yield the number it had, for the few steps that may use them."""
    threads = max(
        (library.num_threads for library in _libraries("blas").lib_controllers), default=1
    )
    with blas_threads(1):
        yield threads


def openmp_threads_for(n_values: int) -> AbstractContextManager[object]:
    """Return a context in which OpenMP uses one thread, unless the table is large."""
    if n_values >= _VALUES_WORTH_THREADS:
        return nullcontext()
    limit: AbstractContextManager[object] = _libraries("openmp").limit(limits=1)
    return limit
