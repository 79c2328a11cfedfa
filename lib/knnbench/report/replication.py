"""Compare a study with the paper that it follows, and give a verdict on each claim."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from knnbench.measures.measure import Measure
from knnbench.report.document import Block, Cell, Table, Text, collapsed
from knnbench.report.paper_claims import Measured, check_claim
from knnbench.report.score_tables import number_cell
from knnbench.report.significance_tables import SIGNS, WORDS
from knnbench.report.study_means import Summary
from knnbench.report.wording import MINUS, listed, number
from knnbench.stats.comparison import Comparison
from knnbench.store.results import noise_levels


def replication(
    summary: Summary, paper: dict[str, Any], measures: Sequence[Measure]
) -> tuple[list[Block], list[Block]]:
    """Return a sentence for the report's opening, and the Replication section."""
    blocks: list[Block] = [Text(paper["citation"])]
    by_column = {measure.column: measure for measure in measures}
    means = summary.means(measures, summary.counted_datasets).loc[paper["methods"]]
    measured = {
        column: Measured(means[column], summary.compare(measure, paper["methods"]))
        for column, measure in by_column.items()
    }
    if any(
        len(measured[claim["of"]].tests.scores) < len(summary.datasets) for claim in paper["claims"]
    ):
        reason = "The paper's results cover all its data sets, but some are incomplete here"
        return [], [*blocks, Text(f"{reason}, so there is no verdict.", "warning")]

    checks = [(claim["says"], *check_claim(claim, measured)) for claim in paper["claims"]]
    blocks.append(_claims_table(checks, paper, summary.alpha))
    if "means" in paper:
        blocks.append(collapsed(_means_table(paper, measured, by_column)))
    for column in paper.get("wilcoxon", []):
        blocks.append(collapsed(_wilcoxon_table(paper, measured[column].tests, by_column[column])))
    if "context" in paper:
        measure = by_column[paper["context"]["of"]]
        blocks.append(collapsed(_other_methods_table(summary, paper, measure)))
    held = sum(holds for _, holds, _ in checks)
    sentence = (
        f"This study follows a published one. Of that paper's {len(checks)} claims, "
        f"{held or 'none'} {'hold' if held > 1 else 'holds'} here. See the section Replication."
    )
    return [Text(sentence, "note")], blocks


def _claims_table(
    checks: list[tuple[str, bool, str]], paper: dict[str, Any], alpha: float
) -> Table:
    verdicts = Cell("does not hold", tone="differs"), Cell("holds", tone="better")
    rows = [[Cell(says), verdicts[bool(holds)], Cell(evidence)] for says, holds, evidence in checks]
    note = f"Only the paper's methods are compared, with tests at {alpha:g}. {paper['note']}"
    if alpha != paper["alpha"]:
        note += f" The paper tests at {paper['alpha']:g}."
    return Table("paper-claims", "The paper's claims", ["Claim", "Here", "Measured"], rows, note)


def _means_table(
    paper: dict[str, Any], measured: dict[str, Measured], measures: dict[str, Measure]
) -> Table:
    columns, tolerance = paper["means"]["measures"], paper["means"]["tolerance"]

    def cell(method: str, column: str, published: float) -> Cell:
        ours = measured[column].means[method]
        if column == "seconds":
            verdict, tone = "other hardware", ""
        elif abs(ours - published) <= tolerance:
            verdict, tone = "agrees", "better"
        else:
            verdict, tone = "higher" if ours > published else "lower", "differs"
        extras: dict[str, float | str] = {"in the paper": published, "verdict": verdict}
        return Cell(number(ours), ours, [f"paper {number(published)}", verdict], extras, tone=tone)

    rows = [
        [Cell(method)]
        + [cell(method, *each) for each in zip(columns, paper["means"][method], strict=True)]
        for method in paper["methods"]
    ]
    header = ["Method", *(measures[column].title for column in columns)]
    note = (
        "Each cell shows this study's value above the paper's. Two percentages agree if they "
        f"differ by at most {tolerance:g}. {paper['means']['note']}"
    )
    title = f"The paper's Table III: means of {listed(measures[each].name for each in columns)}"
    return Table("paper-means", title, header, rows, note, stacked=True)


def _wilcoxon_table(paper: dict[str, Any], ours: Comparison, measure: Measure) -> Table:
    rows, agreeing, methods = [], 0, paper["methods"]
    for method in methods:
        row, published = [Cell(method)], paper["wilcoxon"][measure.column][method]
        for other, theirs in zip(methods, published, strict=True):
            if other == method:
                row.append(Cell(""))
                continue
            verdict = ours.pairs[method, other].verdict
            agreeing += verdict == theirs
            detail, csv_extras = f"({SIGNS[theirs]})", {"in the paper": WORDS[theirs]}
            tone = "" if verdict == theirs else "differs"
            row.append(Cell(SIGNS[verdict], WORDS[verdict], [detail], csv_extras, True, tone))
        for verdicts in ("+=", "+"):
            here, there = ours.count(method, verdicts), sum(map(published.count, verdicts))
            row.append(Cell(str(here), here, [f"({there})"], {"in the paper": there}, True))
        rows.append(row)
    note = (
        f"{agreeing // 2} of {len(ours.pairs) // 2} pairs have the same verdict as in the paper, "
        "and the others are shaded. The paper's verdicts are in parentheses. By the unadjusted "
        f"Wilcoxon test, the method in the row is better (+), worse ({MINUS}) or not "
        "significantly different (=)."
    )
    name, header = f"paper-wilcoxon-{measure.slug}", ["Method", *methods, "≥", ">"]
    title = f"The paper's Table IV: Wilcoxon tests of {measure.name}"
    return Table(name, title, header, rows, note)


def _other_methods_table(summary: Summary, paper: dict[str, Any], measure: Measure) -> Table:
    """Show this study's scores beside those published for other methods on other folds."""
    context, ours = paper["context"], summary.by_dataset(measure.column)
    rows = []
    for name, dataset in summary.datasets.items():
        scores = [*ours.loc[name], *context["scores"][dataset["catalogue_name"]]]
        rows.append([Cell(name), *(number_cell(score, measure.decimals) for score in scores)])
    header = ["Data set", *ours.columns, *(f"{name} (other folds)" for name in context["methods"])]
    title = f"Published {measure.name} of other methods, from other folds"
    return Table("paper-context", title, header, rows, context["note"])


def matching_paper(study: dict[str, Any], folder: Path) -> dict[str, Any] | None:
    """Find the paper that the study follows, ignoring seeds, repeats and extra methods."""
    datasets = {}  # the settings that must equal the paper's
    for each in study["datasets"]:
        split = {k: value for k, value in each["split"].items() if k not in ("seed", "repeats")}
        datasets[each["catalogue_name"]] = {**split, "nominal": each["nominal"]}
    distances = {(dataset["distance"], dataset["scale"]) for dataset in study["datasets"]}
    if any("positive" in dataset for dataset in study["datasets"]):
        return None
    if len(datasets) < len(study["datasets"]) or distances != {("euclidean", "range")}:
        return None
    if noise_levels(study)[0]:  # even the lowest level has noise
        return None
    as_published = {
        method["name"]
        for method in study["methods"]
        if method["name"] == method["method"]
        and not any(map(method.get, ("changed", "tuning", "size_of")))
        and method["classifier_k"] == 1
    }
    for path in sorted(folder.glob("*.yaml")):
        paper = yaml.safe_load(path.read_bytes())
        if paper["datasets"] == datasets and as_published.issuperset(paper["methods"]):
            return paper
    return None
