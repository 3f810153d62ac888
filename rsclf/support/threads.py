"""Holding BLAS to one thread, so that results do not depend on the number of cores."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def blas_threads(count: int) -> AbstractContextManager[object]:
    """Return a context in which BLAS uses at most this many threads."""
    limit: AbstractContextManager[object] = _blas().limit(limits=count)
    return limit


@contextmanager
def single_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread. Yield the number it had, for the few steps that may use them."""
    threads = max((library.num_threads for library in _blas().lib_controllers), default=1)
    with blas_threads(1):
        yield threads
