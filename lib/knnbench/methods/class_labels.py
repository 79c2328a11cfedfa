"""The class labels that a library's sampler or classifier is given.

knnbench numbers the classes as they appear, so that renaming one changes no result. An estimator
whose parameters refer to a class must see the data's own labels instead, or `sampling_strategy:
[0]` would mean whichever class comes first in the file.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from knnbench.core.errors import InputError

# The parameters of scikit-learn and imbalanced-learn that refer to classes.
_LISTS_CLASSES = ("class_weight", "sampling_strategy")
_IS_A_CLASS = ("constant", "outlier_label")
_HAS_A_VALUE_FOR_EACH_CLASS = ("priors", "class_prior")
# This parameter of the boosting libraries weights whichever label sorts last.
_WEIGHTS_THE_LAST_CLASS = "scale_pos_weight"
# By scikit-learn's conventions these are counts, limits and seeds, even if one equals a label.
_IS_NO_CLASS = re.compile(r"(n|num)_.*|(max|min)_(?!.*(class|label)).*|random_state|seed|verbos.*")
# YAML reads these words as truth values before the data is known.
_TRUTH_WORDS = ("true", "yes", "on"), ("false", "no", "off")


class ClassLabels:
    """Translates between class numbers and what `estimator_class(**params)` should see."""

    def __init__(
        self,
        class_names: Sequence[str],
        estimator_class: type,
        params: Mapping[str, Any],
        shows_labels: bool = False,  # whether it sees the data's labels, whatever its parameters
    ) -> None:
        self._names, self._params = class_names, params
        self._own_labels = _typed(class_names)
        self._is_scikit_learns = _is_scikit_learns(estimator_class)
        self.refers_to_classes = shows_labels or any(
            (name in _LISTS_CLASSES + _HAS_A_VALUE_FOR_EACH_CLASS and _is_collection(value))
            or (name == _WEIGHTS_THE_LAST_CLASS and value is not None)
            or (_may_be_a_class(name, estimator_class) and self._mentions_a_class(value))
            for name, value in params.items()
        )
        self.labels = self._own_labels if self.refers_to_classes else np.arange(len(class_names))

    def labels_of(self, y: np.ndarray) -> np.ndarray:
        """Return the targets as the estimator should see them."""
        return self.labels[y] if self.refers_to_classes else y.copy()

    def params_for(self, y: np.ndarray) -> dict[str, Any]:
        """Return the parameters for a fit on the class numbers `y`, which may lack a class."""
        params = dict(self._params)
        for name, value in params.items() if self.refers_to_classes else ():
            if name in _LISTS_CLASSES and _is_collection(value):
                numbers = {item: require_class(name, item, self._names) for item in value}
                present = {item: self.labels[n].item() for item, n in numbers.items() if n in y}
                params[name] = (
                    {label: value[item] for item, label in present.items()}
                    if isinstance(value, dict)
                    else list(present.values())
                )
                if name == "class_weight" and isinstance(value, dict) and self._is_scikit_learns:
                    params[name] = _found_in_either_form(params[name], self.labels[np.unique(y)])
            elif name in _HAS_A_VALUE_FOR_EACH_CLASS and isinstance(value, list | tuple):
                params[name] = self._priors_for(y, value)
            elif name in _IS_A_CLASS:
                params[name] = self._as_label(value)
            elif isinstance(value, dict):  # its keys became text on the way to the job
                params[name] = {self._as_label(key): each for key, each in value.items()}
        return params

    def _priors_for(self, y: np.ndarray, priors: Sequence[float]) -> Sequence[float]:
        """Return the priors of the classes in `y`, in the order that the estimator sorts them."""
        if len(priors) != len(self.labels):
            return priors  # for the estimator to refuse
        seen_order = stated_order = np.argsort(self.labels)
        with suppress(ValueError):  # the estimator sees 2.5 and 10.5 as text, and so out of order
            stated_order = np.argsort(self.labels.astype(float), kind="stable")
        by_class = dict(zip(stated_order, priors, strict=True))
        kept = [by_class[number] for number in seen_order if number in y]
        return kept if len(kept) == len(priors) else [each / (sum(kept) or 1) for each in kept]

    def _mentions_a_class(self, value: Any) -> bool:
        items = value if _is_collection(value) else [value]
        return any(_class_number(item, self._names) is not None for item in items)

    def _as_label(self, item: Any) -> Any:
        number = _class_number(item, self._names)
        return item if number is None else self.labels[number].item()


def require_class(parameter: str, item: Any, class_names: Sequence[str]) -> int:
    """Return the number of the class that a value of this parameter names."""
    if (number := _class_number(item, class_names)) is None:
        classes = ", ".join(sorted(class_names))
        raise InputError(f"{parameter} names the class {item}, but the classes are {classes}")
    return number


def _class_number(item: Any, class_names: Sequence[str]) -> int | None:
    """Return the number of the class that a value in a config stands for, if there is one."""
    if str(item) in class_names:
        return class_names.index(str(item))
    alike = [number for number, name in enumerate(class_names) if _stands_for(item, name)]
    return alike[0] if len(alike) == 1 else None


def class_numbers(given: Any, labels: np.ndarray) -> np.ndarray:
    """Return the position in `labels` of each label that an estimator gave."""
    number_of = {label: number for number, label in enumerate(labels.tolist())}
    distinct, positions = np.unique(np.ravel(given), return_inverse=True)
    for unknown in (each for each in distinct.tolist() if each not in number_of):
        raise ValueError(f"the estimator gave the label {unknown!r}, which is no class in its `y`")
    return np.array([number_of[each] for each in distinct.tolist()], int)[positions]


def _is_scikit_learns(estimator_class: type) -> bool:
    return estimator_class.__module__.startswith(("sklearn.", "imblearn."))


def _found_in_either_form(weights: dict[Any, float], labels: np.ndarray) -> dict[Any, float]:
    """Let scikit-learn find the weight of a text label such as "3", beside a label such as "rest".

    Some releases look it up as an integer. They accept spare keys only if every class has a weight.
    """
    complete, as_integers = dict.fromkeys(labels.tolist(), 1.0) | weights, {}
    for label in complete if labels.dtype.kind == "U" else ():
        with suppress(ValueError):
            as_integers[int(label)] = complete[label]
    return complete | as_integers if as_integers else weights


def _may_be_a_class(parameter: str, estimator_class: type) -> bool:
    """Almost any parameter of another package's class may name a class, so its value decides."""
    if _is_scikit_learns(estimator_class):
        return parameter in _IS_A_CLASS
    return not _IS_NO_CLASS.fullmatch(parameter)


def _stands_for(item: Any, name: str) -> bool:
    """Tell whether a value in a config is another spelling of a label, as 1 is of 1.0."""
    for words in _TRUTH_WORDS:
        if str(item).lower() in words:
            return name.lower() in words
    with suppress(TypeError, ValueError):
        return float(item) == float(name)
    return False


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | dict)


def _typed(names: Sequence[str]) -> np.ndarray:
    """Return whole numbers as integers, and other labels as text, as scikit-learn needs them."""
    with suppress(ValueError, OverflowError):
        numbers = np.array([int(name.removesuffix(".0")) for name in names], np.int64)
        if len(np.unique(numbers)) == len(names):
            return numbers
    return np.array(names)
