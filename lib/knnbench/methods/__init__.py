"""The methods, and loading and checking them."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name == "Method":  # where pickled estimators look for it
        return importlib.import_module("knnbench.methods.method").Method
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
