"""What every kind of member is given, and what it gives back."""

from typing import Any, NamedTuple, Protocol

from fewlabel._core.types import Array, Floats, Rows


class Scorer(Protocol):
    """A few fitted members that share their work."""

    def scores(self, Z: Any) -> Array:
        """Score the rows of a view, by row, member and class. Zero favours no class."""


class Lesson(NamedTuple):
    """The labels, as rows of a view and their one-hot classes."""

    rows: Rows
    targets: Floats


class Family(NamedTuple):
    """Members just fitted. `left_out` scores each labelled row without its own label."""

    names: list[str]
    view: str
    scorer: Scorer
    left_out: Floats
    prior: float
    """Each member's weight before any label is seen, up to a factor."""
