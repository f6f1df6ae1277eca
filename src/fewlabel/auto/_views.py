"""Views: the several geometries in which members see the rows. None is shaped by a label."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.axes import Axes, principal_axes
from fewlabel.auto._input import Block

_KNOTS = 128


class Scales(NamedTuple):
    """Fills gaps, drops constant columns, and puts the others on common scales."""

    fills: Floats
    flagged: Rows
    """The numbers whose gaps get an indicator."""
    kept: Rows
    n_numbers: int
    low: Floats
    span: Floats
    mean: Floats
    deviation: Floats
    knots: list[Floats]
    """For each number, some values and their mid-ranks."""

    @classmethod
    def learn(cls, block: Block) -> Self:
        gaps = np.isnan(block.numbers)
        flagged, columns = np.flatnonzero(gaps.any(0)), np.arange(gaps.shape[1])
        middle = np.sort(block.numbers, 0)[np.maximum((~gaps).sum(0) - 1, 0) // 2, columns]
        fills = np.nan_to_num(middle)
        X = _filled(block, fills, flagged)
        kept = np.flatnonzero(np.ptp(X, axis=0) > 0)
        X, n_numbers = X[:, kept], int(np.count_nonzero(kept < len(fills)))
        low, span = X.min(0), np.ptp(X, axis=0)
        X = (X - low) / span
        knots = [_knots(column) for column in np.sort(X.T[:n_numbers])]
        return cls(fills, flagged, kept, n_numbers, low, span, X.mean(0), X.std(0), knots)

    def unit(self, block: Block) -> Floats:
        """Give the columns with the fitted rows between 0 and 1, and others not far outside."""
        X = _filled(block, self.fills, self.flagged).take(self.kept, axis=1) - self.low
        return np.clip(X, -self.span, 2 * self.span, out=X) / self.span

    def standard(self, unit: Floats) -> Floats:
        deviation = self.deviation.copy()
        deviation[self.n_numbers :] = 0.5
        return (unit - self.mean) / deviation

    def raw(self, unit: Floats) -> Floats:
        span = self.span.copy()
        span[: self.n_numbers] /= span[: self.n_numbers].max(initial=0)
        return (unit - self.mean) * span

    def ranked(self, unit: Floats) -> Floats:
        ranks = unit.T.copy()
        for column, knots in zip(ranks, self.knots, strict=False):
            column[:] = np.interp(column, *knots)
        ranks[self.n_numbers :] *= 0.5
        return ranks.T


@dataclass
class Geometry:
    """What it takes to place any row in each view."""

    scales: Scales
    sparse_unit: float
    axes: dict[str, Axes]
    n_rows: int

    @classmethod
    def learn(cls, block: Block, random: np.random.Generator) -> "Views":
        """Learn from some rows, and give their views."""
        size = 0.0 if block.sparse is None else float(np.abs(block.sparse.data).max(initial=0))
        geometry = cls(Scales.learn(block), size or 1.0, {}, len(block.numbers))
        views = Views(geometry, block)
        names = ["standard", "raw", "ranked"] if len(geometry.scales.kept) else []
        if block.sparse is not None:
            names.append("sparse")
        for name in names or ["standard"]:
            geometry.axes[name] = principal_axes(views[f"{name} columns"], random)
        return views

    @property
    def spaces(self) -> list[str]:
        """The views in which distances are measured."""
        names = list(self.axes)
        return [*names, "whitened", "denoised"]


class Views:
    """The views of one block of rows, each computed when it is first asked for."""

    def __init__(self, geometry: Geometry, block: Block) -> None:
        self.geometry, self._block = geometry, block
        self._known: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self._compute(name)
        return self._known[name]

    def _compute(self, name: str) -> Any:
        scales, axes = self.geometry.scales, self.geometry.axes
        main = "sparse" if "sparse" in axes else "standard"
        match name:
            case "unit":
                return scales.unit(self._block)
            case "standard columns":
                return scales.standard(self["unit"])
            case "raw columns":
                return scales.raw(self["unit"])
            case "ranked columns":
                return scales.ranked(self["unit"])
            case "sparse columns":
                return self._block.sparse / self.geometry.sparse_unit
            case "main":
                return self[main]
            case "columns":
                parts = [self["standard columns"]]
                return np.hstack(
                    [*parts, self["sparse"]]
                    if "sparse" in axes
                    else [*parts, self[main][:, : int(not parts[0].shape[1])]]
                )
            case "whitened":
                variances = axes[main].variances
                return self[main] / np.sqrt(variances + 0.02 * variances.mean())
            case "denoised":
                return self[main][:, : _signal_rank(axes[main].variances, self.geometry.n_rows)]
        return axes[name].project(self[f"{name} columns"])


def _signal_rank(variances: Floats, n_rows: int) -> int:
    """Count the axes that stand out from what noise would give (the Marchenko-Pastur edge)."""
    edge = 1.05 * np.median(variances) * (1 + np.sqrt(min(len(variances) / n_rows, 1))) ** 2
    return int(np.clip(np.count_nonzero(variances > edge), 2, 30))


def _filled(block: Block, fills: Floats, flagged: Rows) -> Floats:
    gaps = np.isnan(block.numbers)
    return np.hstack([np.where(gaps, fills, block.numbers), block.indicators, gaps[:, flagged]])


def _knots(ordered: Floats) -> Floats:
    values = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).astype(int)])
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.array([values, ranks / (2 * len(ordered))])
