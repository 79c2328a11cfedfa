"""Finding the columns that a data set's settings name: targets, inputs and split columns."""

from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import normalize

from knnbench.core.errors import InputError, Setting, unknown_name

SPLIT_COLUMNS = ("fold_column", "group_column", "time_column")
_MOST_LISTED = 30


def plain(name: str) -> str:
    """Return the name in a form that ignores letter case and spacing."""
    return " ".join(normalize("NFC", name).casefold().split())


def listed(names: Sequence[object]) -> str:
    """Quote the first names for a message, and count the others."""
    more = len(names) - _MOST_LISTED
    return ", ".join(map(repr, names[:_MOST_LISTED])) + f" and {more:,} more" * (more > 0)


def reject_settings(options: Mapping[str, Any], files: str, *keys: str) -> None:
    for key in sorted(options.keys() & keys):
        raise InputError(Setting(key), f" does not apply to {files}")


def find_name(name: str, known: list[str], what: str = "column") -> str:
    """Return the file's own spelling of a name that the user gave."""
    if name in known:
        return name
    matches = [each for each in known if plain(each) == plain(name)]
    if not matches:
        raise unknown_name(what, name, known)
    if len(matches) > 1:
        raise InputError(f"{name!r} could be {' or '.join(map(repr, matches))}; spell it exactly")
    return matches[0]


def resolve_columns(options: Mapping[str, Any], columns: list[str]) -> dict[str, Any]:
    """Return the options with the file's spellings, and with `target` as a list of names."""
    resolved = dict(options)
    for key in options.keys() & SPLIT_COLUMNS:
        resolved[key] = find_name(options[key], columns)
    for key in ("ignore", "nominal_columns"):
        resolved[key] = [find_name(name, columns) for name in options.get(key, [])]
    resolved["levels"] = {
        find_name(name, columns): levels for name, levels in options.get("levels", {}).items()
    }
    target = options.get("target", 1)
    if isinstance(target, int):
        resolved["target"] = input_names(resolved | {"target": []}, columns)[-target:]
    else:
        resolved["target"] = [find_name(name, columns) for name in target]
    for name in resolved["target"]:
        if name in [*resolved["ignore"], *split_columns(resolved)]:
            raise InputError(f"the target {name!r} cannot also be ignored, or decide the split")
        if resolved["target"].count(name) > 1:
            raise InputError(Setting("target"), f" names {name!r} twice")
    return resolved


def split_columns(options: Mapping[str, Any]) -> list[str]:
    return [options[key] for key in SPLIT_COLUMNS if key in options]


def input_names(resolved: Mapping[str, Any], columns: list[str]) -> list[str]:
    others = {*resolved["target"], *resolved["ignore"], *split_columns(resolved)}
    return [name for name in columns if name not in others]
