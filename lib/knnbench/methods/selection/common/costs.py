"""Estimates of the memory and time that selectors need."""

from knnbench.methods.costs import Cost, CostModel, Params, ProblemSize
from knnbench.methods.parameters import count_of
from knnbench.neighbours.subset_index.count_by_cache import CACHE_MB
from knnbench.neighbours.subset_index.index import LIST_LENGTH, has_ranks, longest_list


def all_pairs(count: int) -> CostModel:
    """Model a selector whose work equals at most `count` passes over all pairs of rows."""

    def cost(size: ProblemSize, params: Params) -> Cost:
        k = min(size.train, params.get("k", 0))
        return Cost(
            size.train * (1500 + 48 * k + 32 * size.columns),
            count * (size.pair_seconds * size.train**2 + 1e-7 * size.train * k) + 1,
        )

    return cost


def search(size: ProblemSize, params: Params) -> Cost:
    """Estimate the cost of a selector that builds an index and scores many subsets."""
    train, pair_seconds = size.train, size.pair_seconds
    memory = train * (1000 + 8 * params.get("population", 50) + 48 * size.columns)
    evaluated_rows = train * params.get("evaluations", 10_000)
    if not has_ranks(train):  # assume the worst case, in which the search can skip no row
        memory += 4 * train * longest_list(train) + CACHE_MB * 2**20 + 1e8
        return Cost(memory, 2 * pair_seconds * train**2 + 100 * pair_seconds * evaluated_rows)
    # The ranks, their lowest in each tile, and the tiles' candidates for SSMA's two children,
    # which hold half of the rows at first.
    memory += 4 * train * LIST_LENGTH + (2 + 0.07 + 0.06) * train**2
    return Cost(memory, (pair_seconds + 1e-8) * train**2 + 6e-8 * evaluated_rows + 1)


def swapping(size: ProblemSize, params: Params) -> Cost:
    """Estimate the cost of `swap` and the generators that start from it.

    Their search uses at most 60,000 rows.
    """
    seen = min(size.train, 60_000)
    kept = count_of(params["size"], size.train) or min(seen / 4, 2**27 / seen)
    dense_start = min(seen * min(seen, 2500), 2**27)  # distances that a second search starts with
    memory = (
        4 * (max(min(seen * kept, 2**29), 2 * size.outputs * seen, dense_start) + 600 * seen)
        + size.train * (100 + 24 * size.columns)
        + 1e8
    )
    pairs = 2 * seen * max(4 * min(seen, max(2500, seen / 3), 7500), 8 * kept)
    pairs += kept * min(4 * size.train, 60 * 20_000) * 3
    return Cost(memory, (size.pair_seconds + 6e-9) * pairs + 3e-6 * seen * size.columns + 1)
