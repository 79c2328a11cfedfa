"""Scores against each parameter of a grid, and the methods that are left out of the ranking."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from knnbench.measures.columns import REDUCTION
from knnbench.measures.measure import Measure
from knnbench.methods.parameters import is_share
from knnbench.report.document import Block, Cell, Table, Text, collapsed
from knnbench.report.figures.curves import curves
from knnbench.report.full_study import FullStudy, mixes_units, with_condition
from knnbench.report.overview import note_on
from knnbench.report.score_tables import number_cell
from knnbench.report.wording import at_level, counted, listed, per_cent

_Points = dict[str, dict[str, Any]]  # each method's values of the grid's parameters


def describe(full: FullStudy) -> list[str]:
    entries = dict.fromkeys(
        f"the grid of {method['entry']}" if method["point"] else method["name"]
        for method in map(full.methods.__getitem__, full.unranked)
    )
    return [f"The ranking and its tests leave out {listed(entries)}."] if entries else []


def section(full: FullStudy) -> list[Block]:
    blocks: list[Block] = []
    for number, (entry, names) in enumerate(full.grids().items(), 1):
        draw = partial(_sensitivity, full, entry, names, f"grid-{number}")
        blocks += full.by_measure(f"The grid of {entry}", draw)
    if blocks:
        warning = (
            "These scores come from the test rows, so the best point of a grid is optimistic. To "
            "choose a value fairly, use `tune`."
        )
        if any(name in full.ranked for names in full.grids().values() for name in names):
            warning += (
                " Each point of a grid is ranked as a separate method, which widens the critical "
                "difference, unless its entry has `ranked: false`."
            )
        blocks.insert(0, Text(warning))
    return blocks


def outside_the_ranking(full: FullStudy) -> list[Block]:
    if not full.unranked:
        return []
    summary, complete = full.summary(methods=full.unranked), full.summary().compare(full.leading)
    level = f"{at_level(full.levels[0])}, " if full.has_noise else ""
    leading = with_condition(full.leading, "unranked", f"{level}outside the ranking")
    tables, measures = [summary.score_table(leading)], summary.measures
    if datasets := [name for name in complete.scores.index if name in summary.counted_datasets]:
        keys = {name: {"Method": name} for name in full.unranked}
        note = f"{full.means_over(datasets)} They ran on the same folds as the others."
        note = " ".join(filter(None, [note, *(note_on(summary, each) for each in measures)]))
        means, title = summary.means(measures, datasets), "Means of the methods outside the ranking"
        tables.insert(0, _table(means, measures, keys, "means-unranked", title, note))
    return list(map(collapsed, tables))


def _sensitivity(
    full: FullStudy, entry: str, names: list[str], tag: str, measure: Measure
) -> Iterator[Block]:
    measures = [measure, *[REDUCTION] * (full.reduces and measure == full.leading)]
    tag += "" if measure == full.leading else f"-{measure.slug}"
    summary = full.summary(methods=names)
    complete = (set(full.by_dataset(measure, names).index) for measure in measures)
    if not (datasets := sorted(set.intersection(*complete))):
        return
    means = summary.means(measures, datasets)
    points = {name: full.methods[name]["point"] for name in names}
    note = full.means_over(datasets)
    for place, key in enumerate(points[names[0]], 1):
        if len({str(point[key]) for point in points.values()}) > 1:
            # Plotting reduction against size would show nothing, since one determines the other.
            drawn = [each for each in measures if key != "size" or each != REDUCTION]
            placed = points
            if full.reduces and mixes_units(key, [point[key] for point in points.values()]):
                placed = _by_rows_kept(points, summary.means([REDUCTION], datasets).squeeze())
            panels = {m.title: _lines(means[m.column], placed, key, entry) for m in drawn}
            title = f"{entry}: {listed(m.name for m in drawn)} against {key}"
            yield curves(panels, key, full.styles, f"{tag}-parameter-{place}", title, note)
    title = f"{entry}: {listed(m.name for m in measures)} at each point of its grid"
    yield collapsed(_table(means, measures, points, tag, title, note))


def _by_rows_kept(points: _Points, reduction: pd.Series) -> _Points:
    """Sort the points by the rows that they kept, and write each size with its unit."""

    def in_words(size: float) -> str:
        if is_share(size):
            return per_cent(size)
        return counted(int(size), "row") if size else "default"

    sizes = pd.Series({name: in_words(point["size"]) for name, point in points.items()})
    order = reduction.groupby(sizes).transform("mean").sort_values(ascending=False).index
    return {name: points[name] | {"size": sizes[name]} for name in order}


def _lines(means: pd.Series, points: _Points, key: str, entry: str) -> pd.DataFrame:
    """Return the points to plot against `key`, with a line per setting of the other keys."""
    is_numeric = all(type(point[key]) in (int, float) for point in points.values())
    rows = []
    for name, point in points.items():
        others = ", ".join(f"{other}={point[other]}" for other in point if other != key)
        x = point[key] if is_numeric else str(point[key])
        rows.append({"x": x, "y": means[name], "method": name, "line": others or entry})
    return pd.DataFrame(rows)


def _table(
    means: pd.DataFrame, shown: Sequence[Measure], points: _Points, name: str, title: str, note: str
) -> Table:
    keys = list(next(iter(points.values())))
    rows = [
        [Cell(str(each), each if type(each) in (int, float) else None) for each in point.values()]
        + [number_cell(means.loc[method, each.column], each.decimals) for each in shown]
        for method, point in points.items()
    ]
    header = [*keys, *(measure.title for measure in shown)]
    return Table(name, title, header, rows, note, key_columns=len(keys))
