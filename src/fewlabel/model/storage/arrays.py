"""Arrays as .npy bytes, whose headers are not taken on trust."""

import io
import math

import numpy as np
from numpy.lib import format as npy

from fewlabel._core.types import Array

_MAX_EMPTY_CELLS = 10_000_000
_VALID = {"b": ("u1", 1), "U": ("u4", 0x10FFFF)}


def to_npy(array: Array) -> bytes:
    """Write an array that holds no Python objects."""
    if array.dtype.names:  # the padding between fields holds whatever was in memory
        array, padded = np.zeros(array.shape, array.dtype), array
        for name in padded.dtype.names or ():
            array[name] = padded[name]
    buffer = io.BytesIO()
    npy.write_array(buffer, array, version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def from_npy(data: bytes) -> Array:
    """Read an array, once its header is seen to claim just the bytes that are there."""
    buffer = io.BytesIO(data)
    if npy.read_magic(buffer) != (1, 0):
        raise ValueError("an array is not in .npy format 1.0")
    shape, _, dtype = npy.read_array_header_1_0(buffer)
    size = len(data) - buffer.tell()
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != size:
        raise ValueError(f"an array claims the shape {shape} but has {size:,} bytes")
    if size == 0:
        check_empty_shape(shape)
    buffer.seek(0)
    array: Array = npy.read_array(buffer, allow_pickle=False)
    array = array.astype(dtype.newbyteorder("="), copy=False)
    # NumPy lets these through, and compiled code counts on their absence.
    unit, largest = _VALID.get(dtype.kind, (None, 0))
    if unit and size and array.ravel("K").view(unit).max() > largest:
        raise ValueError(f"an array holds values that are not of its type, {dtype}")
    return array


def check_empty_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape such as (10**12, 0), which costs no bytes but would be looped over."""
    if math.prod(length or 1 for length in shape) > _MAX_EMPTY_CELLS:
        raise ValueError(f"an empty array claims the shape {shape}")
