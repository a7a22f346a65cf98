"""Model bundles whose graph is simple enough for a test to compute the expected cells."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .service import AGE_GROUPS

RGB = ("red", "green", "blue")
WORLD_BBOX = (-180, -90, 180, 90)


def build_layer(name="day", bands=RGB, values=None, coarsest_pixel_m=45):
    values = values or {"reflectance": {"white": 0.25}}
    return {"name": name, "bands": list(bands), "values": values, "coarsest_pixel_m": coarsest_pixel_m}


def write_bundle(
    directory,
    name="mean",
    outputs=AGE_GROUPS,
    weights=None,
    validated=WORLD_BBOX,
    layers=None,
    channels=None,
    **overrides,
):
    """Writes a bundle whose outputs are `weights` (default: identity) times the mean of each channel over a cell."""
    layers = layers or [build_layer()]
    channels = channels or [
        {"band": {"layer": input_layer["name"], "band": band}}
        for input_layer in layers
        for band in input_layer["bands"]
    ]
    grid = {"pixel_m": 30, "block_pixels": 128, "halo_pixels": 8, "cell_pixels": 4} | overrides.pop("grid", {})
    transform, scale = overrides.pop("count", ("identity", 1))
    weights = np.array(np.eye(len(outputs), len(channels)) if weights is None else weights, "f4")
    kernel_shape, window_pixels = [grid["cell_pixels"]] * 2, grid["block_pixels"] + 2 * grid["halo_pixels"]
    nodes = [
        helper.make_node("AveragePool", ["pixels"], ["means"], kernel_shape=kernel_shape, strides=kernel_shape),
        helper.make_node("Conv", ["means", "weights"], ["cells"]),
    ]
    input_info = helper.make_tensor_value_info(
        "pixels", TensorProto.FLOAT, [1, len(channels), window_pixels, window_pixels]
    )
    output_info = helper.make_tensor_value_info("cells", TensorProto.FLOAT, None)
    graph = helper.make_graph(
        nodes, name, [input_info], [output_info], [numpy_helper.from_array(weights[..., None, None], "weights")]
    )
    manifest = {
        "format": 1,
        "name": name,
        "version": "0",
        "description": "Cell means, for tests",
        "input": {"layers": layers, "channels": channels},
        "grid": grid,
        "outputs": [{"quantity": quantity, "transform": transform, "scale": scale} for quantity in outputs],
        "people_per_score": 1,
        "validated_region": [{"name": "the test's region", "bbox": list(validated)}],
        "training_data": [],
    }
    path = directory / name
    path.mkdir()
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path / "model.onnx")
    (path / "manifest.json").write_text(json.dumps(manifest | overrides))
    return path
