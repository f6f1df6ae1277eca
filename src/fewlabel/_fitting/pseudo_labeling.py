"""The one pseudo-labelling loop: fit, let a rule propose labels, adopt them, refit."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from fewlabel._core.labels import UNLABELED
from fewlabel._core.types import Codes, Rows
from fewlabel._fitting.learner import Refitter


class Teachable(Protocol):
    """A `Refitter`, or a committee of them."""

    def assign(self, rows: Rows, codes: Codes) -> None: ...


Pupil = TypeVar("Pupil", bound=Teachable)


class Rule(ABC, Generic[Pupil]):
    """What sets one pseudo-labelling method apart from another."""

    @abstractmethod
    def propose(self, pupil: Pupil, round_number: int, /) -> tuple[Rows, Codes]:
        """Give the rows whose label should be set or changed in this round, and the labels."""

    def reason_to_stop(self) -> str | None:
        """Name a reason to stop after the labels just proposed, if there is one."""
        return None


class Relabel(Rule[Refitter]):
    """Predict every unlabelled row anew, and propose the labels that changed."""

    def __init__(self, codes: Codes) -> None:
        self._rows = (codes < 0).nonzero()[0]
        self._current = np.full(len(self._rows), UNLABELED, np.int32)

    def propose(self, refitter: Refitter, round_number: int) -> tuple[Rows, Codes]:
        if len(self._rows) == 0:
            return self._rows, self._current
        predicted = refitter.predict(self._rows)
        changed = (predicted != self._current).nonzero()[0]
        self._current = predicted
        return self._rows.take(changed), predicted.take(changed)


class Outcome(NamedTuple):
    """How many rounds the loop made, and why it stopped."""

    n_rounds: int
    reason: str


def pseudo_label(pupil: Pupil, codes: Codes, rule: Rule[Pupil], max_rounds: int) -> Outcome:
    """Run the loop from the given labels. The model ends fitted to every label assigned."""
    given = (codes >= 0).nonzero()[0]
    pupil.assign(given, codes.take(given))

    def play(round_number: int) -> int:
        rows, proposed = rule.propose(pupil, round_number)
        if len(rows):
            pupil.assign(rows, proposed)
        return len(rows)

    outcome = play_rounds(play, max_rounds, rule.reason_to_stop)
    all_given = outcome.n_rounds and len(given) == len(codes)
    return outcome._replace(reason="all_labeled") if all_given else outcome


def play_rounds(
    play: Callable[[int], int],
    max_rounds: int,
    reason_to_stop: Callable[[], str | None] = lambda: None,
) -> Outcome:
    """Play rounds, each of which gives the number of labels that it changed."""
    for round_number in range(1, max_rounds + 1):
        if play(round_number) == 0:
            return Outcome(round_number, "no_change")
        if reason := reason_to_stop():
            return Outcome(round_number, reason)
    return Outcome(max_rounds, "max_iter")
