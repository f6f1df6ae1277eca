"""The functions that read a table from a file."""

import codecs
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError, shown, suggestion
from fewlabel._core.params import check_choice, check_flag, check_integer
from fewlabel.tables.files.columns import Typist
from fewlabel.tables.files.header import match_name, name_columns
from fewlabel.tables.files.options import ReadOptions
from fewlabel.tables.files.source import read_grids
from fewlabel.tables.files.table import Grid, Kinds, TableFile, Wanted
from fewlabel.tables.files.totals import check_totals

_DEFAULTS = ReadOptions()
_WORDS = ("blanks", "not_blank")
"""The options that go into the kinds, so that a model reads new files as it read its own."""


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
    last_line: int | None = None,
    decimal: Literal[".", ","] | None = None,
    dayfirst: bool | None = None,
    label_case: Literal["merge", "keep"] | None = None,
    blanks: str | Sequence[str] = (),
    not_blank: str | Sequence[str] = (),
    text: str | Sequence[str] = (),
    pad_rows: bool = False,
    rename_duplicates: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file, finding its header and each column's type.

    Where the file can be read in more than one way, an `InputError` names the line and the
    option that settles it.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input. CSV and TSV may be gzipped.
    target : str, optional
        The column of labels, in any letter case. It marks the header, and is read as text, or
        as integers if every label is one.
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
        Whether labels that differ only by letter case are one class or several. By default a
        rare spelling is merged into the usual one.
    blanks : str or sequence of str, default=()
        More words that mean a blank cell.
    not_blank : str or sequence of str, default=()
        Labels, such as NA, that are classes and not blanks.
    text : str or sequence of str, default=()
        Columns to read as text, whatever they hold.
    pad_rows : bool, default=False
        Accept rows that are shorter than the header, and take the cells they lack as blank.
    rename_duplicates : bool, default=False
        Accept columns of one name, as x, x_2 and so on.

    Returns
    -------
    pandas.DataFrame
        Numbers, booleans, dates and text, with blanks missing. Row names, as R and pandas write
        them, are the index. `attrs["notes"]` says what was skipped, merged or assumed.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import fewlabel as fl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "plants.csv")
    ...     _ = path.write_text("Spring survey\\nPlot;Height;Species\\n007;1,5;oak\\n012;0,25;?\\n")
    ...     table = fl.read_table(path, target="species")
    >>> table
      Plot  Height Species
    0  007    1.50     oak
    1  012    0.25     NaN
    >>> table.attrs["notes"]
    ['Skipped 1 title row above the header on line 2.']
    """
    options = ReadOptions(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header_line=header_line,
        last_line=last_line,
        decimal=decimal,
        dayfirst=dayfirst,
        label_case=label_case,
        blanks=_words(blanks),
        not_blank=_words(not_blank),
        text=_words(text),
        pad_rows=pad_rows,
        rename_duplicates=rename_duplicates,
    )
    table = open_table(path, target, options)
    frame = table.frame
    first = frame.columns[0]
    if first in table.unnamed and first != table.target and frame[first].is_unique:
        names = frame.pop(first).rename(None)
        counting = np.arange(len(frame))
        if not any(names.tolist() == (counting + start).tolist() for start in (0, 1)):
            frame.index = pd.Index(names)
    frame.attrs["notes"] = table.notes
    return frame


def open_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    options: ReadOptions = _DEFAULTS,
    expected: Kinds | None = None,
) -> TableFile:
    """Read a whole file. `expected` gives the columns and kinds that a model was trained on."""
    (table,) = _tables(path, target, options, expected, whole=True)
    return table


def stream_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    options: ReadOptions = _DEFAULTS,
    expected: Kinds | None = None,
) -> Iterator[TableFile]:
    """Read a file in pieces of bounded size, at least one. A note is given only once."""
    return _tables(path, target, options, expected, whole=False)


def _tables(
    path: str | os.PathLike[str],
    target: str | None,
    options: ReadOptions,
    expected: Kinds | None,
    whole: bool,
) -> Iterator[TableFile]:
    options = _checked(options)
    target = None if target is None else str(target)
    trained = expected or {}
    options = replace(options, **{name: _remembered(name, options, trained) for name in _WORDS})
    wanted = Wanted(
        [*dict.fromkeys([*([] if target is None else [target]), *trained])],
        [*options.text, *(name for name, kind in trained.items() if kind["kind"] != "number")],
        target,
    )
    if options.not_blank and target is not None:
        wanted.texts.append(target)
    told: set[str] = set()
    earlier: Kinds = {}
    for grid in read_grids(path, wanted, options, whole):
        table = _typed(grid, target, options, expected)
        for name, kind in table.kinds.items():
            _check_consistent(name, earlier.get(name, {}), kind, table)
            earlier[name] = earlier.get(name, {}) | kind
        if not grid.whole:
            settled = (name for name in earlier if name != table.target)
            expected = trained | {name: trained.get(name, {}) | earlier[name] for name in settled}
        yield replace(table, notes=[note for note in table.notes if note not in told])
        told.update(table.notes)


def _typed(
    grid: Grid, target: str | None, options: ReadOptions, expected: Kinds | None
) -> TableFile:
    names, unnamed = name_columns(grid.header, options)
    if not names:
        raise InputError("The table is empty. It needs a header and at least one row.")
    spelt = None
    if target is not None:
        spelt = _find(target, names) if expected is None else match_name(target, names)
    if expected is not None:
        expected = dict(expected)
        labels = expected.pop(target or "", None)
        # A model finds its columns under the names it was trained on.
        present = set(names)
        for name in [name for name in expected if name not in present]:
            free = [other for other in names if other not in expected and other != spelt]
            names[names.index(_find(name, free))] = name
        if labels and spelt:
            expected[spelt] = labels
    options = replace(options, text=tuple(_find(name, names) for name in options.text))
    typist = Typist(grid, spelt, options, expected)
    frame = typist.frame(names)
    words = {name: list(getattr(options, name)) for name in _WORDS if getattr(options, name)}
    kinds = {name: typist.kinds[name] | words for name in names}
    notes = grid.notes + typist.notes + check_totals(frame, spelt, grid, options)
    return TableFile(frame, spelt, notes, kinds, unnamed, grid)


def _remembered(option: str, options: ReadOptions, trained: Kinds) -> Any:
    earlier = (str(word) for kind in trained.values() for word in _words(kind.get(option, ())))
    return tuple(dict.fromkeys([*getattr(options, option), *earlier]))


def _find(name: str, names: Sequence[str]) -> str:
    found = match_name(name, names)
    if found is None:
        advice = suggestion(name, names) if names else "Add it."
        raise InputError(f"Column {shown(name)} is not in the table. {advice}")
    return found


def _check_consistent(
    name: str, earlier: dict[str, object], now: dict[str, object], table: TableFile
) -> None:
    for option in ("decimal", "dayfirst"):
        if option in earlier and now.get(option, earlier[option]) != earlier[option]:
            value = f'"{now[option]}"' if option == "decimal" else now[option]
            raise InputError(
                f"Column {shown(name)} needs {option}={value} from line {table.line(0)} on, but "
                "the lines above were read the other way. Pass that option, or write the column "
                "one way."
            )


def _words(words: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(map(str, words)) if isinstance(words, list | tuple | set) else (str(words),)


def _checked(options: ReadOptions) -> ReadOptions:
    for name, choices in (("decimal", (".", ",")), ("label_case", ("merge", "keep"))):
        if getattr(options, name) is not None:
            check_choice(name, getattr(options, name), choices)
    for name in ("header_line", "last_line"):
        if getattr(options, name) is not None:
            check_integer(name, getattr(options, name), 1, 2**53)
    separator = options.separator
    if separator not in (None, "tab", "\\t") and (len(str(separator)) != 1 or separator in '"\r\n'):
        raise InputError(
            f"The separator cannot be {shown(separator)}. Give one character, as in "
            'separator=";", or separator="tab".'
        )
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError:
        raise InputError(
            f'{shown(options.encoding)} is not an encoding. Give one such as encoding="cp1250".'
        ) from None
    return replace(
        options,
        sheet=None if options.sheet is None else str(options.sheet),
        dayfirst=None if options.dayfirst is None else check_flag("dayfirst", options.dayfirst),
        blanks=tuple(word.strip() for word in _words(options.blanks)),
        not_blank=tuple(word.strip() for word in _words(options.not_blank)),
        text=_words(options.text),
    )
