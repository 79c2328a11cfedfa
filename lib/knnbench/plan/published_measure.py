"""Checking which measure a published table holds, and converting it to the study's scale."""

from pathlib import Path

import pandas as pd

from knnbench.core.errors import InputError
from knnbench.measures.columns import ALL_MEASURES, BALANCE
from knnbench.measures.measure import Measure
from knnbench.scores import ScoreTable, measure_names
from knnbench.scores.names import words_of


def doubt_of(
    table: ScoreTable, path: Path, measure: Measure, is_usual: bool, is_one_of_several: bool
) -> str | None:
    """Return a reason to doubt the measure, if any. The first text that names a measure decides."""
    only_column = table.scores.columns[0] if len(table.scores.columns) == 1 else None
    titles = [each for each in (table.measure, only_column, path.stem) if each]
    for name in titles:
        if measure_names.lower_is_better(name) == (not measure.lower_is_better):
            return f"it mentions {name!r}"
    for text in [*titles, table.prose]:
        if named := _named_in(text):
            if measure.name not in named:
                return f"it mentions {text if text in titles else min(named)!r}"
            break
        if is_one_of_several and text == table.measure:
            return f"it mentions {text!r}"
    if not named and not is_usual:
        return "it names no measure"
    if measure.lower_is_better:
        return None
    if word := measure_names.error_in(table.prose):
        return f"it mentions {word!r}"
    return "by its ranks the lowest scores are best" if table.ranks_favour_lowest else None


def _named_in(text: str) -> set[str]:
    """Return the measures that a text names. `balanced accuracy` does not count as `accuracy`."""
    words = {"accuracy" if word in measure_names.ACCURACIES else word for word in words_of(text)}
    found = [
        (measure.name.removeprefix("test "), spelling)
        for measure in ALL_MEASURES.values()
        for spelling in (set(words_of(each)) for each in (measure.column, measure.name))
        if spelling <= words
    ]
    ours = {name for name, spelling in found if not any(spelling < other for _, other in found)}
    return ours or words.intersection(measure_names.MERITS)


def on_our_scale(
    scores: pd.DataFrame, measure: Measure, unmarked: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Convert each column between fractions and per cent as needed, and note any change."""
    highest = scores.max()
    if measure.is_fraction:
        other, factor, change = highest > 1, 0.01, "per cent, and are shown as fractions"
        # Even in per cent, a small loss can be below 1 on every data set.
        if unmarked == "percent":
            other = highest.notna()
        elif measure.lower_is_better and other.any() and not unmarked:
            for name in highest.index[highest <= 1]:
                raise _two_scales(name)
    elif (measure.title.endswith("%") or measure == BALANCE) and unmarked != "percent":
        other, factor, change = highest <= 1, 100, "fractions, and are shown in per cent"
        if not other.all() and (other := other & (highest > 0)).any() and not unmarked:
            raise _two_scales(other.idxmax())
    else:
        return scores, []
    if not other.any():
        return scores, []
    whose = "Its scores" if other.all() else f"The scores of {', '.join(scores.columns[other])}"
    return (scores * other.map({True: factor, False: 1})).round(10), [f"{whose} are {change}."]


def _two_scales(column: object) -> InputError:
    return InputError(
        f"{column!r} may hold fractions, beside per cent; state `unmarked: fractions` or "
        "`unmarked: percent`"
    )
