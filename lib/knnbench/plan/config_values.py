"""Converting each unquoted value of a config to the type that the schema expects in its place.

Where the schema expects a name, `no`, `010` and `2024-01-01` are names. Where it expects a number,
`010` is ten. Where it expects a list, a single item becomes a list of one. A value that fits no
expected type is left for the validator to report.
"""

import math
import re
from contextlib import suppress
from typing import Any

from knnbench.plan.yaml_reading import Unquoted

Schema = dict[str, Any]

_NOTHING = ("", "~", "null", "Null", "NULL")
_TRUTH = {
    spelling: truth
    for truth, words in [(True, "true yes on"), (False, "false no off")]
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_DIGITS = r"[0-9]+(_[0-9]+)*"
_DECIMAL = re.compile(rf"[-+]?({_DIGITS}(\.({_DIGITS})?)?|\.{_DIGITS})([eE][-+]?[0-9]+)?")
_SPECIAL = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_CLOCK = re.compile(r"([0-9]{1,9}):([0-5]?[0-9]):([0-5]?[0-9])")
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


def guess_types(value: Any) -> Any:
    """Convert values that no schema describes, such as a method's parameters, by their looks."""
    if isinstance(value, dict):
        # As a key, a word such as `no` is more likely a name than a truth value.
        return {
            str(key) if key in _TRUTH else guess_types(key): guess_types(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return list(map(guess_types, value))
    if not isinstance(value, Unquoted):
        return value
    if value in _NOTHING:
        return None
    number = _number(value)
    return _TRUTH.get(value, str(value)) if number is None else number


def convert_by_schema(value: Any, schema: Schema) -> Any:
    return _converted(value, [schema], schema)


def _converted(value: Any, schemas: list[Any], root: Schema) -> Any:
    parts = [part for schema in schemas for part in _parts(schema, root)]
    types = {name for part in parts for name in _types(part)}
    if not types:
        return guess_types(value)
    if isinstance(value, dict) and "object" in types:
        return {
            str(key) if isinstance(key, str) else key: _converted(each, _under(key, parts), root)
            for key, each in value.items()
        }
    items = [part["items"] for part in parts if "items" in part]
    if isinstance(value, list):
        return [_converted(each, items, root) for each in value]
    meant = _scalar(value, types) if isinstance(value, Unquoted) else value
    # A key without a value is probably unfinished, so it does not become a list.
    if "array" in types and meant is not None and not _fits(meant, types):
        return [_converted(value, items, root)]
    return guess_types(meant)


def _parts(schema: Any, root: Schema) -> list[Schema]:
    """Return a schema, with every schema that it refers to or offers as a choice."""
    if not isinstance(schema, dict):
        return []
    others = [each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, [])]
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        others.append(target)
    return [schema, *(part for other in others for part in _parts(other, root))]


def _types(schema: Schema) -> list[str]:
    named = schema.get("type", [])
    choices = [schema["const"]] if "const" in schema else schema.get("enum", [])
    implied = [_JSON_TYPES.get(type(choice), "") for choice in choices]
    return [*([named] if isinstance(named, str) else named), *implied]


def _under(key: Any, parts: list[Schema]) -> list[Any]:
    named = [part["properties"][key] for part in parts if key in part.get("properties", {})]
    return named or [part.get("additionalProperties") for part in parts]


def _scalar(text: str, types: set[str]) -> Any:
    # Snakemake passes a null value to a cluster's nodes as `None`.
    if not text or (text in (*_NOTHING, "None") and "null" in types):
        return None
    if text in _TRUTH and "boolean" in types and "string" not in types:
        return _TRUTH[text]
    number = _number(text)
    if "string" in types:  # so `010` and `1.10` can be names, and keep their zeros
        loses_nothing = str(number) == text or _SPECIAL.fullmatch(text)
        return (
            number if number is not None and loses_nothing and _fits(number, types) else str(text)
        )
    if "number" in types and (clock := _CLOCK.fullmatch(text)):
        hours, minutes, seconds = map(int, clock.groups())
        return 3600 * hours + 60 * minutes + seconds
    # NaN would pass every limit, as no comparison with it is true.
    if number is None or number != number or not types & {"integer", "number"}:
        return str(text)
    return int(number) if "number" not in types and _fits(number, types) else number


def _number(text: str) -> int | float | None:
    with suppress(ValueError):  # raised for more digits than Python converts
        if re.fullmatch(rf"[-+]?{_DIGITS}", text):
            return int(text)
        if re.fullmatch(r"[-+]?0(x[0-9a-fA-F_]+|o[0-7_]+|b[01_]+)", text):
            return int(text, 0)
        if _SPECIAL.fullmatch(text):
            return float(text.replace(".", ""))
        if _DECIMAL.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
    return None


def _fits(value: Any, types: set[str]) -> bool:
    name = _JSON_TYPES.get(type(value))
    if name == "integer" or (name == "number" and value.is_integer()):
        return bool(types & {"integer", "number"})
    return name in types
