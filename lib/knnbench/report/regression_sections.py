"""The parts of a regression report: relative errors, and the choice of k."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from knnbench.measures import regression
from knnbench.measures.columns import POOLED_ARRMSE
from knnbench.measures.relative_error import rrmse
from knnbench.report.document import Block, Cell, Table, collapsed
from knnbench.report.figures import curves as figures
from knnbench.report.figures.canvas import FAINT
from knnbench.report.score_tables import method_cells, number_cell, score_table
from knnbench.report.study_means import Summary, mean_curve
from knnbench.report.wording import DASH

ARRMSE = regression.MEASURES["arrmse"]


def _sums(folds: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared errors of the predictions and the baseline, by [fold, target]."""
    return np.stack(folds["sse"].tolist()), np.stack(folds["baseline_sse"].tolist())


def _pooled(folds: pd.DataFrame) -> float:
    """Return aRRMSE with each target's errors summed over the folds before they are divided."""
    error, baseline = _sums(folds)
    return float(rrmse(error.sum(axis=0), baseline.sum(axis=0)).mean())


def pooled_arrmse(summary: Summary) -> list[Block]:
    note = (
        "Each target's squared errors are summed over all folds before they are divided. The "
        "result differs most from the mean over folds when a target is almost constant in a fold."
    )
    means, counted = summary.table(_pooled), summary.counted_datasets
    return [collapsed(score_table(means, POOLED_ARRMSE, note, summary.missing, None, counted))]


def with_k(table: Table, summary: Summary) -> Table:
    """Add the chosen values of k to the table of aRRMSE by data set."""

    def extended(cell: Cell, folds: pd.DataFrame | None) -> Cell:
        if folds is None or folds["k"].isna().all():
            return cell
        median, least, most = folds["k"].agg(["median", "min", "max"])
        detail = f"k {median:g}" + (f" ({least:g}{DASH}{most:g})" if least < most else "")
        more = {**cell.csv_extras, "median k": median, "least k": least, "greatest k": most}
        return replace(cell, small_print=[*cell.small_print, detail], csv_extras=more)

    note = (
        f"{table.note} An aRRMSE of 1 is no better than predicting the training mean. k is the "
        "median over the folds, with its range in parentheses if it varies."
    )
    rows = []
    for name, *cells in table.rows:
        runs = map(summary.runs_on(name.text).get, summary.methods)
        rows.append([name, *map(extended, cells, runs)])
    return replace(table, rows=rows, note=note, stacked=True)


def error_by_target(summary: Summary) -> list[Block]:
    points, rows = {}, []
    offsets = pd.Series(np.linspace(-0.35, 0.35, len(summary.methods) + 2)[1:-1], summary.methods)
    for name, dataset in summary.datasets.items():
        if not (runs := summary.runs_on(name)):
            continue
        errors = pd.DataFrame({m: rrmse(*_sums(folds)).mean(axis=0) for m, folds in runs.items()})
        if not (each := figures.points_of(errors, is_joined=False)).empty:
            points[name] = each.assign(x=each["x"] + 1 + each["method"].map(offsets))
        for place, target in enumerate(dataset["output_names"]):
            scores = method_cells(errors.loc[place], summary.methods, ARRMSE)
            rows.append([Cell(name), number_cell(place + 1, 0), Cell(target), *scores])
    if not points:
        return []

    def adjust(axes: Axes, each: pd.DataFrame) -> None:
        axes.set(xscale="linear", xlim=(0.4, each["x"].round().max() + 0.6))
        axes.locator_params("x", nbins=6, integer=True, min_n_ticks=1)
        if axes.get_ylim()[0] < 1 < axes.get_ylim()[1]:
            axes.axhline(1, color=FAINT, linewidth=1, linestyle="--")

    name, header = "rrmse-by-target", ["Data set", "Number", "Target", *summary.methods]
    note = "Means over the folds. An RRMSE above 1 is worse than predicting the training mean."
    figure = figures.curves(
        points, "Target", summary.styles, name, "RRMSE by target", note, "RRMSE", adjust
    )
    table = Table(name, "RRMSE of each target", header, rows, note, key_columns=3)
    return [figure, collapsed(table)]


def error_against_k(summary: Summary) -> list[Block]:
    curves: dict[str, dict[str, list]] = {}
    for dataset in summary.datasets:
        for method, folds in summary.runs_on(dataset).items():
            pair = [mean_curve(folds[f"{rows}_arrmse_by_k"]) for rows in ("validation", "test")]
            if all(curve is not None for curve in pair):
                curves.setdefault(dataset, {})[method] = pair
    return [collapsed(figures.error_against_k(curves, summary.styles))] if curves else []
