"""The invariants, numbered as in docs/method.md."""

import http.server
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from shapely.affinity import rotate
from shapely.geometry import mapping, shape

from support import rasters
from support.bundles import write_bundle
from support.rasters import CITY_BBOX, RGB_PIXELS, TRANSFORM
from support.service import AGE_GROUPS, DEMO_DIRECTORY, approx_row, get_error_message, start_service
from support.shapes import build_collection, star_polygons, sum_nullable_property, sum_property, write_units

SCENE_BBOX = (-34.92, -8.045, -34.82, -7.945)


@given(star_polygons(SCENE_BBOX), st.floats(0, 180), st.booleans())
def test_1_parts_sum_to_the_whole(demo_service, polygon, angle, scale):
    x, y = polygon.centroid.coords[0]
    half_plane = rotate(shapely.box(x - 1, y, x + 1, y + 1), angle, origin=(x, y))
    whole, *parts = demo_service.get_estimates(
        build_collection([polygon, polygon & half_plane, polygon - half_plane]), scale=scale
    )
    for name in ("score", "population", "area_km2"):
        actual, expected = sum_nullable_property(parts, name), sum_nullable_property([whole], name)
        assert actual is None if expected is None else actual == approx(expected, rel=1e-5, abs=1e-7), name
    valid_km2 = [row["coverage"] * row["area_km2"] for row in parts]
    assert sum(valid_km2) == approx(whole["coverage"] * whole["area_km2"], abs=1e-5 * whole["area_km2"])


@given(star_polygons(CITY_BBOX))
@settings(max_examples=15)
def test_1_clipped_cells_sum_to_their_area(service_without_census, polygon):
    whole = service_without_census.get_single_estimate(mapping(polygon), model="mean")
    cells = service_without_census.get_estimates(mapping(polygon), model="mean", by="cell", clip=True)
    for name in ("population", "area_km2", *AGE_GROUPS):
        assert sum_nullable_property(cells, name) == approx(whole[name], rel=1e-6)


def test_1_polygon_inside_a_cell_is_weighted_by_area(service_without_census):
    cell = service_without_census.get_geojson(bbox=CITY_BBOX, by="cell")["features"][500]
    west, south, east, north = shape(cell["geometry"]).bounds
    triangle = shapely.Polygon([(west, south), ((west + east) / 2, south), (west, (south + north) / 2)])
    actual = service_without_census.get_single_estimate(mapping(triangle))["population"]
    assert actual == approx(cell["properties"]["population"] / 8, rel=1e-6)


age_counts = st.lists(st.integers(0, 50_000), min_size=3, max_size=3)


