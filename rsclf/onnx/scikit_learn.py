"""The probabilities of scikit-learn's classifiers, through skl2onnx."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from onnx import compose, numpy_helper
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from skl2onnx.operator_converters.random_forest import convert_sklearn_random_forest_classifier

from rsclf.onnx.graph import FLOAT, ML, OPSETS, Tensor, total


def logistic(model: Any, inputs: Tensor) -> Tensor:
    return _converted(model, inputs, DoubleTensorType)


def forest(model: Any, inputs: Tensor) -> Tensor:
    """Return the mean of the trees, added in double precision.

    A forest's share of votes often equals the rule's threshold. Added as floats, it falls short.
    """
    floats = inputs.cast(FLOAT)  # as scikit-learn does
    trees = model.estimators_
    return total(_converted(tree, floats, FloatTensorType).cast() for tree in trees) / len(trees)


def gradient_boosting(model: Any, inputs: Tensor) -> Tensor:
    converters = {type(model): _convert_with_double_thresholds}
    floats = _converted(model, inputs, DoubleTensorType, custom_conversion_functions=converters)
    return floats.cast()


def _convert_with_double_thresholds(scope: Any, operator: Any, container: Any) -> None:
    """Run skl2onnx's converter, and store the node's numbers in the attributes that take doubles.

    The usual ones hold floats. A rounded threshold moves a split, by a minute in a Unix time.
    """

    def add_node(*arguments: Any, **attributes: Any) -> None:
        del attributes["nodes_hitrates"]
        for name in ("nodes_values", "class_weights", "base_values"):
            values = np.asarray(attributes.pop(name), np.float64)
            attributes[f"{name}_as_tensor"] = numpy_helper.from_array(values)
        # They come as a mixture of booleans and numbers, which older versions of onnx refuse.
        goes_left = "nodes_missing_value_tracks_true"
        attributes[goes_left] = list(map(int, attributes[goes_left]))
        container.add_node(*arguments, **attributes)

    receiver = SimpleNamespace(add_node=add_node, get_options=container.get_options)
    convert_sklearn_random_forest_classifier(scope, operator, receiver, op_version=OPSETS[ML])


def _converted(model: Any, inputs: Tensor, tensor_type: type, **options: Any) -> Tensor:
    """Add skl2onnx's nodes for a classifier to the graph, and return its probabilities."""
    part = convert_sklearn(
        model,
        initial_types=[("rows", tensor_type([None, model.n_features_in_]))],
        target_opset=OPSETS,
        options={"zipmap": False},
        **options,
    ).graph
    graph, prefix = inputs.graph, inputs.graph.new_name()
    compose.add_prefix_graph(part, prefix, inplace=True)
    inputs.named(f"{prefix}rows")
    graph.nodes += part.node
    graph.constants += part.initializer
    return Tensor(graph, f"{prefix}probabilities")
