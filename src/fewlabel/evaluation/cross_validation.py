"""Cross-validation for semi-supervised classifiers."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from fewlabel._core.errors import InputError
from fewlabel._core.params import check_choice, check_integer, check_number
from fewlabel._core.types import Codes
from fewlabel.evaluation.datasets import Dataset
from fewlabel.evaluation.experiment import Plan, conduct, labeled_count
from fewlabel.evaluation.job import Task
from fewlabel.evaluation.results import Result
from fewlabel.evaluation.splits import LeaveOutLabeled, LeaveOutTest

Design = LeaveOutTest | LeaveOutLabeled


def cross_validate(
    X: Any,
    y: Any,
    classifiers: Any,
    *,
    measures: Any = ("error",),
    k: int = 10,
    repeats: int = 1,
    leaveout: str = "test",
    n_labeled: int | str | None = None,
    prop_unlabeled: float = 0.5,
    n_min: int = 1,
    pre_scale: bool = False,
    pre_pca: bool = False,
    time: bool = True,
    unlabeled: Any = "auto",
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Result:
    """Compare classifiers on the same splits into labelled, unlabelled and test rows.

    Rows whose label is really blank are always unlabelled and never tested. Classifiers and
    measures see the classes numbered from 0 in sorted order.

    Parameters
    ----------
    X, y : matrix and labels, formula and table, or two dicts of these by data set name
        The data. A table may be a path. Its columns are encoded anew in each split.
    classifiers : dict of estimators or functions, by name
        A semi-supervised estimator (ours, scikit-learn's, or one in `SemiSupervised`; also in a
        pipeline or a search) gets labelled and unlabelled rows, any other the labelled rows. A
        function is called as ``f(X, y, X_u, y_u)`` and returns a fitted model.
    measures : list of names, or dict of names or functions, default=("error",)
        "accuracy", "error", "loss_test", "loss_labeled", "loss_train", a scikit-learn scorer, or
        ``f(model, split)``. A split has `X_labeled`, `y_labeled`, `X_unlabeled`, `y_unlabeled`,
        `X_test` and `y_test`.
    k : int, default=10
        The splits in each repeat.
    repeats : int, default=1
        How many times to draw the `k` splits.
    leaveout : {"test", "labeled"}, default="test"
        Which part is disjoint within a repeat. With "test", every row is tested exactly once.
    n_labeled : int or {"enough", "d", "2d", "all"}, default=None
        The labelled rows in a split. For d columns the words mean max(d + 5, 20), d + 1, 2d, and
        all that are not tested. None is "all" if `y` has blanks, else 10. All but a count are
        raised to what `n_min` needs.
    prop_unlabeled : float, default=0.5
        With ``leaveout="labeled"``, the share of the other rows, rounded up, that is unlabelled.
    n_min : int, default=1
        The fewest labelled rows of each class.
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
        Every value measured. A classifier that fails on a split has missing values there, and
        its cause is in `failures`.

    Examples
    --------
    >>> import fewlabel as fl
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> learner = fl.LinearDiscriminantClassifier()
    >>> classifiers = {"LDA": learner, "Self": fl.SelfLearning(learner)}
    >>> result = fl.cross_validate(X, y, classifiers, repeats=5, time=False, random_state=0)
    >>> result.results.shape
    (100, 6)
    >>> supervised, self_taught = result.summary()["mean"]
    >>> self_taught < supervised
    True
    """
    k, repeats = check_integer("k", k, 2), check_integer("repeats", repeats, 1)
    check_choice("leaveout", leaveout, ["test", "labeled"])
    check_number("prop_unlabeled", prop_unlabeled, 0, 1)
    check_integer("n_min", n_min, 0)

    def plan_for(dataset: Dataset, seed: int) -> Plan:
        design = _design(dataset, leaveout, k, n_labeled, n_min, prop_unlabeled)
        return Plan(str(design), _tasks(design, dataset.labels.codes, repeats, seed), k * repeats)

    return conduct(
        X,
        y,
        classifiers,
        plan_for,
        {
            "k": k,
            "repeats": repeats,
            "leaveout": leaveout,
            "n_labeled": n_labeled,
            "prop_unlabeled": prop_unlabeled,
            "n_min": n_min,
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


def _design(
    dataset: Dataset, leaveout: str, k: int, n_labeled: Any, n_min: int, prop_unlabeled: float
) -> Design:
    count = labeled_count(dataset, n_labeled, n_min)
    design: Design
    if leaveout == "test":
        design = LeaveOutTest(k, count, n_min)
    elif count is None:
        raise InputError(
            'leaveout="labeled" cannot keep all labels in each of its disjoint sets. '
            "Give n_labeled as a count."
        )
    else:
        design = LeaveOutLabeled(k, count, n_min, prop_unlabeled)
    design.check(dataset.labels)
    return design


def _tasks(design: Design, codes: Codes, repeats: int, seed: int) -> Iterator[Task]:
    for repeat in range(repeats):
        generator = np.random.default_rng([seed, repeat])
        seeds = generator.integers(2**31 - 1, size=design.k).tolist()
        for fold, parts in enumerate(design.split(codes, generator)):
            yield Task(repeat, fold, parts, seeds[fold])
