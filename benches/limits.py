"""Checks the service's request limits and its memory under overload, on a mosaic. Exits with 1 if a check fails."""

import argparse
import http.client
import io
import itertools
import json
import random
import shlex
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import rasterio
from PIL import Image

import inputs
from harness import BINARY, CORE_COUNT, Bbox, Service, read_peak_megabytes, start_service
from inputs import Request, build_fractal_polygon, build_random_points, build_random_polygons, format_square
from mosaic import write_mosaic


def send_request(service: Service, request: Request) -> tuple[int, float, bytes]:
    """Sends the whole body before reading. Returns (status, seconds until the status, first 500 response bytes)."""
    with service.open_connection() as connection:
        start_time, (query, body, content_type) = time.perf_counter(), request
        connection.request("POST" if body else "GET", f"/v1/estimates?{query}", body, {"Content-Type": content_type})
        response = connection.getresponse()
        seconds, body_prefix = time.perf_counter() - start_time, response.read(500)
        while response.read(1 << 20):
            pass
        return response.status, seconds, body_prefix


def reset_peak_memory(service: Service) -> None:
    Path(f"/proc/{service.process.pid}/clear_refs").write_text("5")


def build_tiff_request(width: int, height: int, **creation_options: Any) -> Request:
    profile = {"crs": "EPSG:32654", "transform": rasterio.Affine(1, 0, 4e5, 0, -1, 4e6)} | creation_options
    with rasterio.MemoryFile() as memory_file:
        memory_file.open("GTiff", width, height, 3, dtype="uint8", compress="deflate", **profile).close()
        return Request("", memory_file.read(), "image/tiff")


def build_png_request(side_pixels: int) -> Request:
    Image.new("RGB", (side_pixels, side_pixels), "grey").save(buffer := io.BytesIO(), "png", compress_level=1)
    return Request("bbox=139,35,139.1,35.1", buffer.getvalue(), "image/png")


def build_list_request(prefix: bytes, element: bytes, element_count: int, suffix: bytes) -> Request:
    return Request("", prefix + b",".join([element] * element_count) + suffix)


def build_geometry_request(query: str, geometry_type: str, coordinates: Any) -> Request:
    return Request(query, json.dumps({"type": geometry_type, "coordinates": coordinates}).encode())


def build_line_request(length_degrees: float) -> Request:
    return build_geometry_request("radius_m=300&overlap=nearest", "LineString", [[0, 0], [length_degrees, 0]])


def build_sparse_geotiff_request(bbox: Bbox, distance_degrees: float) -> Request:
    """Requests one GeoTIFF of two tiny triangles that are `distance_degrees` apart on each axis."""
    origins = [(bbox[0] + offset, bbox[1] + offset) for offset in (0, distance_degrees)]
    polygons = [[[[x, y], [x + 1e-3, y], [x, y + 1e-3], [x, y]]] for x, y in origins]
    return build_geometry_request("f=geotiff", "MultiPolygon", polygons)


def build_over_limit_requests(bbox: Bbox) -> Iterator[tuple[str, Request]]:
    """Yields (expected substring of the error message, request that just exceeds that limit)."""
    null_feature = b'{"type":"Feature","properties":null,"geometry":null}'
    collection_prefix, polygon_prefix = (
        b'{"type":"FeatureCollection","features":[',
        b'{"type":"Polygon","coordinates":[[',
    )
    property_prefix = b'{"type":"Feature","properties":{"a":'
    random_ring = [[random.random(), random.random()] for _ in range(2500)]
    yield "256000000 bytes", Request("", b"{" + b" " * 256_000_000)
    yield "250000 features", build_list_request(collection_prefix, null_feature, 250_001, b"]}")
    yield "2000000 vertices", build_list_request(polygon_prefix, b"[139.123456,35.123456]", 2_000_001, b"]]}")
    yield "1000000 JSON objects", build_list_request(property_prefix + b"{", b'"a":{}', 1_000_000, b"}}}")
    yield "10000000 JSON values", build_list_request(property_prefix + b"[", b"0", 10_000_000, b"]}}")
    yield "64 levels", Request("", property_prefix + b"[" * 63 + b"]" * 63 + b"}}")
    yield "cross about", build_geometry_request("", "Polygon", [random_ring])
    yield "pixels are over the limit of 400000000", build_tiff_request(20_001, 20_000, tiled=True, sparse_ok=True)
    yield "100000 a side", build_tiff_request(100_001, 1)
    yield "strips or tiles takes", build_tiff_request(9500, 9500, blockysize=9500, sparse_ok=True)
    yield "it is over the limit of 512 MiB", build_png_request(13_400)
    yield (
        "points, over the limit",
        build_geometry_request("radius_m=100", "MultiLineString", [[[0, 0], [50, 0]]] * 1000),
    )
    yield "vertices, over the limit", Request("radius_m=10", build_random_points(bbox, 125_001))
    yield "for one feature", build_line_request(28.5)
    yield "merges the areas", Request("by=cell&radius_m=10", build_random_points(bbox, 31_000))
    yield "cells, over the limit", Request(f"by=cell&bbox={format_square(bbox, 86)}")
    yield "GeoTIFF would be", build_sparse_geotiff_request(bbox, 24.5)
    yield "not computed yet, over the limit", Request(f"bbox={format_square(bbox, 700)}")


