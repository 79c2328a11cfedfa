"""Label noise: the scores and tests at each level, and the corrupted rows that were removed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from knnbench.measures.measure import Measure
from knnbench.report import overview
from knnbench.report.document import Block, Cell, Collapsible, Picture, Table, Text, collapsed
from knnbench.report.figures.curves import curves, points_of
from knnbench.report.full_study import FullStudy, with_condition
from knnbench.report.score_tables import means_with_ranks, number_cell
from knnbench.report.study_means import kept_rows
from knnbench.report.wording import at_level, counted, listed, listed_briefly, per_cent
from knnbench.stats.comparison import compare

_AXIS = "Wrong training labels (%)"
# The columns of the table of removed rows, with their decimals.
_REMOVAL = {"Corrupted rows": 1, "Of those, removed": 1}
_REMOVAL |= {"Corrupted rows removed %": 2, "Other rows removed %": 2}


def describe(full: FullStudy) -> list[str]:
    if not (levels := [level for level in full.levels if level]):
        return []
    has_strata = any("strata" in dataset["split"] for dataset in full.study["datasets"])
    text = (
        f"To add label noise, {listed(map(per_cent, levels))} of the training rows of each "
        f"{'fold or stratum' if has_strata else 'fold'} were drawn at random, and each was given "
        "one of the other classes with equal probability. All methods and classifiers saw the same "
        "wrong labels. The test labels were not changed."
    )
    return [f"{text} Significance was tested within each level." if len(full.levels) > 1 else text]


def with_noise_level_stated(full: FullStudy, blocks: Sequence[Block]) -> list[Block]:
    """Add the noise level to captions, if even the lowest level is above zero.

    Exported tables and figures are read without the page, so each must state its level.
    """
    if not (level := full.levels[0]):
        return list(blocks)
    sentence = f"These results were obtained {at_level(level)}."

    def named(block: Block) -> Block:
        if isinstance(block, Collapsible):
            return replace(block, blocks=list(map(named, block.blocks)))
        if isinstance(block, Table | Picture):
            return replace(block, note=f"{sentence} {block.note}".strip())
        return block

    return list(map(named, blocks))


def opening(full: FullStudy) -> list[Block]:
    """Say who wins at the highest level, as a warning if that is another method."""
    lowest, highest = (full.summary(full.levels[end]).compare(full.leading) for end in (0, -1))
    if lowest is highest or min(len(lowest.ranking), len(highest.ranking)) < 2:
        return []
    is_same, names = highest.leaders == lowest.leaders, highest.leaders
    verb = f"{'also ' * is_same}{'rank joint' if len(names) > 1 else 'ranks'} first"
    text = f"With {per_cent(full.levels[-1])} label noise, {listed_briefly(names, 3, 'method')}"
    return [Text(f"{text} {verb}. See the section Label noise.", "note" if is_same else "warning")]


def section(full: FullStudy) -> list[Block]:
    if not full.has_noise:
        return []
    blocks: list[Block] = [Text(describe(full)[0])]
    # The points of unranked grids would crowd the figures, so they appear only in the tables.
    drawn = [n for n, m in full.methods.items() if n in full.ranked or not m.get("point")]
    if len(full.levels) > 1:
        blocks += full.by_measure("Against label noise", partial(_against_noise, full, drawn=drawn))
    blocks += _removal(full, drawn)
    for level in full.levels[1:]:
        tests = full.by_measure("Tests", partial(_tests, full, level=level))
        blocks.append(Collapsible(f"Tests and data sets {at_level(level)}", tests))
    return blocks


def _tests(full: FullStudy, measure: Measure, level: float) -> list[Block]:
    own = with_condition(measure, f"noise_{100 * level:.10g}".replace(".", "p"), at_level(level))
    summary = full.summary(level)
    return [*overview.tests(summary, own, is_brief=True), summary.score_table(own, own.note)]


def _against_noise(full: FullStudy, measure: Measure, drawn: list[str]) -> list[Block]:
    methods = full.ranked + full.unranked
    tables = {level: full.by_dataset(measure, methods, level) for level in full.levels}
    lowest = tables[full.levels[0]]
    datasets = [name for name in lowest.index if all(name in t.index for t in tables.values())]
    if not datasets:
        return []
    means = pd.DataFrame({level: table.loc[datasets].mean() for level, table in tables.items()})
    columns = []
    for level, table in tables.items():
        result = compare(table.loc[datasets, full.ranked], measure.lower_is_better)
        others = [number_cell(means.loc[name, level], measure.decimals) for name in full.unranked]
        columns.append([*means_with_ranks(result, measure).values(), *others])
    change = means[full.levels[-1]] - means[full.levels[0]]
    columns.append([number_cell(each, measure.decimals, "+") for each in change])
    over = f"Means over {counted(len(datasets), 'data set')}"
    note = (
        f"{over}. Below each is the mean rank at that level. The best mean among the ranked "
        "methods is bold. Change is the score at the highest level minus that at the lowest."
    )
    name, title = f"{measure.slug}-against-noise", f"{measure.title} against label noise"
    header = ["Method", *(f"{per_cent(level)} noise" for level in full.levels), "Change"]
    rows = list(zip(map(Cell, methods), *columns, strict=True))
    points = {measure.title: points_of(means.loc[drawn].T.rename(index=lambda level: 100 * level))}
    return [
        curves(points, _AXIS, full.styles, name, title, f"{over}. Test labels have no noise."),
        Collapsible(f"{title}, as a table", [Table(name, title, header, rows, note, stacked=True)]),
    ]


def _removed(folds: pd.DataFrame) -> list[float]:
    """Return the mean of each column of `_REMOVAL`. A method that selects no rows gets NaN."""
    wrong, kept = folds["corrupted_rows"].map(len), folds["corrupted_kept"].astype(float)
    others_kept = kept_rows(folds) - kept
    totals = np.array([wrong, wrong - kept, folds["train_rows"] - wrong, others_kept]).mean(axis=1)
    with np.errstate(invalid="ignore"):  # a small fold may have no corrupted row
        shares = 100 * totals[1] / totals[0], 100 * (1 - totals[3] / totals[2])
    return [*totals[:2], *shares]


def _removal(full: FullStudy, drawn: list[str]) -> list[Block]:
    methods = full.ranked + full.unranked
    summaries = {level: full.summary(level, methods) for level in full.levels if level}
    each = {
        (method, level, dataset): _removed(summary.runs[dataset, method])
        for method in methods
        for level, summary in summaries.items()
        for dataset in summary.datasets
        if (dataset, method) in summary.runs
    }
    generators = {key[0] for key, (_, removed, *_) in each.items() if np.isnan(removed)}
    if not (each := {key: values for key, values in each.items() if key[0] not in generators}):
        return []
    table = pd.DataFrame(list(each.values()), pd.MultiIndex.from_tuples(each), list(_REMOVAL))
    note = (
        "A method detects noise only if it removes a larger share of the corrupted rows than of "
        "the other rows. Row counts are per fold."
    )
    if generators:
        names = listed(method for method in methods if method in generators)
        note += f" Methods that do not select rows are left out: {names}."
    title = "Corrupted rows that were removed"
    details = _removal_table(table, "corrupted-by-dataset", f"{title}, by data set", note)
    datasets = set.intersection(*(set(summary.counted_datasets) for summary in summaries.values()))
    if not datasets:
        return [details]
    means = table[table.index.isin(datasets, 2)].groupby(level=[0, 1], sort=False).mean()
    note = f"Means over {counted(len(datasets), 'data set')}. {note}"
    blocks: list[Block] = []
    if shown := [method for method in drawn if method not in generators]:
        points = {
            column: points_of(means[column].unstack(0)[shown].rename(lambda level: 100 * level))
            for column in list(_REMOVAL)[2:]
        }
        blocks.append(curves(points, _AXIS, full.styles, "corrupted", title, note, "", _full_range))
        blocks.append(_removal_table(means.loc[shown], "corrupted", title, note))
    return [Collapsible(title, [*blocks, collapsed(details)])]


def _full_range(axes: Axes, points: pd.DataFrame) -> None:
    axes.set_ylim(-4, 104)


def _removal_table(table: pd.DataFrame, name: str, title: str, note: str) -> Table:
    rows = []
    for (method, level, *dataset), values in table.iterrows():
        cells = map(number_cell, values, _REMOVAL.values())
        rows.append([Cell(method), Cell(per_cent(level), level), *map(Cell, dataset), *cells])
    keys = ["Method", "Noise", "Data set"][: table.index.nlevels]
    return Table(name, title, [*keys, *_REMOVAL], rows, note, key_columns=len(keys))
