"""The distances, predictions and probabilities of a model of prototypes, as ONNX operators."""

import json
from importlib.metadata import version

import numpy as np
from onnx import ModelProto, helper

from knnbench.core.errors import InputError
from knnbench.models.calibration import TIE_BREAK, Calibration
from knnbench.models.model import Model
from knnbench.models.named import NamedModel
from knnbench.neighbours.distance import Points
from knnbench.store.onnx_file import preprocessing
from knnbench.store.onnx_file.graph import ML_DOMAIN, Graph

OPSETS = {"": 17, ML_DOMAIN: 2}
IR_VERSION = 8  # the oldest that has these operators, so that older runtimes open the file
_LABEL_TYPES = {"b": bool, "i": int, "u": int, "f": float}  # by NumPy's kind; all others are text


def as_onnx(named: NamedModel) -> ModelProto:
    model, graph = named.model, Graph("knnbench")
    if model.prototypes is None:
        raise InputError(
            f"only a model of prototypes can be converted, and one of {named.method} has none; "
            "fit with `--method lvq-metric`, or with `--method regswap` for regression or labels"
        )

    def output(name: str, value: str, dtype: type, *shape: int) -> None:
        while name in named.input_names:
            name += "_"
        graph.output(name, value, dtype, ["rows", *shape])

    squared = _squared_distances(graph, preprocessing.coordinates(graph, named), model)
    # Of equal values, TopK takes the first, which is also the model's rule.
    least, nearest = graph.apply_for_several(2, "TopK", squared, [model.k], largest=0)
    if named.labels:
        labelled = graph.apply("Gather", model.y.astype(int), graph.apply("Squeeze", nearest, [1]))
        output("predicted", labelled, int, len(named.labels))
    elif named.classes is None:
        means = graph.apply(
            "ReduceMean", graph.apply("Gather", model.y, nearest), axes=[1], keepdims=0
        )
        output("predicted", means, float, len(named.target_names))
    else:
        predicted = graph.apply("Gather", model.y.astype(int), graph.apply("Squeeze", nearest, [1]))
        label_type = _LABEL_TYPES.get(named.classes.dtype.kind, object)
        values = np.array(named.class_names) if label_type is object else named.classes
        labels: np.ndarray = values.astype(label_type)
        output("predicted", graph.apply("Gather", labels, predicted), label_type)
        if model.calibration:
            probabilities = _probabilities(graph, squared, predicted, model.y, model.calibration)
            output(
                "probabilities", graph.columns(probabilities, named.class_order), float, len(labels)
            )
    output("distance", graph.apply("Sqrt", graph.columns(least, np.array(0))), float)

    result = helper.make_model(
        graph.finished(),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="knnbench",
        producer_version=version("knnbench"),
    )
    names = {"input_names": named.input_names, "output_names": named.output_names}
    helper.set_model_props(result, {key: json.dumps(value) for key, value in names.items()})
    return result


def _squared_distances(graph: Graph, coordinates: str, model: Model) -> str:
    """Return the distances as [row, prototype]."""
    if not model.is_generated:
        return _column_by_column(graph, coordinates, model.points)
    apply, X = graph.apply, preprocessing.matrix(graph, coordinates, model.preprocessor.layout)
    if model.projection is not None:
        X = apply("Mul" if model.projection.ndim == 1 else "MatMul", X, model.projection)
    if model.points.manhattan:
        return _column_by_column(graph, X, model.points)
    # A matrix product is far quicker. Measuring from the first prototype keeps it accurate.
    X, prototypes = apply("Sub", X, model.X[0]), apply("Sub", model.X.T, model.X[:1].T)
    lengths = apply("ReduceSum", apply("Mul", prototypes, prototypes), [0])
    lengths = apply("Add", graph.row_sums(apply("Mul", X, X)), lengths)
    products = apply("Mul", apply("MatMul", X, prototypes), 2.0)
    return apply("Max", apply("Sub", lengths, products), 0.0)


def _column_by_column(graph: Graph, queries: str, points: Points) -> str:
    """Add up the distances in the order that `Points` describes, so that ties are kept."""
    step = Graph("column")
    shape = ("rows", len(points.values))
    total, group = (step.input(f"column/{name}", float, shape) for name in ("total", "group"))
    query = step.input("column/queries", float, ["rows", 1])
    values = step.input("column/prototypes", float, shape[1:])
    cap, weight = (step.input(f"column/{name}", float, []) for name in ("cap", "weight"))
    apart = step.apply("Sub", query, values)
    apart = step.apply("Abs", apart) if points.manhattan else step.apply("Mul", apart, apart)
    group = step.apply("Add", group, step.apply("Min", apart, cap))
    total = step.apply("Add", total, step.apply("Mul", weight, group))
    group = step.apply("Where", step.apply("Equal", weight, 0.0), group, 0.0)
    step.output("column/next_total", total, float, shape)
    step.output("column/next_group", group, float, shape)

    apply = graph.apply
    size = apply("Concat", apply("Shape", queries, end=1), [len(points.values)], axis=0)
    zeros = apply("Expand", 0.0, size)
    columns = apply("Unsqueeze", apply("Transpose", queries), [2])
    scanned = (columns, points.values.T, points.caps, points.weights)
    total, _ = graph.apply_for_several(
        2, "Scan", zeros, zeros, *scanned, body=step.finished(), num_scan_inputs=len(scanned)
    )
    return apply("Mul", total, total) if points.manhattan else total


def _probabilities(
    graph: Graph, squared: str, predicted: str, y: np.ndarray, calibration: Calibration
) -> str:
    """Follow `Calibration.probabilities`."""
    apply, classes = graph.apply, np.arange(calibration.classes)
    # A class without a prototype is given an infinite distance, from one more column.
    squared = apply("Pad", squared, [0, 0, 0, 1], np.inf)
    members = [
        np.flatnonzero(y == label) if label in y else np.array([len(y)]) for label in classes
    ]
    by_class = [apply("ReduceMin", graph.columns(squared, own), axes=[1]) for own in members]
    relative = apply("Div", apply("Concat", *by_class, axis=1), calibration.unit)
    logits = apply("Log", apply("Add", relative, calibration.offset))
    is_predicted = apply("Equal", apply("Unsqueeze", predicted, [1]), classes)
    tie_break = apply("Where", is_predicted, TIE_BREAK, 0.0)
    shares = apply("Softmax", apply("Sub", tie_break, apply("Mul", logits, calibration.sharpness)))
    doubt = calibration.doubt
    return apply("Add", apply("Mul", shares, 1 - doubt), doubt / calibration.classes)
