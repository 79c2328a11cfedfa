"""What a model costs to keep and to use. A fit measures both, and a study can rank by them."""

from typing import Protocol

from knnbench.measures.measure import Measure


class Costed(Protocol):
    @property
    def model_bytes(self) -> float: ...

    @property
    def predict_seconds(self) -> float: ...


def model_bytes(fold: Costed) -> float:
    return fold.model_bytes


def predict_seconds(fold: Costed) -> float:
    return fold.predict_seconds


MODEL_BYTES = Measure(
    "model_bytes", "model size", "Model bytes", 0, lower_is_better=True, unit=" bytes",
    score_func=model_bytes, needs="size",
    note="A model's size is the length of its pickle, with each array in the narrowest type that "
    "holds it exactly, and without the preprocessing that all methods share.",
)  # fmt: skip
PREDICT_SECONDS = Measure(
    "predict_seconds", "prediction time", "Prediction seconds", 5, lower_is_better=True, unit=" s",
    score_func=predict_seconds, needs="speed",
    note="Prediction time is the CPU time to classify one fold's test rows, without compilation.",
)  # fmt: skip
