"""The standard columns of folds.parquet, which a study does not list under `measures`."""

from knnbench.measures import classification, cost, multi_label, regression
from knnbench.measures.measure import Measure, by_column

SECONDS = Measure("seconds", "CPU time", "CPU seconds", 3, lower_is_better=True)
TEST_ACCURACY = Measure("test_accuracy", "test accuracy", "Test accuracy %", 2, unit=" %", rope=1.0)
TRAIN_ACCURACY = Measure(
    "train_accuracy", "training accuracy", "Training accuracy %", 2, unit=" %",
    note="Training accuracy is leave-one-out.",
)  # fmt: skip
REDUCTION = Measure("reduction", "reduction", "Reduction %", 2, unit=" %")
BALANCE = Measure(
    "balance", "the balance of accuracy and reduction", "Balance", 2, rope=1.0,
    note="Balance is the mean of test accuracy and reduction.",
)  # fmt: skip
POOLED_ARRMSE = Measure("pooled_arrmse", "pooled aRRMSE", "Pooled aRRMSE", 4, lower_is_better=True)

# Every measure that knnbench writes, by its name in a stored table.
ALL_MEASURES = (
    by_column(SECONDS, TEST_ACCURACY, TRAIN_ACCURACY, REDUCTION, BALANCE, POOLED_ARRMSE)
    | by_column(cost.MODEL_BYTES, cost.PREDICT_SECONDS)
    | multi_label.MEASURES
    | classification.MEASURES
    | regression.MEASURES
)
