"""The splits of learning curves. A repeat is one draw of the rows, cut at each size in turn.

A draw does not depend on the sizes, so curves with one seed and different sizes can be joined.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fewlabel._core.errors import InputError, counted
from fewlabel._core.labels import Labels
from fewlabel._core.types import Rows
from fewlabel.evaluation.splits import Parts, check_minimum, minimum_first, row_count, share_of

_TEST_SHARE_OF_ALL_LABELS = 0.2
_TEST_ROWS_WITH_REPLACEMENT = 1000
_N_DEFAULT_SIZES = 8


class Curve:
    """One data set's rows, and the `n_test` of them that are held out (0: none are)."""

    def __init__(self, labels: Labels, n_min: int, test_size: Any) -> None:
        check_minimum(labels, n_min)
        self.codes, self.n_min = labels.codes, n_min
        self.blank = (labels.codes < 0).nonzero()[0]
        self.n_known = len(labels.codes) - len(self.blank)
        self.least = max(n_min * len(labels.classes), 2)
        self.n_test = 0 if test_size is None else row_count("test_size", test_size, self.n_known, 1)

    def default_sizes(self) -> list[Any]:
        """The sizes to try, if they fit, when none are given."""
        raise NotImplementedError

    def fits(self, size: Any) -> bool:
        """Say whether there are enough rows for a split of this size."""
        raise NotImplementedError

    def limits(self) -> str:
        """Say in a sentence which sizes fit."""
        raise NotImplementedError

    def split(self, sizes: Sequence[Any], generator: np.random.Generator) -> Iterator[Parts]:
        """Yield one repeat's splits, for sizes that fit."""
        raise NotImplementedError

    def _draw(self, generator: np.random.Generator) -> tuple[Rows, Rows]:
        """Give the rows that may keep their label, in order of priority, and the held-out ones."""
        order = minimum_first(self.codes, self.n_min, generator)
        return order[: self.n_known - self.n_test], order[self.n_known - self.n_test :]

    def _check_room(self, n_labeled: int, n_test: int, remedy: str) -> None:
        if n_labeled + n_test > self.n_known:
            raise InputError(
                f"The {self.n_known:,} labelled rows are too few to keep "
                f"{counted(n_labeled, 'label')} and test {counted(n_test, 'row')}. {remedy}"
            )


class MoreUnlabeled(Curve):
    """One labelled set and growing unlabelled sets, which take the really blank rows first."""

    def __init__(self, labels: Labels, n_min: int, test_size: Any, n_labeled: int | None) -> None:
        if n_labeled is None and test_size is None:
            test_size = _TEST_SHARE_OF_ALL_LABELS
        super().__init__(labels, n_min, test_size)
        if n_labeled is None:
            self._check_room(self.least, self.n_test, "Label more rows, or lower test_size.")
            n_labeled = self.n_known - self.n_test
        check_minimum(labels, n_min, n_labeled)
        self._check_room(n_labeled, self.n_test or 1, "Ask for fewer.")
        self.n_labeled = n_labeled
        self.most = len(self.codes) - n_labeled - (self.n_test or 1)

    def __str__(self) -> str:
        tested = counted(self.n_test, "held-out row") if self.n_test else "the other rows"
        return f"{self.n_labeled:,} labels, tested on {tested}"

    def default_sizes(self) -> list[Any]:
        # With real blanks the question is what all of them are worth.
        top = len(self.blank) or 2**_N_DEFAULT_SIZES
        return [*(2**i for i in range(1, (top - 1).bit_length())), top][-_N_DEFAULT_SIZES:]

    def fits(self, size: Any) -> bool:
        return bool(size <= self.most)

    def limits(self) -> str:
        return (
            f"Beside {self.n_labeled:,} labels and the test rows there is room for "
            f"{counted(self.most, 'unlabelled row')}. Ask for fewer of either."
        )

    def split(self, sizes: Sequence[Any], generator: np.random.Generator) -> Iterator[Parts]:
        train, held_out = self._draw(generator)
        rows = np.insert(train, self.n_labeled, generator.permutation(self.blank))
        for size in sizes:
            n_train = self.n_labeled + size
            rest = rows[max(n_train, self.n_labeled + len(self.blank)) :]
            test = held_out if self.n_test else rest
            yield Parts(np.concatenate([rows[:n_train], test]), self.n_labeled, n_train)


class MoreUnlabeledWithReplacement(MoreUnlabeled):
    """The data stands for the population: unlabelled and test rows are drawn from all of it."""

    def __init__(self, labels: Labels, n_min: int, test_size: Any, n_labeled: int | None) -> None:
        if n_labeled is None:
            raise InputError(
                "with_replacement=True draws test rows from all labelled rows, so it cannot train "
                "on all of them. Give n_labeled as a count."
            )
        super().__init__(labels, n_min, None, n_labeled)
        test_size = _TEST_ROWS_WITH_REPLACEMENT if test_size is None else test_size
        self.n_drawn = row_count("test_size", test_size, self.n_known, 1)

    def __str__(self) -> str:
        drawn = counted(self.n_drawn, "test row")
        return f"{self.n_labeled:,} labels, {drawn}, drawn with replacement"

    def fits(self, size: Any) -> bool:
        return True

    def split(self, sizes: Sequence[Any], generator: np.random.Generator) -> Iterator[Parts]:
        known, _ = self._draw(generator)
        test = generator.choice(known, self.n_drawn)
        unlabeled = generator.integers(len(self.codes), size=max(sizes))
        for size in sizes:
            rows = np.concatenate([known[: self.n_labeled], unlabeled[:size], test])
            yield Parts(rows, self.n_labeled, self.n_labeled + size)


class MoreLabeled(Curve):
    """The same training rows, of which a growing share keeps its label."""

    def __init__(self, labels: Labels, n_min: int, test_size: Any) -> None:
        super().__init__(labels, n_min, test_size)
        remedy = f"Label more rows{', or lower test_size' * bool(self.n_test)}."
        self._check_room(self.least, self.n_test or 1, remedy)
        self.n_train = self.n_known - self.n_test

    def __str__(self) -> str:
        tested = counted(self.n_test, "held-out row") if self.n_test else "the hidden ones"
        return f"shares of {self.n_train:,} labels, tested on {tested}"

    def default_sizes(self) -> list[Any]:
        return [tenths / 10 for tenths in range(1, 10)]

    def fits(self, size: Any) -> bool:
        return self.least <= share_of(size, self.n_train) <= self.n_train - (not self.n_test)

    def limits(self) -> str:
        return (
            f"Give shares of the {self.n_train:,} labels that keep {self.least} or more"
            f"{' and hide one to test' * (not self.n_test)}."
        )

    def split(self, sizes: Sequence[Any], generator: np.random.Generator) -> Iterator[Parts]:
        train, held_out = self._draw(generator)
        for size in sizes:
            n_labeled = share_of(size, self.n_train)
            test = held_out if self.n_test else train[n_labeled:]
            rows = np.concatenate([train, self.blank, test])
            yield Parts(rows, n_labeled, len(rows) - len(test))
