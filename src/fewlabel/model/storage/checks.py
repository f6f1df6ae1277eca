"""What a loaded model must satisfy, since the compiled kernels don't check their indices."""

from typing import Any


def check_fields(fields: dict[str, Any]) -> None:
    """Refuse fields that are not a table model's."""
    if "estimator_" not in fields:
        raise ValueError("it has no estimator")


def check_object(name: str, value: Any) -> None:
    """Refuse an object of ours whose state is not what fitting gives."""
    if hasattr(value, "_check_params"):
        value._check_params()
