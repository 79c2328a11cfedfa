"""Draw the figure of `knnbench plot`: each method's prototypes and decision regions."""

import math
import textwrap
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write, require_absent
from knnbench.report.decision_regions.captions import MAX_COLOURS, caption_of, facts_of
from knnbench.report.decision_regions.scene import Marks, Panel, Scene, cell_centres
from knnbench.report.figures.canvas import METADATA, drawing, extent
from knnbench.report.wording import shortened

# Okabe and Ito's palette, without black, which is used for the outlines.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#8C8C8C"]
_MARKERS = "os^Dvp<h>"
_CROSS: dict[str, Any] = {"marker": "x", "color": "black"}
_DPI = 200
_SIDE, _GAP, _LINE = 2.8, 0.18, 0.16  # in inches: a panel, a gap between panels, a text line
_MAX_IN_LEGEND, _MAX_LEVELS_NAMED, _MAX_AS_VECTORS = 100, 20, 1500


def require_new_picture(path: Path) -> None:
    if path.suffix.lower()[1:] not in METADATA:
        raise InputError(f"{path} must end in one of .{', .'.join(METADATA)}")
    require_absent(path)


def write_picture(scene: Scene, path: Path, with_caption: bool = True) -> list[str]:
    """Write the picture, and return any notes for the user."""
    require_new_picture(path)
    suffix = path.suffix.lower()[1:]
    with drawing(1, 1) as figure, matplotlib.rc_context({"svg.hashsalt": "regions"}):
        figure.set_dpi(_DPI)  # so that text is measured at the resolution it is drawn at
        styles = _ClassStyles(len(scene.fold.data.table.output_names))
        for axes, panel in zip(_lay_out(figure, scene), scene.panels, strict=True):
            _draw_panel(axes, panel, scene, styles)
        notes = _add_legend(figure, scene, styles)
        if with_caption:
            _add_caption(figure, caption_of(scene))
        box, metadata = extent(figure).padded(0.08), METADATA[suffix]
        with atomic_write(path) as file:
            figure.savefig(file, format=suffix, dpi=_DPI, bbox_inches=box, metadata=metadata)
        if suffix != "svg" and (lacking := _lacking_glyphs(figure)):
            notes.append(
                f"The font lacks {lacking[:20]}. An .svg file would use the viewer's fonts."
            )
    return notes


class _ClassStyles:
    def __init__(self, count: int) -> None:
        if count <= len(_COLOURS):
            self.colours = to_rgba_array(_COLOURS[:count])
        else:  # dark shades first; with nine markers, 20 colours give 180 combinations
            order = np.resize(np.arange(MAX_COLOURS).reshape(-1, 2).T, count)
            self.colours = matplotlib.colormaps["tab20"](order)
        self.markers = [_MARKERS[label % len(_MARKERS)] for label in range(count)]
        styles = map(MarkerStyle, self.markers)
        self._paths = [style.get_path().transformed(style.get_transform()) for style in styles]

    def scatter(self, axes: Axes, marks: Marks, **style: Any) -> None:
        (x, y), many = marks.places.T, len(marks.labels) > _MAX_AS_VECTORS
        drawn = axes.scatter(x, y, c=self.colours[marks.labels], rasterized=many, **style)
        drawn.set_paths([self._paths[label] for label in marks.labels])


def _lay_out(figure: Figure, scene: Scene) -> list[Axes]:
    """Create the panels, with their titles and axes."""
    count = len(scene.panels)
    columns = count if count < 4 else 2 if count == 4 else max(3, math.ceil(math.sqrt(count)))
    rows = math.ceil(count / columns)
    names = [textwrap.wrap(_printable(panel.method, 120), 32) for panel in scene.panels]
    facts = [
        [line for fact in facts_of(panel, scene) for line in textwrap.wrap(_printable(fact), 44)]
        for panel in scene.panels
    ]
    most_facts = max(map(len, facts))
    step = _SIDE + _LINE * (max(map(len, names)) + most_facts + 1.5)
    width, height = columns * (_SIDE + _GAP) - _GAP, (rows - 1) * step + _SIDE
    figure.set_size_inches(width, height)

    panels = []
    for place, (name, lines) in enumerate(zip(names, facts, strict=True)):
        row, column = divmod(place, columns)
        left, bottom = column * (_SIDE + _GAP), (rows - 1 - row) * step
        axes = figure.add_axes((left / width, bottom / height, _SIDE / width, _SIDE / height))
        above = partial(axes.annotate, xy=(0.5, 1), xycoords=axes, textcoords="offset points")
        top = 72 * _LINE * most_facts
        above("\n".join(name), xytext=(0, top + 1), va="bottom", weight="bold", ha="center")
        above("\n".join(lines), xytext=(0, top - 1), va="top", size=8, ha="center")
        _set_up_axes(axes, scene, [place + columns >= count, column == 0])
        panels.append(axes)
    return panels


