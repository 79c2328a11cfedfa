"""The built-in methods as scikit-learn estimators.

Each class is named after its method, in capitals and without hyphens: `SSMA`, `SWAPLVQ`, and
`ONENN` for `1nn`. `knnbench.estimator("ssma")` gives the same estimator as `SSMA()`.

These classes use X as it is given, so scale, encode and impute the data first. For raw data, use
`knnbench.NeighbourClassifier` or `knnbench.NeighbourRegressor`, which do that themselves.
"""

from knnbench.estimators.method_classes import class_name, class_of
from knnbench.tasks.common.lookup import all_methods

_BUILT_IN = {class_name(method): method for method in all_methods().values()}
__all__ = list(_BUILT_IN)


def __getattr__(name: str) -> type:
    """Create a method's class when it is first imported, so that only that method is loaded."""
    if name not in _BUILT_IN:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return class_of(_BUILT_IN[name])


def __dir__() -> list[str]:
    return __all__
