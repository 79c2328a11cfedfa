"""Resolving and checking a study's classifiers and measures."""

from typing import Any

from knnbench.core.errors import InputError, unknown_name
from knnbench.methods.loading import import_dotted
from knnbench.methods.method import defaults_of, library_arguments
from knnbench.methods.parameter_checks import MAX_K, check_estimator_params, resolve_params
from knnbench.models.classifier import Classifier
from knnbench.plan.variants import Variant, require_plain, with_text_keys
from knnbench.run.score import score_code
from knnbench.tasks.common.lookup import DOTTED, find_method
from knnbench.tasks.common.task import Task

Described = dict[str, dict[str, Any]]  # by name: the method, its params and its code


def resolve_measures(study: dict[str, Any], task: Task) -> list[str]:
    names = study.get("measures", list(task.measures)[:1])
    for name in names:
        if name not in task.measures:
            raise unknown_name(f"{task.name} measure", name, task.measures)
    return list(names)


def resolve_classifiers(
    study: dict[str, Any], task: Task, variants: list[Variant]
) -> tuple[Described, list[list[str]]]:
    """Return the classifiers, and the names of those that score each method.

    The k-NN of a method's `classifier_k` becomes its first classifier.
    """
    if not task.has_classifiers:
        if "classifiers" in study:
            hint = "; list them under `methods`, or under `steps`" * task.takes_chains
            raise InputError(f"a {task.name} study has no `classifiers`: its methods predict{hint}")
        names = [[] if each.task == task.name else ["1nn"] for each in variants]
        return dict([_resolve("1nn", task)] if any(names) else []), names
    described: Described = {}
    for item in study.get("classifiers", []):
        name, classifier = _resolve(item, task)
        if name in described:
            raise InputError(f"2 classifiers are called {name!r}; give each its own `name`")
        described[name] = classifier
    listed, each_method = list(described), []
    for k in (each.classifier_k for each in variants):
        first = listed[:1]
        if k or not listed:
            wanted = f"{k or 1}nn"
            first = [name for name in described if described[name]["method"] == wanted][:1]
            if not first:
                first, described[wanted] = [wanted], _resolve(wanted, task)[1]
        each_method.append(list(dict.fromkeys(first + listed)))
    return described, each_method


def _resolve(item: str | dict[str, Any], task: Task) -> tuple[str, dict[str, Any]]:
    item = {"name": item} if isinstance(item, str) else item
    classifier = Classifier(
        item.get("method", item["name"]), with_text_keys(item.get("params", {}))
    )
    name = item["name"] if "method" in item else item["name"].rpartition(".")[2]
    if Classifier(name, {}).k and name != classifier.method:
        raise InputError(
            f"the name {name!r} stands for that k-NN; give {classifier.method} another"
        )
    if classifier.method in task.named_classifiers:
        params = resolve_params(find_method(classifier.method), classifier.params)
        classifier = classifier._replace(params=params)
    elif not classifier.k:
        _check_class(classifier, task)
    elif classifier.k > MAX_K:
        raise InputError(f"{classifier.method}: k is more than the limit of {MAX_K:,}")
    elif classifier.params:
        raise InputError(f"the classifier {classifier.method} takes no `params`")
    code = score_code(task, classifier)
    return name, {"method": classifier.method, "params": classifier.params, "code": code}


def _check_class(classifier: Classifier, task: Task) -> None:
    from sklearn.base import BaseEstimator, ClassifierMixin  # slow to import, and k-NN does without

    path, params = classifier.method, classifier.params
    if not DOTTED.fullmatch(path) or path.endswith(".py"):
        names = ", ".join(["1nn", *task.named_classifiers])
        raise InputError(
            f"there is no classifier called {path!r}; write a k-NN as {names} or 3nn, and any "
            "other as the dotted path of its class, such as sklearn.svm.SVC"
        )
    found = import_dotted(path)
    bases = ClassifierMixin, BaseEstimator
    if not isinstance(found, type) or not all(issubclass(found, base) for base in bases):
        raise InputError(
            f"{path} is not a scikit-learn classifier, which inherits from ClassifierMixin and "
            "BaseEstimator"
        )
    defaults = defaults_of(found)
    require_plain(path, params)
    try:
        check_estimator_params(path, found, library_arguments(found, params))
    except InputError:
        for unknown in params.keys() - defaults.keys():
            raise unknown_name(f"parameter of {path}", unknown, defaults) from None
        raise
