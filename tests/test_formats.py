"""CSV and GeoTIFF output, sorting, paging, simplification and conditional requests."""

import csv
import io
import json
import os
import pty
import subprocess

import numpy as np
import pytest
import rasterio
import shapely
from pytest import approx
from shapely.geometry import mapping, shape

from support import gis
from support.census import build_census_flags
from support.rasters import CITY_BBOX
from support.service import AGE_GROUPS, BINARY, build_environment, get_error_message, run_cli, start_service
from support.shapes import build_collection, sum_nullable_property, sum_property

BBOX_TEXT = ",".join(map(str, CITY_BBOX))
FORMULA_NAMES = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\uff1d1"]
SPECIAL_CHARACTER_NAMES = ['a "b", c', "two\nlines", "<img src=x onerror=alert(1)>", "東京都", "001"]


@pytest.fixture(scope="module")
def global_service(tmp_path_factory):
    with start_service(*gis.build_global_flags(tmp_path_factory.mktemp("world"))) as service:
        yield service


def parse_csv(response):
    assert (response.status_code, response.headers["content-type"]) == (200, "text/csv; charset=utf-8"), response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def parse_geotiff(response):
    assert response.status_code == 200, response.text
    with rasterio.open(io.BytesIO(response.content)) as dataset:
        return (
            dict(zip(dataset.descriptions, dataset.read(masked=True).astype("f8"), strict=True)),
            dataset.profile,
            dataset.tags(),
        )


def test_csv_read_by_gdal_matches_geojson(demo_service, tmp_path):
    geojson = demo_service.get_geojson(by="municipality")
    (tmp_path / "a.csv").write_bytes(demo_service.send_request(by="municipality", f="csv", geometry=True).content)
    options = ["-oo", "AUTODETECT_TYPE=YES", "-oo", "QUOTED_FIELDS_AS_STRING=YES"]
    actual = gis.read_features(tmp_path / "a.csv", *options)
    for expected, csv_feature in zip(geojson["features"], actual, strict=True):
        non_null = {name: value for name, value in expected["properties"].items() if value is not None}
        assert {name: csv_feature["properties"][name] for name in non_null} == approx(non_null)
        assert shape(csv_feature["geometry"]).equals_exact(shape(expected["geometry"]), 1e-9)
    first_row = actual[0]["properties"]
    assert (first_row["model"], first_row["model_version"]) == (geojson["model"]["name"], geojson["model"]["version"])
    assert (first_row["census_year"], first_row["credits"]) == ("2010", "; ".join(geojson["credits"]))
    assert all("landsat7.tif" in feature["properties"]["imagery"] for feature in actual)


def test_csv_cells_match_geojson_cells(demo_service):
    features = demo_service.get_geojson(bbox=CITY_BBOX, by="cell")["features"]
    rows = parse_csv(demo_service.send_request(bbox=CITY_BBOX, by="cell", f="csv"))
    assert [row["id"] for row in rows] == [feature["id"] for feature in features]
    assert [float(row["population"]) for row in rows] == [feature["properties"]["population"] for feature in features]
    centres = [shape(feature["geometry"]).centroid.coords[0] for feature in features]
    assert np.allclose([(float(row["longitude"]), float(row["latitude"])) for row in rows], centres, 0, 1e-7)


def test_csv_escapes_spreadsheet_formulas(scene_path, mean_model, tmp_path):
    names = FORMULA_NAMES + SPECIAL_CHARACTER_NAMES
    strips = [shapely.box(-34.89 + index / 500, -8.02, -34.888 + index / 500, -8) for index in range(len(names))]
    properties = [{"code": f"={index}", "name": name} for index, name in enumerate(names)]
    (tmp_path / "a.geojson").write_text(json.dumps(build_collection(strips, properties)))
    flags = ["--imagery", f"day={scene_path}", "--model", mean_model, "--municipalities", tmp_path / "a.geojson"]
    with start_service(*flags) as service:
        units = parse_csv(service.send_request(by="municipality", f="csv"))
        geojson_rows = service.get_estimates(by="municipality")
        properties = [{"=cmd": name, "id": -1, "model": [1, "=2"]} for name in names]
        posted_rows = parse_csv(service.send_request(build_collection(strips, properties), f="csv"))
    assert [row["name"] for row in geojson_rows] == [name.strip() for name in names]
    assert [row["name"] for row in units] == ["'" + name.strip() for name in FORMULA_NAMES] + SPECIAL_CHARACTER_NAMES
    assert units[0]["id"] == units[0]["code"] == "'=0"
    assert [row["'=cmd"] for row in posted_rows] == ["'" + name for name in FORMULA_NAMES] + SPECIAL_CHARACTER_NAMES
    expected = ["2", "-1", '[1,"=2"]', "mean"]
    assert [posted_rows[1][name] for name in ("id", "input_id", "input_model", "model")] == expected


