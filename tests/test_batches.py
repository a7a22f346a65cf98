"""Dynamic batching, and the selection of reduced-precision graphs."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import onnx
import pytest
import shapely
from onnx import TensorProto, helper, numpy_helper
from pytest import approx

from support.bundles import write_bundle
from support.rasters import CITY_BBOX
from support.service import BINARY, ROOT, approx_row, build_environment, get_error_message, start_service
from support.shapes import build_collection

SMALL_GRID = {"block_pixels": 16, "halo_pixels": 4}


def edit_graph(bundle_directory, *edits, file_name="model.onnx"):
    """Applies `edits` to the bundle's fp32 graph, and saves the result as `file_name`."""
    model = onnx.load(bundle_directory / "model.onnx")
    for apply_edit in edits:
        apply_edit(model.graph)
    onnx.save(model, bundle_directory / file_name)


def make_batch_dynamic(graph):
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"


def prepend_nodes(graph, nodes):
    """Inserts `nodes`, which read the input `pixels`, before the graph's first node."""
    graph.node[0].input[0] = nodes[-1].output[0]
    for node in reversed(nodes):
        graph.node.insert(0, node)


def add_identity_convolutions(graph):
    """Slows the graph down without changing its output."""
    kernel = np.pad(np.eye(3, dtype="f4")[..., None, None], [[0, 0]] * 2 + [[7, 7]] * 2)
    graph.initializer.append(numpy_helper.from_array(kernel, "kernel"))
    name_pairs = pairwise(["pixels", *(f"copy_{index}" for index in range(4))])
    prepend_nodes(
        graph, [helper.make_node("Conv", [source, "kernel"], [target], pads=[7] * 4) for source, target in name_pairs]
    )


def make_input_uint8(graph):
    graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    graph.initializer.append(numpy_helper.from_array(np.float32(255), "white"))
    cast_node = helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT)
    prepend_nodes(graph, [cast_node, helper.make_node("Div", ["floats", "white"], ["normalized"])])


def double_output(graph):
    (weights,) = (tensor for tensor in graph.initializer if tensor.name == "weights")
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * 2, "weights"))


def build_reduced_list(*precisions):
    return [{"precision": precision, "changes": {}} for precision in precisions]


def get_precision(service):
    return service.http.get("/v1/models").json()["models"][0]["precision"]


def get_city_population(service, **parameters):
    return service.get_single_estimate(bbox=CITY_BBOX, **parameters)["population"]


def test_batched_requests_match_unbatched_results(scene_path, tmp_path):
    unbatched_model, batched_model = (write_bundle(tmp_path, name, grid=SMALL_GRID) for name in ("single", "batched"))
    edit_graph(batched_model, add_identity_convolutions, make_batch_dynamic)
    west, south, east, north = CITY_BBOX
    boxes = [(left, south, right, north) for left, right in pairwise(np.linspace(west, east, 9))]
    flags = ("--imagery", f"day={scene_path}", "--model", batched_model, "--model", unbatched_model)
    with (
        start_service(
            *flags, "--device", "cpu", "--threads", 1, env={"RUST_LOG": "info,skycensus::model=debug"}
        ) as service,
        ThreadPoolExecutor(len(boxes)) as executor,
    ):
        results = list(executor.map(lambda bbox: service.get_estimates(bbox=bbox, by="cell"), boxes))
        batch_sizes = {int(size) for size in re.findall(r"running a batch.*windows=(\d+)", service.log)}
        for bbox, cells in zip(boxes, results, strict=True):
            expected_cells = service.get_estimates(bbox=bbox, by="cell", model="single")
            assert cells == [approx_row(cell, rel=1e-5) for cell in expected_cells]
    assert 1 < max(batch_sizes) <= 32


@pytest.mark.parametrize("slow_file", ["model.onnx", "model.int8.onnx"])
@pytest.mark.parametrize(
    ("listed_precisions", "flags", "expected_precision"),
    [(["fp16", "int8"], [], "int8"), (["int8"], ["--full-precision"], "fp32"), (["fp16"], [], "fp32")],
)
def test_precision_does_not_depend_on_graph_speed(
    service_without_census, scene_path, tmp_path, slow_file, listed_precisions, flags, expected_precision
):
    bundle_directory = write_bundle(tmp_path, reduced=build_reduced_list(*listed_precisions))
    # The int8 graph doubles the population, so the result shows which graph ran.
    int8_edits = [double_output, add_identity_convolutions] if slow_file == "model.int8.onnx" else [double_output]
    edit_graph(bundle_directory, *int8_edits, file_name="model.int8.onnx")
    if slow_file == "model.onnx":
        edit_graph(bundle_directory, add_identity_convolutions)
    fp32_population = get_city_population(service_without_census, model="mean")
    with start_service(
        "--imagery", f"day={scene_path}", "--model", bundle_directory, "--device", "cpu", *flags
    ) as service:
        assert get_precision(service) == expected_precision
        assert get_city_population(service) == approx(fp32_population * (2 if expected_precision == "int8" else 1))


