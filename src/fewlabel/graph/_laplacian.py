"""What the manifold-regularised classifiers share: their arguments and the deformed kernel."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lu_factor, lu_solve

from fewlabel._core.params import check_flag, check_integer, check_number
from fewlabel._core.types import Array, Floats, Rows
from fewlabel._fitting.base import Classifier
from fewlabel._fitting.kernel import Expansion, check_kernel, check_square_fits, learn_kernel
from fewlabel._numerics.cloud import Cloud
from fewlabel._numerics.conjugate_gradients import conjugate_gradients
from fewlabel._numerics.graphs import laplacian, plain_graph
from fewlabel._numerics.threads import one_blas_thread
from fewlabel._numerics.whitening import whitening
from fewlabel.graph._weights import default_neighbours

_TOLERANCE = 1e-9
_SMOOTHING = 0.01


class Functions(NamedTuple):
    """Functions of a row, one a column.

    `values` holds them at the training rows.
    """

    expansion: Expansion
    values: Floats


class LaplacianClassifier(Classifier):
    """A kernel method whose function g, with coefficients a, pays for roughness along a graph.

    The penalty is `alpha * a'Ga + alpha_graph * g'Lg / n^2`, for the Gram matrix G and the
    neighbour graph's Laplacian L over all n rows. A subclass's constructor sets the arguments.
    """

    _semi_supervised = True

    kernel: str
    gamma: float | None
    alpha: float
    alpha_graph: float | None
    n_neighbors: int | None
    normalized_laplacian: bool

    def _check_params(self) -> None:
        check_kernel(self)
        check_number("alpha", self.alpha, 1e-12)
        if self.alpha_graph is not None:
            check_number("alpha_graph", self.alpha_graph, 0)
        if self.n_neighbors is not None:
            check_integer("n_neighbors", self.n_neighbors, 1, 1000)
        check_flag("normalized_laplacian", self.normalized_laplacian)

    @one_blas_thread()
    def _minimize(self, X: Array, labeled: Rows, pulls: Floats | None, loss: float) -> Functions:
        """Minimise the penalty plus the labelled rows' `loss * g^2 - 2 * pull * g`.

        There is one g for each column of `pulls`; None is the identity matrix.
        """
        (n, d), n_sides = X.shape, len(labeled) if pulls is None else pulls.shape[1]
        primal = self.kernel == "linear" and d <= n
        if primal:
            needed = 3 * (d / n) ** 2 + (pulls is None) * 3 * n_sides / n
            check_square_fits(self, n, needed, "HarmonicFunction")
        else:
            instead = "HarmonicFunction" if d > n else 'HarmonicFunction, or kernel="linear"'
            check_square_fits(self, n, 2 + 6 * n_sides / n, instead)
        X = np.array(X, float, order="C")
        kernel = learn_kernel(self.kernel, self.gamma, X)
        sides, diagonal = np.zeros((n, n_sides)), np.zeros(n)
        sides[labeled], diagonal[labeled] = np.eye(n_sides) if pulls is None else pulls, loss
        form = sp.diags_array(diagonal, format="csr")
        if strength := _SMOOTHING * n if self.alpha_graph is None else self.alpha_graph:
            k = self.n_neighbors or default_neighbours(6, n, len(self.classes_))
            _, places, neighbours = Cloud.learn(X, k)
            # Equal rows share a node, which takes the mean of their (equal) values.
            shares, rows = 1 / np.bincount(places)[places], np.arange(n + 1)
            merge = sp.csr_array((shares, places, rows))
            roughness = laplacian(plain_graph(neighbours), self.normalized_laplacian)
            form += merge @ (roughness * (strength / n**2)) @ merge.T
        no_offsets = np.zeros(n_sides)
        if primal:
            system = X.T @ (form @ X) + self.alpha * np.eye(d)
            root = whitening(system, np.abs(system.diagonal())).root
            weights = root.T @ (root @ (X[labeled].T @ sides[labeled]))
            return Functions(Expansion(kernel, None, weights, no_offsets), X @ weights)
        gram = kernel.matrix(X, X)
        weights = _solve(form, gram, sides, float(self.alpha))
        return Functions(kernel.expansion(X, weights, no_offsets), gram @ weights)


def _solve(form: Any, gram: Floats, sides: Floats, alpha: float) -> Floats:
    """Solve `(alpha * I + form @ gram) @ x = sides`."""
    # Iterating is far quicker unless alpha is tiny. It may cost as much as a factorisation.
    budget = len(gram) // (2 * sides.shape[1] + 8)
    if budget >= 20:
        solved = conjugate_gradients(form.dot, gram.dot, sides, _TOLERANCE, budget, alpha)
        if solved.converged:
            return solved.values
    system = form @ gram
    system.flat[:: len(gram) + 1] += alpha
    factors = lu_factor(system.T, overwrite_a=True, check_finite=False)
    return np.asarray(lu_solve(factors, sides, trans=1, check_finite=False), float, order="C")
