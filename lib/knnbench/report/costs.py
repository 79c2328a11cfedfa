"""How a report writes the costs that a task names in its outline."""

import math
from collections.abc import Collection
from typing import NamedTuple

from knnbench.measures.cost import PREDICT_SECONDS
from knnbench.measures.measure import Measure
from knnbench.report.wording import decimals_for, number


class Cost(NamedTuple):
    slug: str  # its name in the names of exported files
    title: str
    units: dict[str, float]  # the size of each unit, in increasing order
    phrase: str  # says what a method costs, after its name
    is_remainder: bool = False  # whether the cost is 100 % minus the stored value

    def unit(self, value: float) -> tuple[str, float]:
        """Return the largest unit that is no larger than the value, or else the smallest."""
        smallest, *larger = self.units.items()
        return [smallest, *(each for each in larger if each[1] <= value)][-1]

    def text(self, value: float) -> str:
        unit, size = ("", 1) if math.isnan(value) else self.unit(value)
        decimals = min(decimals_for(value / size, 2), 3) if value else 0
        while unit == "%" and value < 100 <= round(value, decimals):
            decimals += 1
        return f"{number(value / size, decimals)}\N{NO-BREAK SPACE}{unit}".strip()


_TIMES = {"ms": 1e-3, "s": 1.0}
_BYTES = {"B": 1.0, "kB": 1e3, "MB": 1e6, "GB": 1e9}
_COSTS = {
    "reduction": Cost("reduction", "Rows kept", {"%": 1}, "keeps {} of the rows", True),
    "seconds": Cost("time", "CPU time", _TIMES, "takes {} per fold"),
    "model_bytes": Cost("model-size", "Model size", _BYTES, "has a model of {}"),
    "predict_seconds": Cost("prediction-time", "Prediction time", _TIMES, "predicts a fold in {}"),
}


def cost_of(measure: Measure, others: Collection[Measure] = ()) -> Cost:
    if measure.column == "seconds" and PREDICT_SECONDS in others:
        return _COSTS["seconds"]._replace(title="Fit time")
    plain = Cost(measure.slug, measure.title, {measure.unit: 1}, f"has a {measure.name} of {{}}")
    return _COSTS.get(measure.column, plain)
