"""The parts of a report that appear only with noise, tuning, grids, sizes or published scores."""

from knnbench.report.document import Section
from knnbench.report.full_study import FullStudy
from knnbench.report.optional_sections import grids, noise, published_scores, sizes, tuning

_SECTIONS = {
    "Label noise": noise.section,
    "Tuning": tuning.section,
    "Sensitivity": grids.section,
    "Size": sizes.section,
    "Outside the ranking": grids.outside_the_ranking,
    "Published scores": published_scores.section,
}


def sections(full: FullStudy) -> list[Section]:
    return [Section(title, blocks) for title, part in _SECTIONS.items() if (blocks := part(full))]


def sentences(full: FullStudy) -> list[str]:
    """Return the sentences that these features add to the methods paragraph."""
    modules = noise, tuning, sizes, grids, published_scores
    return [sentence for module in modules for sentence in module.describe(full)]
