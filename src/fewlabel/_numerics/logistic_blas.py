"""Holds BLAS to one thread, since its sums depend on how many it uses."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users = 0
_counts: list[int] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first thread in sets it and the last lifts it."""
    global _users
    with _lock:
        if _users == 0:
            _counts[:] = [library.get_num_threads() for library in _libraries()]
            for library in _libraries():
                library.set_num_threads(1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                for library, count in zip(_libraries(), _counts, strict=True):
                    library.set_num_threads(count)


@functools.cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas").lib_controllers
