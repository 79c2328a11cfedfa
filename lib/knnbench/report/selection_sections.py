"""The report's parts on prototype selection: convergence and stratification."""

from itertools import permutations, product
from typing import Any

import numpy as np

from knnbench.measures.columns import REDUCTION, SECONDS, TRAIN_ACCURACY
from knnbench.report.document import Block, Cell, Table, Text, collapsed
from knnbench.report.figures import curves as figures
from knnbench.report.score_tables import MISSING, number_cell
from knnbench.report.study_means import Summary, mean_curve
from knnbench.report.wording import counted, listed_briefly


def convergence(summary: Summary) -> list[Block]:
    """Plot each method's progress during its search, on the data sets of the table of means.

    A method is shown only if it recorded a curve of the same length in every fold.
    """
    datasets = list(summary.compare(summary.leading).scores.index)
    curves, incomplete = {}, []
    for method in summary.methods if datasets else []:
        runs = [summary.runs[dataset, method]["convergence"] for dataset in datasets]
        lengths = {0 if curve is None else len(curve) for run in runs for curve in run}
        if len(lengths) > 1:
            incomplete.append(method)
        elif lengths != {0}:
            curves[method] = np.array(list(map(mean_curve, runs))).mean(axis=0)
    omitted = incomplete and (
        "Convergence is not shown for methods that recorded it in only some folds, or with "
        f"different numbers of points: {listed_briefly(incomplete, 12, 'method')}."
    )
    if not curves:
        return [Text(omitted, "note")] if omitted else []
    note = (
        "Each line follows the best subset found so far, by the method's own fitness. It is "
        f"averaged over the folds, and then over {counted(len(datasets), 'data set')}. The hollow "
        "marker shows the subset that the method returned, which may be another equally fit one."
    )
    if any(summary.datasets[name]["split"]["kind"] == "stratified" for name in datasets):
        note += " With a stratified split, a line shows the accuracy within a stratum."
    if any(m["classifier_k"] != 1 for m in summary.study["methods"] if m["name"] in curves):
        note += " Lines are scored by the method's own rule, and markers by the study's classifier."
    returned = summary.means([TRAIN_ACCURACY, REDUCTION], datasets)
    note = f"{note} {omitted or ''}".strip()
    return [collapsed(figures.convergence(curves, returned, summary.styles, note))]


def _stratification_pairs(study: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the pairs of entries with the same test folds, of which the second is stratified."""

    def settings(dataset: dict[str, Any]) -> list[Any]:
        split = [dataset["split"].get(key) for key in ("folds", "seed", "repeats")]
        return [*split, *(dataset[key] for key in ("table", "distance", "nominal", "scale"))]

    return [
        (first["name"], second["name"])
        for first, second in permutations(study["datasets"], 2)
        if (first["split"]["kind"], second["split"]["kind"]) == ("classic", "stratified")
        and settings(first) == settings(second)
    ]


def stratification(summary: Summary) -> list[Block]:
    """Tabulate the effect of selecting within strata, against selecting from all training rows.

    The split kind `stratified` runs a method separately on small parts of the data, the strata, to
    save time. Ordinary cross-validation, which keeps class proportions, is the kind `classic`.
    """
    if not (pairs := _stratification_pairs(summary.study)):
        return []
    measures = summary.leading, REDUCTION, SECONDS
    tables = {each: summary.by_dataset(each.column) for each in measures}
    rows = []
    for pair, method in product(pairs, summary.methods):
        row, absent = [Cell(pair[1]), Cell(method)], [(n, method) in summary.missing for n in pair]
        for measure, table in tables.items():
            before, after = table.loc[list(pair), method]
            change = number_cell(after - before, 2, "+")
            if measure is SECONDS:  # the ratio is meaningless if the time is too short to measure
                change = number_cell(after / before, 2) if before >= 0.005 else Cell("")
            cells = number_cell(before, 2), number_cell(after, 2), change
            marked = zip([*absent, any(absent)], cells, strict=True)
            row += [MISSING if is_absent else cell for is_absent, cell in marked]
        rows.append(row)
    header = ["Data set", "Method"] + [
        f"{measure.title}: {part}"
        for measure in tables
        for part in ("whole", "strata", "ratio" if measure is SECONDS else "change")
    ]
    note = (
        "The time of a stratified fold is the sum over its training strata, each of which gets a "
        "full evaluation budget. The folds share those selections. With ten strata and ten folds, "
        "the whole cross-validation therefore takes a ninth of the sum of its folds' times."
    )
    title = f"What stratification changes: {summary.leading.name}, reduction and CPU time"
    return [Table("stratification", title, header, rows, note, key_columns=2)]
