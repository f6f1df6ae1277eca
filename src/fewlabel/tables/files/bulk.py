"""The quick way through a large CSV: pandas parses its plain numbers, in blocks, on threads.

pandas pads short rows, drops leading zeros and forgives stray quotes, all silently. So each
block's bytes are counted against what was parsed, and any doubt leaves the file to
`delimited.py`. Both ways give the same table.
"""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from fewlabel._core.types import Array
from fewlabel._numerics.threads import in_threads
from fewlabel.tables.files.cells import BLANKS, TextColumn
from fewlabel.tables.files.delimited import Layout, text_lines
from fewlabel.tables.files.header import folded, tidy
from fewlabel.tables.files.limits import MAX_LINE_LENGTH
from fewlabel.tables.files.numerals import EXACT_DIGITS, Numerals, form, holds_codes
from fewlabel.tables.files.table import Coded, Grid

MIN_BYTES = 1 << 21
BLOCK_BYTES = 1 << 23
_CACHED_BYTES = 1 << 18
_QUOTE, _NEWLINE, _RETURN, _ZERO = b'"\n\r0'


class _IrregularError(Exception):
    """The file needs the exact reader."""


def read_bulk(data: bytes, layout: Layout, texts: list[str]) -> Grid | None:
    """Read a regular file, or give None. The columns named in `texts` are never numbers."""
    separator = layout.dialect.separator
    if len(data) < MIN_BYTES or separator not in ",;\t|" or layout.spaced or not layout.sample:
        return None
    try:
        return _Reader(data, layout).read({folded(name) for name in texts})
    except (_IrregularError, ValueError, OverflowError):
        return None


