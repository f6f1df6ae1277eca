"""Chooses rows so that new labels keep the given labels' class shares."""

import numpy as np

from fewlabel._core.types import Array, Codes, Rows


def in_turns(codes: Codes, given: Array, counts: Array) -> Rows:
    """Order candidates, listed best first, so that every prefix keeps the shares of `given`.

    Classes that hold `counts` rows take turns by Sainte-Laguë's rule, until one has no candidate.
    """
    turns = (counts[codes] + _places_in_class(codes) + 0.5) / given[codes]
    first_missed = ((counts + np.bincount(codes, minlength=len(given)) + 0.5) / given).min()
    return np.argsort(turns, kind="stable")[: np.count_nonzero(turns < first_missed)]


def round_quotas(given: Array, k: int, round_number: int) -> Array:
    """Share about `k` rows among the classes. What rounding takes, a later round gives back."""
    step = k * given / given.sum()
    quotas: Array = np.rint(round_number * step) - np.rint((round_number - 1) * step)
    return quotas


def within_quotas(codes: Codes, quotas: Array) -> Array:
    """Say which candidates, listed best first, fit in their class's quota."""
    fits: Array = _places_in_class(codes) < quotas[codes]
    return fits


def _places_in_class(codes: Codes) -> Rows:
    order, sizes = codes.argsort(kind="stable"), np.bincount(codes)
    places = np.empty(len(codes), np.intp)
    places[order] = np.arange(len(codes)) - (sizes.cumsum() - sizes).repeat(sizes)
    return places
