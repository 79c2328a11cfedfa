"""A study with all its noise levels and all its methods, whether ranked or not."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Any

import pandas as pd

from knnbench.measures.columns import REDUCTION
from knnbench.measures.measure import Measure
from knnbench.methods.parameters import is_share
from knnbench.report.document import Block, Cell, Collapsible
from knnbench.report.figures.canvas import method_styles
from knnbench.report.study_means import Summary, ranked_only_if_scored, with_chosen_measures
from knnbench.report.wording import at_level, counted, per_cent
from knnbench.store.results import Results, noise_levels
from knnbench.tasks.common.lookup import find_task


class FullStudy:
    def __init__(self, results: Results) -> None:
        results = with_chosen_measures(results)
        results = ranked_only_if_scored(results, Summary(results.part()).leading.column)
        self.study, self.task = results.study, find_task(results.study["task"])
        self.levels = noise_levels(self.study)
        self.has_noise = any(self.levels)
        # A table has a column for the noise level only if the study has noise.
        self.noise_header = ["Noise"] if self.has_noise else []
        self.methods: dict[str, dict[str, Any]] = {m["name"]: m for m in self.study["methods"]}
        self.ranked = [name for name, each in self.methods.items() if each.get("ranked", True)]
        self.unranked = [name for name in self.methods if name not in self.ranked]
        # The points of an unranked grid are one method at several settings, and share its style.
        owners = {name: name for name in self.ranked}
        owners |= {name: self.methods[name].get("entry", name) for name in self.unranked}
        for table in self.study.get("published", []):
            owners |= {name: name for name in published_names(table)}
        styles = method_styles(list(dict.fromkeys(owners.values())))
        self.styles = {name: styles[owner] for name, owner in owners.items()}
        self.reduces = REDUCTION in self.task.report.measures
        self._results = results
        self._summaries: dict[tuple[float, frozenset[str]], Summary] = {}
        self.leading = self.summary().leading

    def noise_cells(self, level: float) -> list[Cell]:
        return [Cell(per_cent(level), level)] if self.has_noise else []

    def by_measure(self, subject: str, blocks_of: Callable[[Measure], Iterable]) -> list[Block]:
        """Return the blocks of each of the study's measures, collapsed unless it is the first."""
        further = {m.name: list(blocks_of(m)) for m in self.summary().configured_measures[1:]}
        closed = (Collapsible(f"{subject}: {name}", each) for name, each in further.items() if each)
        return [*blocks_of(self.leading), *closed]

    def summary(self, noise: float | None = None, methods: Sequence[str] | None = None) -> Summary:
        """Summarise one noise level and some methods: by default the lowest, and those ranked."""
        key = self.levels[0] if noise is None else noise, frozenset(methods or self.ranked)
        if key not in self._summaries:
            self._summaries[key] = Summary(self._results.part(*key))
        return self._summaries[key]

    def by_dataset(
        self, measure: Measure, methods: Sequence[str], noise: float | None = None
    ) -> pd.DataFrame:
        """Return a table of the counted data sets on which all these methods have a score."""
        summary = self.summary(noise, methods)
        scores = summary.by_dataset(measure.column)
        return scores.loc[summary.counted_datasets, list(methods)].dropna()

    def means_over(self, datasets: Sized) -> str:
        """Return the caption for means that are taken at the lowest noise level."""
        level = f", {at_level(self.levels[0])}" if self.has_noise else ""
        return f"Means over {counted(len(datasets), 'data set')}{level}."

    def grids(self) -> dict[str, list[str]]:
        """Group the variants that differ only in their grid point, under a unique label."""
        alike: dict[tuple[str, ...], list[str]] = {}
        for name, method in self.methods.items():
            if point := method.get("point"):
                fixed = {key: value for key, value in method["params"].items() if key not in point}
                rest = [fixed, *map(method.get, ("method", "classifiers", "tuning", "size_of"))]
                key = method["entry"], json.dumps(rest, sort_keys=True), *point
                alike.setdefault(key, []).append(name)
        grids, seen = {}, Counter[str]()
        for (entry, *_), names in alike.items():
            if len(names) > 1:
                seen[entry] += 1
                grids[f"{entry}, grid {seen[entry]}" if seen[entry] > 1 else entry] = names
        return grids


def published_names(table: dict[str, Any]) -> list[str]:
    return [f"{method} ({table['name']}, other folds)" for method in table["scores"]]


def mixes_units(parameter: str, values: Sequence[Any]) -> bool:
    """Tell whether the values of `size` mix row counts, shares and 0, and so have no order."""
    if parameter != "size" or any(type(value) not in (int, float) for value in values):
        return False
    return len({(value > 0, is_share(value)) for value in values}) > 1


def with_condition(measure: Measure, tag: str, words: str) -> Measure:
    """Copy a measure, adding `tag` to the names of its files and `words` to its captions."""
    name, title = f"{measure.name} {words}", f"{measure.title} {words}"
    return measure._replace(name=name, title=title, tag=tag)
