"""Leaving out what is surely no data set, method or fold, and asking about the rest."""

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError
from knnbench.data.readers.grid import describe_cell
from knnbench.data.readers.scores.choices import Choices, flag
from knnbench.data.readers.scores.entries import by_dataset
from knnbench.data.readers.scores.intruders import Certainty, Found, find_intruders, summary_rows
from knnbench.data.readers.scores.layout import Layout
from knnbench.data.readers.scores.vocabulary import is_summary

# Such as 5/1/3 or +4 =0 -2, for wins, ties and losses.
_RECORD = r"[(\[]?[-+=]?[0-9]+(\s*[-/:|,\x{2013} ]\s*[-+=]?[0-9]+){1,2}[)\]]?"


class Sifter:
    def __init__(self, cells: pd.DataFrame, layout: Layout, choices: Choices) -> None:
        self.cells, self.layout, self.choices = cells, layout, choices
        self.ignored: dict[str, str] = {}
        self.suspects: dict[str, str] = {}
        self.rows_left_out: list[str] = []

    def without(self, entries: pd.DataFrame, role: str, found: dict[str, str]) -> pd.DataFrame:
        present = set(entries[role].unique())
        self.ignored |= {name: what for name, what in found.items() if name in present}
        return entries[~entries[role].isin(list(found))]

    def without_summaries_of_folds(self, entries: pd.DataFrame) -> pd.DataFrame:
        for key in self.layout.folds:
            labels = self.cells[key].drop_duplicates()
            numbered = labels.str.contains("[0-9]")
            odd = (
                list(labels[~numbered]) if numbered.sum() > 1 else list(filter(is_summary, labels))
            )
            if not odd:
                continue
            entries = entries.assign(label=self.cells[key].loc[entries["line"]].to_numpy(object))
            means = (
                _finite(entries).groupby(["label", "dataset", "method"])[["value", "unit"]].mean()
            )
            values, units = (
                means[each].unstack(["dataset", "method"]).reindex(labels) for each in means
            )
            found = summary_rows(values, units, self.choices, odd)
            found = {name: each for name, each in found.items() if name in odd}
            self._ask([(key, found)])
            entries = self._settled(entries, "label", found)
        return entries

    def without_intruders(self, entries: pd.DataFrame, vouched: set[str]) -> pd.DataFrame:
        for role in ("dataset", "method"):
            entries = self.without(entries, role, self._records(entries, role))
        if entries.empty:
            raise InputError("it has no scores")
        scores, units = (by_dataset(_finite(entries), each) for each in ("value", "unit"))
        if self.layout.header in ("measure", "fold"):
            vouched = set(scores.columns)
        elif self.layout.header == "dataset":
            vouched = set()
        lines = {f"{self.cells.index.name} {line}" for line in entries["line"].unique()}
        unnamed = set() if self.choices.no_names else lines & set(scores.index)
        turned = self.layout.header == "dataset"
        rows, columns = find_intruders(scores, units, self.choices, unnamed, vouched, turned)
        self._ask([(self.layout.dataset, rows), (self.layout.method, columns)])
        self.rows_left_out += [name for name in rows if rows[name].certainty == Certainty.SURE]
        return self._settled(self._settled(entries, "dataset", rows), "method", columns)

    def _records(self, entries: pd.DataFrame, role: str) -> dict[str, str]:
        """Those that hold no score, but only counts such as wins, ties and losses."""
        if not (wrong := entries["value"].isna() & ~entries["gap"]).any():
            return {}
        records = wrong & entries["text"].astype("string[pyarrow]").str.fullmatch(_RECORD)
        only = (records | entries["gap"]).groupby(entries[role]).all()
        some = records.groupby(entries[role]).any()
        found = only.index[(only & some).to_numpy(bool)]
        what = "a summary: wins, ties and losses"
        return {name: what for name in found if not self.choices.keeps(name)}

    def _settled(self, entries: pd.DataFrame, role: str, found: Found) -> pd.DataFrame:
        sure = {name: what for name, (what, how) in found.items() if how == Certainty.SURE}
        self.suspects |= {name: each.what for name, each in found.items() if name not in sure}
        return self.without(entries, role, sure)

    def _ask(self, findings: list[tuple[str | None, Found]]) -> None:
        """About all at once. Each comes with the column that names it, unless the header does."""
        doubts = {
            name: f"{self._place(key, name)} looks like {what}"
            for key, found in findings
            for name, (what, certainty) in found.items()
            if certainty == Certainty.LIKELY
        }
        if doubts:
            them = "it" if len(doubts) == 1 else "them"
            raise InputError(
                f"{'; '.join(doubts.values())}. Leave {them} out with {flag('ignore', *doubts)}, "
                f"or count {them} with {flag('keep', *doubts)}"
            )

    def _place(self, key: str | None, name: str) -> str:
        if key is not None and len(cell := self.cells[key][self.cells[key] == name]):
            return describe_cell(cell)
        return f"column {name!r}" if name in self.cells else repr(name)


def _finite(entries: pd.DataFrame) -> pd.DataFrame:
    return entries.assign(value=entries["value"].where(np.isfinite(entries["value"])))
