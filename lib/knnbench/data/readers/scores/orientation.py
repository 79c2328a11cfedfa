"""Which of two lists of names is the data sets, and which the methods."""

from collections.abc import Callable, Collection, Sequence

import pandas as pd

from knnbench.core.errors import InputError
from knnbench.data.readers.scores import vocabulary
from knnbench.data.readers.scores.choices import Choices, flag
from knnbench.data.readers.scores.columns import Columns


def methods_are_rows(columns: Columns, label: str, header: list[str], choices: Choices) -> bool:
    """Of a wide table, whose rows are named in the column `label`."""
    if choices.rows or label in (choices.dataset_column, choices.method_column):
        return choices.rows == "methods" or label == choices.method_column
    names = list(columns.cells[label].unique())
    # Papers also put "Method" or "Data set" in the corner as a heading of the columns.
    heading = bool(vocabulary.called([label], vocabulary.METHOD)) - bool(
        vocabulary.called([label], [*vocabulary.DATASET, "set"])
    )
    known = _like_methods(names) - _like_methods(header)
    # Data sets differ more than methods do, and there are usually more of them.
    ranks = _ranked(columns.roughly(header))
    across, down = ranks.mean().var(), ranks.mean(axis=1).var()
    if heading > 0 and not known:
        if not (len(names) > len(header) and down > 4 * across):
            return True
    elif votes := heading + known:
        return votes > 0
    elif not heading and (len(header) <= max(4, len(names)) or not across > 4 * down):
        return False
    raise InputError(
        f"its rows ({names[0]!r}, ...) could be the methods, and its columns ({header[0]!r}, ...) "
        "the data sets; add --rows methods if so, or else --rows datasets"
    )


def datasets_among(columns: Columns, first: str, second: str, keys: Sequence[str]) -> str:
    """Of two columns of a long table, whose headings do not say."""
    names, others = (list(columns.cells[name].unique()) for name in (first, second))
    if votes := _like_methods(others) - _like_methods(names):
        return first if votes > 0 else second
    scores = [name for name in columns.figures if name not in [*columns.words, *keys]]
    if scores and len(names) >= len(others):
        ranks = _ranked(columns.roughly(scores[-1:])).iloc[:, 0]
        spreads = [ranks.groupby(columns.cells[name]).mean().var() for name in (first, second)]
        if spreads[0] > spreads[1]:
            return first
    raise InputError(
        f"either {first!r} or {second!r} could name the data sets; add "
        f"{flag('dataset-column', first)} or {flag('dataset-column', second)}"
    )


def _like_methods(names: Collection[str]) -> int:
    """1 if they are, and -1 if they are like data sets."""

    def many(test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, names)) >= len(names)

    return many(vocabulary.is_known_method) - many(vocabulary.is_known_dataset)


def _ranked(scores: pd.DataFrame) -> pd.DataFrame:
    """Among all cells, so that no one huge column decides."""
    ranks = pd.Series(scores.to_numpy().ravel()).rank().to_numpy()
    return pd.DataFrame(ranks.reshape(scores.shape), scores.index)
