"""The model file: arrays in an .npz archive, which open without running any code.

The member `description` is JSON that lays out the model's parts and holds its plain values. Each
array is named by its path among those parts, such as `prototypes.y`, and is a member of that name.
The preprocessor's many small arrays are the fields of one member, which saves 2 kB.
"""

import hashlib
import io
import json
import pkgutil
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write
from knnbench.core.narrowing import narrowed
from knnbench.models.named import NamedModel
from knnbench.store.model_shapes import require_fitting_shapes

MODEL_FORMAT = 1

# The only classes that a file can name. Their names here, and their fields, are the stored format.
PARTS = {
    "named-model": "models.named:NamedModel",
    "model": "models.model:Model",
    "training-rows": "models.model:TrainingRows",
    "prototypes": "models.prototypes:PrototypeSet",
    "calibration": "models.calibration:Calibration",
    "preprocessor": "preprocessing.preprocessor:Preprocessor",
    "encoder": "preprocessing.encoder:Encoder",
    "layout": "preprocessing.matrix:MatrixLayout",
    "points": "neighbours.distance:Points",
    "knn-classifier": "methods.classification.knn:KnnClassifier",
    "fuzzy-knn": "methods.classification.fuzzy_knn:FuzzyKnnClassifier",
    "local-mean-knn": "methods.classification.local_mean_knn:LocalMeanClassifier",
    "regression-rows": "methods.regression.common.interface:TrainingSet",
    "knn-regressor": "methods.regression.common.knn:KnnModel",
    "knn-per-target": "methods.regression.knn_per_target:PerTarget",
    "mean": "methods.regression.mean:Mean",
    "knn-link": "methods.regression.common.base_regressors:FittedKnn",
    "linear-link": "methods.regression.common.base_regressors:FittedLinear",
    "target-scale": "methods.regression.common.base_regressors:TargetScale",
    "chains": "methods.regression.erc:Ensemble",
    "stack": "methods.regression.sst:Stack",
    "mixtures": "methods.regression.rlc:Mixtures",
    "standardised-inputs": "methods.metric_learning.representations:StandardisedInputs",
    "ranked-inputs": "methods.metric_learning.representations:RankedInputs",
    "inputs-with-trends": "methods.metric_learning.representations:InputsWithTrends",
    "inputs-with-class-trends": "methods.metric_learning.representations:InputsWithClassTrends",
    "ranked-levels": "methods.metric_learning.level_ranks:RankedInputsAndLevels",
    "level-scores": "methods.metric_learning.level_ranks:LevelScores",
    "view": "methods.metric_learning.view_fits:View",
    "global-fit": "methods.metric_learning.view_fits:GlobalFit",
    "local-fits": "methods.metric_learning.view_fits:LocalFits",
    "knn-metric-classifier": "methods.classification.knn_metric:MetricClassifier",
    "brknn": "methods.multi_label.brknn:Brknn",
    "brknn-a": "methods.multi_label.brknn_a:BrknnA",
    "brknn-b": "methods.multi_label.brknn_b:BrknnB",
    "iblr-ml": "methods.multi_label.iblr_ml:IblrMl",
    "label-powerset": "methods.multi_label.label_powerset:LabelPowerset",
    "ml-knn": "methods.multi_label.ml_knn:MlKnn",
    "directions": "methods.metric_learning.directions:Directions",
    "label-calibration": "methods.multi_label.common.probabilities:LabelCalibration",
    "knn-metric-labels": "methods.multi_label.knn_metric:MetricLabelModel",
    "target-metric": "methods.regression.knn_metric:Metric",
    "knn-metric-regressor": "methods.regression.knn_metric:Blend",
}
_NAME_OF_CLASS = {f"knnbench.{place}": name for name, place in PARTS.items()}
_PREPROCESSOR = "preprocessor"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


class CannotBeSaved(InputError):
    """The model holds an object that is not made of arrays."""


def save_model(named: NamedModel, path: Path) -> None:
    members = _members(named)
    with atomic_write(path) as file:
        _write(members, file)


def model_file_bytes(named: NamedModel) -> int:
    """Return the size of the file that `save_model` would write."""
    _write(_members(named), file := io.BytesIO())
    return file.tell()


