"""The dual of a support vector machine, by sequential minimal optimisation from a warm start.

The problem is to minimise `a @ G @ a / 2 - targets @ a` within bounds, keeping the sum of `a`.
The variables are signed: a plain SVM has targets of -1 and 1, and bounds from 0 to cost times
target. Pairs are chosen as by Fan, Chen and Lin (2005). Pairs alone zigzag where G is of low
rank or ill conditioned, so they alternate with conjugate gradients on the free variables.
"""

import numpy as np

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.jit import vector_kernel

_PAIRS_A_ROUND = 16
_MAX_FREE = 2000
"""Conjugate gradients copy the free variables' block of G, which this keeps small."""


class Dual:
    """A solution that is kept from one problem on a Gram matrix to the next.

    Each row of the matrix has `copies` variables. A `start` sets their sum, which is else 0.
    """

    def __init__(
        self, gram: Floats, copies: int = 1, tolerance: float = 1e-7, start: Floats | None = None
    ) -> None:
        self.gram = np.ascontiguousarray(gram, float)
        self.tolerance = tolerance
        self.variables = np.zeros((copies, len(gram)))
        self.products = np.zeros(len(gram))
        if start is not None:
            self.variables[0], self.products = start, self.gram @ start
        self.offset = 0.0
        self.converged = True
        """Whether every solve so far has converged."""
        self._rows = np.tile(np.arange(len(gram), dtype=np.uintp), copies)
        self._diagonal = self.gram.diagonal().take(self._rows.view(np.intp))

    @property
    def coefficients(self) -> Floats:
        """Each row's weight in the decision function."""
        return self.variables.sum(0)  # type: ignore[no-any-return]

    def solve(self, targets: Floats, low: Floats, high: Floats) -> Floats:
        """Give each row's decision value. The arguments have one entry for each variable."""
        n = len(self._rows)
        self.offset, converged = _solve(
            self.gram,
            self._rows,
            self._diagonal,
            targets.reshape(n),
            low.reshape(n),
            high.reshape(n),
            self.variables.reshape(n),
            self.products,
            self.tolerance,
            20_000 + 100 * n,
        )
        self.converged &= converged
        return self.products + self.offset

    def classify(self, signs: Floats, costs: Floats | float) -> Floats:
        """Solve a plain SVM. A row whose sign is 0 takes no part."""
        ends = signs * costs
        return self.solve(signs, np.minimum(ends, 0), np.maximum(ends, 0))


@vector_kernel
def _solve(
    G: Floats,
    rows: Array,
    diagonal: Floats,
    targets: Floats,
    low: Floats,
    high: Floats,
    a: Floats,
    products: Floats,
    tolerance: float,
    max_rounds: int,
) -> tuple[float, bool]:
    n = len(a)
    known, slopes, active = np.empty(n), np.empty(n), np.empty(n, np.uintp)
    excess = 0.0
    for k in range(n):
        known[k] = a[k]
        a[k] = min(max(a[k], low[k]), high[k])
        excess += a[k] - known[k]
    for k in range(n):  # restore the sum by moving towards 0, which is within all bounds
        if a[k] * excess > 0:
            change = a[k] if abs(a[k]) < abs(excess) else excess
            a[k] -= change
            excess -= change

    rounds = 0
    while True:
        for k in range(n):
            if a[k] != known[k]:
                change, known[k], row = a[k] - known[k], a[k], rows[k]
                for r in range(len(products)):
                    products[r] += change * G[row, r]
        top, bottom = -np.inf, np.inf
        for k in range(n):
            slopes[k], active[k] = targets[k] - products[rows[k]], k
            top = max(top, slopes[k] if a[k] < high[k] else -np.inf)
            bottom = min(bottom, slopes[k] if a[k] > low[k] else np.inf)
        if top - bottom <= tolerance or rounds >= max_rounds:
            return (top + bottom) / 2, top - bottom <= tolerance

        # Close most of the gap among ever fewer variables, then look at them all again.
        goal, m, credit = max(tolerance, 0.1 * (top - bottom)), n, 0.0
        while top - bottom > goal and rounds < max_rounds:
            rounds += 1
            kept = n_free = 0
            for p in range(m):
                v, slope = active[p], slopes[p]
                up, down = a[v] < high[v], a[v] > low[v]
                active[kept], slopes[kept] = v, slope
                kept += (up & (slope >= bottom)) | (down & (slope <= top))
                n_free += up & down
            m = kept
            # Neither kind of step may take much more of the time than the other.
            credit += 2 * _PAIRS_A_ROUND * m
            if 2 < n_free <= _MAX_FREE and credit > n_free * (m + n_free * min(n_free, 20)):
                credit -= _conjugate(G, rows, low, high, a, active[:m], slopes, goal)
            top, bottom = _pairs(G, rows, diagonal, low, high, a, active[:m], slopes, goal)


