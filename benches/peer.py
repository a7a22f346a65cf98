"""A reference implementation of the service in Python, with the same float graph and the same cubic resampling.

python benches/peer.py serve --port 8081 --model BUNDLE --imagery day=SCENE.tif [--municipalities UNITS.geojson]

It is optimized: warping and inference use every core; empty blocks are skipped; a block with no masked pixel uses
GDAL's fast kernel; exactextract computes only the required sums; orjson handles JSON; uvloop and httptools serve HTTP.
"""

import argparse
import io
import json
import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime
import orjson
import rasterio
import shapely
import uvicorn
from affine import Affine
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from fastapi import FastAPI, Request, Response
from numpy.typing import NDArray
from PIL import Image
from rasterio import warp, windows
from rasterio.transform import array_bounds, from_bounds, from_origin

Json = dict[str, Any]
Pixels = NDArray[np.uint8]
AGE_GROUPS = ("age_0_14", "age_15_64", "age_65_plus")
WGS84, MERCATOR_HALF_EXTENT_M = rasterio.CRS.from_epsg(4326), math.pi * 6378137
EXECUTOR = ThreadPoolExecutor(len(os.sched_getaffinity(0)))


class Layer:
    """An 8-bit RGB raster. `read_window` returns (pixels, mask) for a rasterio window."""

    def __init__(
        self, crs: Any, transform: Affine, shape: tuple[int, int], read_window: Callable[[Any], tuple[Pixels, Pixels]]
    ):
        self.crs, self.transform, self.shape, self.read_window = crs, transform, shape, read_window
        self.bounds = warp.transform_bounds(crs, WGS84, *array_bounds(*shape, transform))

    @staticmethod
    def from_array(crs: Any, transform: Affine, pixels: Pixels, mask: Pixels) -> "Layer":
        def read_window(window: Any) -> tuple[Pixels, Pixels]:
            return pixels[:, *window.toslices()], mask[window.toslices()]

        return Layer(crs, transform, (mask.shape[0], mask.shape[1]), read_window)

    @staticmethod
    def from_file(path: str) -> "Layer":
        thread_state = threading.local()

        def read_window(window: Any) -> tuple[Pixels, Pixels]:
            thread_state.dataset = getattr(thread_state, "dataset", None) or rasterio.open(path)
            mask = thread_state.dataset.read_masks(1, window=window)
            return (thread_state.dataset.read((1, 2, 3), window=window) if mask.any() else mask), mask

        with rasterio.open(path) as dataset:
            return Layer(dataset.crs, dataset.transform, dataset.shape, read_window)

    @staticmethod
    def from_tiles(path_template: str) -> "Layer":
        """Loads a directory that holds one zoom level of 256 px tiles."""
        paths = Path(path_template.split("{")[0]).glob("*/*/*")
        tile_paths = {(int(path.parts[-3]), int(path.parts[-2]), int(path.stem)): path for path in paths}
        (zoom, left, top), (_, right, bottom) = np.min(list(tile_paths), 0), np.max(list(tile_paths), 0) + 1
        rgba = np.zeros((4, (bottom - top) * 256, (right - left) * 256), "u1")
        for (_, x, y), path in tile_paths.items():
            tile = np.asarray(Image.open(path).convert("RGBA")).transpose(2, 0, 1)
            rgba[:, (y - top) * 256 :, (x - left) * 256 :][:, :256, :256] = tile
        tile_m = 2 * MERCATOR_HALF_EXTENT_M / 2**zoom
        origin = (left * tile_m - MERCATOR_HALF_EXTENT_M, MERCATOR_HALF_EXTENT_M - top * tile_m)
        transform = from_origin(*origin, tile_m / 256, tile_m / 256)
        return Layer.from_array(rasterio.CRS.from_epsg(3857), transform, rgba[:3], rgba[3])

    def warp_window(self, transform: Affine, side_pixels: int) -> tuple[Pixels, NDArray[np.bool_]] | None:
        """Returns (pixels, valid mask) of a square window in WGS 84, or None if the window has no valid pixel."""
        bounds = warp.transform_bounds(
            WGS84, self.crs, *array_bounds(side_pixels, side_pixels, transform), densify_pts=3
        )
        (top, bottom), (left, right) = windows.from_bounds(*bounds, self.transform).toranges()
        padded_ranges = (int(top) - 3, int(bottom) + 4), (int(left) - 3, int(right) + 4)
        clipped_ranges = tuple(
            (max(start, 0), min(end, size)) for (start, end), size in zip(padded_ranges, self.shape, strict=True)
        )
        if any(start >= end for start, end in clipped_ranges):
            return None
        window = windows.Window.from_slices(*clipped_ranges)
        pixels, mask = self.read_window(window)
        if not mask.any():
            return None
        warp_options = {"src_transform": windows.transform(window, self.transform), "src_crs": self.crs}
        warp_options |= {"dst_transform": transform, "dst_crs": WGS84, "resampling": warp.Resampling.cubic}
        if clipped_ranges == padded_ranges and mask.all():
            output = np.empty((3, side_pixels, side_pixels), "u1")
            warp.reproject(pixels, output, **warp_options)
            return output, np.ones((side_pixels, side_pixels), bool)
        output = np.zeros((4, side_pixels, side_pixels), "u1")
        warp.reproject(np.concatenate([pixels, mask[None]]), output, src_alpha=4, dst_alpha=4, **warp_options)
        return output[:3], output[3] > 0


