"""Collects each thread's warnings, which `catch_warnings` alone would mix up."""

import functools
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_lock = threading.Lock()
_settings = ExitStack()
_logs: dict[object, tuple[threading.Thread, list[Warning]]] = {}


@contextmanager
def recorded_warnings(filters: list[Any] | None = None) -> Iterator[list[Warning]]:
    """Give the list that this thread's warnings go to, under the present `filters` or those given.

    The settings are the whole process's, so the first thread in changes them and the last out
    restores them.
    """
    key, log = object(), list[Warning]()
    with _lock:
        if not _logs:
            _settings.enter_context(warnings.catch_warnings())
            if filters is not None:
                warnings.filters = list(filters)
            warnings.simplefilter("always", UserWarning, append=True)
            warnings.showwarning = functools.partial(_route, warnings.showwarning)
        _logs[key] = threading.current_thread(), log
    try:
        yield log
    finally:
        with _lock:
            del _logs[key]
            if not _logs:
                _settings.close()


def _route(show: Callable[..., None], message: Any, *more: Any) -> None:
    logs = dict(list(_logs.values()))
    # A learner's own threads speak for the main one.
    log = logs.get(threading.current_thread(), logs.get(threading.main_thread()))
    if log is None:
        show(message, *more)
    else:
        log.append(message)
