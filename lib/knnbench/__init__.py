"""A benchmark suite for nearest-neighbour learning.

`NeighbourClassifier` and `NeighbourRegressor` are scikit-learn estimators that take raw data, and
`load` reads a saved model. `estimator` and the classes of `knnbench.estimators` give each method by
itself, for data that is already prepared. `folds` reads the folds of a finished study.
`knnbench.toolkit` has the building blocks for a method of your own.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knnbench.estimators.neighbour import NeighbourClassifier, NeighbourRegressor, load
    from knnbench.run.queries import StudyFold

__all__ = ["NeighbourClassifier", "NeighbourRegressor", "estimator", "folds", "load"]


def __getattr__(name: str) -> Any:
    """Import the estimators on first use, since jobs import this package and cannot afford them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from knnbench.estimators import neighbour

    return getattr(neighbour, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def estimator(name: str, **params: Any) -> Any:
    """Return a method as an unfitted scikit-learn estimator.

    The estimator uses X as it is given, so scale, encode and impute the data first.

    Parameters
    ----------
    name : str
        The name of a built-in method, as `knnbench methods` lists it. For a method of your own,
        give the path of its `.py` file or the dotted path of its module.
    **params
        The method's parameters, and `random_state`. Call `help` on the estimator to see them.
        If several tasks have a method of this name, `task` chooses one, as in `task="multi-label"`.

    Returns
    -------
    estimator
        A sampler with `fit_resample` if the method selects or generates rows, and otherwise a
        regressor or a classifier with `fit` and `predict`. "knn-metric" gives the regressor.

    Examples
    --------
    >>> selector = knnbench.estimator("enn", k=5)
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    """
    # Imported here because fold jobs import this package and cannot afford scikit-learn.
    from knnbench.estimators.method_classes import make_estimator

    return make_estimator(name, params)


def folds(
    study: str, dataset: str | None = None, method: str | None = None, noise: float | None = None
) -> Iterator["StudyFold"]:
    """Iterate over the folds of a finished study, with the prototypes that each method returned.

    Call it in the folder that the study ran in.

    Parameters
    ----------
    study : str
        The name of the study.
    dataset : str, default=None
        Yield only the folds of this data set. By default, all data sets are included.
    method : str, default=None
        Yield only the folds of this method. By default, all methods are included.
    noise : float, default=None
        Yield only the folds with this level of label noise. By default, all levels are included.

    Yields
    ------
    StudyFold
        The preprocessed training rows, prototypes and test rows of one method on one fold. Call
        `help` on a fold to see its attributes.

    Examples
    --------
    >>> for fold in knnbench.folds("mine", dataset="iris", method="ssma"):
    ...     model.fit(fold.X_prototypes, fold.y_prototypes).score(fold.X_test, fold.y_test)
    """
    from knnbench.run.queries import stored_folds

    return stored_folds(study, dataset, method, noise)
