"""The one rule for which rows are unlabelled, and the coding of classes as numbers."""

import contextlib
import enum
import numbers
import warnings
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from fewlabel._core.errors import InputError, counted, listed, shown
from fewlabel._core.types import Array, Codes

UNLABELED = -1
MAX_CLASSES = 10_000
_SMALL_INTEGERS = 1 << 16


class Marker(enum.Enum):
    """A way to read -1 that users don't choose themselves."""

    SCIKIT_LEARN = enum.auto()
    """Unlabelled if nothing is blank and there are two other values, else a class."""


class Labels(NamedTuple):
    """The sorted classes, and each row's place among them (-1 for an unlabelled row)."""

    classes: Array
    codes: Codes


def encode_labels(y: Any, unlabeled: Any = None) -> Labels:
    """Find the classes and the unlabelled rows.

    Missing values and blank strings are always unlabelled. `unlabeled` adds to them: None
    adds nothing, `Marker.SCIKIT_LEARN` adds -1 where it looks like scikit-learn's mark, "auto"
    refuses to guess in that case, and any other value is itself the mark.
    """
    if isinstance(y, pd.Series) and y.dtype.kind in "iufU" and not isinstance(y.dtype, np.dtype):
        places, distinct = pd.factorize(y)  # spares making an object of each nullable value
        values, codes = _distinct(_as_vector(distinct))
        codes = np.append(codes, UNLABELED).take(places)
    else:
        values, codes = _distinct(_as_vector(y))
    if values.dtype.kind in "OUS":
        keep = np.array([not (isinstance(v, str | bytes) and not v.strip()) for v in values], bool)
    else:
        keep = np.ones(len(values), bool)

    if unlabeled is Marker.SCIKIT_LEARN or (isinstance(unlabeled, str) and unlabeled == "auto"):
        marked = is_value(values, -1)
        if len(values) - np.count_nonzero(marked) >= 2 and marked.any():
            nothing_blank = keep.all() and codes.min() >= 0
            if nothing_blank and unlabeled is not Marker.SCIKIT_LEARN:
                raise InputError(
                    f"The labels hold -1 beside {listed(values[~marked], 4)}, so -1 may be a class "
                    "or may mark unlabelled rows. Pass unlabeled=-1 if it marks them, or "
                    "unlabeled=None if it is a class."
                )
            if nothing_blank:
                keep = ~marked
    elif unlabeled is not None:
        if not pd.api.types.is_scalar(unlabeled):
            raise InputError(f"unlabeled={shown(unlabeled)} is not allowed. Give one value.")
        keep &= ~is_value(values, unlabeled)

    kept = keep.nonzero()[0]
    classes, order = _sorted_classes(values[kept])
    # The spare last entry keeps -1 at -1.
    renumber = np.full(len(values) + 1, UNLABELED, np.int32)
    renumber[kept[order]] = np.arange(len(kept))
    return Labels(classes, renumber.take(codes))


def settled_mark(unlabeled: Any) -> Any:
    """Give the mark to use once "auto" has found no doubt, which is none."""
    return None if isinstance(unlabeled, str) and unlabeled == "auto" else unlabeled


def is_value(values: Array, mark: Any) -> Array:
    """Say which values are `mark`, written as a number or as text."""
    if values.dtype.kind in "iuf" and isinstance(mark, int | float):
        return np.asarray(values == mark)
    spellings = {spelling(mark)}
    with contextlib.suppress(ValueError):
        spellings |= {spelling(float(spelling(mark))), str(float(spelling(mark)))}
    return np.array([spelling(value) in spellings for value in values.tolist()], bool)


def check_classes(labels: Labels) -> None:
    """Require labels that a classifier can learn from."""
    classes, n = labels.classes, len(labels.codes)
    if len(classes) == 0:
        raise InputError(
            f"None of the {counted(n, 'row')} has a label. Label at least one row of each class."
        )
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError("The labels hold infinity. Use NaN or None for a row without a label.")
    if len(classes) == 1:
        raise InputError(
            f"The labels hold only one class, {shown(classes[0])}. "
            "Label at least one row of another class."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The labels hold {len(classes):,} distinct values, and the limit is {MAX_CLASSES:,} "
            "classes. Check that this is the right column, or group the values."
        )


