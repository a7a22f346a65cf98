"""Request forms, error responses and the OpenAPI contract."""

import http.client
import json
import random
import re
from urllib.parse import urljoin, urlsplit

import jsonschema
import numpy as np
import pytest
import shapely
import yaml
from pytest import approx
from shapely.geometry import mapping, shape

from support import rasters
from support.rasters import CITY_BBOX
from support.service import DEMO_DIRECTORY, ROOT, approx_row, get_problem_detail, run_cli, start_service
from support.shapes import build_collection, sum_property

BOX = shapely.box(*CITY_BBOX)


def test_equivalent_area_selectors_give_the_same_estimate(demo_service):
    expected, feature = demo_service.get_single_estimate(bbox=CITY_BBOX), build_collection([BOX])["features"][0]
    bbox_3d = [*CITY_BBOX[:2], 0, *CITY_BBOX[2:], 100]
    for body in ({"bbox": CITY_BBOX}, {"bbox": bbox_3d}, mapping(BOX), feature, build_collection([BOX])):
        assert demo_service.get_single_estimate(body) == approx_row(expected)
    actual = demo_service.get_single_estimate(json.dumps(feature).encode(), "application/x-www-form-urlencoded")
    assert actual == approx_row(expected)


def get_bounds(service, **parameters):
    return shape(service.get_geojson(**parameters)["features"][0]["geometry"]).bounds


def test_xyz_tile_has_its_standard_bounds(demo_service):

    assert get_bounds(demo_service, tile="2/1/1") == approx((-90, 0, 0, 66.51326044))


def test_mesh_code_has_its_standard_bounds(demo_service):
    assert get_bounds(demo_service, mesh="53393599") == approx((139.7375, 35.65833333, 139.75, 35.66666667))


def test_posted_features_are_echoed_in_order(demo_service):
    properties = [{"name": "<b>A</b>", "population": 5, "input_population": 6, "nested": {"a": [1]}}, {"code": 7}]
    body = build_collection([BOX, BOX.centroid.buffer(0.002)], properties)
    body["features"].append({"type": "Feature", "properties": None, "geometry": None})
    body["features"][0]["id"], body["features"][1]["id"] = "first", 2
    features = demo_service.get_geojson(body)["features"]
    assert [feature.get("id") for feature in features] == ["first", 2, None]
    expected = json.loads(json.dumps([feature["geometry"] for feature in body["features"]]))
    assert [feature["geometry"] for feature in features] == expected
    expected_properties = {"name": "<b>A</b>", "input_input_population": 5, "input_population": 6, "nested": {"a": [1]}}
    expected = approx_row(demo_service.get_single_estimate(bbox=CITY_BBOX)) | expected_properties
    assert features[0]["properties"] == expected
    assert (features[1]["properties"]["code"], features[2]["properties"]["population"]) == (7, None)


def test_empty_feature_collection_returns_no_features(demo_service):
    assert demo_service.get_estimates(build_collection([])) == []


def test_intersected_units_are_clipped_only_on_request(demo_service):
    bbox = (-34.87, -8.0, -34.85, -7.985)
    unclipped = demo_service.get_geojson(bbox=bbox, by="municipality")
    clipped = demo_service.get_geojson(bbox=bbox, by="municipality", clip=True)
    all_features = demo_service.get_geojson(by="municipality")["features"]
    fractions = [feature["properties"].pop("fraction_inside") for feature in unclipped["features"]]
    assert fractions == [feature["properties"]["fraction_inside"] for feature in clipped["features"]]
    expected = [feature for feature in all_features if shape(feature["geometry"]).intersects(shapely.box(*bbox))]
    assert unclipped["features"] == expected
    assert all(shapely.box(*bbox).buffer(1e-7).contains(shape(feature["geometry"])) for feature in clipped["features"])
    population = demo_service.get_single_estimate(bbox=bbox)["population"]
    assert sum_property(feature["properties"] for feature in clipped["features"]) == approx(population, rel=1e-4)
    actual = demo_service.get_single_estimate(bbox=bbox, by="district", clip=True)["population"]
    assert actual == approx(population, rel=1e-4)
    district = demo_service.get_single_estimate(bbox=bbox, by="district")
    assert 0 < district.pop("fraction_inside") < 1
    assert district == demo_service.get_single_estimate(district="01")
    assert district == demo_service.get_single_estimate(municipality="012", by="district")
    assert (district["name"], district["population"], district["age_basis"]) == ("Olinda", approx(377_779), "census")


