"""OGC API Features through GDAL, QGIS, OWSLib and HTTP, and the examples in the docs."""

import json
import sys

import jsonschema
import pytest
import shapely
from owslib.ogcapi.features import Features
from pytest import approx
from shapely.geometry import shape

from support import gis
from support.rasters import CITY_BBOX
from support.service import get_problem_detail, start_service
from support.shapes import sum_property, write_units

BY_PARAMETERS = {"municipalities": "municipality", "districts": "district", "cells": "cell"}
#: The type that GDAL reports for each field that is not a real number. A boolean is a subtype of Integer.
FIELD_TYPES = dict.fromkeys(["id", "code", "name", "district", "basis", "age_basis"], "String") | {
    "is_census_count": "Integer"
}
BBOX_TEXT = ",".join(map(str, CITY_BBOX))


def iterate_pages(service, url):
    while url:
        response = service.http.get(url)
        assert response.status_code == 200, response.text
        yield (page := response.json())
        url = next((link["href"] for link in page["links"] if link["rel"] == "next"), None)


def fetch_all_items(service, url):
    return [feature for page in iterate_pages(service, url) for feature in page["features"]]


def index_population_by_id(features):
    populations = {feature["id"]: feature["properties"]["population"] for feature in features}
    assert len(populations) == len(features)
    return populations


@pytest.fixture(scope="module")
def expected_populations(demo_service):
    """For each collection, the population by feature id: [unfiltered, filtered to CITY_BBOX]."""

    def get_covered_populations(by, bbox):
        geojson = demo_service.get_geojson(bbox=bbox, by=by, properties="population,coverage", geometry=False)
        features = geojson["features"]
        return index_population_by_id([feature for feature in features if feature["properties"]["coverage"] > 0])

    return {
        name: [get_covered_populations(by, bbox) for bbox in ("-34.92,-8.05,-34.82,-7.94", CITY_BBOX)]
        for name, by in BY_PARAMETERS.items()
    }


@pytest.mark.parametrize("name", BY_PARAMETERS)
def test_gdal_reads_each_collection_with_paging(demo_service, expected_populations, name):
    source = f"OAPIF:{demo_service.url}"
    fields = gis.read_field_types(source, name)
    assert set(fields) - {"id"} == set(demo_service.get_estimates(municipality="012", by=BY_PARAMETERS[name])[0])
    assert fields == {field: FIELD_TYPES.get(field, "Real") for field in fields}
    assert f"Feature Count: {len(expected_populations[name][0])}\n" in gis.run_command("ogrinfo", "-so", source, name)
    page_size_options = ["-oo", f"PAGE_SIZE={900 if name == 'cells' else 7}"]
    for expected, options in zip(
        expected_populations[name], (page_size_options, [*page_size_options, "-spat", *CITY_BBOX]), strict=True
    ):
        rows = [feature["properties"] for feature in gis.read_features(source, name, *options)]
        assert len(rows) == len(expected) and {row["id"]: row["population"] for row in rows} == approx(expected)


QGIS_SCRIPT = """
import json
results = {{}}
for name in {names}:
    layer = QgsVectorLayer(f"url='{url}' typename='{{name}}' pageSize='900' restrictToRequestBBOX='1'", name, "OAPIF")
    assert layer.isValid()
    bbox_filter = QgsFeatureRequest(QgsRectangle{box}).setFlags(QgsFeatureRequest.ExactIntersect)
    get_populations = lambda *request: [float(feature["population"]) for feature in layer.getFeatures(*request)]
    fields = {{field.name(): field.isNumeric() for field in layer.fields()}}
    geometry_type = QgsWkbTypes.displayString(layer.wkbType())
    results[name] = [fields, geometry_type, get_populations(bbox_filter), get_populations()]
print(json.dumps(results))
"""


@pytest.mark.external
def test_qgis_loads_each_collection(demo_service, expected_populations, tmp_path):
    actual = json.loads(
        gis.run_qgis_script(
            QGIS_SCRIPT.format(names=list(BY_PARAMETERS), url=demo_service.url, box=CITY_BBOX), tmp_path
        )
    )
    for name, (fields, geometry_type, filtered, unfiltered) in actual.items():
        # QGIS infers the string type for a field that is always null. The demo has no jobs, and only a district total.
        null_fields = {"jobs"} if name == "districts" else {"jobs", "population_unlocated"}
        assert fields == {field: field not in {*FIELD_TYPES, *null_fields} for field in fields}
        assert set(fields) - {"id"} == set(demo_service.get_estimates(municipality="012", by=BY_PARAMETERS[name])[0])
        assert geometry_type == ("Polygon" if name == "cells" else "MultiPolygon")
        for populations, expected in zip((unfiltered, filtered), expected_populations[name], strict=True):
            assert sorted(populations) == approx(sorted(expected.values()))
    assert list(actual) == list(BY_PARAMETERS)


