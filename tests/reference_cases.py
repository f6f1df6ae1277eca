"""Reads the values computed in R, and compares fitted models with them."""

import functools
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin

import fewlabel as fl

FOLDER = Path(__file__).parent / "reference"


class UnbiasedGaussianNB(ClassifierMixin, BaseEstimator):
    """Naive Bayes with the divisor n - 1 and no smoothing, as some cases use."""

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.priors_ = counts / len(y)
        self.means_ = np.array([X[y == c].mean(0) for c in self.classes_])
        self.deviations_ = np.array([X[y == c].std(0, ddof=1) for c in self.classes_])
        return self

    def predict_proba(self, X):
        densities = norm.logpdf(X[:, None], self.means_, self.deviations_).sum(2)
        return softmax(densities + np.log(self.priors_), 1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(1)]


def cases(*names):
    """Parametrise a test's `case` over the cases in these files. `case["name"]` is the file's."""
    found = [
        {**case, "name": name}
        for name in names
        for case in json.loads((FOLDER / "cases" / f"{name}.json").read_text())
    ]
    return pytest.mark.parametrize("case", found, ids=[case["id"] for case in found])


@functools.cache
def data(name):
    """A table's parts: X_ and y_ for labeled, unlabeled and test, and X, y with blanks to fit."""
    table = pd.read_csv(FOLDER / "data" / f"{name}.csv")
    X = np.ascontiguousarray(table.drop(columns=["label", "role"]), float)
    y, role = table["label"].to_numpy(object), table["role"].to_numpy(object)
    parts = {}
    for part in ("labeled", "unlabeled", "test"):
        parts[f"X_{part}"], parts[f"y_{part}"] = X[role == part], y[role == part]
    train = role != "test"
    hidden = role[train] == "unlabeled"
    return SimpleNamespace(X=X[train], y=np.where(hidden, None, y[train]), hidden=hidden, **parts)


def build(name, params):
    params = dict(params)
    if "estimator" in params:
        params["estimator"] = build(params["estimator"]["class"], params["estimator"]["params"])
    return (UnbiasedGaussianNB if name == "UnbiasedGaussianNB" else getattr(fl, name))(**params)


def fitted(case):
    parts = data(case["data"])
    return build(case["name"], case["params"]).fit(parts.X, parts.y), parts


def assert_close(ours, case, key):
    tolerance = case["tolerance"]
    expected = np.asarray(case["expected"][key], float)
    np.testing.assert_allclose(ours, expected, rtol=tolerance, atol=tolerance, err_msg=key)


def assert_common_entries(model, parts, case):
    """Compare every entry that means the same for all classifiers."""
    X, y = parts.X_test, parts.y_test
    assert model.classes_.tolist() == case["classes"]
    assert model.predict(X).tolist() == case["expected"]["test_predictions"]
    learner = getattr(model, "estimator_", model)
    entries = {
        "test_error": lambda: 1 - model.score(X, y),
        "test_decision": lambda: model.decision_function(X),
        "test_proba": lambda: model.predict_proba(X),
        "test_loss": lambda: model.loss(X, y),
        "coef": lambda: model.coef_,
        "intercept": lambda: model.intercept_,
        "priors": lambda: learner.priors_,
        "means": lambda: learner.means_,
    }
    for key in entries.keys() & case["expected"].keys():
        assert_close(entries[key](), case, key)
