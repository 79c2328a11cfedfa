"""Tables of scores, with the best in bold."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.document import Cell, Table
from knnbench.report.wording import counted, number
from knnbench.stats.comparison import Comparison
from knnbench.stats.ranking import differences_of

MISSING = Cell("missing", tone="absent")


def number_cell(value: float, decimals: int, sign: str = "") -> Cell:
    return Cell(number(value, decimals, sign), float(value))


def score_cells(values: pd.Series, measure: Measure) -> list[Cell]:
    """The best is bold by the ties that the tests use, and only if all rivals have a score."""
    scores = values.to_numpy(float)
    best = np.zeros(len(scores), bool)
    if len(scores) > 1:
        top = scores.min() if measure.lower_is_better else scores.max()
        best = differences_of(scores, np.full_like(scores, top)) == 0
    return [
        replace(number_cell(score, measure.decimals), bold=bool(bold))
        for score, bold in zip(scores, best, strict=True)
    ]


def score_table(
    means: pd.DataFrame,
    measure: Measure,
    note: str,
    missing: Collection[tuple[str, str]] = (),
    deviations: pd.DataFrame | None = None,
) -> Table:
    """Data sets by methods. `missing` holds the cells that have no result, as (row, column)."""
    rows = []
    for dataset, values in means.iterrows():
        row = [Cell(dataset)]
        for method, cell in zip(means.columns, score_cells(values, measure), strict=True):
            sd = np.nan if deviations is None else deviations.loc[dataset, method]
            if not np.isnan(sd):
                cell = replace(cell, asides=[f"± {number(sd, measure.decimals)}"], more={"sd": sd})
            row.append(MISSING if (dataset, method) in missing else cell)
        rows.append(row)
    direction = "Lower" if measure.lower_is_better else "Higher"
    note = f"{direction} is better; the best of each complete row is bold. {note}".strip()
    header = ["Data set", *means.columns]
    return Table(measure.slug, f"{measure.title} by data set", header, rows, note)


def means_table(
    means: pd.DataFrame,
    measures: Sequence[Measure],
    result: Comparison,
    ranked: Measure,
    note: str = "",
) -> list[Table]:
    """Methods by measures, in the order of their mean rank by `ranked`; none without a data set."""
    if result.scores.empty:
        return []
    means = means.loc[result.ranking]
    rank = Measure("rank", "mean rank", f"Mean rank by {ranked.name}", 2, lower_is_better=True)
    columns = [
        [Cell(method) for method in means.index],
        score_cells(pd.Series(result.mean_ranks)[means.index], rank),
        *(score_cells(means[measure.column], measure) for measure in measures),
    ]
    header = ["Method", rank.title, *(measure.title for measure in measures)]
    title = f"Means over {counted(len(result.scores), 'data set')}"
    note = f"The best of each column is bold. {note}".strip()
    return [Table("means", title, header, list(zip(*columns, strict=True)), note)]
