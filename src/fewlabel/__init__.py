"""Classification when most labels are missing.

Names load on first use, so that importing the package, or asking the command for help, is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
