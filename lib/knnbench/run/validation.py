"""Testing a method on held-out rows, and checking its fit to all rows against those tests."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knnbench.models.model import Model
from knnbench.run.training import MOST_HELD_OUT, Trainer
from knnbench.tasks.common.comparison import Comparison
from knnbench.tasks.common.fold import Fold

MOST_FITS = 3
MUCH_WORSE = 2  # in multiples of a comparison's tolerance
SIZE_FACTOR = 2.5  # sizes that differ by more are very different
_log = logging.getLogger(__name__)


class Trial(NamedTuple):
    """A trainer, and its held-out predictions beside those of the model of every row."""

    trainer: Trainer
    comparison: Comparison

    def describe(self, method: str | None) -> list[str]:
        folds, rows = len(self.trainer.folds()), f"{len(self.comparison.rows):,}"
        how = f"{folds}-fold cross-validation of {rows}" if folds > 1 else f"{rows} held-out"
        return self.comparison.describe(how, method)


def held_out_trial(trainer: Trainer, earlier: Trial | None = None) -> Trial:
    """Test a trainer. An `earlier` trial on the same folds saves testing the reference again."""
    assert trainer.task.comparison
    folds = trainer.folds()
    predicted = [model.predict_coordinates(fold.queries) for fold, model in trainer.held_out()]
    if earlier:
        reference = [earlier.comparison.reference]
    else:
        of_every_row = trainer.task.comparison.model_of_every_row
        reference = [of_every_row(fold).predict_coordinates(fold.queries) for fold in folds]
    return Trial(trainer, _compare(trainer, folds, [f.test for f in folds], predicted, reference))


def checked_fit(trainer: Trainer, with_margin: bool) -> Model:
    """Fit on all rows, and again if that is much worse on its own rows than the held-out fits.

    A random search sometimes fails, and the estimate would then describe a better model. A
    model of a very different size is not the one that was tested either.

    `with_margin` is for the recall of each class, as in `Comparison.shortfalls`.
    """
    folds, models = zip(*trainer.held_out(), strict=True)
    inputs = trainer.table.inputs
    step = -(-sum(len(fold.train) for fold in folds) // min(len(inputs), MOST_HELD_OUT))
    rows = [fold.train[::step] for fold in folds]
    reference = [model.predict(inputs[own]) for model, own in zip(models, rows, strict=True)]
    usual_size, fits = np.median(list(map(_size, models))), []
    for attempt in range(MOST_FITS):
        if attempt:
            _log.info("That fit is much worse than the tested ones, or unlike them; fitting again")
        model = trainer.fit_all(attempt)
        predicted = [model.predict(inputs[np.concatenate(rows)])]
        comparison = _compare(trainer, folds, rows, predicted, reference)
        shortfall = sum(comparison.shortfalls(with_margin).values())
        is_unlike = not 1 / SIZE_FACTOR <= _size(model) / usual_size <= SIZE_FACTOR
        faults = comparison.is_clearly_behind(MUCH_WORSE), is_unlike, shortfall
        if not any(faults):
            return model
        fits.append(((*faults, -comparison.gain[0]), model))
    return min(fits, key=lambda fit: fit[0])[1]


def _size(model: Model) -> int:
    return len(model.y) if model.prototypes else 1


def _compare(
    trainer: Trainer,
    folds: Sequence[Fold],
    rows: list[np.ndarray],
    predicted: list[np.ndarray],
    reference: list[np.ndarray],
) -> Comparison:
    kind = trainer.task.comparison
    assert kind
    constant = [
        np.repeat([kind.constant_prediction(fold.y_train)], len(own), axis=0)
        for fold, own in zip(folds, rows, strict=True)
    ]
    numbers = [np.full(len(own), number) for number, own in enumerate(rows)]
    return kind(
        trainer.table, *map(np.concatenate, (rows, numbers, predicted, reference, constant))
    )
