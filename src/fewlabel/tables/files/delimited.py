"""CSV and TSV, record by record with the `csv` module: exact about lines and ragged rows."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice
from typing import IO

import charset_normalizer
import numpy as np

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.types import Array
from fewlabel.tables.files.header import (
    HEAD_ROWS,
    Record,
    count_held,
    find_header,
    header_notes,
    repeat_notes,
    repeats_header,
    tidy,
    used_columns,
)
from fewlabel.tables.files.limits import MAX_CELL_LENGTH, MAX_LINE_LENGTH, check_width
from fewlabel.tables.files.options import ReadOptions
from fewlabel.tables.files.table import Dialect, Grid

PIECE_CELLS = 500_000
_PIECE_CHARACTERS = 16_000_000
_HEAD_CHARACTERS = 2_000_000
_SAMPLE_BYTES = 1 << 17
_BLOCK_CHARACTERS = 1 << 15
_ESCAPED_BYTE = re.compile("[\ud800-\udfff]")
_SEPARATORS = "\t;,|"
_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be"]


def find_encoding(file: IO[bytes]) -> str:
    """Name a file's encoding, in a form that also drops and restores a byte-order mark."""
    sample = file.read(_SAMPLE_BYTES)
    wide = sample[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or b"\0" in sample[:2]
    if not wide:
        # Lines of plain ASCII say nothing about the encoding.
        sample += file.readline(MAX_LINE_LENGTH)
        while sample.isascii() and (block := file.read(_SAMPLE_BYTES)):
            sample = block + file.readline(MAX_LINE_LENGTH)
    file.seek(0)
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_WIDE if wide else _NARROW, preemptive_behaviour=False, threshold=1e9
    )
    # The library ranks by how natural the text looks, which a few symbols can mislead.
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf-8-sig" if matches[0].bom else "utf-8"
    if not (best := matches.best()):
        raise InputError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252, nor xlsx or Parquet. If it "
            'is text, name its encoding, as in encoding="shift_jis".'
        )
    return best.encoding


def text_lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """Give the lines of a file, with their ends."""
    return chain.from_iterable(_line_blocks(file, encoding))


def _line_blocks(file: IO[bytes], encoding: str) -> Iterator[Iterable[str]]:
    text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
    n_before = 0
    try:
        while block := text.read(_BLOCK_CHARACTERS) + text.readline(MAX_LINE_LENGTH):
            lines = io.StringIO(block, newline="").readlines()
            sound = len(block) < MAX_LINE_LENGTH and _is_text(block)
            # A fault counts only once its line is reached: it may lie below `last_line`.
            yield lines if sound else map(partial(_checked, encoding), count(n_before + 1), lines)
            n_before += len(lines)
    except UnicodeError:
        raise _not_text(encoding, n_before + 1) from None
    finally:
        if not file.closed:
            text.detach()  # or it would close the file


def _is_text(text: str) -> bool:
    return "\0" not in text and (text.isascii() or not _ESCAPED_BYTE.search(text))


def _checked(encoding: str, number: int, line: str) -> str:
    if "\0" in line:
        raise InputError(
            f"Line {number} holds a NUL byte, so the file is damaged or is not a text table. "
            'Export it again; if it is in UTF-32, pass encoding="utf-32".'
        )
    if len(line) >= MAX_LINE_LENGTH:
        raise InputError(
            f"Line {number} is longer than the limit of {MAX_LINE_LENGTH:,} characters. "
            "Check that the file is a table."
        )
    if not _is_text(line):
        raise _not_text(encoding, number)
    return line


def _not_text(encoding: str, number: int) -> InputError:
    return InputError(
        f"Line {number} is not text in {codecs.lookup(encoding).name}. If the file is a text "
        'table, name its encoding, as in encoding="cp1252".'
    )


