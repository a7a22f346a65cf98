"""Reference throughputs for a bundle's graph, in eager PyTorch and in bare ONNX Runtime."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

from harness import CORE_COUNT

#: The PyTorch equivalent of each ONNX operator. The first argument holds the node's attributes.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": lambda _, a, b: a + b,
    "Sub": lambda _, a, b: a - b,
    "Mul": lambda _, a, b: a * b,
    "Div": lambda _, a, b: a / b,
    "MatMul": lambda _, a, b: a @ b,
    "Relu": lambda _, x: x.relu_(),
    "Conv": lambda attrs, x, weight, bias=None: functional.conv2d(x, weight, bias, attrs["strides"], attrs["pads"][:2]),
    "BatchNormalization": lambda attrs, x, weight, bias, mean, variance: functional.batch_norm(
        x, mean, variance, weight, bias, eps=attrs["epsilon"]
    ),
    "MaxPool": lambda attrs, x: functional.max_pool2d(x, attrs["kernel_shape"], attrs["strides"], attrs["pads"][:2]),
    "GlobalAveragePool": lambda _, x: x.mean((2, 3), keepdim=True),
    "Concat": lambda attrs, *tensors: torch.cat(tensors, attrs["axis"]),
    "Gather": lambda attrs, x, index: x.index_select(attrs.get("axis", 0), index.reshape(-1).to(x.device)),
    "Shape": lambda _, x: torch.tensor(x.shape),
    "Reshape": lambda _, x, shape: x.reshape(shape.tolist()),
}


def read_input_shape(bundle: Path) -> tuple[int, int, int]:
    """Returns (channels, height, width) of one input window."""
    manifest = json.loads((bundle / "manifest.json").read_text("utf-8"))
    side_pixels = manifest["grid"]["block_pixels"] + 2 * manifest["grid"]["halo_pixels"]
    return len(manifest["input"]["channels"]), side_pixels, side_pixels


def measure_throughput(run_batch: Callable[[], int], worker_count: int = 1, seconds: float = 2) -> float:
    """Returns images per second, after one warm-up call per worker. `run_batch` returns its image count."""

    def run_until(deadline: float) -> int:
        image_count = run_batch()
        while time.perf_counter() < deadline:
            image_count += run_batch()
        return image_count

    with ThreadPoolExecutor(worker_count) as executor:
        list(executor.map(run_until, [0] * worker_count))
        start_time = time.perf_counter()
        return sum(executor.map(run_until, [start_time + seconds] * worker_count)) / (time.perf_counter() - start_time)


def list_batch_sizes(bundle: Path, device: str) -> list[int]:
    max_batch_size = max((1 << 24 if device == "cuda" else 1 << 20) // read_input_shape(bundle)[1] ** 2, 1)
    return sorted({min(batch_size, max_batch_size) for batch_size in (1, 8, 64, 512)})


def create_session(graph_path: Path, device: str) -> Any:
    # Imported here, after `harness` has set ORT_DISABLE_TELEMETRY.
    import onnxruntime

    options, provider = onnxruntime.SessionOptions(), f"{device.upper()}ExecutionProvider"
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph_path, options, [provider])
    if session.get_providers()[0] != provider:
        raise SystemExit(f"the installed onnxruntime package cannot use {provider}")
    return session


def measure_onnx_runtime(bundle: Path, precision: str, device: str) -> float:
    """Returns images per second at the best batch size, with no imagery to read."""
    session = create_session(bundle / ("model.onnx" if precision == "fp32" else f"model.{precision}.onnx"), device)
    (graph_input,) = session.get_inputs()

    def measure_batch_size(batch_size: int) -> float:
        dtype = "u1" if "uint8" in graph_input.type else "f4"
        input_feed = {graph_input.name: np.ones((batch_size, *read_input_shape(bundle)), dtype)}
        return measure_throughput(lambda: len(session.run(None, input_feed)[0]), 2 if device == "cuda" else CORE_COUNT)

    return max(map(measure_batch_size, [1] if graph_input.shape[0] == 1 else list_batch_sizes(bundle, device)))


def measure_pytorch(bundle: Path, device: str) -> float:
    """Returns images per second at the best batch size: eager, fp32, channels last, on every core."""
    graph = onnx.load(bundle / "model.onnx").graph
    constants = {tensor.name: torch.from_numpy(numpy_helper.to_array(tensor).copy()) for tensor in graph.initializer}
    for name, value in constants.items():
        value = value.to(device) if value.is_floating_point() else value
        constants[name] = value.contiguous(memory_format=torch.channels_last) if value.ndim == 4 else value
    operations = [
        (
            OPERATORS[node.op_type],
            {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute},
            list(node.input),
            node.output[0],
        )
        for node in graph.node
    ]
    last_use_indices = {name: index for index, node in enumerate(graph.node) for name in node.input}

    def forward(pixels: Any) -> Any:
        tensors = constants | {graph.input[0].name: pixels.to(device)}
        for index, (operator, attributes, input_names, output_name) in enumerate(operations):
            tensors[output_name] = operator(attributes, *(tensors[name] for name in input_names))
            for name in input_names:
                if last_use_indices[name] == index:
                    tensors.pop(name, None)
        return tensors[graph.output[0].name].cpu()

    forward = torch.inference_mode()(forward)
    sample = torch.rand(2, *read_input_shape(bundle))
    expected = create_session(bundle / "model.onnx", "cpu").run(None, {graph.input[0].name: sample.numpy()})[0]
    if not np.allclose(forward(sample), expected, rtol=0.02, atol=0.02):
        raise SystemExit(f"the outputs of PyTorch and ONNX Runtime for {bundle} differ by more than 2%")

    def measure_batch_size(batch_size: int) -> float:
        pixels = torch.rand(batch_size, *read_input_shape(bundle)).contiguous(memory_format=torch.channels_last)
        return measure_throughput(lambda: len(forward(pixels)))

    return max(map(measure_batch_size, list_batch_sizes(bundle, device)))
