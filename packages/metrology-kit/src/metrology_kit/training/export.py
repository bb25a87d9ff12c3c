"""From torch to ONNX and back. The file keeps torch's names, so one file serves measuring and further training."""

import io
import logging
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from metrology_kit.arrays import Array
from metrology_kit.errors import reading

HALF = ".half"
OPSET = 17


def export_onnx(
    module: torch.nn.Module, example: torch.Tensor, path: Path, *, axes: Mapping[str, Mapping[int, str]]
) -> None:
    """Write `module` with 16-bit weights. `axes` names the input, then the outputs, and their free sizes."""
    buffer, (given, *results) = io.BytesIO(), axes
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer warns of every size that it reads
        torch.onnx.export(
            module.eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=[given],
            output_names=results,
            dynamic_axes=axes,
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) > 1:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), name + HALF))
            model.graph.node.insert(0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    path.write_bytes(model.SerializeToString())


def quantize_onnx(source: Path, target: Path, examples: Iterable[Array], *, part: str) -> None:
    """Write a copy in which the nodes named with `part` work in 8 bits, on the ranges that `examples` reach."""
    from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions, quantization

    options = SessionOptions()
    options.graph_optimization_level, options.log_severity_level = GraphOptimizationLevel.ORT_ENABLE_BASIC, 3
    options.optimized_model_filepath = str(target)
    name = InferenceSession(source, options, ["CPUExecutionProvider"]).get_inputs()[0].name
    folded, feed = onnx.load(target), ({name: example} for example in examples)
    logging.disable(logging.WARNING)  # it advises the folding that has just been done
    try:
        quantization.quantize_static(
            folded,
            target,
            SimpleNamespace(get_next=lambda: next(feed, None)),
            nodes_to_quantize=[node.name for node in folded.graph.node if part in node.name],
            per_channel=True,
            reduce_range=True,  # processors without VNNI overflow on full 8-bit weights
            activation_type=quantization.QuantType.QUInt8,
        )
    finally:
        logging.disable(logging.NOTSET)


def exported_weights(path: Path) -> dict[str, torch.Tensor]:
    """The state of the module that `export_onnx` wrote."""
    with reading(path, "an ONNX model"):
        graph = onnx.load_from_string(path.read_bytes()).graph
    weights = {
        each.name.removesuffix(HALF): torch.tensor(numpy_helper.to_array(each)).float() for each in graph.initializer
    }
    # The exporter stores equal tensors once.
    copies = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Identity"}
    return weights | {name: weights[source] for name, source in copies.items() if source in weights}