def test_owslib_discovers_the_collections(demo_service):
    client = Features(demo_service.url)
    assert client.feature_collections() == list(BY_PARAMETERS)
    assert client.api()["components"]["parameters"]["limit"]["schema"]["maximum"] == 10_000


def test_owslib_fetches_an_item_by_id(demo_service):
    client = Features(demo_service.url)
    for name in BY_PARAMETERS:
        (first_item,) = client.collection_items(name, limit=1)["features"]
        single_item = client.collection_item(name, first_item["id"])
        assert {key: single_item[key] for key in first_item} == first_item and single_item["model"]["name"] == "rgb-30m"
        (extent,) = client.collection(name)["extent"]["spatial"]["bbox"]
        assert shapely.box(*extent).buffer(1e-7).contains(shape(first_item["geometry"]))


def test_paging_by_offset_matches_paging_by_link(demo_service):
    path = f"/collections/cells/items?bbox={BBOX_TEXT}&properties=population"
    cells = fetch_all_items(demo_service, f"{path}&limit=99999")
    assert fetch_all_items(demo_service, f"{path}&limit=400") == cells
    assert fetch_all_items(demo_service, f"{path}&limit=400&offset=555") == cells[555:]
    assert fetch_all_items(demo_service, f"{path}&offset={len(cells)}") == []


def test_sorted_items_match_sorted_estimates(demo_service):
    sorted_items = fetch_all_items(demo_service, "/collections/municipalities/items?sortby=-population&limit=5")
    assert sorted_items == demo_service.get_geojson(by="municipality", sortby="-population")["features"]


def test_csv_page_has_a_next_link_header(demo_service):
    page = demo_service.http.get("/collections/municipalities/items?limit=30&f=csv")
    assert len(demo_service.http.get(page.links["next"]["url"]).text.splitlines()) == 3


def test_bbox_filter_accepts_a_point_or_out_of_range_bounds(demo_service):
    def get_unit_codes(bbox):
        return list(
            index_population_by_id(
                fetch_all_items(
                    demo_service, f"/collections/municipalities/items?bbox={bbox}&datetime=2020-01-01T00:00:00Z"
                )
            )
        )

    x, y = (
        shape(demo_service.get_geojson(municipality="012")["features"][0]["geometry"]).representative_point().coords[0]
    )
    assert get_unit_codes(f"{x},{y},{x},{y}") == ["012"]
    assert len(fetch_all_items(demo_service, f"/collections/cells/items?bbox={x},{y},{x},{y}")) == 1
    assert len(get_unit_codes("-400,-100,400,100")) == len(get_unit_codes("100,-10,-30,0")) == 32
    assert get_unit_codes("0,0,1,1") == []


def test_model_parameter_is_preserved_in_links(service_without_census):
    def follow_link(document, relation):
        url = next(link["href"] for link in document["links"] if link["rel"] == relation)
        return service_without_census.http.get(url).json()

    (cells,) = follow_link(service_without_census.http.get("/?model=mean").json(), "data")["collections"]
    assert follow_link(follow_link(cells, "items"), "next")["model"]["name"] == "mean"
    actual = gis.read_features(
        f"OAPIF:{service_without_census.url}/?model=mean", "cells", "-spat", *CITY_BBOX, "-oo", "PAGE_SIZE=900"
    )
    expected = sum_property(service_without_census.get_estimates(bbox=CITY_BBOX, by="cell", model="mean"))
    assert sum_property(feature["properties"] for feature in actual) == approx(expected)


def test_global_cell_collection_is_paged_lazily(tmp_path):
    units = write_units(tmp_path / "a.geojson", {"a": (None, shapely.box(10, 50, 10.01, 50.01))})
    with start_service(*gis.build_global_flags(tmp_path), "--municipalities", units, "--max-blocks", 6) as service:
        assert service.http.get("/collections/cells").json()["extent"]["spatial"]["bbox"] == [[-180, -90, 180, 90]]
        page_iterator = iterate_pages(service, "/collections/cells/items?limit=700")
        first_pages = [next(page_iterator) for _ in range(3)]
        assert len(index_population_by_id([feature for page in first_pages for feature in page["features"]])) == 2100
        assert shape(first_pages[0]["features"][0]["geometry"]).contains(shapely.Point(10.005, 50.005))
        assert len(service.http.get("/collections/cells/items?offset=5000000&limit=5").json()["features"]) == 5
        antimeridian_bbox = "179.98,60,-179.98,60.04"
        actual = fetch_all_items(service, f"/collections/cells/items?bbox={antimeridian_bbox}&limit=150")
        expected = index_population_by_id(service.get_geojson(bbox=antimeridian_bbox, by="cell")["features"])
        assert index_population_by_id(actual) == expected


