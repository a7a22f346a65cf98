"""Benchmarks of the remaining routes and imagery sources, at a usual input size and at ten times that size."""

import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import rasterio
import rasterio.shutil
from rasterio.warp import transform_geom
from rasterio.windows import Window

import inputs
from harness import ROOT, Arguments, Bbox, measure_command, start_service
from report import ScalingMeasurement

sys.path.append(str(ROOT / "tests"))
from support.stac import COG_MEDIA_TYPE, RGB, StacServer

SERVER_LATENCY_SECONDS = 0.05
#: Multipliers of a square's side, for the usual area and for ten times that area.
SIDE_SCALES = (1, math.sqrt(10))


def format_center_tile(bbox: Bbox, zoom: int) -> str:
    """Returns z/x/y of the Web Mercator tile at the centre of `bbox`."""
    longitude, latitude = inputs.get_center(bbox)
    x, y = longitude / 360 + 0.5, 0.5 - math.asinh(math.tan(math.radians(latitude))) / math.tau
    return f"{zoom}/{int(x * 2**zoom)}/{int(y * 2**zoom)}"


def measure_warm_routes(binary: Path, scene_path: str, census_flags: Arguments) -> Iterator[ScalingMeasurement]:
    scene_bbox = inputs.read_bbox(scene_path)
    region = inputs.scale_bbox(scene_bbox, 0.5)
    squares = [inputs.format_square(scene_bbox, 20 * scale) for scale in SIDE_SCALES]
    tiles = [format_center_tile(scene_bbox, zoom) for zoom in (11, 9)]
    with start_service([binary], ["--imagery", f"day={scene_path}", *census_flags]) as service:
        service.time_request(f"/v1/estimates?bbox={inputs.format_bbox(scene_bbox)}")

        def measure_get(label: str, path_template: str, path_arguments: list[str]) -> ScalingMeasurement:
            paths = map(path_template.format, path_arguments)
            return ScalingMeasurement(label, [service.measure_latency(path, run_count=3) for path in paths])

        def measure_post(
            label: str, query: str, build_body: Callable[[Bbox, int], bytes], usual_count: int
        ) -> ScalingMeasurement:
            path, bodies = f"/v1/estimates?{query}", (build_body(region, usual_count * scale) for scale in (1, 10))
            return ScalingMeasurement(label, [service.measure_latency(path, body, run_count=3) for body in bodies])

        yield measure_get("a box of 400 km²", "/v1/estimates?bbox={}", squares)
        yield measure_get("  by municipality, clipped", "/v1/estimates?bbox={}&by=municipality&clip=true", squares)
        for output_format in ("geojson", "csv", "geotiff"):
            path_template = f"/v1/estimates?bbox={{}}&by=cell&f={output_format}"
            yield measure_get(f"  by cell, as {output_format}", path_template, squares)
        yield measure_post("a polygon of 100,000 vertices", "", inputs.build_fractal_polygon, 100_000)
        yield measure_post("10,000 polygons", "", inputs.build_random_polygons, 10_000)
        catchment_query = "radius_m=3000&overlap=nearest"
        yield measure_post("200 catchments with overlap=nearest", catchment_query, inputs.build_random_points, 200)
        yield measure_get("an OGC page of 1,000 cells", "/collections/cells/items?limit={}", ["1000", "10000"])
        yield measure_get("  at offset 100,000", "/collections/cells/items?limit=1000&offset={}", ["100000", "1000000"])
        yield measure_get("a vector tile at zoom 11, and at 9 (16 times the area)", "/tiles/{}.mvt", tiles)
        geotiffs = [inputs.build_uploads(scene_path, round(1024 * scale))[0].body for scale in SIDE_SCALES]
        latencies = [service.measure_latency("/v1/estimates", body, "image/tiff", run_count=3) for body in geotiffs]
        yield ScalingMeasurement("a GeoTIFF upload of 1,024 px", latencies)


def publish_scene(scene_path: str, server: StacServer) -> None:
    """Serves the scene as a COG, and as three STAC items that link to that COG."""
    rasterio.shutil.copy(scene_path, server.directory / "scene.tif", driver="COG", compress="jpeg", overviews="none")
    with rasterio.open(scene_path) as scene:
        west, south, east, north = scene.window_bounds(Window(0, 0, scene.width, scene.height))
        ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
        footprint = transform_geom(scene.crs, "EPSG:4326", {"type": "Polygon", "coordinates": [ring]})
    bands = [{"common_name": band} for band in RGB]
    for index in range(3):
        asset = {"href": f"{server.url}/scene.tif?copy={index}", "type": COG_MEDIA_TYPE, "eo:bands": bands}
        item = {"id": str(index), "collection": "scenes", "geometry": footprint, "assets": {"visual": asset}}
        server.items.append(item | {"properties": {"datetime": "2021-06-01T00:00:00Z"}})
    server.latency, server.page_size = SERVER_LATENCY_SECONDS, 100


def measure_cold_sources(binary: Path, scene_path: str) -> Iterator[ScalingMeasurement]:
    squares = [inputs.format_square(inputs.read_bbox(scene_path), 45 * scale) for scale in SIDE_SCALES]
    with tempfile.TemporaryDirectory() as directory, StacServer(Path(directory)).run_in_background() as server:
        publish_scene(scene_path, server)
        sources_by_label = {
            "a file": f"day={scene_path}",
            "a COG over HTTP, 50 ms away": f"day={server.url}/scene.tif",
            "a composite of three such, from STAC": f"day@2021={server.url}/v1/collections/scenes",
        }
        for label, source in sources_by_label.items():
            samples = [measure_command(binary, "estimate", "--imagery", source, "--bbox", square) for square in squares]
            yield ScalingMeasurement(f"the CLI on 2,000 km² of {label}", [seconds for seconds, _ in samples])
            yield ScalingMeasurement("  peak memory", [megabytes for _, megabytes in samples], "MB")
