"""The file in which an experiment keeps its finished splits. docs/scaling.md has the format."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fewlabel._core.errors import InputError, shown
from fewlabel.evaluation.job import Incident, Job, Outcome, Task
from fewlabel.tables import files

FORMAT, VERSION = "fewlabel checkpoint", 1
_NAME_IN_FOLDER = "experiment.checkpoint"
_LONGEST_HEADER = 1 << 16
_PASSING_FAULTS = ("MemoryError", "OSError")

Identity = dict[str, str]
"""A fingerprint for each part of an experiment."""


class Checkpoint:
    """Finished splits by data set, in a file to which each new one is added as a line.

    `seed` is the one that the file was started with, which an unseeded experiment takes over.
    """

    def __init__(self, path: Any, identify: Callable[[], Identity], seed: int) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoint={shown(path)} is not allowed. Give a file's path.")
        place = Path(path).expanduser()
        self._path = place / _NAME_IN_FOLDER if place.is_dir() else place
        self._identify, self._identity = identify, identify()
        self._finished: dict[int, dict[tuple[int, int], Outcome]] = {}
        self.seed = seed
        files.check_destination(self._path, table=False)
        self._is_new = not self._path.is_file() or self._path.stat().st_size == 0
        if not self._is_new:
            self._read()

    def finished(self, dataset: int) -> list[Outcome]:
        """List what earlier runs did."""
        return list(self._finished.get(dataset, {}).values())

    def unfinished(self, dataset: int, job: Job, tasks: Iterator[Task]) -> Iterator[Task]:
        """Pass on the tasks that are still to do."""
        for task in tasks:
            kept = self._finished.get(dataset, {}).get((task.repeat, task.fold))
            if kept is None:
                yield task
            elif kept.checksum != job.checksum(task):
                raise self._refusal("has splits that this installation draws differently")

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Get ready for `keep`."""
        if self._is_new:
            header = {"format": FORMAT, "version": VERSION, "seed": self.seed}
            with files.atomic_write(self._path) as file:
                file.write(_line(header | {"identity": self._identity}))
        try:
            yield
        finally:
            # A function may fill a list or a counter as it runs, and is still the same function.
            if (identity := self._identify()) != self._identity:
                with suppress(InputError):
                    self._append([{"identity": identity}])

    def keep(self, dataset: int, outcomes: list[Outcome]) -> None:
        """Add finished splits, but not those that failed for want of memory or disk."""
        self._append(
            {"dataset": dataset, **outcome._asdict()}
            for outcome in outcomes
            if not any(failure.cause.startswith(_PASSING_FAULTS) for failure in outcome.failures)
        )

    def _append(self, records: Iterable[dict[str, Any]]) -> None:
        try:
            with self._path.open("ab") as file:
                file.write(b"".join(b"\n" + _line(record) for record in records))
        except OSError as error:
            raise InputError(
                f"Cannot add to the checkpoint {shown(str(self._path))}: {error.strerror}. "
                "What it holds is safe. Make room, and run this again."
            ) from error

    def _read(self) -> None:
        with self._path.open("rb") as file:
            header = _record(file.readline(_LONGEST_HEADER))
            if header.get("format") != FORMAT:
                raise InputError(
                    f"{shown(str(self._path))} is not a checkpoint, and would be overwritten. "
                    "Choose another path."
                )
            if header.get("version") != VERSION:
                raise self._refusal("is from a later fewlabel, which alone can go on with it")
            records = [record for record in map(_record, file) if record]
        known = [record["identity"] for record in [header, *records] if "identity" in record]
        if self._identity not in known:
            others = [part for part, own in self._identity.items() if known[0].get(part) != own]
            raise self._refusal(f"is from an experiment with other {' and '.join(others)}")
        self.seed = header["seed"]
        for record in (record for record in records if "dataset" in record):
            outcome = Outcome(
                *(record[field] for field in Outcome._fields[:-2]),
                *([Incident(*one) for one in record[kind]] for kind in ("failures", "warnings")),
            )
            finished = self._finished.setdefault(record["dataset"], {})
            finished[outcome.repeat, outcome.fold] = outcome

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"The checkpoint {shown(str(self._path))} {cause}. Choose another path, or delete it "
            "to start again."
        )


def _line(record: dict[str, Any]) -> bytes:
    text = json.dumps(record, separators=(",", ":")).encode()
    return b"%08x %b" % (zlib.crc32(text), text)


def _record(line: bytes) -> dict[str, Any]:
    """Read a line, or give nothing if it was cut short or damaged."""
    checksum, _, text = line.strip().partition(b" ")
    return json.loads(text) if text and checksum == b"%08x" % zlib.crc32(text) else {}
