"""Assemble a study's report from its folds.parquet and scores.parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from knnbench.report import (
    by_class,
    other_measures,
    overview,
    regression_sections,
    selection_sections,
)
from knnbench.report import optional_sections as optional
from knnbench.report.bibliography import bibliography, keys_of_study, keys_of_tests, references
from knnbench.report.document import Block, Document, Section, Text
from knnbench.report.export import write_document
from knnbench.report.full_study import FullStudy
from knnbench.report.missing_runs import missing_runs
from knnbench.report.optional_sections.noise import with_noise_level_stated
from knnbench.report.pages import link_to_index
from knnbench.report.related_datasets import related_datasets_warning
from knnbench.report.replication import matching_paper, replication
from knnbench.report.rerun_instructions import rerun_instructions
from knnbench.report.study_description import describe_study
from knnbench.report.study_means import Summary
from knnbench.report.t_tests import resampled_datasets
from knnbench.report.wording import at_level, counted, listed, listed_briefly
from knnbench.store.results import Results, load_results
from knnbench.store.versions import mixed
from knnbench.tasks.common.task import ReportPart

_MAX_NAMED = 12
# A task's outline names functions of these modules. Each takes the summary and returns blocks.
_PART_MODULES = overview, other_measures, by_class, selection_sections, regression_sections


def write_report(folds: Path, published: Path, output: Path) -> None:
    document = study_document(load_results(folds), published)
    write_document(document, output, output.parent, link_to_index(output))


def study_document(results: Results, published: Path) -> Document:
    study, full = results.study, FullStudy(results)
    summary = full.summary()
    outline, result = summary.outline, summary.compare(summary.leading)
    name = summary.leading.name.removeprefix("test ")
    opening = _blocks_of(outline.opening, full, summary)
    every_method = full.summary(methods=list(full.methods))
    opening[1:1] = by_class.warnings_about_scores(every_method)  # directly below the finding
    sections = [
        Section(title.format(measure=name), _blocks_of(each, full, summary))
        for title, each in outline.sections.items()
    ]
    opening += optional.opening(full)
    sections += optional.sections(full)
    keys = keys_of_study(study) + keys_of_tests(result)
    if resampled_datasets(summary):
        keys.append("nadeau2003inference")
    if paper := matching_paper(summary.study, published):
        verdict, blocks = replication(summary, paper, outline.measures)
        opening += verdict
        sections.append(Section("Replication", blocks))
        keys += paper["references"]
    bibtex = bibliography(keys, study["datasets"], study["versions"]["knnbench"])
    sections += [
        Section("Protocol", describe_study(every_method, result, optional.sentences(full))),
        Section("Repeating and citing", [*rerun_instructions(every_method), references(bibtex)]),
    ]
    title = study["name"] + (" (partial)" if study["missing"] else "")
    warning, table = missing_runs(full, summary)
    return Document(title, [*warning, *opening, *table, *_caveats(study, summary)], sections)


def _caveats(study: dict[str, Any], summary: Summary) -> list[Block]:
    caveats: list[Block] = [
        Text(f"{name}: {dataset['warning']}", "warning")
        for name, dataset in summary.datasets.items()
        if "warning" in dataset
    ]
    caveats += [Text(text, "warning") for text in _warnings(study, summary)]
    if summary.duplicates:
        entries = (f"{name} (same rows as {first})" for name, first in summary.duplicates.items())
        text = f"Means and tests leave out {listed(entries)}, so that no rows are counted twice."
        caveats.append(Text(text, "note"))
    return caveats


def _warnings(study: dict[str, Any], summary: Summary) -> Iterator[str]:
    yield from study["warnings"]
    yield from related_datasets_warning(summary.datasets, summary.counted_datasets)
    if not summary.leads_with_default and (gaps := summary.compare(summary.leading).left_out):
        names = listed_briefly(gaps, _MAX_NAMED, "data set")
        yield f"Means and tests leave out {names}, where {summary.leading.name} is undefined."
    shares = {name: each.get("copied_share") for name, each in summary.datasets.items()}
    if copied := [f"{100 * share:.3g} % in {name}" for name, share in shares.items() if share]:
        yield (
            "Some test rows have a copy, with the same inputs, among their fold's training rows: "
            f"{listed(copied)}. A method that keeps the copy has already seen that test row. "
            "Unless the duplicates are a real feature of your problem, remove them, or use a "
            "grouped split to keep them in one fold."
        )
    if sentence := mixed(study["releases"]):
        yield (
            f"{sentence} Stored fits and scores are kept after an upgrade. To recompute those of a "
            "method or a classifier, run `knnbench forget` and then the study."
        )
    refusals: dict[str, list[dict[str, Any]]] = {}
    for refusal in study["refusals"]:
        refusals.setdefault(refusal["classifier"], []).append(refusal)
    for classifier, each in refusals.items():
        named = dict.fromkeys(
            f"{run['method']} on {run['dataset']}"
            + (f" {at_level(run['noise'])}" if run.get("noise") else "")
            for run in each
        )
        runs = listed_briefly(named, _MAX_NAMED, "run")
        folds = counted(sum(run["folds"] for run in each), "fold")
        yield (
            f"{classifier} could not be trained on the kept rows of {folds}, so its scores are "
            f"undefined for {runs}. The first error was: {each[0]['error']}"
        )


def _blocks_of(parts: Sequence[ReportPart], full: FullStudy, summary: Summary) -> list[Block]:
    blocks = []
    for part in parts:
        name, *arguments = (part,) if isinstance(part, str) else part
        [function] = (getattr(module, name) for module in _PART_MODULES if hasattr(module, name))
        blocks += function(summary, *arguments)
    return with_noise_level_stated(full, blocks)
