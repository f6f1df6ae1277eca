"""Dates in their usual spellings, with the order of day and month taken from the column."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError
from fewlabel._core.types import Array
from fewlabel.tables.files.cells import TextColumn, quoted

_MONTH = r"(?P<month>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_WEEKDAY = r"(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?"
_DAY = r"(?P<d>99?)(?:st|nd|rd|th)?"
_YEAR = r"(?:(?P<Y>9999)|(?P<y>99))"
_TIME = (
    r"(?:(?:T|,? +)(?P<H>99?):(?P<M>99)(?::(?P<S>99)(?:[.,](?P<f>9{1,9}))?)?"
    r"(?: ?(?P<p>[ap]m))?(?: ?(?:(?P<z>Z|[-+]99:?99)|UTC|GMT))?)?"
)
# Groups are named after strptime's directives.
_SPELLINGS = [
    re.compile(date + _TIME, re.IGNORECASE)
    for date in (
        r"(?P<Y>9999)([-/.])(?P<m>99?)\2(?P<d>99?)",
        rf"(?!9\.9?9\.99$|99\.9\.99$)(?P<first>99?)([-/.] ?)(?P<second>99?)\2{_YEAR}",
        rf"{_WEEKDAY}{_DAY}\.?[- /]?{_MONTH}\.?,?[- /]?{_YEAR}",
        rf"{_WEEKDAY}{_MONTH}\.?[- ]{_DAY},?[- ]{_YEAR}",
    )
]


@lru_cache(4096)
def date_format(shape: str, dayfirst: bool = True) -> str | None:
    """Give the strptime format of a shape, or None if it is not a date's."""
    match = next(filter(None, (spelling.fullmatch(shape) for spelling in _SPELLINGS)), None)
    if not match:
        return None
    parts = {name: text for name, text in match.groupdict().items() if text}
    month = parts.get("month", "").lower()
    directives = {
        "first": "d" if dayfirst else "m",
        "second": "m" if dayfirst else "d",
        "month": "bt" if month == "sept" else "b" if len(month) == 3 else "B",
        "weekday": "a" if len(parts.get("weekday", "")) == 3 else "A",
        "H": "I" if "p" in parts else "H",
    }
    for name in sorted(parts, key=match.start, reverse=True):
        shape = (
            f"{shape[: match.start(name)]}%{directives.get(name, name)}{shape[match.end(name) :]}"
        )
    return shape


class Dates:
    """A column read both day first and month first."""

    def __init__(self, column: TextColumn) -> None:
        self.column = column
        places, shapes = column.shapes
        empty = np.full(len(places), "NaT", "datetime64[us]")
        self.readings = {True: empty, False: empty.copy()}
        for place, shape in enumerate(shapes):
            if date_format(shape):
                which = places == place
                formats = {order: date_format(shape, order) for order in self.readings}
                read = {f: _parse(column.values[which], f) for f in set(formats.values())}
                for order, dates in self.readings.items():
                    dates[which] = read[formats[order]]
        self.fits = {order: ~np.isnat(dates) for order, dates in self.readings.items()}
        day, month = (self.fits[order].sum() for order in (True, False))
        self.proven = None if day == month else bool(day > month)
        both = self.fits[True] & self.fits[False]
        self.unclear = both & (self.readings[True] != self.readings[False])

    def clash(self) -> str | None:
        """Describe a mixture of the two orders, if there is one."""
        odd = ~self.fits[self.proven is not False]
        return f"{self.column.first(odd)[1]}, among dates in another order" if odd.any() else None

    def refuse(self) -> InputError:
        """Ask for the order."""
        return InputError(
            f"{self.column.first(self.unclear)[1]}, and no date shows whether the day or the "
            "month comes first. Pass dayfirst=True or dayfirst=False; to read the column as "
            f"text, pass text={quoted(self.column.name)}."
        )

    def read(self, dayfirst: bool) -> Array:
        """Give a date for each row."""
        return self.column.spread(self.readings[dayfirst], "NaT")


def _parse(values: Array, spelling: str | None) -> Array:
    dates = pd.to_datetime(values, format=spelling, errors="coerce", utc=True, cache=False)
    return dates.tz_localize(None).as_unit("us").to_numpy()
