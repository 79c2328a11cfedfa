"""Show how a study would read a data file, or each file that a quoted pattern matches."""

from argparse import ArgumentParser, Namespace

from knnbench.commands.data_file import add_data_arguments, source_of
from knnbench.commands.file_flags import as_flag, settings_as_flags, show
from knnbench.core.errors import InputError, about


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument(
        "--task",
        help="as in a config; by default selection, or else multi-target or multi-label",
    )
    parser.add_argument(
        "--positive", nargs="+", metavar="CLASS", help="the classes to set against the rest"
    )
    for role in ("fold", "group", "time"):
        parser.add_argument(f"--{role}-column", metavar="COLUMN", help=f"gives each row's {role}")


def run(arguments: Namespace) -> None:
    from knnbench.plan.file_patterns import is_pattern, matching_files

    if not is_pattern(arguments.file):
        _inspect(arguments)
        return
    if not (files := matching_files(arguments.file, as_keel_folds=bool(arguments.partition))):
        raise InputError(f"no file matches {arguments.file}")
    faults = []
    for name, path in files.items():
        show(f"== {name} ({path})\n")
        try:
            _inspect(Namespace(**vars(arguments) | {"file": path}))
        except InputError as error:
            faults.append(f"- {error}")
        show("")
    if faults:
        raise InputError(
            "\n".join([f"{len(faults)} of {len(files)} files cannot be read:", *faults])
        )


def _inspect(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.data.inspection import copies_warning, describe_reading
    from knnbench.data.readers.label_cells import are_yes_or_no
    from knnbench.data.tabulate import tabulate
    from knnbench.data.targets.classes import NotClasses
    from knnbench.data.user_files import read_own
    from knnbench.tasks.common.lookup import find_task

    with settings_as_flags():
        source, paths = source_of(arguments)
        task = arguments.task or ("multi-label" if arguments.label_separator else "selection")
        kind = find_task(task).target_kind
        frame, options, warnings, _ = read_own(kind, source, paths, guess_target=True)
        if not arguments.task and len(options["target"]) > 1:
            are_labels = all(are_yes_or_no(frame[name]) for name in options["target"])
            kind = find_task(task := "multi-label" if are_labels else "multi-target").target_kind
            frame, options, warnings, _ = read_own(kind, source, paths)
        show(describe_reading(frame, task, kind, options))
        if not arguments.target:
            show("\nNo --target was given, so the file's labels or its last column were taken.")
        for warning in warnings:
            show(f"\nWarning: {warning.worded(as_flag)}")
        with about(arguments.file):
            try:
                if copies := copies_warning(tabulate(frame, kind, options)):
                    show(f"\nWarning: {copies.worded(as_flag)}")
            except NotClasses as refusal:  # the file is sound, and only the task is in doubt
                reason = refusal.message.worded(as_flag)
                show(f"\nWarning: a selection study will refuse this: {reason}")
