"""Runs a job's tasks on a Dask cluster.

joblib would send the data with every batch, and Dask drops spare copies of scattered data. A
plugin reaches each worker once, and also those that join or restart later.
"""

import itertools
import uuid
import warnings
from collections.abc import Iterator
from typing import Any

import sklearn
from distributed import WorkerPlugin, as_completed, get_worker

from fewlabel.evaluation.job import Job, Outcome, Task, batch_size, clock
from fewlabel.evaluation.warning_log import recorded_warnings

_EVERYWHERE = ("builtins", "fewlabel", "numpy", "pandas", "scipy", "sklearn")
"""The packages whose kinds of warning every worker can import."""


class _Holder(WorkerPlugin):
    def __init__(self, job: Job) -> None:
        self.job, self.config = job, sklearn.get_config()
        self.filters = [
            rule for rule in warnings.filters if rule[2].__module__.split(".")[0] in _EVERYWHERE
        ]


def on_cluster(client: Any, job: Job, tasks: Iterator[Task], count: int) -> Iterator[list[Outcome]]:
    """Yield batches of outcomes as they finish. Those of a lost worker are done again."""
    name, running = f"fewlabel-{uuid.uuid4().hex}", dict[str, Any]()
    pending: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]
    size, done, sent = 1, 0, 0
    try:
        client.register_plugin(_Holder(job), name=name)
        while done < count:
            # A few more than there are threads keep the workers busy, and the scheduler light.
            room = 2 * max(sum(client.nthreads().values()), 1)
            while len(running) < room and sent < count:
                batch = list(itertools.islice(tasks, max(min(size, (count - sent) // room), 1)))
                future = client.submit(_run, name, _Opaque(batch), key=f"{name}-{sent}")
                pending.add(running.setdefault(future.key, future))
                sent += len(batch)
            for future in pending.next_batch():
                outcomes, seconds = running.pop(future.key).result()
                done += len(outcomes)
                size = batch_size(seconds / len(outcomes), done)
                yield outcomes
    finally:
        if client.status == "running":
            client.cancel(list(running.values()))
            client.unregister_worker_plugin(name)


class _Opaque:
    """Keeps Dask from searching the tasks' tuples for work of its own."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks


def _run(name: str, batch: _Opaque) -> tuple[list[Outcome], float]:
    holder: Any = get_worker().plugins[name]
    start = clock()
    with sklearn.config_context(**holder.config), recorded_warnings(holder.filters):
        return holder.job.run(batch.tasks), clock() - start
