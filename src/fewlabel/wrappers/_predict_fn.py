"""Checks what a user's `predict_fn` returns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.types import Array, Codes, Floats
from fewlabel._fitting.inputs import n_rows
from fewlabel.wrappers._outside import checked_codes

_CONTRACT = "It must return (labels, confidences), or a frame with these two columns."


def call_predict_fn(
    function: Callable[[Any, Any], Any], classes: Array, names: Array, model: Any, X: Any
) -> tuple[Codes, Floats]:
    """Call the function, and give its labels as codes and its confidences as numbers.

    `names` are the classes as the user knows them. They differ from `classes` when a table
    function has coded the labels; a function may then return either, if the names are text.
    """
    labels, confidences = _two_columns(function(model, X))
    for what, values in (("labels", labels), ("confidences", confidences)):
        if np.shape(values) != (n_rows(X),):
            raise InputError(
                f"predict_fn returned {what} of shape {np.shape(values)} for "
                f"{counted(n_rows(X), 'row')}. It must return one label and one confidence a row."
            )
    try:
        confidences = np.asarray(confidences, float)
    except (TypeError, ValueError):
        raise InputError(
            f"predict_fn returned confidences that are not numbers. {_CONTRACT}"
        ) from None
    outside = ~((confidences >= 0) & (confidences <= 1 + 1e-6))
    if outside.any():
        raise InputError(
            f"predict_fn returned the confidence {shown(confidences[outside][0])}. Confidences run "
            "from 0 to 1, like the threshold; scipy.special.expit maps a margin to that range."
        )
    by_name = isinstance(next(iter(labels)), str) and isinstance(names[0], str)
    return checked_codes(names if by_name else classes, labels, "predict_fn"), confidences.clip(
        0, 1
    )


def _two_columns(result: Any) -> tuple[Any, Any]:
    if isinstance(result, tuple | list) and len(result) == 2:
        return result[0], result[1]
    if hasattr(result, "columns") and len(result.columns) == 2:
        labels, confidences = result.columns
        return result[labels], result[confidences]
    shape = f" of shape {result.shape}" if hasattr(result, "shape") else ""
    raise InputError(f"predict_fn returned a {type(result).__name__}{shape}. {_CONTRACT}")
