"""Writes and reads a model's fields, and words what goes wrong."""

import json
import os
from importlib.metadata import version
from typing import Any

from fewlabel._core.errors import InputError
from fewlabel.model.storage import archive, outside
from fewlabel.model.storage.checks import check_fields
from fewlabel.model.storage.state import Reader, Writer
from fewlabel.tables.files.destination import atomic_write

_MODEL = "model.json"
_LIBRARIES = ("fewlabel", "numpy", "pandas", "scikit-learn", "scipy")


def write_model(fields: dict[str, Any], path: str | os.PathLike[str]) -> None:
    """Write a table model's fields. An old file stays whole unless the new one is."""
    data = archive.zipped(_stored(fields, whole=True))
    with atomic_write(path) as file:
        file.write(data)


def check_storable(value: Any) -> None:
    """Raise the error that `write_model` would for a model with this estimator."""
    _stored({"estimator_": value}, whole=False)


def read_model(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Give the fields that `write_model` was given."""
    try:
        # Once there is a version 2, members of version 1 are migrated between these two steps.
        members = archive.unpack(path)
        fields = _decoded(members)
        check_fields(fields)
        return fields
    except InputError as error:
        problem, cause = str(error), error.__cause__
    except OSError as error:
        problem, cause = f"{error.strerror or error}. Check the path.", error
    except MemoryError as error:
        problem, cause = "there is not enough memory. Free some, or fit a smaller model.", error
    except Exception as error:  # a forged value can make any constructor raise anything
        problem, cause = f"it is not a valid model ({_brief(error)}). Save it again.", error
    raise InputError(f"Cannot open the model {os.fspath(path)!r}: {problem}") from cause


def _stored(fields: dict[str, Any], *, whole: bool) -> archive.Members:
    try:
        writer = Writer()
        encoded = writer.attributes(fields)
        extra = outside.dump(writer.outside)
        libraries = {name: version(name) for name in _LIBRARIES + (("skops",) if extra else ())}
        document = archive.to_json({"libraries": libraries, "fields": encoded})
        members = archive.with_manifest({_MODEL: document, **writer.members, **extra})
        archive.check_sizes([(name, len(data)) for name, data in members.items()])
        loaded = _decoded(dict(members))  # better refused now than when the model is needed
        if whole:
            check_fields(loaded)
    except InputError as error:
        raise InputError(f"Cannot save the model: {error}") from error.__cause__
    except RecursionError:
        raise InputError(
            "Cannot save the model: a part of it contains itself. Use another learner."
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot save the model: it would not load again ({_brief(error)}). "
            "Use another learner, or pickle the model yourself."
        ) from error
    return members


def _decoded(members: archive.Members) -> dict[str, Any]:
    document = json.loads(members[_MODEL])
    try:
        others = outside.load(members)
    except Exception as error:
        then, now = document["libraries"]["scikit-learn"], version("scikit-learn")
        if then == now:
            raise
        raise InputError(
            f"its learner was saved under scikit-learn {then!s:.20} and does not load under {now} "
            f"({_brief(error)}). Install that version, or fit the model again."
        ) from error
    try:
        return Reader(members, others).attributes(document["fields"])
    except InputError as error:  # about an argument, which is not the user's mistake here
        raise ValueError(str(error)) from error


def _brief(error: Exception) -> str:
    text = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
    return text.partition("\n")[0][:200].rstrip(".")
