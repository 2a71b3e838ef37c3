"""Pathway analysis with random forests, with R's exact numbers.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so ``import rfbridge`` is instant.
"""

import importlib.util

import lazy_loader

__version__ = "0.2.0"
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# The estimators need an extra, without which ``import *`` and ``help`` must still work.
__all__ = [name for name in _names if not name.startswith("Random")]


def __dir__() -> list[str]:
    return [*(_names if importlib.util.find_spec("sklearn") else __all__), "__version__"]
