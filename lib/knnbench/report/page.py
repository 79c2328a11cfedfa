"""Rendering a template to a file. All text is escaped unless it is marked as markup."""

from pathlib import Path
from typing import Any

import jinja2

from knnbench.core.files import write_whole


def write_page(template: str, output: Path, **context: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with write_whole(output) as file:
        file.write(environment.get_template(template).render(context).encode())