def check_not_fractional(classes: Array) -> None:
    """Refuse labels with decimals, as scikit-learn's classifiers do."""
    if classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
        raise InputError(
            f"Unknown label type: the labels look continuous ({listed(classes, 3)}). "
            "Classes are whole numbers or text; group the values, or write them as text."
        )


def codes_among(classes: Array, y: Any) -> Codes:
    """Give each label's place in `classes`: -1 if unlabelled, len(classes) if not a class.

    A -1 is unlabelled unless it is one of the classes.
    """
    y = _as_vector(y)
    if y.dtype.kind == classes.dtype.kind == "i" and len(y):
        numbered = classes[0] == 0 and classes[-1] == len(classes) - 1
        if numbered and y.min() >= UNLABELED and y.max() < len(classes):
            return np.array(y, np.int32)
    found = encode_labels(y)
    place = {value: code for code, value in enumerate(classes.tolist())}
    unknown = np.where(is_value(found.classes, -1), UNLABELED, len(classes))
    renumber = [
        place.get(v, other) for v, other in zip(found.classes.tolist(), unknown, strict=True)
    ]
    codes: Codes = np.array([*renumber, UNLABELED], np.int32).take(found.codes)
    return codes


def _as_vector(y: Any) -> Array:
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c":
        return y
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple):
        # NumPy would turn ["a", nan] into the strings "a" and "nan".
        y = np.array(y, object)
    elif isinstance(y, np.ma.MaskedArray):
        y = np.where(np.ma.getmaskarray(y), None, y.data.astype(object))  # type: ignore[call-overload]
    elif isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
        y = y.astype(object)  # nullable integers would become floats
    elif nw.dependencies.is_into_series(y) and not isinstance(y, pd.Series):
        series = nw.from_native(y, series_only=True)  # the same, from polars or Arrow
        y = np.array(series.to_list(), object) if series.null_count() else y
    vector = np.asarray(y)
    if vector.ndim == 2 and vector.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected.",
            DataConversionWarning,
            stacklevel=2,
        )
        vector = vector[:, 0]
    if vector.ndim != 1:
        raise InputError(f"y has shape {vector.shape}. y should be a 1d array, one label a row.")
    if vector.dtype.kind == "c":
        raise InputError("Complex data not supported: classes are whole numbers or text.")
    return vector


def _distinct(y: Array) -> tuple[Array, Array]:
    """Give the distinct values, and each row's place among them (-1 if missing)."""
    if y.dtype.kind == "i" and len(y):
        low = int(y.min())
        if int(y.max()) - low < _SMALL_INTEGERS:  # counting beats hashing several times over
            offsets = np.subtract(y, low, dtype=np.intp)
            present = np.bincount(offsets) > 0
            values = (present.nonzero()[0] + low).astype(y.dtype)
            if len(values) == len(present):
                return values, offsets
            return values, (present.cumsum() - 1).take(offsets)
    try:
        codes, values = pd.factorize(y)
    except TypeError as error:
        raise InputError(f"Each label must be one number or text ({error}).") from error
    return np.asarray(values, y.dtype), codes


def _sorted_classes(values: Array) -> tuple[Array, Array]:
    if values.dtype == object:
        items = values.tolist()
        if all(isinstance(item, numbers.Real | np.bool_) for item in items):
            values = np.array(items)
        elif not all(isinstance(item, str) for item in items):
            order = np.argsort([str(item) for item in items], kind="stable")
            return values[order], order
    order = values.argsort(kind="stable")
    return values[order], order


def spelling(value: Any) -> str:
    """Write a value so that 2, 2.0 and " 2" are the same."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()
