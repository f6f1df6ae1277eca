"""Members that can learn from any number of labels: forests and logistic regression."""

from typing import Any, Literal, NamedTuple

import numpy as np

from fewlabel._core.types import Array, Codes, Floats
from fewlabel._numerics.forest import Forest, forest_probabilities, grow_forest
from fewlabel._numerics.logistic import fit_logistic, logistic_scores
from fewlabel._numerics.scores import softmax
from fewlabel.auto._members import Family, Lesson, by_fold

_MAX_CANDIDATES = 32


class Trees(NamedTuple):
    """A forest's probabilities, less the class shares."""

    forest: Forest
    shares: Floats

    def scores(self, Z: Floats) -> Array:
        return (forest_probabilities(self.forest, Z) - self.shares)[:, None]


class Logistic(NamedTuple):
    """Logistic probabilities, less the class shares."""

    center: Floats
    weights: Floats
    offsets: Floats
    shares: Floats

    def scores(self, Z: Any) -> Array:
        scores = logistic_scores(Z, np.arange(Z.shape[0]), self.center, self.weights, self.offsets)
        return (softmax(scores) - self.shares)[:, None]


class Shares(NamedTuple):
    """Scores of zero, which leave the class shares to decide."""

    n_classes: int

    def scores(self, Z: Any) -> Array:
        return np.zeros((Z.shape[0], 1, self.n_classes))


def forest_families(
    Z: Floats, lesson: Lesson, *, kind: Literal["random forest", "extra trees", "bagged trees"]
) -> list[Family]:
    """Grow a forest, and score each row by the trees that did not see it."""
    Z, targets = Z[lesson.rows], lesson.targets
    counts, half = targets.sum(0), min(-(-Z.shape[1] // 2), _MAX_CANDIDATES)
    fit = grow_forest(
        Z,
        lesson.codes,
        len(counts),
        extra=kind == "extra trees",
        n_candidates=half if kind == "bagged trees" else None,
        seed=lesson.seed,
    )
    left_out = fit.out_of_bag - (counts - targets) / (len(Z) - 1)
    return [Family({kind: 1.0}, Trees(fit.forest, counts / len(Z)), left_out[:, None])]


def logistic_families(Z: Any, lesson: Lesson) -> list[Family]:
    """Fit logistic regression, and score each row by a fit without its fold."""
    Z, n_classes = Z[lesson.rows], int(lesson.codes.max()) + 1

    def fit(known: Codes) -> Logistic:
        found = fit_logistic(Z, known, n_classes, tol=1e-3, max_iter=100)
        counts = np.bincount(known[known >= 0], minlength=n_classes)
        return Logistic(found.center, found.weights, found.offsets, counts / counts.sum())

    left_out = by_fold(
        lesson, 5, lambda held: fit(np.where(held, -1, lesson.codes)).scores(Z[held])
    )
    return [Family({"logistic regression": 1.0}, fit(lesson.codes), left_out)]


def share_families(Z: Any, lesson: Lesson) -> list[Family]:
    """The one member for rows that nothing tells apart."""
    scorer = Shares(int(lesson.codes.max()) + 1)
    return [Family({"class shares": 1.0}, scorer, scorer.scores(lesson.rows))]