def records(
    lines: Iterable[str], separator: str, spaced: bool, last_line: int | None
) -> Iterator[Record]:
    """Give the rows that are not empty. `spaced` allows spaces before an opening quote."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=spaced)
    current = ""

    def watched() -> Iterator[str]:
        nonlocal current
        for current in islice(lines, last_line):  # noqa: UP028
            yield current

    reader = parse(watched(), strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error) or len(current) > MAX_CELL_LENGTH:
                raise InputError(
                    f"Line {line} starts a cell longer than the limit of {MAX_CELL_LENGTH:,} "
                    "characters. Shorten it, or close its quote."
                ) from None
            cells = next(parse([current.rstrip("\r\n") + "\n"]))
            if reader.line_num > line or cells[-1].endswith("\n"):
                raise InputError(
                    f"Line {line} opens a quote that is not closed at the end of its cell. "
                    "Close it, or remove it."
                ) from None
            # Text follows a closing quote. As in `"Best" so far`, the quotes are then text too.
            literal = current.rstrip("\r\n").split(separator)
            if len(literal) == len(cells):
                pairs = zip(cells, literal, strict=True)
                cells = [cell if raw.rstrip().endswith('"') else raw for cell, raw in pairs]
        if any(map(str.strip, cells)):
            yield Record(line, cells)


@dataclass
class Layout:
    """Where the table lies in a delimited file."""

    dialect: Dialect
    spaced: bool
    header: list[str]
    header_line: int
    sample: list[Record]
    notes: list[str]
    options: ReadOptions

    def rows(self, lines: Iterable[str], repeats: list[int]) -> Iterator[Record]:
        """Give the data rows, as wide as the header. Its repeats' lines are added to `repeats`."""
        width = len(self.header)
        named = max((j + 1 for j, name in enumerate(self.header) if tidy(name)), default=0)
        for record in records(lines, self.dialect.separator, self.spaced, self.options.last_line):
            line, cells = record
            if line <= self.header_line:
                continue
            if len(cells) != width:
                too_long = any(map(str.strip, cells[width:]))
                if too_long or (len(cells) < named and not self.options.pad_rows):
                    raise self._ragged(record, too_long)
                cells[:] = cells[:width] + [""] * (width - len(cells))
            if cells[named - 1] == self.header[named - 1] and repeats_header(cells, self.header):
                repeats.append(line)
            else:
                yield record

    def _ragged(self, record: Record, too_long: bool) -> InputError:
        remedy = (
            f"Put quotes around cells that hold {shown(self.dialect.separator)}, or add a name to "
            "the header; if the header is another line, name it, as in header_line=2."
            if too_long
            else "If the missing cells are blanks at the end, pass pad_rows=True; if the table "
            f"ends above this line, pass last_line={record.line - 1}."
        )
        return InputError(
            f"Line {record.line} has {counted(len(record.cells), 'cell')}, but the header on "
            f"line {self.header_line} has {len(self.header):,}. {remedy}"
        )

    def columns(self, rows: Iterable[Record]) -> tuple[list[Array], list[int]]:
        """Turn rows into columns, and give their lines."""
        # One flat list: a list for each row would keep the garbage collector busy.
        flat: list[str] = []
        lines = []
        for line, cells in rows:
            flat += cells
            lines.append(line)
        table = np.fromiter(flat, object, len(flat)).reshape(len(lines), len(self.header))
        return list(table.T), lines


def find_layout(
    lines: Iterator[str], encoding: str, tsv: bool, wanted: Sequence[str], options: ReadOptions
) -> Layout:
    """Find the separator and the header from the first lines."""
    head: list[str] = []
    size, skip = 0, options.header_line or 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) > skip + 2 and (size > _HEAD_CHARACTERS or len(head) > skip + 5 * HEAD_ROWS):
            break
    given = {"tab": "\t", "\\t": "\t"}.get(options.separator or "", options.separator)
    text = "".join(head)
    spaced = {s: _is_spaced(text, s) for s in given or _SEPARATORS}
    readings = {s: _head_records(head, s, spaced[s], options) for s in spaced}
    separator = max(readings, key=lambda s: (*_score(readings[s], wanted), s == ","))
    rows = readings[separator]
    if not rows:  # for the error that emptied it, if there was one
        rows = list(islice(records(head, separator, False, options.last_line), 1))
    place = find_header(rows, wanted, options)
    (header_line, header), sample = rows[place], rows[place + 1 :]
    check_width(len(header))
    notes = header_notes(rows, place)
    if _has_row_names(header, sample, head):
        header = ["", *header]
        notes.append("The header is one cell short, so the first column was read as row names.")
    line_end = head[header_line - 1][len(head[header_line - 1].rstrip("\r\n")) :]
    dialect = Dialect(separator, encoding, "\r\n" if line_end == "\r\n" else "\n", tsv=tsv)
    return Layout(dialect, spaced[separator], header, header_line, sample, notes, options)


