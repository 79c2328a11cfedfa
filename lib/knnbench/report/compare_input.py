"""Describe what `knnbench compare` read, so that a user can check it before trusting the tests."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from knnbench.report.wording import counted, listed
from knnbench.scores import ScoreTable
from knnbench.scores.choices import flag, quoted

_MAX_NAMED = 12  # data sets


class Direction(NamedTuple):
    lower_is_better: bool
    reason: str  # completes "Lower is better, ..."
    measure: str | None  # its name within a sentence

    @property
    def sentence(self) -> str:
        return f"{'Lower' if self.lower_is_better else 'Higher'} is better, {self.reason}."


class CompareInput(NamedTuple):
    table: ScoreTable
    direction: Direction
    warning: Sequence[str] = ()  # about data sets that share rows: one line, and its details

    @property
    def measure(self) -> str:
        return self.direction.measure or "score"

    def sentences(self) -> list[str]:
        table, names = self.table, list(self.table.scores.index)
        if len(names) > _MAX_NAMED:  # show both ends, where summary rows usually are
            names = [*names[: _MAX_NAMED // 2], "...", *names[-_MAX_NAMED // 2 :]]
        datasets, methods = table.scores.shape
        sentences = [
            f"Read {counted(datasets, 'data set')}: {', '.join(names)}.",
            f"Read {counted(methods, 'method')}: {', '.join(table.scores.columns)}.",
            self.direction.sentence,
        ]
        if table.folds > 1:
            sentences.append(
                f"Each score is the mean of up to {table.folds} folds of its data set."
            )
        if table.conditions:
            stated = (f"{name} is {value}" for name, value in table.conditions.items())
            sentences.append(f"Used only the scores where {listed(stated)}.")
        return [*sentences, *table.notes, *self.warning, *self.choices()]

    def choices(self) -> list[str]:
        """Return a sentence for each row or column that was skipped, or counted despite a doubt."""
        suspects = (
            f"Counted {name!r}, although it is close to {what}. If it is a summary, add "
            f"{flag('ignore', name)}."
            for name, what in self.table.suspects.items()
        )
        return [*_skipped(self.table), *suspects]

    def as_dict(self) -> dict[str, Any]:
        table = self.table
        return {
            "datasets": list(table.scores.index),
            "methods": list(table.scores.columns),
            "measure": self.direction.measure,
            "lower_is_better": self.direction.lower_is_better,
            "direction": self.direction.reason,
            "folds": table.folds,
            "conditions": table.conditions,
            "ignored": table.ignored,
            "suspects": table.suspects,
            "notes": [*table.notes, *self.warning],
        }


def _skipped(table: ScoreTable) -> list[str]:
    """Return a sentence for each kind of row or column that was skipped."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, what in table.ignored.items():
        verb = "rank" if name in table.ignored_methods else "count"
        groups.setdefault((what, verb), []).append(name)
    return [
        f"Skipped {names[0]!r} as {what}. To {verb} it, add {flag('keep', names[0])}."
        if len(names) == 1
        else f"Skipped {quoted(names)}, each as {what}. To {verb} one, name it as in "
        f"{flag('keep', names[0])}."
        for (what, verb), names in groups.items()
    ]