@pytest.mark.parametrize(
    ("headers", "base_url"),
    [
        ({"Host": "localhost:81"}, "http://localhost:81"),
        ({"Forwarded": 'for=a;proto=https;host="maps.example:8443", host=b'}, "https://maps.example:8443"),
        (
            {"X-Forwarded-Host": "a.example, b", "X-Forwarded-Proto": "https", "X-Forwarded-Port": "443"},
            "https://a.example",
        ),
        (
            {"Host": "localhost", "X-Forwarded-Port": "81", "X-Forwarded-Prefix": "/gis/sky/"},
            "http://localhost:81/gis/sky",
        ),
    ],
)
def test_links_use_forwarded_headers(demo_service, headers, base_url):
    paths = ["/", "/collections", "/collections/cells", "/collections/cells/items?limit=1", "/processes", "/jobs"]
    links = [link["href"] for path in paths for link in demo_service.http.get(path, headers=headers).json()["links"]]
    (template,) = demo_service.http.get("/tiles.json", headers=headers).json()["tiles"]
    for link in [*links, template.format(z=0, x=0, y=0)]:
        assert link.startswith(f"{base_url}/") and demo_service.http.get(link.removeprefix(base_url)).status_code == 200


def test_landing_page_negotiates_html_or_json(demo_service):
    def get_media_type(accept, path="/"):
        return demo_service.http.get(path, headers={"Accept": accept}).headers["content-type"].split(";")[0]

    browser_accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
    assert get_media_type(browser_accept) == get_media_type("*/*", "/?f=html") == "text/html"
    assert get_media_type("*/*") == get_media_type("application/json, text/html;q=0.5") == "application/json"
    assert get_media_type(browser_accept, "/?f=json") == "application/json"


def test_malformed_forwarded_prefix_is_rejected(demo_service):
    message = get_problem_detail(demo_service.http.get("/", headers={"X-Forwarded-Prefix": '/"><script>'}), 400)
    assert "malformed" in message


def test_service_without_imagery_has_no_collections(mean_model):
    with start_service("--model", mean_model) as service:
        assert service.http.get("/collections").json()["collections"] == []
        assert "upload" in get_problem_detail(service.http.get("/tiles.json"), 422)


@pytest.mark.parametrize(
    ("status_code", "expected_message", "path"),
    [
        (404, "municipalities", "towns/items"),
        (404, "no municipality", "municipalities/items/1"),
        (404, "no cell", "cells/items/1_2_3_4"),
        (404, "no cell", "cells/items/2147483647_2147483647_0_0"),
        (404, "no model", "cells?model=x"),
        (400, '"by"', "cells/items?by=cell"),
        (400, "limit", "cells/items?limit=many"),
        (400, "limit is 0", "cells/items?limit=0"),
        (400, "four numbers", "cells/items?bbox=1,2,nan,4"),
        (400, "sort", "cells/items?sortby=population"),
        (400, "`next` link", "cells/items?from=1_-999999999_3_4"),
    ],
)
def test_invalid_features_request_is_rejected(demo_service, status_code, expected_message, path):
    assert expected_message in get_problem_detail(demo_service.http.get(f"/collections/{path}"), status_code)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/conformance",
        "/collections",
        "/collections/{collectionId}",
        "/collections/{collectionId}/items",
        "/collections/{collectionId}/items/{featureId}",
        "/tiles.json",
        "/processes",
        "/processes/{processID}",
        "/jobs",
    ],
)
def test_ogc_response_matches_the_openapi_schema(demo_service, path):
    openapi = demo_service.http.get("/openapi.json").json()
    response = demo_service.http.get(path.format(collectionId="districts", featureId="01", processID="estimate"))
    content = openapi["paths"][path]["get"]["responses"]["200"]["content"][response.headers["content-type"]]
    jsonschema.validate(response.json(), content["schema"] | {"components": openapi["components"]})


@pytest.mark.external
def test_qgis_examples_in_the_docs_run(demo_service, tmp_path):
    print_layers = "\nprint([(layer.name(), layer.isValid()) for layer in QgsProject.instance().mapLayers().values()])"
    for line in "".join(gis.read_doc_examples("qgis.md", "sh", demo_service)).replace("\\\n", "").splitlines():
        gis.run_command("sh", "-c", line, cwd=tmp_path)
    actual = sum_property(feature["properties"] for feature in gis.read_features(tmp_path / "people.gpkg"))
    assert actual == approx(377_779)
    script = "".join(gis.read_doc_examples("qgis.md", "python", demo_service)) + print_layers
    population_text, layers = gis.run_qgis_script(script, tmp_path).splitlines()
    assert float(population_text) == approx(377_779) and layers.count("True") == 2 and "False" not in layers


def test_python_examples_in_the_docs_run(demo_service, tmp_path):
    assertions = """
assert round(towns.population.sum()) == 377_779 and len(cells) > 1000
assert list(reach.name) == list(clinics.name) and (reach.age_65_plus > 100).all()
assert list(table.code.str.len()) == [3] * 5 and abs(people.sum() / 377_779 - 1) < 1e-6
assert round(result.population.sum()) == 377_779
"""
    gis.run_command(
        sys.executable,
        "-c",
        "".join(gis.read_doc_examples("python.md", "python", demo_service)) + assertions,
        cwd=tmp_path,
    )
