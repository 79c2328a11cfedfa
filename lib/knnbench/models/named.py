"""A model with the names that connect it to a user's data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knnbench.models.model import Model


@dataclass(frozen=True)
class NamedModel:
    """What a model file holds."""

    model: Model
    input_names: tuple[str, ...]
    level_names: tuple[tuple[str, ...], ...]  # [input][level], and empty for a numeric input
    target_names: tuple[str, ...]
    classes: np.ndarray | None  # the label of each class number, or None for other targets
    method: str
    params: dict[str, Any] = field(default_factory=dict)  # values that JSON can hold
    missing: tuple[str, ...] | None = None  # the marks for a gap, if the user stated them
    # All the training file's columns in order, unless they were just the inputs and the targets.
    columns: tuple[str, ...] = ()
    notation: tuple[str, ...] = ()  # its marks for decimals and thousands, if it needed any
    # Further values that JSON can hold, with which an estimator restores its own settings.
    settings: dict[str, Any] = field(default_factory=dict)
    # How the training file wrote the classes, such as TRUE or +1, unless Python writes them so too.
    spellings: tuple[str, ...] = ()
    # For label sets: the labels, and the mark between them if the target was one column of lists.
    labels: tuple[str, ...] = ()
    label_separator: str = ""

    @property
    def output_names(self) -> tuple[str, ...]:
        """The classes in the order of their labels, the labels of label sets, or the targets."""
        if self.classes is None:
            return self.labels or self.target_names
        return tuple(self.class_names[number] for number in self.class_order)

    @property
    def class_names(self) -> tuple[str, ...]:
        """The classes as text, by class number."""
        return self.spellings or tuple(map(str, () if self.classes is None else self.classes))

    @property
    def class_order(self) -> np.ndarray:
        """The class numbers in the order of their labels, in which probabilities are given."""
        assert self.classes is not None
        return np.argsort(self.classes)
