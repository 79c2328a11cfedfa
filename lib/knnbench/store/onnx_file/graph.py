"""Building an ONNX graph from NumPy arrays and operators' names."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from knnbench.core.narrowing import narrowed

ML_DOMAIN = "ai.onnx.ml"
Shape = Sequence[int | str]


class Graph:
    """Collects nodes. A value is either the name of a node's output, or a constant."""

    def __init__(self, name: str) -> None:
        self._name, self._numbers = name, count()
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, dtype: Any, shape: Shape) -> str:
        self._inputs.append(_described(name, dtype, shape))
        return name

    def output(self, name: str, value: str, dtype: Any, shape: Shape) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(_described(name, dtype, shape))

    def apply(self, operator: str, *values: Any, **attributes: Any) -> str:
        return self.apply_for_several(1, operator, *values, **attributes)[0]

    def apply_for_several(
        self, outputs: int, operator: str, *values: Any, **attributes: Any
    ) -> list[str]:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in values]
        names = [self._new_name() for _ in range(outputs)]
        self._nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names

    def columns(self, value: str, positions: np.ndarray) -> str:
        return self.apply("Gather", value, positions, axis=1)

    def row_sums(self, value: str) -> str:
        return self.apply("ReduceSum", value, [1])

    def finished(self) -> GraphProto:
        return helper.make_graph(
            self._nodes, self._name, self._inputs, self._outputs, self._constants
        )

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), self._new_name()
        stored = narrowed(array) if array.size > 32 else array
        self._constants.append(numpy_helper.from_array(stored, name))
        return name if stored is array else self.apply("Cast", name, to=onnx_type(array.dtype))

    def _new_name(self) -> str:
        return f"{self._name}/{next(self._numbers)}"


def onnx_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _described(name: str, dtype: Any, shape: Shape) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx_type(dtype), list(shape))
