"""The preprocessor's steps as ONNX operators, with the same arithmetic in the same order."""

import numpy as np
import pandas as pd

from knnbench.data.matching import inputs_of
from knnbench.data.readers.numbers import missing_codes
from knnbench.data.table import NEW_LEVEL
from knnbench.models.named import NamedModel
from knnbench.preprocessing.encoder import EXACT_SUM, Encoder
from knnbench.preprocessing.matrix import MatrixLayout
from knnbench.store.onnx_file.graph import ML_DOMAIN, Graph

# How programs write gaps and truth values. The graph cannot apply the looser rules of `inputs_of`.
_USUAL_TEXTS = ("", "?", "NA", "NaN", "nan", "true", "True", "TRUE", "false", "False", "FALSE")


def coordinates(graph: Graph, named: NamedModel) -> str:
    """Declare the graph's inputs, and return their coordinates."""
    encoder = named.model.preprocessor.encoder
    if encoder.levels.any():
        values = _scaled_columns(graph, named)
    else:
        X = graph.input("X", float, ["rows", len(encoder.levels)])
        numbers = graph.columns(X, encoder.coordinates["source"])
        values = _scaled_numbers(graph, numbers, encoder.coordinates, named)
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
        parts.append(_scaled_numbers(graph, numbers, encoder.coordinates[own], named))
        positions.append(own)
    for source in np.unique(sources[is_nominal[sources]]):
        codes, own = _level_numbers(named, source), np.flatnonzero(sources == source)
        # The encoder itself fills a table, with a line for each text and a last for a new level.
        examples = np.full((len(codes) + 1, len(columns)), np.nan)
        examples[:, source] = [*codes.values(), NEW_LEVEL]
        lines = graph.apply(
            "LabelEncoder",
            graph.apply("Squeeze", columns[source], [1]),
            domain=ML_DOMAIN,
            keys_strings=list(codes),
            values_int64s=list(range(len(codes))),
            default_int64=len(codes),
        )
        parts.append(graph.apply("Gather", encoder.scaled(examples)[:, own], lines))
        positions.append(own)
    order = np.concatenate(positions).argsort()
    return graph.columns(graph.apply("Concat", *parts, axis=1), order)


def _level_numbers(named: NamedModel, source: int) -> dict[str, float]:
    """Return the level number, or NaN for a gap, of each text that a nominal input may have."""
    levels = named.level_names[source]
    texts = [*levels, *(named.missing or ()), *_USUAL_TEXTS]
    texts += [f"{level}.0" for level in levels if level.isdigit()]
    texts += [level.removesuffix(".0") for level in levels]
    codes = inputs_of(pd.DataFrame({"text": texts}), ["text"], [levels], named.missing)[:, 0]
    return {text: code for text, code in zip(texts, codes, strict=True) if code != NEW_LEVEL}


def _scaled_numbers(graph: Graph, values: str, records: np.ndarray, named: NamedModel) -> str:
    """Follow `Encoder.scaled`, for columns that each have one of these `Coordinate` records."""
    apply = graph.apply
    is_gap = apply("IsNaN", values)
    for code in missing_codes(named.missing or ()):
        is_gap = apply("Or", is_gap, apply("Equal", values, float(code)))
    values = apply("Where", is_gap, records["fill"], values)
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
