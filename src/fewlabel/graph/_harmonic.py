"""The harmonic function on a graph."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from fewlabel._core.params import check_flag
from fewlabel._core.types import Array, Codes, Floats
from fewlabel._numerics.conjugate_gradients import Solved
from fewlabel._numerics.propagation import harmonic
from fewlabel.graph._base import GraphClassifier


class HarmonicFunction(GraphClassifier):
    """Give each unlabelled row the mean of its neighbours' class probabilities.

    A probability is the chance that a random walk from the row meets that class's label first. With
    very few labels in a large table, these flatten out: prefer `PoissonLearning` there.

    Parameters
    ----------
    graph : {"self-tuning", "knn", "rbf", "precomputed"}, default="knn"
        "self-tuning" weighs each row's neighbours by their distance relative to its farthest, and
        "knn" gives them all the weight 1. Both join equal rows into one node and make every edge
        two-way. "rbf" joins all pairs, of at most about 9,000 rows. With "precomputed", X holds the
        weights: symmetric in `fit`, and from new rows to the training rows in `predict`.
    n_neighbors : int, default=None
        The neighbours of a row. None is 6, or fewer in a tiny table. A new row gets a weighted mean
        of its neighbours' probabilities.
    gamma : float, default=None
        An "rbf" edge weighs ``exp(-gamma * squared distance)``. None suits the distance to the
        neighbours.
    class_mass_normalization : bool, default=False
        Whether to scale each class's probabilities so that their sum over the unlabelled rows
        follows its number of labels plus one.
    metric : {"euclidean", "cosine"}, default="euclidean"
        How distances are measured. Cosine suits text.
    priors : array-like of shape (n_classes,), default=None
        The classes' shares of the unlabelled rows, in sorted order of the labels, if they are
        known. The probabilities are scaled to have these means.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    label_distributions_ : ndarray of shape (n_rows, n_classes)
        The training rows' probabilities.
    unreached_ : ndarray of shape (n_rows,)
        Which rows no path joins to a label. Their probabilities are nearly equal, and lean toward
        the nearest row that is reached.

    References
    ----------
    Zhu, X., Ghahramani, Z. and Lafferty, J. (2003). Semi-supervised learning using Gaussian fields
    and harmonic functions.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.HarmonicFunction().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _most_neighbours = 6

    def __init__(
        self,
        graph: str = "knn",
        n_neighbors: int | None = None,
        gamma: float | None = None,
        class_mass_normalization: bool = False,
        metric: str = "euclidean",
        priors: Any = None,
    ) -> None:
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.class_mass_normalization = class_mass_normalization
        self.metric = metric
        self.priors = priors

    def _check_params(self) -> None:
        super()._check_params()
        check_flag("class_mass_normalization", self.class_mass_normalization)

    def _spread(self, weights: Any, counts: Floats, components: Array) -> Solved:
        return harmonic(weights, counts)

    def _reweigh(self, values: Floats, codes: Codes, priors: Floats | None) -> None:
        rows = (codes < 0) & ~self.unreached_
        if self.class_mass_normalization and rows.any():
            factors = (np.bincount(codes[codes >= 0]) + 1) / np.maximum(values[rows].sum(0), 1e-100)
            values[rows] = normalize(values[rows] * factors, "l1")
        super()._reweigh(values, codes, priors)
