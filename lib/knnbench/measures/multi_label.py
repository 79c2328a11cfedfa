"""Measures of predicted label sets, by the conventions of Mulan. All but coverage are fractions."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from knnbench.measures.measure import Measure, by_column


def ranking(y_score: np.ndarray) -> np.ndarray:
    """Order each row's labels by falling score. Of two equal scores, the later label is first."""
    return np.argsort(y_score, axis=1, kind="stable")[:, ::-1]


@dataclass(frozen=True)
class LabelPredictions:
    """The true labels, predicted labels and scores of one fold, each indexed by [row, label]."""

    y_true: np.ndarray
    y_pred: np.ndarray
    y_score: np.ndarray

    @cached_property
    def is_true_by_rank(self) -> np.ndarray:
        """Whether each row has the label at each place of its ranking."""
        return np.take_along_axis(self.y_true, ranking(self.y_score), axis=1) == 1

    @property
    def ranks(self) -> np.ndarray:
        return np.arange(1, self.y_true.shape[1] + 1)


def hamming_loss(fold: LabelPredictions) -> float:
    return float(np.mean(fold.y_true != fold.y_pred))


def subset_accuracy(fold: LabelPredictions) -> float:
    return float(np.mean((fold.y_true == fold.y_pred).all(axis=1)))


def f1(hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return F1, given the numbers of true plus predicted labels. Without any, it is 1."""
    return np.where(totals, 2 * hits / np.maximum(totals, 1), 1)


def _mean_f1(fold: LabelPredictions, axis: int | None) -> float:
    hits, totals = (fold.y_true * fold.y_pred).sum(axis), (fold.y_true + fold.y_pred).sum(axis)
    return float(np.mean(f1(hits, totals)))


def example_f1(fold: LabelPredictions) -> float:
    return _mean_f1(fold, axis=1)


def micro_f1(fold: LabelPredictions) -> float:
    return _mean_f1(fold, axis=None)


def macro_f1(fold: LabelPredictions) -> float:
    return _mean_f1(fold, axis=0)


def ranking_loss(fold: LabelPredictions) -> float:
    is_true = fold.is_true_by_rank
    wrong_pairs = (is_true * np.cumsum(~is_true, axis=1)).sum(axis=1)
    pairs = is_true.sum(axis=1) * (~is_true).sum(axis=1)
    return float(np.mean(wrong_pairs / np.maximum(pairs, 1)))


def one_error(fold: LabelPredictions) -> float:
    return float(np.mean(~fold.is_true_by_rank[:, 0]))


def coverage(fold: LabelPredictions) -> float:
    return float(np.mean((fold.is_true_by_rank * (fold.ranks - 1)).max(axis=1)))


def average_precision(fold: LabelPredictions) -> float:
    is_true = fold.is_true_by_rank[fold.y_true.any(axis=1)]
    precisions = is_true * np.cumsum(is_true, axis=1) / fold.ranks
    return float(np.mean(precisions.sum(axis=1) / is_true.sum(axis=1))) if len(is_true) else np.nan


_fraction = partial(Measure, decimals=4, rope=0.01, is_fraction=True)
_EMPTY = "counts as 1 if it has neither a true nor a predicted"
MEASURES = by_column(
    _fraction(
        "hamming_loss", "Hamming loss", "Hamming loss", lower_is_better=True, rope=0.001,
        score_func=hamming_loss, note="Hamming loss is the share of wrongly predicted labels.",
    ),
    _fraction(
        "subset_accuracy", "subset accuracy", "Subset accuracy", score_func=subset_accuracy,
        note="Subset accuracy is the share of rows whose whole label set is predicted correctly.",
    ),
    _fraction(
        "example_f1", "example F1", "Example F1", score_func=example_f1,
        note=f"Example F1 is the mean of the rows' F1. A row {_EMPTY} label.",
    ),
    _fraction("micro_f1", "micro F1", "Micro F1", score_func=micro_f1),
    _fraction(
        "macro_f1", "macro F1", "Macro F1", score_func=macro_f1,
        note=f"Macro F1 is the mean of the labels' F1. A label {_EMPTY} row in a fold.",
    ),
    _fraction(
        "ranking_loss", "ranking loss", "Ranking loss", lower_is_better=True,
        score_func=ranking_loss,
        note="Ranking loss is the share of a row's pairs of a true and a false label that are in "
        "the wrong order.",
    ),
    _fraction(
        "one_error", "one-error", "One-error", lower_is_better=True, score_func=one_error,
        note="One-error is the share of rows that lack their top-ranked label.",
    ),
    Measure(
        "coverage", "coverage", "Coverage", 3, lower_is_better=True, score_func=coverage,
        note="Coverage is the rank of a row's last true label, minus 1. It grows with the number "
        "of labels, so the data set with the most labels dominates its mean.",
    ),
    _fraction(
        "average_precision", "average precision", "Average precision",
        score_func=average_precision,
        note="Average precision is that of each row's ranking of the labels. It skips the rows "
        "that have no label.",
    ),
)  # fmt: skip