def test_uint8_input_is_rounded_to_nearest_level(service_without_census, scene_path, tmp_path):
    edit_graph(bundle_directory := write_bundle(tmp_path), make_input_uint8)
    with start_service("--imagery", f"day={scene_path}", "--model", bundle_directory) as service:
        population = get_city_population(service)
    assert population == approx(get_city_population(service_without_census, model="mean"), rel=1e-3)


def test_missing_reduced_graph_is_rejected(tmp_path):
    bundle_directory = write_bundle(tmp_path, reduced=build_reduced_list("int8"))
    assert "model.int8.onnx" in get_error_message("serve", "--port", 0, "--model", bundle_directory, "--device", "cpu")


def reduce_bundle(bundle_directory, scene_path, reference_service, model_name):
    """Runs `skycensus-train reduce` on the CPU, with the estimates of `model_name` as the truth. Returns its log."""
    west, south, east, north = CITY_BBOX
    squares = [
        shapely.box(x, y, x + 0.01, y + 0.01)
        for x in np.arange(west, east - 0.005, 0.01)
        for y in np.arange(south, north - 0.005, 0.01)
    ]
    rows = reference_service.get_estimates(build_collection(squares), model=model_name)
    truth_path = bundle_directory.with_name("truth.geojson")
    truth_path.write_text(json.dumps(build_collection(squares, [{"population": row["population"]} for row in rows])))
    flags = ["--model", bundle_directory, "--imagery", f"day={scene_path}", "--truth", truth_path]
    command = [BINARY.with_name("skycensus-train"), "reduce", *flags]
    result = subprocess.run(
        command, env=build_environment({"CUDA_VISIBLE_DEVICES": ""}), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stderr


def read_reduced_precisions(bundle_directory):
    manifest = json.loads((bundle_directory / "manifest.json").read_text("utf-8"))
    return [graph["precision"] for graph in manifest.get("reduced", [])]


@pytest.mark.trainer
def test_reduce_keeps_accurate_int8_graph(service_without_census, scene_path, tmp_path):
    log = reduce_bundle(bundle_directory := write_bundle(tmp_path), scene_path, service_without_census, "mean")
    assert read_reduced_precisions(bundle_directory) == ["int8"], log
    with start_service("--imagery", f"day={scene_path}", "--model", bundle_directory, "--device", "cpu") as service:
        assert get_precision(service) == "int8"
        population = get_city_population(service)
    fp32_population = get_city_population(service_without_census, model="mean")
    assert population == approx(fp32_population, rel=0.02)
    assert population != approx(fp32_population, rel=1e-8)


@pytest.mark.trainer
def test_reduce_discards_inaccurate_int8_graph(service_without_census, scene_path, tmp_path):
    def add_large_offset(graph):
        """Adds 1000 before the convolution and subtracts it after, which leaves 8 bits no resolution for 0 to 1."""
        graph.initializer.append(numpy_helper.from_array(np.float32(1000), "offset"))
        prepend_nodes(graph, [helper.make_node("Add", ["pixels", "offset"], ["shifted_pixels"])])
        graph.node[-1].output[0] = "shifted_cells"
        graph.node.append(helper.make_node("Sub", ["shifted_cells", "offset"], ["cells"]))

    edit_graph(bundle_directory := write_bundle(tmp_path), add_large_offset)
    log = reduce_bundle(bundle_directory, scene_path, service_without_census, "mean")
    assert "r2 changed by" in log
    assert read_reduced_precisions(bundle_directory) == []
    assert not (bundle_directory / "model.int8.onnx").exists()


@pytest.mark.trainer
def test_reduce_accepts_operators_of_shipped_model(service_without_census, scene_path, tmp_path):
    bundle_directory = shutil.copytree(ROOT / "models/rgb-30m", tmp_path / "rgb-30m")
    assert "model.int8.onnx" in reduce_bundle(bundle_directory, scene_path, service_without_census, "rgb-30m")
