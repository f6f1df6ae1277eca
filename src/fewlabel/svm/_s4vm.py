"""The safe semi-supervised support vector machine."""

import math
from typing import Any

import numpy as np
from scipy.optimize import linprog

from fewlabel._core.params import check_integer, check_number
from fewlabel._core.types import Array, Floats
from fewlabel._fitting.one_against_rest import Machine
from fewlabel._numerics.smo import Dual
from fewlabel._numerics.threads import in_threads
from fewlabel.svm._base import KernelMachines

_MAX_ROUNDS = 200
_SEARCH_TOLERANCE = 1e-2


class S4VM(KernelMachines):
    """Depart from the supervised SVM only where several wide-margin labellings agree on it.

    It searches for many labellings with a wide margin, and then gives the unlabelled rows the
    labels that gain most over the supervised machine, whichever of those is true. A machine fitted
    to these labels predicts new rows. It holds a matrix over all pairs of rows, and refuses more
    than about 18,000. A row's `loss` is its hinge loss, summed over the machines that set each
    class against the rest. Probabilities are a softmax of the outputs, and are not calibrated.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="linear"
        The kernel.
    gamma : float, default=None
        The RBF kernel is ``exp(-gamma * squared distance)``. None is 1 over the mean squared
        distance between rows.
    C : float, default=100.0
        The cost of a labelled row's loss.
    C_unlabeled : float, default=0.1
        The cost of an unlabelled row's loss.
    n_candidates : int, default=100
        The random starts. One labelling in ten is kept.
    risk_weight : float, default=3.0
        How many rows gained are worth one row lost.
    random_state : int, default=None
        Seeds the random labellings.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.

    References
    ----------
    Li, Y.-F. and Zhou, Z.-H. (2011). Towards making unlabeled data never hurt.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.S4VM().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        kernel: str = "linear",
        gamma: float | None = None,
        C: float = 100.0,
        C_unlabeled: float = 0.1,
        n_candidates: int = 100,
        risk_weight: float = 3.0,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.C = C
        self.C_unlabeled = C_unlabeled
        self.n_candidates = n_candidates
        self.risk_weight = risk_weight
        self.random_state = random_state

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("n_candidates", self.n_candidates, 1, 10_000)
        check_number("risk_weight", self.risk_weight, 0)

    def _machine(self, gram: Floats, signs: Floats, seed: list[int]) -> Machine:
        dual, free = Dual(gram), signs == 0
        costs = np.where(free, self.C_unlabeled, self.C)
        votes = dual.classify(signs, costs)
        if free.any():
            labels = np.where(free, np.where(votes > 0, 1.0, -1.0), signs)
            candidates = self._candidates(gram, signs, labels, costs, seed)
            labels[free] = _safest(candidates[:, free], labels[free], self.risk_weight)
            # The outputs only settle which class gets a row that several machines claim, or none.
            votes = labels + np.tanh(dual.classify(labels, costs)) / 2
        return Machine(dual.coefficients, dual.offset, votes, 1, dual.converged)

    def _candidates(
        self, gram: Floats, signs: Floats, supervised: Floats, costs: Floats, seed: list[int]
    ) -> Floats:
        """Give unlike labellings with wide margins."""

        def search(start: int) -> tuple[Floats, float]:
            random = np.random.default_rng([*seed, start])
            chance = 0 if start == 0 else 0.2 if start % 5 == 0 else 0.5
            flipped = (signs == 0) & (random.random(len(signs)) < chance)
            return _settle(gram, signs, np.where(flipped, -supervised, supervised), costs, random)

        found = list(in_threads(search, range(self.n_candidates + 1)))
        labellings, first = np.unique([labels for labels, _ in found], axis=0, return_index=True)
        objectives = np.array([found[place][1] for place in first])
        n_groups = min(max(self.n_candidates // 10, 1), len(labellings))
        groups = _medoid_groups(
            len(signs) - labellings @ labellings.T, n_groups, objectives.argmin()
        )
        best = [np.where(groups == group, objectives, np.inf).argmin() for group in range(n_groups)]
        return labellings[best]


def _settle(
    gram: Floats, signs: Floats, labels: Floats, costs: Floats, random: np.random.Generator
) -> tuple[Floats, float]:
    """Alternate fitting and relabelling. Give the last labelling fitted, and its objective."""
    n, free, lean = len(signs), signs == 0, signs[signs != 0].mean()
    n_top, n_bottom = (max(math.ceil(n * (0.9 + side * lean) / 2), 0) for side in (1, -1))
    dual = Dual(gram, tolerance=_SEARCH_TOLERANCE)
    for round_number in range(_MAX_ROUNDS + 1):
        outputs = dual.classify(labels, costs)
        wanted, order = np.where(outputs > 0, 1.0, -1.0), np.argsort(outputs)
        wanted[order[:n_bottom]], wanted[order[n - n_top :]] = -1, 1
        changing = free & (wanted != labels)
        if not changing.any() or round_number == _MAX_ROUNDS:
            break
        labels = np.where(changing & (random.random(n) >= 0.2), wanted, labels)
    losses = costs @ np.maximum(1 - labels * outputs, 0)
    return labels, float(dual.coefficients @ dual.products / 2 + losses)


def _medoid_groups(distances: Floats, n_groups: int, first: Any) -> Array:
    """Cluster distinct points by k-medoids, from points that are far apart."""
    medoids = [first]
    while len(medoids) < n_groups:
        medoids.append(distances[medoids].min(0).argmax())
    for _ in range(100):
        groups: Array = distances[medoids].argmin(0)
        members = groups == np.arange(n_groups)[:, None]
        before, medoids = medoids, np.where(members, members @ distances, np.inf).argmin(1).tolist()
        if before == medoids:
            break
    return groups


def _safest(candidates: Floats, supervised: Floats, risk_weight: float) -> Floats:
    """Maximise the worst candidate's rows gained less `risk_weight` times its rows lost."""
    gains = np.where(candidates == supervised, -risk_weight, 1.0)
    # Rows on which the candidates say the same need one variable: the share of them to flip.
    kinds, places, counts = np.unique(gains, axis=1, return_inverse=True, return_counts=True)
    rows = np.column_stack([-kinds * counts, np.ones(len(gains))])
    bounds: Any = [(0, 1)] * len(counts) + [(None, None)]
    costs = np.append(np.zeros(len(counts)), -1)
    shares = np.asarray(linprog(costs, rows, np.zeros(len(gains)), bounds=bounds).x)
    flipped = shares[places.ravel()] > 0.5
    return np.where(flipped & ((gains @ flipped).min() > 0), -supervised, supervised)
