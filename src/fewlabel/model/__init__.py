"""Models fitted to tables, how far to trust them, and their files."""

from fewlabel.model.assessment import Assessment
from fewlabel.model.fitting import assess, fit, self_train, suggest
from fewlabel.model.table_model import TableModel, load

__all__ = ["Assessment", "TableModel", "assess", "fit", "load", "self_train", "suggest"]
