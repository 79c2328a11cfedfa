"""Annotations for methods' parameters.

Each carries the JSON Schema of its valid values. It may also carry a function that gives each value
one spelling, so that equal settings share their stored fits.
"""

from typing import Annotated


def is_share(size: float) -> bool:
    """Tell whether a `Size` is a share of the rows. The int 1 is one row, and 1.0 is all rows."""
    return isinstance(size, float) and 0 < size <= 1


def count_of(size: float, rows: int) -> int:
    """Return the number of rows that a `Size` stands for, which is 0 if the method decides."""
    return min(rows, max(1, round(size * rows)) if is_share(size) else int(size))


def _count_or_share(size: float) -> float:
    return size if is_share(size) else int(size)


def _threads_or_one(n_jobs: float | None) -> int:
    return int(n_jobs or 1)


Count = Annotated[int, {"minimum": 1}]
Probability = Annotated[float, {"minimum": 0, "maximum": 1}]
Share = Annotated[float, {"exclusiveMinimum": 0, "exclusiveMaximum": 1}]
# A number of rows, or a share of them. At 0, the method decides.
Size = Annotated[
    float,
    {
        "description": "int >= 0, or float from 0 to 1",
        "minimum": 0,
        "if": {"minimum": 1},
        "then": {"type": "integer"},
    },
    _count_or_share,
]
# A negative number counts back from all cores. A built-in method receives a positive number.
Threads = Annotated[
    int,
    {
        "description": "int up to 1024 other than 0, or None",
        "type": ["integer", "null"],
        "maximum": 1024,
        "not": {"const": 0},
    },
    _threads_or_one,
]
# Two children may replace the two worst members, and the best member must survive that.
Population = Annotated[int, {"minimum": 3}]
# The fittest member's expected number of offspring under linear ranking.
Pressure = Annotated[float, {"minimum": 1, "maximum": 2}]
