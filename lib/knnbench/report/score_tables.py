"""Cells and tables of scores, with the best score in bold."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.conclusions import rank_against_mean
from knnbench.report.document import Cell, Table
from knnbench.report.wording import decimals_apart, listed_briefly, number, p_value
from knnbench.stats.comparison import Comparison, compare
from knnbench.stats.ties import differences_with_ties

MISSING = Cell("missing", tone="absent")
NO_TEST = Cell("no test", tone="absent")
_RANK = Measure("rank", "mean rank", "Mean rank", 2, lower_is_better=True)


def number_cell(value: float, decimals: int, sign: str = "") -> Cell:
    return Cell(number(value, decimals, sign), float(value))


def p_cell(p: float, alpha: float, may_be_bold: bool = True) -> Cell:
    return Cell(p_value(p, alpha), float(p), bold=may_be_bold and bool(p <= alpha))


def score_cells(values: pd.Series, measure: Measure) -> list[Cell]:
    """Format competing scores, with the best in bold unless any score is undefined.

    Ties are decided as in the statistical tests. A score that would round to the same text as the
    best gets more decimals, and so does the best.
    """
    scores = values.to_numpy(float)
    cells = [number_cell(score, measure.decimals) for score in scores]
    if len(scores) < 2 or np.isnan(scores).any():
        return cells
    top = scores.min() if measure.lower_is_better else scores.max()
    best = differences_with_ties(scores, np.full_like(scores, top)) == 0
    decimals = decimals_apart(top, scores[~best], measure.decimals)
    for place, cell in enumerate(cells):
        if best[place]:
            cells[place] = replace(cell, text=number(top, decimals), bold=True)
        elif cell.text == number(top, measure.decimals):
            cells[place] = number_cell(scores[place], decimals)
    return cells


def method_cells(values: pd.Series, methods: Sequence[str], measure: Measure) -> list[Cell]:
    """Format the score of each of `methods`, as "missing" if `values` has no entry for it."""
    cells = zip(methods, score_cells(values.reindex(methods), measure), strict=True)
    return [cell if method in values else MISSING for method, cell in cells]


def rank_cells(result: Comparison, methods: Iterable[str]) -> list[Cell]:
    return score_cells(pd.Series([result.mean_ranks[method] for method in methods]), _RANK)


def means_with_ranks(result: Comparison, measure: Measure) -> dict[str, Cell]:
    """Format each method's mean, with its mean rank in small print."""
    cells = dict(zip(result.methods, score_cells(result.scores.mean(), measure), strict=True))
    for method, rank in zip(result.ranking, rank_cells(result, result.ranking), strict=True):
        detail, value = f"{'best ' * rank.bold}rank {rank.text}", result.mean_ranks[method]
        cells[method] = replace(cells[method], small_print=[detail], csv_extras={"rank": value})
    return cells


def score_table(
    means: pd.DataFrame,
    measure: Measure,
    note: str,
    missing: Collection[tuple[str, str]] = (),
    deviations: pd.DataFrame | None = None,
    countable: Sequence[str] | None = None,
) -> Table:
    """Return a table of data sets by methods.

    `missing` lists the (data set, method) pairs that have no result. The footer's mean and mean
    rank cover the data sets in `countable`, or all of them by default.
    """
    rows = []
    for dataset, values in means.iterrows():
        row = [Cell(dataset)]
        for method, cell in zip(means.columns, score_cells(values, measure), strict=True):
            sd = np.nan if deviations is None else deviations.loc[dataset, method]
            if not np.isnan(sd):
                detail = f"± {number(sd, measure.decimals)}"
                cell = replace(cell, small_print=[detail], csv_extras={"sd": sd})
            row.append(MISSING if (dataset, method) in missing else cell)
        rows.append(row)
    direction = "Lower" if measure.lower_is_better else "Higher"
    notes = [f"{direction} is better. The best score in each complete row is bold.", note]
    result = compare(means if countable is None else means.loc[countable], measure.lower_is_better)
    footer = []
    if len(means) > 1 and len(result.scores):
        footer.append([Cell("Mean"), *score_cells(result.scores.mean(), measure)])
        if len(result.methods) > 1:
            footer.append([Cell("Mean rank"), *rank_cells(result, means.columns)])
        if uncounted := [name for name in means.index if name not in result.scores.index]:
            notes.append(f"The means leave out {listed_briefly(uncounted, 6, 'data set')}.")
        notes += rank_against_mean(result, measure)
    header, title = ["Data set", *means.columns], f"{measure.title} by data set"
    return Table(measure.slug, title, header, rows, " ".join(filter(None, notes)), footer=footer)
