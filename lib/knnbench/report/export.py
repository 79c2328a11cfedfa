"""Write a document's tables, figures and references as files, and then write its page."""

import csv
import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write, reading_stored
from knnbench.core.fingerprint import file_checksum
from knnbench.data.spreadsheet import guarded
from knnbench.report.document import Cell, Document, File, Picture, Table
from knnbench.report.latex import as_latex
from knnbench.report.pages import write_page
from knnbench.store import layout

_EXPORTS = (
    *("tables/*.csv", "tables/*.tex", "figures/*.svg", "figures/*.pdf"),
    *("references.bib", "config-as-run.yaml"),
)


def exported_files(exports: Path) -> list[Path]:
    return [path for pattern in _EXPORTS for path in sorted(exports.glob(pattern))]


@contextmanager
def protecting_users_files(page: Path) -> Iterator[None]:
    """Refuse to write a report over files that no earlier report wrote, or that were edited."""

    def state() -> dict[str, str]:
        files = filter(Path.exists, [page, *exported_files(page.parent)])
        return {path.relative_to(page.parent).as_posix(): file_checksum(path) for path in files}

    if page.parent.resolve().is_relative_to(Path(layout.RESULTS).resolve()) and (
        page.with_name(Path(layout.COLLECTED).name).exists()
    ):
        yield  # this is a study's own folder, which every run overwrites
        return
    record = page.with_name(".report-files.json")
    with reading_stored(record):
        written = json.loads(record.read_bytes()) if record.exists() else {}
    for name, checksum in state().items():
        if written.get(name) != checksum:
            raise InputError(
                f"{page.parent / name} would be lost: it was edited, or was not written by a "
                "report. Move it, or choose another folder."
            )
    try:
        yield
    finally:
        if now := state():
            with atomic_write(record) as file:
                file.write(json.dumps(now).encode())


def write_document(document: Document, output: Path, exports: Path, index: str = "") -> None:
    """Write the exports into `exports`, which is the page's folder or a folder inside it.

    The page is written last, so a page that exists has all its exports.
    """
    files = {}
    for block in document.blocks():
        if isinstance(block, Table):
            # Without the byte-order mark, Excel garbles accents.
            files[f"tables/{block.name}.csv"] = as_csv(block).encode("utf-8-sig")
            files[f"tables/{block.name}.tex"] = as_latex(block, document.title).encode()
        elif isinstance(block, Picture):
            files[f"figures/{block.name}.svg"] = block.svg.encode()
            files[f"figures/{block.name}.pdf"] = block.pdf
        elif isinstance(block, File):
            files[block.name] = block.text.encode()
    try:
        for earlier in [output, *exported_files(exports)]:
            earlier.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}") from None
    for name, content in files.items():
        with atomic_write(exports / name) as file:
            file.write(content)
    folder = quote(exports.relative_to(output.parent).as_posix())
    write_page("report.html", output, document=document, exports=folder, index=index)


def as_csv(table: Table) -> str:
    """Return the table with unrounded numbers, and with extra columns for the small print."""
    extras = [
        list(dict.fromkeys(key for row in table.rows for key in row[place].csv_extras))
        for place in range(len(table.header))
    ]
    lines: list[list[float | str]] = [[]]
    for title, keys in zip(table.header, extras, strict=True):
        lines[0] += [title, *(f"{title} {key}" for key in keys)]
    for row in table.rows:
        lines.append([])
        for cell, keys in zip(row, extras, strict=True):
            lines[-1] += [_content(cell), *(cell.csv_extras.get(key, "") for key in keys)]
    text = io.StringIO()
    csv.writer(text).writerows(map(_field, line) for line in lines)
    return text.getvalue()


def _content(cell: Cell) -> float | str:
    text = f"{cell.text} [{', '.join(cell.cites)}]" if cell.cites else cell.text
    return text if cell.value is None else cell.value


def _field(value: float | str) -> float | str:
    if not isinstance(value, str):
        return "undefined" if math.isnan(value) else value + 0  # adding 0 turns -0.0 into 0.0
    return guarded(value)
