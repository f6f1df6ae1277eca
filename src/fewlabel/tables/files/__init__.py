"""Tables in files: CSV, TSV, xlsx and Parquet, read into typed frames and written back.

Names load on first use, so that the command can show `ReadOptions` without importing pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
