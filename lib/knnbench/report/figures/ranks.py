"""Diagrams of mean ranks, and of the groups of methods that do not differ significantly."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knnbench.measures.measure import Measure
from knnbench.report.document import Picture
from knnbench.report.figures.canvas import (
    GRID,
    INK,
    PHONE_WIDTH,
    Styles,
    bare_axes,
    drawing,
    finish,
)
from knnbench.stats.comparison import Comparison
from knnbench.stats.posthoc import indistinct_groups

_MAX_ON_A_PHONES_SCALE = 12  # with more methods, their lines would overlap on a phone


def _bar_levels(spans: Sequence[tuple[float, float]], gap: float) -> list[int]:
    """Assign each bar, given from left to right, the first level where it touches no other."""
    ends: list[float] = []
    levels = []
    for start, end in spans:
        level = next((i for i, taken in enumerate(ends) if taken + gap < start), len(ends))
        ends[level : level + 1] = [end]
        levels.append(level)
    return levels


def cd_diagram(
    comparison: Comparison, styles: Styles, measure: Measure, only: Collection[str] = ()
) -> Picture:
    """Draw Demšar's critical-difference diagram of all methods, or `only` of the leading ones."""
    shown = [method for method in comparison.ranking if method in only or not only]
    count, is_part = len(shown), len(shown) < len(comparison.ranking)
    name = f"{measure.slug}-ranks{'-leaders' * is_part}"
    groups = indistinct_groups(shown, (pair for pair in comparison.wins if {*pair} <= {*shown}))
    labels = 0.075 * max(map(len, shown)) + 0.65  # inches
    if count > _MAX_ON_A_PHONES_SCALE:
        width, on_the_left = min(6.0, 0.3 * count), (count + 1) // 2
    elif labels < 1.6:
        width, on_the_left = 6.0 - 2 * labels, (count + 1) // 2
    else:  # long names on both sides would leave no room for the scale
        width, on_the_left = max(2.8, 6.0 - labels), count

    test, over = comparison.default_test, f"over {len(comparison.scores)} data sets"
    note = (
        f"Mean ranks {f'among all {len(comparison.ranking)} methods ' * is_part}{over}; 1 is best. "
        f"A bar joins methods that do not differ significantly ({test} test at "
        f"{comparison.alpha:g})."
    )
    if test == "Nemenyi" and not comparison.friedman_rejects:
        note += " The Friedman test is not significant, so one bar joins all."
    with drawing(width, 1) as figure, drawing(max(1.6, PHONE_WIDTH - labels), 1) as narrow:
        _draw_ranks(figure, comparison, shown, groups, styles, name, on_the_left)
        if count > _MAX_ON_A_PHONES_SCALE:
            _draw_list(narrow, comparison, groups, styles, f"{name}-phone")
        else:
            _draw_ranks(narrow, comparison, shown, groups, styles, f"{name}-phone", count)
        return finish(figure, name, f"Mean ranks by {measure.name}", note, narrow)


def _draw_ranks(
    figure: Figure, comparison: Comparison, shown: list[str], groups: list[list[str]],
    styles: Styles, name: str, on_the_left: int,
) -> None:  # fmt: skip
    """Draw the diagram, and set the figure's height to fit it."""
    ranks = {method: comparison.mean_ranks[method] for method in shown}
    # With two methods the bar comes from Wilcoxon's test, which has no critical difference.
    cd_length = comparison.critical_difference if comparison.default_test == "Nemenyi" else 0
    count = len(comparison.ranking)
    if len(shown) < count:  # the scale ends soon after the last method that is shown
        count = min(count, math.ceil(max(*ranks.values(), 1 + cd_length)))
    margin = (count - 1) / 25
    spans = [(ranks[group[0]], ranks[group[-1]]) for group in groups]
    levels = _bar_levels(spans, margin)
    labels_from = 1.3 + 0.45 * max(levels, default=0)
    top, bottom = -2.8 if cd_length else -1.3, labels_from + on_the_left - 0.5
    figure.set_figheight(np.clip(2.8 / (bottom - top), 0.19, 0.33) * (bottom - top))
    axes = bare_axes(figure)
    axes.set(xlim=(1 - 1.5 * margin, max(count, 1 + cd_length) + 1.5 * margin), ylim=(bottom, top))
    _draw_scale(axes, count, cd_length, int(figure.get_figwidth() / 0.29))
    for place, method in enumerate(shown):
        left = place < on_the_left
        edge = 1 - margin if left else count + margin
        height = labels_from + (place if left else len(shown) - 1 - place)
        xs, ys = [ranks[method], ranks[method], edge], [0, height, height]
        axes.plot(xs, ys, linewidth=1.1, markevery=[2], clip_on=False, **styles[method])
        axes.annotate(
            f"{method} ({ranks[method]:.2f})", (edge, height), (-7 if left else 7, 0),
            textcoords="offset points", ha="right" if left else "left", va="center",
        )  # fmt: skip
    for number, (span, level) in enumerate(zip(spans, levels, strict=True)):
        axes.plot(
            _with_overhang(*span, ranks.values(), margin / 4), [0.5 + 0.45 * level] * 2,
            color=INK, linewidth=3, solid_capstyle="butt", gid=f"{name}-bar-{number}",
        )  # fmt: skip


