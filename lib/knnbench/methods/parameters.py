"""Types for methods' parameters, which carry the JSON Schema that values are checked against."""

from typing import Annotated

Count = Annotated[int, {"minimum": 1}]
Probability = Annotated[float, {"minimum": 0, "maximum": 1}]
Share = Annotated[float, {"exclusiveMinimum": 0, "exclusiveMaximum": 1}]
# Two children may replace the two worst, and the best member has to outlive that.
Population = Annotated[int, {"minimum": 3}]
# The fittest member's expected number of offspring under linear ranking.
Pressure = Annotated[float, {"minimum": 1, "maximum": 2}]