def build_large_requests(scene_path: str) -> Iterator[tuple[str, Request]]:
    """Yields (label, large request that is within every limit)."""
    bbox = inputs.scale_bbox(inputs.read_bbox(scene_path), 0.5)
    yield "10 times: 1,000,000 vertices", Request("", build_fractal_polygon(bbox, 1_000_000))
    yield "10 times: 100,000 polygons", Request("", build_random_polygons(bbox, 100_000))
    yield "10 times: 2,000 catchments", Request("radius_m=3000&overlap=nearest", build_random_points(bbox, 2000))
    yield "10 times: 280,000 cells", Request(f"by=cell&bbox={format_square(bbox, 63)}")
    for upload in inputs.build_uploads(scene_path, 3238):
        yield f"10 times: 3,238 px of {upload.content_type}", upload
    yield "near the limit: 1,990,000 vertices", Request("", build_fractal_polygon(bbox, 1_990_000))
    yield "near the limit: 220,000 polygons", Request("", build_random_polygons(bbox, 220_000))
    yield "near the limit: 120,000 catchments", Request("radius_m=100", build_random_points(bbox, 120_000))
    yield "near the limit: a long catchment", build_line_request(27.5)
    yield "near the limit: catchments, joined", Request("by=cell&radius_m=10", build_random_points(bbox, 30_000))
    yield "near the limit: 490,000 cells", Request(f"by=cell&bbox={format_square(bbox, 84)}")
    yield "near the limit: a GeoTIFF response", build_sparse_geotiff_request(bbox, 22)
    yield "near the limit: a TIFF in one strip", build_tiff_request(9400, 9400, blockysize=9400)
    yield "near the limit: a PNG", build_png_request(13_300)


def check_over_limit_requests(service: Service, mosaic_bbox: Bbox) -> bool:
    """Returns whether each request got status 413 and the expected message within 1 s."""
    all_passed = True
    for expected_text, request in build_over_limit_requests(mosaic_bbox):
        status, seconds, body_prefix = send_request(service, request)
        all_passed &= (passed := status == 413 and seconds < 1 and expected_text.encode() in body_prefix)
        print(f"{expected_text:46} {status} {seconds:6.3f} s {'' if passed else f'FAILED {body_prefix!r}'}", flush=True)
    print(f"peak {read_peak_megabytes(service.process.pid):.0f} MB")
    return all_passed


def check_large_requests(service: Service, scene_path: str, mosaic_bbox: Bbox) -> bool:
    """Prints the peak memory of each large request, and returns whether all of them got status 200."""
    all_passed, pid = True, service.process.pid
    # For the worst case, this fills both the cell cache and the cache of decoded imagery.
    service.time_request(f"/v1/estimates?bbox={format_square(mosaic_bbox, 600)}")
    print(
        f"with {service.get_metric('cache_bytes') / 1e6:.0f} MB of cells cached: peak {read_peak_megabytes(pid):.0f} MB"
    )
    for label, request in build_large_requests(scene_path):
        reset_peak_memory(service)
        status, seconds, body_prefix = send_request(service, request)
        all_passed &= status == 200
        error_text = "" if status == 200 else repr(body_prefix)
        print(f"{label:46} {status} {seconds:6.1f} s {read_peak_megabytes(pid):6.0f} MB {error_text}", flush=True)
    return all_passed


