"""What the readers hand on: untyped columns first, then the typed table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from fewlabel._core.types import Array

Kinds = dict[str, dict[str, Any]]
"""By column name: "kind" (number, boolean, date or text), and the options that it was read with."""


class Dialect(NamedTuple):
    """How a delimited file is written."""

    separator: str = ","
    encoding: str = "utf-8"
    line_end: str = "\n"
    decimal: str = "."
    tsv: bool = False


class Wanted(NamedTuple):
    """What the caller knows of a table before it is read."""

    names: list[str]
    """The header holds these."""
    texts: list[str]
    """These columns are never numbers."""
    target: str | None


class Coded(NamedTuple):
    """A parsed column of text, its distinct values, and each row's place among them or -1."""

    series: "pd.Series[Any]"
    codes: Array
    values: Array


Cells: TypeAlias = "Array | Coded | pd.Series[Any]"
"""A column as a reader gives it: text, or a series where the file or the parser has typed it."""


@dataclass
class Grid:
    """The header and data rows of a file, or of one piece of it."""

    header: list[str]
    columns: list[Cells]
    cells: Callable[[Array], list[Array]]
    """Gives the columns of some rows as the file holds them. Only writing needs this."""
    line: Callable[[int], int]
    notes: list[str] = field(default_factory=list)
    dialect: Dialect | None = None
    arrow: Any = None
    """The Arrow table behind a Parquet file."""
    whole: bool = True
    last: bool = True
    """No piece follows."""
    decimals: Sequence[str | None] = ()
    """For each column, the decimal mark with which the parser has already read it."""


@dataclass(frozen=True)
class TableFile:
    """A table read from a file, with what is needed to write it back unchanged.

    Attributes
    ----------
    frame : pandas.DataFrame
        The typed columns.
    target : str or None
        The target's name as the file spells it. None if the file has no such column.
    notes : list of str
        Sentences that say what was skipped, merged or assumed.
    kinds : dict
        How each column was read, as plain data.
    unnamed : list of str
        The names given to columns without a header: "column_1" for the first column, and so on.
    grid : Grid
        The cells as they were.
    """

    frame: pd.DataFrame
    target: str | None
    notes: list[str]
    kinds: Kinds
    unnamed: list[str]
    grid: Grid = field(repr=False)

    def line(self, row: int) -> int:
        """Give the line (in a workbook or Parquet file, the row) where a frame row starts."""
        return self.grid.line(row)
