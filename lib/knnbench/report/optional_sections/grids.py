"""Scores against each parameter of a grid, and the methods that are left out of the ranking."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from knnbench.measures.columns import REDUCTION
from knnbench.measures.measure import Measure
from knnbench.methods.parameters import is_share
from knnbench.report.document import Block, Cell, Collapsible, Table, Text, collapsed
from knnbench.report.figures.canvas import method_styles
from knnbench.report.figures.curves import Panel, curves
from knnbench.report.full_study import FullStudy, mixes_units, with_condition
from knnbench.report.overview import note_on
from knnbench.report.score_tables import number_cell
from knnbench.report.wording import at_level, counted, listed, per_cent


def describe(full: FullStudy) -> list[str]:
    entries = dict.fromkeys(
        f"the grid of {method['entry']}" if method["point"] else method["name"]
        for method in map(full.methods.__getitem__, full.unranked)
    )
    return [f"The ranking and its tests leave out {listed(entries)}."] if entries else []


def opening(full: FullStudy) -> list[Block]:
    return [Text(sentence, "note") for sentence in describe(full)]


def section(full: FullStudy) -> list[Block]:
    blocks: list[Block] = []
    for number, (entry, names) in enumerate(full.grids().items(), 1):
        blocks += _grid(full, entry, names, f"grid-{number}")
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
    summary = full.summary(methods=full.unranked)
    measures = summary.measures
    level = f"{at_level(full.levels[0])}, " if full.has_noise else ""
    leading = with_condition(measures[0], "unranked", f"{level}outside the ranking")
    table = full.renamed(measures[0], leading, methods=full.unranked).score_table(leading)
    datasets = [
        name
        for name in full.summary().compare(measures[0]).scores.index
        if name in summary.counted_datasets
    ]
    if not datasets:
        return [table]
    rows = [
        [Cell(name), *(number_cell(means[each.column], each.decimals) for each in measures)]
        for name, means in summary.means(measures, datasets).iterrows()
    ]
    title = "Means of the methods outside the ranking"
    header = ["Method", *(each.title for each in measures)]
    note = f"{full.means_over(datasets)} They ran on the same folds as the others."
    note = " ".join(filter(None, [note, *(note_on(summary, each) for each in measures)]))
    return [Table("means-unranked", title, header, rows, note), collapsed(table)]


def _grid(full: FullStudy, entry: str, names: list[str], tag: str) -> Iterator[Block]:
    yield from _sensitivity(full, entry, names, tag, [full.leading, *[REDUCTION] * full.reduces])
    yield from full.by_further_measures(
        f"The grid of {entry}", lambda m: _sensitivity(full, entry, names, f"{tag}-{m.slug}", [m])
    )


def _sensitivity(
    full: FullStudy, entry: str, names: list[str], tag: str, measures: list[Measure]
) -> Iterator[Block]:
    tables = {measure: full.by_dataset(measure, names) for measure in measures}
    datasets = [n for n in tables[measures[0]].index if all(n in t.index for t in tables.values())]
    if not datasets:
        return
    means = {measure: table.loc[datasets].mean() for measure, table in tables.items()}
    points = {name: full.methods[name]["point"] for name in names}
    note = full.means_over(datasets)
    for place, key in enumerate(points[names[0]], 1):
        if len({str(point[key]) for point in points.values()}) > 1:
            # Plotting reduction against size would show nothing, since one determines the other.
            drawn = [each for each in measures if key != "size" or each != REDUCTION]
            placed = points
            if full.reduces and mixes_units(key, [point[key] for point in points.values()]):
                placed = _by_rows_kept(points, full.by_dataset(REDUCTION, names).loc[datasets])
            panels = [Panel(m.title, _lines(means[m], placed, key, entry)) for m in drawn]
            title = f"{entry}: {listed(m.name for m in drawn)} against {key}"
            styles = method_styles(list(panels[0].lines))
            yield curves(panels, key, styles, f"{tag}-parameter-{place}", title, note)
    yield Collapsible(f"The grid of {entry}, as a table", [_table(means, points, tag, entry, note)])


def _by_rows_kept(
    points: dict[str, dict[str, Any]], reduction: pd.DataFrame
) -> dict[str, dict[str, Any]]:
    """Sort the points by the rows that they kept, and write each size with its unit."""

    def in_words(size: float) -> str:
        if is_share(size):
            return per_cent(size)
        return counted(int(size), "row") if size else "default"

    sizes = pd.Series({name: in_words(point["size"]) for name, point in points.items()})
    order = reduction.mean().groupby(sizes).transform("mean").sort_values(ascending=False).index
    return {name: points[name] | {"size": sizes[name]} for name in order}


def _lines(
    means: pd.Series, points: dict[str, dict[str, Any]], key: str, entry: str
) -> pd.DataFrame:
    """Return the means for each value of `key`, with a column per setting of the other keys."""
    is_numeric = all(type(point[key]) in (int, float) for point in points.values())
    lines: dict[str, dict[Any, float]] = {}
    for name, point in points.items():
        others = ", ".join(f"{other}={point[other]}" for other in point if other != key)
        place = point[key] if is_numeric else str(point[key])
        lines.setdefault(others or entry, {})[place] = means[name]
    return pd.DataFrame(lines).sort_index() if is_numeric else pd.DataFrame(lines)


def _table(
    means: dict[Measure, pd.Series],
    points: dict[str, dict[str, Any]],
    tag: str,
    entry: str,
    note: str,
) -> Table:
    keys = list(next(iter(points.values())))
    rows = [
        [
            Cell(str(value), value if type(value) in (int, float) else None)
            for value in point.values()
        ]
        + [number_cell(values[name], measure.decimals) for measure, values in means.items()]
        for name, point in points.items()
    ]
    header = [*keys, *(measure.title for measure in means)]
    title = f"{entry}: {listed(m.name for m in means)} at each point of its grid"
    return Table(tag, title, header, rows, note, key_columns=len(keys))