def get_block_range(start_degrees: float, end_degrees: float, pixel_degrees: float, block_count: int) -> range:
    """Returns the indices of the blocks between two offsets from the raster's origin, along one axis."""
    first_index, last_index = (int(offset / pixel_degrees / BLOCK_PIXELS) for offset in (start_degrees, end_degrees))
    return range(max(first_index, 0), min(last_index + 1, block_count))


class PredictionRaster:
    """The model's output cells for `layers`, computed lazily by block."""

    def __init__(self, layers: list[Layer]):
        self.layers, self.computed_blocks = layers, set[tuple[int, int]]()
        self.west, south, east, self.north = layers[0].bounds
        self.dy = GRID["pixel_m"] / 111_132
        self.dx = self.dy / math.cos(math.radians((south + self.north) / 2))
        self.row_count = math.ceil((self.north - south) / self.dy / BLOCK_PIXELS)
        self.column_count = math.ceil((east - self.west) / self.dx / BLOCK_PIXELS)
        self.cells = np.zeros((4, self.row_count * BLOCK_CELLS, self.column_count * BLOCK_CELLS), "f4")
        padded_east = self.west + self.column_count * BLOCK_PIXELS * self.dx
        padded_south = self.north - self.row_count * BLOCK_PIXELS * self.dy
        self.bands = [
            NumPyRasterSource(band, self.west, padded_south, padded_east, self.north, name=name)
            for band, name in zip(self.cells, (*AGE_GROUPS, "valid"), strict=True)
        ]

    def compute_block(self, block_index: tuple[int, int]) -> None:
        row, column = block_index
        west = self.west + (column * BLOCK_PIXELS - HALO_PIXELS) * self.dx
        north = self.north - (row * BLOCK_PIXELS - HALO_PIXELS) * self.dy
        transform, side_pixels = from_origin(west, north, self.dx, self.dy), BLOCK_PIXELS + 2 * HALO_PIXELS
        warped_layers = [window for layer in self.layers if (window := layer.warp_window(transform, side_pixels))]
        if len(warped_layers) < len(self.layers):
            return
        valid_mask = warped_layers[0][1][HALO_PIXELS:-HALO_PIXELS:CELL_PIXELS, HALO_PIXELS:-HALO_PIXELS:CELL_PIXELS]
        if valid_mask.any():
            channels = np.concatenate([pixels for pixels, _ in warped_layers])
            model_input = np.multiply(channels, np.float32(1 / 255), dtype="f4")
            model_output = SESSION.run(None, {SESSION.get_inputs()[0].name: model_input[None]})[0]
            halo_cells = HALO_PIXELS // CELL_PIXELS
            age_counts = model_output[0, :3, halo_cells:-halo_cells, halo_cells:-halo_cells]
            block_cells = self.cells[:, row * BLOCK_CELLS :, column * BLOCK_CELLS :][:, :BLOCK_CELLS, :BLOCK_CELLS]
            block_cells[:3], block_cells[3] = age_counts * valid_mask * OUTPUT_SCALE, valid_mask

    def estimate_features(self, features: list[Json], bboxes: Any) -> Response:
        """Computes the missing blocks that intersect `bboxes`, then the zonal sums of `features`."""
        if len(self.computed_blocks) < self.row_count * self.column_count:
            required_blocks = {
                (row, column)
                for west, south, east, north in bboxes
                for row in get_block_range(self.north - north, self.north - south, self.dy, self.row_count)
                for column in get_block_range(west - self.west, east - self.west, self.dx, self.column_count)
            }
            list(EXECUTOR.map(self.compute_block, sorted(required_blocks - self.computed_blocks)))
            self.computed_blocks |= required_blocks
        zonal_sums = exact_extract(self.bands, features, ["sum", "count"], max_cells_in_memory=10**9)
        output_features = []
        for feature, sums in zip(features, (result["properties"] for result in zonal_sums), strict=True):
            age_counts = {age_group: sums[f"{age_group}_sum"] for age_group in AGE_GROUPS}
            totals = {
                "population": sum(age_counts.values()),
                "coverage": sums["valid_sum"] / (sums["valid_count"] or 1),
            }
            output_features.append(feature | {"properties": feature["properties"] | totals | age_counts})
        body = orjson.dumps({"type": "FeatureCollection", "features": output_features})
        return Response(body, media_type="application/geo+json")

    def estimate_bbox(self, bbox: Any) -> Response:
        west, south, east, north = bbox
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        return self.estimate_features([{"type": "Feature", "properties": {}, "geometry": geometry}], [bbox])


