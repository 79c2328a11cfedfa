"""Any layout as one tidy table, which has a row for each score.

Its index is the score's column and line in the file. Its columns are `dataset`, `method`, `fold`,
the cell's `text`, its `value`, the `unit` of the last digit, and whether it is a `gap`.
"""

import re

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError
from knnbench.data.readers.grid import describe_cell, other_spellings
from knnbench.data.readers.numbers import not_a_number
from knnbench.scores.choices import Choices, flag
from knnbench.scores.layout import Layout
from knnbench.scores.names import is_fold
from knnbench.scores.summaries import is_summary

_COUNTER = re.compile(r"[IVX]+\.?|[0-9]+(st|nd|rd|th)|\w+ ?= ?[0-9.]+")
_NUMBERED = r"^(.*?[^\W_])[\W_]+((?:[^\W\d_]+[\W_]?)?[0-9]+)\)?$"  # such as `iris fold 3`


def with_names_filled(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Papers name a block of rows once. A lone row without a name is called by its line."""
    cells = cells.copy()
    for key in [*layout.datasets[:1], *layout.methods[:1], *layout.folds]:
        if not (empty := (cells[key] == "").to_numpy(bool)).any():
            continue
        lines = [f"{cells.index.name} {line}" for line in cells.index[empty]]
        if not (inner := [name for name in [*layout.keys, *layout.conditions] if name != key]):
            cells.loc[empty, key] = lines
            continue
        blocks = cells[inner[-1]].groupby((~empty).cumsum()).agg("\n".join)
        if empty[0] or blocks.nunique() > 1 or cells[key][~empty].duplicated().any():
            raise InputError(
                f"{describe_cell(cells[key][empty])} is empty; fill it, or leave the row out "
                f"with {flag('ignore', lines[0])}"
            )
        cells[key] = cells[key].mask(empty).ffill()
    return cells


def tidy_table(
    cells: pd.DataFrame, values: pd.DataFrame, layout: Layout, only_dataset: str
) -> pd.DataFrame:
    """Stack the columns of scores. `values` has their numbers, one column after another."""
    choices = layout.choices
    rows = pd.DataFrame(
        {"dataset": only_dataset, "method": "", "fold": ""}, cells.index, dtype=object
    )
    for role, keys in zip(rows, (layout.datasets, layout.methods, layout.folds), strict=True):
        if keys:
            rows[role] = [" ".join(filter(None, parts)) for parts in cells[keys].to_numpy(object)]
            variants = other_spellings(rows[role].rename(keys[0]))
            if role != "fold" and len(variants := variants[~variants.isin(choices.keep)]):
                raise InputError(
                    f"{describe_cell(variants)} is also spelt another way; use one, or add "
                    f"{flag('keep', *variants)} if they differ"
                )
    if choices.no_names and not layout.datasets and layout.header == "method":
        role = "fold" if choices.rows == "folds" or layout.folds else "dataset"
        rows[role] = [f"{cells.index.name} {line}" for line in cells.index]
    elif layout.datasets and not layout.folds and choices.rows != "datasets":
        rows = _with_folds_from_names(rows, only_dataset, choices)
    if rows.duplicated().any():  # which only --rows folds allows
        rows["fold"] += " " + rows.groupby(list(rows)).cumcount().astype(str)
    entries = pd.concat(dict.fromkeys(layout.scores, rows))
    headings = entries.index.get_level_values(0)
    if layout.header == "fold":
        entries["fold"] += " " + headings
    elif layout.header != "measure":
        entries[layout.header] = headings
    return entries.assign(
        text=cells[layout.scores].to_numpy(object).ravel("F"),
        value=values["value"].to_numpy(),
        unit=values["unit"].to_numpy(),
        gap=layout.figures.loc[cells.index, layout.scores].to_numpy().ravel("F") == "",
    )


def _with_folds_from_names(rows: pd.DataFrame, only_dataset: str, choices: Choices) -> pd.DataFrame:
    """Split names such as `iris fold 3`. Ask about `iris-3`, which could be a data set."""
    names = [name for name in rows["dataset"].unique() if not is_summary(name)]
    cuts = pd.Series(names, names, object).str.extract(_NUMBERED)
    stems, ends = cuts[0], cuts[1]
    shared = stems.notna().all() and stems.duplicated().any()
    if shared and (choices.rows == "folds" or all(map(is_fold, ends))):
        folds = rows["dataset"].map(ends).fillna("")
        return rows.assign(dataset=rows["dataset"].map(stems).fillna(rows["dataset"]), fold=folds)
    if choices.rows == "folds" and not rows.duplicated().any():
        return rows.assign(fold=rows["dataset"], dataset=only_dataset)
    is_grid = shared and 1 < stems.nunique() == len(names) / ends.nunique() and ends.nunique() > 2
    are_counters = 2 * sum(bool(_COUNTER.fullmatch(name)) for name in names) > len(names) > 2
    if not choices.rows and (is_grid or are_counters):
        raise InputError(
            f"{names[0]!r} and {names[1]!r} could be folds of one data set; add --rows folds if "
            "so, or else --rows datasets"
        )
    return rows


def by_dataset(entries: pd.DataFrame, column: str, rows: str = "dataset") -> pd.DataFrame:
    """Return means over folds, with a row for each data set or, if `rows` says so, each method.

    A method that lacks a fold has no score on that data set.
    """
    places, datasets = pd.factorize(entries["dataset"].to_numpy())
    columns, methods = pd.factorize(entries["method"].to_numpy())
    folds, labels = pd.factorize(entries["fold"].to_numpy())
    fold_counts = np.bincount(np.unique(places * len(labels) + folds) // len(labels))
    values = entries[column].to_numpy(float)
    is_score, shape = np.isfinite(values), (len(datasets), len(methods))
    cells = (places * len(methods) + columns)[is_score]
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    means = np.full(shape, np.nan)
    # pandas adds with compensation, so the order of the folds does not show in their mean.
    means[counts > 0] = pd.Series(values[is_score]).groupby(cells).mean().to_numpy()
    means[counts != fold_counts[:, None]] = np.nan
    table = pd.DataFrame(means, list(datasets), list(methods))
    return table if rows == "dataset" else table.T


def ranks_favour_lowest(entries: pd.DataFrame) -> bool:
    """Whether cells such as `0.12 (1)` give the first rank to most data sets' lowest scores."""
    first = entries["text"].str.contains(r"[(\[]\s*1(?:\.0)?\s*[)\]]")
    rows = entries.groupby(["dataset", "fold"])["value"]
    least, most = rows.transform("min"), rows.transform("max")
    is_lowest = (entries["value"] == least)[first & (least < most)]
    return bool(len(is_lowest) > max(1, rows.ngroups / 2) and is_lowest.mean() > 0.8)


def _first_cell(entries: pd.DataFrame) -> pd.Series:
    return entries["text"].iloc[:1].droplevel(0).rename(entries.index[0][0])


def reject_other_text(entries: pd.DataFrame) -> None:
    if len(wrong := entries[~np.isfinite(entries["value"]) & ~entries["gap"]]):
        cell, infinite = _first_cell(wrong), np.isinf(wrong["value"].iloc[0])
        parts = [f"{describe_cell(cell)} is infinite"] if infinite else not_a_number(cell).parts
        problem, *fixes = parts
        hint = flag("missing", cell.iloc[0])
        raise InputError(problem, f"; if it means that there is no score, add {hint}", *fixes)


def on_one_scale(entries: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """Where some cells have a per cent sign, others of at most 1 can be read in two ways."""
    values = entries["value"]
    marked = entries["text"].str.match(r"[^(]*%") & values.notna()
    if not marked.any() or choices.unmarked == "percent":
        return entries
    bare = ~marked & values.notna()
    fractions = bare & (values.abs() <= 1)
    if choices.unmarked:
        factors = np.where(fractions, 100, 1)
        return entries.assign(value=values * factors, unit=entries["unit"] * factors)
    # A row of ranks or wins has no such sign either, and may hold a 0 or a 1.
    if (fractions := fractions & (values % 1 != 0)).any():
        per_cent = _first_cell(entries[marked])
        raise InputError(
            f"{describe_cell(per_cent)} is per cent, but "
            f"{describe_cell(_first_cell(entries[fractions]))} may be a fraction; add "
            "--unmarked fractions or --unmarked percent, or --ignore what is no score"
        )
    return entries
