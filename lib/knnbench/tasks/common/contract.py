"""What every method must do, tried on small and awkward data. `knnbench check` runs it."""

import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from knnbench.data.splits import Stream
from knnbench.data.table import Table
from knnbench.methods.loading import describe_exception
from knnbench.methods.method import Method
from knnbench.methods.selection.common.interface import X_MODIFIED_WARNING
from knnbench.preprocessing.preprocessor import Metric
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.timing import Stopwatch

_ROWS, _QUERIES, _CLASSES = 60, 7, 5
_NAMES_A_CLASS = re.compile("class|label|constant|positive|minority")


class Case(NamedTuple):
    name: str
    inputs: np.ndarray
    outputs: np.ndarray
    levels: tuple[int, ...] = (0, 0, 0)
    distance: str = "euclidean"


def cases(task: str) -> Iterator[Case]:
    kind = find_task(task).target_kind
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(_ROWS, 3))
    noisy = inputs + rng.normal(scale=0.5, size=inputs.shape)
    outputs = kind.example(noisy[:, :2])
    grid = np.digitize(inputs, [-0.5, 0.5]).astype(float)
    yield Case("ordinary data", inputs, outputs)
    yield Case("nominal inputs and tied distances", grid, outputs, (3, 3, 0))
    yield Case("the Manhattan distance", inputs, outputs, distance="manhattan")
    yield Case("one input", inputs[:, :1], outputs, (0,))
    yield Case("repeated rows that disagree", inputs[np.arange(_ROWS) % 9], outputs)
    yield Case("identical rows", np.ones_like(inputs), outputs)
    for name, awkward in kind.awkward_examples(outputs).items():
        yield Case(name, inputs, awkward)
    tiny = kind.example(np.array([[-1.0, 0.3], [0.2, -0.4], [-0.8, 1.1]]))
    for rows, name in [(3, "three rows"), (2, "two rows"), (1, "one row")]:
        yield Case(name, inputs[:rows], tiny[:rows])


def breach(method: Method, params: dict[str, Any], case: Case) -> str | None:
    """Return how the method breaks the contract on this case, or None if it keeps it."""
    task, results = find_task(method.task), []
    given: list[tuple[Any, Any]] = []  # each training set, and a copy from before the call

    def watched(train: Any, rng: np.random.Generator) -> Any:
        given.append((train, copy.deepcopy(train)))
        return method.bound(params)(train, rng)

    for _ in range(3):
        try:
            fit = task.fit(_fold_of(case, _class_names(params)), watched, Stopwatch())
        except (Exception, SystemExit) as error:
            return describe_exception(error)
        results.append(repr([fit.product, getattr(fit, "support", None)]))
        after, before = map(_arrays, given[-1])
        for name in after:
            if not np.array_equal(after[name], before[name]):
                moves_rows = fit.warning == X_MODIFIED_WARNING
                hint = ", and to move rows return `toolkit.Prototypes`" * moves_rows
                return f"it changes `train.{name}`; work on a copy{hint}"
    if any(other != results[0] for other in results):
        return "one seed gives different results; draw every random number from `rng`"
    return None


def _class_names(params: dict[str, Any]) -> list[str]:
    """Name the classes after whatever the parameters may mean as one, and number the others."""
    collections = [value for value in params.values() if isinstance(value, list | tuple | dict)]
    items = [item for each in collections for item in each if isinstance(item, str | int)]
    items += [
        value
        for name, value in params.items()
        if isinstance(value, str) or (isinstance(value, int) and _NAMES_A_CLASS.search(name))
    ]
    named = list(dict.fromkeys(map(str, items)))
    digits = list(map(str, range(_CLASSES)))
    if set(named) <= set(digits):
        return digits
    return (named + [each for each in digits if each not in named])[: max(_CLASSES, len(named))]


def _fold_of(case: Case, class_names: list[str]) -> Fold:
    """Return a fold that trains on the case's rows, and tests on a few rows derived from them."""
    inputs = np.vstack([case.inputs, np.roll(case.inputs, 1, axis=1)[:_QUERIES]])
    outputs = np.concatenate([case.outputs, case.outputs[:_QUERIES]])
    table = Table(inputs, np.array(case.levels), outputs, np.empty(0), class_names, [])
    train, test = np.split(np.arange(len(inputs)), [len(case.inputs)])
    data = Partition(table, np.empty(0), {"seed": 0}, 0, Metric(case.distance))
    return Fold(data, 0, train, test, Stream.FOLD_METHOD)


def _arrays(train: Any) -> dict[str, np.ndarray]:
    return {"y": train.y, "points": np.vstack(train.points[:3]), "X": train.X}
