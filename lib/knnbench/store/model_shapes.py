"""Checking that the arrays of a model from a file fit together, which the kernels take on trust."""

import numpy as np

from knnbench.models.model import Model, points_in
from knnbench.models.named import NamedModel


def require_fitting_shapes(named: NamedModel) -> None:
    """Raise a ValueError for a misfit. Of a predictor's own arrays, only the rows are checked."""
    model = named.model
    encoder, layout = model.preprocessor.encoder, model.preprocessor.layout
    sources, width = encoder.coordinates["source"], len(encoder.caps)
    _require(len(named.input_names) == len(named.level_names))
    _require(encoder.levels.tolist() == list(map(len, named.level_names)))
    _require(_are_below(sources, len(encoder.levels)) and _are_below(layout.sources, width))
    _require(width - len(sources) in (0, 1) and encoder.weights.shape == (width,))
    _require(len({array.shape for array in vars(layout).values()}) == 1)
    if encoder.level_values.size:
        rows, columns = encoder.level_values.shape
        _require(rows == len(sources) and columns >= encoder.levels[sources].max())
    for points in points_in(model.predictor):
        _require(points.values.shape[1:] == points.caps.shape == points.weights.shape)
    if model.prototypes:
        _require(model.prototypes.values.shape == (len(model.y), _prototype_width(model)))
    for own in filter(None, [model.prototypes, model.training]):
        _require(own.rows is None or len(own.rows) == len(own.y))
        if named.classes is None:
            _require(own.y.shape[1:] == (len(named.output_names),))
        else:
            _require(_are_below(own.y, len(named.classes)))
    _require(not model.calibration or model.calibration.classes == len(named.class_names))


def _prototype_width(model: Model) -> int:
    if not model.is_generated:
        return len(model.preprocessor.encoder.caps)
    columns = len(model.preprocessor.layout.sources)
    if model.projection is None:
        return columns
    _require(len(model.projection) == columns)
    return model.projection.shape[-1]


def _are_below(positions: np.ndarray, count: int) -> bool:
    return bool(positions.min() >= 0 and positions.max() < count)


def _require(fits: bool) -> None:
    if not fits:
        raise ValueError("the shapes of the arrays do not fit together")
