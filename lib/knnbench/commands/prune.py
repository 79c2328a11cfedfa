"""List the stored runs that no study uses, and delete them if asked."""

from argparse import ArgumentParser, Namespace
from itertools import filterfalse

from knnbench.commands.project import add_config_argument, load_project
from knnbench.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--delete", action="store_true", help="delete what is listed")
    parser.add_argument(
        "--older-formats", action="store_true", help="also list unused results of format 1"
    )
    add_config_argument(parser)


def run(arguments: Namespace) -> None:
    from knnbench.engine.prune import delete, size_of, unused_paths
    from knnbench.plan.pinned_suites import is_unpinned_suite

    # Also plan each file alone, since merging the files would hide one of two studies of one name.
    choices = [arguments.configfile, *([file] for file in arguments.configfile), []]
    studies, seen = [], []
    for files in choices:
        try:
            project = load_project(files)
        except InputError:
            if files is arguments.configfile:  # one file alone may be a fragment
                raise
            continue
        for name, settings in project.settings.items():
            # A suite whose list was never fetched has no results to spare.
            settings["datasets"] = [*filterfalse(is_unpinned_suite, settings["datasets"])]
            if settings["datasets"] and (name, settings) not in seen:  # plan each only once
                seen.append((name, settings))
                studies.append(project.study(name))
    folders, older = unused_paths(studies)
    if arguments.older_formats:
        folders, older = sorted(folders + older), []
    sizes = list(map(size_of, folders))
    for folder, size in zip(folders, sizes, strict=True):
        print(f"{size:8.2f} MB  {folder}")
    if not folders:
        print("Nothing is to be pruned." if older else "Every stored run is in use.")
    elif arguments.delete:
        delete(folders)
        print(f"Deleted {sum(sizes):.2f} MB.")
    else:
        print(
            "No study in the config and no stored table uses these. To delete them, add --delete."
        )
    if older:
        megabytes = sum(map(size_of, older))
        print(f"{megabytes:.2f} MB of format version 1 are spared; --older-formats lists them too.")
