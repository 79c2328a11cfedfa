"""Comparisons at equal size (`size_of`), and curves of a grid over `size`."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from knnbench.measures.columns import REDUCTION
from knnbench.measures.measure import Measure
from knnbench.report.document import Block, Cell, Collapsible, Picture, Table, Text, collapsed
from knnbench.report.figures.curves import curves
from knnbench.report.figures.trade_off import pareto_front, shade_dominated
from knnbench.report.full_study import FullStudy
from knnbench.report.score_tables import NO_TEST, number_cell, p_cell
from knnbench.report.study_means import kept_rows
from knnbench.report.wording import listed, listed_briefly
from knnbench.stats.comparison import compare

_MAX_PANELS = 12


def _pairs(full: FullStudy) -> list[tuple[str, str]]:
    return [(name, each["size_of"]) for name, each in full.methods.items() if each.get("size_of")]


def describe(full: FullStudy) -> list[str]:
    asked = [
        f"{name} was asked for as many rows as {reference} kept" for name, reference in _pairs(full)
    ]
    return [f"In each fold, {listed(asked)}."] if asked else []


def opening(full: FullStudy) -> list[Block]:
    """Warn of the methods that missed their requested size, which makes a comparison unequal."""
    missed = {}
    for name, other in _pairs(full):
        sizes = pd.concat(_sizes(full, name, other, level) for level in full.levels)
        if count := int((sizes[name] != sizes[other]).sum()):
            missed[name] = f"{name} missed the size of {other} in {count} of {len(sizes)} folds."
    if not missed:
        return []
    line = f"In some folds, {listed_briefly(missed, 3, 'method')} did not keep the size asked for."
    return [Text(line, "warning", " ".join(missed.values()))]


def section(full: FullStudy) -> list[Block]:
    blocks: list[Block] = []
    if _pairs(full):
        blocks += full.by_measure("At equal size", partial(_equal_size, full))
    if full.reduces and (swept := _sweeps(full)):
        blocks += full.by_measure("Against size", partial(_against_size, full, swept))
    return blocks


def _sizes(full: FullStudy, name: str, reference: str, level: float) -> pd.DataFrame:
    """Return the number of rows that each of the two methods kept, in the folds that both have."""
    folds = full.summary(level, [name, reference]).results.folds
    folds = folds.assign(kept=kept_rows(folds))
    sizes = folds.pivot(index=["dataset", "repeat", "fold"], columns="method", values="kept")
    return sizes.reindex(columns=[name, reference]).dropna()


def _equal_size(full: FullStudy, measure: Measure) -> list[Block]:
    rows, alpha = [], full.study["alpha"]
    for name, reference in _pairs(full):
        for level in full.levels:
            if (scores := full.by_dataset(measure, [name, reference], level)).empty:
                continue
            sizes, means = _sizes(full, name, reference, level).loc[scores.index], scores.mean()
            result = compare(scores, measure.lower_is_better, alpha)
            is_tested = result.testable and not result.identical
            test = p_cell(result.p(name, reference), alpha) if is_tested else NO_TEST
            rows.append([
                Cell(name), Cell(reference), *full.noise_cells(level),
                Cell(f"{(sizes[name] == sizes[reference]).sum()} of {len(sizes)}"),
                *(number_cell(means[each], measure.decimals) for each in (name, reference)),
                number_cell(means[name] - means[reference], measure.decimals, "+"),
                *(number_cell(count, 0) for count in result.wins_ties_losses(name, reference)),
                test,
            ])  # fmt: skip
    keys = ["Method", "At the size of", *full.noise_header]
    header = [*keys, "Folds of equal size", "Its mean", "The other's", "Difference"]
    note = (
        f"{describe(full)[0]} Means, wins, ties and losses are over the data sets. The p-value "
        "comes from the two-sided Wilcoxon signed-ranks test. It is unadjusted, and is bold if it "
        f"is at most {alpha:g}."
    )
    name, title = f"{measure.slug}-equal-size", f"{measure.title} at equal size"
    header += ["Wins", "Ties", "Losses", "p"]
    return [Table(name, title, header, rows, note, key_columns=len(keys))] if rows else []


def _sweeps(full: FullStudy) -> dict[str, str]:
    """Map to a common label the variants of a grid that differ only in `size`."""
    labels = {}
    for entry, names in full.grids().items():
        for name in names:
            if "size" in (point := full.methods[name]["point"]):
                others = ", ".join(f"{key}={point[key]}" for key in point if key != "size")
                labels[name] = f"{entry} ({others or 'by size'})"
    return {name: label for name, label in labels.items() if [*labels.values()].count(label) > 1}


def _against_size(full: FullStudy, swept: dict[str, str], measure: Measure) -> Iterator[Block]:
    lines = {n: n for n, m in full.methods.items() if n in full.ranked or not m["point"]} | swept
    methods = list(lines)
    scores = full.by_dataset(measure, methods)
    if scores.empty:
        return
    kept = 100 - full.by_dataset(REDUCTION, methods).loc[scores.index]

    def points(sizes: pd.Series, values: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"x": sizes, "y": values, "method": methods, "line": lines}, methods)

    def draw(panels: dict[str, pd.DataFrame], name: str, title: str, note: str) -> Picture:
        shade = partial(shade_dominated, measure=measure)
        return curves(panels, "Rows kept %", full.styles, name, title, note, measure.title, shade)

    means = points(kept.mean(), scores.mean()).sort_values("x", kind="stable")
    name, title = f"{measure.slug}-against-size", f"{measure.title} against size"
    over, on_front = full.means_over(scores), pareto_front(means, measure)
    # The report reserves "Pareto front" for the front of the ranked methods, in the opening.
    front = (
        "A point, ranked or not, is on the front of all sizes if no other point beats it in both "
        "size and score."
    )
    shaded = f"{front} The front is the edge of the shaded area."
    yield draw({"": means}, name, title, f"{over} {shaded}")
    verdicts = Cell("no"), Cell("yes", bold=True)
    rows = [
        [
            Cell(name),
            number_cell(x, 2),
            number_cell(y, measure.decimals),
            verdicts[name in on_front],
        ]
        for name, x, y, *_ in means.itertuples()
    ]
    header = ["Method", "Rows kept %", measure.title, "On the front of all sizes"]
    yield Collapsible(f"{title}, as a table", [Table(name, title, header, rows, f"{over} {front}")])
    for start in range(0, len(scores) * (len(scores) > 1), _MAX_PANELS):
        datasets = scores.index[start : start + _MAX_PANELS]
        panels = {each: points(kept.loc[each], scores.loc[each]) for each in datasets}
        part = f"{title}, by data set"
        if len(scores) > _MAX_PANELS:
            part += f" ({start + 1} to {start + len(datasets)})"
        yield collapsed(draw(panels, f"{name}-{1 + start // _MAX_PANELS}", part, shaded))
