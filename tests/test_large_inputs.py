"""Inputs whose cost would be quadratic without a cascaded union, merged zones and bisection of large geometries."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely.geometry import mapping, shape

from support.service import approx_row, start_service
from support.shapes import build_collection, sum_property
from support.wire import get_metric, open_connection, wait_until

WEST, SOUTH, SIDE_DEGREES = -34.9, -8.02, 0.04
EXTENT = shapely.box(WEST, SOUTH, WEST + SIDE_DEGREES, SOUTH + SIDE_DEGREES)
DISTRICT_TOTAL = "code,population\nD,500000\n"
MAX_PEAK_BYTES = 1e9

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")


def read_peak_bytes(service):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{service.process.pid}/status").read_text())[1]) * 1024


def read_reserved_bytes(service):
    return get_metric(service, "request_memory_bytes")


def build_squares(side_count):
    xs, ys = (np.linspace(start, start + SIDE_DEGREES, side_count + 1).round(8) for start in (WEST, SOUTH))
    return shapely.box(xs[:-1, None], ys[None, :-1], xs[1:, None], ys[None, 1:]).ravel()


def build_units(geometries):
    return {f"U{index}": ("D", geometry) for index, geometry in enumerate(geometries)}


def build_points(point_count):
    return shapely.points(np.random.default_rng(1).uniform(0, SIDE_DEGREES, (point_count, 2)) + np.array([WEST, SOUTH]))


def build_boxes(box_count):
    return [shapely.box(-34.899 + index * 1e-5, -8.019, -34.861, -7.981) for index in range(box_count)]


def assert_matches_single_requests(service, geometries, stride):
    """A request for one box takes a code path without merged zones or batched intersections."""
    rows = service.get_estimates(build_collection(geometries))
    for geometry, row in list(zip(geometries, rows, strict=True))[::stride]:
        assert row == approx_row(service.get_single_estimate(bbox=geometry.bounds), 1e-5)


def test_many_boxes_over_many_units_under_one_total(build_flags):
    with start_service(*build_flags(DISTRICT_TOTAL, build_units(build_squares(150)))) as service:
        (district,) = service.get_geojson(by="district")["features"]
        assert district["properties"]["population"] == approx(500_000)
        (polygon,) = shape(district["geometry"]).geoms
        assert not polygon.interiors and polygon.area == approx(EXTENT.area)
        assert_matches_single_requests(service, build_boxes(1500), stride=500)
        assert read_peak_bytes(service) < MAX_PEAK_BYTES


@pytest.mark.parametrize("own_total_count", [45, 1600])
def test_many_boxes_over_units_with_their_own_totals(build_flags, own_total_count):
    own_totals = "".join(f"U{index},{10 + index % 7}\n" for index in range(own_total_count))
    totals = (DISTRICT_TOTAL if own_total_count < 1600 else "code,population\n") + own_totals
    with start_service(*build_flags(totals, build_units(build_squares(40)), model="rgb-30m")) as service:
        assert_matches_single_requests(service, build_boxes(100), stride=33)


def test_overlapping_catchments_by_unit_add_up_to_nearest_catchments(demo_service):
    body = build_collection(build_points(10_000))
    nearest_rows = demo_service.get_estimates(body, radius_m=1500, overlap="nearest", geometry="false")
    rows = demo_service.get_estimates(body, radius_m=1500, by="municipality", clip="true")
    expected_rows = demo_service.get_estimates(body, radius_m=1500, overlap="nearest", by="municipality", clip="true")
    assert sum_property(rows) == approx(sum_property(expected_rows), rel=1e-4)
    single = demo_service.get_single_estimate(mapping(shapely.MultiPoint(build_points(10_000))), radius_m=1500)
    assert single["area_km2"] == approx(sum_property(nearest_rows, "area_km2"), rel=1e-4)


def test_multipoint_with_overlapping_buffers_needs_little_memory():
    with start_service() as service:
        (feature,) = service.get_geojson(mapping(shapely.MultiPoint(build_points(5000))), radius_m=5000)["features"]
        assert feature["geometry"]["type"] == "Polygon" and len(feature["geometry"]["coordinates"]) == 1
        assert read_peak_bytes(service) < MAX_PEAK_BYTES


def test_cascaded_union_of_adjacent_polygons_has_no_gaps(build_flags):
    squares = [shapely.affinity.rotate(square, 20, origin=EXTENT.centroid) for square in build_squares(12)]
    # Identical copies make the areas overlap heavily, which selects the cascade.
    body = build_collection(squares * 4)
    with start_service(*build_flags(DISTRICT_TOTAL, build_units([EXTENT.buffer(0.01)]))) as service:
        (feature,) = service.get_geojson(body, by="municipality", clip="true")["features"]
    (polygon,) = shape(feature["geometry"]).geoms
    assert not polygon.interiors and polygon.area == approx(EXTENT.area, rel=1e-5)


def test_cells_of_an_archipelago_add_up_to_its_total(build_flags):
    islands = shapely.buffer(shapely.centroid(build_squares(60)), SIDE_DEGREES / 240, quad_segs=6)
    with start_service(*build_flags(DISTRICT_TOTAL, build_units([shapely.MultiPolygon(islands)]))) as service:
        assert sum_property(service.get_estimates(municipality="U0", by="cell", clip="true")) == approx(500_000)
        cells = service.get_estimates(bbox=EXTENT.bounds, by="cell", clip="true")
        assert sum_property(cells) == approx(service.get_single_estimate(bbox=EXTENT.bounds)["population"])


def read_cpu_seconds(service):
    return sum(map(int, Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13])) / 100


@pytest.mark.parametrize("query", ["by=municipality", "overlap=nearest"])
def test_catchment_geometry_stops_when_the_client_disconnects(query):
    """Compares CPU time with that of the complete request, so the result does not depend on the machine's speed."""
    body, path = json.dumps(build_collection(build_points(20_000))), f"/v1/estimates?radius_m=3000&{query}"
    with start_service() as service:
        start_seconds = read_cpu_seconds(service)
        assert service.http.post(path, content=body).status_code == 200
        complete_seconds = read_cpu_seconds(service) - start_seconds
        wait_until(lambda: read_reserved_bytes(service) == 0)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        with open_connection(service, (head + body).encode()):
            # The buffers' vertices are reserved just before they are computed.
            wait_until(lambda: read_reserved_bytes(service) > 130e6)
        start_seconds = read_cpu_seconds(service)
        wait_until(lambda: read_reserved_bytes(service) == 0)
        assert read_cpu_seconds(service) - start_seconds < complete_seconds / 2
