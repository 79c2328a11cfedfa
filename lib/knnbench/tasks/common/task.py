"""The definition of a task. Each module in `tasks/` creates one, under the name `TASK`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from knnbench.data.targets.kind import TargetKind
from knnbench.methods.costs import CostModel
from knnbench.methods.method import Family
from knnbench.tasks.common.fit import Fit, Record
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.timing import Stopwatch

# Importing these at run time would add them to the cache key of any method that makes an estimator.
if TYPE_CHECKING:
    from knnbench.measures.measure import Measure
    from knnbench.models.classifier import Classifier, Scored
    from knnbench.models.model import Model
    from knnbench.tasks.common.comparison import Comparison

# The name of a function that makes a part of a report, or a tuple of the name and its arguments.
ReportPart = str | tuple[Any, ...]


F = TypeVar("F", bound=Fit)


class Outcome(Protocol):
    """The argument of a task's measures: what was predicted for a fold's test rows."""

    @property
    def y_pred(self) -> np.ndarray: ...


class Outline(NamedTuple):
    """What a task's report shows. Its measures and costs alone give a whole report."""

    measures: Sequence[Measure]  # columns of folds.parquet; the first is the default measure
    costs: Sequence[Measure]  # one or two of `measures`, which the opening plots quality against
    scoring: str  # a sentence of the methods paragraph
    timing: str  # a sentence that says what the task's seconds include
    baselines: Sequence[str] = ()  # the methods that the opening prefers to compare the winner with
    # Further parts, by the title of a new section or of one that every report has.
    sections: Mapping[str, Sequence[ReportPart]] = MappingProxyType({})


@dataclass(frozen=True)
class Task(Generic[F]):
    """A kind of study. F is the type of its fits."""

    name: str
    target_kind: TargetKind
    methods: Family
    job_cost: CostModel  # for a method that states no cost of its own
    takes_class: Callable[[type], bool]  # whether a library's class can be one of its methods

    fit: Callable[[Fold, Callable[..., Any], Stopwatch], F]  # runs a method on a fold
    fit_type: type[F]
    # Runs a method outside a study, and returns a model that can predict any rows.
    train: Callable[[Fold, Callable[..., Any]], Model]
    # Returns the argument of the measures, or None if the classifier could not be trained.
    outcome: Callable[[Fold, F, Scored], Outcome | None]
    # A study chooses among them; the first is the default. One without a function is in `row`.
    measures: Mapping[str, Measure]
    row: Callable[[Fold, F, Scored], Record]  # returns a row of folds.parquet
    columns: Mapping[str, str]  # that row's Arrow types, with `[]` for a list
    report: Outline

    # Builds the model of a fit. None if the task's methods return no prototypes.
    model: Callable[[Fold, F], Model] | None = None
    # Applies a classifier to a fit. None if fits hold their own predictions, and need no score job.
    score: Callable[[Fold, F, Classifier], Scored] | None = None
    named_classifiers: Sequence[str] = ()  # the built-in methods that `score` takes as classifiers
    # Combines the fits of a fold's strata. None if the task does not allow a stratified split.
    unite: Callable[[list[F]], F] | None = None
    # How `knnbench fit` and `knnbench reduce` judge a model. None if they do not serve the task.
    comparison: type[Comparison] | None = None
    # Their methods if none is named. `reduce` tries all of them, and `fit` takes the first that has
    # the given parameters. `reduce` falls back on the method that keeps every row.
    default_methods: Sequence[str] = ()
    keeps_every_row: str | None = None
    # The base of its methods' scikit-learn estimators, as `module:class` in `knnbench.estimators`.
    estimator: str | None = None
    takes_chains: bool = False  # whether its methods' folder has a `common/chain.py`, for `steps`
    # Another task whose methods can also run in this one. That task fits them, and this one's
    # `score` is applied to those fits only. `outcome` and `row` take the fits of both tasks.
    borrows_from: Task | None = None

    @property
    def has_classifiers(self) -> bool:
        """Whether a study chooses the classifiers that score its fits."""
        return bool(self.score) and not self.borrows_from
