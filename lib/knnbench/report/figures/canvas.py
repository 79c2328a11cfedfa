"""What all figures share: the style, each method's colour and marker, legends and saving."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Affine2D, Bbox

from knnbench.report.document import Picture
from knnbench.report.wording import shortened

# The dark theme in templates/style.css replaces these colours, and also black and white.
INK, FAINT, SHADE, GRID = "#1c2430", "#8a94a3", "#eef2f8", "#e3e7ec"
# Okabe and Ito's palette, with grey in place of yellow, which is hard to see on white.
_COLOURS = ["#000000", "#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#8C8C8C"]
# Nine markers and eight colours give 72 distinct combinations.
_MARKERS = "osD^vPX<>"

_STYLE = Path(__file__).parents[1] / "templates/figures.mplstyle"
# Dates are left out, so that the same results give the same files.
METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}
# In inches, including labels. A phone that is 390 px wide shows this at 90 % of its size.
PHONE_WIDTH = 4.0

Styles = dict[str, dict[str, Any]]


def method_styles(methods: Sequence[str]) -> Styles:
    """Assign each method a colour and a marker, as keyword arguments for `plot`."""
    styles = zip(methods, cycle(_COLOURS), cycle(_MARKERS))
    return {method: {"color": colour, "marker": marker} for method, colour, marker in styles}


def marker_svg(style: dict[str, Any]) -> str:
    """Return a method's marker as a small image, which a table shows beside its name."""
    marker = MarkerStyle(style["marker"])
    [corners] = marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(20, -20))
    points, colour = " ".join(f"{each:.1f}" for each in np.ravel(corners)), style["color"].lower()
    return f'<svg viewBox="-15 -15 30 30"><polygon points="{points}" style="fill: {colour}"/></svg>'


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    colours = dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], FAINT)
    colours |= {"xtick.labelcolor": INK, "ytick.labelcolor": INK, "grid.color": GRID}
    # Start from the defaults, so that a user's matplotlibrc changes nothing.
    with matplotlib.style.context(["default", _STYLE, colours]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        yield Figure(figsize=(width, height))


@contextmanager
def panels(
    count: int, xlabel: str, ylabel: str = "", titles: Iterable[str] = ()
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Start a figure with a grid of panels, of which only the outer ones have axis labels."""
    columns = count if count < 3 else 2 if count == 4 else 3
    rows = math.ceil(count / columns)
    height = 3.3 if rows == 1 else 2.4 * rows
    with drawing([6.2, 8.4, 9.3][columns - 1], height) as figure:
        edges = {"left": 0.1, "right": 0.98, "bottom": 0.45 / height, "top": 1 - 0.25 / height}
        grid = figure.add_gridspec(rows, columns, hspace=0.42, wspace=0.3, **edges)
        for place in range(count):
            axes = figure.add_subplot(grid[place], ylabel="" if place % columns else ylabel)
            axes.set_xlabel(xlabel if place + columns >= count else "")
        for axes, title in zip(figure.axes, titles, strict=False):
            axes.set_title(shortened(title, 28))
        yield figure, figure.axes


def add_legend(figure: Figure, keys: dict[str, Any]) -> None:
    """Add a legend below the figure, where it covers nothing however many methods there are."""
    width, height = figure.get_size_inches()
    handle = 2.6 if any(key.get_linestyle() != "None" for key in keys.values()) else 1
    columns = max(1, int(width / (0.2 + 0.125 * handle + 0.065 * max(map(len, keys)))))
    figure.legend(
        keys.values(), keys, loc="upper center", bbox_to_anchor=(0.5, extent(figure).y0 / height),
        ncols=columns, frameon=False, fontsize=9, columnspacing=1.2, handletextpad=0.4,
        handlelength=handle,
    )  # fmt: skip


def bare_axes(figure: Figure) -> Axes:
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    return axes


def finish(
    figure: Figure, name: str, title: str, note: str, for_phones: Figure | None = None
) -> Picture:
    """Save a figure as a `Picture`.

    If the figure is too wide for a phone, `for_phones` is shown there. By default, that is the same
    figure with its panels in one column.
    """
    box, pdf = extent(figure).padded(0.08), io.BytesIO()
    figure.savefig(pdf, format="pdf", bbox_inches=box, metadata=METADATA["pdf"])
    svg, inches = _as_svg(figure, name, box)
    narrow = None
    if inches > PHONE_WIDTH and (for_phones := for_phones or _stacked(figure)):
        narrow = _as_svg(for_phones, f"{name}-phone", extent(for_phones).padded(0.04))
    return Picture(name, title, note, svg, pdf.getvalue(), inches, narrow)


def extent(figure: Figure) -> Bbox:
    """Return the bounding box of everything drawn so far, in inches."""
    return figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()).frozen()


def _as_svg(figure: Figure, name: str, box: Bbox) -> tuple[str, float]:
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": name}):  # gives each figure its own stable ids
        figure.savefig(svg, format="svg", bbox_inches=box, metadata=METADATA["svg"])
    return svg.getvalue(), box.width


def _stacked(figure: Figure) -> Figure | None:
    """Rearrange the figure's panels in one narrow column. Return None if it has no panels."""
    grid = figure.axes
    if not all(axes.get_subplotspec() for axes in grid):
        return None
    tall, gap = 2.8 if len(grid) == 1 else 1.7, 0.85
    height = len(grid) * (tall + gap)
    figure.set_size_inches(PHONE_WIDTH - 0.1, height)
    xlabel = max((axes.get_xlabel() for axes in grid), key=len)
    for place, axes in enumerate(reversed(grid)):
        axes.set_position((0.19, (place * (tall + gap) + gap / 2) / height, 0.78, tall / height))
        axes.set_xlabel(axes.get_xlabel() or xlabel)
        axes.set_ylabel(axes.get_ylabel() or grid[0].get_ylabel())
        if isinstance(locator := axes.xaxis.get_major_locator(), MaxNLocator):
            locator.set_params(nbins=4)
        elif isinstance(locator, LogLocator) and np.ptp(np.log10(axes.get_xlim())) > 1.7:
            locator.set_params(subs=(1,))
    for legend in list(figure.legends):
        legend.remove()
        labels = (each.get_text() for each in legend.texts)
        add_legend(figure, dict(zip(labels, legend.legend_handles, strict=True)))
    return figure