@pytest.mark.parametrize(
    "parameters",
    [
        {"district": "01", "clip": False},
        {"bbox": CITY_BBOX, "clip": True},
        {"bbox": "-34.85,-8,-34.8,-7.9", "clip": False},
    ],
)
def test_geotiff_bands_sum_to_the_cells(demo_service, parameters):
    geojson = demo_service.get_geojson(**parameters, by="cell")
    cells = [feature["properties"] for feature in geojson["features"]]
    bands, profile, tags = parse_geotiff(demo_service.send_request(**parameters, f="geotiff"))
    assert next(iter(bands)) == "population" and profile["crs"] == "EPSG:4326" and np.isnan(profile["nodata"])
    for name in ("population", "score", "area_km2"):
        assert bands[name].sum() == approx(sum_nullable_property(cells, name), rel=1e-6)
    cells_with_ages = [cell for cell in cells if cell["age_basis"] is not None]
    for name in AGE_GROUPS:
        assert bands[name].sum() == approx(sum_property(cells_with_ages, name), rel=1e-6)
    assert bands["jobs"].count() == 0 and bands["coverage"].max() == approx(1)
    assert bands["share_65_plus"].mean() == approx(30_185 / 377_779, rel=1e-5)
    assert (tags["model"], tags["census_year"], tags["credits"]) == ("rgb-30m", "2010", "; ".join(geojson["credits"]))


@pytest.mark.parametrize("parameters", [{"municipality": "012"}, {"district": "01"}, {"bbox": BBOX_TEXT}])
def test_geotiff_sums_to_the_requested_area_by_default(demo_service, parameters):
    expected = demo_service.get_single_estimate(**parameters)
    bands, _, _ = parse_geotiff(demo_service.send_request(**parameters, f="geotiff"))
    for name in ("population", "area_km2"):
        assert bands[name].sum() == approx(expected[name], rel=1e-5)


def test_optional_properties_appear_in_every_format(scene_path, mean_model, tmp_path):
    totals = "code,year,population,households\n01,2010,1000,300\n01,2020,1500,600\n02,2010,9,3\n02,2020,9,3\n"
    flags = build_census_flags(tmp_path, totals, config='extra_columns.households = "population"\n')
    with start_service("--imagery", f"day@2020={scene_path}", "--model", mean_model, *flags) as service:
        parameters = {"district": "01", "compare": 2010, "clip": True}
        rows = parse_csv(service.send_request(**parameters, by="municipality", f="csv"))
        bands, _, tags = parse_geotiff(service.send_request(**parameters, f="geotiff"))
        (tmp_path / "0-0-0.mvt").write_bytes(service.http.get("/tiles/0/0/0.mvt?compare=2010").content)
        fields = gis.read_field_types(f"OAPIF:{service.url}/?compare=2010", "districts")
    tile_properties = gis.read_features(tmp_path / "0-0-0.mvt", "districts")[0]["properties"]
    for name, expected_value in {"population_change": 500, "households": 600}.items():
        actual = [sum(float(row[name]) for row in rows), bands[name].sum(), tile_properties[name]]
        assert actual == approx([expected_value] * 3, rel=1e-5)
        assert fields[name] == "Real"
    assert fields["change_detectable"] == "Integer" and tags["compared"] == rows[0]["compared"]
    assert (tags["year"], tags["compared"][:4]) == ("2020", "2010")


def test_geotiff_pixels_are_area_weighted_cell_sums(service_without_census):
    # The box spans several block rows, each with its own longitude step.
    parameters = {"bbox": "-34.9,-8.03,-34.84,-7.96", "model": "mean", "clip": False}
    features = service_without_census.get_geojson(**parameters, by="cell")["features"]
    bands, profile, _ = parse_geotiff(
        service_without_census.send_request(**parameters, f="geotiff", properties="age_0_14")
    )
    cells = np.array([shape(feature["geometry"]) for feature in features])
    counts, tree = np.array([feature["properties"]["age_0_14"] for feature in features]), shapely.STRtree(cells)
    (band,), transform = bands.values(), profile["transform"]
    for row, column in np.random.default_rng(0).integers(1, np.array(band.shape) - 1, (200, 2)):
        pixel = shapely.box(*transform @ (column, row + 1), *transform @ (column + 1, row))
        candidate_indices = tree.query(pixel)
        shares = shapely.area(shapely.intersection(cells[candidate_indices], pixel)) / shapely.area(
            cells[candidate_indices]
        )
        assert band.filled(0)[row, column] == approx(shares @ counts[candidate_indices], rel=1e-5, abs=1e-6)


