"""The description of a measure: how it is computed and shown, and which direction is better."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Measure(NamedTuple):
    column: str  # its name in a config and in stored tables
    name: str  # its name within a sentence
    title: str  # its name as a heading
    decimals: int
    lower_is_better: bool = False
    rope: float | None = None  # the half-width of the region of practical equivalence
    note: str = ""  # a sentence for captions
    unit: str = ""  # follows a value within a sentence
    score_func: Callable[..., Any] | None = None  # computes it from one fold's predictions
    tag: str = ""  # tells apart the files of one measure under different conditions
    # What it needs from a classifier besides the predicted classes: "scores", "size" or "speed".
    needs: str | None = None
    # Given one fold's predictions, names what the method would need for the measure to be defined.
    lacking: Callable[..., str | None] | None = None
    is_fraction: bool = False  # whether it is at most 1, although a paper may give it in per cent

    @property
    def slug(self) -> str:
        """The measure's name in the names of exported files."""
        return f"{self.column}-{self.tag}".strip("-").replace("_", "-")


def by_column(*measures: Measure) -> dict[str, Measure]:
    return {measure.column: measure for measure in measures}
