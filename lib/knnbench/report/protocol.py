"""How a study was run: a methods paragraph, its data sets, parameters and versions."""

from functools import partial
from typing import Any

from knnbench.classifiers.classifier import Classifier
from knnbench.report.analysis import describe_tests
from knnbench.report.document import Block, Cell, Table, Text
from knnbench.report.score_tables import number_cell
from knnbench.report.summary import Summary
from knnbench.report.wording import counted, listed
from knnbench.stats.comparison import Comparison

_DISTANCES = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "hvdm": "HVDM",
    "cosine": "cosine",
}
_SCALES = {"range": "scaled by their range", "standard": "standardised", "none": "unscaled"}


def protocol(summary: Summary, result: Comparison) -> list[Block]:
    versions = [[Cell(name), Cell(version)] for name, version in summary.study["versions"].items()]
    return [
        Text(_methods_paragraph(summary, result)),
        _datasets_table(summary),
        _parameters_table(summary),
        Table("versions", "Versions", ["Library", "Version"], versions),
    ]


def _by_group(ways: dict[str, str]) -> str:
    """The way of all names, or each way with the names that it is for."""
    groups: dict[str, list[str]] = {}
    for name, way in ways.items():
        groups.setdefault(way, []).append(name)
    return "; ".join(
        way + (f" for {listed(names)}" if len(groups) > 1 else "") for way, names in groups.items()
    )


def _methods_paragraph(summary: Summary, result: Comparison) -> str:
    splits = {name: _describe_split(each["split"]) for name, each in summary.datasets.items()}
    unfinished = (
        " Some runs did not finish; their data sets were left out of means and tests."
        if summary.missing
        else ""
    )
    classifiers = {
        each["name"]: listed(map(partial(_describe_classifier, summary), each["classifiers"]))
        for each in summary.study["methods"]
        if each["classifiers"]
    }
    scoring = summary.outline.scoring.format(classifier=_by_group(classifiers))
    distances = {name: _describe_distance(each) for name, each in summary.datasets.items()}
    return (
        f"We evaluated {listed(summary.methods)} on {counted(len(summary.datasets), 'data set')} "
        f"with knnbench {summary.study['versions']['knnbench']}, using {_by_group(splits)}. All "
        f"methods had the same splits. The distance was {_by_group(distances)}. Scaling and "
        "imputation were fitted on the training rows "
        f"only. {scoring} A method's score on a data set is its mean over "
        f"folds and repeats.{unfinished} {describe_tests(result)}"
    )


def _describe_distance(dataset: dict[str, Any]) -> str:
    name = _DISTANCES[dataset["distance"]]
    return name if name == "HVDM" else f"{name}, with numeric inputs {_SCALES[dataset['scale']]}"


def _describe_classifier(summary: Summary, name: str) -> str:
    classifier = Classifier(*map(summary.study["classifiers"][name].get, ("method", "params")))
    if classifier.k:
        return f"{classifier.k}-NN" if name == classifier.method else f"{name} ({classifier.k}-NN)"
    settings = ", ".join(f"{key} {value}" for key, value in classifier.params.items())
    return f"{name} ({classifier.method}, with {settings or 'its defaults'})"


def _describe_split(split: dict[str, Any]) -> str:
    if split["kind"] == "time":
        share = split.get("test_share", split["folds"] / (split["folds"] + 1))
        periods = f" in {split['folds']} consecutive periods, each" if split["folds"] > 1 else ""
        text = (
            f"a split in time order, with about the last {100 * share:.3g} % of the rows tested"
            f"{periods} after training on all earlier rows"
        )
    elif split["kind"] == "grouped":
        text = f"{split['folds']}-fold cross-validation that keeps each group of rows in one fold"
    elif split["kind"] == "given":
        text = f"the {split['folds']} folds that came with the data"
    elif "train_rows" in split:
        text = f"a fixed split with the first {split['train_rows']:,} rows for training"
    elif "test_share" in split:
        text = f"a holdout of {100 * split['test_share']:g} % of the rows"
    else:
        text = f"{split['folds']}-fold cross-validation"
    if "strata" in split:
        text += f" with selection in each of {split['strata']} strata"
    described = {"kind", "folds", "strata", "train_rows", "test_share", "repeats"}
    settings = [f"{key} {value}" for key, value in split.items() if key not in described]
    if split["repeats"] > 1:
        fixed = split["kind"] in ("time", "given") or "train_rows" in split
        settings.append(f"{split['repeats']} repeats" + (" on the same rows" if fixed else ""))
    return f"{text} ({', '.join(settings)})" if settings else text


def _datasets_table(summary: Summary) -> Table:
    rows = []
    for name, dataset in summary.datasets.items():
        sizes = [
            Cell("not read", tone="absent") if size is None else number_cell(size, 0)
            for size in (dataset["rows"], dataset["inputs"], dataset["outputs"])
        ]
        source = [
            dataset.get("citation", "Your own data."),
            f"DOI {dataset['doi']}." if "doi" in dataset else "",
            dataset.get("note", ""),
        ]
        texts = [
            _describe_split(dataset["split"]),
            dataset["nominal"],
            " ".join(filter(None, source)),
        ]
        rows.append([Cell(name), *sizes, *map(Cell, texts)])
    outputs = "Classes" if summary.task.has_classes else "Targets"
    header = ["Data set", "Rows", "Inputs", outputs, "Split", "Nominal inputs", "Source"]
    return Table("datasets", "Data sets", header, rows)


def _parameters_table(summary: Summary) -> Table:
    def settings(params: dict[str, Any]) -> Cell:
        return Cell(", ".join(f"{name} {value}" for name, value in params.items()) or "none")

    rows = [
        [
            Cell(each["name"]),
            Cell(each["method"]),
            settings(each["params"]),
            settings(each["changed"]),
        ]
        for each in summary.study["methods"]
    ]
    header = ["Name", "Method", "Parameters", "Changed from the defaults"]
    return Table("parameters", "Parameters", header, rows)
