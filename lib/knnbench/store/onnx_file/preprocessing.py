"""The preprocessor's steps as ONNX operators, with the same arithmetic in the same order."""

import numpy as np

from knnbench.data.table import NEW_LEVEL
from knnbench.models.named import NamedModel
from knnbench.preprocessing.encoder import EXACT_SUM, Encoder
from knnbench.preprocessing.matrix import MatrixLayout
from knnbench.store.onnx_file.graph import ML_DOMAIN, Graph


def coordinates(graph: Graph, named: NamedModel) -> str:
    """Declare the graph's inputs, and return their coordinates."""
    encoder = named.model.preprocessor.encoder
    if encoder.levels.any():
        values = _scaled_columns(graph, named)
    else:
        X = graph.input("X", float, ["rows", len(encoder.levels)])
        values = _scaled_numbers(graph, X, encoder.coordinates["source"], encoder.coordinates)
    return values if encoder.typical_length is None else _unit_rows(graph, values, encoder)


def matrix(graph: Graph, coordinates: str, layout: MatrixLayout) -> str:
    block, is_level = graph.columns(coordinates, layout.sources), ~np.isnan(layout.levels)
    values = graph.apply("Sub", block, layout.origins)
    if is_level.any():
        values = graph.apply("Where", is_level, _equals(graph, block, layout.levels), values)
    return graph.apply("Mul", values, layout.scales)


def _scaled_columns(graph: Graph, named: NamedModel) -> str:
    """Give each column an input of its own, since a tensor cannot mix numbers and text."""
    encoder = named.model.preprocessor.encoder
    sources, is_nominal = encoder.coordinates["source"], encoder.levels > 0
    columns = [
        graph.input(name, object if nominal else float, ["rows", 1])
        for name, nominal in zip(named.input_names, is_nominal, strict=True)
    ]
    parts, positions = [], []
    if len(own := np.flatnonzero(~is_nominal[sources])):
        numbers = graph.apply("Concat", *(columns[source] for source in sources[own]), axis=1)
        parts.append(_scaled_numbers(graph, numbers, np.arange(len(own)), encoder.coordinates[own]))
        positions.append(own)
    for source in np.unique(sources[is_nominal[sources]]):
        levels, own = named.level_names[source], np.flatnonzero(sources == source)
        # The encoder itself fills a table with a line for each level, a gap and a new level.
        examples = np.full((len(levels) + 2, len(columns)), np.nan)
        examples[:, source] = [*range(len(levels)), np.nan, NEW_LEVEL]
        line_by_text = dict.fromkeys(["", *(named.missing or ())], len(levels))
        line_by_text |= {level: line for line, level in enumerate(levels)}
        lines = graph.apply(
            "LabelEncoder",
            graph.apply("Squeeze", columns[source], [1]),
            domain=ML_DOMAIN,
            keys_strings=list(line_by_text),
            values_int64s=list(line_by_text.values()),
            default_int64=len(levels) + 1,
        )
        parts.append(graph.apply("Gather", encoder.scaled(examples)[:, own], lines))
        positions.append(own)
    order = np.concatenate(positions).argsort()
    return graph.columns(graph.apply("Concat", *parts, axis=1), order)


def _scaled_numbers(graph: Graph, numbers: str, columns: np.ndarray, records: np.ndarray) -> str:
    """Follow `Encoder.scaled`, for the `Coordinate` records of some columns."""
    apply, values = graph.apply, graph.columns(numbers, columns)
    values = apply("Where", apply("IsNaN", values), records["fill"], values)
    if records["decimals"].any():
        power = 10.0 ** records["decimals"]
        whole = apply("Round", shifted := apply("Mul", values, power))
        is_exact = apply("Equal", apply("Div", whole, power), values)
        is_exact = apply("And", is_exact, apply("Less", apply("Abs", whole), float(EXACT_SUM)))
        values = apply("Where", is_exact, whole, shifted)
    values = apply("Mul", apply("Sub", values, records["origin"]), records["factor"])
    return apply("Div", values, records["divisor"])


def _unit_rows(graph: Graph, values: str, encoder: Encoder) -> str:
    apply = graph.apply
    length = apply("Sqrt", graph.row_sums(apply("Mul", values, values)))
    is_zero = _equals(graph, length, 0.0)
    values = apply("Div", values, apply("Add", length, is_zero))
    if len(encoder.caps) > len(encoder.coordinates):
        return apply("Concat", values, is_zero, axis=1)
    return values


def _equals(graph: Graph, first: str, second: np.ndarray | float) -> str:
    return graph.apply("Where", graph.apply("Equal", first, second), 1.0, 0.0)
