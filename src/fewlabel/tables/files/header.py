"""Finding the row that names the columns, and the columns that hold something."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.types import Array
from fewlabel.tables.files.limits import check_width
from fewlabel.tables.files.options import ReadOptions

HEAD_ROWS = 200
_NUMERIC = re.compile(r"[-+]?\d[\d.,:/ -]*")
_FRACTION = re.compile(r"-?\d+[.,]\d+")


class Record(NamedTuple):
    """A row that is not empty, and the line where it starts."""

    line: int
    cells: list[str]


def tidy(name: str) -> str:
    """Give a header cell without surrounding spaces or a stray byte-order mark."""
    return name.replace("\ufeff", "").strip()


def plain(text: str) -> str:
    """Give what texts that look the same have in common: one Unicode form, and single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", tidy(text).replace("\N{ZERO WIDTH SPACE}", ""))
    return " ".join(text.split())


def folded(text: str) -> str:
    """Give what two spellings of a name have in common."""
    return plain(text).casefold()


def count_held(cells: Sequence[str], wanted: Sequence[str]) -> int:
    """Count the wanted names that a row holds."""
    if len(wanted) == 1 and folded(wanted[0]).partition(" ")[0] not in folded("".join(cells)):
        return 0  # most rows, without folding each cell
    return len(set(map(folded, cells)) & set(map(folded, wanted)))


def find_header(head: Sequence[Record], wanted: Sequence[str], options: ReadOptions) -> int:
    """Give the header's place among the first records.

    It is the first row that holds the wanted names and spans the table, since a title may
    hold a name too.
    """
    if not head:
        raise InputError("The table is empty. It needs a header and at least one row.")
    if options.header_line is not None:
        for place, record in enumerate(head):
            if record.line == options.header_line:
                return place
        raise InputError(
            f"header_line={options.header_line} names a line where no row starts. "
            "Give the line that names the columns, counted from 1."
        )
    check_width(max(sum(map(bool, record.cells)) for record in head))
    filled = [{j for j, cell in enumerate(record.cells) if cell.strip()} for record in head]
    held = [count_held(record.cells, wanted) if wanted else 0 for record in head]
    if max(held) == 1:
        held = [count and not _is_data(head, filled, p, wanted) for p, count in enumerate(held)]
    most = max(held)
    places = [place for place, count in enumerate(held) if count == most]
    lower = Counter(j for row in filled[len(head) // 2 :] for j in row)
    fullest = max(lower.values())
    used = {j for j, count in lower.items() if 4 * count >= fullest}

    def spans(place: int) -> bool:
        row = filled[place]
        return 2 * len(row) > len(used) or (len(used) == 2 and row == {max(used)})

    first = next(filter(spans, places), places[0])
    # "Exported, 3 May" spans a narrow table, but a longer row of names follows it.
    for place in (p for p in places if first < p <= first + 10):
        if len(filled[place]) > len(filled[first]):
            gaps = filled[place] - filled[first] - {min(used)}
            longer = gaps and min(gaps) > max(filled[first]) and not _has_number(head[place])
            below = head[place + 1 : place + 4]
            return place if longer and (most or (below and all(map(_has_number, below)))) else first
    return first


def _has_number(record: Record) -> bool:
    return any(_NUMERIC.fullmatch(cell.strip()) for cell in record.cells)


def _is_data(
    head: Sequence[Record], filled: list[set[int]], place: int, wanted: Sequence[str]
) -> bool:
    """Say whether a row holds a wanted name only as a value, as a yes-or-no column holds "y"."""
    if not any(len(row) >= max(len(filled[place]), 2) for row in filled[:place]):
        return False
    others = (record for p, record in enumerate(head) if p != place and p >= len(head) // 2)
    return _has_number(head[place]) or any(count_held(r.cells, wanted) for r in others)


def header_notes(head: Sequence[Record], place: int) -> list[str]:
    """Tell the user about title rows, and about a header that looks like data."""
    line, cells = head[place]
    notes = [f"Skipped {counted(place, 'title row')} above the header on line {line}."] * (
        place > 0
    )
    if 2 * sum(bool(_FRACTION.fullmatch(cell.strip())) for cell in cells) > len(cells):
        notes.append(f"Line {line} was read as the header. If it is data, add a line of names.")
    return notes


def worded_names(header: Sequence[str]) -> list[int]:
    """Give the places of the names, after the first cell, that a number could not be."""
    return [j for j, name in enumerate(header) if j and tidy(name) and not _NUMERIC.fullmatch(name)]


def repeats_header(cells: list[str], header: list[str]) -> bool:
    """Recognise the header of a further export that was joined on, with its byte-order mark."""
    same = cells[1:] == header[1:] and tidy(cells[0]).strip('"') == tidy(header[0])
    return same and bool(worded_names(header))


def repeat_notes(lines: Sequence[int]) -> list[str]:
    """Tell the user about the lines that repeat the header."""
    more = f" and {counted(len(lines) - 1, 'later line')}" if len(lines) > 1 else ""
    return [f"Skipped the repeated header on line {line}{more}." for line in lines[:1]]


def used_columns(header: Sequence[str], columns: Sequence[Array]) -> list[int]:
    """Give the places of the columns that have a name or a value."""
    return [
        j
        for j, (name, column) in enumerate(zip(header, columns, strict=True))
        if tidy(name) or any(map(str.strip, column))
    ]


def name_columns(header: Sequence[str], options: ReadOptions) -> tuple[list[str], list[str]]:
    """Give each column a name of its own, and list the names of those that had none."""
    given = [tidy(cell) for cell in header]
    taken = set(given)
    seen: dict[str, int] = {}
    copies: Counter[str] = Counter()
    for place, name in enumerate(given, 1):
        if name in seen and not options.rename_duplicates:
            raise InputError(
                f"Columns {seen[name]} and {place} of the header line are both named "
                f"{shown(name)}. Rename one, or pass rename_duplicates=True."
            )
        if not name or name in seen:
            name = stem = name or f"column_{place}"
            while name in taken:
                copies[stem] += 1
                name = f"{stem}_{copies[stem] + 1}"
            taken.add(name)
        seen[name] = place
    return list(seen), [name for name, cell in zip(seen, given, strict=True) if not cell]


def match_name(name: str, names: Sequence[str]) -> str | None:
    """Find a column by its exact name, or else by its name in another letter case."""
    if name in names:
        return name
    close = [other for other in names if folded(other) == folded(name)]
    if len(close) > 1:
        raise InputError(
            f"{shown(name)} could be column {shown(close[0])} or {shown(close[1])}. "
            "Spell it as the file does."
        )
    return close[0] if close else None
