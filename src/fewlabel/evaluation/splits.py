"""Divides rows into labelled, unlabelled and test parts. Blank rows are always unlabelled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.labels import Labels
from fewlabel._core.types import Array, Codes, Rows

_LABELED, _UNLABELED, _TEST = 0, 1, 2


class Parts(NamedTuple):
    """Row numbers: the labelled ones, then the unlabelled, then from `n_train` the test rows."""

    rows: Rows
    n_labeled: int
    n_train: int


def deal_folds(codes: Codes, k: int, generator: np.random.Generator | None) -> Array:
    """Give each labelled row a fold, and each blank row -1.

    The classes are dealt out like cards, so folds differ by at most one row, in all and in any
    class.
    """
    known = (codes >= 0).nonzero()[0]
    order = _by_class(known if generator is None else generator.permutation(known), codes)
    folds = np.full(len(codes), -1)
    folds[order] = np.arange(len(order)) % k
    return folds


@dataclass(frozen=True)
class LeaveOutTest:
    """Each fold is tested in turn. Of the other rows, `n_labeled` (None: all) keep their label."""

    k: int
    n_labeled: int | None
    n_min: int

    def __str__(self) -> str:
        return f"{self.k} test folds, {self.n_labeled or 'all'} labels"

    def check(self, labels: Labels) -> None:
        """Refuse labels that cannot be split this way."""
        counts = _class_counts(labels)
        n = int(counts.sum())
        if self.k > n:
            raise InputError(
                f"k={self.k} is more than the {n:,} labelled rows, so a fold would have nothing to "
                f"test. Use k={n} or less."
            )
        # Keeping all labels, a class with one row is simply missed when that row is tested.
        if self.n_labeled is not None or self.n_min > 1:
            left = counts - np.ceil(counts / self.k).astype(int)
            _check_rarest(labels, counts, left, self.n_min, "outside a test fold")
        if self.n_labeled is not None:
            _check_room_for_minimum(self.n_labeled, self.n_min, len(counts))
            if self.n_labeled > (most := n - math.ceil(n / self.k)):
                raise InputError(
                    f"n_labeled={self.n_labeled} is more than the {most:,} labelled rows outside a "
                    f'test fold. Use n_labeled={most} or less, or n_labeled="all".'
                )

    def split(self, codes: Codes, generator: np.random.Generator) -> Iterator[Parts]:
        """Yield the `k` splits of one repeat."""
        folds = deal_folds(codes, self.k, generator)
        for fold in range(self.k):
            tested = folds == fold
            roles = np.where(tested, np.int8(_TEST), np.int8(_UNLABELED))
            chosen = ((folds >= 0) ^ tested).nonzero()[0]
            if self.n_labeled is not None:
                generator.shuffle(chosen)
                chosen = _sets(chosen, codes, 1, self.n_labeled, self.n_min)[0]
            roles[chosen] = _LABELED
            yield _parts(roles)


@dataclass(frozen=True)
class LeaveOutLabeled:
    """`k` disjoint labelled sets. Of the other rows, a share is unlabelled and the rest tested."""

    k: int
    n_labeled: int
    n_min: int
    prop_unlabeled: float

    def __str__(self) -> str:
        return (
            f"{self.k} disjoint sets of {self.n_labeled} labels, "
            f"{100 * self.prop_unlabeled:g}% of the rest unlabelled"
        )

    def check(self, labels: Labels) -> None:
        """Refuse labels that cannot be split this way."""
        counts = _class_counts(labels)
        n = int(counts.sum())
        _check_room_for_minimum(self.n_labeled, self.n_min, len(counts))
        if self.k * self.n_labeled > n:
            raise InputError(
                f"k={self.k} disjoint sets of n_labeled={self.n_labeled} need "
                f"{self.k * self.n_labeled:,} labelled rows, and there are {n:,}. "
                f"Lower one of them until their product is at most {n:,}."
            )
        _check_rarest(labels, counts, counts // self.k, self.n_min, f"for each of k={self.k} sets")
        if self._n_hidden(n - self.n_labeled) >= n - self.n_labeled:
            raise InputError(
                f"prop_unlabeled={self.prop_unlabeled:g} of the {n - self.n_labeled:,} other rows "
                "leaves none to test. Lower it."
            )

    def split(self, codes: Codes, generator: np.random.Generator) -> Iterator[Parts]:
        """Yield the `k` splits of one repeat."""
        known = generator.permutation((codes >= 0).nonzero()[0])
        for chosen in _sets(known, codes, self.k, self.n_labeled, self.n_min):
            roles = np.where(codes >= 0, np.int8(_TEST), np.int8(_UNLABELED))
            roles[chosen] = _LABELED
            rest = generator.permutation((roles == _TEST).nonzero()[0])
            roles[rest[: self._n_hidden(len(rest))]] = _UNLABELED
            yield _parts(roles)

    def _n_hidden(self, n_rest: int) -> int:
        return share_of(self.prop_unlabeled, n_rest)


def share_of(share: float, n: int) -> int:
    """Give a share of `n` rows, rounded up."""
    return math.ceil(round(share * n, 9))  # 0.1 * 30 is just above 3


def row_count(name: str, size: Any, n: int, least: int = 0) -> int:
    """Read an argument that is a count of at least `least`, or a share of `n` rows."""
    if isinstance(size, float | np.floating) and 0 <= size <= 1:
        count = share_of(float(size), n)
    else:
        count = int(size) if isinstance(size, int | np.integer) and size is not True else -1
    if count < least:
        raise InputError(
            f"{name}={shown(size)} is not allowed. Give a count of at least {least}, or a share "
            "between 0 and 1."
        )
    return count


def minimum_first(codes: Codes, n_min: int, generator: np.random.Generator) -> Rows:
    """Shuffle the labelled rows, and move `n_min` of each class to the front."""
    known = generator.permutation((codes >= 0).nonzero()[0])
    return np.asarray(_sets(known, codes, 1, len(known), n_min)[0])


def check_minimum(labels: Labels, n_min: int, n_labeled: int | None = None) -> None:
    """Require that a labelled set, of this size if one is given, can hold `n_min` a class."""
    counts = _class_counts(labels)
    _check_rarest(labels, counts, counts, n_min, "to keep")
    if n_labeled is not None:
        _check_room_for_minimum(n_labeled, n_min, len(counts))


def _sets(shuffled: Rows, codes: Codes, n_sets: int, size: int, n_min: int) -> Rows:
    """Take disjoint sets from shuffled rows: `n_min` of each class each, then any rows."""
    classes = codes.take(shuffled).astype(np.int16)
    counts = np.bincount(classes)
    by_class = classes.argsort(kind="stable")
    firsts = np.arange(n_sets * n_min).reshape(n_sets, n_min, 1) + (counts.cumsum() - counts)
    promised = by_class.take(firsts.reshape(n_sets, -1))
    free = np.ones(len(shuffled), bool)
    free[promised] = False
    others = free.nonzero()[0][: n_sets * size - promised.size].reshape(n_sets, -1)
    return shuffled.take(np.concatenate([promised, others], axis=1))


def _by_class(rows: Rows, codes: Codes) -> Rows:
    # NumPy sorts 16-bit integers by counting.
    return rows.take(codes.take(rows).astype(np.int16).argsort(kind="stable"))


def _parts(roles: Array) -> Parts:
    n_labeled, n_unlabeled = np.bincount(roles, minlength=3)[:2].tolist()
    return Parts(roles.argsort(kind="stable"), n_labeled, n_labeled + n_unlabeled)


def _class_counts(labels: Labels) -> Array:
    return np.bincount(labels.codes[labels.codes >= 0])


def _check_room_for_minimum(n_labeled: int, n_min: int, n_classes: int) -> None:
    if n_labeled < n_min * n_classes:
        raise InputError(
            f"n_labeled={n_labeled} cannot hold n_min={n_min} of each of {n_classes} classes. "
            f"Use n_labeled={n_min * n_classes} or more, or lower n_min."
        )


def _check_rarest(labels: Labels, counts: Array, left: Array, n_min: int, where: str) -> None:
    rarest = int(left.argmin())
    if left[rarest] < n_min:
        raise InputError(
            f"Class {shown(labels.classes[rarest])} has {counted(counts[rarest], 'labelled row')}, "
            f"which leaves fewer than n_min={n_min} {where}. Use n_min={left[rarest]}, or label "
            "more rows of that class."
        )
