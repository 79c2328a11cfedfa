"""The config and the commands that a reader needs to run a study again."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Any

import yaml

from knnbench.report.document import Block, Collapsible, File, Text
from knnbench.report.study_means import Summary
from knnbench.report.wording import listed
from knnbench.run.provenance import ELSEWHERE, named_methods

_CONFIG = "config-as-run.yaml"
_COMMANDS = f"""\
knnbench init repeat
cp {_CONFIG} repeat/config/config.yaml
cd repeat
snakemake --cores all
"""


def rerun_instructions(summary: Summary) -> list[Block]:
    study = summary.study
    install = how_to_install(study["versions"]["knnbench"], study.get("installed_from", {}))
    if "config" not in study:
        return [Text(f"{_unrecorded(summary)} {install}", "note")]
    config = study["config"]
    text = (
        f"{install} With that release and the library versions above, the commands below reproduce "
        "every table, apart from the times."
    )
    files = _own_files(study)
    if here := [file for file in files if not file.startswith(ELSEWHERE)]:
        text += (
            " The study also needs these files. Copy them, keeping their paths, into the folder "
            f"repeat: {listed(here)}."
        )
    if others := [file.removeprefix(ELSEWHERE) for file in files if file not in here]:
        text += f" Its code also loads these files from outside its folder: {listed(others)}."
    if "own_code" not in study and any(file.endswith(".py") for file in files):
        text += " Also copy any modules that they import, which these results do not record."
    if classes := _other_classes(study):
        text += f" Install these classes, or put their modules in that folder: {listed(classes)}."
    if any("url" in item for item in config["datasets"] if isinstance(item, dict)):
        text += " Passwords and query strings have been removed from the URLs."
    written = File(_CONFIG, as_yaml({"run": [study["name"]], "studies": {study["name"]: config}}))
    return [Text(text), Text(_COMMANDS, "code"), Collapsible("The study's config", [written])]


def how_to_install(version: str, origin: dict[str, str]) -> str:
    """Say how to install this version. `origin` is the result of `provenance.installed_from`."""
    if "url" in origin:
        source = origin["url"]
        if "vcs" in origin:
            source = f"{origin['vcs']}+{source}@{origin['commit']}"
        return f"Install knnbench {version} with `pip install {shlex.quote(source)}`."
    copy = "the source folder or the wheel that they used"
    if "commit" in origin:
        copy = f"its repository at commit {origin['commit']}"
    elif "file" in origin:
        copy = f"the file {origin['file']}"
    return (
        f"knnbench is not on PyPI. To install knnbench {version}, ask the authors of these results "
        f"for {copy}, and give its path to `pip install`."
    )


def _unrecorded(summary: Summary) -> str:
    catalogued = [each for each in summary.datasets.values() if each["catalogue_name"]]
    by_class = summary.results.folds.get("dropped_classes")
    is_lacking = {
        "the study's config": True,
        "scikit-learn's version": "scikit-learn" not in summary.study["versions"],
        "the data sets' authors and years": any("reference" not in each for each in catalogued),
        "the results by class": by_class is not None and by_class.isna().all(),
    }
    return (
        "These results were stored by an earlier knnbench, and do not record "
        f"{listed(filter(is_lacking.get, is_lacking))}. You can write a config from the names, "
        "splits and parameters in the tables above. To record the rest, run the study again."
    )


def _own_files(study: dict[str, Any]) -> list[str]:
    config, files = study["config"], []
    for item in config["datasets"]:
        if isinstance(item, dict):
            files += [item[key] for key in ("path", "labels") if key in item]
    for item in config["methods"]:
        files += _files_of_entry(item)
    files += study.get("own_code", [])
    files += [table["file"] for table in study.get("published", []) if not table["is_shipped"]]
    return list({PurePosixPath(file): file for file in files}.values())  # ./a.py is a.py


def _files_of_entry(item: str | dict[str, Any]) -> list[str]:
    """Return the files that a method's entry in the config names, with those of its steps."""
    entry: dict[str, Any] = {"name": item} if isinstance(item, str) else item
    method = "" if "steps" in entry else entry.get("method", entry["name"])
    of_steps = [file for step in entry.get("steps", []) for file in _files_of_entry(step)]
    return [method] * method.endswith(".py") + entry.get("depends", []) + of_steps


def _other_classes(study: dict[str, Any]) -> list[str]:
    """Return the methods and classifiers named by a dotted path, except scikit-learn's."""
    names = named_methods(study) + [each["method"] for each in study["classifiers"].values()]
    dotted = (name for name in names if "." in name and not name.endswith(".py"))
    return [name for name in dict.fromkeys(dotted) if not name.startswith("sklearn.")]


class _Dumper(yaml.SafeDumper):
    """A YAML dumper that quotes any string that could be read as a number, such as 1e-3 or 0o7."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_word = re.fullmatch(r"([A-Za-z]|\d+nn)[\w./-]*", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if is_word else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(config: dict[str, Any]) -> str:
    """Dump a config without sorting keys, because a grid's key order names its variants."""
    return yaml.dump(
        config, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
