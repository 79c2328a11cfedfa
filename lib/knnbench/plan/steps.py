"""Planning the steps that wrap a method's fit, outermost first: noise, equal size and tuning."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import qualified_name
from knnbench.models.classifier import Classifier
from knnbench.plan.variants import Variant
from knnbench.run.keys import Step, step_code
from knnbench.run.steps.equal_size import at_leaders_size
from knnbench.run.steps.noise import with_noise
from knnbench.run.steps.tuning import tuned
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task


class Steps(NamedTuple):
    steps: list[Step]
    settings: dict[str, Any]  # the keys that these steps read from a run's spec

    def around(self, inner: "Steps") -> "Steps":
        return Steps(self.steps + inner.steps, self.settings | inner.settings)


NO_STEPS = Steps([], {})


def _step(
    function: Callable[..., Any],
    settings: dict[str, Any],
    calls: Iterable[str] = (),
    classes: Iterable[str] = (),
) -> Steps:
    step = {"function": qualified_name(function), "calls": list(calls), "classes": list(classes)}
    return Steps([step | {"code": step_code(step)}], settings)


def resolve_noise(study: dict[str, Any], task: Task) -> list[float]:
    """Return the study's levels of label noise in ascending order."""
    if "noise" not in study:
        return [0.0]
    if "noise" not in task.target_kind.features:
        raise InputError(f"`noise` gives rows a wrong class, and a {task.name} study has none")
    for level in (each for each in study["noise"]["labels"] if each >= 1):
        raise InputError(f"a level of `noise` is a share below 1, such as 0.2, and not {level:g}")
    return sorted(abs(float(level)) for level in study["noise"]["labels"])  # -0.0 is 0


def noise_steps(level: float) -> Steps:
    return _step(with_noise, {"noise": level}) if level else NO_STEPS


def variant_steps(variant: Variant, task: Task, classifier: Classifier | None) -> Steps:
    """`task` is the study's. `classifier` is the method's first, or None if it has none."""
    own_task, steps = find_task(variant.task), NO_STEPS
    if variant.tuning:
        # A borrowed method shares its own task's fits, unless this task measures it differently.
        measure = task.measures.get(variant.tuning["measure"])
        steps = _tuning(variant.tuning, task if measure and measure.needs else own_task, classifier)
    if not variant.size_of:
        return steps
    fit_type = qualified_name(own_task.fit_type)
    return _step(at_leaders_size, {"fit_type": fit_type}, [fit_type]).around(steps)


def _tuning(tuning: dict[str, Any], task: Task, classifier: Classifier | None) -> Steps:
    measure = task.measures[tuning["measure"]]
    functions: dict[str, Any] = {"stratify_by": task.target_kind.stratify_by}
    functions["score"] = task.score if classifier else None
    functions |= (
        {"outcome": task.outcome, "measure": measure.score_func}
        if measure.score_func
        else {"row": task.row}
    )
    calls = {role: qualified_name(function) for role, function in functions.items() if function}
    settings = tuning | {
        "values": list(tuning["values"].items()),  # a list, since their order settles ties
        "lower_is_better": measure.lower_is_better,
        "needs": measure.needs,
        "classifier": classifier,
        "calls": calls,
    }
    classes = [classifier.method] if classifier and classifier.is_class else []
    return _step(tuned, {"tuning": settings}, calls.values(), classes)