def _draw_list(
    figure: Figure, comparison: Comparison, groups: list[list[str]], styles: Styles, name: str
) -> None:
    """Draw one row per method, from best to worst, with a vertical bar for each group."""
    ranking = comparison.ranking
    rows = [list(map(ranking.index, group)) for group in groups]
    levels = _bar_levels([(each[0], each[-1]) for each in rows], 0)
    columns = max(levels, default=0) + 2
    figure.set_size_inches(min(figure.get_figwidth(), 0.16 * columns), 0.22 * len(ranking))
    axes = bare_axes(figure)
    axes.set(xlim=(0, columns), ylim=(len(ranking) - 0.5, -0.5))
    axes.hlines(range(len(ranking)), 0, columns, color=GRID, linewidth=0.8)
    for row, method in enumerate(ranking):
        axes.plot([0], [row], clip_on=False, **styles[method])
        label = f"{method} ({comparison.mean_ranks[method]:.2f})"
        axes.annotate(label, (0, row), (-7, 0), textcoords="offset points", ha="right", va="center")
    for number, (members, level) in enumerate(zip(rows, levels, strict=True)):
        axes.plot([level + 1] * 2, [members[0], members[-1]], color=INK, linewidth=0.8, ls=":")
        for run in np.split(members, np.flatnonzero(np.diff(members) > 1) + 1):
            axes.plot(
                [level + 1] * 2, [run[0] - 0.3, run[-1] + 0.3],
                color=INK, linewidth=3, solid_capstyle="butt", gid=f"{name}-bar-{number}-{run[0]}",
            )  # fmt: skip


def _with_overhang(start: float, end: float, ranks: Collection[float], most: float) -> list[float]:
    """Lengthen a bar so that it shows even for equal ranks, without reaching another method."""
    before = min([most, *((start - rank) / 3 for rank in ranks if rank < start)])
    after = min([most, *((rank - end) / 3 for rank in ranks if rank > end)])
    return [start - before, end + after]


def _draw_scale(axes: Axes, count: int, cd_length: float, most_numbers: int) -> None:
    axes.plot([1, count], [0, 0], color=INK, linewidth=1)
    axes.vlines(range(1, count + 1), 0, -0.25, color=INK, linewidth=1)
    for rank in range(1, count + 1, 1 + (count - 1) // most_numbers):
        axes.text(rank, -0.4, str(rank), ha="center", va="bottom")
    if cd_length:
        axes.plot([1, 1 + cd_length], [-1.7, -1.7], color=INK, linewidth=1, marker="|")
        axes.text(1 + cd_length / 2, -1.9, f"CD = {cd_length:.2f}", ha="center", va="bottom")


def group_diagram(
    comparison: Comparison, groups: list[list[str]], styles: Styles, measure: Measure
) -> Picture:
    """Draw groups that may skip a method in the ranking, as a horizontal bar cannot."""
    name = f"{measure.slug}-wilcoxon-groups"
    title = f"Groups by Wilcoxon's test with Holm's adjustment: {measure.name}"
    note = (
        "Methods are sorted by mean rank. A bar joins methods that do not differ significantly, "
        "and is dotted where it skips a method."
    )
    with drawing(PHONE_WIDTH, 1) as figure:
        _draw_list(figure, comparison, groups, styles, name)
        return finish(figure, name, title, note)
