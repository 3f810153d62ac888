"""Building an ONNX graph with NumPy's notation. A tensor's first axis is the rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

DOUBLE, FLOAT = onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT
INTEGER, STRING = onnx.TensorProto.INT64, onnx.TensorProto.STRING
ML = "ai.onnx.ml"
# The oldest versions that match strings to patterns, and have trees in double precision.
OPSETS = {"": 20, ML: 3}


class Graph:
    """The nodes and constants so far."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._numbers = count()

    def new_name(self) -> str:
        return f"rsclf_{next(self._numbers)}_"

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> "Tensor":
        """Add a node, and return its output. An input that is no tensor becomes a constant."""
        if any(isinstance(each, Tensor) and each.is_empty for each in inputs):
            return Tensor(self)
        names = [each.name if isinstance(each, Tensor) else self._constant(each) for each in inputs]
        output = self.new_name()
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return Tensor(self, output)

    def keep_only(self, outputs: Iterable[str]) -> None:
        """Drop the nodes and constants that these outputs do not need. A runtime would run them."""
        needed = set(outputs)
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
        self.nodes = [node for node in self.nodes if needed.intersection(node.output)]
        self.constants = [constant for constant in self.constants if constant.name in needed]

    def _constant(self, value: Any) -> str:
        """Add a constant, and return its name. Python's numbers, and all floats, are doubles."""
        array = np.asarray(value)
        if type(value) is int or array.dtype.kind == "f":
            array = array.astype(np.float64)
        self.constants.append(numpy_helper.from_array(array, self.new_name()))
        return str(self.constants[-1].name)


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. One with no name has no columns, and nor has what is made from it."""

    graph: Graph
    name: str = ""

    # NumPy's arrays then leave ``array * tensor`` to the tensor.
    __array_ufunc__ = None

    @property
    def is_empty(self) -> bool:
        return not self.name

    def op(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(operator, self, *others, **attributes)

    def named(self, name: str) -> None:
        """Give the value a second name, by which other nodes or the graph's user can ask for it."""
        self.graph.nodes.append(helper.make_node("Identity", [self.name], [name]))

    def __add__(self, other: Any) -> "Tensor":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Tensor":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Tensor":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Tensor":
        return self.op("Div", other)

    def __floordiv__(self, other: Any) -> "Tensor":
        return self.op("Div", other).op("Floor")

    def __mod__(self, other: Any) -> "Tensor":
        return self.op("Sub", self // other * other)

    def __matmul__(self, other: Any) -> "Tensor":
        return self.op("MatMul", other)

    def __neg__(self) -> "Tensor":
        return self.op("Neg")

    def __lt__(self, other: Any) -> "Tensor":
        return self.op("Less", other)

    def __gt__(self, other: Any) -> "Tensor":
        return self.op("Greater", other)

    def __ge__(self, other: Any) -> "Tensor":
        return self.op("GreaterOrEqual", other)

    def equals(self, other: Any) -> "Tensor":
        return self.op("Equal", other)

    def affine(self, matrix: Any, offset: Any) -> "Tensor":
        """Return ``self @ matrix + offset``."""
        return self.op("Gemm", matrix, offset)

    def cast(self, to: int = DOUBLE) -> "Tensor":
        return self.op("Cast", to=to)

    def columns(self, positions: Any) -> "Tensor":
        """Return ``self[:, positions]``."""
        if not len(positions):
            return Tensor(self.graph)
        return self.op("Gather", np.asarray(positions, np.int64), axis=1)

    def pick_from(self, table: Any) -> "Tensor":
        """Return ``table[self]`` for a tensor of integers, flattened to rows × columns."""
        return self.graph.op("Gather", table, self).op("Flatten")

    def with_axis(self, axis: int) -> "Tensor":
        return self.op("Unsqueeze", np.array([axis], np.int64))

    def sum(self, axis: int = 1, *, keepdims: bool = True) -> "Tensor":
        return self.op("ReduceSum", np.array([axis], np.int64), keepdims=int(keepdims))

    def max(self) -> "Tensor":
        return self.op("ReduceMax", np.array([1], np.int64))

    def argmax(self) -> "Tensor":
        """Return the position of each row's first largest value, as a column."""
        return self.op("ArgMax", axis=1)

    def clip(self, low: float, high: float) -> "Tensor":
        """Return the values within these bounds. Unlike ONNX's Clip, it is sure to keep NaN."""
        return where(self < low, low, where(self > high, high, self))

    def filled(self, gap: Any) -> "Tensor":
        """Return the values with ``gap`` in place of NaN."""
        return where(self.op("IsNaN"), gap, self)


def where(condition: Tensor, if_true: Any, if_false: Any) -> Tensor:
    return condition.op("Where", if_true, if_false)


def hstack(parts: Sequence[Tensor]) -> Tensor:
    """Return the parts side by side."""
    first, *others = [part for part in parts if not part.is_empty] or parts[:1]
    return first.op("Concat", *others, axis=1) if others else first


def total(parts: Iterable[Tensor]) -> Tensor:
    """Return the sum of some tensors, added in order."""
    first, *others = parts
    return sum(others, first)


def arctan2(y: Tensor, x: Tensor) -> Tensor:
    """Return NumPy's ``arctan2`` to double precision.

    Runtimes have Atan only for floats, so a step of Newton's method follows it.
    """
    half_turn = where(_has_minus_sign(x), where(_has_minus_sign(y), -np.pi, np.pi), 0)
    rough = (y / x).cast(FLOAT).op("Atan").cast() + half_turn
    sine, cosine = rough.op("Sin"), (-rough + np.pi / 2).op("Sin")
    angle = rough + (y * cosine - x * sine) / (x * cosine + y * sine)
    return where(x.equals(0).op("And", y.equals(0)), half_turn, angle)


def _has_minus_sign(values: Tensor) -> Tensor:
    """Return which values are negative or −0."""
    return values.graph.op("Div", 1, values) < 0
