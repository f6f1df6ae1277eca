"""A digest of data, estimators and functions that is the same in every process.

Checkpoints store these, so a change here needs a new format version. Pickles would not serve:
they differ between releases, and hold a function's name but not what it does.
"""

import dis
import functools
import hashlib
import inspect
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fewlabel._core.types import is_sparse

_METHODS = (types.FunctionType, staticmethod, classmethod, property)


def fingerprint(value: Any) -> str:
    """Digest a value. Installed code counts by its name, and the user's by what it does."""
    seen: dict[int, tuple[Any, str]] = {}

    def digest(item: Any) -> str:
        if isinstance(item, np.generic):
            item = item.item()
        if item is None or type(item) in (bool, int, float, complex, str, bytes):
            return repr(item)
        if id(item) not in seen:
            seen[id(item)] = item, "cycle"  # holding the item keeps its id from being reused
            parts = map(digest, _parts(item))
            text = " ".join(sorted(parts) if isinstance(item, set | frozenset) else parts)
            seen[id(item)] = item, hashlib.sha256(text.encode()).hexdigest()
        return seen[id(item)][1]

    return digest([value])


def _parts(item: Any) -> Any:
    """Give the simpler values that an item is made of."""
    if isinstance(item, list | tuple | set | frozenset | Iterator):
        return () if isinstance(item, Iterator) else item
    if isinstance(item, Mapping):
        return item.items()
    if isinstance(item, np.ndarray):
        if item.dtype.hasobject:
            return [item.shape, item.tolist()]
        raw = np.ascontiguousarray(item).reshape(-1).view(np.uint8)
        return [item.shape, item.dtype.str, hashlib.sha256(raw.data).hexdigest()]
    if is_sparse(item):
        rows = item.tocsr()
        return [rows.shape, rows.data, rows.indices.astype(int), rows.indptr.astype(int)]
    if isinstance(item, pd.DataFrame):
        return list(item.items())
    if isinstance(item, pd.Series):
        plain = isinstance(item.dtype, np.dtype) and item.dtype.kind in "biuf"
        if plain:
            return [item.to_numpy()]
        gaps = item.isna().to_numpy()  # each release of pandas spells them its own way
        texts = np.where(gaps, "", item.astype(str).to_numpy(object))
        return [pd.util.hash_array(texts), gaps, pd.api.types.infer_dtype(item)]
    if isinstance(item, types.ModuleType):
        return [item.__name__]
    if isinstance(item, type | types.FunctionType | types.CodeType):
        return _code_parts(item)
    if hasattr(item, "get_params") and hasattr(item, "__dict__"):
        return [type(item), _changed_arguments(item), _learnt(item)]
    try:
        reduced = item.__reduce_ex__(4)
    except Exception:  # a lock, a file or a connection, which holds nothing to compare
        return [type(item)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _code_parts(item: Any) -> list[Any]:
    if isinstance(item, types.CodeType):
        return [item.co_code, item.co_consts, item.co_names]
    package = (item.__module__ or "").partition(".")[0]
    installed = package == "fewlabel" or _is_installed(item.__module__)
    if isinstance(item, type):
        if installed:
            return [package, item.__qualname__]
        own = vars(item).items()
        methods = {
            name: getattr(value, "fget", getattr(value, "__func__", value))
            for name, value in own
            if isinstance(value, _METHODS)
        }
        settings = {name: value for name, value in own if name[0] != "_" and name not in methods}
        return [item.__qualname__, item.__bases__, methods, settings]
    cells = [cell.cell_contents for cell in item.__closure__ or () if cell != types.CellType()]
    if installed:
        return [package, item.__qualname__, cells]
    used = {name: item.__globals__.get(name) for name in _global_names(item.__code__)}
    return [item.__code__, item.__defaults__, item.__kwdefaults__, cells, used]


@functools.cache
def _is_installed(module: str) -> bool:
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    standard = module.partition(".")[0] in sys.stdlib_module_names and not path
    return standard or "-packages" in path or path.startswith(sysconfig.get_path("stdlib"))


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _global_names(inner)


def _changed_arguments(estimator: Any) -> dict[str, Any]:
    """Leave out defaults, so that an argument which a later release adds changes nothing."""
    defaults = {
        name: p.default for name, p in inspect.signature(type(estimator)).parameters.items()
    }
    return {
        name: value
        for name, value in sorted(estimator.get_params(deep=False).items())
        if name not in defaults or not _is_default(value, defaults[name])
    }


def _is_default(value: Any, default: Any) -> bool:
    simple = type(value) is type(default) and isinstance(value, int | float | str)
    return value is default or (simple and value == default)


def _learnt(estimator: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}