@given(
    cuts=st.lists(st.integers(1, 99), min_size=3, max_size=3, unique=True).map(sorted),
    ages=st.lists(age_counts, min_size=4, max_size=4),
    known_levels=st.lists(st.sampled_from(["none", "population", "ages"]), min_size=4, max_size=4),
    validated=st.booleans(),
    is_covered=st.booleans(),
)
@settings(max_examples=40)
def test_2_units_sum_to_their_totals(tmp_path_factory, scene_path, cuts, ages, known_levels, validated, is_covered):
    """The district has four rotated strips, some with their own totals, and may extend beyond the imagery."""
    directory = tmp_path_factory.mktemp("district")
    district_west, district_width = (-34.905, 0.05) if is_covered else (-34.94, 0.1)
    edges = [district_west + district_width * cut / 100 for cut in [0, *cuts, 100]]
    strips = [rotate(shapely.box(west, -8.02, east, -7.98), 10, origin=(-34.88, -8)) for west, east in pairwise(edges)]
    units = write_units(directory / "units.geojson", {f"m{index}": ("d", strip) for index, strip in enumerate(strips)})
    district = np.sum(ages, 0)
    lines = ["code,population," + ",".join(AGE_GROUPS), f"d,{district.sum()}," + ",".join(map(str, district))]
    for index, (unit_ages, known_level) in enumerate(zip(ages, known_levels, strict=True)):
        if known_level != "none":
            lines.append(
                f"m{index},{sum(unit_ages)}," + (",".join(map(str, unit_ages)) if known_level == "ages" else ",,")
            )
    (directory / "totals.csv").write_text("\n".join(lines))
    model = write_bundle(directory, validated=SCENE_BBOX if validated else (0, 0, 1, 1))
    flags = ["--model", model, "--imagery", f"day={scene_path}"]
    flags += ["--municipalities", units, "--totals", directory / "totals.csv"]
    with start_service(*flags) as service:
        rows = service.get_estimates(district="d", by="municipality")
        union_row = service.get_single_estimate(mapping(shapely.union_all(strips, grid_size=1e-10)))
        district_row = service.get_single_estimate(district="d")
    located_population = district.sum() - district_row["population_unlocated"]
    located_in_rows = sum((row["population"] or 0) - (row["population_unlocated"] or 0) for row in rows)
    assert [union_row["population"], located_in_rows] == approx([located_population] * 2, rel=1e-5, abs=0.05)
    whole_rows = [district_row]
    if is_covered:
        whole_rows += [union_row, {age_group: sum_property(rows, age_group) for age_group in AGE_GROUPS}]
    for whole in whole_rows:
        assert [whole[age_group] for age_group in AGE_GROUPS] == approx(district, rel=1e-5, abs=0.05)
    for row, unit_ages, known_level in zip(rows, ages, known_levels, strict=True):
        if row["population"] is None:
            assert (row["coverage"], known_level) == (0, "none")
            continue
        assert sum(row[age_group] for age_group in AGE_GROUPS) == approx(row["population"])
        if known_level != "none":
            assert row["population"] == approx(sum(unit_ages), abs=1e-6)
        if known_level == "ages":
            assert [row[age_group] for age_group in AGE_GROUPS] == approx(unit_ages, abs=1e-6)
            assert row["age_basis"] == "census"


def write_half_nodata_scene(tmp_path):
    pixels = RGB_PIXELS.copy()
    pixels[..., 175:] = 0
    return rasters.write_geotiff(tmp_path / "half.tif", pixels, nodata=0)


def test_3_nodata_lowers_coverage_instead_of_density(service_without_census, tmp_path):
    image = write_half_nodata_scene(tmp_path)
    west = (-34.89, -8.02, -34.872, -7.98)
    east = (-34.868, -8.02, -34.85, -7.98)
    partial_row = service_without_census.get_single_estimate(image, bbox=CITY_BBOX)
    assert partial_row["coverage"] == approx(0.48, abs=0.03) and partial_row["population_high"] is None
    expected = service_without_census.get_single_estimate(image, bbox=west)["density_km2"]
    assert partial_row["density_km2"] == approx(expected, rel=0.1)
    for nodata_row in (
        service_without_census.get_single_estimate(image, bbox=east),
        service_without_census.get_single_estimate(bbox="10,10,11,11"),
    ):
        assert nodata_row["coverage"] == 0 and nodata_row["area_km2"] > 0
        assert {nodata_row[name] for name in ("score", "population", "density_km2", *AGE_GROUPS)} == {None}


def test_3_large_nodata_part_of_a_unit_has_no_counts(tmp_path):
    units = write_units(tmp_path / "units.geojson", {"a": (None, shapely.box(*CITY_BBOX))})
    (tmp_path / "totals.csv").write_text("code,population\na,100000\n")
    flags = ["--imagery", f"day={write_half_nodata_scene(tmp_path)}"]
    flags += ["--municipalities", units, "--totals", tmp_path / "totals.csv"]
    with start_service(*flags) as service:
        unit = service.get_single_estimate(municipality="a")
        nodata_row = service.get_single_estimate(bbox="-34.86,-8.01,-34.855,-8.0")
        covered_row = service.get_single_estimate(bbox=CITY_BBOX)
    assert (unit["population"], unit["coverage"]) == (approx(100_000), approx(0.48, abs=0.03))
    assert (nodata_row["coverage"], nodata_row["score"], nodata_row["basis"]) == (0, None, None)
    assert covered_row["population"] == approx(min(unit["score"], 100_000))
    assert unit["population_unlocated"] == approx(100_000 - covered_row["population"], abs=0.01)
    assert nodata_row["population"] is None


