"""Selection and generation: a fit is the rows that were kept or made, and classifiers score it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.splits import Stream
from knnbench.data.targets.classes import Classes, minority_class
from knnbench.measures import classification
from knnbench.measures.classification import ClassPredictions
from knnbench.measures.columns import BALANCE, REDUCTION, SECONDS, TEST_ACCURACY, TRAIN_ACCURACY
from knnbench.measures.measure import by_column
from knnbench.methods.method import Family, is_over_sampler
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import (
    X_MODIFIED_WARNING,
    Prototypes,
    validate_prototypes,
    validate_selection,
)
from knnbench.models.classifier import Classifier, Scored
from knnbench.models.model import Model
from knnbench.models.prototypes import PrototypeSet
from knnbench.models.voting import leave_one_out
from knnbench.preprocessing.encoder import unit_rows
from knnbench.tasks.common.comparison import ClassComparison
from knnbench.tasks.common.fit import Fit, Record, Stored
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.packed import StoredMatrix, unpacked
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.common.training_set import training_set

Store = Callable[[np.ndarray], StoredMatrix]


@dataclass(frozen=True, kw_only=True)
class GeneratedRows(Stored):
    """Either rows of X or, from strata, which each have their own scaling, rows of inputs."""

    X: StoredMatrix | None = None
    inputs: StoredMatrix | None = None
    y: list[Any]  # a class for each row, or a list of zeros and ones for its labels
    with_rows: list[int] | None = None  # kept by the strata in which the method generated none
    projection: list[list[float]] | list[float] | None = None  # see `Model`


@dataclass(frozen=True, kw_only=True)
class SelectionFit(Fit):
    PRODUCT = ("selected_rows", "prototypes")

    selected_rows: list[int] | None  # None if the method generated `prototypes`
    prototypes: GeneratedRows | None = None
    evaluations: float
    convergence: list[list[float]] | None

    @classmethod
    def from_record(cls, record: Record) -> Self:
        generated = record.get("prototypes") and GeneratedRows.from_record(record["prototypes"])
        return super().from_record(record | {"prototypes": generated})

    @property
    def size(self) -> int:
        if self.prototypes:
            return len(self.prototypes.y) + len(self.prototypes.with_rows or [])
        return len(self.selected_rows or [])


def fit(
    fold: Fold, method: Callable[..., Any], watch: Stopwatch, store: Store = np.ndarray.tolist
) -> SelectionFit:
    train, rng = training_set(fold), fold.rng(fold.stream)
    with watch:
        result = method(train, rng)
    if isinstance(result, Prototypes):
        return SelectionFit(
            seconds=watch.seconds,
            selected_rows=None,
            prototypes=_generated(fold, result, store),
            evaluations=0.0,
            convergence=None,
        )
    selected, evaluations, convergence = validate_selection(result, len(fold.train))
    return SelectionFit(
        seconds=watch.seconds,
        selected_rows=np.sort(fold.train[selected]).tolist(),
        evaluations=evaluations,
        convergence=None if convergence is None else np.asarray(convergence).tolist(),
        warning=X_MODIFIED_WARNING if train.X_was_modified else None,
    )


def _generated(fold: Fold, result: Prototypes, store: Store) -> GeneratedRows:
    result = validate_prototypes(result, len(fold.preprocessor.layout.sources), fold.y_train)
    X, y = result
    if result.projection is not None:
        if "strata" in fold.data.split:
            raise InputError(
                "a method with a projection cannot run in strata, because each stratum would "
                "learn a space of its own; use a split of the kind `classic`"
            )
        return GeneratedRows(X=store(X), y=y.tolist(), projection=result.projection.tolist())
    X = unit_rows(X) if fold.data.metric.distance == "cosine" else X
    if "strata" in fold.data.split:
        return GeneratedRows(inputs=store(fold.preprocessor.inverse_transform(X)), y=y.tolist())
    return GeneratedRows(X=store(X), y=y.tolist())


def unite(strata: list[SelectionFit]) -> SelectionFit:
    """Return the fit of a fold, from those of the strata that it trains on."""
    curves = [stratum.convergence for stratum in strata]
    rows = sorted(row for stratum in strata for row in stratum.selected_rows or [])
    united = SelectionFit(
        seconds=sum(stratum.seconds for stratum in strata),
        selected_rows=rows,
        evaluations=sum(stratum.evaluations for stratum in strata),
        convergence=None if None in curves else np.mean(np.array(curves), axis=0).tolist(),
        warning=next((stratum.warning for stratum in strata if stratum.warning), None),
    )
    if not (parts := [stratum.prototypes for stratum in strata if stratum.prototypes]):
        return united
    generated = GeneratedRows(
        inputs=[row for part in parts for row in unpacked(part.inputs or []).tolist()],
        y=[label for part in parts for label in part.y],
        with_rows=rows,
    )
    return replace(united, selected_rows=None, prototypes=generated)


def model(fold: Fold, fit: SelectionFit) -> Model:
    preprocessor, table, generated = fold.preprocessor, fold.data.table, fit.prototypes
    if generated is None:
        return Model(preprocessor, fold.prototypes(fit.selected_rows or []))
    if generated.inputs is None:
        X = unpacked(generated.X or [])
    else:
        inputs = np.vstack([unpacked(generated.inputs), table.inputs[generated.with_rows or []]])
        X = preprocessor.transform_to_matrix(inputs)
    projection = None if generated.projection is None else np.array(generated.projection)
    return Model(preprocessor, PrototypeSet(X, prototype_targets(fold, fit)), projection=projection)


def train_model(fold: Fold, method: Callable[..., Any]) -> Model:
    fitted = fit(fold, method, Stopwatch())
    if fitted.warning:
        warnings.warn(f"The method {fitted.warning}", stacklevel=2)
    return model(fold, fitted)


def prototype_targets(fold: Fold, fit: SelectionFit) -> np.ndarray:
    """Return each prototype's class or labels, without the preprocessor, which is slow to fit."""
    targets, generated = fold.data.table.targets, fit.prototypes
    if generated is None:
        return targets[fit.selected_rows or []]
    return np.concatenate([generated.y, targets[generated.with_rows or []]], dtype=targets.dtype)


