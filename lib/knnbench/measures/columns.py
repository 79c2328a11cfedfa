"""The measures that are columns of folds.parquet and no choice of a study's `measures`."""

from knnbench.measures import classification, regression
from knnbench.measures.measure import Measure, by_column

SECONDS = Measure("seconds", "CPU time", "CPU seconds", 3, lower_is_better=True)
TEST_ACCURACY = Measure("test_accuracy", "test accuracy", "Test accuracy %", 2, rope=1.0)
TRAIN_ACCURACY = Measure(
    "train_accuracy", "training accuracy", "Training accuracy %", 2,
    note="Training accuracy leaves each row out.",
)  # fmt: skip
REDUCTION = Measure("reduction", "reduction", "Reduction %", 2)
BALANCE = Measure(
    "balance", "the balance of accuracy and reduction", "Balance", 2, rope=1.0,
    note="Balance is half test accuracy and half reduction.",
)  # fmt: skip
POOLED_ARRMSE = Measure("pooled_arrmse", "pooled aRRMSE", "Pooled aRRMSE", 4, lower_is_better=True)

# Every measure that knnbench writes, by its name in a stored table.
KNOWN = (
    by_column(SECONDS, TEST_ACCURACY, TRAIN_ACCURACY, REDUCTION, BALANCE, POOLED_ARRMSE)
    | classification.MEASURES
    | regression.MEASURES
)
