"""Turns members' scores into probabilities, and weighs the members by their left-out scores."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

from fewlabel._core.types import Array, Codes, Floats

_TEMPERATURES = np.array([0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4.5, 7, 10])
_PRIOR_STRENGTH = 2.0
_NEGLIGIBLE = 0.02
_FLOOR = 0.003


class Mixture(NamedTuple):
    """A member's probabilities are the softmax of `slope * scores + offsets`."""

    slopes: Floats
    offsets: Floats
    weights: Floats
    boldness: float
    """The share of the geometric mean in the result. The rest is the plain mean."""
    sharpness: float = 1.0
    """The power to which the mixed probabilities are raised."""

    @classmethod
    def learn(
        cls, left_out: Floats, codes: Codes, sizes: Floats, priors: Floats, counts: Array
    ) -> Self:
        """Learn from scores by member, class and row. `sizes` are their root mean squares."""
        shares = class_shares(counts)
        lean = 0.5 * shares / np.sqrt(np.mean(shares * (1 - shares)))
        sizes, rows = np.maximum(sizes, 1e-9), np.arange(len(codes))

        def at(temperatures: Floats) -> tuple[Floats, Floats]:
            return temperatures / sizes, temperatures[:, None] * lean + np.log(shares)

        def likelihoods(temperatures: Floats) -> Floats:
            return _calibrated(left_out, *at(temperatures))[:, codes, rows]

        evidence = np.array(
            [np.log(likelihoods(np.full(len(sizes), t)) + 1e-12).sum(1) for t in _TEMPERATURES]
        )
        evidence -= 0.5 * (np.log(_TEMPERATURES[:, None] / 1.25) / 0.7) ** 2
        temperatures = np.exp(np.log(_TEMPERATURES) @ _softmax(evidence, 0))
        weights = _weights(0.99 * likelihoods(temperatures) + 0.01 / len(counts), priors)
        boldness = len(codes) / (len(codes) + 5)
        mixture = cls(*at(temperatures), _without_negligible(weights), boldness)
        return mixture._replace(sharpness=_sharpness(mixture.probabilities(left_out), codes))

    def select(self, members: Array) -> "Mixture":
        """Keep some members."""
        return self._replace(
            slopes=self.slopes[members],
            offsets=self.offsets[members],
            weights=self.weights[members],
        )

    def probabilities(self, scores: Floats) -> Floats:
        """Mix scores by member, class and row into probabilities by row and class."""
        members = _calibrated(scores, self.slopes, self.offsets)
        plain = np.einsum("m,mcr->cr", self.weights, members)
        # The plain mean of members that agree is less sure than it should be, and their geometric
        # mean is not. The floor keeps one member from vetoing a class.
        members += _FLOOR / scores.shape[1]
        pooled = _softmax(np.einsum("m,mcr->cr", self.weights, np.log(members, out=members)), 0)
        return _sharpened((plain + self.boldness * (pooled - plain)).T, self.sharpness)


def class_shares(counts: Array) -> Floats:
    """The posterior mean under a symmetric Dirichlet, whose strength is averaged out too."""
    strengths, n = 2.0 ** np.arange(-1, 7)[:, None], counts.sum()
    totals = len(counts) * strengths
    evidence = gammaln(totals) - gammaln(totals + n)
    evidence += (gammaln(counts + strengths) - gammaln(strengths)).sum(1, keepdims=True)
    shares: Floats = (_softmax(evidence, 0) * (counts + strengths) / (n + totals)).sum(0)
    return shares


def _calibrated(scores: Floats, slopes: Floats, offsets: Floats) -> Floats:
    return _softmax(scores * slopes[:, None, None] + offsets[:, :, None], 1)


def _sharpened(probabilities: Floats, power: float) -> Floats:
    powers: Floats = np.power(probabilities, power, order="C")
    powers /= powers.sum(1, keepdims=True)
    return powers


def _sharpness(left_out: Floats, codes: Codes) -> float:
    """The power's posterior mean. Its prior is tight, as the weights have seen these labels."""
    logs, rows = np.linspace(-0.7, 0.9, 17), np.arange(len(codes))
    evidence = [np.log(_sharpened(left_out, p)[rows, codes] + 1e-3).sum() for p in np.exp(logs)]
    return float(np.exp(logs @ _softmax(evidence - 0.5 * (logs / 0.1) ** 2, 0)))


def _softmax(scores: Floats, axis: int) -> Floats:
    values: Floats = scores - scores.max(axis, keepdims=True)
    np.exp(values, out=values)
    values /= values.sum(axis, keepdims=True)
    return values


def _weights(likelihoods: Floats, priors: Floats) -> Floats:
    """Minimise the mixture's log loss plus a multiple of its divergence from the priors."""
    start = np.log(priors / priors.sum())

    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = _softmax(logits, 0)
        mixed, penalty = weights @ likelihoods, _PRIOR_STRENGTH * (np.log(weights + 1e-300) - start)
        slope = penalty - likelihoods @ (1 / mixed)
        return weights @ penalty - np.log(mixed).sum(), weights * (slope - weights @ slope)

    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 50})
    return _softmax(found.x, 0)


def _without_negligible(weights: Floats) -> Floats:
    order = np.argsort(weights, kind="stable")
    weights[order[weights[order].cumsum() < _NEGLIGIBLE]] = 0
    return weights / weights.sum()  # type: ignore[no-any-return]
