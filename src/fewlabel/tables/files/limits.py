"""The sizes past which a file is refused."""

from fewlabel._core.errors import InputError

MAX_COLUMNS = 20_000
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_LENGTH = 16_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_PACKING_RATIO = 500
MAX_SHEET_CELLS = 50_000_000
MAX_PARQUET_CELLS = 500_000_000
# Any packing ratio is harmless below this size.
_SMALL_BYTES = 50_000_000


def check_width(n_columns: int) -> None:
    """Refuse a table with too many columns."""
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the columns that you need."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse a compressed file that would fill the memory."""
    limit = min(MAX_UNPACKED_BYTES, max(_SMALL_BYTES, MAX_PACKING_RATIO * packed))
    if unpacked > limit:
        raise InputError(
            f"The file unpacks to more than {limit / 1e6:,.0f} MB, the limit for a compressed "
            "file of its size. Save the table as plain CSV, or split it."
        )
