"""results/index.html: links to the reports that exist."""

from datetime import datetime
from pathlib import Path

from knnbench.report.page import write_page
from knnbench.store import layout


def write_index(results: Path) -> None:
    reports = {
        path.parent.name: datetime.fromtimestamp(path.stat().st_mtime)
        for path in sorted(results.glob("*/report.html"))
    }
    outdated = [name for name in reports if (results / name / Path(layout.OUTDATED).name).exists()]
    write_page("index.html", results / "index.html", reports=reports, outdated=outdated)
