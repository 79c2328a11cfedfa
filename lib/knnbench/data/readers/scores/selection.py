"""The rows and columns of one measure under one set of conditions. None is averaged unasked."""

import pandas as pd

from knnbench.core.errors import InputError, unknown_name
from knnbench.data.readers.grid import describe_cell
from knnbench.data.readers.scores import vocabulary
from knnbench.data.readers.scores.choices import Choices, flag, quoted
from knnbench.data.readers.scores.columns import Columns
from knnbench.data.readers.scores.companions import of_one_measure, without_companions
from knnbench.data.readers.scores.layout import Layout
from knnbench.data.roles import find_name, plain


def rows_where(cells: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    """Numbers match however they are written."""
    values = list(cells[name := find_name(name, list(cells.columns))].unique())
    numbers = pd.to_numeric(pd.Series([value, *values]).str.replace(",", "."), errors="coerce")
    same = [each for each, number in zip(values, numbers[1:], strict=True) if number == numbers[0]]
    return cells[cells[name].isin(same or [find_name(value, values, name)])]


def choose_conditions(
    cells: pd.DataFrame, layout: Layout, choices: Choices, notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The rows that remain, and their measure if a column names it."""
    measure, open_questions = None, []
    for name in layout.conditions:
        values = list(cells[name].unique())
        if not vocabulary.called([name], vocabulary.CONDITION):
            if choices.score is not None and plain(choices.score) not in map(plain, layout.scores):
                values = [find_name(choices.score, values, "measure")]
                cells = cells[cells[name] == values[0]]
            if len(values) > 1:
                hint = f"; if these are no measures, add {flag('keep', name)}"
                hint *= not vocabulary.called([name], vocabulary.MEASURE)
                raise InputError(f"choose a measure with --score: {quoted(values)}{hint}")
            measure = values[0]
        elif plain(name) == "target" and "" in values and len(values) > 1:
            cells = cells[cells[name] == ""]
            notes.append(
                f"The scores are those over all targets; for one, add {flag('where', name + '=')}"
                "NAME."
            )
        elif len(values) > 1:
            # One value for each data set only describes it.
            datasets = cells[[layout.dataset, name]] if layout.dataset is not None else None
            if datasets is None or datasets.drop_duplicates()[layout.dataset].duplicated().any():
                question = _choose_among(name, values)
                if plain(name) == "target":
                    question += f", or take their mean with {flag('fold-column', name)}"
                open_questions.append(question)
    if open_questions:
        raise InputError("; ".join(open_questions))
    return cells, measure


def _choose_among(name: str, values: list[str]) -> str:
    example = flag("where", f"{name}={values[0]}")
    return f"column {name!r} holds {quoted(values)}: choose one, as in {example}"


def choose_scores(
    columns: Columns, layout: Layout, choices: Choices, measure: str | None, notes: list[str]
) -> tuple[dict[str, str], str | None, set[str]]:
    """The columns to read, each with its name; their measure; and the names that have an `sd`."""
    names, companions = without_companions(layout.scores, choices)
    if layout.header == "measure":
        column = _score_column(columns, layout, names, choices, measure)
        return {column: column}, column if measure is None else measure, set()
    if "" in names:
        raise InputError(f"a column of scores has no name; name it, or add {flag('ignore', '')}")
    if layout.header == "fold":
        companions += [name for name in names if not vocabulary.is_fold(name)]
        names = {name: name for name in names if name not in companions}
    elif measure is None:
        names, measure = of_one_measure(names, choices)
    if companions:
        notes.append(
            f"These columns only go with the scores, and are not read: {quoted(companions, 6)}."
        )
    doubted = [name for name in names if vocabulary.is_measure(name) and not choices.keeps(name)]
    if len(doubted) > 1 and len(doubted) == len(names) and measure is None and not choices.rows:
        raise InputError(
            f"the columns {quoted(doubted)} look like measures, not like methods; if they are "
            f"methods, add {flag('keep', *doubted)}"
        )
    accompanied = {names[c] for c in names if any(each.startswith(c) for each in companions)}
    return names, measure, accompanied


def _score_column(
    columns: Columns, layout: Layout, names: dict[str, str], choices: Choices, measure: str | None
) -> str:
    filled = [name for name in layout.scores if columns.has_figures(name)] or layout.scores
    wanted = choices.score
    if wanted is not None and (measure is None or plain(wanted) in map(plain, filled)):
        if plain(wanted) not in map(plain, [*filled, *names.values()]):
            raise unknown_name("column of scores", wanted, filled)
        stems = {plain(stem): column for column, stem in names.items()}
        return wanted if wanted in filled else stems.get(plain(wanted)) or find_name(wanted, filled)
    candidates = [name for name in filled if name in names]
    # A deviation, a size or the number of a fold is no rival to the one column of scores.
    rivals = [
        name
        for name in candidates
        if not vocabulary.is_spread(name)
        and not (
            name in columns.whole
            and (vocabulary.is_size(name) or _numbers_repeats(columns, layout, name))
        )
    ]
    if measure is not None:
        rivals = [name for name in rivals if plain(name) == "value"] or rivals
    if len(rivals := rivals or candidates) > 1:
        hint = f"; if these are methods, add {flag('fold-column', layout.method or '')}"
        guessed = not vocabulary.called([layout.method or ""], vocabulary.METHOD)
        hint = hint if guessed and layout.dataset is not None else ""
        if layout.dataset is None and not layout.folds:
            hint = "; if these are data sets, add --rows methods"
        raise InputError(f"choose the scores with --score: {quoted(rivals)}{hint}")
    return rivals[0]


def _numbers_repeats(columns: Columns, layout: Layout, name: str) -> bool:
    """Whether it has the same few values for every data set and method."""
    rows = len(columns.cells)
    few = 2 * columns.cells[name].nunique() <= rows and not vocabulary.is_measure(name)
    return few and columns.varies(name, layout.keys)


def reject_repeats(cells: pd.DataFrame, layout: Layout, unread: list[str]) -> None:
    """Rows with the same keys differ in something that the user must choose or call a fold."""
    keys = layout.keys
    if not keys or not (twice := cells.duplicated(keys)).any():
        return
    problem = f"{describe_cell(cells[keys[0]][twice])} is there twice"
    distinct = len(cells) - twice.sum()
    for name in sorted(unread, key=lambda each: cells[each].nunique()):
        values = list(cells[name].unique())
        if 2 * len(values) <= len(cells) and (~cells.duplicated([*keys, name])).sum() > distinct:
            roles = [f"{flag('fold-column', name)} if they are folds"]
            roles += [f"{flag('dataset-column', name)} if data sets"] * (layout.dataset is None)
            roles += [f"{flag('method-column', name)} if methods"] * (layout.method is None)
            raise InputError(f"{problem}; {_choose_among(name, values)}, or add {', '.join(roles)}")
    raise InputError(f"{problem}; remove one, or add --rows folds if such rows are folds")
