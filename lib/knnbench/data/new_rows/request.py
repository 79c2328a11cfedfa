"""What a model needs from a file of new rows, and how columns without names are matched to it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.matching import NotANumber, inputs_of
from knnbench.data.readers.grid import BLOCK_CELLS, FIGURE, clean_name, numbered_names
from knnbench.data.readers.numbers import PLAIN, Notation, gap_marks
from knnbench.data.roles import plain

NUMBERED = re.compile(r"c[0-9]{1,6}")  # how the readers name a column that has no name
_MOST_BLOCK_ROWS = 2**14


class Block(NamedTuple):
    table: pa.Table  # the file's own columns
    inputs: np.ndarray  # [row, input]


@dataclass(frozen=True)
class Request:
    """A model's inputs, what is known of its training file, and the user's settings."""

    input_names: tuple[str, ...]
    level_names: tuple[tuple[str, ...], ...]
    target_names: tuple[str, ...]
    columns: tuple[str, ...]  # all those of the training file, in order
    missing: tuple[str, ...] | None
    notation: Notation | None
    options: Mapping[str, Any]
    values_per_row: int  # how many numbers predicting holds in memory for each row
    typed_inputs: bool  # whether a numeric input that is text in the file is returned as numbers
    notes: list[Message] = field(default_factory=list)  # the readers append to these

    def block_rows(self, width: int) -> int:
        return max(1, min(BLOCK_CELLS // max(width, self.values_per_row), _MOST_BLOCK_ROWS))

    def inputs(self, frame: pd.DataFrame, notation: Notation = PLAIN) -> np.ndarray:
        try:
            return inputs_of(frame, self.input_names, self.level_names, self.missing, notation)
        except NotANumber as error:
            raise InputError(
                *error.args,
                Fix("If it marks a gap", "missing"),
                Fix("If it has a mark for thousands", "decimal"),
            ) from None

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the training file's columns had no names."""
        return all(map(NUMBERED.fullmatch, self.input_names))

    @cached_property
    def layouts(self) -> dict[int, list[str]]:
        """The columns that a file without names may have, by their count."""
        columns = list(self.columns)
        if self.is_numbered:  # the readers leave out an empty column, but it has a position
            numbers = [int(name[1:]) for name in columns if NUMBERED.fullmatch(name)]
            first = min(1, *numbers)
            others = [name for name in columns if not NUMBERED.fullmatch(name)]
            columns = [*numbered_names(max(numbers) + 1 - first, first), *others]
        without_targets = [name for name in columns if name not in self.target_names]
        return {len(names): names for names in (list(self.input_names), without_targets, columns)}

    def names_by_position(self, count: int) -> list[str]:
        """Return the names of a file's columns, given only how many there are."""
        if count not in self.layouts:
            raise InputError(
                f"its {count:,} columns must be matched by position, but the model needs "
                f"{' or '.join(f'{each:,}' for each in sorted(self.layouts))}: its inputs, or the "
                "columns of its training file with or without the target"
            )
        if not self.is_numbered:
            self.notes.append(Message("The columns have no names, and were matched by position."))
        return self.layouts[count]

    def names_for(self, header: Sequence[str]) -> list[str]:
        """Return the names under which to match the columns of a file that has a header.

        They are the file's own, unless the model knows its inputs only by their positions.
        """
        names = list(map(clean_name, header))
        if not self.is_numbered or _names_any(names, self.input_names):
            return names
        places = [n for n, name in enumerate(names) if name not in ("", "__index_level_0__")]
        # Targets may come first. Elsewhere a column called y could be an input, as in x, y, z.
        targets = set(map(plain, self.target_names))
        while len(places) > len(self.input_names) and plain(names[places[0]]) in targets:
            del places[0]
        note = "The model's inputs have no names, so the named columns were matched by position."
        inputs = set(self.input_names)
        for place, name in zip(places, self.names_by_position(len(places)), strict=True):
            if name not in inputs:
                note += f" The column {names[place]!r} was not taken for an input."
            names[place] = name
        self.notes.append(Message(note))
        return names

    def is_header(self, first_row: Sequence[str]) -> bool:
        """Tell whether a first row that does not name all the inputs is a header all the same.

        It is one if it names any column, or if none of its values is a number or a known level.
        """
        if "header" in self.options:
            return bool(self.options["header"])
        gaps = {*gap_marks(None), *map(plain, self.missing or ())}
        cells = [cell for cell in map(plain, map(clean_name, first_row)) if cell not in gaps]
        levels = {plain(level) for levels in self.level_names for level in levels}
        words = [cell for cell in cells if not FIGURE.fullmatch(cell) and cell not in levels]
        if _names_any(words, [*self.input_names, *self.target_names]):
            return True
        if len(cells) > 2 and cells == list(map(str, range(len(cells)))):  # pandas' default header
            raise InputError(
                "its first row counts up from 0, so it could be a header or data",
                Fix("If it is a header", "header", "true"),
                Fix("If it is data", "header", "false"),
            )
        return 0 < len(words) == len(cells)


def _names_any(names: Collection[str], wanted: Collection[str]) -> bool:
    return not set(map(plain, names)).isdisjoint(map(plain, wanted))
