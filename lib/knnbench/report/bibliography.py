"""BibTeX for the tests, methods and data sets that a report used."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from knnbench.report.document import Collapsible, File
from knnbench.report.latex import escape
from knnbench.stats.comparison import Comparison

_TEMPLATES = Path(__file__).parent / "templates"
_KNNBENCH = {  # must match CITATION.cff
    "authors": ["The knnbench contributors"],
    "title": "knnbench: a benchmark suite for nearest-neighbour learning",
    "year": 2026,
}


@cache
def _known() -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return the BibTeX entries by key, and the keys of whatever declares no references itself."""
    text = (_TEMPLATES / "references.bib").read_text(encoding="utf-8")
    entries = {entry[1]: entry[0] for entry in re.finditer(r"(?ms)^@\w+\{(.+?),.*?^\}\n", text)}
    return entries, yaml.safe_load((_TEMPLATES / "cited.yaml").read_bytes())


def keys_of_name(name: str) -> list[str]:
    return [key for each, keys in _known()[1].items() if fnmatchcase(name, each) for key in keys]


def keys_of_method(method: dict[str, Any]) -> list[str]:
    """Return the keys of a method or a classifier, and of each step if it is a chain."""
    names = [step["method"] for step in method.get("steps") or [method]]
    return [*method.get("references", []), *(key for name in names for key in keys_of_name(name))]


def citations(keys: Iterable[str]) -> dict[str, str]:
    """Map each key to its authors and year, as in "Wilson and Martinez, 2000"."""
    labels = {}
    for key in keys:
        fields = dict(re.findall(r"(\w+) = \{(.*)\},", _known()[0][key]))
        names = [_plain(each.partition(",")[0]) for each in fields["author"].split(" and ")]
        authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        labels[key] = f"{authors}, {fields['year']}" if "year" in fields else authors
    return labels


def _plain(latex: str) -> str:
    accents = dict(zip("'`^~\"vc", "\u0301\u0300\u0302\u0303\u0308\u030c\u0327", strict=True))
    text = re.sub(r"\\(.)\{?\\?(\w)", lambda m: m[2] + accents.get(m[1], ""), latex)
    return unicodedata.normalize("NFC", re.sub("[{}]", "", text))


def keys_of_tests(result: Comparison) -> list[str]:
    if not result.testable:
        return []
    post_hoc = ["garcia2008extension"] if len(result.methods) > 2 else []
    return ["demsar2006statistical", *post_hoc, "garcia2010advanced", "benavoli2017time"]


def keys_of_study(study: dict[str, Any]) -> list[str]:
    scorers = (name for method in study["methods"] for name in method.get("classifiers", []))
    used = [*study["methods"], *(study["classifiers"][name] for name in scorers)]
    keys = [key for method in used for key in keys_of_method(method)]
    if any(dataset["split"]["kind"] == "stratified" for dataset in study["datasets"]):
        keys.append("cano2005stratification")
    if any(dataset["distance"] == "hvdm" for dataset in study["datasets"]):
        keys.append("wilson1997improved")
    return keys


def keys_of_table(table: dict[str, Any], number: int) -> list[str]:
    """Return the keys of a table of published scores. A user's table gets an entry of its own."""
    return keys_of_name(table["file"]) if table["is_shipped"] else [f"published-{number}"]


def bibliography(keys: Iterable[str], version: str, study: dict[str, Any] | None = None) -> str:
    """Return the entries of knnbench, of the keys, and of a study's data and published tables."""
    known, study = _known()[0], study or {}
    entries = {"knnbench": _misc("knnbench", _fields(_KNNBENCH | {"source": f"Version {version}"}))}
    entries |= {key: known[key] for key in keys}
    for number, table in enumerate(study.get("published", []), 1):
        fields = _fields({"source": table.get("citation") or table["name"]})
        for key in keys_of_table(table, number):
            entries[key] = known.get(key) or _misc(key, fields | {"key": key})
    # Data sets from the same collection have the same citation, and share one entry.
    sources: dict[tuple[str, str | None], dict[str, Any]] = {}
    for dataset in study.get("datasets", []):
        if "citation" in dataset:
            sources.setdefault((dataset["citation"], dataset.get("doi")), dataset)
    for (citation, doi), dataset in sources.items():
        name = dataset["catalogue_name"] or dataset["name"]
        key = "data-" + re.sub(r"[^a-z0-9]+", "-", name.lower())
        while key in entries:
            key += "-2"
        # A free-text citation goes into a single field, because splitting it would be guesswork.
        fields = _fields(dataset.get("reference", {"source": citation}))
        fields |= {} if "author" in fields else {"key": key}  # BibTeX needs a key to sort by
        fields |= {"doi": re.sub(r"[{}\\\s]", "", doi), "note": f"DOI {escape(doi)}"} if doi else {}
        entries[key] = _misc(key, fields)
    return "\n".join(entries.values())


def _fields(reference: dict[str, Any]) -> dict[str, str]:
    """Return BibTeX fields. Braces protect a title's capitals and an organisation's name."""
    authors = [
        _text(name) if re.match(r"\w\. ", name) else f"{{{_text(name)}}}"
        for name in reference.get("authors", [])
    ]
    fields = {
        "author": " and ".join(authors),
        "title": f"{{{_text(reference['title'])}}}" if "title" in reference else "",
        "howpublished": _text(reference["source"]),
        "year": str(reference.get("year", "")),
    }
    return {name: value for name, value in fields.items() if value}


def _misc(key: str, fields: dict[str, str]) -> str:
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{key},\n{body}}}\n"


def _text(text: str) -> str:
    """Escape a field. BibTeX counts even escaped braces, so they are written as commands."""
    return escape(text).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")


def references(bibtex: str) -> Collapsible:
    return Collapsible("References, as BibTeX", [File("references.bib", bibtex)])