def test_3_partly_covered_area_counts_only_the_covered_part(service_without_census):
    overhanging_row = service_without_census.get_single_estimate(bbox="-34.95,-8.02,-34.89,-7.98")
    covered_row = service_without_census.get_single_estimate(bbox="-34.917,-8.02,-34.89,-7.98")
    assert overhanging_row["population"] == approx(covered_row["population"], rel=1e-6)
    assert overhanging_row["coverage"] == approx(0.44, abs=0.01)


@pytest.fixture(scope="module")
def uncached_service():
    with start_service("--cache-size", "0", "--threads", "3") as service:
        yield service


@given(st.lists(star_polygons(SCENE_BBOX), min_size=2, max_size=5), st.randoms(use_true_random=False))
@settings(max_examples=15)
def test_4_estimates_are_independent_of_order_cache_or_winding(demo_service, uncached_service, polygons, rng):
    individual_rows = [demo_service.get_single_estimate(mapping(polygon)) for polygon in polygons]
    order = rng.sample(range(len(polygons)), len(polygons))
    actual = uncached_service.get_estimates(build_collection([polygons[index] for index in order]))
    assert actual == [individual_rows[index] for index in order]
    reversed_rows = demo_service.get_estimates(build_collection([polygon.reverse() for polygon in polygons]))
    for row, reversed_row in zip(individual_rows, reversed_rows, strict=True):
        assert reversed_row == approx_row(row, 1e-7)


def test_4_concurrent_requests_compute_each_block_once(scene_path, mean_model, service_without_census):
    flags = ["--model", mean_model, "--imagery", f"day={scene_path}"]
    with start_service(*flags, env={"RUST_LOG": "info,skycensus=debug"}) as service:
        with ThreadPoolExecutor(8) as executor:
            rows = list(executor.map(lambda _: service.get_single_estimate(bbox=SCENE_BBOX), range(16)))
        blocks = re.findall(r"block(\{.*?\}): running a window", service.log)
    assert len(blocks) == len(set(blocks)) >= 9
    assert rows == [service_without_census.get_single_estimate(bbox=SCENE_BBOX, model="mean")] * 16


def test_4_cells_are_independent_of_block_seams(service_without_census, tmp_path):
    """Translates the image by a multiple of 16 pixels, so that a block seam crosses it, and compares the cells."""
    cells = service_without_census.get_geojson(bbox=(-34.88, -8.0, -34.879, -7.999), by="cell")["features"]
    west, south, east, north = shape(cells[0]["geometry"]).bounds
    *_, row, column = map(int, cells[0]["id"].split("_"))
    cell_width, cell_height = east - west, north - south
    cells_per_block = service_without_census.http.get("/v1/models").json()["models"][0]["grid"]["block_pixels"] // 4

    def get_cell_populations(first_column):
        corner = (west + (first_column - column) * cell_width, north + (row - 20) * cell_height)
        transform = Affine(cell_width / 4, 0, corner[0], 0, -cell_height / 4, corner[1])
        image = rasters.write_geotiff(tmp_path / "moved.tif", RGB_PIXELS[:, 80:320, 40:280], transform, "EPSG:4326")
        return [
            cell["population"]
            for cell in sort_cells_by_pixel(service_without_census.get_geojson(image, by="cell"), transform)
        ]

    assert get_cell_populations(cells_per_block - 28) == approx(get_cell_populations(20), rel=2e-3, abs=0.02)


