"""State the outcome of a comparison in sentences, for a report's tests and the terminal."""

from typing import Any

import numpy as np

from knnbench.measures.measure import Measure
from knnbench.report.wording import counted, decimals_apart, listed, number, p_equals
from knnbench.stats.comparison import Comparison
from knnbench.stats.ties import differences_with_ties


def finding(result: Comparison, measure_name: str) -> str:
    """Say which method ranks first, and which differences are significant."""
    if len(result.methods) == 1:
        return f"There is one method, {result.methods[0]}, so there is nothing to compare."
    if result.scores.empty:
        return f"No data set has a score for every method, so nothing is ranked by {measure_name}."
    sentences = [_who_leads(result, measure_name)]
    if not result.testable:
        sentences.append("A test across data sets needs at least two data sets, so none was run.")
    elif result.identical == [result.methods]:
        sentences.append("There is no difference to test.")
    else:
        sentences += _two_methods(result) if len(result.methods) == 2 else _many_methods(result)
        sentences += [f"{listed(group)} tie on every data set." for group in result.identical]
    return " ".join(sentences)


def rank_against_mean(result: Comparison, measure: Measure) -> list[str]:
    """Explain why one method has the best mean and another the best mean rank, if that is so."""
    if not result.testable:
        return []
    means, leader = result.scores.mean(), result.ranking[0]
    best = means.idxmin() if result.lower_is_better else means.idxmax()
    if not differences_with_ties(means[result.leaders].to_numpy(), means[best]).all():
        return []
    decimals = decimals_apart(means[best], [means[leader]], measure.decimals)
    gaps, wins = result.advantage(best, leader), result.wins_ties_losses(leader, best)[0]
    widest = number(gaps.max(), decimals_apart(gaps.max(), [0], measure.decimals))
    return [
        f"{best} has the best mean ({number(means[best], decimals)}, against "
        f"{number(means[leader], decimals)} for {leader}), but not the best mean rank.",
        f"Ranks ignore the size of a difference: {leader} beats {best} on {wins} of {len(gaps)} "
        f"data sets, but loses by {widest} on {result.scores.index[np.argmax(gaps)]}.",
    ]


def left_out(result: Comparison) -> list[str]:
    return [
        f"{dataset} is left out, as it has no score for {listed(methods)}."
        for dataset, methods in result.left_out.items()
    ]


def shared_rows(datasets: dict[str, Any], tested: list[str]) -> list[str]:
    """Return a warning and its details, if any data sets of the tests have the same rows."""
    groups: list[set[str]] = []
    for name in tested:
        related = set(datasets.get(name, {}).get("shares_rows_with", []))
        joined = {name}.union(*(group for group in groups if group & related))
        groups = [*(group for group in groups if not group & related), joined]
    shared = [sorted(group, key=tested.index) for group in groups if len(group) > 1]
    line = f"The p-values are too small, because {sum(map(len, shared))} data sets share rows."
    details = " ".join(f"{listed(group)} are made from the same rows." for group in shared)
    return [line, f"{details} The tests count them as independent."] if shared else []


def _who_leads(result: Comparison, measure_name: str) -> str:
    datasets, leaders = len(result.scores), result.leaders
    direction = "lower" if result.lower_is_better else "higher"
    where = f"{datasets} data sets" if datasets > 1 else f"one data set, {result.scores.index[0]}"
    opening = f"By {measure_name} ({direction} is better) on {where},"
    if result.identical == [result.methods]:
        return f"{opening} the methods tie{' on every one' if datasets > 1 else ''}."
    verb = "ranks first" if len(leaders) == 1 else "rank joint first"
    rank = f", with a mean rank of {result.mean_ranks[leaders[0]]:.2f}" if datasets > 1 else ""
    return f"{opening} {listed(leaders)} {verb} of {len(result.methods)} methods{rank}."


def _two_methods(result: Comparison) -> list[str]:
    first, second = result.ranking
    wins, ties, losses = result.wins_ties_losses(first, second)
    p = p_equals(result.p(first, second), result.alpha)
    verdict = "The difference is not significant"
    for better, worse in result.wins:
        verdict = f"{better} is significantly better than {worse}"
    sentences = [
        f"Against {second}, {first} wins {wins}, ties {ties} and loses {losses}.",
        f"{verdict} by the Wilcoxon signed-ranks test at {result.alpha:g} ({p}).",
    ]
    return sentences + too_few(result)


def too_few(result: Comparison) -> list[str]:
    if not result.too_few_for_wilcoxon:
        return []
    datasets = counted(len(result.scores), "data set")
    return [f"With {datasets}, no Wilcoxon test can be significant at {result.alpha:g}."]


def _many_methods(result: Comparison) -> list[str]:
    exact = "" if result.friedman.exact_p is None else "exact "
    evidence = f"at {result.alpha:g} ({exact}{p_equals(result.friedman.p, result.alpha)})"
    if not result.friedman_rejects:
        return [
            f"The Friedman test finds no significant difference among the methods {evidence}, so "
            "no pair is reported as different. This does not show that the methods are equal."
        ]
    omnibus = f"The Friedman test finds that the methods differ {evidence}."
    nemenyi = f"the Nemenyi test (critical difference {number(result.critical_difference)})"
    if not result.wins:
        return [omnibus, f"However, {nemenyi} finds no pair that differs significantly."]
    winners: dict[tuple[str, ...], list[str]] = {}
    for method in result.ranking:
        if beaten := tuple(worse for better, worse in result.wins if better == method):
            winners.setdefault(beaten, []).append(method)
    pairs = len(result.rank_tests)
    if len(winners) > 4 or max(map(len, winners)) > 7:  # too many to read in a sentence
        leader = result.ranking[0]
        count = sum(better == leader for better, _ in result.wins)
        return [
            omnibus,
            f"By {nemenyi}, {len(result.wins)} of the {pairs} pairs differ significantly, and "
            f"{leader} is better than {count} of the other {len(result.methods) - 1} methods. "
            "The table of pairs has the details.",
        ]
    clauses = [
        f"{listed(methods)} {'is' if len(methods) == 1 else 'are'} significantly better than "
        + listed(beaten)
        for beaten, methods in winners.items()
    ]
    rest = " No other pair differs significantly." if len(result.wins) < pairs else ""
    return [omnibus, f"By {nemenyi}, {'; '.join(clauses)}.{rest}"]
