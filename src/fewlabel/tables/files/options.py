"""The options that settle what a file leaves open. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file that can be read in more than one way.

    Parameters
    ----------
    sheet : str, optional
        The workbook's sheet. By default, the first one that holds the target.
    encoding : str, optional
        The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    separator : str, optional
        The character between cells, or "tab". By default a comma, semicolon, tab or bar.
    header_line : int, optional
        The line that names the columns, counted from 1.
    last_line : int, optional
        The last line of data, where totals or footnotes follow.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as 1,234.
    dayfirst : bool, optional
        Whether 01/02/2024 is 1 February.
    label_case : {"merge", "keep"}, optional
        Whether labels that differ only by letter case are one class or several.
    blanks : tuple of str, default=()
        More words that mean a blank cell.
    not_blank : tuple of str, default=()
        Labels, such as NA, that are classes and not blanks.
    text : tuple of str, default=()
        Columns to read as text, whatever they hold.
    pad_rows : bool, default=False
        Accept rows that are shorter than the header, and take the cells they lack as blank.
    rename_duplicates : bool, default=False
        Accept columns of one name, as x, x_2 and so on.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    last_line: int | None = None
    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None
    label_case: Literal["merge", "keep"] | None = None
    blanks: tuple[str, ...] = ()
    not_blank: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    pad_rows: bool = False
    rename_duplicates: bool = False
