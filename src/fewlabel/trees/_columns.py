"""Turns arrays and frames into the tree's matrix: numbers, level numbers, and NaN for gaps."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from fewlabel._core.errors import InputError, listed, shown, suggestion
from fewlabel._core.types import Array, Floats
from fewlabel._fitting.inputs import in_fitted_order
from fewlabel._numerics.tree.columns import as_matrix

Categories = list[list[Any] | None]
"""Each column's levels in order, or None for a numeric column."""


def checked_table(estimator: Any, X: Any, *, reset: bool) -> pd.DataFrame | Array:
    """Give X as a pandas frame or a 2-D array, and record or compare its columns."""
    names = getattr(estimator, "feature_names_in_", None)
    # scikit-learn's checks take longer than a small fit, and a plain array needs none of them.
    plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.float64 and X.size > 0
    if plain and names is None and (reset or X.shape[1] == estimator.n_features_in_):
        estimator.n_features_in_ = X.shape[1]
        return X  # type: ignore[no-any-return]
    if type(X).__module__.startswith("polars.") and hasattr(X, "get_columns"):
        X = pd.DataFrame({column.name: _from_polars(column) for column in X.get_columns()})
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn the numbers beside a text into texts.
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
            X = np.array(X, object)
        return validate_data(estimator, X, reset=reset, dtype=None, ensure_all_finite=False)  # type: ignore[no-any-return]
    if 0 in X.shape:
        raise InputError(f"X has shape {X.shape}. Give at least one row and one column.")
    if not reset and names is not None and any(isinstance(name, str) for name in X.columns):
        if absent := [name for name in names if name not in X.columns]:
            raise InputError(
                f"X lacks {listed(absent)}, which the tree was fitted with. Add each such column, "
                "with missing values if it is unknown."
            )
        X = in_fitted_order(X, names)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X  # type: ignore[no-any-return]


def find_categories(table: pd.DataFrame | Array, named: Any) -> Categories:
    """List the levels of the columns in `named`, and of a frame's columns that aren't numbers."""
    chosen = _positions(named, table)
    if isinstance(table, pd.DataFrame):
        chosen |= {at for at in range(table.shape[1]) if _is_categorical(table.iloc[:, at])}
    return [
        sorted(_distinct(table, at)[1], key=_level_order) if at in chosen else None
        for at in range(table.shape[1])
    ]


def encode(table: pd.DataFrame | Array, categories: Categories) -> Floats:
    """Give the matrix. A level that isn't among the column's categories counts as missing."""
    dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
    real = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
    if real and all(levels is None for levels in categories):
        X = np.asarray(table)
    else:
        X = np.empty(table.shape)
        for at, levels in enumerate(categories):
            X[:, at] = _numbers(table, at) if levels is None else _level_numbers(table, at, levels)
    X = as_matrix(X)
    if (infinite := np.isinf(X)).any():
        row, column = divmod(int(infinite.argmax()), X.shape[1])
        raise InputError(
            f"X holds {X[row, column]:g} in column {_name(table, column)}, row {row} (counting "
            "from 0). Values must be finite: correct it, or make it missing."
        )
    return X


def _from_polars(column: Any) -> Any:
    """Convert a column without pyarrow, which polars' own conversion needs."""
    if column.dtype.is_numeric():
        return column.cast(float).to_numpy()
    if column.dtype.is_temporal():
        return column.to_numpy()
    return pd.Series(column.to_list(), dtype=object)


def _positions(named: Any, table: pd.DataFrame | Array) -> set[int]:
    if named is None:
        return set()
    items = list(named) if np.ndim(named) == 1 else [named]
    n_columns = table.shape[1]
    if len(items) == n_columns and all(isinstance(item, bool | np.bool_) for item in items):
        return set(np.flatnonzero(items).tolist())
    names = list(table.columns) if isinstance(table, pd.DataFrame) else []
    positions = set()
    for item in items:
        if isinstance(item, str) and item in names:
            positions.add(names.index(item))
        elif isinstance(item, str):
            remedy = suggestion(item, names) if names else "Give positions, or X as a frame."
            raise InputError(f"categorical_features names {shown(item)}, which X lacks. {remedy}")
        elif (
            type(item) is not bool and isinstance(item, int | np.integer) and 0 <= item < n_columns
        ):
            positions.add(int(item))
        else:
            raise InputError(
                f"categorical_features holds {shown(item)}. Give a list of column names, of "
                f"positions from 0 to {n_columns - 1}, or of one True or False for each column."
            )
    return positions


def _is_categorical(column: "pd.Series[Any]") -> bool:
    if column.dtype == object:
        kind = pd.api.types.infer_dtype(column.dropna())
        return kind not in ("integer", "floating", "mixed-integer-float", "decimal", "empty")
    return isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bOSU"


def _column(table: pd.DataFrame | Array, at: int) -> "pd.Series[Any]":
    return table.iloc[:, at] if isinstance(table, pd.DataFrame) else pd.Series(table[:, at])


def _name(table: pd.DataFrame | Array, at: int) -> str:
    return shown(table.columns[at] if isinstance(table, pd.DataFrame) else at)


def _distinct(table: pd.DataFrame | Array, at: int) -> tuple[Array, list[Any]]:
    """Give each row's place among the column's values (-1 if missing), and the values."""
    try:
        places, found = pd.factorize(_column(table, at))
    except TypeError as error:
        raise InputError(
            f"Column {_name(table, at)} holds values that can't be categories ({error}). "
            "Give one number or text a cell, or drop the column."
        ) from None
    values = [value.item() if isinstance(value, np.generic) else value for value in found.tolist()]
    if infinite := [value for value in values if isinstance(value, float) and np.isinf(value)]:
        raise InputError(
            f"X holds {listed(infinite)} in column {_name(table, at)}. Values must be finite: "
            "correct it, or make it missing."
        )
    # Other objects, such as intervals, are known by their text, which a model file can hold.
    return places, [v if isinstance(v, str | int | float) else str(v) for v in values]


def _level_order(level: Any) -> tuple[bool, Any]:
    return not isinstance(level, numbers.Real), level


def _level_numbers(table: pd.DataFrame | Array, at: int, levels: list[Any]) -> Floats:
    places, values = _distinct(table, at)
    number = {level: float(place) for place, level in enumerate(levels)}
    # The spare last entry serves the missing rows.
    return np.array([*(number.get(value, np.nan) for value in values), np.nan]).take(places)


def _numbers(table: pd.DataFrame | Array, at: int) -> Floats:
    column = _column(table, at)
    if column.dtype.kind in "mMc":
        raise InputError(
            f"Column {_name(table, at)} has the type {column.dtype}, which the tree can't split. "
            "Convert it to real numbers, such as days since a date, or drop it."
        )
    if column.dtype.kind not in "biuf":
        column = column.astype(object).where(column.notna(), np.nan)
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except ValueError as error:
        raise InputError(
            f"Column {_name(table, at)} should hold numbers ({error}). Correct the value, or fit "
            "the tree with this column in categorical_features."
        ) from None
