"""Figures of lines, such as a measure against the noise level, a parameter or k.

Their points are tables with the columns x, y and method. Points with the same value in the column
line are joined.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from knnbench.report.document import Picture
from knnbench.report.figures.canvas import FAINT, Styles, add_legend, finish, panels

_MAX_TICKS = 8
_LOGARITHMIC_FROM = 10  # the ratio of the highest value to the lowest


def points_of(table: pd.DataFrame, is_joined: bool = True) -> pd.DataFrame:
    """Convert a table of x by methods to points."""
    points = table.rename_axis(index="x", columns="method").stack().dropna().reset_index(name="y")
    return points.assign(line=points["method"]) if is_joined else points


def _draw_lines(axes: Axes, points: pd.DataFrame, styles: Styles) -> dict[str, Line2D]:
    """Draw the points, and return the legend's entries.

    Every point has its method's colour and marker, so a line through several methods is grey.
    Lines that look alike get different dashes.
    """
    keys, looks = {}, list[dict[str, Any]]()
    for label, line in points.groupby("line" if "line" in points else "method", sort=False):
        first, *others = (styles[method] for method in line["method"])
        is_mixed, is_joined = any(other != first for other in others), "line" in points and others
        look: dict[str, Any] = {"color": FAINT} if is_mixed else first
        dashes = (0, (4, 2) + (1, 2) * (looks.count(look) - 1)) if look in looks else "-"
        looks += [look] if is_joined else []
        [keys[label]] = axes.plot(line["x"], line["y"], ls=dashes if is_joined else "", **look)
        for point in line.itertuples() if is_mixed else []:
            [keys[point.method]] = axes.plot([point.x], [point.y], ls="", **styles[point.method])
    return keys


def fit_scale(axis: Axis, values: Any) -> None:
    """Make the axis logarithmic if its values span a wide range, and write its numbers in full."""
    low, high = np.nanmin(values), np.nanmax(values)
    if 0 < _LOGARITHMIC_FROM * low <= high:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_major_locator(LogLocator(subs=(1, 3) if high < 300 * low else (1,), numticks=6))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{value:z,.12f}".rstrip("0").removesuffix("."))


def curves(
    points: dict[str, pd.DataFrame], xlabel: str, styles: Styles, name: str, title: str, note: str,
    ylabel: str = "", adjust: Callable[[Axes, pd.DataFrame], object] = lambda *_: None,
) -> Picture:  # fmt: skip
    """Draw a panel for each table of points, and then call `adjust` on it.

    A table's key is the panel's title if there is a common `ylabel`, and else its own y label.
    """
    keys: dict[str, Line2D] = {}
    with panels(len(points), xlabel, ylabel, points if ylabel else ()) as (figure, grid):
        for axes, (key, each) in zip(grid, points.items(), strict=True):
            axes.set_ylabel(axes.get_ylabel() if ylabel else key)
            if pd.api.types.is_numeric_dtype(each["x"]):
                keys |= _draw_lines(axes, each.sort_values("x", kind="stable"), styles)
                fit_scale(axes.xaxis, each["x"])
                if (ticks := each["x"].unique()).size <= _MAX_TICKS and not ylabel:
                    axes.set_xticks(ticks)
            else:
                keys |= _draw_lines(axes, each, styles)
                axes.margins(x=0.2)
            adjust(axes, each)
        add_legend(figure, keys)
        return finish(figure, name, title, note)


def error_against_k(errors: dict[str, dict[str, list[np.ndarray]]], styles: Styles) -> Picture:
    """Plot the validation and test errors for k = 1, 2, …, given by data set and method."""
    keys = {}
    with panels(len(errors), "k", "aRRMSE", errors) as (figure, grid):
        for axes, methods in zip(grid, errors.values(), strict=True):
            axes.locator_params("x", nbins=6, integer=True, min_n_ticks=1)
            for method, pair in methods.items():
                for by_k, line in zip(pair, ["--", "-"], strict=True):
                    lowest = [] if np.isnan(by_k).all() else [int(np.nanargmin(by_k))]
                    ks = np.arange(len(by_k)) + 1
                    [keys[method]] = axes.plot(ks, by_k, line, markevery=lowest, **styles[method])
        add_legend(figure, keys | {"validation error": Line2D([], [], color=FAINT, ls="--")})
        note = (
            "Means over the folds, with a marker at each curve's lowest point. Solid lines show "
            "the test error. k is chosen in each fold by the validation error alone."
        )
        return finish(figure, "error-against-k", "aRRMSE against k", note)


def convergence(
    progress: dict[str, np.ndarray], returned: pd.DataFrame, styles: Styles, note: str
) -> Picture:
    """Plot training accuracy and reduction against the number of evaluations.

    Each row of a curve in `progress` holds the evaluations, the accuracy and the reduction.
    `returned` holds the accuracy and reduction of the subset that each method returned.
    """
    keys, beside = {}, 0.05 * max(curve[-1, 0] for curve in progress.values())
    with panels(2, "Evaluations") as (figure, grid):
        for column, label in enumerate(["Training accuracy %", "Reduction %"], 1):
            axes = grid[column - 1]
            axes.set_ylabel(label)
            axes.xaxis.set_major_locator(MaxNLocator(5))
            for place, (method, curve) in enumerate(progress.items()):
                style: dict[str, Any] = styles[method] | {"markevery": (place % 10, 10)}
                [keys[method]] = axes.plot(curve[:, 0], curve[:, column], **style)
                end = curve[-1, 0] + beside, returned.loc[method].iloc[column - 1]
                axes.plot(*end, markerfacecolor="none", markersize=7, **styles[method])
        hollow = Line2D([], [], ls="", marker="o", markerfacecolor="none", color=FAINT)
        add_legend(figure, keys | {"returned subset": hollow})
        return finish(figure, "convergence", "Convergence of training accuracy and reduction", note)
