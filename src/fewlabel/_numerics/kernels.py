"""Kernels, and kernel ridge regression with exact leave-one-out scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from fewlabel._core.types import Array, Floats


class RidgeFits(NamedTuple):
    """One fit for each ridge. Both arrays are indexed by row, ridge and target."""

    duals: Floats
    left_out: Floats


def squared_distances(A: Array, B: Array) -> Array:
    """Give the squared distance from each row of A to each row of B. Centre them first."""
    distances: Array = A @ (-2 * B.T)
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.maximum(distances, 0, out=distances)


def gaussian_kernel(A: Array, B: Array, width: float) -> Array:
    """Give exp(-squared distance / width) between the rows of A and of B."""
    values = squared_distances(A, B)
    values *= -1 / width
    return np.exp(values, out=values)


def kernel_ridge(kernel: Array, targets: Floats, ridges: Sequence[float]) -> RidgeFits:
    """Regress the centred targets on a kernel. Ridges are in units of its mean diagonal.

    A row's left-out score is that of a fit to the other rows, centred without it. Centred once,
    the others would sum to minus its own target, and a centred kernel would read that back.
    """
    n = len(targets)
    centered = targets - targets.mean(0)
    duals, left_out = np.zeros((2, n, len(ridges), targets.shape[1]))
    scale = float(np.trace(kernel)) / n
    if not scale > 1e-12:
        return RidgeFits(duals, left_out)
    sides = np.column_stack([centered, np.ones(n)])
    for place, ridge in enumerate(ridges):
        system = np.divide(kernel, scale, dtype=float, order="F")
        system.flat[:: n + 1] += ridge
        factor, failed = lapack.dpotrf(system, lower=True, overwrite_a=True)
        if failed:  # the kernel is all rounding error
            continue
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        solved = root.T @ (root @ sides)
        duals[:, place] = solved[:, :-1] / scale
        others = sides - solved / np.einsum("ij,ij->j", root, root)[:, None]
        left_out[:, place] = others[:, :-1] + others[:, -1:] * centered / (n - 1)
    return RidgeFits(duals, left_out)
