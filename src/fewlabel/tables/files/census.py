"""Counts in the bytes of a CSV that show whether a forgiving parser has hidden something."""

import numpy as np

from fewlabel._core.types import Array
from fewlabel._numerics.threads import in_threads
from fewlabel.tables.files.table import Coded

PART_BYTES = 1 << 20
_QUOTE, _NEWLINE, _RETURN, _ZERO = b'"\n\r0'


class IrregularError(Exception):
    """The file needs the exact reader."""


def census(body: Array, separator: str) -> Array:
    """Count separators and leading zeros, and require the syntax that all parsers read alike.

    That is: quotes only around whole cells, no NUL, and no CR without its LF.
    """

    def scan(start: int) -> tuple[Array, Array]:
        part = body[start : start + PART_BYTES]
        if part.min() <= 1:  # NUL, or the stand-in for a decimal mark
            raise IrregularError
        returns, quotes = (np.flatnonzero(part == mark) + start for mark in (_RETURN, _QUOTE))
        if (body.take(returns + 1, mode="clip") != _NEWLINE).any():
            raise IrregularError
        return _count(body, start, separator), quotes

    counts, found = zip(*in_threads(scan, range(0, len(body), PART_BYTES)), strict=True)
    edge = np.isin(np.arange(256), [_QUOTE, _NEWLINE, _RETURN, ord(separator)])
    quotes = np.concatenate(found)
    for beside in (quotes[::2] - 1, quotes[1::2] + 1):
        if not edge[body.take(beside, mode="clip")].all():
            raise IrregularError
    return np.array(counts).sum(axis=0)  # type: ignore[no-any-return]


def text_census(column: Coded, separator: str) -> Array:
    """Give a parsed column's share of the counts."""

    def count(values: Array) -> Array:
        text = np.frombuffer("\n".join(values.tolist()).encode(), np.uint8)
        starts = range(0, len(text), PART_BYTES)
        return sum((_count(text, start, separator) for start in starts), np.zeros(2, int))

    counts = count(column.values)
    return count(column.values[column.codes[column.codes >= 0]]) if counts.any() else counts


def _count(text: Array, start: int, separator: str) -> Array:
    """Count, in one part, separators and places where a word starts with 0 and a digit."""
    part = text[start : start + PART_BYTES + 2]
    cuts = part == ord(separator)
    separators = np.count_nonzero(cuts[:PART_BYTES])
    cuts |= part <= _QUOTE
    zeros = np.count_nonzero(cuts[:-2] & (part[1:-1] == _ZERO) & (part[2:] - _ZERO < 10))
    first = start == 0 and part[0] == _ZERO and part[1:2].tobytes().isdigit()
    return np.array([separators, zeros + first])
