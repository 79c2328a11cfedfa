"""Measures of predicted classes.

Each measure defines what happens when a class is absent from a fold's test rows. A class that is
absent from the prototypes needs no special case: it is never predicted, so its recall is 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnbench.measures.measure import Measure, by_column


@dataclass(frozen=True)
class ClassPredictions:
    """The true and predicted classes of one fold's test rows, as integers from 0."""

    y_true: np.ndarray
    y_pred: np.ndarray
    n_classes: int
    # Indexed by [row, class], higher for a likelier class. None if the classifier gives no scores.
    y_score: np.ndarray | None = None
    # Whether each class's share of the scores is its probability. Without scores, it means that the
    # predicted class has probability 1, as under 1-NN.
    has_probabilities: bool = False
    minority_class: int = 1  # the same in every fold of a data set

    def scores_of(self, label: int) -> np.ndarray:
        """Return the rows' scores for one class. Without any, its predicted rows score 1."""
        return self.y_pred == label if self.y_score is None else self.y_score[:, label]

    @property
    def tested_classes(self) -> list[int]:
        return np.flatnonzero(self.true_counts).tolist()

    @property
    def can_be_ranked(self) -> bool:
        """Whether the rows have two classes to tell apart, and scores that are all numbers."""
        has_gaps = self.y_score is not None and np.isnan(self.y_score).any()
        return len(self.tested_classes) > 1 and not has_gaps

    @cached_property
    def true_counts(self) -> np.ndarray:
        return np.bincount(self.y_true, minlength=self.n_classes)

    @cached_property
    def predicted_counts(self) -> np.ndarray:
        return np.bincount(self.y_pred, minlength=self.n_classes)

    @cached_property
    def true_positives(self) -> np.ndarray:
        return np.bincount(self.y_true[self.y_true == self.y_pred], minlength=self.n_classes)

    @property
    def recalls(self) -> np.ndarray:
        """The recall of each class that occurs in `y_true`."""
        return self.true_positives[self.true_counts > 0] / self.true_counts[self.true_counts > 0]


def accuracy(fold: ClassPredictions) -> float:
    return 100 * int(fold.true_positives.sum()) / len(fold.y_true)


def balanced_accuracy(fold: ClassPredictions) -> float:
    return 100 * float(np.mean(fold.recalls))


def kappa(fold: ClassPredictions) -> float:
    rows, chance = len(fold.y_true), int(fold.true_counts @ fold.predicted_counts)
    return (rows * int(fold.true_positives.sum()) - chance) / (rows * rows - chance or np.nan)


def macro_f1(fold: ClassPredictions) -> float:
    totals = fold.true_counts + fold.predicted_counts
    return 100 * float(np.mean(2 * fold.true_positives[totals > 0] / totals[totals > 0]))


def gmean(fold: ClassPredictions) -> float:
    return geometric_mean(fold.recalls)


def geometric_mean(recalls: np.ndarray) -> float:
    return 100 * float(np.exp(np.log(recalls).mean())) if recalls.all() else 0.0


def auc(fold: ClassPredictions) -> float:
    """Return the one-vs-rest AUC, averaged over the classes that occur in `y_true`."""
    if not fold.can_be_ranked:
        return np.nan
    areas = []
    for label in fold.tested_classes:
        y_score, positive = fold.scores_of(label), fold.y_true == label
        others = np.sort(y_score[~positive])
        # Count the positive-negative pairs that are ordered correctly. A tie counts as half.
        below, up_to = (np.searchsorted(others, y_score[positive], s) for s in ("left", "right"))
        areas.append((below + up_to).mean() / (2 * len(others)))
    return 100 * float(np.mean(areas))


def average_precision(fold: ClassPredictions) -> float:
    """Return that of the minority class or, of more than two classes, their one-vs-rest mean."""
    if not fold.can_be_ranked:
        return np.nan
    precisions = []
    for label in fold.tested_classes if fold.n_classes > 2 else [fold.minority_class]:
        y_score = fold.scores_of(label)
        everyone, positives = np.sort(y_score), np.sort(y_score[fold.y_true == label])
        # At the score of each positive row, count the rows that score at least as high.
        hits = len(positives) - np.searchsorted(positives, positives)
        precisions.append(np.mean(hits / (len(everyone) - np.searchsorted(everyone, positives))))
    return 100 * float(np.mean(precisions))


def minority_f1(fold: ClassPredictions) -> float:
    label = fold.minority_class
    if not fold.true_counts[label]:
        return np.nan
    total = fold.true_counts[label] + fold.predicted_counts[label]
    return 100 * float(2 * fold.true_positives[label] / total)


def log_loss(fold: ClassPredictions) -> float:
    if not fold.has_probabilities:
        return np.nan
    if fold.y_score is None:
        of_truth = (fold.y_pred == fold.y_true).astype(float)
    else:
        of_truth = fold.y_score[np.arange(len(fold.y_true)), fold.y_true] / fold.y_score.sum(axis=1)
    least = np.finfo(float).eps  # as in scikit-learn, so that a confident error costs about 36
    return float(-np.log(np.clip(of_truth, least, 1 - least)).mean())


def _lacking_probabilities(fold: ClassPredictions) -> str | None:
    return None if fold.has_probabilities else "probabilities"


MEASURES = by_column(
    Measure("accuracy", "accuracy", "Accuracy %", 2, unit=" %", rope=1.0, score_func=accuracy),
    Measure(
        "balanced_accuracy", "balanced accuracy", "Balanced accuracy %", 2, unit=" %", rope=1.0,
        score_func=balanced_accuracy,
    ),
    Measure(
        "kappa", "kappa", "Kappa", 3, rope=0.01, score_func=kappa, is_fraction=True,
        note="Kappa is undefined if a fold's test rows and predictions all have the same class.",
    ),
    Measure(
        "macro_f1", "macro F1", "Macro F1 %", 2, unit=" %", rope=1.0, score_func=macro_f1,
        note="Macro F1 averages over the classes that occur in a fold's test rows or predictions.",
    ),
    Measure(
        "gmean", "G-mean", "G-mean %", 2, unit=" %", rope=1.0, score_func=gmean,
        note="G-mean is the geometric mean of the recalls of the classes in a fold's test rows. "
        "It is 0 if any of those recalls is 0.",
    ),
    Measure(
        "auc", "AUC", "AUC %", 2, unit=" %", rope=1.0, score_func=auc, needs="scores",
        note="AUC is one-vs-rest, averaged over the classes in a fold's test rows, and is "
        "undefined if they contain only one class. For k-NN, a row's score is its votes.",
    ),
    Measure(
        "average_precision", "average precision", "Average precision %", 2, unit=" %", rope=1.0,
        score_func=average_precision, needs="scores",
        note="Average precision is that of the minority class or, if there are more than two "
        "classes, the one-vs-rest mean over those in a fold's test rows.",
    ),
    Measure(
        "minority_f1", "minority F1", "Minority F1 %", 2, unit=" %", rope=1.0,
        score_func=minority_f1,
        note="Minority F1 is the F1 of the data set's positive class, or else of its rarest. It is "
        "undefined if a fold's test rows lack that class.",
    ),
    Measure(
        "log_loss", "log loss", "Log loss", 3, lower_is_better=True, score_func=log_loss,
        needs="scores", lacking=_lacking_probabilities,
        note="Log loss is undefined for a method that gives no probabilities. Those of k-NN are "
        "its shares of the votes.",
    ),
)  # fmt: skip
