"""Make a folder to run studies in."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from shlex import quote

from knnbench.core.files import atomic_write, require_absent
from knnbench.home import HOME

_STARTER = Path(__file__).parents[1] / "starter"
# Snakemake looks for profiles in the folder that it runs in, so these are copies.
_FILES = {
    _STARTER: ["Snakefile", "config/config.yaml"],
    HOME: ["profiles/default/config.yaml", "slurm/config.yaml"],
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder, or one with your data and methods")


def run(arguments: Namespace) -> None:
    folder = arguments.folder
    copies = {folder / name: source / name for source, names in _FILES.items() for name in names}
    for path in copies:
        require_absent(path)
    for path, source in copies.items():
        with atomic_write(path) as file:
            file.write(source.read_bytes())
    print(
        f"Your studies go in {folder / 'config/config.yaml'}. To try it:\n"
        f"  cd {quote(str(folder))} && snakemake --cores 2 quickstart\n"
        f"The manual starts at {HOME / 'README.md'}"
    )
