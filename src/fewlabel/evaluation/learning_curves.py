"""Learning curves over the number of unlabelled rows, or over the labelled fraction."""

import dataclasses
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError
from fewlabel._core.params import check_choice, check_flag, check_integer, check_number
from fewlabel.evaluation.datasets import Dataset
from fewlabel.evaluation.experiment import Plan, conduct, labeled_count
from fewlabel.evaluation.job import Task
from fewlabel.evaluation.nested_splits import (
    Curve,
    MoreLabeled,
    MoreUnlabeled,
    MoreUnlabeledWithReplacement,
)
from fewlabel.evaluation.results import TABLES, Result


def learning_curve(
    X: Any,
    y: Any,
    classifiers: Any,
    *,
    vary: str = "unlabeled",
    sizes: Any = None,
    measures: Any = ("error",),
    repeats: int = 100,
    n_labeled: int | str | None = None,
    n_min: int = 1,
    test_size: float | None = None,
    with_replacement: bool = False,
    pre_scale: bool = False,
    pre_pca: bool = False,
    time: bool = True,
    unlabeled: Any = "auto",
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Result:
    """Measure classifiers as unlabelled rows are added, or as more rows keep their label.

    Within a repeat the growing sets are nested, and all classifiers get the same splits. Rows
    whose label is really blank are never tested, and are the first to be used as unlabelled.

    Parameters
    ----------
    X, y : matrix and labels, formula and table, or two dicts of these by data set name
        The data, as in `cross_validate`.
    classifiers : dict of estimators or functions, by name
        As in `cross_validate`.
    vary : {"unlabeled", "fraction"}, default="unlabeled"
        What grows: the unlabelled rows beside one labelled set, or the share of the training
        rows' labels that is kept.
    sizes : list of numbers, default=None
        Counts of unlabelled rows, or shares of the labels, which are rounded up. A size for which
        a data set has too few rows gets missing values. None takes those that fit of 2, 4, ...,
        256 (with real blanks, eight sizes that end at their number), or of 0.1, 0.2, ..., 0.9.
    measures : list of names, or dict of names or functions, default=("error",)
        As in `cross_validate`.
    repeats : int, default=100
        How many times to draw the rows.
    n_labeled : int or {"enough", "d", "2d", "all"}, default=None
        With ``vary="unlabeled"``, the labelled rows, as in `cross_validate`.
    n_min : int, default=1
        The fewest labelled rows of each class.
    test_size : int or float, default=None
        A count, or a share of the rows that have a label, to test on at every size. None tests
        on the rows not trained on, or with ``vary="fraction"`` on those whose label is hidden.
        It means 0.2 if all labels are kept, and 1,000 with replacement.
    with_replacement : bool, default=False
        With ``vary="unlabeled"``, whether to draw unlabelled and test rows from all rows, with
        replacement. Any size then fits, and a test row may be one that was trained on.
    pre_scale : bool, default=False
        Whether to standardise the columns by each split's training rows.
    pre_pca : bool, default=False
        Whether to keep the components with 99% of the variance of each split's training rows.
    time : bool, default=True
        Whether to add the measure "time": seconds spent fitting.
    unlabeled : label or None, default="auto"
        A value that marks unlabelled rows, beside blanks. "auto" asks if -1 might be one.
    n_jobs : int, default=None
        Workers, as in joblib. They start only if several seconds of work remain.
    random_state : int, default=None
        Seeds the splits, and estimators that have no seed. Results don't depend on `n_jobs`.
    verbose : bool, default=False
        Whether to show a progress bar on standard error.
    checkpoint : str or path, default=None
        A file that keeps each finished split. After an interruption, the same call goes on from
        there. A file from another experiment is refused.

    Returns
    -------
    Result
        Every value measured. Its tables have the size in a column `n_unlabeled` or `fraction`.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X, y = fl.datasets.make_two_gaussians(1000, n_features=5, random_state=0)
    >>> result = fl.learning_curve(
    ...     X, y, {"Self": fl.SelfLearning()}, sizes=[0, 500], time=False, random_state=0
    ... )
    >>> without, with_500 = result.summary()["mean"]
    >>> with_500 < without / 2
    True
    """
    by_count = check_choice("vary", vary, ["unlabeled", "fraction"]) == "unlabeled"
    repeats, n_min = check_integer("repeats", repeats, 1), check_integer("n_min", n_min, 0)
    replace = check_flag("with_replacement", with_replacement)
    if not by_count and (replace or n_labeled is not None):
        raise InputError(
            f"{'with_replacement' if replace else 'n_labeled'} has no meaning with "
            'vary="fraction", which hides a share of the same rows\' labels. Leave it out.'
        )
    given = None if sizes is None else _read_sizes(sizes, by_count)
    studies: dict[str, _Study] = {}

    def plan_for(dataset: Dataset, seed: int) -> Plan:
        curve: Curve
        if by_count:
            kind = MoreUnlabeledWithReplacement if replace else MoreUnlabeled
            curve = kind(dataset.labels, n_min, test_size, labeled_count(dataset, n_labeled, n_min))
        else:
            curve = MoreLabeled(dataset.labels, n_min, test_size)
        chosen = given or [size for size in curve.default_sizes() if curve.fits(size)]
        if not any(map(curve.fits, chosen)):
            raise InputError(f"None of the sizes fits. {curve.limits()}")
        studies[dataset.name] = study = _Study(curve, chosen, repeats, seed)
        return Plan(str(curve), study.tasks(), repeats * len(chosen))

    result = conduct(
        X,
        y,
        classifiers,
        plan_for,
        {
            "vary": vary,
            "sizes": given,
            "repeats": repeats,
            "n_labeled": n_labeled,
            "n_min": n_min,
            "test_size": test_size,
            "with_replacement": replace,
        },
        measures=measures,
        pre_scale=pre_scale,
        pre_pca=pre_pca,
        time=time,
        unlabeled=unlabeled,
        n_jobs=n_jobs,
        random_state=random_state,
        verbose=verbose,
        checkpoint=checkpoint,
    )
    return _by_size(result, "n_unlabeled" if by_count else "fraction", studies)


class _Study(NamedTuple):
    curve: Curve
    sizes: list[Any]
    repeats: int
    seed: int

    def tasks(self) -> Iterator[Task]:
        """Yield a task for each repeat and size, whose `fold` is the size's place."""
        fitting = [size for size in self.sizes if self.curve.fits(size)]
        for repeat in range(self.repeats):
            generator = np.random.default_rng([self.seed, repeat])
            # One seed for all sizes, so that only the rows change along a curve.
            seed = int(generator.integers(2**31 - 1))
            splits = self.curve.split(fitting, generator)
            for place, size in enumerate(self.sizes):
                yield Task(repeat, place, next(splits) if size in fitting else None, seed)

    def checksums(self) -> list[int]:
        """Name each repeat's draw, by which joining knows it again at other sizes."""
        start = zlib.crc32(self.curve.codes.tobytes())
        return [zlib.crc32(f"{self.seed} {r}".encode(), start) for r in range(self.repeats)]


def _read_sizes(sizes: Any, by_count: bool) -> list[Any]:
    values = list(sizes) if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
    if not values:
        raise InputError("sizes is empty. Give at least one size, or leave it out.")
    if by_count:
        return sorted({check_integer("sizes", size, 0) for size in values})
    # Rounding makes np.arange's 0.30000000000000004 the 0.3 of another curve.
    return sorted({round(check_number("sizes", size, 0, 1), 12) for size in values})


def _by_size(result: Result, along: str, studies: dict[str, _Study]) -> Result:
    """Put the sizes in a column of their own, in place of the folds that stood for them."""

    def looked_up(table: pd.DataFrame, column: str, lists: dict[str, list[Any]]) -> Any:
        values = np.zeros(len(table), np.array(next(iter(lists.values()))).dtype)
        for name, rows in table.groupby("dataset").indices.items():
            values[rows] = np.take(lists[str(name)], table[column].to_numpy()[rows])
        return values

    sizes = {name: study.sizes for name, study in studies.items()}
    tables = {}
    for name in TABLES:
        old = getattr(result, name)
        tables[name] = old.drop(columns=along, errors="ignore").assign(fold=0)
        tables[name].insert(3, along, looked_up(old, "fold", sizes))
    splits = tables["splits"]
    draws = {name: study.checksums() for name, study in studies.items()}
    splits["checksum"] = looked_up(splits, "repeat", draws)
    splits["n_known"] = splits["dataset"].map({n: s.curve.n_known for n, s in studies.items()})
    return dataclasses.replace(result, along=along, **tables)
