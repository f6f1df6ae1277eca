"""Members that learn from the labelled rows alone: forests and logistic regression."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Codes, Floats
from fewlabel._numerics.forest import Forest, forest_probabilities, grow_forest
from fewlabel._numerics.logistic import fit_logistic
from fewlabel._numerics.scores import softmax
from fewlabel.auto._members import Family

_FOLDS = 5
_PRIOR = 8.0


class Trees(NamedTuple):
    """A forest's probabilities, less the class shares."""

    forest: Forest
    shares: Floats

    def scores(self, Z: Floats) -> Array:
        return (forest_probabilities(self.forest, Z) - self.shares)[:, None]


class Logistic(NamedTuple):
    """Logistic probabilities, less the class shares."""

    weights: Floats
    offsets: Floats
    shares: Floats

    def scores(self, Z: Floats) -> Array:
        return (softmax(Z @ self.weights.T + self.offsets) - self.shares)[:, None]


def forest_family(view: str, Z: Floats, codes: Codes, seed: int, *, extra: bool) -> Family:
    """Grow a forest, and score each row by the trees that did not see it."""
    counts = np.bincount(codes)
    fit = grow_forest(Z, codes, len(counts), extra=extra, seed=seed)
    others = (counts - np.eye(len(counts))[codes]) / (len(codes) - 1)
    name, trees = (
        "extra trees" if extra else "random forest",
        Trees(fit.forest, counts / len(codes)),
    )
    return Family([name], view, trees, (fit.out_of_bag - others)[:, None], _PRIOR)


def logistic_family(view: str, Z: Floats, codes: Codes, seed: int) -> Family:
    """Fit logistic regression, and score each row by a fit without its fold."""
    n_classes = int(codes.max()) + 1

    def fit(known: Codes) -> Logistic:
        found = fit_logistic(Z, known, n_classes, tol=1e-4, max_iter=100)
        counts = np.bincount(known[known >= 0], minlength=n_classes)
        offsets = found.offsets - found.weights @ found.center
        return Logistic(found.weights, offsets, counts / counts.sum())

    folds = np.random.default_rng(seed).permutation(len(codes)) % _FOLDS
    left_out = np.empty((len(codes), 1, n_classes))
    for fold in np.unique(folds):
        held = folds == fold
        left_out[held] = fit(np.where(held, -1, codes)).scores(Z[held])
    return Family(["logistic regression"], view, fit(codes), left_out, _PRIOR)
