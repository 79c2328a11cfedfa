"""Choosing, on held-out rows, what `knnbench fit` and `knnbench reduce` run by default."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from knnbench.methods.method import Method
from knnbench.run.training import Trainer
from knnbench.run.validation import Trial, held_out_trial

WEIGHTING_ROUNDS = 4
# A class's weight is multiplied by the first of these if it lacks little, and by the second if it
# lacks all of its recall.
WEIGHT_FACTORS = (1.5, 3.0)
GROWTH, LEAST_SHARE, MOST_SHARE = 2.5, 0.03, 0.6  # of the rows that a reduced file keeps
_log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    method: Method
    params: dict[str, Any]  # only those that differ from the defaults

    def changed(self, **params: Any) -> "Candidate":
        return Candidate(self.method, self.params | params)


class Choice(NamedTuple):
    candidate: Candidate
    trial: Trial


def choose(
    candidates: Sequence[Candidate],
    trainer_of: Callable[[Candidate], Trainer],
    every_row: Candidate | None,
) -> Choice:
    """Give more weight to classes that suffer, take the best candidate, and keep enough rows.

    `every_row` is the last resort of a reduced file. Without it, the size is left as it is.
    """
    first = Choice(candidates[0], held_out_trial(trainer_of(candidates[0])))

    def tried(candidate: Candidate) -> Choice:
        trainer = trainer_of(candidate).on_folds_of(first.trial.trainer)
        return Choice(candidate, held_out_trial(trainer, first.trial))

    protects_classes = "class_weight" not in first.candidate.params

    def weighted(choice: Choice) -> Choice:
        may_weight = protects_classes and "class_weight" in choice.candidate.method.defaults
        return _with_weights(choice, tried) if may_weight else choice

    best = weighted(first)
    for candidate in candidates[1:]:
        _log.info(f"Trying {candidate.method.name} too")
        rival = tried(candidate.changed(**best.candidate.params))
        if _is_better(rival, best) and not (protects_classes and _lack(rival) > _lack(best)):
            best = rival

    while every_row and best.candidate is not every_row:
        comparison = best.trial.comparison
        loses_a_class = protects_classes and comparison.shortfalls(with_margin=False)
        if not loses_a_class and not comparison.is_clearly_behind():
            break
        fold, model = best.trial.trainer.held_out()[0]
        share = round(max(GROWTH * len(model.y) / len(fold.train), LEAST_SHARE), 3)
        _log.info(f"Trying {f'{100 * share:.3g} % of the' if share <= MOST_SHARE else 'all'} rows")
        larger = best.candidate.changed(size=share) if share <= MOST_SHARE else every_row
        best = weighted(tried(larger))
    return best


def _is_better(choice: Choice, than: Choice) -> bool:
    """A lead of less than its standard error does not count, since chance would decide."""
    gain, error = replace(choice.trial.comparison, reference=than.trial.comparison.predicted).gain
    return gain > error


def _with_weights(start: Choice, tried: Callable[[Candidate], Choice]) -> Choice:
    """Raise the weights of the classes that fall short, by small steps, until none does."""
    choices, weights = [start], dict(start.candidate.params.get("class_weight", {}))
    least, most = WEIGHT_FACTORS
    for _ in range(WEIGHTING_ROUNDS):
        if not (shortfalls := choices[-1].trial.comparison.shortfalls(with_margin=True)):
            break
        for label, lacking in shortfalls.items():
            weights[label] = round(weights.get(label, 1) * (least + lacking * (most - least)), 1)
        _log.info(f"Trying more weight for {len(weights):,} of the classes")
        choices.append(tried(start.candidate.changed(class_weight=dict(weights))))
    return min(choices, key=_lack)


def _lack(choice: Choice) -> float:
    return sum(choice.trial.comparison.shortfalls(with_margin=True).values())
