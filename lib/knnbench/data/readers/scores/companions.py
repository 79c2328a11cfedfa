"""Columns that go with another, such as `knn sd`, and headings that name a measure too."""

import re
from collections.abc import Iterator

from knnbench.core.errors import InputError
from knnbench.data.readers.scores.choices import Choices, flag, quoted
from knnbench.data.readers.scores.vocabulary import is_aside, is_average, is_measure, is_spread
from knnbench.data.roles import plain


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """Each way to take a word or a few off either end, as (the rest, those words)."""
    for cut in re.finditer(r" +(?:[:/-] +)?|[_.:/~-]+|(?=[(\[±])|(?<=[a-z])(?=[A-Z])", name):
        left, right = name[: cut.start()].rstrip(), name[cut.end() :]
        if left.strip() and right:
            yield left, right.strip("()[]")
            yield right, left


def without_companions(columns: list[str], choices: Choices) -> tuple[dict[str, str], list[str]]:
    """The columns of scores, each with its name apart from any `mean`; and the other columns."""
    stems = {name: name for name in reversed(columns)}
    stems |= {
        rest: name
        for name in columns
        for rest, word in _cuts(name)
        if is_average(word) and rest not in stems
    }
    owners = {plain(stem): name for stem, name in stems.items()}
    owners |= {plain(name): name for name in choices.ignore if plain(name) not in owners}
    names, companions = {name: name for name in columns}, []
    bare = [name for name in columns[1:] if is_spread(name)]
    for name in columns:
        stem = next((r for r, word in _cuts(name) if is_aside(word) and plain(r) in owners), None)
        if not choices.keeps(name) and (stem or (name in bare and len(bare) > 1)):
            companions.append(name)
            if stem and plain(stem) != plain(owner := owners[plain(stem)]):
                names[owner] = stem
    kept = (name for name in columns if name not in companions)
    return {name: names[name] for name in kept}, companions


def of_one_measure(methods: dict[str, str], choices: Choices) -> tuple[dict[str, str], str | None]:
    """Of columns such as `knn auc` and `knn time`, those to compare; and their measure."""
    by_measure: dict[str, dict[str, str]] = {}
    for column, name in methods.items():
        cuts = sorted(_cuts(name), key=lambda cut: len(cut[0]))
        found = [
            (rest, word)
            for rest, word in cuts
            if (is_measure(word) or plain(word) in ("train", "test")) and not is_measure(rest)
        ]
        # Of `knn test error`, the measure is the longest end that another column has too.
        for rest, word in found:
            if sum(word in other for other in methods.values()) > 1:
                by_measure.setdefault(word, {})[column] = rest
                break
    covered = sum(map(len, by_measure.values()))
    if choices.score is not None:
        for measure, columns in by_measure.items():
            if plain(measure) == plain(choices.score):
                return columns, measure
        if not by_measure:
            raise InputError("--score is for a long table, which has a column called 'method'")
    elif len(by_measure) == 1 and covered == len(methods):
        return methods, next(iter(by_measure))
    elif len(by_measure) < 2 or all(choices.keeps(measure) for measure in by_measure):
        return methods, None
    raise InputError(
        f"its columns hold several measures; choose one with --score: {quoted(by_measure)}. "
        f"If each column is a method, add {flag('keep', *by_measure)}"
    )
