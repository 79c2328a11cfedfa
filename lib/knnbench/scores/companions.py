"""Find the columns that accompany a method's scores: deviations, bounds, ranks and counts.

The name must be that of another column with a word added, as `svm_std` is, and the values must
fit that word. `ResNet-SE` is a method if its values are like those of `ResNet`.
"""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from knnbench.data.roles import plain
from knnbench.scores.choices import Choices
from knnbench.scores.names import AVERAGES, key_of, splits, vocabulary, words_of
from knnbench.scores.summaries import DEVIATIONS, RANKS, Finding

_SPREADS = {
    "a standard deviation": [*DEVIATIONS, "dev"],
    "a standard error": vocabulary("se sem stderr std-error standard-error"),
    "a variance": ["var", "variance"],
    "the width of an interval": vocabulary("ci 95-ci iqr"),
}
_KINDS = _SPREADS | {
    "a lower bound": vocabulary("lo low lower lcl ci-low ci-lower min"),
    "an upper bound": vocabulary("hi high upper ucl ci-high ci-upper max"),
    "a rank": RANKS,
    "a count": vocabulary("count median-k least-k greatest-k"),
    "another statistic of a method": ["median", "train", "training"],
}
_SMALL = 0.25  # of the score that it accompanies
_SMALL_IF_REPEATED = 0.7  # where several methods have a column that is plainly a deviation


def kind_of(word: str) -> str | None:
    """Return what a column holds if this word is added to a method's name."""
    key = "sd" if word.startswith(("±", "+/-", "+-")) else key_of(word).rstrip("0123456789")
    return next((kind for kind, words in _KINDS.items() if key in words), None)


def is_spread(word: str) -> bool:
    return kind_of(word) in _SPREADS


def find_companions(
    scores: pd.DataFrame, choices: Choices
) -> tuple[dict[str, Finding], dict[str, str]]:
    """Return the companions, and the shorter names of their owners: `svm` for `svm_mean`."""
    pairs = _pairs(list(scores.columns), choices.ignore)
    repeats = Counter(plain(word) for _, _, word in pairs.values())
    kinds = {(owner, kind_of(word)) for owner, _, word in pairs.values()}
    others = scores.drop(columns=[name for name in pairs if kind_of(pairs[name][2])]).abs()
    least, found, renamed = others.min(axis=1), {}, {}
    deviations = _deviations_of_every_method(scores, pairs)
    for name, (owner, stem, word) in pairs.items():
        kind, values, count = kind_of(word), scores[name].dropna(), repeats[plain(word)]
        beside = scores.get(owner, least)[values.index]
        # `svm_std` is how a column is named, but `ResNet-SE` and `std-knn` are how methods are.
        is_rare = count == 1 or 2 * count < scores.shape[1]
        is_like_method = is_rare and (f"{stem}-{word}" == name or not name.startswith(stem))
        action = None
        if name in deviations:
            action = "skip"
        elif kind in _SPREADS:
            action = _judge_spread(values, beside, word, count > 1, is_like_method)
            # Among times and errors, one method can be much smaller than another.
            is_varied = is_like_method and others.max(axis=None) * _SMALL > least.min()
            if action and (is_varied or (count == 1 and (values / least).median() > _SMALL)):
                action = "ask"
        elif kind in ("a lower bound", "an upper bound"):
            is_bound = not (values > beside if kind == "a lower bound" else values < beside).any()
            has_both = {(owner, "a lower bound"), (owner, "an upper bound")} <= kinds
            if is_bound and (has_both or not is_like_method):
                action = "skip" if has_both and not is_like_method else "ask"
        elif kind in ("a rank", "a count"):
            most = scores.shape[1] if kind == "a rank" else float("inf")
            action = _judge_ranks(values, beside, most, count > 1)
        elif kind:
            action = "ask" if count > 1 and owner in scores else None
        elif 2 * count == scores.shape[1] > 2 and (values / beside).abs().median() < _SMALL:
            action = "ask"  # every method has a small column under a word that is not known
        if action and (owner or action == "skip") and not choices.keeps(name):
            found[name] = Finding(kind or "a deviation", action if owner else "ask")
            if owner in scores and plain(stem) != plain(owner):
                renamed[owner] = stem
    return found, renamed


def _pairs(columns: list[str], ignored: Collection[str]) -> dict[str, tuple[str, str, str]]:
    """Map each possible companion to its owner, their common stem, and the added word."""
    means = {stem: n for n in columns[::-1] for stem, word in splits(n) if key_of(word) in AVERAGES}
    owners = {plain(stem): name for stem, name in means.items()}
    owners |= {plain(name): name for name in [*ignored, *columns]}
    pairs = {}
    for name in columns:
        owned = [(owners.get(plain(stem), name), stem, word) for stem, word in splits(name)]
        if owned := [each for each in owned if each[0] != name]:
            pairs[name] = max(owned, key=lambda each: bool(kind_of(each[2])))
        elif len(words := words_of(name)) > 1 and is_spread(words[-1]):
            pairs[name] = "", name, words[-1]
    return pairs


def _deviations_of_every_method(
    scores: pd.DataFrame, pairs: dict[str, tuple[str, str, str]]
) -> Collection[str]:
    """Judge such columns together, since a loss near 0 can be as small as its own deviation."""
    owners = {
        name: owner
        for name, (owner, _, word) in pairs.items()
        if owner in scores and key_of(word) in DEVIATIONS
    }
    if len(owners) < 2 or {*owners, *owners.values()} != set(scores.columns):
        return ()
    values, beside = scores[list(owners)], scores[list(owners.values())].abs().to_numpy()
    is_small = (values / beside).stack().median() < _SMALL_IF_REPEATED
    return owners if is_small and not (values < 0).any(axis=None) else ()


def _judge_spread(
    values: pd.Series, beside: pd.Series, word: str, is_repeated: bool, is_like_method: bool
) -> str | None:
    if (values < 0).any():
        return None
    ratios = (values / beside.abs()).dropna()
    is_plain = key_of(word) not in ("se", "sem", "dev", "ci") and not is_like_method
    limit = _SMALL_IF_REPEATED if is_plain and is_repeated else _SMALL
    if ratios.empty or ratios.median() < limit:
        return "skip"
    is_score = ratios.between(0.75, 1.33).mean() > 0.6 if is_plain else ratios.median() > 0.5
    return None if is_score else "ask"


def _judge_ranks(
    values: pd.Series, beside: pd.Series, most: float, is_repeated: bool
) -> str | None:
    is_whole, is_alike = (values % 0.5 == 0).all(), 0.5 < (values / beside).median() < 2
    if (values < 1).any() or (is_alike and (not is_whole or (beside % 0.5 == 0).all())):
        return None
    if (values <= most).all():
        return "skip" if is_whole or is_repeated else None
    return "ask" if is_whole else None
