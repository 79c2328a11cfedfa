"""Small models, fitted as `knnbench fit` does."""

import numpy as np

from knnbench.data.table import Table
from knnbench.methods.parameter_checks import resolve_params
from knnbench.preprocessing.preprocessor import Metric
from knnbench.run.training import Trainer, named
from knnbench.tasks.common.lookup import find_method, find_task


def mixed_table(rows, task="selection", seed=0):
    """Two numeric inputs with ties and gaps, a nominal input, and overlapping classes."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    numbers = (rng.normal(size=(rows, 2)) + y[:, None] * [1.2, -0.5]).round(1) * [1, 100]
    inputs = np.column_stack([numbers, (y + (rng.random(rows) < 0.4)) % 3])
    targets, outputs = y, ["oak", "élm", "=ash"]
    if task.startswith("multi-label"):
        targets = np.column_stack([y == 0, numbers[:, 0] > 1, numbers[:, 1] < -100]).astype(
            np.int32
        )
    elif find_task(task).target_kind.has_columns:
        targets, outputs = np.column_stack([np.sin(numbers[:, 0]), y]), ["height", "age"]
    inputs[rng.random(inputs.shape) < 0.03] = np.nan
    names = {"input_names": ("a", "b c", "soil"), "level_names": ((), (), ("clay", "sand", "7"))}
    return Table(inputs, np.array([0, 0, 3]), targets, np.empty(0), outputs, [], **names)


def trained(name, task="selection", metric=None, rows=60, table=None, **params):
    method, table = find_method(name, task), table or mixed_table(rows, task)
    bound = method.bound(resolve_params(method, params))
    trainer = Trainer(find_task(task), table, bound, metric or Metric(), 0, quick=True)
    targets = table.output_names if table.targets.ndim == 2 else ["tree"]
    return named(
        trainer.calibrated(trainer.fit_all()), table, trainer.task.target_kind, targets, name
    )
