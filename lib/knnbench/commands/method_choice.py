"""Which kind of target, and which methods, the flags of `fit` and `reduce` ask for."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from knnbench.core.errors import Fix, InputError, unknown_name

if TYPE_CHECKING:
    import pandas as pd

    from knnbench.data.targets.kind import TargetKind
    from knnbench.data.user_files import ParsedData
    from knnbench.methods.method import Method
    from knnbench.tasks.common.task import Task

# A task for each kind of target.
CLASSES, NUMBERS, LABELS = "selection", "regression-selection", "multi-label"
PLAIN_WORDS = {
    **dict.fromkeys(("classification", "classify", "classifier", "classes", "class"), CLASSES),
    **dict.fromkeys(("binary", "multiclass"), CLASSES),
    **dict.fromkeys(("regression", "regress", "regressor", "numbers", "numeric"), NUMBERS),
    **dict.fromkeys(("multilabel", "multi_label", "labels"), LABELS),
}
_MOST_SINGLE_VALUES = 0.1  # the share of a set of classes that may have only one row


def tasks_for(word: str, reducing: bool) -> list[Task]:
    """Return the tasks for the kind of target that `--task` names. Predictors come first."""
    from knnbench.tasks.common.lookup import all_tasks

    tasks = {name: task for name, task in all_tasks().items() if task.comparison}
    if not (named := tasks.get(PLAIN_WORDS.get(word.lower(), word.lower()))):
        raise unknown_name("task", word, ["classification", "regression", *tasks])
    alike = [task for task in tasks.values() if type(task.target_kind) is type(named.target_kind)]
    alike.sort(key=lambda task: task.model is not None)
    return [task for task in alike if task.model or not reducing]


def named_method(name: str, tasks: list[Task]) -> Method:
    """Find a method in one of the tasks, or else in any. A user's selector is preferred."""
    from knnbench.tasks.common.lookup import find_method

    method = find_method(name)
    for task in reversed(tasks):
        with suppress(InputError):
            return find_method(name, task.name)
    return method


def chosen_methods(
    arguments: Namespace, word: str, params: Mapping[str, Any], reducing: bool
) -> list[Method]:
    """Return the method that was named, or the defaults that take these parameters.

    `word` names the kind of target. Unless it is from `--task`, a named method overrules it.
    """
    from knnbench.tasks.common.lookup import find_task

    tasks = tasks_for(word, reducing)
    if arguments.method is None:
        defaults = [named_method(name, tasks) for name in tasks[0].default_methods]
        able = [method for method in defaults if params.keys() <= method.defaults.keys()]
        return (able or defaults[:1])[: None if reducing else 1]
    method = named_method(arguments.method, tasks)
    task = find_task(method.task)
    if reducing and not task.model:
        raise InputError(
            f"{method.name} is a {task.name} method, which reduces no rows. `knnbench fit` saves "
            "it as a model"
        )
    if arguments.task and task not in tasks:
        raise InputError(
            f"{method.name} is a {task.name} method, and does not suit `--task {arguments.task}`"
        )
    return [method]


def kind_by_flags(options: Mapping[str, Any], reducing: bool) -> str:
    """Return a task for the kind of target that the settings of the reader suggest."""
    targets, in_xml = set(options.get("target", [])), set(options.get("outputs", []))
    # `reduce` takes the targets that a user names as it would without Mulan's XML file.
    if "label_separator" in options or (in_xml and targets <= (set() if reducing else in_xml)):
        return LABELS
    return NUMBERS if len(targets) > 1 else CLASSES


class OtherKind(NamedTuple):
    task: str
    note: str


def kind_by_error(error: InputError) -> OtherKind | None:
    """Return label sets, if a reader refused the targets because they are lists of labels."""
    if any(isinstance(part, Fix) and part[1:] == ("task", LABELS) for part in error.args):
        return OtherKind(LABELS, "The target holds lists of labels.")
    return None


def kind_by_values(data: ParsedData, kind: TargetKind, reducing: bool) -> OtherKind | None:
    """Return the kind of target that the values plainly are, if they were read as `kind`."""
    from knnbench.data.readers.label_cells import are_yes_or_no

    options, columns = data.options, data.frame[data.options["target"]]
    name, is_numeric = columns.columns[0], columns.select_dtypes("category").empty
    is_several = columns.shape[1] > 1
    if kind.parses_cells:  # Mulan's XML file may also name the targets of regression
        if is_numeric and not all(are_yes_or_no(column) for _, column in columns.items()):
            return OtherKind(NUMBERS, "The targets are not all 0 or 1, so this is regression.")
        return None
    # `reduce` keeps a kind that can read the targets, and gives a note or a warning instead.
    if reducing and (is_numeric if kind.has_columns else not is_several):
        return None
    if is_several and all(are_yes_or_no(column) for _, column in columns.items()):
        note = "Each target is yes or no, so they are labels. For numbers, add `--task regression`."
        return OtherKind(LABELS, note)
    if kind.other_tasks(columns):
        return OtherKind(
            LABELS,
            f"The target {name!r} holds lists of labels. If each list names one class, add "
            "`--task classification`.",
        )
    declared = [*options.get("nominal_columns", []), *options.get("levels", {})]
    if reducing or kind.has_columns or columns.columns.isin(declared).any():
        return None
    if all(is_plainly_continuous(column) for _, column in columns.items()):
        return OtherKind(
            NUMBERS,
            f"The target {name!r} is continuous, so this is regression. If its numbers name "
            "classes, add `--task classification`.",
        )
    return None


def is_plainly_continuous(column: pd.Series) -> bool:
    """Whether a target has many different numbers, of which some have fractions or occur once."""
    from knnbench.data.targets.continuous import numeric_target

    if not (target := numeric_target(column)) or not target.looks_continuous:
        return False
    single = (column.value_counts() == 1).sum()
    return target.has_fractions or single > _MOST_SINGLE_VALUES * target.different


def doubts(targets: pd.DataFrame, as_classes: bool) -> list[str]:
    """Return notes for a user who gave no `--task`. Continuous values are refused as classes."""
    from knnbench.data.targets.continuous import numeric_target

    notes = []
    for name, column in targets.items():
        if not (target := numeric_target(column)):
            continue
        count = target.different
        if as_classes and target.has_fractions and target.looks_continuous:
            raise InputError(
                f"the target {name!r} has {count:,} different numbers, with fractions; add `--task "
                "regression` for regression, or `--task classification` if they do name classes"
            )
        if as_classes:
            notes.append(
                f"Each of the {count:,} numbers in {name!r} is taken for a class. For regression, "
                "add `--task regression`."
            )
        elif count > 1 and not target.has_fractions and not target.looks_continuous:
            as_labels = " If they are labels, add `--task multi-label`." if count == 2 else ""
            notes.append(
                f"The {count} whole numbers in {name!r} are taken for quantities, and averaged. If "
                "they name classes, use a method for `--task classification`, such as swap."
                f"{as_labels}"
            )
    return notes
