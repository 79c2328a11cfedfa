"""What the cells of each column are like, before its role is known."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from knnbench.data.readers.scores.figures import figures_of

_WHOLE = re.compile(r"[0-9]+([.,]0)?")
_SAMPLE = 2000  # different values, of a column that may have millions


class Columns:
    def __init__(self, cells: pd.DataFrame, missing: Collection[str]) -> None:
        self.cells = cells
        self.figures = {name: figures_of(column, missing) for name, column in cells.items()}
        self.words: list[str] = []  # mostly, so that a stray word among scores is still an error
        self.whole: list[str] = []
        for name, figures in self.figures.items():
            numbers = list(filter(None, figures))
            if figures.count(None) > len(numbers):
                self.words.append(name)
            elif numbers and all(map(_WHOLE.fullmatch, numbers)):
                self.whole.append(name)

    def has_figures(self, name: str) -> bool:
        return any(self.figures[name])

    def mostly(self, name: str, test: Callable[[str], bool]) -> bool:
        values = [value for value in self.cells[name].unique()[:_SAMPLE] if value]
        return 2 * sum(map(test, values)) > len(values)

    def varies(self, name: str, keys: Sequence[str]) -> bool:
        """Among rows that agree in the `keys`."""
        distinct = self.cells[[*keys, name]].drop_duplicates()
        return bool(distinct.duplicated(list(keys)).any()) if keys else len(distinct) > 1

    def counts(self, name: str) -> bool:
        """Whether its numbers are 1, 2, 3 and so on, or start from 0."""
        numbers = self.roughly([name])[name].dropna().sort_values().to_numpy()
        return len(numbers) > 1 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())

    def others_are_fractions(self, name: str) -> bool:
        """Whether numbers above 100 stand beside scores of at most 1."""
        numbers = self.roughly([each for each in self.figures if each not in self.words])
        others = numbers.drop(columns=name)
        return bool(others.abs().max().max() <= 1 and numbers[name].max() > 100)

    def roughly(self, names: Sequence[str]) -> pd.DataFrame:
        """Their numbers, well enough to judge a layout: every comma is taken as a decimal one."""
        texts = {
            name: [(each or "").replace(",", ".") for each in self.figures[name]] for name in names
        }
        numbers = {name: pd.to_numeric(text, errors="coerce") for name, text in texts.items()}
        return pd.DataFrame(numbers, self.cells.index, dtype=float).replace(np.inf, np.nan)
