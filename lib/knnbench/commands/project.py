"""Finding the project that `snakemake` would run from here."""

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knnbench.engine.project import Project


def add_config_argument(parser: ArgumentParser, meaning: str = "as for snakemake") -> None:
    parser.add_argument(
        "--configfile", nargs="+", action="extend", type=Path, default=[], metavar="FILE",
        help=meaning,
    )  # fmt: skip


def load_project(files: list[Path]) -> "Project":
    from knnbench.engine.project import Project
    from knnbench.home import HOME, config_files
    from knnbench.plan.config import read_configs

    return Project(read_configs([*config_files(), *files]), HOME, without_files=True)