def score(fold: Fold, fit: SelectionFit, classifier: Classifier) -> Scored:
    fitted, rng = model(fold, fit), fold.rng(Stream.CLASSIFIER)
    scored = classifier.score(fitted, fold.queries, fold.data.table.output_names, rng)
    if classifier.leave_one_out and (k := classifier.k):
        if fitted.rows is None:  # no training row is a prototype, so there is none to leave out
            predicted = replace(fitted, k=k).predict_coordinates(fold.points.values)
        else:
            predicted = leave_one_out(fold.points, fold.y_train, fold.mask_of(fitted.rows), k)
        scored["train_hits"] = np.array(np.count_nonzero(predicted == fold.y_train))
    return scored


def outcome(fold: Fold, fit: SelectionFit, scored: Scored) -> ClassPredictions | None:
    if "predicted" not in scored:
        return None
    table = fold.data.table
    return ClassPredictions(
        fold.y_test, scored["predicted"], len(table.output_names), scored.get("support"),
        bool(scored.get("is_probability")), minority_class(table),
    )  # fmt: skip


def row(fold: Fold, fit: SelectionFit, scored: Scored) -> Record:
    rows, classified = len(fold.train), outcome(fold, fit, scored)
    accuracy, balanced, kappa = (
        measure(classified) if classified else np.nan
        for measure in (
            classification.accuracy,
            classification.balanced_accuracy,
            classification.kappa,
        )
    )
    reduction = 100 * (rows - fit.size) / rows
    dropped = np.setdiff1d(fold.y_train, prototype_targets(fold, fit))
    return fit.to_record() | {
        "reduction": reduction,
        "train_accuracy": 100 * float(scored.get("train_hits", np.nan)) / rows,
        "test_accuracy": accuracy,
        "balanced_accuracy": balanced,
        "kappa": kappa,
        "balance": 0.5 * accuracy + 0.5 * reduction,
        "class_test_rows": classified and classified.true_counts.tolist(),
        "class_hits": classified and classified.true_positives.tolist(),
        "dropped_classes": [fold.data.table.output_names[label] for label in dropped],
    }


def _is_under_sampler(estimator: type) -> bool:
    return hasattr(estimator, "fit_resample") and not is_over_sampler(estimator)


TASK = Task(
    name="selection",
    target_kind=Classes(),
    methods=Family(("selection", "generation"), "select"),
    job_cost=costs.search,
    estimator="samplers:Selector",
    takes_class=_is_under_sampler,
    takes_chains=True,
    fit=fit,
    fit_type=SelectionFit,
    train=train_model,
    unite=unite,
    model=model,
    score=score,
    outcome=outcome,
    measures=classification.MEASURES | by_column(BALANCE),
    row=row,
    comparison=ClassComparison,
    default_methods=("swap-lvq", "swap"),
    keeps_every_row="1nn",
    columns={
        "seconds": "float64",
        "reduction": "float64",
        "train_accuracy": "float64",
        "test_accuracy": "float64",
        "balanced_accuracy": "float64",
        "kappa": "float64",
        "balance": "float64",
        "evaluations": "float64",
        "train_rows": "int64",
        "test_rows": "int64",
        "selected_rows": "int32[]",
        "convergence": "float64[][]",
        "class_test_rows": "int64[]",
        "class_hits": "int64[]",
        "dropped_classes": "string[]",
    },
    report=Outline(
        measures=(
            *(TEST_ACCURACY, REDUCTION, BALANCE, TRAIN_ACCURACY),
            *(classification.MEASURES[name] for name in ("balanced_accuracy", "kappa")),
            SECONDS,
        ),
        costs=[REDUCTION],
        scoring="Each selected subset was scored on the test rows by {classifier}. Reduction is "
        "the share of training rows removed.",
        timing="Times cover the selection in one fold, including its neighbour index but not "
        "compilation. The time of a stratified fold is the sum over its strata.",
        baselines=["1nn"],
        sections={
            "Tests": [("further_tests", BALANCE)],
            "By class": ["dropped_classes", "recall_by_class"],
            "Stratification": ["stratification"],
            "Time": ["convergence"],
        },
    ),
)
