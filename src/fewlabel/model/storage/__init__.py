"""Model files: one zip of JSON and arrays. The format is described in docs/model-files.md."""

from fewlabel.model.storage.document import check_storable, read_model, write_model

__all__ = ["check_storable", "read_model", "write_model"]
