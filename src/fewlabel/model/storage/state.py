"""Python values as JSON and back. What JSON lacks is an object with one key, which tags it."""

import dataclasses
import inspect
import math
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from fewlabel._core.errors import InputError
from fewlabel.model.storage import outside
from fewlabel.model.storage.archive import Members
from fewlabel.model.storage.arrays import check_empty_shape, from_npy, to_npy
from fewlabel.model.storage.checks import check_object
from fewlabel.model.storage.names import class_named, name_of
from fewlabel.model.storage.scalars import SCALARS, scalar_tag

_MAX_DEPTH = 6  # the time to print an estimator grows exponentially with its depth
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, type] = {"dict": dict, "bunch": Bunch}
_SPARSE: dict[str, type] = {
    "csr_array": sp.csr_array,
    "csc_array": sp.csc_array,
    "csr_matrix": sp.csr_matrix,
    "csc_matrix": sp.csc_matrix,
}
_TAGS = {kind: tag for tag, kind in (_COLLECTIONS | _MAPPINGS | _SPARSE).items()}


class Writer:
    """Encodes values, and collects their arrays and what is left for skops."""

    def __init__(self) -> None:
        self.members: Members = {}
        self.outside: list[tuple[str, Any]] = []
        self._blanks: dict[type, int] = {}

    def encode(self, value: Any, where: str) -> Any:
        """Give the JSON for a value. `where` names it in messages."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [self.encode(item, where) for item in value]
        if tag := scalar_tag(value):
            return {tag: self.encode(SCALARS[tag].parts(value), where)}
        if (tag := _TAGS.get(kind)) in _COLLECTIONS:
            items = self.encode(list(value), where)
            return {tag: items if kind is tuple else sorted(items, key=repr)}
        if tag in _MAPPINGS:
            return {tag: self.encode([list(value), list(value.values())], where)}
        if tag in _SPARSE:
            parts = [list(map(int, value.shape)), value.data, value.indices, value.indptr]
            return {tag: self.encode(parts, where)}
        if kind is np.ndarray and value.dtype == object:
            return {"objects": self.encode([list(value.shape), list(value.flat)], where)}
        if kind is np.ndarray and not value.dtype.hasobject:
            name = f"arrays/{len(self.members)}.npy"
            self.members[name] = to_npy(value)
            return {"array": name}
        if kind is np.ma.MaskedArray:
            return {"masked": self.encode([value.data, np.ma.getmaskarray(value)], where)}
        if isinstance(value, pd.Index):
            return {"index": self.encode(value.to_numpy(), where)}
        if kind is pd.Series:
            return {"series": self.encode([value.to_numpy(), value.index], where)}
        if ours := name_of(kind):
            return {"object": [ours, self.attributes(attributes_of(value), f"{where}.")]}
        if kind.__module__.startswith("fewlabel."):
            raise InputError(
                f"{where} is a {kind.__name__}, which has no line in fewlabel's "
                "model/storage/names.py. Add one, or report this."
            )
        # Opening up other libraries' objects finds ours inside them, to be named and checked.
        opened = outside.is_plain(value)
        place = self._blanks.setdefault(kind, len(self.outside)) if opened else len(self.outside)
        if place == len(self.outside):
            self.outside.append((where, object.__new__(kind) if opened else value))
        return {"outside": [place, self.attributes(vars(value), f"{where}.") if opened else None]}

    def attributes(self, values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
        """Encode named values."""
        return {name: self.encode(value, prefix + name) for name, value in values.items()}


class Reader:
    """Decodes values. It uses each array once, so that a small file can't make a huge model."""

    def __init__(self, members: Members, outside: list[Any]) -> None:
        self._members, self._outside = members, outside
        self._depth = 0

    def decode(self, node: Any) -> Any:
        """Give the value for some JSON."""
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((tag, body),) = node.items()
        match tag, body:
            case "array", str(name):
                return from_npy(self._members.pop(name))
            case "object", [str(name), dict(attributes)]:
                return self._ours(name, attributes)
            case "outside", [int(place), None]:
                return self._outside[place]
            case "outside", [int(place), dict(attributes)] if outside.is_plain(
                self._outside[place]
            ):
                value = object.__new__(type(self._outside[place]))
                vars(value).update(self.attributes(attributes))
                return value
        return _container(tag, self.decode(body))

    def attributes(self, nodes: dict[str, Any]) -> dict[str, Any]:
        """Decode named values."""
        return {name: self.decode(node) for name, node in nodes.items()}

    def _ours(self, name: str, attributes: dict[str, Any]) -> Any:
        kind, depth = class_named(name), self._depth
        self._depth += issubclass(kind, BaseEstimator)
        if self._depth > _MAX_DEPTH:
            raise ValueError(f"it nests more than {_MAX_DEPTH} estimators")
        value = _built(kind, self.attributes(attributes))
        self._depth = depth
        check_object(name, value)
        return value


def attributes_of(value: Any) -> dict[str, Any]:
    """Give the state of an object of ours."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value._asdict() if hasattr(value, "_asdict") else vars(value))


def _built(kind: type, attributes: dict[str, Any]) -> Any:
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return kind(**attributes)
    # Through the constructor, an argument that is newer than the file gets its default.
    arguments = inspect.signature(kind).parameters
    value = kind(**{name: attributes[name] for name in arguments if name in attributes})
    for name in attributes:
        if inspect.getattr_static(kind, name, None) is not None:
            raise ValueError(f"it replaces {kind.__name__}.{name}")
    vars(value).update(attributes)
    return value


def _container(tag: str, parts: Any) -> Any:
    match parts:
        case list() if tag in SCALARS:
            return SCALARS[tag].build(*parts)
        case list() if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](parts)
        case [list(keys), list(values)] if tag in _MAPPINGS:
            mapping = _MAPPINGS[tag]()
            mapping.update(zip(keys, values, strict=True))
            return mapping
        case [list(shape), data, indices, starts] if tag in _SPARSE:
            matrix = _SPARSE[tag]((data, indices, starts), shape=tuple(shape))
            matrix.check_format(full_check=True)
            # SciPy's check passes over the row starts of a matrix without entries.
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("a sparse matrix's rows are out of order")
            return matrix
        case [list(shape), list(items)] if tag == "objects":
            array = np.fromiter(items, object, len(items)).reshape(shape)
            if not items:
                check_empty_shape(array.shape)
            return array
        case [np.ndarray() as data, np.ndarray() as mask] if tag == "masked":
            return np.ma.MaskedArray(data, mask)
        case [np.ndarray() as data, pd.Index() as index] if tag == "series":
            return pd.Series(data, index)
        case np.ndarray() if tag == "index":
            return pd.Index(parts, dtype=object if parts.dtype == object else None)
    raise ValueError(f"a value tagged {tag[:60]!r} is malformed, or only a later fewlabel knows it")
