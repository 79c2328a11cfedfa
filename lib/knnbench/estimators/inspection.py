"""A model's prototypes and the weights of its inputs, in the terms of the user's data."""

import numpy as np
import pandas as pd

from knnbench.models.named import NamedModel


def prototype_rows(named: NamedModel) -> pd.DataFrame:
    """Return the prototypes in the data's units, with the names of their levels."""
    if not named.model.prototypes:
        raise AttributeError(f"{named.method} makes no prototypes")
    if named.model.projection is not None:
        raise AttributeError(
            f"the prototypes of {named.method} lie in a projected space, so they have no values "
            "in the data's units"
        )
    values = named.model.prototype_inputs()
    columns = {}
    for name, levels, column in zip(named.input_names, named.level_names, values.T, strict=True):
        codes = np.nan_to_num(column, nan=-1).astype(int) if levels else None
        columns[name] = pd.Categorical.from_codes(codes, levels) if levels else column
    return pd.DataFrame(columns)


def input_shares(named: NamedModel) -> np.ndarray:
    """Return each input's share of the weight in a learned squared distance."""
    model = named.model
    encoder, layout = model.preprocessor.encoder, model.preprocessor.layout
    weights = getattr(model.predictor, "input_weights", None)
    if model.projection is not None:
        by_column = np.square(model.projection).reshape(len(layout.sources), -1).sum(axis=1)
        # Two levels differ by the mean of their columns' weights, however many levels there are.
        weights = np.bincount(layout.sources, by_column) / np.bincount(layout.sources)
    if weights is None:
        raise AttributeError(f"{named.method} learns no weights for the inputs")
    sources = encoder.coordinates["source"]
    totals = np.bincount(sources, weights[: len(sources)], len(named.input_names))
    return totals / (totals.sum() or 1)
