"""What a reader should know before trusting a study's ranking.

A caveat is a warning on the first screen only if it could change the conclusion. One that concerns
certain data sets could do so if the result is different without them, by more than the
measure's region of practical equivalence.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from knnbench.models.classifier import Classifier
from knnbench.report.by_class import dropped_by_run
from knnbench.report.conclusions import left_out, shared_rows
from knnbench.report.document import Block, Cell, Table, Text, collapsed
from knnbench.report.full_study import FullStudy
from knnbench.report.opening import Standing
from knnbench.report.score_tables import number_cell
from knnbench.report.study_means import Summary, kept_rows
from knnbench.report.wording import at_level, counted, first_few, listed, listed_briefly
from knnbench.stats.comparison import compare
from knnbench.store.versions import mixed

_MAX_NAMED = 12
_LEAST_COPIED = 0.01  # a smaller share of copied test rows can barely move a score


class Caveat(NamedTuple):
    line: str
    detail: str = ""
    datasets: Collection[str] | None = None  # None if it always belongs on the first screen


def caveats(full: FullStudy, standing: Standing) -> tuple[list[Block], list[Block]]:
    """Return the warnings for the first screen, and the notes for the section Protocol."""
    ranked, every = full.summary(), full.summary(methods=list(full.methods))
    found = [*_gaps(full, ranked), *_about_winner(ranked, standing), *_about_data(every)]
    if sentences := shared_rows(ranked.datasets, ranked.counted_datasets):
        found.append(Caveat(*sentences))
    warnings, notes = list[Block](), list[Block]()
    for line, detail, datasets in [*found, *_about_prototypes(every), *_about_code(ranked)]:
        change = "" if datasets is None else _change_without(standing, datasets)
        if change is None:
            notes.append(Text(f"{line} {detail}".strip(), "note"))
        else:
            warnings.append(Text(f"{line} {change}".strip(), "warning", detail))
    return warnings, [*notes, *_missing_table(full)]


def _change_without(standing: Standing, datasets: Collection[str]) -> str | None:
    """Say how the conclusion differs on the other data sets. Return None if it is the same."""
    if standing.result.scores.index.intersection(datasets).empty:
        return None
    scores = standing.result.scores.drop(index=datasets, errors="ignore")
    if scores.empty:
        return ""
    rest = standing._replace(result=compare(scores, standing.measure.lower_is_better))
    winner, rival, rope = standing.result.ranking[0], standing.rival, standing.result.rope
    if rest.lead(other := rest.result.ranking[0], winner) > rope:
        return f"On the other data sets, {other} ranks first."
    if rival and standing.lead(winner, rival) > rope and rest.lead(winner, rival) <= 0:
        return f"On the other data sets, {winner} has no lead over {rival}."
    return None


def _few(datasets: Collection[str]) -> str:
    return listed(datasets) if len(datasets) <= 3 else counted(len(datasets), "data set")


def _runs_in_words(runs: Iterable[tuple[str, str]]) -> str:
    """Describe pairs of a data set and a method, as in "enn on iris and wine; cnn on iris"."""
    datasets: dict[str, dict[str, None]] = {}
    for dataset, method in runs:
        datasets.setdefault(method, {})[dataset] = None
    named = [f"{method} on {_few(names)}" for method, names in datasets.items()]
    return "; ".join(first_few(named, _MAX_NAMED, "method"))


def _gaps(full: FullStudy, summary: Summary) -> Iterator[Caveat]:
    def place(run: dict[str, Any]) -> str:
        return run["dataset"] + f" {at_level(run.get('noise', 0))}" * full.has_noise

    if missing := [(place(run), run["method"]) for run in full.study["missing"]]:
        basis = "No data set is left for means and tests."
        if len(summary.missing) < len(missing):
            basis = "Each table and test uses only the data sets that are complete for it."
        elif complete := len(summary.counted_datasets):
            basis = f"Means and tests use only the {counted(complete, 'complete data set')}."
        yield Caveat(f"This report is partial. {basis}", f"Missing: {_runs_in_words(missing)}.")
    causes = []
    for classifier in dict.fromkeys(each["classifier"] for each in full.study["refusals"]):
        runs = [each for each in full.study["refusals"] if each["classifier"] == classifier]
        causes.append(
            f"{classifier} could not be trained on the kept rows of "
            f"{counted(sum(run['folds'] for run in runs), 'fold')}, so its scores are undefined "
            f"for {_runs_in_words((run['dataset'], run['method']) for run in runs)}. The first "
            f"error was: {runs[0]['error']}"
        )
    if "undefined_targets" in (folds := summary.results.folds):
        flat = folds.explode("undefined_targets").dropna(subset="undefined_targets")
        causes += [
            f"aRRMSE is undefined on {dataset}, because in some fold the training mean predicts "
            f"{listed(names.unique())} without error."
            for dataset, names in flat.groupby("dataset", sort=False)["undefined_targets"]
        ]
    if gaps := summary.compare(summary.leading).left_out:
        line = f"Means and tests leave out {_few(gaps)}, where {summary.leading.name} is undefined."
        yield Caveat(line, " ".join(causes or left_out(summary.compare(summary.leading))))
    else:
        yield from (Caveat(cause, datasets=()) for cause in causes)


def _missing_table(full: FullStudy) -> list[Block]:
    rows = [
        [Cell(run["dataset"]), Cell(run["method"]), *full.noise_cells(run.get("noise", 0))]
        + [number_cell(run[key], 0) for key in ("done", "expected")]
        for run in full.study["missing"]
    ]
    header = ["Data set", "Method", *full.noise_header, "Done", "Expected"]
    note = "These runs are left out everywhere, even if some of their folds are done."
    table = Table("missing", "Missing runs", header, rows, note, key_columns=len(header) - 2)
    return [collapsed(table)] if rows else []


def _about_winner(summary: Summary, standing: Standing) -> Iterator[Caveat]:
    winner = next(iter(standing.result.ranking), None)
    if datasets := [dataset for dataset, method in dropped_by_run(summary) if method == winner]:
        noun = summary.noun
        line = f"{winner} dropped a whole {noun} in some folds of {_few(datasets)}."
        yield Caveat(
            line, f"It could never predict that {noun}. The section By {noun} has details."
        )


def _about_data(summary: Summary) -> Iterator[Caveat]:
    def having(key: str) -> dict[str, Any]:
        return {name: each[key] for name, each in summary.datasets.items() if each.get(key)}

    if doubts := having("warning"):
        # A doubt about a user's own file may be a mistake in the config, and is always shown.
        is_known = all(summary.datasets[name]["catalogue_name"] for name in doubts)
        detail = " ".join(f"{name}: {text}" for name, text in doubts.items())
        line = f"The columns or rows of {_few(doubts)} may not be what you expect."
        yield Caveat(line, detail, doubts if is_known else None)
    if unseen := having("unseen_classes"):
        named = (
            f"{listed_briefly(shares, 3, 'label')} in {name} "
            f"({100 * sum(shares.values()):.3g} % of its test rows)"
            for name, shares in unseen.items()
        )
        line = f"Test rows of {_few(unseen)} have a {summary.noun} that no training row has."
        detail = f"No method can predict {'; '.join(first_few(named, _MAX_NAMED, 'data set'))}."
        yield Caveat(line, detail, unseen)
    if copied := having("copied_share"):
        shares = listed(f"{100 * share:.3g} % in {name}" for name, share in copied.items())
        yield Caveat(
            f"Some test rows of {_few(copied)} have a copy among the training rows.",
            f"Their share is {shares}. A method that keeps the copy has already seen that test "
            "row. Unless the duplicates are a real feature of your problem, remove them, or use a "
            "grouped split to keep them in one fold.",
            [name for name, share in copied.items() if share >= _LEAST_COPIED],
        )
    if summary.duplicates:
        entries = (f"{name} (same rows as {first})" for name, first in summary.duplicates.items())
        line = f"Means and tests leave out {listed(entries)}, so that no rows are counted twice."
        yield Caveat(line, datasets=())


def _about_prototypes(summary: Summary) -> Iterator[Caveat]:
    few: dict[int, list[tuple[str, str]]] = {}  # the runs, by k
    for method, dataset in product(summary.study["methods"], summary.datasets):
        folds = summary.runs.get((dataset, method["name"]))
        for each in map(summary.study["classifiers"].get, method["classifiers"]):
            k = Classifier(each["method"], {}).k or 0
            if each["method"] == "sklearn.neighbors.KNeighborsClassifier":
                k = each["params"].get("n_neighbors", 5)
            if k > 1 and folds is not None and (kept_rows(folds) <= k).any():
                few.setdefault(k, []).append((dataset, method["name"]))
    for k, runs in few.items():
        line = f"{k}-NN had {k} prototypes or fewer in some folds of {_few(dict(runs))}."
        yield Caveat(line, f"All of them always voted, for {_runs_in_words(runs)}.", dict(runs))
    between = summary.datasets.items()
    if runs := [(name, m) for name, each in between for m in each.get("between_levels", [])]:
        yield Caveat(
            f"In {_few(dict(runs))}, prototypes lie between the levels of a nominal input.",
            "No real row can be there, and rounding them to real levels may lower the scores of "
            f"{_runs_in_words(runs)}.",
            dict(runs),
        )


def _about_code(summary: Summary) -> Iterator[Caveat]:
    for warning in summary.study["warnings"]:
        line, stop, detail = warning.partition(". ")
        is_aside = any(line.endswith(f"by {each.name}.") for each in summary.measures[1:])
        yield Caveat(line + stop.strip(), detail, () if is_aside else None)
    if sentence := mixed(summary.study["releases"]):
        advice = "To recompute a method or a classifier, run `knnbench forget` and then the study."
        yield Caveat(sentence, f"Stored fits and scores are kept after an upgrade. {advice}")
