"""The transductive SVM by the concave-convex procedure (Collobert and others, 2006)."""

import numpy as np

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.conjugate_gradients import Solved
from fewlabel._numerics.smo import Dual


def add_mean_row(gram: Floats, rows: Array) -> None:
    """Make the last row and column those of the mean of some rows, in the kernel's space."""
    shares = np.append(rows, False) / np.count_nonzero(rows)
    gram[-1] = gram[:, -1] = shares @ gram
    gram[-1, -1] = gram[-1] @ shares


def concave_convex(
    gram: Floats, signs: Floats, C: float, C_unlabeled: float, s: float, max_iter: int, binary: bool
) -> tuple[Solved, float, Floats]:
    """Give the rows' coefficients, the offset, and the outputs on the rows.

    If `gram` has one more row, from `add_mean_row`, the unlabelled rows' mean output is held at
    the mean sign of the labelled ones, or unless the task is `binary`, where it starts. One class
    among many has a mean sign near -1, which only a machine that rejects every row could meet.
    """
    n, free = len(signs), signs == 0
    dual = Dual(gram, copies=2)
    # An unlabelled row enters once with each sign. A labelled row's second copy stays at zero.
    targets, low, high = np.zeros((3, 2, len(gram)))
    targets[0, :n], targets[1, :n] = np.where(free, 1, signs), -1
    low[0, :n], high[0, :n] = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
    outputs = dual.solve(targets, low, high)[:n]
    if len(gram) > n:
        targets[0, n] = signs[~free].mean() if binary else outputs[free].mean()
        low[0, n], high[0, n] = -np.inf, np.inf

    rows, copies = free.nonzero()[0], np.array([[1.0], [-1.0]])
    wrong, n_iter, settled = copies * outputs[rows] < s, 0, len(rows) == 0
    while not settled and n_iter < max_iter:
        ends = C_unlabeled * copies * np.where(wrong, -1, 1)
        low[:, rows], high[:, rows] = np.minimum(ends, 0), np.maximum(ends, 0)
        outputs, n_iter = dual.solve(targets, low, high)[:n], n_iter + 1
        # Within the solver's error of the threshold, a row could change sides for ever.
        margins = copies * outputs[rows] - s
        before, wrong = wrong, np.where(np.abs(margins) < 1e-6, wrong, margins < 0)
        settled = np.array_equal(before, wrong)
    coefficients = dual.coefficients[:n] + dual.coefficients[n:].sum() * free / max(len(rows), 1)
    return Solved(coefficients, max(n_iter, 1), settled and dual.converged), dual.offset, outputs
