"""The work on one data set: fitting and measuring every classifier on a split."""

import math
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewlabel._core.labels import Labels
from fewlabel._numerics.jit import compile_seconds
from fewlabel.evaluation.contenders import Contender
from fewlabel.evaluation.feeding import Feed
from fewlabel.evaluation.measures import Measure, Split, Trial
from fewlabel.evaluation.splits import Parts
from fewlabel.evaluation.warning_log import recorded_warnings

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
        with recorded_warnings() as caught:
            return [self._run(task, caught) for task in tasks]

    def checksum(self, task: Task) -> int:
        """Identify a task's rows and their labels."""
        if task.parts is None:
            return 0
        rows, n_labeled, n_train = task.parts
        y = self.labels.codes.take(rows).astype(int)
        return zlib.crc32(y.data, zlib.crc32(rows.data, n_labeled ^ n_train))

    def _run(self, task: Task, caught: list[Warning]) -> Outcome:
        if task.parts is None:
            missing = [math.nan] * len(self.contenders) * (len(self.measures) + self.timed)
            return Outcome(task.repeat, task.fold, (0, 0, 0, 0), 0, missing, [], [])
        rows, n_labeled, n_train = task.parts
        y = self.labels.codes.take(rows).astype(int)
        n_blank = int(np.count_nonzero(y < 0))
        sizes = (n_labeled, n_train - n_labeled, n_blank, len(rows) - n_train)
        outcome = Outcome(task.repeat, task.fold, sizes, self.checksum(task), [], [], [])
        splits: dict[Feed, Split] = {}
        for contender, feed in zip(self.contenders, self.feeds, strict=True):
            try:
                split = splits.get(feed) or Split(feed.rows(task.parts), y, task.parts, n_blank)
                if self.feeds.count(feed) > 1:
                    splits[feed] = split
                start = clock()
                model = contender.fit(split, self.labels.classes, task.seed)
                seconds = clock() - start
            except Exception as error:
                outcome.failures.append(Incident(contender.name, None, _cause(error)))
                outcome.values.extend([math.nan] * (len(self.measures) + self.timed))
            else:
                trial = Trial(model, split, self.labels.classes)
                outcome.values.extend(self._measure(trial, contender.name, outcome.failures))
                outcome.values.extend([max(seconds, 0.0)] * self.timed)
            if caught:
                causes = {_cause(warning): None for warning in caught}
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


def batch_size(seconds_each: float, n_done: int) -> int:
    """Give enough tasks to be worth sending, but not many more than have been timed."""
    return max(1, min(int(_BATCH_SECONDS / max(seconds_each, 1e-6)), 8 * n_done))


def clock() -> float:
    """Seconds that leave out compiling, which happens once and is no part of a method's cost."""
    return time.perf_counter() - compile_seconds()


def _cause(problem: BaseException) -> str:
    return f"{type(problem).__name__}: {problem}"
