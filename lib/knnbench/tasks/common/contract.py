"""What every method must do, tried on small and awkward data. `knnbench check` runs it."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from knnbench.data.preprocess import Scaling
from knnbench.methods.loading import describe_exception
from knnbench.methods.registry import Method
from knnbench.methods.regression.common import problem as regression
from knnbench.methods.selection.common import problem as selection
from knnbench.neighbours.distance import Points

_ROWS, _QUERIES = 60, 7


class Case(NamedTuple):
    name: str
    inputs: np.ndarray
    outputs: np.ndarray
    levels: tuple[int, ...] = (0, 0, 0)
    manhattan: bool = False


def cases(task: str) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(_ROWS, 3))
    noisy = inputs + rng.normal(scale=0.5, size=inputs.shape)
    outputs = np.digitize(noisy[:, 0], [-0.5, 0.5]) if task == "selection" else noisy[:, :2]
    grid = np.digitize(inputs, [-0.5, 0.5]).astype(float)
    yield Case("ordinary data", inputs, outputs)
    yield Case("nominal inputs and tied distances", grid, outputs, (3, 3, 0))
    yield Case("the Manhattan distance", inputs, outputs, manhattan=True)
    yield Case("one input", inputs[:, :1], outputs, (0,))
    yield Case("repeated rows that disagree", inputs[np.arange(_ROWS) % 9], outputs)
    yield Case("identical rows", np.ones_like(inputs), outputs)
    if task == "selection":
        yield Case("one class", inputs, np.zeros(_ROWS, int))
        yield Case("a class with one row", inputs, np.append(outputs[1:], 3))
        yield Case("a class that is absent", inputs, 2 * outputs)
        tiny = np.array([0, 1, 0])
    else:
        yield Case("one target", inputs, outputs[:, :1])
        yield Case("a constant target", inputs, outputs * [1, 0])
        tiny = outputs
    for rows, name in [(3, "three rows"), (2, "two rows"), (1, "one row")]:
        yield Case(name, inputs[:rows], tiny[:rows])


def breach(method: Method, params: dict[str, Any], case: Case) -> str | None:
    """How the method breaks the contract on this data, if it does. `params` are resolved."""
    scaling = Scaling(case.inputs, np.array(case.levels), "overlap", manhattan=case.manhattan)
    points = Points(scaling.transform(case.inputs), scaling.caps, scaling.weights, case.manhattan)
    known: Any = selection.TrainingSet(points, case.outputs)
    if method.task != "selection":
        known = regression.TrainingSet(points, case.outputs, np.arange(len(case.outputs)))
    queries = scaling.transform(np.roll(case.inputs, 1, axis=1)[:_QUERIES])

    results = []
    for _ in range(3):
        train = copy.deepcopy(known)
        try:
            result = method.bound(params)(train, np.random.default_rng(0))
            if method.task == "selection":
                results.append(selection.checked(result, len(case.outputs)).selected)
            else:
                results.append(regression.predictions(result, known, queries.copy()))
        except Exception as error:
            return describe_exception(error)
        for name, array in _arrays(train).items():
            if not np.array_equal(array, _arrays(known)[name]):
                return f"it changes `train.{name}`; work on a copy"
    if any(not np.array_equal(results[0], other) for other in results):
        return "one seed gives different results; draw every random number from `rng`"
    return None


def _arrays(train: Any) -> dict[str, np.ndarray]:
    return {"y": train.y, "points": np.vstack(train.points[:3]), "X": train.X}
