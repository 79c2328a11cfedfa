"""List the stored runs that no study uses, and delete them if asked."""

from argparse import ArgumentParser, Namespace

from knnbench.commands.project import add_config_argument, load_project
from knnbench.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--delete", action="store_true", help="delete what is listed")
    add_config_argument(parser)


def run(arguments: Namespace) -> None:
    from knnbench.engine.prune import delete, unused_folders

    # Each file alone too: merged, two studies of one name would hide one another.
    choices = [arguments.configfile, *([file] for file in arguments.configfile), []]
    studies = []
    for files in choices:
        try:
            project = load_project(files)
        except InputError:
            if files is arguments.configfile:  # one file alone may be a fragment
                raise
            continue
        studies += [study for name in project.targets for study in project.studies(name)]
    folders = unused_folders(studies)
    sizes = [sum(file.stat().st_size for file in folder.rglob("*")) / 1e6 for folder in folders]
    for folder, size in zip(folders, sizes, strict=True):
        print(f"{size:8.2f} MB  {folder}")
    if not folders:
        print("Every stored run is in use.")
    elif arguments.delete:
        delete(folders)
        print(f"Deleted {sum(sizes):.2f} MB.")
    else:
        print("No study in the config uses these, nor any study's table. --delete deletes them.")
