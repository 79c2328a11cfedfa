"""Write a model of prototypes, with its preprocessing, as ONNX."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from knnbench.commands.file_flags import show
from knnbench.core.errors import InputError, about
from knnbench.core.files import atomic_write, require_absent


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file from `fit` or `reduce`")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new .onnx file")


def run(arguments: Namespace) -> None:
    output = arguments.output
    if output.suffix.lower() != ".onnx":
        raise InputError(f"{output} must end in .onnx")
    require_absent(output)
    if not find_spec("onnx"):
        raise InputError("converting needs the package onnx, which the extra `knnbench[onnx]` adds")
    from knnbench.store.model_file import load_model
    from knnbench.store.onnx_file.model import as_onnx

    named = load_model(arguments.model)
    with about(arguments.model):
        converted = as_onnx(named)
    with atomic_write(output) as file:
        size = file.write(converted.SerializeToString())
    inputs = "an input for each column" if any(named.level_names) else "the input X"
    outputs = ", ".join(each.name for each in converted.graph.output)
    show(f"{output}: {size:,} bytes, with {inputs} and the outputs {outputs}")
