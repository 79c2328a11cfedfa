"""What is known of a measure: how it is computed, named and shown, and which way is better."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Measure(NamedTuple):
    column: str  # its name in a config and in stored tables
    name: str  # as it reads within a sentence
    title: str
    decimals: int
    lower_is_better: bool = False
    rope: float | None = None  # the largest difference that is of no practical weight
    note: str = ""
    of: Callable[..., Any] | None = None  # of one fold's predictions

    @property
    def slug(self) -> str:
        return self.column.replace("_", "-")


def by_column(*measures: Measure) -> dict[str, Measure]:
    return {measure.column: measure for measure in measures}
