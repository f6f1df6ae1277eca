"""Self-learning: relabel every unlabelled row until nothing changes."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from fewlabel._core.errors import counted
from fewlabel._core.params import check_integer
from fewlabel._core.types import Codes
from fewlabel._fitting.pseudo_labeling import Outcome, Relabel, play_rounds, pseudo_label
from fewlabel._numerics.partitions import Partitions
from fewlabel.wrappers._base import Wrapper


class SelfLearning(Wrapper):
    """Refit any learner to its own predictions for all unlabelled rows, until they settle.

    Unlike `SelfTraining`, it needs no confidence, and a row's label may change between rounds.

    Parameters
    ----------
    estimator : classifier, default=None
        The learner, which gets `X` as it came. None is `LinearDiscriminantClassifier`.
    max_iter : int, default=100
        The most refits.
    random_state : int, default=None
        Seeds every part of the learner that has no seed of its own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    estimator_ : classifier
        The fitted learner.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted by the final learner.
    n_iter_ : int
        The refits made; 1 if every row had a label.
    termination_condition_ : {"no_change", "all_labeled", "max_iter"}
        Why it stopped. Stopping at `max_iter` also gives a ``ConvergenceWarning``.

    References
    ----------
    McLachlan, G. J. (1975). Iterative reclassification procedure for constructing an
    asymptotically optimal rule of allocation in discriminant analysis. Journal of the American
    Statistical Association, 70, 365-369.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.SelfLearning(fl.LeastSquaresClassifier())
    >>> model.fit(X, ["a", None, None, "b", None, None]).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self, estimator: Any = None, max_iter: int = 100, random_state: Any = None
    ) -> None:
        self.estimator = estimator
        self.max_iter = max_iter
        self.random_state = random_state

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("max_iter", self.max_iter, 1)

    def _fit(self, X: Any, codes: Codes) -> None:
        refitter = self._start(X)
        rule = Relabel(codes)
        outcome, n_changing = pseudo_label(refitter, codes, rule, self.max_iter), 0
        self._finish(refitter)
        if outcome.reason == "max_iter":
            rows, latest = rule.propose(refitter, outcome.n_rounds + 1)
            refitter.codes[rows], n_changing = latest, len(rows)
        self.transduction_ = self.classes_[refitter.codes]
        self._conclude(outcome, n_changing)

    def _fits_by_partition(self, n_classes: int, n_columns: int) -> bool:
        return self._learns_from_moments()

    def _fit_partitioned(self, X: Any, codes: Codes, partitions: Partitions) -> None:
        fit = self._start_partitioned(X, codes, partitions)
        outcome = play_rounds(lambda _: fit.relabel(), self.max_iter)
        self._conclude(outcome, fit.relabel(refit=False) if outcome.reason == "max_iter" else 0)

    def _conclude(self, outcome: Outcome, n_changing: int) -> None:
        n_rounds, reason = outcome
        # A round that changes nothing refits nothing.
        self.n_iter_ = n_rounds - 1 if reason == "no_change" else n_rounds
        settled = reason == "max_iter" and n_changing == 0
        self.termination_condition_ = "no_change" if settled else reason
        if n_changing:
            warnings.warn(
                f"Self-learning stopped at max_iter={self.max_iter} with "
                f"{counted(n_changing, 'label')} still changing. Raise max_iter.",
                ConvergenceWarning,
                stacklevel=4,
            )
