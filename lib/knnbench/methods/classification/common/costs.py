"""Estimates of the memory and time that classifiers need."""

from knnbench.methods.costs import Cost, Params, ProblemSize

_LIBRARY_FACTOR = 30  # a rough guess at another classifier's time against one search of all pairs


def knn_search(size: ProblemSize, params: Params) -> Cost:
    k = min(size.train, params.get("k", 5) + params.get("membership_k", 0))
    return Cost(
        size.rows * (64 * k + 100 * size.outputs + 32 * size.columns),
        size.pair_seconds * size.train * size.rows + 1e-7 * size.rows * (k + size.outputs) + 0.1,
    )


def unknown_classifier(size: ProblemSize, params: Params) -> Cost:
    """Guess the cost of a library's or a user's classifier. The memory suits a random forest."""
    return Cost(
        4e8 + 2000 * size.train * size.outputs + 32 * size.rows * size.columns,
        _LIBRARY_FACTOR * size.pair_seconds * size.train * size.rows + 2e-4 * size.train + 2,
    )