def test_geotiff_across_the_antimeridian_is_narrow(global_service):
    bands, profile, _ = parse_geotiff(
        global_service.send_request(bbox="179.99,60,-179.99,60.01", f="geotiff", clip=True)
    )
    assert profile["width"] < 20
    expected = global_service.get_single_estimate(bbox="179.99,60,-179.99,60.01")["population"]
    assert bands["population"].sum() == approx(expected, rel=1e-6)


def test_geotiff_of_distant_areas_is_sparse(global_service):
    distant_areas = build_collection([shapely.box(x, x, x + 0.001, x + 0.001) for x in (0, 2)])
    response = global_service.send_request(distant_areas, f="geotiff", clip=True, properties="population")
    assert len(response.content) < 20_000
    expected = sum_property(global_service.get_estimates(distant_areas))
    assert parse_geotiff(response)[0]["population"].sum() == approx(expected, rel=1e-5)


def test_geotiff_over_the_pixel_limit_is_rejected(global_service):
    distant_areas = build_collection([shapely.box(x, x, x + 0.001, x + 0.001) for x in (0, 60)])
    assert "pixels" in global_service.get_error_message(413, distant_areas, f="geotiff")


@pytest.mark.parametrize(
    ("accept", "expected_type"),
    [
        ("text/csv", "text/csv"),
        ("image/tiff; application=geotiff", "image/tiff"),
        ("application/json, text/csv;q=0.9", "application/geo+json"),
        ("*/*;q=0.1, text/*", "text/csv"),
        ("text/csv;q=0", "application/geo+json"),
        ("text/html,application/xml;q=0.9,image/webp,*/*;q=0.8", "application/geo+json"),
    ],
)
def test_accept_header_selects_the_format_unless_f_is_given(demo_service, accept, expected_type):
    def get_headers(query):
        return demo_service.http.get(f"/v1/estimates?municipality=012{query}", headers={"Accept": accept}).headers

    assert get_headers("")["content-type"].split(";")[0] == expected_type
    assert get_headers("&f=csv")["content-disposition"] == "attachment; filename=estimates.csv"


def test_output_extension_selects_the_format(demo_service, tmp_path):
    for name, format_name in (("a.CSV", "csv"), ("a.tif", "geotiff")):
        assert run_cli("estimate", "--bbox", BBOX_TEXT, "-o", tmp_path / name).returncode == 0
        assert (tmp_path / name).read_bytes() == demo_service.send_request(bbox=BBOX_TEXT, f=format_name).content
    assert "Description = age_65_plus" in gis.run_command("gdalinfo", tmp_path / "a.tif")


def test_cli_writes_csv_to_stdout():
    flags = ["--by", "municipality", "--sortby", "-area_km2", "--limit", 1, "--format", "csv"]
    csv_text = run_cli("estimate", *flags).stdout
    assert "Zona rural" in csv_text and len(csv_text.splitlines()) == 2


def test_cli_rejects_an_unknown_or_conflicting_extension(tmp_path):
    assert ".geojson, .csv or .tif" in get_error_message("estimate", "--bbox", BBOX_TEXT, "-o", tmp_path / "a.xlsx")
    message = get_error_message("estimate", "--bbox", BBOX_TEXT, "--format", "csv", "-o", tmp_path / "a.tif")
    assert "different formats" in message


def test_progress_bar_is_shown_only_on_a_terminal(tmp_path):
    arguments = ["estimate", "--bbox", BBOX_TEXT, "-o", tmp_path / "a.csv"]
    parent_fd, child_fd = pty.openpty()
    subprocess.run([BINARY, *arguments], env=build_environment({"TERM": "xterm"}), stderr=child_fd, check=True)
    os.set_blocking(parent_fd, False)
    with open(parent_fd, "rb", buffering=0) as terminal, open(child_fd, "rb"):
        assert b" blocks, " in terminal.readall()
    assert " blocks, " not in run_cli(*arguments).stderr


def test_sorted_page_is_a_slice_of_the_sorted_rows(demo_service):
    sorted_rows = sorted(demo_service.get_estimates(by="municipality"), key=lambda row: -row["density_km2"])
    geojson = demo_service.get_geojson(
        by="municipality", sortby="-density_km2", limit=3, offset=2, properties="name,density_km2"
    )
    expected = [{"name": row["name"], "density_km2": row["density_km2"]} for row in sorted_rows[2:5]]
    assert [feature["properties"] for feature in geojson["features"]] == expected
    assert (geojson["numberMatched"], geojson["numberReturned"]) == (32, 3)