def _set_up_axes(axes: Axes, scene: Scene, are_labelled: list[bool]) -> None:
    """Set the limits and ticks. `are_labelled` says whether the x and the y axis get labels."""
    axes.set(xlim=scene.limits[0], ylim=scene.limits[1])
    axes.grid(False)
    axes.spines[:].set_visible(True)
    axes.tick_params(labelsize=8, labelbottom=are_labelled[0], labelleft=are_labelled[1])
    scales = axes.xaxis, axes.yaxis
    for scale, axis, is_labelled in zip(scales, scene.plane.axes, are_labelled, strict=True):
        if is_labelled:
            scale.set_label_text(textwrap.fill(_printable(axis.label, 80), 40), size=9)
        if axis.levels:
            places = range(0, len(axis.levels), math.ceil(len(axis.levels) / _MAX_LEVELS_NAMED))
            names = [_printable(axis.levels[place], 20) for place in places]
            scale.set_ticks(places, names)
            if scale is axes.xaxis and len(names) * (max(map(len, names)) + 1) > 40:
                scale.set_tick_params(labelrotation=90)
        elif axis.label:
            scale.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        else:
            scale.set_ticks([])


def _draw_panel(axes: Axes, panel: Panel, scene: Scene, styles: _ClassStyles) -> None:
    if panel.regions is not None:
        x, y = np.moveaxis(cell_centres(scene.limits, len(panel.regions)), -1, 0)
        for label in np.unique(panel.regions):
            inside, colour = (panel.regions == label).astype(float), styles.colours[label, :3]
            axes.contourf(x, y, inside, [0.5, 2], colors=[1 - 0.2 * (1 - colour)], zorder=0)
            if not inside.all():
                axes.contour(x, y, inside, [0.5], colors="#777777", linewidths=0.4, zorder=1)
    styles.scatter(axes, scene.rows, s=_area(scene.rows, 11), alpha=0.55, linewidths=0, zorder=2)
    area = _area(panel.prototypes, 25)
    outline = {"edgecolors": "black", "linewidths": math.sqrt(area) / 8}
    styles.scatter(axes, panel.prototypes, s=area, zorder=3, **outline)
    if scene.noise:
        for marks, size in [(scene.rows, _area(scene.rows, 14)), (panel.prototypes, 1.6 * area)]:
            x, y = marks.places[marks.is_corrupted].T
            # A prototype covers its row's small cross, so it gets a cross of its own.
            order = 2.5 if marks is scene.rows else 4
            axes.scatter(x, y, s=size, zorder=order, linewidths=math.sqrt(size) / 7, **_CROSS)


def _area(marks: Marks, area_for_100: float) -> float:
    """Return the area of a scatter marker in square points. More markers are drawn smaller."""
    return area_for_100 * (100 / max(len(marks.labels), 20)) ** 0.4


def _add_legend(figure: Figure, scene: Scene, styles: _ClassStyles) -> list[str]:
    """Add the legend of classes, or return a note for the user if there are too many."""
    names = scene.fold.data.table.output_names
    if len(names) > _MAX_IN_LEGEND:
        return [f"There is no legend, since it would list {len(names):,} classes."]
    labels = [_printable(name, 40) for name in names]
    handles = [
        Line2D([], [], ls="", color=colour, marker=marker, markeredgecolor="black", mew=0.6)
        for colour, marker in zip(styles.colours, styles.markers, strict=True)
    ]
    if scene.noise:
        labels.append("corrupted")
        handles.append(Line2D([], [], ls="", **_CROSS))
    box = extent(figure)
    top = np.array([(box.x0 + box.x1) / 2, box.y0]) / figure.get_size_inches()
    size = 8 if len(labels) <= MAX_COLOURS else 5.5
    columns = max(1, int(box.width * 72 / size / (3.6 + 0.56 * max(map(len, labels)))))
    figure.legend(
        handles, labels, loc="upper center", bbox_to_anchor=tuple(top), ncols=columns,
        frameon=False, fontsize=size, markerscale=size / 8, handletextpad=0.2,
        columnspacing=1,
    )  # fmt: skip
    return []


def _add_caption(figure: Figure, caption: str) -> None:
    box = extent(figure)
    left, top = np.array([box.x0, box.y0 - 0.08]) / figure.get_size_inches()
    text = textwrap.fill(_printable(caption), int(np.clip(box.width, 4.5, 10) / 0.059))
    figure.text(left, top, text, va="top", size=8)


def _printable(text: str, longest: int | None = None) -> str:
    """Replace control characters, which would make an SVG file invalid, and shorten the text."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return shortened(text, longest) if longest else text


def _lacking_glyphs(figure: Figure) -> str:
    known = get_font(findfont(FontProperties())).get_charmap()
    used = {each for text in figure.findobj(Text) for each in text.get_text()} - {"\n"}
    return "".join(sorted(each for each in used if ord(each) not in known))
