"""The fitness function and the evaluation budget of an evolutionary search."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.subset_index.count_by_changes import RecentSubsets
from knnbench.neighbours.subset_index.index import LIST_LENGTH, build_index, has_ranks
from knnbench.neighbours.subset_index.subset_accuracy import count_correct
from knnbench.neighbours.vectors.bits import WORD, count_bits, word_of
from knnbench.neighbours.workers import Workers

# A search stops after this many generations in a row that evaluate nothing. With low mutation
# rates, a few such generations happen by chance.
IDLE_GENERATIONS = 100
# The count of correct rows for a subset that the budget does not cover.
UNSCORED = -1
# The number of points on the convergence curve, which are evenly spaced over the budget.
CHECKPOINTS = 50
# The index's rank matrix takes far more memory than its lists, and pays off only for subsets below
# this density. With more rows than below, it is built when such subsets first appear.
_SPARSE = 0.04
_RANKS_WAIT, _RANKS_WAIT_IF_DENSE = 12_000, 2500
# With fewer rows, scoring a child from its parent saves less time than it takes to compile.
_RECALL_FROM = 2500


class Search:
    """Scores subsets of the training rows until a budget of evaluations is spent.

    A subset is a boolean for each training row. A row is classified correctly if its nearest
    neighbour in the subset, other than itself, has its class. Scoring one subset costs one
    evaluation.

    Parameters
    ----------
    train : TrainingSet
        The training set that `select` was given.
    evaluations : int
        The budget.
    alpha : float
        The weight of accuracy in the fitness, which is alpha * accuracy + (1 - alpha) * reduction,
        both in per cent.
    n_jobs : int, default=1
        The number of threads.
    for_meme : bool, default=False
        Whether to prepare the index for SSMA's local search. It changes only the speed.
    stays_dense : bool, default=False
        Whether the subsets are expected to keep many rows. It changes only the speed.
    steady_state : bool, default=False
        Whether most subsets differ from a recent one in few rows. It changes only the speed.

    Attributes
    ----------
    rows : int
        The number of training rows.
    left : int
        The number of evaluations that remain.
    """

    def __init__(
        self,
        train: TrainingSet,
        evaluations: int,
        alpha: float,
        n_jobs: int = 1,
        *,
        for_meme: bool = False,
        stays_dense: bool = False,
        steady_state: bool = False,
    ) -> None:
        self.workers, self.rows = Workers(n_jobs), len(train.y)
        self._build = partial(
            build_index, train.points, train.y, workers=self.workers, for_shrinking=for_meme
        )
        many = self.rows > (_RANKS_WAIT_IF_DENSE if stays_dense else _RANKS_WAIT)
        self._ranks_wait = many and has_ranks(self.rows) and not (for_meme or steady_state)
        self.index = (
            self._build(budget_mb=0, list_length=LIST_LENGTH) if self._ranks_wait else self._build()
        )
        recalls = steady_state and self.rows > _RECALL_FROM and self.index.boxes is None
        self._recent = RecentSubsets(self.index, self.workers) if recalls else None
        self.alpha = float(alpha)
        # The budget is counted in classified rows, so that partial evaluations add up exactly.
        self.budget = evaluations * self.rows
        self.spent = 0
        self._record = (-np.inf, 0)
        self._records = [(0, 0, 0)]  # (spent, correct, size) of each new best subset

    @property
    def left(self) -> int:
        """The number of whole evaluations that remain in the budget."""
        return (self.budget - self.spent) // self.rows

    def generations(self) -> Iterator[None]:
        """Yield once a generation, until the budget is spent or the search has stalled.

        It has stalled when 100 generations in a row have evaluated nothing.
        """
        idle = 0
        while self.spent + self.rows <= self.budget and idle < IDLE_GENERATIONS:
            before = self.spent
            yield
            idle = idle + 1 if self.spent == before else 0

    def correct(self, subsets: np.ndarray) -> np.ndarray:
        """Count the training rows that each subset classifies correctly.

        Parameters
        ----------
        subsets : ndarray of bool, of shape (n_subsets, n_rows)
            Each row is one subset. It is faster to score many in one call.

        Returns
        -------
        ndarray of shape (n_subsets,)
            The counts. A subset that the budget does not cover gets -1.
        """
        return self.score(subsets)[0]

    def evaluate(self, subsets: np.ndarray) -> np.ndarray:
        """Compute the fitness of each subset.

        Parameters
        ----------
        subsets : ndarray of bool, of shape (n_subsets, n_rows)
            Each row is one subset. It is faster to score many in one call.

        Returns
        -------
        ndarray of shape (n_subsets,)
            The fitness. A subset that the budget does not cover gets minus infinity.
        """
        return self.score(subsets)[2]

    def score(self, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the count of correct rows, the size and the fitness of each of `subsets`."""
        subsets = np.ascontiguousarray(subsets, np.bool_)
        if self._ranks_wait and np.count_nonzero(subsets) < _SPARSE * subsets.size:
            self.index, self._ranks_wait = self._build(), False
        length = len(subsets)
        covered = (
            subsets if self.spent + length * self.rows <= self.budget else subsets[: self.left]
        )
        if self._recent is None:
            counts = count_correct(self.index, covered, self.workers)
        else:
            counts = self._recent.count_correct(covered)
        correct, sizes, fitness = np.empty(length, int), np.empty(length, int), np.empty(length)
        if _fill_scores(subsets, counts, self.alpha, *self._record, correct, sizes, fitness):
            for count, size in zip(counts.tolist(), sizes.tolist(), strict=False):
                self.charge(self.rows, count, size)
        else:
            self.spent += self.rows * len(counts)
        return correct, sizes, fitness

    def charge(self, rows: int, correct: int, size: int) -> float:
        """Charge for classifying `rows` rows, record a subset's score, and return its fitness."""
        self.spent += rows
        weighted = self._weighted(correct, size)
        if size and (weighted, -size) > self._record:
            self._record = (weighted, -int(size))
            self._records.append((self.spent, correct, size))
        return 100 * weighted / self.rows

    def fitness(self, correct: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Compute the fitness from counts of correct rows and sizes, without using the budget.

        This is equation 1 of the SSMA paper. An unscored subset gets minus infinity.
        """
        return np.where(
            correct == UNSCORED, -np.inf, 100 * self._weighted(correct, sizes) / self.rows
        )

    def _weighted(self, correct: Any, size: Any) -> Any:
        # The division by the number of rows comes last, so that equal fitnesses stay exactly equal.
        return self.alpha * correct + (1 - self.alpha) * (self.rows - size)

    def result(self, ranked: np.ndarray) -> Selection:
        """Build the value for `select` to return.

        Parameters
        ----------
        ranked : ndarray of bool, of shape (n_subsets, n_rows)
            Subsets, with the best one first.

        Returns
        -------
        Selection
            The first subset that is not empty, with the evaluations spent and the convergence curve
            for the report.
        """
        # A method may not return an empty subset, so one row is kept if all of them are empty.
        one_row = np.arange(self.rows) == 0
        best = next((subset for subset in ranked if subset.any()), one_row)
        return Selection(best.copy(), self.spent / self.rows, self._convergence())

    def _convergence(self) -> np.ndarray:
        moments = np.linspace(0, self.budget, CHECKPOINTS + 1)[1:].clip(self.rows)
        records = np.array(self._records)
        _, correct, size = records[records[:, 0].searchsorted(moments, side="right") - 1].T
        return np.column_stack([moments, 100 * correct, 100 * (self.rows - size)]) / self.rows


@kernel_in_place
def _fill_scores(
    subsets: np.ndarray,
    counts: np.ndarray,
    alpha: float,
    record: float,
    minus_size: int,
    correct: np.ndarray,
    sizes: np.ndarray,
    fitness: np.ndarray,
) -> bool:
    """Fill in `correct`, `sizes` and `fitness`, and return whether a subset beats the record."""
    rows, is_beaten = subsets.shape[1], False
    for subset in range(len(subsets)):
        size = 0
        for word in range(-(-rows // WORD)):
            size += count_bits(word_of(subsets[subset], word))
        correct[subset], sizes[subset], fitness[subset] = UNSCORED, size, -np.inf
        if subset < len(counts):
            weighted = alpha * counts[subset] + (1 - alpha) * (rows - size)
            correct[subset], fitness[subset] = counts[subset], 100 * weighted / rows
            is_beaten |= (weighted > record) | (weighted == record) & (-size > minus_size)
    return is_beaten


def best_first(fitness: np.ndarray) -> np.ndarray:
    """Return the positions in order of falling fitness. Ties keep their order."""
    return (-fitness).argsort(kind="stable")
