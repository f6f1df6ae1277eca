"""What the methods that teach several learners at once share."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fewlabel._core.labels import UNLABELED
from fewlabel._core.types import Array, Codes, Floats, Rows
from fewlabel._fitting.base import is_ours
from fewlabel._fitting.inputs import take_rows
from fewlabel._fitting.learner import Refitter
from fewlabel._fitting.pseudo_labeling import Rule, pseudo_label
from fewlabel.wrappers._base import AroundLearner
from fewlabel.wrappers._outside import class_probabilities, predicted_codes

Maker = Callable[[Any], Refitter]


class Committee:
    """Refitters on the same rows, each with labels of its own, which are a row of `codes`.

    With `bags`, a member starts from only those given labels that its row of them marks.
    """

    def __init__(
        self,
        makers: Sequence[Maker],
        n_rows: int,
        generator: np.random.Generator,
        bags: Array | None = None,
    ) -> None:
        seeds = generator.integers(2**31 - 1, size=len(makers)).tolist()
        self._fresh = [functools.partial(make, seeds[at]) for at, make in enumerate(makers)]
        self._bags = bags
        self.members = [fresh() for fresh in self._fresh]
        self.codes = np.full((len(makers), n_rows), UNLABELED, np.int32)
        self._votes = np.empty_like(self.codes)
        self._stale = set[int]()

    def assign(self, rows: Rows, codes: Codes) -> None:
        """Give these rows these classes: the same for all members, or a row of them for each."""
        if self._bags is not None:
            codes, self._bags = np.where(self._bags, codes, UNLABELED), None
        for at, own in enumerate(self.codes):
            new = codes if codes.ndim == 1 else codes[at]
            changed = own.take(rows) != new
            moved, new = rows.compress(changed), new.compress(changed)
            if len(moved) == 0:
                continue
            own[moved] = new
            if new.min() < 0:  # a refitter cannot forget a label
                self.members[at] = self._fresh[at]()
                moved = (own >= 0).nonzero()[0]
            self.members[at].assign(moved, own.take(moved))
            self._stale.add(at)

    def votes(self) -> Codes:
        """Give each member's prediction for every row."""
        while self._stale:
            at = self._stale.pop()
            self._votes[at] = self.members[at].predict(np.arange(self.codes.shape[1]))
        return self._votes


class Revision(Rule[Committee]):
    """A rule that rewrites each member's labels from the members' votes."""

    def __init__(self, codes: Codes) -> None:
        self.given = codes
        self.labeled, self.unlabeled = (codes >= 0).nonzero()[0], (codes < 0).nonzero()[0]
        self.truth = codes.take(self.labeled)

    @abstractmethod
    def revise(self, votes: Codes, labels: Codes) -> None:
        """Change `labels` in place. Both have a row for each member."""

    def propose(self, committee: Committee, round_number: int) -> tuple[Rows, Codes]:
        labels = committee.codes.copy()
        if len(self.unlabeled):
            self.revise(committee.votes(), labels)
        rows = (labels != committee.codes).any(0).nonzero()[0]
        return rows, labels.take(rows, axis=1)


def bootstrap_bags(codes: Codes, n_members: int, generator: np.random.Generator) -> Array:
    """Mark the labelled rows in each member's bootstrap sample, which lacks no class."""
    truth, members = codes[codes >= 0], np.arange(n_members)[:, None]
    bags = np.zeros((n_members, len(truth)), bool)
    bags[members, generator.integers(len(truth), size=bags.shape)] = True
    # In each class, a row that is in the bag if there is one, and otherwise any.
    order = np.argsort(truth + generator.random(bags.shape) / 2 - bags / 2, axis=1)
    sizes = np.bincount(truth)
    bags[members, order[:, sizes.cumsum() - sizes]] = True
    return bags


def majority(votes: Codes) -> tuple[Array, Array]:
    """Give each column's commonest vote, and its share of those cast; -1 casts none."""
    width, n = votes.max(initial=0) + 2, votes.shape[1]
    cells = votes + 1 + np.arange(n) * width
    counts = np.bincount(cells.ravel(), minlength=n * width).reshape(n, width)
    codes = counts[:, 1:].argmax(1)
    return codes, counts[np.arange(n), codes + 1] / np.maximum(len(votes) - counts[:, 0], 1)


class CommitteeMethod(AroundLearner):
    """A method that answers from several fitted learners: by default, as most of them vote."""

    estimators_: list[Any]

    def _teach(self, committee: Committee, codes: Codes, rule: Rule[Committee], most: int) -> None:
        """Run the loop, and keep the learners."""
        self.n_iter_ = pseudo_label(committee, codes, rule, most).n_rounds
        self.estimators_ = [self._kept(member) for member in committee.members]
        self.n_adopted_ = np.count_nonzero((committee.codes >= 0) & (codes < 0), axis=1)
        if most and codes.min() < 0 and not self.n_adopted_.any():
            self._warn_unused("the learners had nothing to teach each other. Label more rows.")

    def _transduce_by_vote(self, committee: Committee, X: Any, codes: Codes) -> None:
        """Use the votes at hand, and ask for probabilities only where they might tie."""
        predicted, shares = majority(committee.votes())
        if len(split := ((shares <= 0.5) & (codes < 0)).nonzero()[0]):
            predicted[split] = self._predict(take_rows(X, split))
        self._transduce(codes, predicted)

    def _inputs(self, X: Any) -> Iterable[Any]:
        """Give what each learner sees of X."""
        return [X] * len(self.estimators_)

    def _opinions(self, X: Any) -> Iterable[Floats]:
        """Give each learner's probabilities in turn; 0 and 1 if it has none."""
        for learner, rows in zip(self.estimators_, self._inputs(X), strict=True):
            if not hasattr(learner, "predict_proba"):
                yield np.eye(len(self.classes_))[predicted_codes(learner, rows, self.classes_)]
            elif is_ours(learner):
                yield learner.predict_proba(rows)
            else:
                yield class_probabilities(learner, rows, self.classes_)

    def _predict(self, X: Any) -> Codes:
        return np.asarray(self._predict_proba(X).argmax(1), np.int32)

    def _predict_proba(self, X: Any) -> Floats:
        # The mean probabilities count as one more vote, which can only break a tie.
        n, classes = len(self.estimators_), np.arange(len(self.classes_))
        votes = (p / n + (p.argmax(1)[:, None] == classes) for p in self._opinions(X))
        return np.asarray(sum(votes) / (n + 1))
