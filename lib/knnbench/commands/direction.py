"""Whether a table's lower or its higher scores are the better, and how that is known."""

import re
from pathlib import Path

from knnbench.core.errors import InputError
from knnbench.measures.columns import ALL_MEASURES
from knnbench.measures.measure import Measure
from knnbench.report.compare_input import Direction
from knnbench.scores import ScoreTable, measure_names
from knnbench.scores.names import words_of
from knnbench.scores.study_files import stored_datasets

_STATED = re.compile(
    r"(?i)\b(?:(lower|smaller|less)|higher|larger)\b((?: \w+){0,2}?),?"
    r"(?: (?:is|are|the|means?|indicates?|denotes?|=))? better|(↓)|↑"
)
_ASK = "add --lower-is-better or --higher-is-better"


def direction_of(table: ScoreTable, path: Path, flagged: bool | None) -> Direction:
    """`flagged` is whether lower is better by the user's word, which always holds."""
    # A report's exports are named after their measure.
    stem = re.sub(r"(-classifier-[0-9]+)?(-by-target)?(\..*)?$", "", path.name)
    named = table.measure is not None and not measure_names.is_generic(table.measure)
    name = table.measure if named and table.measure else stem
    known = _known(name)
    lower = None
    if known and _may_be_another_coverage(known, table, path):
        named = True
    elif known:
        lower = known.lower_is_better
    elif named or len(words_of(stem)) == 1:
        lower = measure_names.lower_is_better(name)
    label = known.name if known else name if named else None
    if flagged is not None:
        against = f", although for {label or name} it is the reverse" * (lower == (not flagged))
        return Direction(flagged, f"as the flag says{against}", label)
    if lower is not None and named:
        return Direction(lower, f"as the measure is {label}", label)
    if len(said := _stated(table.prose)) == 1:
        return Direction(said.pop(), "as the file says", label)
    if lower is not None:
        return Direction(lower, f"as the file is called {stem}", label)
    if named:
        raise InputError(f"it is not known whether a lower or a higher {name!r} is better; {_ASK}")
    if said:
        raise InputError(f"its text speaks for both lower and higher scores; {_ASK}")
    if word := measure_names.error_in(table.prose) or measure_names.error_in(
        f"{stem} {table.prose}"
    ):
        raise InputError(f"its name or text has {word!r}, so lower may be better; {_ASK}")
    if _holds_ranks(table):
        raise InputError(f"its scores look like ranks; {_ASK}")
    if table.ranks_favour_lowest:
        raise InputError(f"by its ranks, the lowest scores are the best; {_ASK}")
    return Direction(False, "by default; for errors or times add --lower-is-better", None)


def _stated(prose: str) -> set[bool]:
    """Whether lower is better, by each remark on the scores. "Smaller trees do better" is none."""
    return {
        bool(lower or arrow)
        for lower, subject, arrow in _STATED.findall(prose)
        if not subject
        or measure_names.is_measure(subject)
        or re.fullmatch(r"( the)? (value|score|number|result)s?", subject, re.I)
    }


def _may_be_another_coverage(measure: Measure, table: ScoreTable, path: Path) -> bool:
    """Coverage is a loss for label sets, but elsewhere it is a share, as for intervals."""
    # A study's exported tables lie in a folder beside its folds.parquet.
    studies = path, path.resolve().parent.parent / "folds.parquet"
    if measure.column != "coverage" or any(map(stored_datasets, studies)):
        return False
    median = table.scores.stack().median()
    return bool(0.5 <= median <= 1 or 50 <= median <= 100)


def _holds_ranks(table: ScoreTable) -> bool:
    scores = table.scores.dropna()
    return (
        len(scores) > 2
        and scores.shape[1] > 1
        and bool((scores == scores.rank(axis=1)).all(axis=None))
    )


def _known(name: str) -> Measure | None:
    words = words_of(name)
    for measure in ALL_MEASURES.values():
        if words in (words_of(measure.column), words_of(measure.title)):
            return measure
    return None