def test_sortby_accepts_several_posted_properties(demo_service):
    properties = [{"a": 2, "b": "x"}, {"b": "y"}, {"a": 1, "b": "z"}, {"a": 2, "b": "w"}]
    body = build_collection([shapely.box(*CITY_BBOX)] * 4, properties)
    for sort_keys, expected_order in (("a,-b", "zxwy"), ("+a,b", "zwxy"), ("-a", "xwzy")):
        assert "".join(row["b"] for row in demo_service.get_estimates(body, sortby=sort_keys)) == expected_order


def test_simplify_does_not_change_estimates(demo_service):
    original = demo_service.get_geojson(by="municipality")["features"]
    for tolerance_m in (30, 5000):
        simplified = demo_service.get_geojson(by="municipality", simplify=tolerance_m)["features"]
        assert [feature["properties"] for feature in simplified] == [feature["properties"] for feature in original]
        original_geometries, simplified_geometries = (
            [shape(feature["geometry"]) for feature in features] for features in (original, simplified)
        )
        assert all(shapely.is_valid(simplified_geometries)) and min(shapely.area(simplified_geometries)) > 0
        assert max(shapely.hausdorff_distance(original_geometries, simplified_geometries)) < tolerance_m / 110_000
        original_vertex_count = sum(shapely.get_num_coordinates(original_geometries))
        assert sum(shapely.get_num_coordinates(simplified_geometries)) < original_vertex_count / 2


def test_geometry_false_returns_bounding_boxes(demo_service):
    original = demo_service.get_geojson(by="municipality")["features"]
    for bbox_feature, feature in zip(
        demo_service.get_geojson(by="municipality", geometry=False)["features"], original, strict=True
    ):
        assert bbox_feature["geometry"] is None
        assert bbox_feature["bbox"] == approx(shape(feature["geometry"]).bounds, abs=1e-7)


@pytest.mark.parametrize("by", ["municipality", "district"])
def test_fraction_inside_matches_the_intersection_area(demo_service, by):
    box = shapely.box(*CITY_BBOX)
    for parameters in ({"bbox": CITY_BBOX}, {"body": mapping(box.centroid.buffer(0.02, 40))}):
        query_geometry = shape(parameters.get("body", box))
        for feature in demo_service.get_geojson(**parameters, by=by)["features"]:
            unit = shape(feature["geometry"])
            expected = unit.intersection(query_geometry).area / unit.area
            assert feature["properties"]["fraction_inside"] == approx(expected, 1e-3)


@pytest.mark.parametrize(
    ("expected_message", "parameters"),
    [
        ('"populaton"', {"sortby": "-populaton"}),
        ("density_km2", {"properties": "density"}),
        ("limit is 0", {"limit": 0}),
        ("offset", {"offset": -1}),
        ("simplify is NaN", {"simplify": "nan"}),
        ("cells", {"f": "geotiff", "by": "municipality"}),
        ("band", {"f": "geotiff", "properties": "population_low"}),
    ],
)
def test_invalid_output_option_is_rejected(demo_service, expected_message, parameters):
    assert expected_message in demo_service.get_error_message(400, municipality="012", **parameters)


@pytest.mark.parametrize(
    "path",
    [f"/v1/estimates?bbox={BBOX_TEXT}", "/collections/districts/items?limit=1", "/tiles/0/0/0.mvt?layers=districts"],
)
def test_matching_etag_returns_304(demo_service, path):
    response = demo_service.http.get(path)
    conditional_headers = {"If-None-Match": f'"other", {response.headers["etag"]}'}
    revalidation = demo_service.http.get(path, headers=conditional_headers)
    assert (response.status_code, revalidation.status_code, revalidation.content) == (200, 304, b"")
    assert all(revalidation.headers[name] == response.headers[name] for name in ("etag", "cache-control"))
    assert response.headers["cache-control"].startswith("private")
    assert "accept" in response.headers.get_list("vary", True)
    assert demo_service.http.get(path + "&scale=false", headers=conditional_headers).status_code == 200
    assert demo_service.http.get(path, headers=conditional_headers | {"Accept": "text/csv"}).status_code == 200


def test_etag_of_another_process_does_not_match(demo_service, service_without_census):
    conditional_headers = {"If-None-Match": demo_service.http.get(f"/v1/estimates?bbox={BBOX_TEXT}").headers["etag"]}
    actual = service_without_census.http.get(f"/v1/estimates?bbox={BBOX_TEXT}", headers=conditional_headers).status_code
    assert actual == 200


def test_error_response_has_no_etag(demo_service):
    assert "etag" not in demo_service.send_request(municipality="x").headers
