"""Render HTML pages, including results/index.html, which lists each report with its finding."""

import html
import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2

from knnbench.core.files import atomic_write
from knnbench.store import layout

_OPENING = 200_000  # bytes to read from a page, whose tables can take many megabytes


def write_index(results: Path) -> None:
    reports = [
        {
            "name": path.parent.name,
            "finding": _finding(path),
            "written": datetime.fromtimestamp(path.stat().st_mtime),
            "is_outdated": path.with_name(Path(layout.OUTDATED).name).exists(),
        }
        for path in sorted(results.glob("*/report.html"))
    ]
    write_page("index.html", results / "index.html", reports=reports)


def _finding(page: Path) -> str:
    """Read the finding from the page itself, so the index matches whichever release wrote it."""
    with page.open("rb") as file:
        found = re.search(rb'(?s)<p class="finding">(.*?)</p>', file.read(_OPENING))
    return html.unescape(re.sub("<.*?>", "", found[1].decode(errors="replace"))) if found else ""


def link_to_index(page: Path) -> str:
    """Return the relative link to the index, or "" for a page outside the results folder."""
    results, folder = Path(layout.RESULTS).resolve(), page.parent.resolve()
    if results not in folder.parents:
        return ""
    return Path(os.path.relpath(results / "index.html", folder)).as_posix()


def write_page(template: str, output: Path, **context: Any) -> None:
    """Render a template to a file. All text is escaped unless the template marks it as safe."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with atomic_write(output) as file:
        file.write(environment.get_template(template).render(context).encode())
