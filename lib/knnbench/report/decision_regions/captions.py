"""The panel headings and the caption of `knnbench plot`."""

import math
from collections.abc import Iterator

from knnbench.report.decision_regions.planes import InputPlane
from knnbench.report.decision_regions.scene import FINEST, Panel, Scene
from knnbench.report.wording import counted, distance_name, listed, number

MAX_COLOURS = 20


def facts_of(panel: Panel, scene: Scene) -> list[str]:
    """Return the lines of text shown under a method's name."""
    count, rows = panel.prototypes.total, scene.rows.total
    if panel.is_generated:
        lines = [f"{counted(count, 'prototype')} generated from {rows:,} rows"]
    else:
        lines = [f"{count:,} of {rows:,} rows kept"]
        if wrong := scene.rows.corrupted:
            lines.append(f"{panel.prototypes.corrupted:,} of {wrong:,} corrupted rows kept")
    if panel.chosen:
        lines.append("Tuned to " + ", ".join(f"{k}={v}" for k, v in panel.chosen.items()))
    if panel.score is None:
        lines.append(f"{panel.classifier} could not be trained on them")
    else:
        unit = "" if math.isnan(panel.score) else panel.measure.unit
        score = number(panel.score, max(panel.measure.decimals - 1, 0)) + unit
        lines.append(
            f"Test {panel.measure.name.removeprefix('the ')} of {panel.classifier}: {score}"
        )
    if panel.agreement is not None and scene.plane.hidden:
        lines.append(f"Regions match {panel.agreement:.0f} % of test predictions")
    return lines


def caption_of(scene: Scene) -> str:
    return " ".join([*_subject(scene), *_regions(scene), *_simplifications(scene)])


def _subject(scene: Scene) -> Iterator[str]:
    choice, data = scene.choice, scene.fold.data
    yield (
        f"{choice.dataset}, fold {choice.fold} of repeat {choice.repeat}, with "
        f"{counted(len(scene.fold.test), 'test row')}. Small marks are training rows, and "
        "outlined marks are prototypes."
    )
    if scene.noise:
        yield (
            f"At label noise {scene.noise:g}, a cross marks each training row that was given a "
            "wrong class. The row is drawn in the colour of that wrong class."
        )
    if "strata" in data.split:
        yield "The methods ran in each stratum, and the prototypes of the fold's strata are pooled."
    if not isinstance(scene.plane, InputPlane):
        yield "The axes are the first two principal components of the scaled training rows."


def _regions(scene: Scene) -> Iterator[str]:
    drawn = [panel.regions for panel in scene.panels if panel.regions is not None]
    if not drawn:
        return
    data, plane = scene.fold.data, scene.plane
    yield (
        "The background shows the class that the classifier, trained on the prototypes, predicts "
        f"at each point. The study's distance is {distance_name(data.metric.distance)}."
    )
    if plane.hidden:
        if isinstance(plane, InputPlane):
            where = "Each other numeric input is set to its least-squares estimate from these two"
            nominal = ", and each nominal input to its most frequent level"
        else:
            where = "The slice passes through the mean of the rows"
            nominal = ", with each nominal input set to its nearest level"
        yield (
            f"The data has {len(data.table.levels):,} inputs, so the regions are only a slice. "
            f"{where}{nominal if data.table.levels.any() else ''}. Rows and prototypes are "
            "projected onto the slice, so a row can appear in a region other than its predicted "
            "class. Each panel says how often the two match for the test rows."
        )
    if (side := min(map(len, drawn))) < FINEST / 2:
        yield f"The regions are drawn from as few as {side} by {side} points."


def _simplifications(scene: Scene) -> Iterator[str]:
    plane, is_generated = scene.plane, any(panel.is_generated for panel in scene.panels)
    if not plane.axes[1].label:
        yield "Only one input varies, so the marks are spread vertically at random."
    if any(axis.levels for axis in plane.axes):
        yield "Marks are spread at random within a nominal input's level."
        if is_generated:
            yield "A generated prototype is drawn at its nearest level."
    if projected := [panel.method for panel in scene.panels if panel.is_projected]:
        yield (
            f"For {listed(projected)}, distances are measured after a learned projection. A "
            "prototype is drawn at the least-squares estimate of a row that is projected onto it."
        )
    if len(scene.fold.data.table.output_names) > MAX_COLOURS:
        yield "Some classes share a colour, and differ in shape."
    if plane.has_missing_values:
        yield "A missing value is drawn at the mean or most frequent level, as it was imputed."
    if (
        is_generated
        and scene.fold.data.metric.distance == "cosine"
        and isinstance(plane, InputPlane)
    ):
        yield "A generated prototype is a direction, drawn at the rows' median length."
    if (drawn := len(scene.rows.labels)) < scene.rows.total:
        yield (
            f"At most {drawn:,} rows and as many prototypes are drawn, chosen at random. The "
            "classifier uses every prototype."
        )
