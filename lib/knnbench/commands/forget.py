"""Delete one method's stored fits, so that the next run makes them again."""

from argparse import ArgumentParser, Namespace

from knnbench.commands.project import add_config_argument, load_project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study")
    parser.add_argument("method", help="its name in the study")
    add_config_argument(parser)


def run(arguments: Namespace) -> None:
    from knnbench.engine.forget import forget

    study = load_project(arguments.configfile).only_study(arguments.study)
    if folders := forget(study, arguments.method):
        print(*(f"Deleted {folder}" for folder in folders), sep="\n")
        print(f"The next run fits {arguments.method} again, for every study that shares these.")
    else:
        print(f"{study.name} has no stored fit of {arguments.method}.")
