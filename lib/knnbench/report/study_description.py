"""The report's Protocol section: a methods paragraph, the data sets, parameters and versions."""

from collections.abc import Callable, Sequence
from typing import Any

from knnbench.models.classifier import Classifier
from knnbench.report.bibliography import citations, keys_of_method
from knnbench.report.document import Block, Cell, Collapsible, Table, Text, collapsed
from knnbench.report.score_tables import number_cell
from knnbench.report.significance_section import describe_tests
from knnbench.report.study_means import Summary
from knnbench.report.wording import counted, distance_name, listed
from knnbench.stats.comparison import Comparison

_SCALES = {"range": "scaled by their range", "standard": "standardised", "none": "unscaled"}


def describe_study(
    summary: Summary, result: Comparison, further: Sequence[str] = (), notes: Sequence[Block] = ()
) -> list[Block]:
    """Return the section. The sentences in `further` are appended to its paragraph."""
    rows = [[Cell(name), Cell(version)] for name, version in summary.study["versions"].items()]
    versions = Table("versions", "Versions", ["Library", "Version"], rows)
    return [
        Text(" ".join([_methods_paragraph(summary, result), *further])),
        *[Collapsible("Notes on the data and the runs", notes)] * bool(notes),
        *map(collapsed, [_datasets_table(summary), _methods_table(summary), versions]),
    ]


def _by_group(descriptions: dict[str, str]) -> str:
    """Join the descriptions of several names. If they differ, say which names each applies to."""
    groups: dict[str, list[str]] = {}
    for name, text in descriptions.items():
        groups.setdefault(text, []).append(name)
    return "; ".join(
        text + (f" for {listed(names)}" if len(groups) > 1 else "")
        for text, names in groups.items()
    )


def _methods_paragraph(summary: Summary, result: Comparison) -> str:
    def by_dataset(describe: Callable[[dict[str, Any]], str], key: str = "") -> str:
        return _by_group({n: describe(each.get(key, each)) for n, each in summary.datasets.items()})

    scored = (each for each in summary.study["methods"] if each["classifiers"])
    classifiers = _by_group({each["name"]: _classifiers_of(summary, each) for each in scored})
    kept = by_dataset(_proportions, "split")
    proportions = f" In each split, the {summary.noun} proportions were {kept}."
    unfinished = " Some runs did not finish, and their data sets were left out of means and tests."
    return (
        f"We evaluated {listed(summary.methods)} on {counted(len(summary.datasets), 'data set')} "
        f"with knnbench {summary.study['versions']['knnbench']}, using "
        f"{by_dataset(_describe_split, 'split')}. All methods had the same splits."
        f"{proportions * summary.task.target_kind.is_stratified} The distance was "
        f"{by_dataset(_describe_distance)}. Scaling and imputation were fitted on the training "
        f"rows only. {summary.outline.scoring.format(classifier=classifiers)} A method's score on "
        f"a data set is its mean over folds and repeats.{unfinished * bool(summary.missing)} "
        f"{describe_tests(result)}"
    )


def _proportions(split: dict[str, Any]) -> str:
    """Say whether the split keeps the proportions of the classes or labels in the test rows."""
    if split["kind"] == "given":
        return "as in the given folds"
    if split["kind"] == "grouped":
        return "kept only roughly"
    return "not kept" if split["kind"] == "time" or "train_rows" in split else "kept"


def _describe_distance(dataset: dict[str, Any]) -> str:
    name = distance_name(dataset["distance"])
    return name if name == "HVDM" else f"{name}, with numeric inputs {_SCALES[dataset['scale']]}"


def _classifiers_of(summary: Summary, method: dict[str, Any]) -> str:
    def describe(name: str) -> str:
        each = Classifier(*map(summary.study["classifiers"][name].get, ("method", "params")))
        if each.k:
            return f"{each.k}-NN" if name == each.method else f"{name} ({each.k}-NN)"
        method = f"{each.method}, " * (name != each.method)
        return f"{name} ({method}with {_settings(each.params) or 'its defaults'})"

    return listed(map(describe, method["classifiers"]))


def _settings(params: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in params.items())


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
            f"{listed(dataset['positive'])} against the rest." if "positive" in dataset else "",
        ]
        texts = [
            dataset["catalogue_name"] or "none",
            _describe_split(dataset["split"]),
            *([_proportions(dataset["split"])] if summary.task.target_kind.is_stratified else []),
            *(dataset[key] for key in ("distance", "scale", "nominal")),
            " ".join(filter(None, source)),
        ]
        rows.append([Cell(name), *sizes, *map(Cell, texts)])
    kind = summary.task.target_kind
    header = ["Data set", "Rows", "Inputs", kind.outputs.title()]
    header += ["Catalogue name", "Split"]
    header += [f"{summary.noun.title()} proportions"] * kind.is_stratified
    header += ["Distance", "Scale", "Nominal inputs", "Source"]
    return Table("datasets", "Data sets", header, rows)


def _methods_table(summary: Summary) -> Table:
    def row(method: dict[str, Any]) -> dict[str, Cell]:
        values = (method.get("tuning") or {}).get("values", {})
        by_fold = {key: f"tuned among {each}" for key, each in values.items()}
        if method.get("size_of"):
            by_fold["size"] = f"that of {method['size_of']}"
        texts = {
            "Name": method["name"],
            "Method": method["method"],
            "What it is": method.get("summary") or "No description is recorded.",
            "Parameters": _settings(method["params"] | by_fold) or "none",
            "Changed from the defaults": _settings(method["changed"] | by_fold) or "none",
        }
        if method["classifiers"]:
            texts["Scored by"] = _classifiers_of(summary, method)
            texts["classifier_k"] = str(method["classifier_k"] or "none")
        cited = citations(keys_of_method(method))
        return {
            k: Cell(text, cites=cited if k == "What it is" else {}) for k, text in texts.items()
        }

    rows = list(map(row, summary.study["methods"]))
    cells, note = [list(each.values()) for each in rows], "Method is the name to use in a config."
    if any(method.get("steps") for method in summary.study["methods"]):
        note += " A chain lists its steps."
    return Table("parameters", "Methods and their parameters", list(rows[0]), cells, note)