@vector_kernel
def _pairs(
    G: Floats,
    rows: Array,
    diagonal: Floats,
    low: Floats,
    high: Floats,
    a: Floats,
    active: Array,
    slopes: Floats,
    goal: float,
) -> tuple[float, float]:
    """Take a round of steps. Give the top slope that can rise and the least that can fall."""
    m = len(active)
    # Infinite entries bar a variable from rising or falling, without a branch in the scans.
    ceiling, floor, own, at = np.empty(m), np.empty(m), np.empty(m), np.empty(m, np.uintp)
    first = np.empty(m)
    top, i = -np.inf, 0
    for p in range(m):
        v = active[p]
        ceiling[p] = 0.0 if a[v] < high[v] else np.inf
        floor[p] = 0.0 if a[v] > low[v] else np.inf
        own[p], at[p] = diagonal[v], rows[v]
        if slopes[p] - ceiling[p] > top:
            top, i = slopes[p] - ceiling[p], p
    for _ in range(_PAIRS_A_ROUND):
        best, j, bend, row, own_i = 0.0, -1, 1.0, at[i], own[i]
        least = 1e-14 * own_i + 1e-290
        for p in range(m):
            first[p] = G[row, at[p]]
            gap = top - slopes[p] - floor[p]
            curvature = max(own_i + own[p] - 2 * first[p], least)
            if gap * abs(gap) > best * curvature:
                best, j, bend = gap * gap / curvature, p, curvature
        if j < 0:
            break
        u, v = active[i], active[j]
        step = min((top - slopes[j]) / bend, high[u] - a[u], a[v] - low[v])
        a[u] = high[u] if step == high[u] - a[u] else a[u] + step
        a[v] = low[v] if step == a[v] - low[v] else a[v] - step
        ceiling[i], floor[i] = 0.0 if a[u] < high[u] else np.inf, 0.0
        ceiling[j], floor[j] = 0.0, 0.0 if a[v] > low[v] else np.inf
        top, row = -np.inf, at[j]
        for p in range(m):
            slopes[p] -= step * (first[p] - G[row, at[p]])
            if slopes[p] - ceiling[p] > top:
                top, i = slopes[p] - ceiling[p], p
    bottom = np.inf
    for p in range(m):
        bottom = min(bottom, slopes[p] + floor[p])
    return top, bottom


@vector_kernel
def _conjugate(
    G: Floats,
    rows: Array,
    low: Floats,
    high: Floats,
    a: Floats,
    active: Array,
    slopes: Floats,
    goal: float,
) -> float:
    """Minimise over the free variables, fixing each that meets a bound. Give the work done."""
    free, residual = np.empty(len(active), np.uintp), np.empty(len(active))
    m = 0
    for p in range(len(active)):
        v = active[p]
        free[m], residual[m] = v, slopes[p]
        m += (a[v] > low[v]) & (a[v] < high[v])
    block, before, moving = np.empty((m, m)), np.empty(m), np.empty(m)
    direction, bent = np.empty(m), np.empty(m)
    for p in range(m):
        before[p], moving[p], direction[p] = a[free[p]], 1.0, 0.0
        for q in range(m):
            block[p, q] = G[rows[free[p]], rows[free[q]]]

    n_moving, previous, work = m, np.inf, float(m * (m + len(active)))
    for _ in range(100):
        mean = norm = drift = 0.0
        for p in range(m):
            mean += moving[p] * residual[p] / n_moving
        for p in range(m):
            residual[p] = moving[p] * (residual[p] - mean)
            norm += residual[p] ** 2
        if not norm > 0.01 * goal**2:
            break
        for p in range(m):
            direction[p] = residual[p] + norm / previous * direction[p]
            drift += direction[p] / n_moving
        for p in range(m):  # a long step would magnify any rounding error in the sum
            direction[p] -= moving[p] * drift
        curvature = 0.0
        for p in range(m):
            total = 0.0
            for q in range(m):
                total += block[p, q] * direction[q]
            bent[p] = total
            curvature += total * direction[p]
        step, stopped, previous = norm / max(curvature, 1e-290), -1, norm
        for p in range(m):
            v = free[p]
            room = high[v] - a[v] if direction[p] > 0 else a[v] - low[v]
            if room < step * abs(direction[p]):
                step, stopped = room / abs(direction[p]), p
        for p in range(m):
            v = free[p]
            a[v] = min(max(a[v] + step * direction[p], low[v]), high[v])
            residual[p] -= step * bent[p]
        work += m * (m / 4 + 10)
        if stopped >= 0:
            v = free[stopped]
            a[v] = high[v] if direction[stopped] > 0 else low[v]
            moving[stopped], n_moving, previous = 0.0, n_moving - 1, np.inf

    for p in range(m):
        change, row = a[free[p]] - before[p], rows[free[p]]
        for q in range(len(active)):
            slopes[q] -= change * G[row, rows[active[q]]]
    return work