parser = argparse.ArgumentParser()
parser.add_argument("subcommand")
parser.add_argument("--imagery", action="append")
for flag in ("--port", "--model", "--municipalities"):
    parser.add_argument(flag)
options = parser.parse_args()

MANIFEST = json.loads(Path(options.model, "manifest.json").read_text("utf-8"))
GRID, OUTPUT_SCALE = MANIFEST["grid"], MANIFEST["outputs"][0]["scale"]
BLOCK_PIXELS, HALO_PIXELS, CELL_PIXELS = GRID["block_pixels"], GRID["halo_pixels"], GRID["cell_pixels"]
BLOCK_CELLS = BLOCK_PIXELS // CELL_PIXELS
session_options = onnxruntime.SessionOptions()
session_options.intra_op_num_threads = 1
SESSION = onnxruntime.InferenceSession(Path(options.model, "model.onnx"), session_options)
imagery_paths = [source.split("=", 1)[1] for source in options.imagery]
RASTER = PredictionRaster(
    [Layer.from_tiles(path) if "{z}" in path else Layer.from_file(path) for path in imagery_paths]
)
UNITS = orjson.loads(Path(options.municipalities).read_bytes())["features"] if options.municipalities else []
UNIT_INDEX = shapely.STRtree([shapely.geometry.shape(unit["geometry"]) for unit in UNITS])


async def handle_readiness(_: Request) -> Response:
    return Response(b"{}")


async def handle_estimates(request: Request) -> Response:
    query, content_type = request.query_params, request.headers.get("content-type", "")
    bbox = tuple(map(float, query["bbox"].split(","))) if "bbox" in query else RASTER.layers[0].bounds
    if request.method == "GET" and query.get("by") == "municipality":
        indices = UNIT_INDEX.query(shapely.box(*bbox), "intersects")
        unit_bboxes = shapely.bounds(UNIT_INDEX.geometries[indices])
        return RASTER.estimate_features([UNITS[index] for index in indices], unit_bboxes)
    if request.method == "GET":
        return RASTER.estimate_bbox(bbox)
    body = await request.body()
    if "json" in content_type:
        # The features' own bounds are not computed: `bboxes` is unused once every block is cached.
        return RASTER.estimate_features(orjson.loads(body)["features"], [RASTER.layers[0].bounds])
    if content_type == "image/tiff":
        with rasterio.MemoryFile(body) as memory_file, memory_file.open() as dataset:
            layer = Layer.from_array(dataset.crs, dataset.transform, dataset.read((1, 2, 3)), dataset.read_masks(1))
    else:
        pixels = np.asarray(Image.open(io.BytesIO(body)).convert("RGB")).transpose(2, 0, 1)
        transform = from_bounds(*bbox, pixels.shape[2], pixels.shape[1])
        layer = Layer.from_array(WGS84, transform, pixels, np.full(pixels.shape[1:], 255, "u1"))
    return PredictionRaster([layer]).estimate_bbox(layer.bounds)


app = FastAPI()
app.add_route("/health/ready", handle_readiness)
app.add_route("/v1/estimates", handle_estimates, methods=["GET", "POST"])
uvicorn.run(app, port=int(options.port), log_level="warning", access_log=False)
