"""Checking a config against its schema, and the studies that each target name stands for."""

import difflib
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from knnbench.core.errors import InputError, unknown_name

# A study's name is also a rule's name and a folder's in results/.
RESERVED_NAMES = {
    "all", "index.html", "download_file", "read_table", "make_split", "select_in_strata",
    "run_folds", "score_fits", "collect_folds", "write_report",
}  # fmt: skip


def read_configs(paths: list[Path]) -> dict[str, Any]:
    """The files merged as Snakemake merges them: mappings key by key, all else replaced."""
    config: dict[str, Any] = {}
    for path in paths:
        try:
            with path.open("rb") as file:
                content = yaml.safe_load(file)
        except (OSError, yaml.YAMLError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        if not isinstance(content, dict):
            raise InputError(f"{path} must hold keys and values")
        reject_repeated_keys(path)
        config = _merged(config, content)
    return config


def reject_repeated_keys(path: Path) -> None:
    """Of two studies or keys of one name, YAML would keep the last without a word."""
    try:
        nodes = [yaml.compose(path.read_bytes(), yaml.SafeLoader)]
    except yaml.YAMLError:
        return  # Snakemake has read it, so it is JSON that YAML cannot follow
    while nodes:
        node = nodes.pop()
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    raise InputError(
                        f"{path}, line {key.start_mark.line + 1}: {key.value!r} is there twice"
                    )
                seen.add(str(key.value))
                nodes.append(value)


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def check_config(config: dict[str, Any], schema_path: Path) -> None:
    validator = jsonschema.Draft202012Validator(yaml.safe_load(schema_path.read_bytes()))
    # A misspelt key is also a missing one, and the spelling is the better message.
    for error in sorted(validator.iter_errors(config), key=lambda e: e.validator == "required"):
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in error.path)
        raise InputError(f"config{place}: {_explain(error)}")
    studies, groups = config["studies"], config["groups"]
    for name in [*studies, *groups]:
        if name in RESERVED_NAMES or (name in studies and name in groups):
            raise InputError(f"config: the name {name!r} is taken; give the study another")
    for name in [member for members in groups.values() for member in members]:
        if name not in studies:
            raise unknown_name("study", name, studies)
    for name in config["run"]:
        if name not in studies and name not in groups:
            raise unknown_name("study", name, [*groups, *studies])


def _explain(error: jsonschema.ValidationError) -> str:
    if error.validator == "additionalProperties":
        known = list(error.schema["properties"])
        key = next(key for key in error.instance if key not in known)
        if close := difflib.get_close_matches(str(key), known, 1):
            return f"unknown key {key!r}; did you mean {close[0]!r}?"
        return f"unknown key {key!r}; the keys are: {', '.join(known)}"
    if error.validator == "enum":
        return str(unknown_name("choice", error.instance, error.validator_value))
    if error.validator == "pattern":
        return f"{error.instance!r} must be letters, digits, dots, hyphens and underscores"
    scalar = isinstance(error.instance, bool | int | float)
    if error.validator == "type" and "string" in error.validator_value and scalar:
        return f"{error.message}; put it in quotes"
    return str(error.message)


def target_studies(config: dict[str, Any]) -> dict[str, list[str]]:
    """For each target name, `all` included, the studies it runs."""
    targets = {name: [name] for name in config["studies"]} | config["groups"]
    return targets | {"all": [study for name in config["run"] for study in targets[name]]}
