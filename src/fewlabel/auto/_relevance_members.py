"""Members that weigh each column by its relevance, so that noisy ones can't swamp distances.

Relevance comes from the labels, so it is measured afresh in each fold.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist
from scipy.special import expit

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.kernels import gaussian_kernel
from fewlabel.auto._members import Family, Lesson, by_fold

Weighting = Literal["all", "relevant", "few"]

_MAX_COLUMNS = 128
_MEMBERS: dict[str, list[tuple[str, float]]] = {
    "all": [("additive", 1.0)],
    "relevant": [("additive", 1.0), ("Laplacian", 0.3), ("Laplacian", 2.0), ("linear", 1.0)],
    "few": [("Gaussian", 0.3), ("Gaussian", 2.0)],
}
"""Each weighting's kernels and ridges."""


class Weighted(NamedTuple):
    """Kernel ridge regressions on weighted columns. `duals` are by member, centre and class."""

    weighting: str
    columns: Rows
    weights: Floats
    centers: Floats
    duals: Floats
    offsets: Floats

    def scores(self, Z: Floats) -> Array:
        kernels = _kernels(self.weighting, Z[:, self.columns], self.centers, self.weights)
        scores = [
            kernels[kind] @ duals
            for (kind, _), duals in zip(_MEMBERS[self.weighting], self.duals, strict=True)
        ]
        return np.asarray(np.stack(scores, axis=1) + self.offsets)


def weighted_families(Z: Floats, lesson: Lesson, *, weighting: Weighting) -> list[Family]:
    """Weigh all columns alike, each by the variance that classes explain, or only the best few."""
    if Z.shape[1] == 0 or (weighting == "all" and Z.shape[1] > _MAX_COLUMNS):
        return []
    Z, targets = Z[lesson.rows], lesson.targets
    left_out = by_fold(
        lesson,
        10 if len(Z) <= 100 else 5,
        lambda held: _fit(Z[~held], targets[~held], weighting).scores(Z[held]),
    )
    names = [
        f"{kind} kernel on {weighting} columns, {'close' if ridge < 1 else 'loose'} fit"
        for kind, ridge in _MEMBERS[weighting]
    ]
    return [Family(dict.fromkeys(names, 1.0), _fit(Z, targets, weighting), left_out)]


def _fit(Z: Floats, targets: Floats, weighting: Weighting) -> Weighted:
    relevance = _relevance(Z, targets, weighting)
    columns = np.argsort(-relevance, kind="stable")[:_MAX_COLUMNS]
    weights, Z = relevance[columns] / (relevance[columns].sum() or 1), Z[:, columns]
    kernels, n = _kernels(weighting, Z, Z, weights), len(Z)
    members = _MEMBERS[weighting]
    duals = np.zeros((len(members), *targets.shape))
    offsets, centered = np.zeros_like(duals[:, 0]), targets - targets.sum(0) / n
    for place, (kind, ridge) in enumerate(members):
        means = kernels[kind].sum(0) / n
        system = kernels[kind] - means - (means - means.sum() / n)[:, None]
        if (scale := system.trace() / n) > 1e-9:
            system.flat[:: n + 1] += ridge * scale
            duals[place] = lapack.dposv(system.T, centered, overwrite_a=True)[1]
            offsets[place] = -means @ duals[place]
    return Weighted(weighting, columns, weights, Z, duals, offsets)


def _relevance(Z: Floats, targets: Floats, weighting: Weighting) -> Floats:
    if weighting == "all":
        return np.ones(Z.shape[1])
    (n, n_classes), Z = targets.shape, Z - Z.mean(0)
    between = (1 / np.maximum(targets.sum(0), 1)) @ (targets.T @ Z) ** 2
    explained: Floats = between / (np.einsum("ij,ij->j", Z, Z) + 1e-9)
    if weighting == "relevant":
        return explained
    # The chance that a column matters, by Zellner's g-prior, if about two are expected to.
    g = n / 4
    evidence = -(n_classes - 1) * np.log1p(g) - (n - 1) * np.log1p(-explained * g / (1 + g))
    return expit(evidence / 2 - np.log(max(Z.shape[1] / 2, 1)))  # type: ignore[no-any-return]


def _kernels(weighting: str, A: Floats, B: Floats, weights: Floats) -> dict[str, Array]:
    if weighting == "few":
        return {"Gaussian": gaussian_kernel(A * np.sqrt(weights), B * np.sqrt(weights), 3.0)}
    # Less the sum of absolute differences: a sum of kernels on one column each, once centred.
    additive = -cdist(A * weights, B * weights, "cityblock")
    if weighting == "all":
        return {"additive": additive}
    return {"additive": additive, "Laplacian": np.exp(additive), "linear": A @ (B * weights).T}
