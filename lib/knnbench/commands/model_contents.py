"""What the file of `knnbench fit` will hold: whether it can be saved, its size, and its rows."""

import logging
from dataclasses import replace

import numpy as np

from knnbench.commands.fit_request import FitRequest, Fitted
from knnbench.core.errors import InputError
from knnbench.data.table import Table
from knnbench.models.model import Model, points_in
from knnbench.models.prototypes import PrototypeSet
from knnbench.store.model_file import CannotBeSaved, model_file_bytes

_TRIAL_ROWS = 30
_MOST_ATTEMPTS = 3
_log = logging.getLogger(__name__)


def require_saveable(request: FitRequest) -> None:
    """Refuse a method that cannot be saved, by trying it on a few rows. Prototypes always can."""
    candidate, table = request.candidates[0], request.table
    if request.task.model or request.arguments.method is None:
        return
    refusal = InputError(
        f"a model of {candidate.method.name} cannot be saved, since it needs code to predict and a "
        "model file holds only arrays. The nearest-neighbour methods can be, and your own `select`"
    )
    if not candidate.method.is_built_in:
        raise refusal
    rows = np.random.default_rng(0).permutation(len(table.inputs))[:_TRIAL_ROWS]
    few = table._replace(inputs=table.inputs[rows], targets=table.targets[rows])
    try:
        model = replace(request, table=few).trainer(candidate).fit_all()
        model_file_bytes(request.named(model, candidate))
    except CannotBeSaved:
        raise refusal from None
    except InputError:
        return  # the method needs more rows, or else the real fit will say what is wrong


def fitted_within(request: FitRequest, limit: int) -> Fitted:
    """Fit a model whose file has at most `limit` bytes. The method gets what the rest leaves."""
    candidate = request.candidates[0]
    trainer, one = request.trainer(candidate), np.zeros((1, 1))
    empty = Model(
        trainer.all_rows.preprocessor, PrototypeSet(one, np.zeros(1, int)), projection=one
    )
    budget = limit - (overhead := model_file_bytes(request.named(empty, candidate)))
    problem = (
        f"no model fits in {limit:,} bytes, of which the names and the preprocessing take "
        f"{overhead:,}"
    )
    for _ in range(_MOST_ATTEMPTS):
        if budget < 1:
            break
        try:
            fitted = replace(request, candidates=[candidate.changed(max_bytes=budget)]).fitted()
        except InputError as error:
            if "max_bytes" not in str(error):
                raise
            raise InputError(f"{problem}: ", *error.args) from None
        if (excess := model_file_bytes(request.named(fitted.model, fitted.candidate)) - limit) <= 0:
            return fitted
        _log.info(f"The file would be {excess:,} bytes too large; fitting a smaller model")
        budget -= 2 * excess + budget // 100
    raise InputError(f"{problem}; raise `--max-bytes`")


def describe_contents(model: Model, table: Table) -> str:
    """Say whether training rows can be read from the model's file."""
    if model.prototypes is None:
        if model.training or any(points_in(model.predictor)):
            return "The file holds the training rows, so treat it as you treat the data."
        return "The file holds no training rows."
    if not model.is_generated:
        return f"The file holds {len(model.y):,} training rows, so treat it as you treat the data."
    nearest = model.nearest(table.inputs, 1)
    is_same = nearest.distances <= 1e-9 * np.median(nearest.distances)
    generated = f"The file holds {len(model.y):,} generated prototypes"
    if copies := len(np.unique(nearest.rows[is_same])):
        return f"{generated}, of which {copies:,} coincide with training rows."
    return f"{generated}, and no training rows."
