"""Single values that JSON lacks, each as a few plain parts. Most occur as labels."""

import datetime as dt
import re
import zoneinfo
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Scalar(NamedTuple):
    """A type, how to take a value apart, and how to put it together."""

    kind: type
    parts: Callable[[Any], list[Any]]
    build: Callable[..., Any]


def _moment_parts(moment: dt.datetime) -> list[Any]:
    zone = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return [moment.isoformat(), zone]


def _in_zone(moment: Any, zone: str | None) -> Any:
    # A zone that this system lacks leaves the same instant at a fixed offset.
    known = zone is not None and zone in zoneinfo.available_timezones()
    return moment.astimezone(zoneinfo.ZoneInfo(str(zone))) if known else moment


def _number_parts(number: Any) -> list[Any]:
    plain = number.astype(np.int64) if number.dtype.kind in "mM" else number
    return [number.dtype.str[1:], plain.item()]


def _number(dtype: str, value: float) -> Any:
    if not re.fullmatch(r"[biufmM][1248](\[\w+\])?", dtype) or not isinstance(value, int | float):
        raise ValueError("a NumPy number has an unknown type")
    return np.array(value, np.int64 if dtype[0] in "mM" else dtype).view(dtype)[()]


def _decimal(text: str) -> Decimal:
    number = Decimal(text)
    if abs(number.adjusted()) > 1_000:  # writing out 1e999999999 would never end
        raise ValueError("a decimal number is out of range")
    return number


SCALARS = {
    "float": Scalar(float, lambda v: [repr(v)], float),
    "bytes": Scalar(bytes, lambda v: [v.hex()], bytes.fromhex),
    "decimal": Scalar(Decimal, lambda v: [str(v)], _decimal),
    "slice": Scalar(slice, lambda v: [v.start, v.stop, v.step], slice),
    "date": Scalar(dt.date, lambda v: [v.isoformat()], dt.date.fromisoformat),
    "time": Scalar(dt.time, lambda v: [v.isoformat()], dt.time.fromisoformat),
    "timedelta": Scalar(dt.timedelta, lambda v: [v.days, v.seconds, v.microseconds], dt.timedelta),
    "datetime": Scalar(
        dt.datetime,
        _moment_parts,
        lambda text, zone: _in_zone(dt.datetime.fromisoformat(text), zone),
    ),
    "numpy.str": Scalar(np.str_, lambda v: [str(v)], np.str_),
    "numpy.number": Scalar(np.generic, _number_parts, _number),
    "pandas.NA": Scalar(type(pd.NA), lambda v: [], lambda: pd.NA),
    "pandas.NaT": Scalar(type(pd.NaT), lambda v: [], lambda: pd.NaT),
    "pandas.Timestamp": Scalar(
        pd.Timestamp,
        lambda v: [*_moment_parts(v), v.unit],
        lambda text, zone, unit: _in_zone(pd.Timestamp(text).as_unit(unit), zone),
    ),
    "pandas.Timedelta": Scalar(pd.Timedelta, lambda v: [v.to_timedelta64()], pd.Timedelta),
    "pandas.Interval": Scalar(pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    "pandas.Period": Scalar(pd.Period, lambda v: [str(v), v.freqstr], pd.Period),
}
_TAGS = {scalar.kind: tag for tag, scalar in SCALARS.items()}


def scalar_tag(value: Any) -> str | None:
    """Give a value's key in `SCALARS`, if it has one."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufmM" and value.itemsize <= 8:
        return "numpy.number"
    return _TAGS.get(type(value))
