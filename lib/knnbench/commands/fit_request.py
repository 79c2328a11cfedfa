"""The way from a labelled file to a tested model, for `knnbench fit` and `knnbench reduce`."""

import logging
import sys
from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from knnbench.commands.data_file import source_of
from knnbench.commands.fitting import as_own_flag
from knnbench.commands.method_choice import (
    NUMBERS,
    chosen_methods,
    doubts,
    kind_by_error,
    kind_by_flags,
    kind_by_values,
)
from knnbench.commands.parameters import given_params
from knnbench.core.errors import Fix, InputError, about
from knnbench.data import limits
from knnbench.data.table import Table
from knnbench.data.tabulate import tabulate, without_copies
from knnbench.data.user_files import ParsedData, read_own
from knnbench.methods.parameter_checks import resolve_params
from knnbench.models.model import Model
from knnbench.models.named import NamedModel
from knnbench.preprocessing.preprocessor import Metric, resolve_metric
from knnbench.run.default_choice import Candidate, choose
from knnbench.run.file_details import with_file_details
from knnbench.run.reduction import for_reduced_file
from knnbench.run.training import Trainer, named
from knnbench.run.validation import Trial, checked_fit, held_out_trial
from knnbench.tasks.common.lookup import find_method, find_task
from knnbench.tasks.common.task import Task

_MOST_NAMED = 5
_log = logging.getLogger(__name__)


class Fitted(NamedTuple):
    model: Model
    candidate: Candidate
    remarks: list[str]  # the estimate, and what else a user needs to know


@dataclass(frozen=True)
class FitRequest:
    arguments: Namespace
    reducing: bool  # whether the model must search rows that can be written to a file
    candidates: list[Candidate]  # the method that was named, or the defaults
    metric: Metric
    data: ParsedData
    table: Table

    @classmethod
    def read(cls, arguments: Namespace, reducing: bool) -> Self:
        """Check the flags, and read the file."""
        if arguments.seed < 0:
            raise InputError("--seed must be 0 or more")
        metric = resolve_metric({k: v for k, v in vars(arguments).items() if v is not None})
        source, paths = source_of(arguments)
        word = arguments.task or kind_by_flags(source["options"], reducing)
        candidates, notes = _candidates(arguments, word, reducing), []
        kind = _task_of(candidates[0]).target_kind
        try:
            data = read_own(kind, source, paths)
            other = None if arguments.task else kind_by_values(data, kind, reducing)
        except InputError as error:
            if arguments.task or not (other := kind_by_error(error)):
                raise
            data = None
        if other:
            # A named method that suits only the first kind stays, and the doubt is reported below.
            candidates = _candidates(arguments, other.task, reducing)
            if _task_of(candidates[0]).target_kind.outputs != kind.outputs:
                kind, data, notes = _task_of(candidates[0]).target_kind, None, [other.note]
        data = data or read_own(kind, source, paths)
        targets = data.options["target"]
        _check_params(candidates, arguments)
        if metric.nominal == "hvdm" and "hvdm" not in kind.features:
            name = candidates[0].method.name
            raise InputError(f"--distance hvdm needs classes, and {name} is for other targets")
        with about(arguments.file):
            if not arguments.task and not kind.parses_cells:
                notes += doubts(data.frame[targets], as_classes=not kind.has_columns)
            table = tabulate(data.frame, kind, data.options)
        if (table.targets == table.targets[0]).all():
            raise InputError("no target varies, so any one row would do")
        is_by_level = (
            _task_of(candidates[0]).name != NUMBERS or not reducing or metric.distance == "cosine"
        )
        if metric.nominal == "overlap" and is_by_level:
            _require_few_levels(table)
        for warning in data.warnings:
            print(f"Warning: {warning.worded(as_own_flag)}", file=sys.stderr)
        for note in notes:
            print(f"Note: {note}", file=sys.stderr)
        data = data._replace(frame=without_copies(data.frame, table, data.options))
        return cls(arguments, reducing, candidates, metric, data, table)

    @property
    def task(self) -> Task:
        return _task_of(self.candidates[0])

    def fitted(self) -> Fitted:
        """Choose among the defaults, make the estimate, and fit on all rows."""
        candidate, rows = self.candidates[0], len(self.table.inputs)
        trainer, trial, remarks = self.trainer(candidate), None, []
        wants_estimate = not self.arguments.no_estimate
        if wants_estimate and not trainer.folds():
            raise InputError(f"{rows} rows are too few for an estimate; add --no-estimate")
        if self._has_a_choice and trainer.folds():
            candidate, trial = choose(self.candidates, self.trainer, self._every_row)
            trainer = trial.trainer
        estimate = trial
        if wants_estimate:
            # The winner of a choice was partly lucky, so the estimate holds other rows out.
            if estimate is None or candidate is not self.candidates[0]:
                _log.info("Estimating on held-out rows")
                trainer.release_points()
                estimate = held_out_trial(replace(trainer, repeat=int(trial is not None)))
                estimate.trainer.release_points()
            remarks += estimate.describe(None if self.reducing else candidate.method.name)
        if trial and estimate:
            remarks = self._describe_choice(candidate, estimate) + remarks
        trial = trial or estimate
        _log.info(f"{'Reducing' if self.reducing else 'Fitting on'} all {rows:,} rows")
        trainer = trial.trainer if trial else trainer
        model = checked_fit(trainer, self._has_a_choice) if trial else trainer.fit_all()
        model = trainer.calibrated(model, hold_out=trial is not None)
        if model.calibration and (lacking := model.calibration.classes - len(np.unique(model.y))):
            remarks.append(f"Warning: {lacking} of the classes have no row in it.")
        return Fitted(model, candidate, remarks)

    def trainer(self, candidate: Candidate) -> Trainer:
        task, params = _task_of(candidate), _resolved(candidate, self.arguments)
        if self.reducing:
            weights = params.get("class_weight") if candidate.method.is_built_in else None
            task = for_reduced_file(task, candidate.method.name, weights)
        method, seed = candidate.method.bound(params), self.arguments.seed
        return Trainer(task, self.table, method, self.metric, seed, thorough=self._has_a_choice)

    def named(self, model: Model, candidate: Candidate) -> NamedModel:
        """Return what the model file holds."""
        kind, targets = self.task.target_kind, self.data.options["target"]
        result = named(model, self.table, kind, targets, candidate.method.name)
        given = {name: getattr(self.arguments, name) for name in ("distance", "scale", "nominal")}
        # These let `knnbench.load` give an estimator that would be fitted in the same way.
        settings = {
            name: each for name, each in given.items() if each not in (None, "euclidean", "overlap")
        }
        result = replace(result, params=candidate.params, settings=settings)
        return with_file_details(result, self.data)

    @property
    def _has_a_choice(self) -> bool:
        first = self.candidates[0]
        may_weight = "class_weight" in first.method.defaults.keys() - first.params.keys()
        has_rivals = len(self.candidates) > 1 or self._every_row is not None
        return self.arguments.method is None and (may_weight or has_rivals)

    @property
    def _every_row(self) -> Candidate | None:
        """The last resort of a reduced file whose size the user has left open."""
        if not self.reducing or self.candidates[0].params.keys() & {"size", "price"}:
            return None
        assert self.task.keeps_every_row
        return Candidate(find_method(self.task.keeps_every_row, self.task.name), {})

    def _describe_choice(self, candidate: Candidate, trial: Trial) -> list[str]:
        given, lines = self.candidates[0].params, []
        if candidate.method.name == self.task.keeps_every_row:
            return ["Every smaller set of rows predicted clearly worse, so all rows are kept."]
        if "size" in candidate.params.keys() - given.keys():
            lines.append("Fewer rows predicted clearly worse. To keep fewer anyway, use `--size`.")
        if "class_weight" in given:
            return lines
        if weights := candidate.params.get("class_weight"):
            heaviest = sorted(weights, key=weights.get, reverse=True)
            listed = _listed([f"{label!r} {weights[label]:g}" for label in heaviest])
            lines.append(f"To keep their recall, some classes were given more weight: {listed}.")
            if not self.task.model:
                lines[-1] += " Their probabilities are raised accordingly."
        if lost := trial.comparison.shortfalls(with_margin=False):
            lines.append(
                "Warning: these classes keep less than half of the recall of 1-NN on every row: "
                f"{_listed(list(map(repr, lost)))}."
            )
        return lines


