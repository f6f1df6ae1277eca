"""Fills gaps, tames outliers, drops constant columns, and puts the rest on common scales."""

from typing import NamedTuple, Self

import numpy as np

from fewlabel._core.types import Floats, Rows
from fewlabel.auto._input import Block

_KNOTS = 128
_FENCE = 3.0
_INDICATOR_SPREAD = 0.5
"""A balanced indicator's deviation. By its own deviation, a rare level would swamp distances."""
_RANK_SPREAD = 12**-0.5


class Scales(NamedTuple):
    """The columns are the numbers, then the indicators of levels, then those of gaps."""

    fills: Floats
    fences: Floats
    """The least and the most that each number is allowed to be."""
    flagged: Rows
    """The numbers whose gaps get an indicator."""
    kept: Rows
    low: Floats
    span: Floats
    mean: Floats
    deviations: Floats
    """Of the numbers that are kept."""
    knots: list[Floats]
    """For each number that is kept, some values and their standardised mid-ranks."""

    @classmethod
    def learn(cls, block: Block) -> Self:
        """Learn from some rows."""
        ordered, present = np.sort(block.numbers, 0), (~np.isnan(block.numbers)).sum(0)
        last = np.maximum(present - 1, 0)
        tail = np.where(present < 20, 0, present // 100 + 1)
        least, bottom, fills, top, most = np.nan_to_num(
            np.take_along_axis(ordered, np.array([0 * last, tail, last // 2, last - tail, last]), 0)
        )
        bottom, top = np.where(top > bottom, [bottom, top], [least, most])
        fences = np.array([bottom, top]) + np.outer([-_FENCE, _FENCE], top - bottom)
        flagged = np.flatnonzero(present < len(ordered))

        X = _filled(block, fills, fences, flagged)
        low, span = X.min(0), np.ptp(X, axis=0)
        kept = np.flatnonzero(span > 0)
        X = (X.take(kept, axis=1) - low[kept]) / span[kept]
        mean = X.mean(0)
        numbers = np.sort((X - mean).T[kept < len(fills)].copy())
        knots = [_knots(column) for column in numbers]
        return cls(fills, fences, flagged, kept, low[kept], span[kept], mean, numbers.std(1), knots)

    def centered(self, block: Block) -> Floats:
        """Give the columns less their means, in units of their spans. The others start here."""
        X = _filled(block, self.fills, self.fences, self.flagged).take(self.kept, axis=1)
        X -= self.low
        X /= self.span
        X -= self.mean
        return X

    def standard(self, centered: Floats) -> Floats:
        """Give numbers a variance of 1."""
        spreads = np.full(len(self.kept), _INDICATOR_SPREAD)
        spreads[: len(self.knots)] = self.deviations
        return np.asarray(centered / spreads)

    def raw(self, centered: Floats) -> Floats:
        """Keep the numbers' sizes relative to each other."""
        spans, numbers = self.span.copy(), slice(len(self.knots))
        spans[numbers] /= spans[numbers].max(initial=0)
        return centered * spans

    def ranked(self, centered: Floats) -> Floats:
        """Replace numbers by their ranks."""
        ranks = centered.T.copy()
        for column, knots in zip(ranks, self.knots, strict=False):
            column[:] = np.interp(column, *knots)
        ranks[len(self.knots) :] /= _INDICATOR_SPREAD
        return ranks.T


def _filled(block: Block, fills: Floats, fences: Floats, flagged: Rows) -> Floats:
    gaps = np.isnan(block.numbers)
    numbers = np.clip(np.where(gaps, fills, block.numbers), *fences)
    return np.hstack([numbers, block.indicators, gaps[:, flagged]])


def _knots(ordered: Floats) -> Floats:
    values = np.unique(ordered[np.arange(_KNOTS + 1) * (len(ordered) - 1) // _KNOTS])
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.array([values, (ranks / (2 * len(ordered)) - 0.5) / _RANK_SPREAD])