def test_unit_geometry_does_not_select_adjacent_units(demo_service):
    (unit,) = demo_service.get_geojson(municipality="012")["features"]
    expected = unit["properties"] | {"fraction_inside": 1}
    assert demo_service.get_single_estimate(unit["geometry"], by="municipality") == expected
    actual = sum_property(demo_service.get_estimates(municipality="012", by="cell", clip=True))
    assert actual == approx(unit["properties"]["population"], rel=1e-5)


def test_ring_with_random_vertex_order_is_rejected(demo_service):
    rng = random.Random(1)
    ring = [[rng.random(), rng.random()] for _ in range(3000)]
    message = demo_service.get_error_message(413, {"type": "Polygon", "coordinates": [[*ring, ring[0]]]})
    assert "points are in order" in message


def test_self_intersecting_ring_counts_each_lobe_once(demo_service):
    (west, south, east, north), centre = CITY_BBOX, BOX.centroid.coords[0]
    bowtie = shapely.Polygon([(west, south), (east, north), (east, south), (west, north)])
    lobes = [shapely.Polygon([(x, south), centre, (x, north)]) for x in (west, east)]
    expected = sum_property(demo_service.get_estimates(build_collection(lobes)))
    assert demo_service.get_single_estimate(mapping(bowtie))["population"] == approx(expected, rel=1e-6)


def test_overlapping_multipolygon_parts_are_counted_once(demo_service):
    duplicated = {"type": "MultiPolygon", "coordinates": [mapping(BOX)["coordinates"]] * 2}
    expected = demo_service.get_single_estimate(bbox=CITY_BBOX)["population"]
    assert demo_service.get_single_estimate(duplicated)["population"] == approx(expected, rel=1e-6)


def test_bbox_across_the_antimeridian_equals_its_two_halves(demo_service):
    (feature,) = demo_service.get_geojson(bbox="177,-20,-178,-16")["features"]
    halves = [
        demo_service.get_single_estimate(bbox="177,-20,180,-16"),
        demo_service.get_single_estimate(bbox="-180,-20,-178,-16"),
    ]
    assert feature["properties"]["area_km2"] == approx(sum_property(halves, "area_km2"))
    assert shape(feature["geometry"]).area == approx(20)


def test_density_of_a_mostly_uncovered_area_uses_the_covered_part(demo_service):
    world_row = demo_service.get_single_estimate(bbox="-180,-90,180,90")
    assert 0 < world_row["coverage"] < 1e-6 and 1000 < world_row["density_km2"] < 20_000


def test_note_gives_the_imagery_extent_for_an_area_outside_it(demo_service):
    assert "-34.9166,-8.0409," in demo_service.get_geojson(bbox="-8,-34.87,-7.98,-34.85")["notes"][0]


def test_upload_is_not_scaled_to_totals(demo_service, scene_path):
    rows = demo_service.get_estimates(scene_path, by="municipality")
    assert len(rows) == 32
    assert all(row["basis"] == "imagery" and row["population"] == approx(row["score"]) for row in rows)


@pytest.mark.parametrize("part_name", ["day", "file"])
def test_multipart_upload_matches_raw_body(demo_service, scene_path, part_name):
    actual = demo_service.get_single_estimate(files={part_name: scene_path.read_bytes()})
    assert actual == demo_service.get_single_estimate(scene_path)


def test_upload_does_not_affect_cached_cells(demo_service):
    baseline = demo_service.get_single_estimate(bbox=CITY_BBOX)
    dark_image = rasters.encode_image(np.full((3, 200, 200), 20, "u1"))
    assert demo_service.get_single_estimate(dark_image, "image/png", bbox=CITY_BBOX)["score"] < baseline["score"] / 10
    assert demo_service.get_single_estimate(bbox=CITY_BBOX) == baseline


