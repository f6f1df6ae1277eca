"""Checks of single arguments. Each returns the value, or raises an error that names it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewlabel._core.errors import InputError, shown, suggestion
from fewlabel._core.types import Floats


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Require a whole number from `low` to `high`."""
    if isinstance(value, int | np.integer) and not isinstance(value, bool) and low <= value <= high:
        return int(value)
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    raise InputError(f"{name}={shown(value)} is not allowed. Give a whole number {span}.")


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """Require a finite number from `low` to `high`."""
    numeric = isinstance(value, int | float | np.integer | np.floating)
    if numeric and not isinstance(value, bool) and low <= value <= high and math.isfinite(value):
        return float(value)
    span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    raise InputError(f"{name}={shown(value)} is not allowed. Give a number {span}.")


def check_flag(name: str, value: Any) -> bool:
    """Require True or False."""
    if isinstance(value, int | np.bool_) and value in (0, 1):
        return bool(value)
    raise InputError(f"{name}={shown(value)} is not allowed. Give True or False.")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    """Require one of some words."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name}={shown(value)} is not allowed. {suggestion(value, choices)}")


def check_priors(priors: Any, n_classes: int, name: str = "priors") -> Floats:
    """Require a positive probability for each class."""
    try:
        shares = np.array(priors, float)
    except (TypeError, ValueError):
        shares = np.array([])
    if shares.shape != (n_classes,) or not (shares > 0).all() or abs(shares.sum() - 1) > 1e-6:
        raise InputError(
            f"{name}={shown(priors)} is not allowed. Give {n_classes} positive numbers "
            "that sum to 1, one for each class in sorted order."
        )
    return shares
