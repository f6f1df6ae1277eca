"""The command's connection to a cluster."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import distributed

from fewlabel._core.errors import InputError, shown

_LOOPBACK = "127.0.0.1"
_PATIENCE_SECONDS = 10
_Client: Any = distributed.Client


@contextmanager
def connected(address: str | None, n_workers: int | None = None) -> Iterator[Any]:
    """Give a client of the scheduler at `address`, or of a new cluster on this machine."""
    client = _local(n_workers) if address is None else _remote(address)
    with client:
        try:
            yield client
        except KeyboardInterrupt:
            logging.getLogger("asyncio").disabled = True  # it would list the abandoned waits
            raise
        except distributed.KilledWorker:
            raise InputError(
                "Workers keep dying on the same piece of work, most likely for want of memory. "
                "Give each more, or write the Parquet files with smaller row groups."
            ) from None


def _local(n_workers: int | None) -> Any:
    # Workers inherit this. If Ctrl-C killed them, the client could wait for them for ever.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        # Whoever reaches a cluster's ports can run code on it, so ours stay on loopback.
        return _Client(
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            n_workers=n_workers,
            threads_per_worker=1,
            silence_logs=logging.CRITICAL,
        )
    finally:
        signal.signal(signal.SIGINT, handler)


def _remote(address: str) -> Any:
    try:
        return _Client(address, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {shown(address)} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None
