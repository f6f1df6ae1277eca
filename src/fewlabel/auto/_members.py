"""What every kind of member is given, and what it gives back."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from fewlabel._core.types import Array, Codes, Floats, Rows


class Scorer(Protocol):
    """A few fitted members that share their work."""

    def scores(self, Z: Any) -> Array:
        """Score the rows of a view, by row, member and class. Zero favours no class."""


class Lesson(NamedTuple):
    """Some rows of a view with their classes, and a seed. Every class is among them."""

    rows: Rows
    codes: Codes
    seed: int

    @property
    def targets(self) -> Floats:
        """The classes as rows of 0 and 1."""
        return np.equal.outer(self.codes, np.arange(self.codes.max() + 1)).astype(float)


class Family(NamedTuple):
    """Members just fitted. `left_out` scores each row of the lesson without its own label."""

    priors: dict[str, float]
    """Each member's name, and its weight among its kin before any label is seen."""
    scorer: Scorer
    left_out: Floats


def by_fold(lesson: Lesson, n_folds: int, score: Callable[[Array], Array]) -> Floats:
    """Collect `score(held)` over folds, where `held` marks the rows to leave out and score.

    The folds ignore the classes, so that a row's label can't choose the rows that judge it.
    """
    folds = np.random.default_rng(lesson.seed).permutation(len(lesson.rows)) % n_folds
    scores = np.concatenate([score(folds == fold) for fold in np.unique(folds)])
    return scores[np.argsort(np.argsort(folds, kind="stable"))]
