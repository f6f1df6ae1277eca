"""Prepares a split's rows for a classifier, learning every step from its training rows alone."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from fewlabel._core.errors import InputError
from fewlabel._fitting.base import is_ours
from fewlabel._fitting.inputs import row_range, take_rows
from fewlabel._fitting.nesting import layers
from fewlabel.evaluation.datasets import Dataset
from fewlabel.evaluation.splits import Parts
from fewlabel.tables.learner_input import LearnerInput, Needs, needs_of


class Preprocessing(NamedTuple):
    """Whether to standardise the columns, and whether to keep only their principal components."""

    scale: bool
    pca: bool


@dataclass(eq=False)
class Feed:
    """A data set in the form that some classifiers take. `needs` is None once it is encoded."""

    X: Any
    needs: Needs | None
    preprocessing: Preprocessing

    def rows(self, parts: Parts) -> Any:
        """Give a new copy of a split's rows, in the order of `parts.rows`."""
        X = take_rows(self.X, parts.rows)
        if self.needs is not None:
            X = LearnerInput.learn(row_range(X, 0, parts.n_train), self.needs).convert(X)
        if self.preprocessing.scale:
            X = _scaled(X, parts.n_train)
        if self.preprocessing.pca:
            X = np.asarray(X, float)
            X = PCA(0.99, svd_solver="full").fit(X[: parts.n_train]).transform(X)
        return X


def feeds_for(dataset: Dataset, estimators: list[Any], preprocessing: Preprocessing) -> list[Feed]:
    """Give each estimator (None for a function) a feed. Ours share theirs where they can."""
    if dataset.problem is None:
        _check_preprocessing(dataset.X, preprocessing)
    feeds, computed = [], {}
    shared: dict[Any, Feed] = {}
    for estimator in estimators:
        # Another library's estimator might write to its input, or want the columns' names.
        ours = all(
            is_ours(e) and getattr(e, "predict_fn", None) is getattr(e, "views", None) is None
            for e in layers(estimator)
        )
        if dataset.problem is None:
            feed = Feed(dataset.X, None, preprocessing)
        else:
            needs = Needs() if estimator is None or preprocessing.pca else needs_of(estimator)
            key = "encoded" if needs.form == "encoded" else id(estimator)
            if key not in computed:
                features = dataset.problem.features(estimator, needs)
                computed[key] = features.compute(dataset.problem.table, raw=key != "encoded")
            frame = computed[key]
            plain = (
                key == "encoded"
                and (frame.dtypes == np.float64).all()
                and frame.notna().all(axis=None)
            )
            feed = Feed(frame, None if plain else needs, preprocessing)
            if plain and ours and not needs.abilities.text:
                feed.X = np.ascontiguousarray(frame)
        feeds.append(shared.setdefault((type(feed.X), feed.needs), feed) if ours else feed)
    return feeds


def _check_preprocessing(X: Any, preprocessing: Preprocessing) -> None:
    if preprocessing.pca and hasattr(X, "tocsr"):
        raise InputError(
            "pre_pca=True cannot centre a sparse matrix. Put TruncatedSVD in a Pipeline instead."
        )
    if any(preprocessing) and len(getattr(X, "shape", ())) != 2:
        raise InputError("pre_scale and pre_pca need X to be a matrix or a table. Turn them off.")
    if preprocessing.pca and X.dtype.kind == "f" and np.isnan(X).any():
        raise InputError(
            "pre_pca=True cannot take NaN in a matrix. Pass a table, whose gaps are filled."
        )


def _scaled(X: Any, n_train: int) -> Any:
    if isinstance(X, list):  # texts
        return X
    if not isinstance(X, pd.DataFrame):
        return StandardScaler(with_mean=isinstance(X, np.ndarray)).fit(X[:n_train]).transform(X)
    numbers = X.select_dtypes("number")
    if numbers.empty:
        return X
    scaled = _scaled(numbers.to_numpy(float, na_value=np.nan), n_train)
    X = X.copy()
    X[numbers.columns] = scaled
    return X
