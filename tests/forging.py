"""Forges model files with valid checksums. Run it to fuzz the loader:

    python tests/forging.py N_FILES [FIRST_SEED]

With NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR, a stray read fails even if it doesn't crash.
"""

import copy
import faulthandler
import json
import random
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import fewlabel as fl
from fewlabel.model.storage import archive, names
from fewlabel.model.storage.arrays import from_npy, to_npy

FIXTURES = Path(__file__).parent / "fixtures" / "version1"
STRAY_READ = "index is out of bounds"  # Numba's wording
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**6,
    2**31,
    10**30,
    0.5,
    "",
    "raw",
    "sparse",
    [],
    {"float": ["nan"]},
]


@contextmanager
def forged(source, target):
    """Give a file's document and members to edit, and write them with new checksums."""
    members = archive.unpack(source)
    document = json.loads(members["model.json"])
    yield document, members
    members["model.json"] = archive.to_json(document)
    Path(target).write_bytes(archive.zipped(archive.with_manifest(members), zipfile.ZIP_STORED))


def slots(node):
    """Yield each container in some JSON, with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def state_of(document, name):
    """Give the attributes of the last object of a class: the fitted one, in a wrapper."""
    found = (node[key] for node, key in slots(document) if key == "object")
    return [attributes for kind, attributes in found if kind == name][-1]


def _changed_array(array, rng):
    match rng.randrange(7):
        case 0:
            return array.astype(rng.choice(["i8", "u4", "i1", "f4", "f8", ">f8", "?", "c16", "U3"]))
        case 1:
            return rng.choice([array.T, array.ravel(), array[None], array[::-1], array.sum()])
        case 2:
            return rng.choice([array[:0], array[:1], array[1:], array[..., :0], array[..., :-1]])
        case 3:
            return np.concatenate([array, array], rng.choice([0, -1]))
    values = [-1, -2, 0, 1, 3, len(array) - 1, len(array), 40, 2**31 - 1, 2**62, np.nan, np.inf]
    place = rng.choice([slice(None), rng.randrange(array.size), 0])
    array.flat[place] = np.array(rng.choice(values)).astype(array.dtype)
    return array


def mutate(document, members, rng):
    """Change an array, or replace, delete or swap parts of the JSON."""
    fields = document["fields"]
    places = list(slots(rng.choice([fields, fields["estimator_"]])))
    (node, key), (other, other_key) = rng.choice(places), rng.choice(places)
    match rng.randrange(10):
        case 0:
            del node[key]
        case 1:
            node[key], other[other_key] = copy.deepcopy((other[other_key], node[key]))
        case 2:
            node, key = rng.choice([place for place in places if place[1] == "object"])
            _, attributes = node[key]
            impostors = [{key: [rng.choice(list(names.PLACES)), attributes]}]
            impostors.append({"tuple": list(attributes.values())})
            node.clear()
            node.update(rng.choice(impostors))
        case 3 | 4:
            node[key] = copy.deepcopy(rng.choice(ODD))
        case _:
            name = rng.choice([name for name in members if name.endswith(".npy")])
            members[name] = to_npy(np.asarray(_changed_array(from_npy(members[name]), rng)))


def outcome(path, rows):
    """Open and use a file. Only an InputError may come from opening it."""
    try:
        model = fl.load(path)
    except fl.InputError as error:
        if STRAY_READ in str(error):
            raise
        return "refused"
    try:
        repr(model)
        model.predict(rows)
        model.label(rows)
        if isinstance(model.learner_, fl.PrunedTreeClassifier):
            model.learner_.to_text(surrogates=True)
    except Exception as error:
        if STRAY_READ in str(error):
            raise
        return "raised"
    return "predicted"


def fuzz(n_files, first_seed=0):
    sources = sorted(FIXTURES.glob("*.fewlabel"))
    sources += [path for path in sources if path.name.startswith(("Auto", "Pruned"))] * 4
    rows, counts = pd.read_csv(FIXTURES / "rows.csv"), Counter()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "forged.fewlabel")
        for seed in range(first_seed, first_seed + n_files):
            rng = random.Random(seed)
            print(seed, file=sys.stderr, flush=True)  # the last one names a crash
            faulthandler.dump_traceback_later(120, exit=True)
            try:
                with forged(rng.choice(sources), path) as (document, members):
                    for _ in range(rng.choice([1, 1, 1, 2, 3])):
                        mutate(document, members, rng)
            except (ValueError, TypeError, IndexError, KeyError, AttributeError):
                continue  # the change doesn't apply to what it was given
            counts[outcome(path, rows)] += 1
    return counts


if __name__ == "__main__":
    faulthandler.enable()
    print(json.dumps(fuzz(*map(int, sys.argv[1:]))))
