"""A speaker network small enough to build in a test. It is not trained, but tells synthetic voices apart."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HIDDEN = 256


def tiny_weights(filters=80, dim=48, seed=0):
    """The first layer compares neighbouring filters of the telephone band, so that loudness counts for little."""
    rng = np.random.default_rng(seed)
    used = filters * 7 // 10
    first = np.zeros((filters, HIDDEN))
    for unit in range(HIDDEN):
        start = rng.integers(used - 6)
        taps = rng.standard_normal(6)
        first[start : start + 6, unit] = (taps - taps.mean()) / taps.std() / 3
    second = rng.standard_normal((HIDDEN, dim))
    return first.astype(np.float32), (second - second.mean(axis=0)).astype(np.float32)


def tiny_embedding(features, **sizes):
    """What the network gives for (frames, filters) features, in NumPy."""
    first, second = tiny_weights(features.shape[1], **sizes)
    return np.log(np.abs(features @ first).mean(axis=0) + 1e-3) @ second


def write_graph(path, nodes, inputs, outputs, **constants):
    """`inputs` and `outputs` are {name: shape}, of floats."""
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in end.items()]
        for end in (inputs, outputs)
    )
    arrays = [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "tiny", *ends, arrays)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8), path)
    return Path(path)


def write_tiny_network(path, input_name="feats", output_name="embs", filters=80, dim=48, seed=0):
    """By default it has WeSpeaker's names."""
    first, second = tiny_weights(filters, dim, seed)
    nodes = [
        helper.make_node("MatMul", [input_name, "first"], ["contrasts"]),
        helper.make_node("Abs", ["contrasts"], ["sizes"]),
        helper.make_node("ReduceMean", ["sizes"], ["pooled"], axes=[1], keepdims=0),
        helper.make_node("Add", ["pooled", "floor"], ["floored"]),
        helper.make_node("Log", ["floored"], ["logs"]),
        helper.make_node("MatMul", ["logs", "second"], [output_name]),
    ]
    inputs, outputs = {input_name: ["batch", "frames", filters]}, {output_name: ["batch", dim]}
    return write_graph(path, nodes, inputs, outputs, first=first, second=second, floor=np.float32(1e-3))
