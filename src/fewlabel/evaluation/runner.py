"""The one runner: fits and measures every classifier on every split, here or on workers."""

import contextlib
import itertools
import math
import threading
import time
import warnings
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from fewlabel._core.labels import Labels
from fewlabel._numerics.jit import compile_seconds
from fewlabel.evaluation.contenders import Contender
from fewlabel.evaluation.feeding import Feed
from fewlabel.evaluation.measures import Measure, Split, Trial
from fewlabel.evaluation.splits import Parts

_WORTH_WORKERS_SECONDS = 4.0
"""Workers take about two seconds to import their libraries."""
_BATCH_SECONDS = 0.5


class Task(NamedTuple):
    """One split, the seed for its classifiers, and its place. Without parts it cannot be made."""

    repeat: int
    fold: int
    parts: Parts | None
    seed: int


class Incident(NamedTuple):
    """An error or a warning, in fitting (`measure` is None) or in measuring."""

    classifier: str
    measure: str | None
    cause: str


class Outcome(NamedTuple):
    """What came of a task. `values` runs through the measures for each classifier in turn."""

    repeat: int
    fold: int
    sizes: tuple[int, int, int, int]
    checksum: int
    values: list[float]
    failures: list[Incident]
    warnings: list[Incident]


@dataclass
class Job:
    """Everything but the splits that is needed to work on one data set."""

    labels: Labels
    contenders: list[Contender]
    feeds: list[Feed]
    measures: dict[str, Measure]
    timed: bool

    def run(self, tasks: Iterable[Task]) -> list[Outcome]:
        """Do some tasks in this process."""
        # Catching warnings changes global state, which only the main thread can do safely.
        main = threading.current_thread() is threading.main_thread()
        with warnings.catch_warnings(record=True) if main else contextlib.nullcontext([]) as caught:
            if main:
                warnings.simplefilter("always", UserWarning, append=True)
            return [self._run(task, caught) for task in tasks]

    def _run(self, task: Task, caught: Any) -> Outcome:
        if task.parts is None:
            missing = [math.nan] * len(self.contenders) * (len(self.measures) + self.timed)
            return Outcome(task.repeat, task.fold, (0, 0, 0, 0), 0, missing, [], [])
        rows, n_labeled, n_train = task.parts
        y = self.labels.codes.take(rows).astype(int)
        n_blank = int(np.count_nonzero(y < 0))
        sizes = (n_labeled, n_train - n_labeled, n_blank, len(rows) - n_train)
        checksum = zlib.crc32(y.data, zlib.crc32(rows.data, n_labeled ^ n_train))
        outcome = Outcome(task.repeat, task.fold, sizes, checksum, [], [], [])
        splits: dict[Feed, Split] = {}
        for contender, feed in zip(self.contenders, self.feeds, strict=True):
            try:
                split = splits.get(feed) or Split(feed.rows(task.parts), y, task.parts, n_blank)
                if self.feeds.count(feed) > 1:
                    splits[feed] = split
                start = _clock()
                model = contender.fit(split, self.labels.classes, task.seed)
                seconds = _clock() - start
            except Exception as error:
                outcome.failures.append(Incident(contender.name, None, _cause(error)))
                outcome.values.extend([math.nan] * (len(self.measures) + self.timed))
            else:
                trial = Trial(model, split, self.labels.classes)
                outcome.values.extend(self._measure(trial, contender.name, outcome.failures))
                outcome.values.extend([max(seconds, 0.0)] * self.timed)
            if caught:
                causes = {_cause(warning.message): None for warning in caught}
                outcome.warnings.extend(Incident(contender.name, None, cause) for cause in causes)
                caught.clear()
        return outcome

    def _measure(self, trial: Trial, classifier: str, failures: list[Incident]) -> Iterator[float]:
        for name, measure in self.measures.items():
            try:
                yield measure(trial)
            except Exception as error:
                failures.append(Incident(classifier, name, _cause(error)))
                yield math.nan


def run(
    work: list[tuple[Job, Iterator[Task], int]], n_jobs: int | None, verbose: bool
) -> list[list[Outcome]]:
    """Do each job's tasks, whose number is given, and return their outcomes in order."""
    left = sum(count for _, _, count in work)
    results = []
    with (
        tqdm(total=left, unit="split", leave=False) if verbose else contextlib.nullcontext() as bar
    ):
        for job, tasks, count in work:
            results.append(outcomes := list[Outcome]())
            for batch in _batches(job, tasks, count, left, n_jobs):
                outcomes += batch
                if bar is not None:
                    bar.update(len(batch))
            left -= count
    return results


def _batches(
    job: Job, tasks: Iterator[Task], count: int, left: int, n_jobs: int | None
) -> Iterator[list[Outcome]]:
    """Work here until it is clear that the `left` tasks are worth starting workers for."""
    workers = joblib.effective_n_jobs(n_jobs)
    size, done = 1, 0
    # A backend that the user chose may be a cluster, with memory that this machine lacks.
    local = type(joblib.parallel.get_active_backend()[0]).__name__ == "LokyBackend"
    while done < count and (workers == 1 or local):
        start = _clock()
        yield (batch := job.run(itertools.islice(tasks, size)))
        each = max(_clock() - start, 1e-6) / len(batch)
        done += len(batch)
        size = max(1, min(int(_BATCH_SECONDS / each), 8 * done))
        if workers > 1 and each * (left - done) > _WORTH_WORKERS_SECONDS:
            break
    if done < count:
        size = min(size, math.ceil((count - done) / workers))
        batches = iter(lambda: list(itertools.islice(tasks, size)), [])
        yield from Parallel(n_jobs, return_as="generator")(map(delayed(job.run), batches))


def _clock() -> float:
    """Seconds that leave out compiling, which happens once and is no part of a method's cost."""
    return time.perf_counter() - compile_seconds()


def _cause(problem: BaseException) -> str:
    return f"{type(problem).__name__}: {problem}"
