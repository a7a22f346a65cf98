"""Checks that large requests reserve at least half of the memory that they use, and stop within 1 s of a disconnect.

Each request gets a new service. Times are the service's CPU seconds. Exits with 1 if a check fails.
"""

import argparse
import json
import os
import re
import shlex
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import inputs
from harness import BINARY, Bbox, Service, read_peak_megabytes, start_service
from inputs import Request
from limits import build_geometry_request, build_large_requests, reset_peak_memory, send_request

#: The fractions of a request's CPU time at which its client disconnects.
DISCONNECT_FRACTIONS = (0.15, 0.45, 0.75)
#: Memory below this is within the noise of the allocator and the caches.
MIN_MEASURABLE_MEGABYTES = 50


def read_cpu_seconds(service: Service) -> float:
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def build_polygon_grid(bbox: Bbox, side_count: int, unit_ring: Any) -> Any:
    """Returns the coordinates of a copy of `unit_ring` in each square of a grid over `bbox`."""
    origins = np.indices((side_count, side_count)).reshape(2, -1).T
    rings = (origins[:, None] + unit_ring) / side_count * np.subtract(bbox[2:], bbox[:2]) + bbox[:2]
    return rings.round(7)[:, None].tolist()


def write_census(directory: Path, geometries: list[Any], has_own_totals: bool = False) -> list[str]:
    """Writes one district of `geometries`, and returns the flags that load it."""
    features = [
        {"type": "Feature", "properties": {"code": f"U{index}", "district": "D"}, "geometry": geometry}
        for index, geometry in enumerate(geometries)
    ]
    rows = [f"U{index},100" for index in range(len(features))] if has_own_totals else ["D,5000000"]
    (directory / "units.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (directory / "totals.csv").write_text("\n".join(["code,population", *rows]))
    return ["--municipalities", str(directory / "units.geojson"), "--totals", str(directory / "totals.csv")]


def build_cases(scene_path: str, directory: Path) -> Iterator[tuple[str, Request, list[str]]]:
    """Yields (label, request, census flags). The census files are valid until the next case."""
    west, south, east, north = bbox = inputs.scale_bbox(inputs.read_bbox(scene_path), 0.25)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    units = [{"type": "Polygon", "coordinates": rings} for rings in build_polygon_grid(bbox, 223, square)]
    box_ring = square * [0.9 * (east - west), 0.9 * (north - south)] + [west + 1e-3, south + 1e-3]
    boxes = Request("", inputs.encode_polygons([box_ring[:4] + index * 1e-5 for index in range(1500)]))
    points = inputs.build_random_points(bbox, 20_000)
    flags = write_census(directory, units)
    yield "50,000 units by district", Request("by=district"), flags
    yield "50,000 units by municipality", Request("by=municipality"), flags
    yield "1,500 boxes over units with one total", boxes, flags
    yield "20,000 catchments by municipality", Request("radius_m=5000&by=municipality&clip=true", points), flags
    boxes = Request("", inputs.encode_polygons([box_ring[:4] + index * 1e-5 for index in range(150)]))
    yield "150 boxes over units with own totals", boxes, write_census(directory, units, has_own_totals=True)
    angles = np.arange(25) % 24 * np.pi / 12
    islands = build_polygon_grid(bbox, 141, 0.5 + np.stack([np.cos(angles), np.sin(angles)], axis=1) / 4)
    flags = write_census(directory, [{"type": "MultiPolygon", "coordinates": islands}])
    yield "20,000 islands by cell", Request("municipality=U0&by=cell&clip=true"), flags
    yield "20,000 islands by municipality", Request("by=municipality"), flags
    positions = [feature["geometry"]["coordinates"] for feature in json.loads(points)["features"]]
    yield "a MultiPoint of 20,000", build_geometry_request("radius_m=5000", "MultiPoint", positions), []
    yield "20,000 catchments", Request("radius_m=5000", points), []
    yield from ((label, request, []) for label, request in build_large_requests(scene_path))


def measure_memory(service: Service, request: Request) -> tuple[int, float, float, float]:
    """Returns the status, the CPU seconds, the peak megabytes that were reserved, and those that were used."""
    pid, reserved_bytes = service.process.pid, 0.0
    reset_peak_memory(service)
    start_megabytes, start_seconds = read_peak_megabytes(pid), read_cpu_seconds(service)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(send_request, service, request)
        while not future.done():
            reserved_bytes = max(reserved_bytes, service.get_metric("request_memory_bytes"))
            time.sleep(0.02)
    seconds = read_cpu_seconds(service) - start_seconds
    return future.result()[0], seconds, reserved_bytes / 1e6, read_peak_megabytes(pid) - start_megabytes


def measure_stop_seconds(service: Service, request: Request, disconnect_seconds: float) -> float:
    """Disconnects after `disconnect_seconds` of CPU time. Returns the CPU time until the request's memory is free."""
    start_seconds, (query, body, content_type) = read_cpu_seconds(service), request
    with service.open_connection() as connection:
        connection.request("POST" if body else "GET", f"/v1/estimates?{query}", body, {"Content-Type": content_type})
        time.sleep(0.05)
        while read_cpu_seconds(service) < start_seconds + disconnect_seconds and is_busy(service):
            time.sleep(0.02)
    start_seconds = read_cpu_seconds(service)
    while service.get_metric("request_memory_bytes"):
        time.sleep(0.02)
    return read_cpu_seconds(service) - start_seconds


def is_busy(service: Service) -> bool:
    start_seconds = read_cpu_seconds(service)
    deadline = time.monotonic() + 0.5
    while read_cpu_seconds(service) == start_seconds and time.monotonic() < deadline:
        time.sleep(0.02)
    return read_cpu_seconds(service) > start_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="an 8-bit RGB GeoTIFF with 30 m pixels, the size of a Landsat scene")
    parser.add_argument("--under", default="", help="a wrapper command that limits memory and then execs the service")
    parser.add_argument("--only", default="", help="a regular expression that selects cases by label")
    options = parser.parse_args()
    command, all_passed = [*shlex.split(options.under), str(BINARY)], True
    with tempfile.TemporaryDirectory() as directory:
        for label, request, census_flags in build_cases(options.scene, Path(directory)):
            if not re.search(options.only, label):
                continue
            # Warm cells keep inference out of the measurements. A store would add a file for each unit.
            warm_bbox = inputs.scale_bbox(inputs.read_bbox(options.scene), 0.35 if census_flags else 0.7)
            flags = ["--imagery", f"day={options.scene}", *(census_flags or ["--store", f"{directory}/store"])]
            with start_service(command, flags) as service:
                send_request(service, Request(f"scale=false&bbox={inputs.format_bbox(warm_bbox)}"))
                status, seconds, reserved, used = measure_memory(service, request)
                fractions = DISCONNECT_FRACTIONS if seconds > 1 else ()
                stop_times = [measure_stop_seconds(service, request, seconds * fraction) for fraction in fractions]
            stop_seconds = max(stop_times, default=seconds)
            passed = status == 200 and used <= max(2 * reserved, MIN_MEASURABLE_MEGABYTES) and stop_seconds <= 1
            all_passed &= passed
            print(
                f"{label:42} {status} {seconds:5.1f} s, {reserved:4.0f} MB reserved, {used:5.0f} MB used, "
                f"stops in {stop_seconds:.1f} s {'' if passed else 'FAILED'}",
                flush=True,
            )
    raise SystemExit(None if all_passed else "at least one check failed")


if __name__ == "__main__":
    main()
