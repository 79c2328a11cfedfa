"""Published scores beside the study's. Their names always say that they come from other folds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from knnbench.measures.columns import REDUCTION
from knnbench.report.bibliography import citations, keys_of_table
from knnbench.report.conclusions import left_out
from knnbench.report.document import Block, Collapsible, Text
from knnbench.report.full_study import FullStudy, published_names, with_condition
from knnbench.report.score_tables import score_table
from knnbench.report.significance_section import significance_section
from knnbench.report.study_means import measure_named
from knnbench.report.wording import at_level, listed
from knnbench.stats.comparison import compare


def describe(full: FullStudy) -> list[str]:
    names = [table["name"] for table in full.study.get("published", [])]
    how = "were taken from published tables. They use other folds, and are compared separately"
    return [f"The scores of {listed(names)} {how}."] if names else []


def section(full: FullStudy) -> list[Block]:
    tables = enumerate(full.study.get("published", []), 1)
    return [block for number, table in tables for block in _beside(full, table, number)]


def _beside(full: FullStudy, table: dict[str, Any], number: int) -> Iterator[Block]:
    source, measure = table["name"], measure_named(full.task, table["measure"])
    if measure not in (summary := full.summary(table["noise"])).measures:
        text = f"The comparison with {source} needs the study's scores.parquet, which is missing."
        yield Text(text, "warning")
        return
    theirs = pd.DataFrame(table["scores"], dtype=float).set_axis(published_names(table), axis=1)
    datasets = [name for name in summary.datasets if name in theirs.index]
    scores = summary.by_dataset(measure.column).join(theirs).loc[datasets]
    countable = [name for name in datasets if name in summary.counted_datasets]
    far = [] if measure == REDUCTION else _far_from_ours(scores, list(theirs))
    level = f"{at_level(table['noise'])}, " if full.has_noise else ""
    condition = f"{level}beside {source} on other folds"
    measure = with_condition(measure, f"published_{number}", condition)
    caution = (
        f"The columns of {source} were read from {table['file']}, and were not run here. Their "
        "folds differ from this study's, and their data, preprocessing and classifier may differ "
        "too, so a small difference means nothing."
    )
    keys = keys_of_table(table, number)
    cited = citations(keys).values() if table["is_shipped"] else [table.get("citation") or source]
    yield Text(" ".join([f"Source: {'; '.join(cited).rstrip('.')}.", *table["notes"]]))
    if far:
        yield Text(
            f"Check the measure and the unit of {listed(far)}: on most data sets, those scores are "
            "less than half of this study's lowest or more than twice its highest.",
            "warning",
        )
    gaps = [(row, name) for row in datasets for name in theirs if pd.isna(scores.loc[row, name])]
    shown = score_table(scores, measure, caution, [*summary.missing, *gaps], None, countable)
    yield replace(shown, title=measure.title, cites=keys)

    result = compare(scores.loc[countable], measure.lower_is_better, summary.alpha)
    styles = full.styles | {name: full.styles[name] | {"fillstyle": "none"} for name in theirs}
    tests = significance_section(result, measure, styles, is_brief=True)
    yield Collapsible(f"Tests beside {source}", [*map(Text, left_out(result)), *tests])


def _far_from_ours(scores: pd.DataFrame, theirs: list[str]) -> list[str]:
    """Return the published columns that are far enough off to be error rates or in another unit."""
    ours = scores.drop(columns=theirs)
    lowest, highest = ours.min(axis=1), ours.max(axis=1)
    is_far = scores[theirs].lt(lowest / 2, axis=0) | scores[theirs].gt(2 * highest, axis=0)
    counts = is_far[lowest > 0].sum()
    return list(counts.index[2 * counts > scores[theirs].count()])
