"""Catchments around points and lines, compared with PROJ's geodesics and GEOS's buffers."""

import json
import math

import numpy as np
import pyproj
import pytest
import shapely
from pytest import approx
from shapely.geometry import mapping, shape

from support.service import run_cli
from support.shapes import build_collection, sum_property

GEOD = pyproj.Geod(ellps="WGS84")
UTM_TRANSFORMER = pyproj.Transformer.from_crs(4326, 32725, always_xy=True)
SITE = shapely.Point(-34.865, -7.995)
SITES_WITH_RADII = build_collection(
    [SITE] * 3, [{"radius_m": 100, "name": "A"}, {"RADIUS_M": "300"}, {"radius_m": None}]
)


def to_utm(geometry):
    return shapely.transform(geometry, UTM_TRANSFORMER.transform, interleaved=False)


def to_lon_lat(geometry):
    return shapely.transform(
        geometry, lambda x, y: UTM_TRANSFORMER.transform(x, y, direction="INVERSE"), interleaved=False
    )


def get_geometries(geojson):
    return [shape(feature["geometry"]) if feature["geometry"] else shapely.Polygon() for feature in geojson["features"]]


@pytest.mark.parametrize("radius_m", [25, 2000, 200_000])
@pytest.mark.parametrize("centre", [(10, 0), (25, 70), (179.9999, -17), (-180, 65), (40, -89.99), (0, 90)])
def test_point_buffer_is_a_geodesic_circle(demo_service, centre, radius_m):
    (feature,) = demo_service.get_geojson(mapping(shapely.Point(centre)), radius_m=radius_m)["features"]
    assert feature["properties"]["area_km2"] == approx(math.pi * (radius_m / 1000) ** 2, rel=1e-3)
    x, y = shapely.get_coordinates(geometry := shape(feature["geometry"])).T
    assert geometry.is_valid and abs(x).max() <= 180
    distances = GEOD.inv(np.full_like(x, centre[0]), np.full_like(x, centre[1]), x, y)[2]
    assert distances[(abs(x) < 179.9999) & (abs(y) < 90) & (distances > radius_m / 2)] == approx(radius_m, rel=3e-3)


@pytest.mark.parametrize(
    "geometry",
    [
        SITE,
        shapely.MultiPoint([(-34.87, -8), (-34.865, -8)]),
        shapely.LineString([(-34.89, -8.01), (-34.86, -8), (-34.86, -8), (-34.87, -7.98), (-34.88, -8.02)]),
        SITE.buffer(0.015).exterior,
        shapely.box(-34.88, -8.01, -34.86, -7.99),
    ],
    ids=lambda geometry: geometry.geom_type,
)
def test_catchment_matches_geos_buffer(demo_service, geometry):
    body = mapping(geometry) | ({"type": "LineString"} if geometry.geom_type == "LinearRing" else {})
    actual = demo_service.get_single_estimate(body, radius_m=600)
    expected = demo_service.get_single_estimate(mapping(to_lon_lat(to_utm(geometry).buffer(600, 64))))
    for name in ("area_km2", "population"):
        assert actual[name] == approx(expected[name], rel=3e-3)


@pytest.mark.parametrize("endpoints", [[(179.5, 60), (-179.5, 60)], [(179.5, 60), (180.5, 60)], [(20, 10), (20, 75)]])
def test_line_buffer_has_constant_width_at_any_location(demo_service, endpoints):
    length_km = GEOD.line_length(*zip(*endpoints, strict=True)) / 1000
    actual = demo_service.get_single_estimate(mapping(shapely.LineString(endpoints)), radius_m=1000)["area_km2"]
    assert actual == approx(2 * length_km + math.pi, 1e-3)


def test_radius_property_overrides_the_parameter(demo_service):
    rows = demo_service.get_estimates(SITES_WITH_RADII, radius_m=200)
    assert [row["area_km2"] / math.pi for row in rows] == approx([0.01, 0.09, 0.04], rel=1e-4)
    assert (rows[0]["name"], rows[0]["radius_m"]) == ("A", 100)


def test_reposted_catchments_are_not_buffered_again(demo_service):
    geojson = demo_service.get_geojson(SITES_WITH_RADII, radius_m=200)
    rows = [feature["properties"] for feature in geojson["features"]]
    actual = sum_property(demo_service.get_estimates(geojson), "area_km2")
    assert actual == approx(sum_property(rows, "area_km2"), rel=1e-4)


def test_cli_catchments_match_the_service(demo_service, tmp_path):
    (tmp_path / "a.geojson").write_text(json.dumps(SITES_WITH_RADII))
    result = run_cli("estimate", "--areas", tmp_path / "a.geojson", "--radius-m", 200)
    assert json.loads(result.stdout) == demo_service.get_geojson(SITES_WITH_RADII, radius_m=200)


def test_projected_point_matches_the_geographic_point(demo_service):
    projected = build_collection([to_utm(SITE)]) | {"crs": {"type": "name", "properties": {"name": "EPSG:32725"}}}
    expected = demo_service.get_single_estimate(mapping(SITE), radius_m=200)["population"]
    assert demo_service.get_single_estimate(projected, radius_m=200)["population"] == approx(expected, rel=1e-4)


