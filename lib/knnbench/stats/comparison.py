"""A comparison of methods over data sets, which the text, tables and plots all read."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, unknown_name
from knnbench.stats import posthoc
from knnbench.stats.adjust import holm
from knnbench.stats.anova import Anova, repeated_measures_anova
from knnbench.stats.effect import Effect, effects
from knnbench.stats.friedman import Friedman, OmnibusResult, aligned_ranks, friedman, quade
from knnbench.stats.posthoc import indistinct_groups
from knnbench.stats.ties import TOLERANCE, differences_with_ties, rank_with_ties
from knnbench.stats.wilcoxon import wilcoxon


class Pair(NamedTuple):
    """A Wilcoxon test, from the point of view of the first of its two methods."""

    r_plus: float  # the sum of the ranks in its favour
    r_minus: float
    p: float
    holm_p: float
    verdict: str  # by the unadjusted p: "+" is better, "-" is worse, "=" is not significant
    holm_verdict: str


@dataclass(frozen=True)
class Comparison:
    """The analyses of one table, each computed on first use. Tests require `testable`."""

    scores: pd.DataFrame  # only the data sets on which every method has a score
    left_out: dict[str, list[str]]  # the other data sets, with the methods that lack a score
    lower_is_better: bool
    alpha: float
    control: str
    rope: float  # the half-width of the region of practical equivalence

    @cached_property
    def methods(self) -> list[str]:
        return list(self.scores.columns)

    @property
    def testable(self) -> bool:
        return min(self.scores.shape) >= 2

    @cached_property
    def _signed_scores(self) -> np.ndarray:
        """The scores, negated if lower is better, so that the tests can assume higher is better."""
        return self.scores.to_numpy(float) * (-1 if self.lower_is_better else 1)

    @cached_property
    def _signed_by_method(self) -> dict[str, np.ndarray]:
        return dict(zip(self.methods, np.ascontiguousarray(self._signed_scores.T), strict=True))

    @cached_property
    def _ranks(self) -> np.ndarray:
        return np.array(
            [rank_with_ties(-row, TOLERANCE * np.abs(row)) for row in self._signed_scores]
        )

    @cached_property
    def mean_ranks(self) -> dict[str, float]:
        """Each method's mean rank, where 1 is best. Empty if no data set is complete."""
        if self.scores.empty:
            return {}
        return dict(zip(self.methods, self._ranks.mean(axis=0).tolist(), strict=True))

    @cached_property
    def ranking(self) -> list[str]:
        """The methods by mean rank, and by their mean score where their ranks are equal."""
        ranks, scores = self.mean_ranks, self._signed_by_method
        return sorted(ranks, key=lambda method: (ranks[method], -scores[method].mean()))

    @property
    def leaders(self) -> list[str]:
        best = min(self.mean_ranks.values())
        return [method for method, rank in self.mean_ranks.items() if rank == best]

    @cached_property
    def identical(self) -> list[list[str]]:
        """The groups of methods that tie on every data set."""
        by_ranks: dict[bytes, list[str]] = {}
        for method, ranks in zip(self.methods, self._ranks.T, strict=True):
            by_ranks.setdefault(ranks.tobytes(), []).append(method)
        return [group for group in by_ranks.values() if len(group) > 1]

    # Omnibus tests

    @cached_property
    def friedman(self) -> Friedman:
        return friedman(self._ranks)

    @property
    def friedman_rejects(self) -> bool:
        return self.friedman.p <= self.alpha

    @cached_property
    def aligned_ranks(self) -> OmnibusResult:
        return aligned_ranks(self._signed_scores)

    @cached_property
    def quade(self) -> OmnibusResult:
        return quade(self._signed_scores, self._ranks)

    @cached_property
    def anova(self) -> Anova:
        return repeated_measures_anova(self._signed_scores, self.alpha)

    # Post-hoc tests of mean ranks

    @cached_property
    def critical_difference(self) -> float:
        return posthoc.critical_difference(len(self.methods), len(self.scores), self.alpha)

    @cached_property
    def rank_tests(self) -> pd.DataFrame:
        """The post-hoc tests of every pair, with the better-ranked method first."""
        in_order = {method: self.mean_ranks[method] for method in self.ranking}
        return posthoc.all_pairs(in_order, len(self.scores))

    @cached_property
    def control_tests(self) -> pd.DataFrame:
        return posthoc.against_control(self.rank_tests, self.control)

    @cached_property
    def nemenyi_wins(self) -> list[tuple[str, str]]:
        """The significant (better, worse) pairs. Empty unless the Friedman test is significant."""
        tests = self.rank_tests
        return list(tests.index[tests["nemenyi"] <= self.alpha]) if self.friedman_rejects else []

    # Pairwise Wilcoxon tests

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Pair]:
        tests = {
            (a, b): wilcoxon(self._signed_by_method[a], self._signed_by_method[b])
            for a, b in combinations(self.methods, 2)
        }
        adjusted = holm(np.array([test.p for test in tests.values()])).tolist()
        pairs = {}
        for ((a, b), (plus, minus, p)), holm_p in zip(tests.items(), adjusted, strict=True):
            signs = "+-" if plus > minus else "-+"
            alone, among_all = (signs if each <= self.alpha else "==" for each in (p, holm_p))
            pairs[a, b] = Pair(plus, minus, p, holm_p, alone[0], among_all[0])
            pairs[b, a] = Pair(minus, plus, p, holm_p, alone[1], among_all[1])
        return pairs

    @property
    def wilcoxon_holm_wins(self) -> list[tuple[str, str]]:
        return [key for key in permutations(self.ranking, 2) if self.pairs[key].holm_verdict == "+"]

    @property
    def too_few_for_wilcoxon(self) -> bool:
        """Whether even a win on every data set would not be significant."""
        return 2 * 0.5 ** len(self.scores) > self.alpha

    @property
    def too_few_for_wilcoxon_holm(self) -> bool:
        return math.comb(len(self.methods), 2) * 2 * 0.5 ** len(self.scores) > self.alpha

    def count(self, method: str, verdicts: str, holm: bool = False) -> int:
        """Count the methods against which this method's Wilcoxon verdict is one of `verdicts`."""
        pairs = (self.pairs[method, other] for other in self.methods if other != method)
        return sum((pair.holm_verdict if holm else pair.verdict) in verdicts for pair in pairs)

    # Effect sizes

    def advantage(self, method: str, other: str) -> np.ndarray:
        """Return how much better `method` scores than `other` on each data set."""
        return differences_with_ties(self._signed_by_method[method], self._signed_by_method[other])

    def wins_ties_losses(self, method: str, other: str) -> tuple[int, int, int]:
        wins, losses = self._won[method][other], self._won[other][method]
        return wins, len(self._signed_scores) - wins - losses, losses

    @cached_property
    def _won(self) -> dict[str, dict[str, int]]:
        won = {}
        for method, scores in self._signed_by_method.items():
            counts = (differences_with_ties(scores[:, None], self._signed_scores) > 0).sum(axis=0)
            won[method] = dict(zip(self.methods, counts.tolist(), strict=True))
        return won

    @cached_property
    def effects(self) -> dict[tuple[str, str], Effect]:
        """The effect size of every pair, with the better-ranked method first."""
        pairs = list(combinations(self.ranking, 2))
        advantages = np.array([self.advantage(*pair) for pair in pairs])
        return dict(zip(pairs, effects(advantages, self.rope, self.alpha), strict=True))

    # The default analysis, which the finding, the diagram and the pairwise matrix all report

    @property
    def default_test(self) -> str:
        """Wilcoxon for two methods, whose mean ranks would only count wins, and else Nemenyi."""
        return "Wilcoxon" if len(self.methods) == 2 else "Nemenyi"

    @cached_property
    def wins(self) -> list[tuple[str, str]]:
        """The (better, worse) pairs that differ significantly by the default test."""
        return self.wilcoxon_holm_wins if self.default_test == "Wilcoxon" else self.nemenyi_wins

    def p(self, method: str, other: str) -> float:
        if self.default_test == "Wilcoxon":
            return self.pairs[method, other].p
        return self._nemenyi_p[frozenset([method, other])]

    @cached_property
    def _nemenyi_p(self) -> dict[frozenset[str], float]:
        return {frozenset(pair): p for pair, p in self.rank_tests["nemenyi"].items()}

    def verdict(self, method: str, other: str) -> str:
        return self._verdicts.get((method, other), "=")

    @cached_property
    def _verdicts(self) -> dict[tuple[str, str], str]:
        return dict.fromkeys(self.wins, "+") | {(worse, better): "-" for better, worse in self.wins}

    @cached_property
    def groups(self) -> list[list[str]]:
        return indistinct_groups(self.ranking, self.wins)


def compare(
    scores: pd.DataFrame,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    control: str | None = None,
    rope: float | None = None,
) -> Comparison:
    """Compare methods over data sets.

    `scores` has a column for each method and a row for each data set, never for a fold. `control`
    defaults to the first column, because choosing the winner afterwards would bias its tests.
    `rope` is the largest difference that is of no practical importance, by default 1 % of a typical
    score.
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}")
    if rope is not None and not 0 < rope < math.inf:
        raise InputError(f"the region of practical equivalence must be above 0, not {rope}")
    if control is not None and control not in scores.columns:
        raise unknown_name("method", control, scores.columns)
    known = np.isfinite(scores.to_numpy(float))
    left_out = {
        name: list(scores.columns[~row])
        for name, row in zip(scores.index, known, strict=True)
        if not row.all()
    }
    complete = scores.loc[known.all(axis=1)]
    control = scores.columns[0] if control is None else control
    return Comparison(
        complete, left_out, lower_is_better, alpha, control, rope or _default_rope(complete)
    )


def _default_rope(scores: pd.DataFrame) -> float:
    sizes = np.abs(scores.to_numpy(float))
    return float(f"{np.median(sizes[sizes > 0]) / 100:.1g}") if sizes.any() else 0.01