class _Reader:
    def __init__(self, data: bytes, layout: Layout) -> None:
        self.layout, self.separator = layout, layout.dialect.separator
        self.data, self.encoding = data, codecs.lookup(layout.dialect.encoding).name
        if self.encoding not in ("utf-8", "utf-8-sig", "cp1252"):
            self.data, self.encoding = data.decode(self.encoding).encode(), "utf-8"
        self.spans = list(self._cut())
        self.decimal = "."
        self.dtypes: dict[int, Any] = {}

    def _cut(self) -> Iterator[slice]:
        """Cut the data rows into blocks, at line ends outside quotes."""
        data, last_line = self.data, self.layout.options.last_line
        start = sum(map(len, islice(io.BytesIO(data), self.layout.sample[0].line - 1)))
        stop = sum(map(len, islice(io.BytesIO(data), last_line))) if last_line else len(data)
        if re.search(rb"\r(?!\n)", data[:start]):
            raise _IrregularError
        while start < stop:
            end = data.find(b"\n", start + BLOCK_BYTES, stop) + 1 or stop
            if data.find(b'"', start, end) >= 0:
                quotes = np.count_nonzero(np.frombuffer(data, np.uint8)[start:end] == _QUOTE)
                while quotes % 2 and end < stop:
                    end, previous = data.find(b"\n", end, stop) + 1 or stop, end
                    quotes += data.count(b'"', previous, end)
            if end - start > BLOCK_BYTES + MAX_LINE_LENGTH:
                raise _IrregularError
            yield slice(start, end)
            start = end

    def read(self, texts: set[str]) -> Grid:
        layout = self.layout
        proven = self._plan(texts)
        blocks = list(in_threads(self._checked, self.spans))
        # Numbers in the sample, but something else further down.
        late: set[int] = set()
        while doubts := {j for _, places in blocks for j in places}:
            late |= doubts
            self.dtypes |= dict.fromkeys(late, object)
            blocks = list(in_threads(self._checked, self.spans))
        columns = list(in_threads(_join, list(zip(*(parts for parts, _ in blocks), strict=True))))
        kept = [
            j
            for j, column in enumerate(columns)
            if tidy(layout.header[j]) or j not in self.dtypes or any(map(str.strip, column.values))
        ]
        starts = np.cumsum([0] + [len(_rows(parts[0])) for parts, _ in blocks])
        return Grid(
            [layout.header[j] for j in kept],
            [columns[j] for j in kept],
            partial(_cells, lru_cache(1)(self._text), starts, kept),
            self._line,
            layout.notes,
            layout.dialect,
            decimals=[self.decimal if j in proven - late else None for j in kept],
        )

    def _plan(self, texts: set[str]) -> set[int]:
        """Choose the columns to parse as numbers. Give those that show the decimal mark."""
        layout, options = self.layout, self.layout.options
        if any(len(record.cells) != len(layout.header) for record in layout.sample):
            raise _IrregularError
        sample = [TextColumn("", c, options.blanks, int) for c in layout.columns(layout.sample)]
        numerals = {
            j: Numerals(column)
            for j, column in enumerate(sample)
            if folded(layout.header[j]) not in texts and len(column.values)
            if column.by_shape(form).all() and not holds_codes(column)
        }
        marks = {column.proven for column in numerals.values()} - {None}
        if options.decimal or len(marks) == 1:
            self.decimal = options.decimal or str(marks.pop())
        elif marks or self.separator == ";":
            self.decimal = "\x01"  # unsettled, so a column with any mark comes back as text
        bare = re.compile(rf"[-+]?9*(?:[{self.decimal}]9*)?(?:[eE][-+]?9+)?").fullmatch
        for j, column in enumerate(sample):
            if j not in numerals or not column.by_shape(bare).all():
                repeats = 2 * len(column.values) < len(column.codes) and j not in numerals
                self.dtypes[j] = "category" if repeats else object
        return {j for j, column in numerals.items() if column.proven and j not in self.dtypes}

    def _block(self, span: slice) -> tuple[bytes, Array, bool]:
        """Give a block without empty rows, its counts, and whether it had such rows."""
        block = self.data[span]
        counts = _census(block, self.separator)
        if counts[2]:
            empty = rb"\n[ " + self.separator.encode() + rb"]+\r?(?=\n)"
            block, n_empty = re.subn(empty, b"", b"\n" + block + b"\n")
            return block, _census(block, self.separator), n_empty > 0
        return block, counts, False

    def _parse(self, block: bytes, dtypes: dict[int, Any]) -> pd.DataFrame:
        places = range(len(self.layout.header))
        if self.encoding == "cp1252":
            block = block.decode("cp1252").encode()
        blanks = [*BLANKS, *self.layout.options.blanks]
        frame = pd.read_csv(
            io.BytesIO(block),
            sep=self.separator,
            header=None,
            dtype=dtypes,
            decimal=self.decimal,
            keep_default_na=False,
            na_values={j: blanks for j in places if j not in dtypes},
            low_memory=False,
        )
        if frame.shape[1] != len(places) or block.lstrip(b"\n").startswith(codecs.BOM_UTF8):
            raise _IrregularError
        return frame

    def _checked(self, span: slice) -> tuple[list[Any], list[int]]:
        """Parse a block. Give its columns, and the places of those that are not numbers."""
        block, counts, had_empty = self._block(span)
        _check_syntax(block, self.separator)
        frame = self._parse(block, self.dtypes)
        parts: list[Any] = []
        doubts = []
        counts = counts[:2] - [len(frame) * (frame.shape[1] - 1), 0]
        blank = np.arange(len(frame))
        for j, (_, series) in enumerate(frame.items()):
            if j in self.dtypes:
                part = _coded(series)
                counts -= _text_census(part, self.separator)
                if had_empty and any("\n" in value for value in part.values):
                    raise _IrregularError  # the empty row may have been inside a cell
                if len(blank):
                    empty = np.array([not value.strip() for value in part.values], bool)
                    blank = blank[empty[part.codes[blank]]]
                parts.append(part)
                continue
            values = series.to_numpy()
            parts.append(values)
            if values.dtype.kind not in "if" or _too_long(values):
                doubts.append(j)
            elif len(blank):
                blank = blank[np.isnan(values[blank])]
        if not doubts and counts[1]:  # a leading zero: in a column of whole numbers, a code
            whole = (j for j in range(len(parts)) if j not in self.dtypes)
            doubts = [j for j in whole if not (parts[j] % 1 > 0).any()]
        if not doubts and (counts.any() or len(blank)):
            raise _IrregularError
        return parts, doubts

    def _text(self, number: int) -> Array:
        block = self._block(self.spans[number])[0]
        return self._parse(block, dict.fromkeys(range(len(self.layout.header)), object)).to_numpy()

    def _line(self, row: int) -> int:
        rows = self.layout.rows(text_lines(io.BytesIO(self.data), self.encoding))
        return next(islice(rows, row, None)).line