def _listed(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + f", and {more:,} more" * (more > 0)


def _task_of(candidate: Candidate) -> Task:
    return find_task(candidate.method.task)


def _candidates(arguments: Namespace, task: str, reducing: bool) -> list[Candidate]:
    flags = {name: vars(arguments).get(name) for name in ("size", "price", "max_bytes")}
    params = given_params(arguments) | {k: v for k, v in flags.items() if v is not None}
    return [Candidate(each, params) for each in chosen_methods(arguments, task, params, reducing)]


def _check_params(candidates: list[Candidate], arguments: Namespace) -> None:
    for candidate in candidates:
        if "max_bytes" in candidate.params.keys() - candidate.method.defaults.keys():
            raise InputError(
                f"{candidate.method.name} cannot aim at a number of bytes. `--max-bytes` needs "
                "classes, and a method such as lvq-metric; otherwise use `--size`"
            )
        _resolved(candidate, arguments)


def _resolved(candidate: Candidate, arguments: Namespace) -> dict[str, Any]:
    method, params = candidate
    if arguments.cores is not None and "n_jobs" in method.defaults:
        params = params | {"n_jobs": arguments.cores}
    return resolve_params(method, params)


def _require_few_levels(table: Table) -> None:
    """Each level becomes a column, so an id or free text would fill the memory."""
    if int(table.levels.sum()) * len(table.inputs) > limits.MAX_VALUES:
        raise InputError(
            f"{table.input_names[table.levels.argmax()]!r} has {table.levels.max():,} different "
            "values, and a column for each nominal value would pass the limit of "
            f"{limits.MAX_VALUES:,} cells",
            Fix("To leave it out", "ignore"),
        )
