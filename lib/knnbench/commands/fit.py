"""Fit a model to a labelled data file, and save it for `knnbench predict`."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from knnbench.commands.file_flags import show
from knnbench.commands.fitting import (
    add_fitting_arguments,
    predict_command,
    reporting,
)
from knnbench.core.errors import InputError
from knnbench.core.files import require_absent

_UNITS = {"": 1, "b": 1, "k": 1000, "kb": 1000, "kib": 1024, "m": 10**6, "mb": 10**6, "mib": 2**20}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new .npz file")
    aims = add_fitting_arguments(parser, "knn-metric, or one that has the parameters given")
    aims.add_argument(
        "--max-bytes",
        type=byte_count,
        metavar="N",
        help="the greatest size of the file, such as 64000 or 64kB; the method is then lvq-metric",
    )


def byte_count(text: str) -> int:
    found = re.fullmatch(r"([0-9][0-9_]*(?:\.[0-9]+)?(?:e[0-9])?) ?([a-z]*)", text.lower())
    if not found or found[2] not in _UNITS:
        raise ArgumentTypeError(f"{text!r} is no number of bytes, such as 64000 or 64kB")
    return int(float(found[1].replace("_", "")) * _UNITS[found[2]])


def run(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.commands.fit_request import FitRequest
    from knnbench.commands.model_contents import describe_contents, fitted_within, require_saveable
    from knnbench.store.model_file import save_model

    output = arguments.output
    if output.suffix.lower() != ".npz":
        raise InputError(f"{output} must end in .npz")
    require_absent(output)
    with reporting():
        request = FitRequest.read(arguments, reducing=False)
        require_saveable(request)
        limit = arguments.max_bytes
        fitted = request.fitted() if limit is None else fitted_within(request, limit)
    model, candidate, remarks = fitted
    require_absent(output)
    save_model(request.named(model, candidate), output)

    rows, size = len(request.table.inputs), output.stat().st_size
    lines = [f"{output}: {candidate.method.name}, fitted to {rows:,} rows, in {size:,} bytes"]
    lines += [*remarks, describe_contents(model, request.table), "To predict new rows:"]
    show("\n".join([*lines, f"  {predict_command(output, arguments)}"]))