def generate_traffic(scene_path: str, mosaic_bbox: Bbox) -> Iterator[Request]:
    """Yields an endless mix of random boxes and cells (mostly uncached) and posted polygons, catchments and images."""
    post_bbox, rng = inputs.scale_bbox(inputs.read_bbox(scene_path), 0.2), random.Random(1)
    post_requests = [
        Request("", build_fractal_polygon(post_bbox, 100_000)),
        Request("", build_random_polygons(post_bbox, 10_000)),
        Request("radius_m=1000", build_random_points(post_bbox, 2000)),
        *inputs.build_uploads(scene_path, 1024),
    ]
    west, south, east, north = inputs.scale_bbox(mosaic_bbox, 0.8)
    for post_request in itertools.cycle(post_requests):
        yield post_request
        for side_km, query_suffix in [(10, ""), (10, ""), (40, ""), (20, "&by=cell")]:
            x, y = rng.uniform(west, east), rng.uniform(south, north)
            yield Request(f"bbox={format_square((x, y, x, y), side_km)}{query_suffix}")


def check_overload(service: Service, requests: Iterator[Request], seconds: int) -> bool:
    """Sends `requests` at twice the service's capacity for `seconds`.

    Returns whether every status was 200 or 429, peak memory grew by under 10% from the first half to the second, and
    all request memory was released.
    """

    def get_status(request: Request) -> int:
        try:
            return send_request(service, request)[0]
        except (OSError, http.client.HTTPException):
            return 0

    # Capacity is the throughput of a closed loop with enough clients to saturate the cores.
    with ThreadPoolExecutor(2 * CORE_COUNT) as executor:
        start_time = time.perf_counter()
        status_counts = Counter(executor.map(get_status, itertools.islice(requests, 150 * CORE_COUNT)))
        capacity = status_counts[200] / (time.perf_counter() - start_time)
    print(f"capacity: {capacity:.1f} requests a second", flush=True)
    statuses: list[int] = []
    peak_samples: list[float] = []
    threads, request_count, start_time = [], round(2 * capacity * seconds), time.perf_counter()
    for sent_count, request in enumerate(itertools.islice(requests, request_count), 1):
        time.sleep(max(0, start_time + sent_count / (2 * capacity) - time.perf_counter()))
        threads.append(threading.Thread(target=lambda request=request: statuses.append(get_status(request))))
        threads[-1].start()
        if sent_count * 10 >= (len(peak_samples) + 1) * request_count:
            peak_samples.append(read_peak_megabytes(service.process.pid))
            reset_peak_memory(service)
            elapsed_seconds = time.perf_counter() - start_time
            print(f"{elapsed_seconds:4.0f} s: peak {peak_samples[-1]:5.0f} MB, {dict(Counter(statuses))}", flush=True)
    for thread in threads:
        thread.join()
    print(f"in all {dict(Counter(statuses))}")
    is_memory_stable = max(peak_samples[5:]) < 1.1 * max(peak_samples[:5])
    return set(statuses) == {200, 429} and is_memory_stable and service.get_metric("request_memory_bytes") == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="an 8-bit RGB GeoTIFF with 30 m pixels, the size of a Landsat scene")
    parser.add_argument("--under", default="", help="a wrapper command that limits memory and then execs the service")
    parser.add_argument("--seconds", type=int, default=600, help="duration of the overload")
    parser.add_argument("--only", nargs="+", default=["limits", "overload"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as mosaic_directory:
        mosaic_bbox, all_passed = write_mosaic(options.scene, Path(mosaic_directory)), True
        command, flags = [*shlex.split(options.under), str(BINARY)], ["--imagery", f"day={mosaic_directory}"]
        if "limits" in options.only:
            with start_service(command, flags) as service:
                all_passed &= check_over_limit_requests(service, mosaic_bbox)
            with start_service(command, flags) as service:
                all_passed &= check_large_requests(service, options.scene, mosaic_bbox)
        if "overload" in options.only:
            with start_service(command, flags) as service:
                all_passed &= check_overload(service, generate_traffic(options.scene, mosaic_bbox), options.seconds)
    raise SystemExit(None if all_passed else "at least one check failed")


if __name__ == "__main__":
    main()