@pytest.mark.parametrize("layout", ["equal", "mixed", "dense", "lines"])
def test_overlap_nearest_assigns_each_point_to_the_nearest_site_in_range(demo_service, layout):
    rng = np.random.default_rng(1)
    coordinates = np.array(SITE.coords[0]) + rng.uniform(-0.012, 0.012, (200 if layout == "dense" else 40, 2))
    sites = [*shapely.points(coordinates), shapely.Point(coordinates[0])]
    if layout == "lines":
        sites = [
            *shapely.linestrings(coordinates[:12].reshape(4, 3, 2)),
            *sites[12:20],
            shapely.MultiPoint(coordinates[20:24]),
        ]
    radii = np.full(len(sites), 700.0) if layout == "equal" else rng.uniform(200, 900, len(sites))
    body = build_collection(sites, [{"radius_m": radius_m} for radius_m in radii])
    geojson = demo_service.get_geojson(body, overlap="nearest")
    union = demo_service.get_single_estimate(mapping(shapely.union_all(get_geometries(demo_service.get_geojson(body)))))
    rows = [feature["properties"] for feature in geojson["features"]]
    # A site that is never the nearest has an empty catchment, and a null population.
    rows = [row for row in rows if row["area_km2"] > 0]
    for name in ("population", "area_km2"):
        assert sum_property(rows, name) == approx(union[name], rel=1e-3)
    assert sum_property(demo_service.get_estimates(body)) > 1.3 * sum_property(rows)

    partition = to_utm(np.array(get_geometries(geojson)))
    assert all(shapely.is_valid(partition))
    assert shapely.union_all(partition).area == approx(sum(shapely.area(partition)), rel=3e-4)
    sample_points = to_utm(shapely.points(np.array(SITE.coords[0]) + rng.uniform(-0.02, 0.02, (3000, 2))))
    distances = shapely.distance(sample_points[:, None], to_utm(np.array(sites)))
    distances_in_range = np.where(distances < radii, distances, 1e9)
    expected = (distances_in_range == distances_in_range.min(1, keepdims=True)) & (distances_in_range < 1e9)
    expected &= expected.cumsum(1) == 1
    assert (shapely.contains(partition, sample_points[:, None]) != expected).any(1).mean() < 0.005


def test_overlap_nearest_works_across_the_antimeridian(demo_service):
    rows = demo_service.get_estimates(
        build_collection(shapely.points([(179.995, 0), (-179.995, 0)])), radius_m=1000, overlap="nearest"
    )
    half_distance_km = GEOD.inv(179.995, 0, -179.995, 0)[2] / 2000
    segment_km2 = math.acos(half_distance_km) - half_distance_km * math.sqrt(1 - half_distance_km**2)
    assert [row["area_km2"] for row in rows] == approx([math.pi - segment_km2] * 2, rel=1e-3)


ZIGZAG = shapely.LineString([(170 * (index % 2), index / 100) for index in range(1000)])


@pytest.mark.parametrize(
    ("status_code", "expected_message", "request_arguments"),
    [
        (422, "radius_m", {"body": mapping(SITE)}),
        (400, "radius_m is -5", {"body": mapping(SITE), "radius_m": -5}),
        (400, "radius_m is NaN", {"body": mapping(SITE), "radius_m": "nan"}),
        (400, "feature 2", {"body": build_collection([SITE] * 2, [{"radius_m": 9}, {"radius_m": "2 km"}])}),
        (400, "radius_m", {"municipality": "001", "radius_m": 5}),
        (400, "longitude first", {"body": mapping(to_utm(SITE)), "radius_m": 5}),
        (422, "Polygon", {"body": mapping(SITE.buffer(0.01)), "overlap": "nearest"}),
        (413, "limit of 1000000", {"body": mapping(ZIGZAG), "radius_m": 10}),
        (413, "merges the areas", {"body": build_collection([SITE] * 31_000), "radius_m": 10, "by": "cell"}),
        (413, "for one feature", {"body": mapping(shapely.MultiPoint([(0, 0)] * 32_000)), "radius_m": 10}),
        (
            413,
            "for one feature",
            {"body": mapping(shapely.LineString([(0, 0), (70, 0)])), "radius_m": 300, "overlap": "nearest"},
        ),
        (413, "vertices", {"body": mapping(shapely.MultiPoint([(0, 89)] * 2000)), "radius_m": 300_000}),
        (413, "limit of 1000000", {"body": mapping(ZIGZAG), "radius_m": 1000, "overlap": "nearest"}),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_invalid_catchment_request_is_rejected(demo_service, status_code, expected_message, request_arguments):
    assert expected_message in demo_service.get_error_message(status_code, **request_arguments)


def test_thousands_of_overlapping_catchments_are_unioned(demo_service):
    points = shapely.points(np.random.default_rng(1).uniform(-0.01, 0.01, (2000, 2)) + np.array([-34.9, -7.98]))
    union = to_lon_lat(shapely.union_all(shapely.buffer(to_utm(points), 2000, quad_segs=16)))
    rows = demo_service.get_estimates(build_collection(points), radius_m=2000, by="district", clip="true")
    expected = sum_property(demo_service.get_estimates(mapping(union), by="district", clip="true"))
    assert sum_property(rows) == approx(expected, rel=5e-3)
    assert 0 < sum_property(rows) < 300_000
