"""Columns that go with another, such as `knn sd`, and headings that name a measure too."""

import re
from collections.abc import Collection, Iterator

from knnbench.core.errors import InputError
from knnbench.data.readers.scores.choices import Choices, flag, quoted
from knnbench.data.readers.scores.headers import UNNAMED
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
        crossed = [each for way in _crossings(methods) for each in way.items()]
        for measure, columns in [*by_measure.items(), *crossed]:
            if plain(measure) == plain(choices.score):
                return columns, measure
        if not (by_measure := by_measure or dict(crossed)):
            raise InputError("--score is for a long table, which has a column called 'method'")
    elif len(by_measure) == 1 and covered == len(methods):
        return methods, next(iter(by_measure))
    elif len(by_measure) < 2 or all(choices.keeps(measure) for measure in by_measure):
        return methods, None
    raise _several_measures(by_measure)


def reject_parts_of_methods(methods: list[str], choices: Choices) -> None:
    """Of the columns that remain, in any language: `Tra` and `Tst` under each method, for one."""
    if nameless := [name for name in methods if UNNAMED in name and not choices.keeps(name)]:
        raise InputError(
            f"column {nameless[0]!r} has no heading of its own; join it to the score that it is "
            f"part of, name it, or add {flag('ignore', *nameless)}"
        )
    ways = _crossings({name: name for name in methods})
    if ways and not any(all(map(choices.keeps, way)) for way in ways):
        raise _several_measures(min(ways, key=len))


def _crossings(methods: dict[str, str]) -> list[dict[str, dict[str, str]]]:
    """Where several names each come with the same last words, or first words: the columns by word.

    With a number, as in `k=3`, it is a method's setting.
    """
    ways = []
    for side in (0, 1):
        by_word: dict[str, dict[str, str]] = {}
        for column, name in methods.items():
            if cuts := list(_cuts(name))[side::2]:
                rest, word = cuts[side - 1]
                by_word.setdefault(word, {})[column] = rest
        stems = {frozenset(columns.values()) for columns in by_word.values()}
        is_full = len(stems) == 1 and sum(map(len, by_word.values())) == len(methods)
        if is_full and 1 < len(by_word) < len(methods):
            ways.append(by_word)
    has_settings = any("=" in name for name in methods.values()) or any(
        all(re.match("[0-9]|[a-z][0-9]+$", word) for word in way) for way in ways
    )
    return [] if has_settings else ways


def _several_measures(measures: Collection[str]) -> InputError:
    return InputError(
        f"its columns seem to hold several measures; choose one with --score: {quoted(measures)}. "
        f"If each column is a method, add {flag('keep', *measures)}"
    )