def sort_cells_by_pixel(geojson, transform):
    """Returns the properties of the cells inside a 240-pixel image, ordered by pixel position."""
    features_by_pixel = {
        tuple(round(coordinate) for coordinate in ~transform @ shape(feature["geometry"]).centroid.coords[0]): feature
        for feature in geojson["features"]
    }
    return [features_by_pixel[x, y]["properties"] for x in range(2, 240, 4) for y in range(2, 240, 4)]


@pytest.mark.parametrize(("column", "row", "size"), [(60, 100, 200), (21, 133, 160), (150, 30, 190)])
def test_5_crop_matches_the_scene_in_every_cell_beyond_the_halo(service_without_census, tmp_path, column, row, size):
    transform = TRANSFORM @ Affine.translation(column, row)
    crop = rasters.write_geotiff(
        tmp_path / "crop.tif", RGB_PIXELS[:, row : row + size, column : column + size], transform
    )
    grid = service_without_census.http.get("/v1/models").json()["models"][0]["grid"]
    footprint = shapely.box(*transform @ (0, size), *transform @ (size, 0))
    to_lon_lat = pyproj.Transformer.from_crs(rasters.CRS, 4326, always_xy=True).transform
    interior = shapely.transform(
        footprint.buffer(-grid["halo_pixels"] * grid["pixel_m"]), to_lon_lat, interleaved=False
    )

    def get_interior_scores(*upload):
        cells = service_without_census.get_geojson(*upload, bbox=interior.bounds, by="cell")["features"]
        return {cell["id"]: cell["properties"]["score"] for cell in cells if interior.contains(shape(cell["geometry"]))}

    expected = get_interior_scores()
    assert len(expected) > 100
    actual = get_interior_scores(crop)
    assert actual == approx(expected, rel=1e-4, abs=1e-4)
    assert sum(actual.values()) == approx(sum(expected.values()), rel=1e-5)


def test_5_crop_smaller_than_the_halo_has_bounded_error(service_without_census, tmp_path):
    """Every cell of a 2 km crop is within the halo, where invariant 5 does not apply. This bounds the padding error."""
    features = []
    for x, y in product(range(20, 230, 70), range(130, 340, 70)):
        pixels, corner = RGB_PIXELS[:, y : y + 70, x : x + 70], TRANSFORM @ Affine.translation(x, y)
        crop = rasters.write_geotiff(tmp_path / "crop.tif", pixels, corner)
        features += service_without_census.get_geojson(crop)["features"]
    rows = [feature["properties"] for feature in features]
    assert all((row["coverage"], row["area_km2"]) == (1, approx((70 * 0.0285) ** 2, rel=2e-3)) for row in rows)
    scene_rows = service_without_census.get_estimates({"type": "FeatureCollection", "features": features})
    assert [row["population"] for row in rows] == approx([row["population"] for row in scene_rows], rel=0.2)
    assert sum_property(rows) == approx(sum_property(scene_rows), rel=0.1)


def test_5_nodata_border_is_padded_like_an_image_edge(service_without_census, tmp_path):
    masked_pixels = np.zeros_like(RGB_PIXELS)
    masked_pixels[:, 170:240, 110:180] = RGB_PIXELS[:, 170:240, 110:180]
    crop = rasters.write_geotiff(
        tmp_path / "crop.tif", RGB_PIXELS[:, 170:240, 110:180], TRANSFORM @ Affine.translation(110, 170)
    )
    inner_bbox = (-34.886, -8.009, -34.872, -7.996)
    masked_row = service_without_census.get_single_estimate(
        rasters.write_geotiff(tmp_path / "masked.tif", masked_pixels, nodata=0), bbox=inner_bbox
    )
    assert masked_row == approx_row(service_without_census.get_single_estimate(crop, bbox=inner_bbox), 1e-3)


