"""Assemble a study's report from its folds.parquet and scores.parquet."""

from dataclasses import replace
from pathlib import Path

from knnbench.measures.columns import SECONDS
from knnbench.report import by_class, other_measures, overview
from knnbench.report import optional_sections as optional
from knnbench.report import regression_sections as regression
from knnbench.report import selection_sections as selection
from knnbench.report.bibliography import bibliography, keys_of_study, keys_of_tests, references
from knnbench.report.caveats import caveats
from knnbench.report.costs import cost_of
from knnbench.report.document import Block, Document, Section, Text
from knnbench.report.export import write_document
from knnbench.report.full_study import FullStudy
from knnbench.report.opening import Standing, opening
from knnbench.report.pages import link_to_index
from knnbench.report.replication import matching_paper, replication
from knnbench.report.rerun_instructions import rerun_instructions
from knnbench.report.study_description import describe_study
from knnbench.report.study_means import Summary, measure_named
from knnbench.report.t_tests import resampled_datasets
from knnbench.report.wording import at_level
from knnbench.store.results import Results, load_results

# A section's parts name functions of these modules. Each takes the summary and returns blocks.
_PART_MODULES = overview, other_measures, by_class, selection, regression
_COMMON_SECTIONS = {
    "Means": ["means"],
    "Tests": ["tests"],
    "Other measures": ["chosen_measures"],
    "By data set": ["by_dataset"],
    "Time": ["time"],
}


def write_report(folds: Path, published: Path, output: Path) -> None:
    document = study_document(load_results(folds), published)
    write_document(document, output, output.parent, link_to_index(output))


def study_document(results: Results, published: Path) -> Document:
    study, full = results.study, FullStudy(results)
    summary, every_method = full.summary(), full.summary(methods=list(full.methods))
    outline, result = summary.outline, summary.compare(summary.leading)
    standing, first_screen = _opening(full, summary)
    warnings, notes = caveats(full, standing)
    first_screen += [*warnings, *optional.sizes.opening(full), *optional.noise.opening(full)]
    titles = [title for title in _COMMON_SECTIONS | dict(outline.sections) if title != "Time"]
    sections = [Section(title, _section(title, full, summary)) for title in [*titles, "Time"]]
    sections += optional.sections(full)
    keys = keys_of_study(study) + keys_of_tests(result)
    if resampled_datasets(summary):
        keys.append("nadeau2003inference")
    if paper := matching_paper(summary.study, published):
        verdict, blocks = replication(summary, paper, outline.measures)
        first_screen += verdict
        sections.append(Section("Replication", blocks))
        keys += paper["references"]
    bibtex = bibliography(keys, study["versions"]["knnbench"], study)
    sections += [
        Section("Protocol", describe_study(every_method, result, optional.sentences(full), notes)),
        Section("Repeating and citing", [*rerun_instructions(every_method), references(bibtex)]),
    ]
    return Document(study["name"] + " (partial)" * bool(study["missing"]), first_screen, sections)


def _opening(full: FullStudy, summary: Summary) -> tuple[Standing, list[Block]]:
    """Name the winner by the study's first measure, and by no other if its values are missing."""
    outline, measure = summary.outline, summary.leading
    result = summary.compare(measure)
    costs, drawn = [], [each for each in outline.costs if each != measure]
    for each in dict.fromkeys([*drawn, SECONDS]):
        means = summary.means([each], list(result.scores.index))[each.column]
        cost = cost_of(each, outline.costs)
        costs.append((cost, 100 - means if cost.is_remainder else means))
    baselines = [m["name"] for m in summary.study["methods"] if m["method"] in outline.baselines]
    standing = Standing(result, measure, costs, baselines, len(drawn))
    if (first := measure_named(summary.task, summary.study["measures"][0])) != measure:
        detail = (
            f"The study's first measure, {first.name}, is stored in scores.parquet, which is not "
            f"beside folds.parquet. The tables are ordered by {measure.name} instead."
        )
        unranked = standing._replace(result=replace(result, scores=result.scores[:0]))
        return unranked, [Text("No winner is named.", "finding", detail)]
    scope, count = f" {at_level(full.levels[0])}" * full.has_noise, len(summary.datasets)
    blocks = opening(standing, summary.styles, count - len(summary.duplicates), scope)
    return standing, optional.noise.with_noise_level_stated(full, blocks)


def _section(title: str, full: FullStudy, summary: Summary) -> list[Block]:
    blocks = []
    for part in [*_COMMON_SECTIONS.get(title, []), *summary.outline.sections.get(title, [])]:
        name, *arguments = (part,) if isinstance(part, str) else part
        [function] = (getattr(module, name) for module in _PART_MODULES if hasattr(module, name))
        blocks += function(summary, *arguments)
    return optional.noise.with_noise_level_stated(full, blocks)