def _is_spaced(text: str, separator: str) -> bool:
    """Say whether spaces come before a quoted cell, as in `1, "a, b"`."""
    start = rf"(?:^|{re.escape(separator)})"
    quoted = r'"[^"]*+(?:""[^"]*+)*+"'
    return ' "' in text and any(re.findall(rf"{start}( *){quoted}", text, re.MULTILINE))


def _head_records(
    head: list[str], separator: str, spaced: bool, options: ReadOptions
) -> list[Record]:
    rows: list[Record] = []
    limit = HEAD_ROWS + (options.header_line or 0)
    with suppress(InputError):  # a wrong separator, or a quote cut by the end of the head
        rows.extend(islice(records(head, separator, spaced, options.last_line), limit))
    return rows


def _score(rows: list[Record], wanted: Sequence[str]) -> tuple[int, bool, float, int]:
    """Rank a separator: it frees the wanted names, and cuts the rows into equal lengths."""
    if not rows:
        return -1, False, 0, 0
    held = max(count_held(record.cells, wanted) for record in rows[:50]) if wanted else 0
    width, n_rows = Counter(len(record.cells) for record in rows[::-1]).most_common(1)[0]
    return held, width > 1, n_rows / len(rows), width


def _has_row_names(header: list[str], sample: list[Record], lines: list[str]) -> bool:
    """Recognise R's `write.table`, whose header has no cell for the row names."""
    names = [record.cells[0] for record in sample]
    counting = len(names) > 1 and names == [str(i + 1) for i in range(len(names))]
    in_quotes = all(lines[record.line - 1].startswith('"') for record in sample)
    return (
        {len(record.cells) for record in sample} == {len(header) + 1}
        and any(record.cells[-1].strip() for record in sample)
        and (counting or (in_quotes and len(set(names)) == len(names)))
    )


def read_pieces(layout: Layout, lines: Iterable[str], whole: bool) -> Iterator[Grid]:
    """Give the table as one grid, or as several of bounded size."""
    repeats: list[int] = []
    rows = layout.rows(lines, repeats)
    waiting = list(islice(rows, 1))
    kept: list[int] | None = None
    while waiting or kept is None:
        more = rows if whole else _take(rows, PIECE_CELLS // len(layout.header))
        columns, numbers = layout.columns(chain(waiting, more))
        waiting = list(islice(rows, 1))
        used = used_columns(layout.header, columns)
        alone = kept is None and not waiting
        kept = used if kept is None else kept
        if late := set(used) - set(kept):
            raise InputError(
                f"Column {min(late) + 1} has no name, and no value before line {numbers[0]}. "
                "Name it in the header."
            )
        grid = _grid(layout, [columns[j] for j in kept], kept, numbers, alone)
        yield replace(grid, notes=grid.notes + repeat_notes(repeats), last=not waiting)
        repeats.clear()


def _take(rows: Iterator[Record], n_rows: int) -> Iterator[Record]:
    size = 0
    for record in islice(rows, n_rows):
        yield record
        size += len("".join(record.cells))
        if size > _PIECE_CHARACTERS:
            return


def _grid(
    layout: Layout, columns: list[Array], kept: list[int], lines: list[int], whole: bool
) -> Grid:
    return Grid(
        [layout.header[j] for j in kept],
        [*columns],
        lambda rows: [column[rows] for column in columns],
        lines.__getitem__,
        layout.notes,
        layout.dialect,
        whole=whole,
    )