@pytest.mark.parametrize("location", [(20, 60), (-70, -60), (15, 78), (179.97, -17)])
def test_6_population_is_independent_of_latitude(service_without_census, tmp_path, location):
    equator_row = service_without_census.get_single_estimate(
        rasters.write_geotiff(tmp_path / "a.tif", **rasters.georeference_at(20, 0.05))
    )
    relocated_row = service_without_census.get_single_estimate(
        rasters.write_geotiff(tmp_path / "b.tif", **rasters.georeference_at(*location))
    )
    assert relocated_row["population"] == approx(equator_row["population"], rel=0.1)
    assert (relocated_row["area_km2"], relocated_row["coverage"]) == (approx(equator_row["area_km2"], rel=0.01), 1)


def test_6_missing_band_or_coarse_resolution_is_rejected(service_without_census, tmp_path):
    two_band_path = rasters.write_geotiff(
        tmp_path / "two.tif", RGB_PIXELS[:2], edit=rasters.set_attributes(descriptions=("red", "green"))
    )
    coarse_path = rasters.write_geotiff(tmp_path / "coarse.tif", **rasters.georeference_at(20, 10, pixel_m=250))
    assert 'no band "blue"' in service_without_census.get_error_message(422, two_band_path)
    assert "250 m" in service_without_census.get_error_message(422, coarse_path)
    assert "two.tif" in get_error_message("serve", "--port", 0, "--imagery", f"day={two_band_path}")
    assert "too coarse" in get_error_message("serve", "--port", 0, "--imagery", f"day={coarse_path}")


def test_7_ages_outside_the_validated_region_are_null_without_totals(service_without_census):
    geojson = service_without_census.get_geojson(bbox=CITY_BBOX)
    row = geojson["features"][0]["properties"]
    assert row["population"] > 0
    assert {row[name] for name in (*AGE_GROUPS, "share_65_plus", "age_basis", "jobs")} == {None}
    assert any("Ages are null" in note and "validated" in note for note in geojson["notes"])


def test_7_ages_outside_the_validated_region_come_from_totals(demo_service):
    city_row = demo_service.get_single_estimate(bbox="-34.86,-8.0,-34.85,-7.99")
    assert (city_row["age_basis"], city_row["share_65_plus"]) == ("district", approx(30_185 / 377_779))
    assert demo_service.get_single_estimate(bbox="-34.86,-8.0,-34.85,-7.99", scale=False)["age_basis"] is None

    actual = demo_service.get_single_estimate(bbox="-34.9,-8.04,-34.86,-8.0")["age_basis"]
    assert actual is None, "much of this box is in Recife"


def test_7_ages_inside_the_validated_region_come_from_the_model(service_without_census, tmp_path):
    kanto_row = service_without_census.get_single_estimate(
        rasters.write_geotiff(tmp_path / "kanto.tif", **rasters.georeference_at(139.7, 35.9))
    )
    assert kanto_row["age_basis"] == "model"
    assert sum(kanto_row[age_group] for age_group in AGE_GROUPS) == approx(kanto_row["population"])


def test_8_urls_or_paths_in_a_request_are_never_opened(demo_service, mean_model):
    requested_paths = []

    class RecordingHandler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), RecordingHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/scene.tif"
        for source in (url, str(DEMO_DIRECTORY / "landsat7.tif")):
            assert "unknown field" in demo_service.get_error_message(400, bbox=CITY_BBOX, imagery=source)
            assert "unknown field" in demo_service.get_error_message(400, {"bbox": CITY_BBOX, "url": source})
            assert "not a GeoTIFF" in demo_service.get_error_message(422, source.encode())
            linked_crs_body = mapping(shapely.box(*CITY_BBOX)) | {
                "crs": {"type": "link", "properties": {"href": source}}
            }
            message = demo_service.get_error_message(422, json.dumps(linked_crs_body).encode(), "application/geo+json")
            assert "EPSG" in message
        assert "rgb-30m" in demo_service.get_error_message(404, bbox=CITY_BBOX, model=str(mean_model))
        server.shutdown()
    assert requested_paths == []
