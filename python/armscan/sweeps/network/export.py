"""The dense form of a trained network, as an ONNX graph.

Each graph maps its INPUTS, which are (1, channels, 1, length), to logits (1, classes, 1, positions). They
are images one row high, because ONNX Runtime keeps those in its blocked layout from one layer to the next.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from armscan.core.sharing import CHANNELS
from armscan.sweeps.network.architecture import DESCRIPTIONS, INPUTS, SPAN_POWER, SPANS
from armscan.sweeps.network.background import BACKGROUND_VALUES
from armscan.sweeps.network.metadata import described
from armscan.sweeps.network.trained import Trained

_END = np.iinfo(np.int64).max


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def slice(self, value: str, start: int, stop: int, axis: int = 3) -> str:
        return self.add("Slice", value, np.array([start]), np.array([stop or _END]), np.array([axis]))

    def linear(self, value: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.add("Conv", value, weight[:, :, None, None], bias)

    def _constant(self, value: np.ndarray) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name


def dense_model(trained: Trained) -> bytes:
    graph, architecture = _Graph(), trained.architecture
    (_wide if architecture.wide else _every_window)(graph, trained)
    graph.nodes[-1].output[0] = "logits"

    def declared(name: str, channels: int, length: str | int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, channels, 1, length])

    shapes = [(len(architecture.inputs), "snps"), (CHANNELS, "positions"), (BACKGROUND_VALUES, 1)]
    inputs = [declared(name, *shape) for name, shape in zip(INPUTS, shapes, strict=True)]  # type: ignore[arg-type]
    output = declared("logits", len(trained.classes) + DESCRIPTIONS * architecture.haplotypes, "positions")
    inputs = inputs if architecture.haplotypes else inputs[:1]
    body = helper.make_graph(graph.nodes, architecture.network, inputs, [output], graph.constants)
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return described(model.SerializeToString(deterministic=True), trained.description())


def _layer(trained: Trained, name: str) -> tuple[np.ndarray, np.ndarray]:
    return trained.weights[f"{name}.weight"], trained.weights[f"{name}.bias"]


def _trunk(graph: _Graph, trained: Trained, value: str, dense: bool) -> str:
    """With `dense`, every stride becomes the dilation of what follows, so that no offset is skipped."""
    architecture, dilation = trained.architecture, 1

    def spaced(stride: int) -> dict[str, list[int]]:
        nonlocal dilation
        attributes = {"dilations": [1, dilation], "strides": [1, 1 if dense else stride]}
        dilation *= stride if dense else 1
        return attributes

    for block in range(architecture.layers):
        value = graph.add(
            "Conv", value, *_layer(trained, f"trunk.blocks.{block}"), **spaced(architecture.stride)
        )
        # ReLU commutes with the pool, and before it is fused into the convolution.
        value = graph.add("MaxPool", graph.add("Relu", value), kernel_shape=[1, 2], **spaced(2))
    return graph.add("Relu", graph.linear(value, *_layer(trained, "trunk.linear")))


def _every_window(graph: _Graph, trained: Trained) -> None:
    architecture, classes = trained.architecture, len(trained.classes)
    inputs = "features" if architecture.fusion == "early" else graph.slice("features", 1, 2, axis=1)
    # The last layer is linear, so it may come before the mean, which is then over few channels.
    logits = graph.linear(_trunk(graph, trained, inputs, dense=True), *_layer(trained, "output"))
    positions = architecture.positions(architecture.window)
    mean = np.full((classes, 1, 1, positions), 1 / positions)
    logits = graph.add("Conv", logits, mean, group=classes, dilations=[1, architecture.step])
    unseen = architecture.window - architecture.field - (positions - 1) * architecture.step
    logits = graph.slice(logits, 0, -unseen)
    if architecture.fusion == "late":
        distances = graph.slice(graph.slice("features", 0, 1, axis=1), 0, -1)
        graph.add("Add", logits, graph.add("Conv", distances, trained.weights["late.weight"][:, None, None]))


def _wide(graph: _Graph, trained: Trained) -> None:
    def layer(value: str, name: str) -> str:
        return graph.linear(value, *_layer(trained, name))

    def tuned(value: str, name: str) -> str:
        weights, biases = (np.split(values, 2) for values in _layer(trained, f"{name}_tuning"))
        gain, offset = (
            graph.linear(context, weights[0], 1 + biases[0]),
            graph.linear(context, weights[1], biases[1]),
        )
        return graph.add("Add", graph.add("Mul", value, gain), offset)

    summary, haplotypes = _trunk(graph, trained, "features", dense=False), trained.architecture.haplotypes
    if haplotypes:
        context = graph.add("Relu", layer("background", "context"))
        mixed = tuned(layer(graph.add("Concat", summary, "sharing", axis=1), "mixed"), "mixed")
        summary = graph.add("Relu", layer(graph.add("Relu", mixed), "summary"))
    hidden = _hidden_from_spans(graph, trained, summary)
    hidden = graph.add("Relu", tuned(hidden, "hidden") if haplotypes else hidden)
    layer(graph.add("Relu", layer(hidden, "deeper")), "output")


def _hidden_from_spans(graph: _Graph, trained: Trained, summary: str) -> str:
    widest = SPANS[-1]
    mean, variance = (trained.weights[f"centre.running_{name}"] for name in ("mean", "var"))
    summary = graph.add("Sub", summary, mean[:, None, None])
    sums = {1: graph.add("Pad", summary, np.array([0, 0, 0, widest, 0, 0, 0, widest - 1]))}
    # Sums by doubling add in the same order wherever a chunk starts; a running total would not.
    for span in (2**power for power in range(widest.bit_length() - 1)):
        sums[2 * span] = graph.add("Add", graph.slice(sums[span], 0, -span), graph.slice(sums[span], span, 0))
    sides = []
    for span in SPANS:
        sides += [
            graph.slice(sums[span], widest - span, -widest),
            graph.slice(sums[span], widest, span - widest),
        ]
    scale = np.concatenate([1 / np.sqrt(variance + 1e-5) / span**SPAN_POWER for span in np.repeat(SPANS, 2)])
    weight, bias = _layer(trained, "hidden")
    return graph.linear(graph.add("Concat", *sides, axis=1), weight * scale, bias)
