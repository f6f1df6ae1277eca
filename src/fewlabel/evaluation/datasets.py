"""The data of an experiment, in whatever form it was given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel._core.errors import InputError, listed, shown
from fewlabel._core.labels import Labels
from fewlabel._fitting.inputs import check_finite, check_same_length, indexable
from fewlabel.tables.encoding import Abilities, Encoder
from fewlabel.tables.formula import Formula
from fewlabel.tables.frames import as_frame, is_table
from fewlabel.tables.problem import Problem, check_target, read_labels


@dataclass
class Dataset:
    """Labels with either a `problem`, for a table, or `X`, which goes to classifiers as it is."""

    name: str
    labels: Labels
    X: Any = None
    problem: Problem | None = None

    def contents(self) -> list[Any]:
        """Everything about it that a result depends on."""
        if self.problem is None:
            return [self.name, self.labels.classes.tolist(), self.labels.codes, self.X]
        formula, table = self.problem.formula, self.problem.table
        terms = [formula.terms, sorted(formula.named)]
        return [self.name, self.labels.classes.tolist(), self.labels.codes, table, terms]

    def width(self) -> int:
        """The number of columns once they are all numbers."""
        if self.problem is not None:
            features = self.problem.features().compute(self.problem.table)
            return Encoder.learn(features, Abilities()).encode(features[:1]).shape[1]
        if len(getattr(self.X, "shape", ())) != 2:
            raise InputError("X is not a matrix, so it has no width. Give n_labeled as a count.")
        return int(self.X.shape[1])


def read_datasets(X: Any, y: Any, unlabeled: Any) -> list[Dataset]:
    """Take one data set, or several as two dicts. One formula may serve a dict of tables."""
    if not isinstance(X, Mapping) and not (isinstance(X, str) and isinstance(y, Mapping)):
        return [_read("data", X, y, unlabeled)]
    inputs = dict.fromkeys(y, X) if isinstance(X, str) else X
    if not isinstance(y, Mapping) or set(inputs) != set(y) or not y:
        raise InputError(
            f"X names the data sets [{listed(inputs)}], so y must be a dict with the same keys."
        )
    datasets = []
    for name in inputs:
        try:
            datasets.append(_read(str(name), inputs[name], y[name], unlabeled))
        except InputError as error:
            raise InputError(f"Data set {shown(name)}: {error}") from None
    return datasets


def _read(name: str, X: Any, y: Any, unlabeled: Any) -> Dataset:
    if isinstance(X, str):
        problem = Problem.from_table(X, y, unlabeled)
        return Dataset(name, problem.labels, problem=problem)
    if isinstance(y, str):
        raise InputError(
            f"y is {shown(y)}. Give the formula or the target's name first and then the table, "
            "or a matrix and then its labels."
        )
    labels = read_labels(y, unlabeled)
    X = indexable(X)
    check_same_length(X, len(labels.codes))
    check_target(labels)
    if is_table(X):
        table = as_frame(X)
        columns = list(table.columns)
        formula = Formula("", [[["column", column]] for column in columns], named=columns)
        return Dataset(name, labels, problem=Problem(table, formula, labels, None))
    if isinstance(X, list | tuple) and isinstance(X[0], list | tuple | np.ndarray):
        try:
            X = np.array(X, float)
        except (TypeError, ValueError):  # perhaps lists of words, for a pipeline to read
            return Dataset(name, labels, X)
    if isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.ndim == 2:
        # Gaps are for each classifier to take or refuse.
        check_finite(np.where(gaps, 0, X) if (gaps := np.isnan(X)).any() else X)
    elif hasattr(X, "tocsr"):
        check_finite(X.tocsr())
    return Dataset(name, labels, X)
