"""Predicting a file of new rows: the columns that are added to it, and what is said about it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from knnbench.core.errors import InputError, Message
from knnbench.data.new_rows.request import Block, Request
from knnbench.data.readers.label_cells import as_lists
from knnbench.data.readers.numbers import Notation
from knnbench.data.roles import plain
from knnbench.data.table import NEW_LEVEL
from knnbench.models.named import NamedModel

_MOST_NAMED = 5


@dataclass
class Prediction:
    """Adds a model's columns to blocks of rows, and counts their gaps and new levels."""

    named: NamedModel
    probabilities: bool = False
    distance: bool = False
    neighbours: int = 0  # how many of the nearest prototypes or rows to name
    is_typed: bool = False  # whether the output has types, as all formats but CSV do
    rows: int = 0
    empty_rows: int = 0  # in which every input is a gap
    renamed: dict[str, str] = field(default_factory=dict)  # added columns whose names were taken

    def __post_init__(self) -> None:
        model, method = self.named.model, self.named.method
        if self.probabilities and not model.has_probabilities:
            reason = ", since it predicts numbers" * (
                self.named.classes is None and not self.named.labels
            )
            raise InputError(f"this model of {method} gives no probabilities{reason}")
        has_neighbours = bool(model.training or model.prototypes)
        if (self.distance or self.neighbours) and not has_neighbours:
            raise InputError(f"this model of {method} has no nearest prototype or row to report")
        self.distance |= has_neighbours and (self.probabilities or self.neighbours > 0)
        self._is_nominal = np.array([bool(levels) for levels in self.named.level_names])
        self._gaps, self._new_levels = np.zeros((2, len(self._is_nominal)), int)

    def request(self, options: Mapping[str, Any]) -> Request:
        """Describe to the readers what the model needs. `options` are the user's settings."""
        named = self.named
        return Request(
            named.input_names,
            named.level_names,
            named.target_names,
            named.columns or (*named.input_names, *named.target_names),
            tuple(options["missing"]) if "missing" in options else named.missing,
            Notation(*named.notation) if named.notation else None,
            {**options, "label_separator": named.label_separator},
            len(named.model.preprocessor.layout.sources)
            + len(named.output_names)
            + 3 * self.neighbours,
            typed_inputs=self.is_typed,
        )

    def tables(self, blocks: Iterable[Block]) -> Iterator[pa.Table]:
        for table, inputs in blocks:
            self.rows += len(inputs)
            self.empty_rows += int(np.isnan(inputs).all(axis=1).sum())
            self._gaps += np.isnan(inputs).sum(axis=0)
            self._new_levels += (inputs == NEW_LEVEL).sum(axis=0) * self._is_nominal
            added = list(self._columns(inputs, self._labels(table)))
            names = self._free_names([name for name, _ in added], table.column_names)
            columns = [*table.columns, *(pa.array(values) for _, values in added)]
            yield pa.table(columns, [*table.column_names, *names], metadata=table.schema.metadata)

    def notes(self) -> Iterator[Message]:
        """Say what the user should know, once all rows have been predicted."""
        if self._gaps.any():
            yield Message(
                f"{self._counted(self._gaps, 'gap', 'gaps')}. A gap is filled with the mean of the "
                "training rows, or with their most common level."
            )
        if self.empty_rows:
            share = f"{self.empty_rows:,} of the {self.rows:,} rows"
            yield Message(f"In {share}, every input is a gap, so the prediction means little.")
        if self._new_levels.any():
            as_gaps = self.named.model.preprocessor.encoder.has_level_values.any()
            rule = "counts as a gap" if as_gaps else "is equally far from all known levels"
            counted = self._counted(
                self._new_levels, "value with a new level", "values with new levels"
            )
            yield Message(f"{counted}. A level that the training rows do not have {rule}.")
        if self.renamed:
            name, free = next(iter(self.renamed.items()))
            more = f", as are {len(self.renamed) - 1} more" * (len(self.renamed) > 1)
            yield Message(
                f"The file has a column {name!r}, so the new one is called {free!r}{more}."
            )

    def _counted(self, counts: np.ndarray, one: str, several: str) -> str:
        most = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        listed = [f"{counts[n]:,} in {self.named.input_names[n]!r}" for n in most[:_MOST_NAMED]]
        more = ", ..." * (len(most) > _MOST_NAMED)
        total, what = counts.sum(), one if counts.sum() == 1 else several
        return f"The inputs have {total:,} {what} ({', '.join(listed)}{more})"

    def _columns(self, inputs: np.ndarray, labels: pa.Array | None) -> Iterator[tuple[str, Any]]:
        named, model = self.named, self.named.model
        predicted = model.predict(inputs)
        yield from self._targets("predicted", predicted, labels)
        if named.labels and not named.label_separator:
            yield from _by_output("predicted", named.labels, predicted.astype(np.int64))
        if self.probabilities:
            order = slice(None) if named.labels else named.class_order
            probabilities = model.predict_proba(inputs)[:, order]
            yield from _by_output("probability", named.output_names, probabilities)
        if not self.distance:
            return
        nearest = model.nearest(inputs, max(self.neighbours, 1))
        yield "distance", nearest.distances[:, 0]
        what = "row" if model.training or not model.is_generated else "prototype"
        target = "labels" if named.labels else "target" if labels is None else "class"
        for rank in range(min(self.neighbours, nearest.rows.shape[1])):
            name = f"nearest_{rank + 1}"
            yield f"{name}_{what}", nearest.rows[:, rank].astype(np.int64) + 1
            yield from self._targets(f"{name}_{target}", nearest.y[:, rank], labels)
            yield f"{name}_distance", nearest.distances[:, rank]

    def _targets(self, name: str, y: np.ndarray, labels: pa.Array | None) -> list[tuple[str, Any]]:
        if labels is not None:
            return [(name, labels.take(y))]
        if self.named.labels:
            return [(name, as_lists(y, self.named.labels, self.named.label_separator or ";"))]
        targets = self.named.target_names
        return [(name, y.ravel())] if len(targets) == 1 else _by_output(name, targets, y)

    def _labels(self, table: pa.Table) -> pa.Array | None:
        """Return the classes, in the type of any target column of the file so that they compare."""
        if self.named.classes is None:
            return None
        text = pa.array(names := self.named.class_names, pa.string())
        if not self.is_typed:
            return text
        target = plain(self.named.target_names[0])
        for kind in (each.type for each in table.schema if plain(each.name) == target):
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                labels = text.cast(kind.value_type if pa.types.is_dictionary(kind) else kind)
                # A type must change no more than the spelling of True or 1.0: 007 stays text.
                pairs = zip(labels.cast(pa.string()).to_pylist(), names, strict=True)
                is_same = all(new in (old, old.lower().removesuffix(".0")) for new, old in pairs)
                if is_same and len(labels.unique()) == len(names):
                    return labels
        return pa.array(self.named.classes) if self.named.classes.dtype.kind in "biuf" else text

    def _free_names(self, wanted: list[str], existing: list[str]) -> list[str]:
        """Number the names that the file already has, as in `predicted_2`."""
        taken, own, names = set(map(plain, existing)), set(wanted), []
        for name in wanted:
            free = name
            if plain(name) in taken:
                numbered = (f"{name}_{number}" for number in count(2))
                free = next(
                    each for each in numbered if plain(each) not in taken and each not in own
                )
                own.add(self.renamed.setdefault(name, free))
            names.append(free)
        return names


def _by_output(prefix: str, names: Sequence[str], values: np.ndarray) -> list[tuple[str, Any]]:
    return [(f"{prefix}_{name}", column) for name, column in zip(names, values.T, strict=True)]
