"""Recognising a row of totals below the data."""

import re

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError, shown
from fewlabel._core.types import Array
from fewlabel.tables.files.options import ReadOptions
from fewlabel.tables.files.table import Grid

_WORD = re.compile(r"(?:grand |sub-?)?(?:total[se]?|totaal|sum|summe|gesamt)\W*", re.IGNORECASE)
_LAST_ROWS = 3  # an average or a footnote may follow
_MIN_TERMS = 5


def check_totals(
    frame: pd.DataFrame, target: str | None, grid: Grid, options: ReadOptions
) -> list[str]:
    """Refuse a table that ends in totals. Only note them if they may well be data."""
    if not grid.last or grid.arrow is not None:
        return []
    start = max(len(frame) - _LAST_ROWS, int(grid.whole))
    for row, cells in enumerate(frame.iloc[start:].to_numpy(object), start):
        if sign := _named(frame, cells) or (grid.whole and _summed(frame, cells, row)):
            line = grid.line(row)
            found = f"Line {line} looks like a row of totals: {sign}."
            remedy = f"Pass last_line={line - 1} to leave it out"
            label = None if target is None else frame[target].iloc[row]
            if options.last_line or not (pd.isna(label) or _WORD.fullmatch(str(label))):
                return [f"{found} It was read as data. {remedy}."]
            end = grid.line(len(frame) - 1)
            raise InputError(f"{found} {remedy}, or last_line={end} if it is data.")
    return []


def _named(frame: pd.DataFrame, cells: Array) -> str | None:
    for name, cell in zip(frame.columns, cells, strict=True):
        if isinstance(cell, str) and _WORD.fullmatch(cell) and (frame[name] == cell).sum() == 1:
            return f"it has {shown(cell)} in column {shown(name)}"
    return None


def _summed(frame: pd.DataFrame, cells: Array, row: int) -> str | None:
    """Look for sums in half of the row's numbers, since the others may be averages."""
    numbers = [
        (name, cell)
        for name, cell, dtype in zip(frame.columns, cells, frame.dtypes, strict=True)
        if dtype.kind in "if" and not pd.isna(cell)
    ]
    sums = [name for name, cell in numbers if _is_sum(cell, frame[name].to_numpy()[:row])]
    if not sums or 2 * len(sums) < len(numbers):
        return None
    return f"it has the sum of column {shown(sums[0])}"


def _is_sum(total: float, terms: Array) -> bool:
    # Small signed numbers often add up to one of themselves. The first rows mostly settle it.
    if not np.isfinite(total) or any(
        (np.abs(t) >= abs(total)).any() for t in (terms[:1000], terms)
    ):
        return False
    # The terms may have been rounded for display.
    close = abs(np.nansum(terms) - total) <= 1e-3 * abs(total)
    return bool(close and np.count_nonzero(np.abs(terms) > 0) >= _MIN_TERMS)
