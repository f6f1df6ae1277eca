"""Views: the several geometries in which members see the rows. None is shaped by a label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.axes import Axes, principal_axes, smooth_directions
from fewlabel.auto._input import Block
from fewlabel.auto._scales import Scales

_SMOOTH_AXES = 60
_SMOOTH_ROWS = 3000
_TOPICS = 30
_COMMON_COLUMNS = 200
_SPARSE_LENGTH = 4.0
"""A typical sparse row's length: beside standardised columns, it counts as 16 of them."""


@dataclass
class Geometry:
    """What it takes to place any row in each view."""

    scales: Scales
    sparse_units: Floats
    common: Rows
    """The sparse columns that are most often filled."""
    axes: dict[str, Axes]
    n_signal_axes: int
    smooth: Floats

    @property
    def main(self) -> str:
        """The view from which the whitened, denoised and smooth ones are derived."""
        return "standard" if "standard" in self.axes else "sparse"


def learn_views(block: Block, random: np.random.Generator) -> "Views":
    """Learn a geometry from some rows, and give their views."""
    geometry = Geometry(Scales.learn(block), *_sparse_columns(block.sparse), {}, 0, np.empty(0))
    views = Views(geometry, block)
    names = ["standard", "raw", "ranked"] if len(geometry.scales.kept) else []
    names += [] if block.sparse is None else ["sparse"]
    for name in names or ["standard"]:
        geometry.axes[name] = principal_axes(views[f"{name} columns"], random)
    main = views[geometry.main]
    variances = geometry.axes[geometry.main].variances
    geometry.n_signal_axes = _count_signal_axes(variances, len(main))
    sample = main[random.permutation(len(main))[:_SMOOTH_ROWS], :_SMOOTH_AXES]
    geometry.smooth = smooth_directions(sample, variances[:_SMOOTH_AXES])
    return views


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
        geometry, sparse = self.geometry, self._block.sparse
        match name:
            case "centered":
                return geometry.scales.centered(self._block)
            case "standard columns":
                return geometry.scales.standard(self["centered"])
            case "raw columns":
                return geometry.scales.raw(self["centered"])
            case "ranked columns":
                return geometry.scales.ranked(self["centered"])
            case "sparse columns":
                values = np.clip(
                    sparse.data,
                    -1e6 * (units := geometry.sparse_units[sparse.indices]),
                    1e6 * units,
                )
                return sp.csr_array((values / units, sparse.indices, sparse.indptr), sparse.shape)
            case "all columns":
                if sparse is None:
                    return self["standard columns"]
                parts = [sp.csr_array(self["standard columns"]), self["sparse columns"]]
                return sp.hstack(parts, format="csr")
            case "robust columns":
                # Ranks resist skew and outliers, and the values themselves keep the gaps.
                blend = (self["ranked columns"] + np.clip(self["standard columns"], -3, 3)) / 2
                blend[:, len(geometry.scales.knots) :] = self["ranked columns"][
                    :, len(geometry.scales.knots) :
                ]
                if sparse is None:
                    return blend
                spreads = np.sqrt(geometry.axes["sparse"].variances[:_TOPICS])
                return np.hstack([blend, np.clip(self["sparse"][:, :_TOPICS] / spreads, -3, 3)])
            case "tree columns":
                if sparse is None:
                    return self["robust columns"]
                common = self["sparse columns"][:, geometry.common].toarray()
                return np.hstack([self["robust columns"], common])
            case "whitened":
                variances = geometry.axes[geometry.main].variances
                return self[geometry.main] / np.sqrt(variances + 0.02 * variances.mean())
            case "angular":
                Z = self["whitened"]
                return Z / np.sqrt(np.einsum("ij,ij->i", Z, Z) + 1e-9)[:, None]
            case "denoised":
                return self[geometry.main][:, : geometry.n_signal_axes]
            case "smooth":
                return self[geometry.main][:, :_SMOOTH_AXES] @ geometry.smooth
        return geometry.axes[name].project(self[f"{name} columns"])


def _sparse_columns(X: Any) -> tuple[Floats, Rows]:
    """Give each column's unit, and the commonest columns."""
    if X is None:
        return np.empty(0), np.empty(0, np.intp)
    units = np.zeros(X.shape[1])
    np.maximum.at(units, X.indices, np.abs(X.data))
    # Word weights keep their proportions, but a few columns in large units can't swamp the rest.
    units = np.maximum(units, np.quantile(units[units > 0], 0.9) if units.any() else 1)
    length = np.sqrt(((X.data / units[X.indices]) ** 2).sum() / X.shape[0]) or 1
    counts = np.bincount(X.indices, minlength=X.shape[1])
    return units * length / _SPARSE_LENGTH, np.argsort(-counts, kind="stable")[:_COMMON_COLUMNS]


def _count_signal_axes(variances: Floats, n_rows: int) -> int:
    """Count the axes that stand out from what noise would give (the Marchenko-Pastur edge)."""
    edge = 1.05 * np.median(variances) * (1 + np.sqrt(min(len(variances) / n_rows, 1))) ** 2
    return int(np.clip(np.count_nonzero(variances > edge), 2, 30))