POINT = {"type": "Point", "coordinates": [0, 0]}
PROJECTED_POLYGON = mapping(shapely.box(290_000, 9_114_000, 291_000, 9_115_000))


@pytest.mark.parametrize(
    ("status_code", "expected_message", "request_arguments"),
    [
        (400, "four numbers", {"bbox": "1,2,3"}),
        (400, '"west"', {"bbox": "west,2,3,4"}),
        (400, "NaN", {"bbox": "nan,2,3,4"}),
        (400, "reversed: its south", {"bbox": "-34.89,-7.98,-34.85,-8.02"}),
        (400, "reversed: its west", {"bbox": "-34.85,-8.02,-34.89,-7.98"}),
        (400, "south is 139", {"bbox": "35,139,36,140"}),
        (400, "empty", {"bbox": "1,2,1,3"}),
        (400, "no area", {}),
        (400, "bbox, tile", {"bbox": CITY_BBOX, "tile": "1/0/0"}),
        (400, "more than once", {"bbox": CITY_BBOX, "body": mapping(BOX)}),
        (400, "unknown field `bbx`", {"bbx": "1,2,3,4"}),
        (400, "duplicate field `by`", {"bbox": CITY_BBOX, "by": ["cell", "area"]}),
        (400, "unknown variant `town`", {"bbox": CITY_BBOX, "by": "town"}),
        (400, "clip", {"bbox": CITY_BBOX, "clip": "perhaps"}),
        (400, "f=xml", {"bbox": CITY_BBOX, "f": "xml"}),
        (400, "2/4/0", {"tile": "2/4/0"}),
        (400, "513583", {"mesh": "513583"}),
        (404, "001, 002", {"municipality": "1"}),
        (404, "no district", {"district": "02"}),
        (404, "rgb-30m", {"bbox": CITY_BBOX, "model": "other"}),
        (404, "1999", {"bbox": CITY_BBOX, "year": 1999}),
        (413, "limit of 500000", {"bbox": "-40,-10,-30,0", "by": "cell"}),
        (400, "line 1 column", {"body": b'{"type": ', "content_type": "application/json"}),
        (400, "reversed", {"body": {"bbox": [1, 4, 3, 2]}}),
        (400, "not valid GeoJSON", {"body": {"type": "Polygon", "coordinates": [[1, 2]]}}),
        (
            413,
            "limit of 64 levels",
            {
                "body": b'{"type":"Feature","properties":{"a":' + b"[" * 999 + b"]" * 999 + b"}}",
                "content_type": "application/json",
            },
        ),
        (400, "`crs` member", {"body": PROJECTED_POLYGON}),
        (422, "feature 1: a Point", {"body": POINT}),
        (400, "body is empty", {"body": b""}),
        (415, "text/csv", {"body": b"a,b", "content_type": "text/csv"}),
        (400, "bbox", {"body": rasters.encode_image(rasters.RGB_PIXELS), "content_type": "image/png"}),
        (400, '"moon"', {"files": {"moon": b"a", "day": b"b"}}),
        (400, "could not be read", {"body": b"--x\r\n", "content_type": "multipart/form-data; boundary=x"}),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_invalid_request_returns_a_problem_with_the_cause(
    demo_service, status_code, expected_message, request_arguments
):
    assert expected_message in demo_service.get_error_message(status_code, **request_arguments)
    assert demo_service.get_single_estimate(district="01")["population"] == approx(377_779)


def test_unknown_path_returns_404_problem(demo_service):
    assert "/docs" in get_problem_detail(demo_service.http.get("/v2/estimates"), 404)


def test_unsupported_method_returns_405_problem(demo_service):
    response = demo_service.http.delete("/v1/estimates")
    assert "method" in get_problem_detail(response, 405) and "GET" in response.headers["allow"]


def test_models_route_rejects_unknown_parameters(demo_service):
    assert "`all`" in get_problem_detail(demo_service.http.get("/v1/models?all=1"), 400)


def test_unit_query_without_boundaries_names_the_flag(service_without_census):
    assert "--municipalities" in service_without_census.get_error_message(422, bbox=CITY_BBOX, by="district")


@pytest.fixture(scope="module")
def large_geotiff(tmp_path_factory):
    noise_pixels = np.random.default_rng(0).integers(1, 255, (3, 1900, 1900), "u1")
    path = tmp_path_factory.mktemp("large") / "large.tif"
    return rasters.write_geotiff(path, noise_pixels, **rasters.georeference_at(10, 10, pixel_m=5)).read_bytes()


def test_large_upload_is_accepted(demo_service, large_geotiff):
    assert len(large_geotiff) > 10e6
    multipart_row = demo_service.get_single_estimate(files={"day": large_geotiff})
    assert demo_service.get_single_estimate(large_geotiff) == multipart_row


def test_body_over_max_body_returns_413(large_geotiff):
    with start_service("--max-body", "1MB") as service:
        for request in (
            {"body": large_geotiff},
            {"files": {"day": large_geotiff}},
            {"body": iter([large_geotiff[:1_200_000]])},
        ):
            assert "1000000 bytes" in service.get_error_message(413, **request)
        # Unlike httpx, http.client sends the whole body before it reads the response.
        connection = http.client.HTTPConnection(urlsplit(service.url).netloc)
        connection.request("POST", "/v1/estimates", large_geotiff * 3, {"Content-Type": "image/tiff"})
        assert connection.getresponse().status == 413


def test_request_id_header_matches_the_log(demo_service):
    first_id, second_id = (demo_service.send_request(bbox="bad").headers["x-request-id"] for _ in range(2))
    assert first_id != second_id and first_id in demo_service.log
    assert demo_service.http.get("/health/live", headers={"X-Request-Id": "mine"}).headers["x-request-id"] == "mine"


def test_default_host_is_loopback(demo_service):
    assert demo_service.url.startswith("http://127.0.0.1:")


def test_started_service_is_ready(demo_service):
    assert demo_service.http.get("/health/ready").json() == {"status": "ready"}


def test_response_is_compressed(demo_service):
    response = demo_service.send_request(by="municipality")
    assert (response.headers["content-encoding"], response.headers["content-type"]) == ("gzip", "application/geo+json")


def test_openapi_yaml_is_up_to_date(demo_service):
    committed = (ROOT / "openapi.yaml").read_text()
    assert committed == run_cli("openapi").stdout, "run `just update-snapshots`"
    assert yaml.safe_load(committed) == demo_service.http.get("/openapi.json").json()


def test_estimate_responses_match_the_openapi_schema(demo_service):
    openapi = demo_service.http.get("/openapi.json").json()
    responses = [
        demo_service.send_request(by="municipality"),
        demo_service.send_request(bbox="0,0,1,1"),
        demo_service.send_request(DEMO_DIRECTORY / "landsat7.tif"),
    ]
    for response in [*responses, demo_service.http.get("/v1/models"), demo_service.http.get("/health/live")]:
        specs = openapi["paths"][response.url.path][response.request.method.lower()]["responses"]
        content = (specs.get(str(response.status_code)) or specs[f"{response.status_code // 100}XX"])["content"]
        jsonschema.validate(
            response.json(), content[response.headers["content-type"]]["schema"] | {"components": openapi["components"]}
        )


def test_docs_page_loads_no_external_resources(demo_service):
    assert demo_service.http.get("/docs").headers["location"] == "docs/"
    page = demo_service.http.get("/docs", follow_redirects=True)
    links = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert len(links) >= 4 and not any(link.startswith(("/", "http")) for link in links)
    assert all(demo_service.http.get(urljoin("/docs/", link)).status_code == 200 for link in links)
    settings = demo_service.http.get("/docs/swagger-initializer.js").text
    assert '"url": "../openapi.json"' in settings and '"validatorUrl": "none"' in settings
