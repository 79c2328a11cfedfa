"""BibTeX for the tests, methods and data sets that a report used."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from knnbench.report.latex import escape
from knnbench.stats.comparison import Comparison


def keys_of_tests(result: Comparison) -> list[str]:
    if not result.testable:
        return []
    post_hoc = ["garcia2008extension"] if len(result.methods) > 2 else []
    return ["demsar2006statistical", *post_hoc, "garcia2010advanced", "benavoli2017time"]


def keys_of_study(study: dict[str, Any]) -> list[str]:
    keys = [key for method in study["methods"] for key in method["references"]]
    if any(dataset["split"]["kind"] == "stratified" for dataset in study["datasets"]):
        keys.append("cano2005stratification")
    if any(dataset["distance"] == "hvdm" for dataset in study["datasets"]):
        keys.append("wilson1997improved")
    return keys


def bibliography(keys: Iterable[str], datasets: Iterable[dict[str, Any]] = ()) -> str:
    text = (Path(__file__).parent / "templates/references.bib").read_text(encoding="utf-8")
    known = {entry[1]: entry[0] for entry in re.finditer(r"(?ms)^@\w+\{(.+?),.*?^\}\n", text)}
    entries = {key: known[key] for key in keys}
    # Data sets from one collection share its citation, and so one entry.
    sources: dict[tuple[str, str | None], list[str]] = {}
    for dataset in datasets:
        if "citation" in dataset:
            name = dataset["catalogue_name"] or dataset["name"]
            sources.setdefault((dataset["citation"], dataset.get("doi")), []).append(name)
    for (citation, doi), names in sources.items():
        key = "data-" + re.sub(r"[^a-z0-9]+", "-", names[0].lower())
        while key in entries:
            key += "-2"
        # The citation is free text, so it is kept whole and not guessed apart into fields.
        fields = {"key": key, "howpublished": _braces_as_commands(escape(citation))}
        fields |= {"doi": re.sub(r"[{}\\\s]", "", doi), "note": f"DOI {escape(doi)}"} if doi else {}
        body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        entries[key] = f"@misc{{{key},\n{body}}}\n"
    return "\n".join(entries.values())


def _braces_as_commands(latex: str) -> str:
    """BibTeX counts even escaped braces, and they need not balance."""
    return latex.replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
