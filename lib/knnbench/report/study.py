"""A study's report, made from its folds.parquet alone."""

from pathlib import Path

from knnbench.report import multi_target, selection
from knnbench.report.bibliography import bibliography, keys_of_study, keys_of_tests
from knnbench.report.document import Block, Cell, Document, Folded, Section, Table, Text
from knnbench.report.export import write_document
from knnbench.report.protocol import protocol
from knnbench.report.published import matching_paper
from knnbench.report.replication import replication
from knnbench.report.score_tables import number_cell
from knnbench.report.summary import Summary
from knnbench.report.within import resampled_datasets
from knnbench.report.wording import counted, listed
from knnbench.store.results import Results, load_results

# For each task, its measures, of which the first leads, and what makes its sections.
_TASKS = {
    "selection": (selection.MEASURES, selection.selection_report),
    "multi-target": (multi_target.MEASURES, multi_target.multi_target_report),
}
_MOST_NAMED = 12  # incomplete data sets in the opening; the table of missing runs has all


def write_report(folds: Path, published: Path, output: Path) -> None:
    write_document(study_document(load_results(folds), published), output, output.parent)


def study_document(results: Results, published: Path) -> Document:
    study, summary = results.study, Summary(results)
    measures, task_report = _TASKS[study["task"]]
    result = summary.compare(measures[0])
    opening, sections = task_report(summary, result)
    keys = keys_of_study(study) + keys_of_tests(result)
    if resampled_datasets(summary):
        keys.append("nadeau2003inference")
    if paper := matching_paper(study, published):
        verdict, blocks = replication(summary, paper, measures)
        opening += verdict
        sections.append(Section("Replication", blocks))
        keys += paper["references"]
    bibtex = bibliography(keys, study["datasets"])
    references = [Folded("BibTeX, as in references.bib", [Text(bibtex, "code")])] if bibtex else []
    sections.append(Section("Protocol", [*protocol(summary, result), *references]))
    title = study["name"] + (" (partial)" if summary.missing else "")
    return Document(title, [*_partial(summary), *opening, *_caveats(summary)], sections, bibtex)


def _partial(summary: Summary) -> list[Block]:
    if not summary.missing:
        return []
    absent: dict[str, list[str]] = {}
    for dataset, method in summary.missing:
        absent.setdefault(dataset, []).append(method)
    names = [
        f"{'every method' if methods == summary.methods else listed(methods)} on {dataset}"
        for dataset, methods in absent.items()
    ]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"runs on {counted(len(names) - _MOST_NAMED, 'more data set')}"]
    basis = (
        f"Means and tests use only the {counted(len(summary.counted), 'complete data set')}."
        if summary.counted
        else "No data set is left for means and tests."
    )
    rows = [
        [Cell(run["dataset"]), Cell(run["method"])]
        + [number_cell(run[key], 0) for key in ("done", "expected")]
        for run in summary.study["missing"]
    ]
    header = ["Data set", "Method", "Done", "Expected"]
    table = Table("missing", "Missing runs", header, rows, "No fold of these is in any figure.")
    warning = f"This report is partial. Missing: {'; '.join(names)}. {basis}"
    return [Text(warning, "warning"), Folded(table.title, [table])]


def _caveats(summary: Summary) -> list[Block]:
    caveats: list[Block] = [
        Text(f"{name}: {dataset['warning']}", "warning")
        for name, dataset in summary.datasets.items()
        if "warning" in dataset
    ]
    if summary.repeated:
        entries = (f"{name} (the rows of {first})" for name, first in summary.repeated.items())
        once = "Means and tests over data sets count the same rows once, so they leave out"
        caveats.append(Text(f"{once} {listed(entries)}.", "note"))
    return caveats