def _census(block: bytes, separator: str) -> Array:
    """Count separators, cells that may start with a leading zero, and rows with a blank start."""
    counts = np.zeros(3, np.int64)
    data = np.frombuffer(block, np.uint8)
    for start in range(0, len(data), _CACHED_BYTES):
        part = data[start : start + _CACHED_BYTES + 2]
        cuts = part == ord(separator)
        counts[0] += np.count_nonzero(cuts[:_CACHED_BYTES])
        counts[2] += np.count_nonzero((part[:-2] == _NEWLINE) & cuts[1:-1] & cuts[2:])
        cuts |= part <= _QUOTE
        counts[1] += np.count_nonzero(cuts[:-2] & (part[1:-1] == _ZERO) & (part[2:] - _ZERO < 10))
    counts[1] += bool(re.match(rb"0\d", block))
    return counts


def _text_census(column: Coded, separator: str) -> Array:
    """Give the first two counts of `_census` for a parsed column."""
    counts = _census("\n".join(column.values).encode(), separator)[:2]
    if counts.any() and len(column.values) < len(column.codes):
        return _census("\n".join(column.values[column.codes]).encode(), separator)[:2]
    return counts


def _check_syntax(block: bytes, separator: str) -> None:
    """Require quotes only around whole cells, no NUL, and no CR without its LF."""
    if b"\0" in block or b"\x01" in block:
        raise _IrregularError
    if b'"' in block or b"\r" in block:
        data = np.frombuffer(b"\n" + block + b"\n", np.uint8)
        quotes = np.flatnonzero(data == _QUOTE)
        edge = np.isin(np.arange(256), [_QUOTE, _NEWLINE, _RETURN, ord(separator)])
        regular = edge[data[quotes[::2] - 1]].all() and edge[data[quotes[1::2] + 1]].all()
        if not regular or (data[np.flatnonzero(data == _RETURN) + 1] != _NEWLINE).any():
            raise _IrregularError


def _too_long(numbers: Array) -> bool:
    limit = 10**EXACT_DIGITS
    return bool(np.fmax.reduce(numbers) >= limit or np.fmin.reduce(numbers) <= -limit)


def _coded(series: "pd.Series[Any]") -> Coded:
    if series.hasnans:  # a short row, in older versions of pandas
        raise _IrregularError
    if isinstance(series.array, pd.Categorical):
        return Coded(series.array.codes, series.array.categories.to_numpy(object))
    return Coded(*pd.factorize(series.to_numpy()))


def _rows(part: Any) -> Any:
    return part.codes if isinstance(part, Coded) else part


def _join(parts: tuple[Any, ...]) -> Any:
    if not isinstance(parts[0], Coded):
        return pd.Series(np.concatenate(parts), copy=False)
    offsets = np.cumsum([0] + [len(part.values) for part in parts])
    codes = [part.codes + offset for part, offset in zip(parts, offsets, strict=False)]
    return Coded(np.concatenate(codes), np.concatenate([part.values for part in parts]))


def _cells(
    text: Callable[[int], Array], starts: Array, kept: list[int], rows: Array
) -> list[Array]:
    """Parse again, as text, the blocks that hold some rows."""
    cells = np.empty((len(rows), len(kept)), object)
    numbers = np.searchsorted(starts, rows, "right") - 1
    for number in np.unique(numbers).tolist():
        which = numbers == number
        cells[which] = text(number)[np.ix_(rows[which] - starts[number], kept)]
    return list(cells.T)
