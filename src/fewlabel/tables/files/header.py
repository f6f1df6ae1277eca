"""Finding the row that names the columns, and the columns that hold something."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.types import Array
from fewlabel.tables.files.options import ReadOptions

HEAD_ROWS = 200
_NUMERIC = re.compile(r"[-+]?[\d.,:/ -]*\d")


class Record(NamedTuple):
    """A row that is not empty, and the line where it starts."""

    line: int
    cells: list[str]


def tidy(name: str) -> str:
    """Give a header cell without surrounding spaces or a stray byte-order mark."""
    return name.replace("\ufeff", "").strip()


def folded(name: str) -> str:
    """Give what two spellings of a name have in common."""
    return " ".join(tidy(name).casefold().split())


def count_held(cells: Sequence[str], wanted: Sequence[str]) -> int:
    """Count the wanted names that a row holds."""
    if len(wanted) == 1 and folded(wanted[0]).partition(" ")[0] not in "".join(cells).casefold():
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
    held = [count_held(record.cells, wanted) if wanted else 0 for record in head]
    most = max(held)
    places = [place for place, count in enumerate(held) if count == most]
    filled = [{j for j, cell in enumerate(record.cells) if cell.strip()} for record in head]
    lower = Counter(j for row in filled[len(head) // 2 :] for j in row)
    used = {j for j, count in lower.items() if 4 * count >= max(lower.values())}

    def spans(place: int) -> bool:
        row = filled[place]
        return 2 * len(row) > len(used) or (len(used) == 2 and row == {max(used)})

    first = next(filter(spans, places), places[0])
    # "Exported, 3 May" spans a narrow table, but a fuller row of names follows it.
    for place in (p for p in places if first < p <= first + 10):
        if len(filled[place]) > len(filled[first]):
            gaps = filled[place] - filled[first] - {min(used)}
            shorter = gaps and min(gaps) > max(filled[first])
            return place if shorter and (most or _reads_as_names(head, place)) else first
    return first


def _reads_as_names(head: Sequence[Record], place: int) -> bool:
    """Say whether a row has only words, with a number under one of them."""
    cells, below = head[place].cells, head[place + 1 : place + 4]
    if any(_NUMERIC.fullmatch(cell.strip()) for cell in cells):
        return False
    return bool(below) and all(
        any(_NUMERIC.fullmatch(cell.strip()) for cell in record.cells) for record in below
    )


def skipped_note(head: Sequence[Record], place: int) -> list[str]:
    """Tell the user about title rows."""
    if place == 0:
        return []
    return [f"Skipped {counted(place, 'title row')} above the header on line {head[place].line}."]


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