def load_model(path: Path) -> NamedModel:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    try:
        with file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            version = int(archive["format_version"])
            if version > MODEL_FORMAT:
                raise InputError(
                    f"{path} is a model of format {version}, which needs a later knnbench"
                )
            members = dict(archive)
        description = json.loads(members.pop("description").item())
        record = members.pop(_PREPROCESSOR)
        arrays = members | {
            f"{_PREPROCESSOR}.{name}": record[name].copy() for name in record.dtype.names or ()
        }
        del arrays["format_version"]
        if description["checksum"] != _checksum(arrays, description["contents"]):
            raise ValueError("the checksum differs")
        named = _rebuilt(description["contents"], arrays)
        if not isinstance(named, NamedModel):
            raise TypeError("another kind of value")
        require_fitting_shapes(named)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, *_ZIP_ERRORS):
        raise InputError(
            f"{path} is damaged, or is not a model file; `knnbench fit` writes one"
        ) from None
    return named


def _members(named: NamedModel) -> dict[str, np.ndarray]:
    named = replace(named, method=Path(named.method).name)  # without the user's folders
    flattener = _Flattener(named.method)
    contents, arrays = flattener.describe(named, ""), flattener.arrays
    description = {"checksum": _checksum(arrays, contents), "contents": contents}
    prefix = f"{_PREPROCESSOR}."
    small = {n.removeprefix(prefix): arrays.pop(n) for n in list(arrays) if n.startswith(prefix)}
    layout = [(name, array.dtype, array.shape) for name, array in small.items()]
    return {
        "format_version": np.array(MODEL_FORMAT),
        "description": np.array(json.dumps(description, separators=(",", ":")).encode()),
        _PREPROCESSOR: np.array(tuple(small.values()), layout),
        **arrays,
    }


def _write(members: Mapping[str, np.ndarray], file: BinaryIO) -> None:
    np.savez_compressed(file, allow_pickle=False, **members)


def _checksum(arrays: Mapping[str, np.ndarray], contents: Any = None) -> str:
    """Return a checksum of the arrays and of their description."""
    checksum = hashlib.sha256(json.dumps(contents).encode())
    for name in sorted(arrays):
        checksum.update(f"{name}{arrays[name].shape}{arrays[name].dtype.str}".encode())
        checksum.update(arrays[name].tobytes())
    return checksum.hexdigest()[:16]


class _Flattener:
    """Describes a value as JSON, and collects its arrays."""

    def __init__(self, method: str) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self._method = method
        self._member_by_content: dict[str, str] = {}

    def describe(self, value: Any, path: str) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return self._describe_array(value, path)
        if type(value) is dict:
            return {"pairs": self.describe(list(map(list, value.items())), path)}
        if type(value) in (list, tuple):
            items = [self.describe(each, f"{path}.{place}") for place, each in enumerate(value)]
            return items if type(value) is list else {"tuple": items}
        part = _NAME_OF_CLASS.get(f"{type(value).__module__}:{type(value).__qualname__}")
        if part is None:
            raise CannotBeSaved(
                f"a model of {self._method} cannot be saved: it holds a {type(value).__name__}, "
                "and a model file holds only arrays"
            )
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return {"part": part} | {
            name: self.describe(getattr(value, name), f"{path}.{name}".lstrip("."))
            for name in names
        }

    def _describe_array(self, array: np.ndarray, path: str) -> dict[str, Any]:
        if array.dtype.kind in "OU" or path == "classes":
            return {"items": self.describe(array.tolist(), path), "type": array.dtype.str}
        stored, path = narrowed(array), path.removeprefix("model.")
        member = self._member_by_content.setdefault(_checksum({array.dtype.str: stored}), path)
        # The parts of a predictor often hold the same rows, which are then stored once.
        if member == path or not path.startswith("predictor"):
            member, self.arrays[path] = path, stored
        return {"array": member} | ({} if stored is array else {"type": array.dtype.name})


def _rebuilt(described: Any, members: dict[str, np.ndarray]) -> Any:
    match described:
        case list():
            return [_rebuilt(each, members) for each in described]
        case {"part": part, **parts}:
            part_class = pkgutil.resolve_name(f"knnbench.{PARTS[part]}")
            return part_class(**{str(key): _rebuilt(each, members) for key, each in parts.items()})
        case {"array": member}:
            array = members[member]
            members[member] = array.astype(described.get("type", array.dtype), copy=False)
            return members[member]
        case {"items": items, "type": dtype}:
            return np.array(_rebuilt(items, members), dtype)
        case {"tuple": items}:
            return tuple(_rebuilt(items, members))
        case {"pairs": pairs}:
            return dict(_rebuilt(pairs, members))
    return described
