"""Comparing a model's predictions with those of a reference, outside any study.

`knnbench fit` and `knnbench reduce` choose their defaults, and word their estimates, through the
subclass that a task names.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from knnbench.data.table import Table
from knnbench.measures.multi_label import f1
from knnbench.measures.relative_error import rrmse
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression_selection.common.reduced_knn import fit_reduced_knn
from knnbench.models.model import Model
from knnbench.models.prototypes import PrototypeSet
from knnbench.tasks.common.fold import Fold

Z_95, Z_ONE_SIDED_95 = 1.96, 1.645
# The model that is written is another fit than those that were tested, and its own score differs
# from theirs by chance. A margin of error therefore allows for twice the variance of sampling.
VARIANCE_FACTOR = 2
RESAMPLES = 200
# The reference recognises a class if it is right on this share of its rows, and on so many rows.
LEAST_RECALL, LEAST_HITS = 0.1, 3
RECALL_MARGIN = 1.25  # in standard deviations of a count of hits
MOST_RECALL_NEEDED = 2 / 3


@dataclass(frozen=True)
class Comparison(ABC):
    """What a model and a reference predicted for the same rows."""

    TOLERANCE: ClassVar[float]  # a smaller loss of score does not matter

    table: Table
    rows: np.ndarray  # their numbers in the table
    folds: np.ndarray  # [row] the number of the fit that predicted it
    predicted: np.ndarray
    reference: np.ndarray
    constant: np.ndarray  # what the training rows' targets alone would predict

    @staticmethod
    @abstractmethod
    def model_of_every_row(fold: Fold) -> Model:
        """Return the plain nearest-neighbour model that an estimate compares with."""

    @staticmethod
    @abstractmethod
    def constant_prediction(y_train: np.ndarray) -> np.ndarray:
        """Return the best prediction that ignores the inputs."""

    @property
    @abstractmethod
    def gain(self) -> tuple[float, float]:
        """By how much the model is better than the reference, and the standard error of that."""

    @abstractmethod
    def describe(self, how: str, method: str | None) -> list[str]:
        """Return the sentences of an estimate. `method` is None for a reduced file."""

    def is_clearly_behind(self, tolerances: float = 1) -> bool:
        gain, error = self.gain
        return bool(-gain > max(tolerances * self.TOLERANCE, Z_ONE_SIDED_95 * error))

    def shortfalls(self, with_margin: bool) -> dict[str, float]:
        """Return the classes that keep too little recall, with the share of it that they lack."""
        return {}

    @property
    def y_true(self) -> np.ndarray:
        return self.table.targets[self.rows]


class ClassComparison(Comparison):
    """The score is the accuracy in per cent."""

    TOLERANCE = 1.0

    @staticmethod
    def model_of_every_row(fold: Fold) -> Model:
        # The training rows are shuffled, so a file that is sorted by class settles no ties.
        return Model(fold.preprocessor, PrototypeSet(fold.points.values, fold.y_train, fold.train))

    @staticmethod
    def constant_prediction(y_train: np.ndarray) -> np.ndarray:
        return np.array(np.bincount(y_train).argmax())

    @cached_property
    def gain(self) -> tuple[float, float]:
        points = 100.0 * (self.predicted == self.y_true) - 100.0 * (self.reference == self.y_true)
        return float(points.mean()), float(points.std(ddof=1) / np.sqrt(len(points)))

    def shortfalls(self, with_margin: bool) -> dict[str, float]:
        """A class must keep half of the reference's recall, if the reference recognises it.

        The margin allows for chance in both counts, so that the rule can be expected to hold on new
        rows too. It is therefore relatively larger for a class with few rows.
        """
        counts, hits, reference = self._by_class
        chance = with_margin * RECALL_MARGIN * np.sqrt(reference)
        is_recognised = reference + chance >= np.maximum(LEAST_RECALL * counts, LEAST_HITS)
        needed = np.minimum(reference / 2 + chance, MOST_RECALL_NEEDED * counts)
        is_short = is_recognised & (hits < needed)
        return {
            self.table.output_names[label]: float(1 - hits[label] / needed[label])
            for label in np.flatnonzero(is_short)
        }

    def describe(self, how: str, method: str | None) -> list[str]:
        (counts, hits, reference), names = self._by_class, self.table.output_names
        accuracy, whole = 100 * hits.sum() / counts.sum(), 100 * reference.sum() / counts.sum()
        scores = f"1-NN accuracy, by {how} rows: {accuracy:.2f} % reduced, {whole:.2f} % with"
        if method:
            scores = f"Accuracy, by {how} rows: {accuracy:.2f} % for {method}, {whole:.2f} % for"
            scores += " 1-NN on"
        margin = 100 * margin_of_error(self.predicted == self.y_true, self.folds)
        majority = names[np.bincount(self.table.targets).argmax()]
        tested = np.flatnonzero(counts)
        worst = tested[np.lexsort((-counts[tested], hits[tested] / counts[tested]))[0]]
        recall, whole_recall = 100 * np.array([hits[worst], reference[worst]]) / counts[worst]
        return [
            "{} every row ({:+.2f} points, standard error {:.2f}).".format(scores, *self.gain),
            f"On new rows, expect {accuracy:.2f} % with a margin of error of ±{margin:.2f} points "
            "(95 % confidence).",
            f"Always predicting the majority class, {majority!r}, scores "
            f"{100 * np.mean(self.constant == self.y_true):.2f} %.",
            f"The worst class is {names[worst]!r}, with a recall of {recall:.1f} % "
            f"({hits[worst]:,} of {counts[worst]:,} rows), against {whole_recall:.1f} % for 1-NN "
            "on every row.",
        ]

    @cached_property
    def _by_class(self) -> list[np.ndarray]:
        """The number of rows of each class, the model's hits among them, and the reference's."""
        y, classes = self.y_true, len(self.table.output_names)
        rights = (y, y[self.predicted == y], y[self.reference == y])
        return [np.bincount(labels, minlength=classes) for labels in rights]


def margin_of_error(is_right: np.ndarray, folds: np.ndarray) -> float:
    """Return the margin of error of a share of right predictions.

    It is the longer arm of Wilson's interval, which stays wide near 100 % and for few rows. If the
    folds' shares vary more than sampling explains, the method's fits do, and that is added.
    """
    share, spread = is_right.mean(), Z_95**2 * VARIANCE_FACTOR / len(is_right)
    centre = (share + spread / 2) / (1 + spread)
    half_width = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    between_fits = 0.0
    if len(sizes := np.bincount(folds)) > 1:
        variance = np.var(np.bincount(folds, is_right) / sizes, ddof=1)
        between_fits = max(variance - share * (1 - share) / sizes.mean(), 0)
    return float(np.hypot(abs(centre - share) + half_width, Z_95 * np.sqrt(between_fits)))


class NumberComparison(Comparison):
    """The score is the aRRMSE, which ignores constant targets."""

    TOLERANCE = 0.03

    @staticmethod
    def model_of_every_row(fold: Fold) -> Model:
        train = TrainingSet(fold.points, fold.y_train, fold.train)
        return Model(
            fold.preprocessor, predictor=fit_reduced_knn(train, np.ones(len(train.y), bool))
        )

    @staticmethod
    def constant_prediction(y_train: np.ndarray) -> np.ndarray:
        return y_train.mean(axis=0)

    @cached_property
    def gain(self) -> tuple[float, float]:
        (model, reference), resampled = self._scores
        return float(reference - model), _deviation(np.diff(resampled))

    def describe(self, how: str, method: str | None) -> list[str]:
        ((model, reference), resampled), (gain, error) = self._scores, self.gain
        if np.isnan(reference):
            rows = len(self.rows)
            return [
                f"aRRMSE is undefined: the training mean is right on all {rows:,} held-out rows."
            ]
        scale = f"aRRMSE (1 is no better than the mean), by {how} rows"
        scores = f"k-NN's {scale}: {model:.3f} reduced, {reference:.3f} with"
        if method:
            scores = f"{scale}: {model:.3f} for {method}, {reference:.3f} for k-NN on"
        margin = Z_95 * np.sqrt(VARIANCE_FACTOR) * _deviation(resampled[:, 0])
        return [
            f"{scores} every row ({0 - gain:+.3f}, standard error {error:.3f}).",
            f"On new rows, expect {model:.3f} with a margin of error of ±{margin:.3f} "
            "(95 % confidence).",
        ]

    @cached_property
    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        """The aRRMSE of the model and of the reference, and the same for resamples of the rows."""
        # Dividing by each target's range keeps the squares finite.
        spans = np.ptp(self.table.targets, axis=0)
        errors = np.array([self.predicted, self.reference, self.constant]) - self.y_true
        squared = np.square(errors[..., spans > 0] / spans[spans > 0])

        def arrmse(rows: np.ndarray) -> np.ndarray:
            sums = squared[:, rows].sum(axis=1)
            return rrmse(sums[:2], sums[2]).mean(axis=1)

        return _with_resamples(arrmse, len(self.rows))


class LabelComparison(Comparison):
    """The score is micro F1, which a model cannot raise by predicting no labels."""

    TOLERANCE = 0.02

    model_of_every_row = staticmethod(ClassComparison.model_of_every_row)

    @staticmethod
    def constant_prediction(y_train: np.ndarray) -> np.ndarray:
        return y_train.mean(axis=0) > 0.5

    @cached_property
    def gain(self) -> tuple[float, float]:
        (model, reference), resampled = self._scores
        return float(model - reference), _deviation(np.diff(resampled))

    def describe(self, how: str, method: str | None) -> list[str]:
        (model, reference), resampled = self._scores
        losses = np.mean(self.y_true != [self.predicted, self.reference, self.constant], (1, 2))
        scores = f"1-NN's micro F1, by {how} rows: {model:.3f} reduced, {reference:.3f} with"
        if method:
            scores = f"Micro F1, by {how} rows: {model:.3f} for {method}, {reference:.3f} for"
            scores += " 1-NN on"
        margin = Z_95 * np.sqrt(VARIANCE_FACTOR) * _deviation(resampled[:, 0])
        return [
            "{} every row ({:+.3f}, standard error {:.3f}).".format(scores, *self.gain),
            f"On new rows, expect {model:.3f} with a margin of error of ±{margin:.3f} "
            "(95 % confidence).",
            "The Hamming loss is {:.4f}, against {:.4f} for 1-NN on every row, and {:.4f} for "
            "always predicting the labels that most rows have.".format(*losses),
        ]

    @cached_property
    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        """The micro F1 of the model and the reference, and the same for resamples of the rows."""
        both = np.array([self.predicted, self.reference])
        hits, totals = (both * self.y_true).sum(axis=2), (both + self.y_true).sum(axis=2)
        return _with_resamples(
            lambda rows: f1(hits[:, rows].sum(axis=1), totals[:, rows].sum(axis=1)), len(self.rows)
        )


def _with_resamples(
    score: Callable[[np.ndarray], np.ndarray], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the score of all `count` rows, and those of bootstrap samples of them."""
    rng = np.random.default_rng(0)
    resampled = [score(rng.integers(count, size=count)) for _ in range(RESAMPLES)]
    return score(np.arange(count)), np.array(resampled)


def _deviation(values: np.ndarray) -> float:
    defined = values[np.isfinite(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan
