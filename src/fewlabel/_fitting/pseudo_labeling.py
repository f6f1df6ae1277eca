"""The one pseudo-labelling loop: fit, let a rule propose labels, adopt them, refit."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from fewlabel._core.types import Codes, Rows
from fewlabel._fitting.learner import Refitter


class Rule(ABC):
    """What sets one pseudo-labelling method apart from another."""

    @abstractmethod
    def propose(self, refitter: Refitter, round_number: int) -> tuple[Rows, Codes]:
        """Give the rows whose label should be set or changed in this round, and the labels."""

    def reason_to_stop(self) -> str | None:
        """Name a reason to stop after the labels just proposed, if there is one."""
        return None


class Outcome(NamedTuple):
    """How many rounds the loop made, and why it stopped."""

    n_rounds: int
    reason: str


def pseudo_label(refitter: Refitter, codes: Codes, rule: Rule, max_rounds: int) -> Outcome:
    """Run the loop from the given labels. The model ends fitted to every label assigned."""
    given = (codes >= 0).nonzero()[0]
    refitter.assign(given, codes.take(given))
    for round_number in range(1, max_rounds + 1):
        rows, proposed = rule.propose(refitter, round_number)
        if len(rows) == 0:
            return Outcome(round_number, "no_change" if len(given) < len(codes) else "all_labeled")
        refitter.assign(rows, proposed)
        if reason := rule.reason_to_stop():
            return Outcome(round_number, reason)
    return Outcome(max_rounds, "max_iter")
