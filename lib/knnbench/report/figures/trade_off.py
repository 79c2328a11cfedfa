"""Figures of quality against cost. Their points are tables with the cost in x and a score in y."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from knnbench.measures.measure import Measure
from knnbench.report.document import Picture
from knnbench.report.figures import canvas
from knnbench.report.figures.curves import fit_scale
from knnbench.stats.ties import differences_with_ties

_DIRECTIONS = np.array([(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_NEAR, _LABEL_SIZE = 7, 9  # in points
_POINTER = {"arrowstyle": "-", "color": canvas.FAINT, "linewidth": 0.7, "shrinkA": 0}


def pareto_front(points: pd.DataFrame, measure: Measure) -> list[str]:
    """Return the points that no other point dominates, from the cheapest to the best."""
    values = points[["x", "y"]].to_numpy(float) * [-1, -1 if measure.lower_is_better else 1]
    gains = differences_with_ties(values[None], values[:, None])  # [point, rival, axis]
    dominated = np.any((gains.min(axis=2) >= 0) & (gains.max(axis=2) > 0), axis=1)
    return list(points[~dominated].sort_values("x", kind="stable").index)


def shade_dominated(axes: Axes, points: pd.DataFrame, measure: Measure) -> None:
    """Shade all that the Pareto front dominates. It has steps, as no method achieves a slope."""
    axes.locator_params("y", nbins=5)
    axes.margins(0.13)
    front = points.loc[pareto_front(points, measure)]
    (_, right), worst = axes.get_xlim(), axes.get_ylim()[measure.lower_is_better]
    xs, ys = [*front["x"], right], [*front["y"], worst]
    axes.set_autoscale_on(False)
    axes.fill_between(xs, ys, worst, step="post", color=canvas.SHADE, linewidth=0, zorder=0)


def trade_off(
    points: pd.DataFrame, xlabel: str, measure: Measure, named: Sequence[str],
    styles: canvas.Styles, name: str, title: str, note: str,
) -> Picture:  # fmt: skip
    """Plot each method. Those in `named` get a label if it fits, and the others a legend."""

    def draw(figure: Figure) -> Figure:
        keys, left = {}, 0.7 / figure.get_figwidth()
        axes = figure.add_axes((left, 0.16, 0.99 - left, 0.83), xlabel=xlabel, ylabel=measure.title)
        for method, (x, y) in points.iterrows():
            size = 7 if method in named else 4.5
            [keys[method]] = axes.plot(x, y, ls="", ms=size, zorder=size, **styles[method])
        fit_scale(axes.xaxis, points["x"])
        shade_dominated(axes, points, measure)
        for method in _label(axes, points, named):
            del keys[method]
        if keys:
            canvas.add_legend(figure, keys)
        return figure

    with canvas.drawing(5.9, 2.9) as wide, canvas.drawing(canvas.PHONE_WIDTH - 0.1, 2.9) as narrow:
        return canvas.finish(draw(wide), name, title, note, draw(narrow))


def _label(axes: Axes, points: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Write each name in the nearest free place, and return the names for which there was one."""
    to_points = 72 / axes.figure.dpi
    centres = dict(zip(points.index, axes.transData.transform(points) * to_points, strict=True))
    frame, labelled, taken = axes.bbox.get_points() * to_points, [], list[Bbox]()
    for name in [*names[:1], *sorted(names[1:], key=len)]:  # a long name would crowd out several
        centre, half = centres[name], _LABEL_SIZE * np.array([0.3 * len(name), 0.55])
        marks = [Bbox([at - 4, at + 4]) for other, at in centres.items() if other != name]
        for reach, direction in product([_NEAR, 16, 28, 42], _DIRECTIONS):
            offset, is_near = reach * direction / np.hypot(*direction), reach == _NEAR
            box = Bbox(centre + offset + direction * half + [-half, half])
            line = [] if is_near else [Bbox(centre + np.outer([6 / reach, 1], offset))]
            # A name without a line must be clearly nearer to its own marker than to any other.
            is_free = not any(b.count_overlaps(marks) for b in [box.padded(5 * is_near), *line])
            is_inside = (box.min > frame[0]).all() and (box.max < frame[1] + 4).all()
            if is_free and is_inside and not any(b.count_overlaps(taken) for b in [box, *line]):
                side, level = direction + 1
                axes.annotate(
                    name, points.loc[name].to_numpy(), tuple(offset), textcoords="offset points",
                    ha=["right", "center", "left"][side], va=["top", "center", "bottom"][level],
                    arrowprops=None if is_near else _POINTER | {"relpos": (1 - direction) / 2},
                    fontsize=_LABEL_SIZE, bbox={"pad": 0.5, "facecolor": "none", "linewidth": 0},
                )  # fmt: skip
                taken += [box, *line]
                labelled.append(name)
                break
    return labelled
