"""The container: a zip whose manifest gives the format's version and each member's checksum."""

import hashlib
import io
import json
import os
import zipfile
from typing import Any

from fewlabel._core.errors import InputError

FORMAT = "fewlabel model"
VERSION = 1
MAX_BYTES = 2_000_000_000
MAX_JSON_BYTES = 100_000_000  # parsed, JSON can take 25 times the room

Members = dict[str, bytes]

_MANIFEST = "manifest.json"
_FOREIGN = "it is not a fewlabel model file. Give a file that `save` or --model wrote."


def to_json(value: Any) -> bytes:
    """Write strict, compact JSON."""
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def zipped(members: Members, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    """Make a zip that doesn't depend on the time or the system."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            file.writestr(entry, data, method, compresslevel=1)
    return buffer.getvalue()


def with_manifest(members: Members) -> Members:
    """Put the manifest before the members."""
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    return {_MANIFEST: to_json({"format": FORMAT, "version": VERSION, "sha256": sums}), **members}


def check_sizes(sizes: list[tuple[str, int]]) -> None:
    """Refuse members, given by name and size, that are too large together."""
    for ending, what, limit in (("", "data", MAX_BYTES), (".json", "JSON", MAX_JSON_BYTES)):
        if (total := sum(size for name, size in sizes if name.endswith(ending))) > limit:
            raise InputError(
                f"it unpacks to {total:,} bytes of {what}, and the limit is {limit:,}. "
                "Fit a smaller model."
            )


def unpack(path: str | os.PathLike[str]) -> Members:
    """Give the verified members, without the manifest."""
    with open(os.path.expanduser(path), "rb") as stream:
        if stream.read(4) != b"PK\x03\x04":
            raise InputError(_FOREIGN)
        try:
            with zipfile.ZipFile(stream) as file:
                return _verified(file)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib and json raise a dozen kinds between them
            raise InputError(
                f"it is cut short or damaged ({error}). Copy or save it again."
            ) from error


def _verified(file: zipfile.ZipFile) -> Members:
    if _MANIFEST not in file.namelist():
        raise InputError(_FOREIGN)
    check_sizes([(entry.filename, entry.file_size) for entry in file.infolist()])
    manifest = json.loads(_read(file, _MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(_FOREIGN)
    version = manifest["version"]
    if type(version) is not int or version < 1:
        raise ValueError("its version is not a positive whole number")
    if version > VERSION:
        raise InputError(
            f"it has format version {version}, and this fewlabel reads up to {VERSION}. "
            "Upgrade fewlabel."
        )
    if sorted(file.namelist()) != sorted([_MANIFEST, *manifest["sha256"]]):
        raise ValueError("its members are not those that its manifest lists")
    members = {name: _read(file, name) for name in manifest["sha256"]}
    for name, data in members.items():
        if hashlib.sha256(data).hexdigest() != manifest["sha256"][name]:
            raise InputError(
                f"it was altered after saving: the checksum of {name[:60]!r} is wrong. "
                "Copy or save it again."
            )
    return members


def _read(file: zipfile.ZipFile, name: str) -> bytes:
    # zipfile bounds what it unpacks only for these methods, and only if it is given a size.
    entry = file.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("its compression is not deflate")
    with file.open(entry) as member:
        return member.read(entry.file_size)
