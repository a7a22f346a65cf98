"""Vector tiles, decoded by GDAL."""

import json

import pytest
import shapely
from pytest import approx
from shapely.geometry import shape

from support import gis
from support.service import approx_row, get_problem_detail, start_service
from support.shapes import build_collection, find_tile, sum_property, write_units

OLINDA = (-34.86, -8.0)


@pytest.fixture
def read_tile(tmp_path):
    def read_tile(service, tile, layer, clip="NO", **parameters):
        response = service.http.get("/tiles/{}/{}/{}.mvt".format(*tile), params={"layers": layer} | parameters)
        assert response.headers["content-type"] == "application/vnd.mapbox-vector-tile", response.text
        (path := tmp_path / "{}-{}-{}.mvt".format(*tile)).write_bytes(response.content)
        return gis.read_features(path, layer, "-t_srs", "CRS:84", "-oo", f"CLIP={clip}")

    return read_tile


@pytest.mark.parametrize("zoom", [0, 5, 8])
def test_every_layer_sums_to_the_total_at_low_zoom(demo_service, read_tile, zoom):
    tile = find_tile(zoom, *OLINDA)
    units = [feature["properties"] for feature in read_tile(demo_service, tile, "municipalities")]
    for actual, expected in zip(units, demo_service.get_estimates(by="municipality"), strict=True):
        non_null = {name: value for name, value in expected.items() if value is not None}
        assert actual == approx_row(non_null | {"mvt_id": int(expected["code"])})
    districts = [feature["properties"] for feature in read_tile(demo_service, tile, "districts")]
    assert sum_property(districts) == approx(377_779)
    aggregates = [feature["properties"] for feature in read_tile(demo_service, tile, "cells", scale="false")]
    scene_row = demo_service.get_single_estimate(bbox="-35,-8.1,-34.8,-7.9", scale=False)
    assert sum_property(aggregates) == approx(scene_row["population"], rel=1e-5)


def test_cells_are_aggregated_only_at_low_zoom(demo_service, read_tile):
    def get_tile_features(tile, **parameters):
        return demo_service.get_geojson(tile="{}/{}/{}".format(*tile), **parameters)["features"]

    aggregates = read_tile(demo_service, low_zoom_tile := find_tile(11, *OLINDA), "cells", scale="false")
    expected = get_tile_features(low_zoom_tile, scale=False)[0]["properties"]["population"]
    assert sum_property(feature["properties"] for feature in aggregates) == approx(expected)
    assert 500 < len(aggregates) <= 64 * 64
    high_zoom_tile = find_tile(15, *OLINDA)
    cells = {cell["id"]: cell for cell in get_tile_features(high_zoom_tile, by="cell")}
    tile_features = read_tile(demo_service, high_zoom_tile, "cells", clip="YES", properties="population")
    assert len(tile_features) > 0.8 * len(cells)
    for actual in tile_features:
        cell = cells[actual["properties"]["id"]]
        assert actual["properties"] == approx({"id": cell["id"], "population": cell["properties"]["population"]})
        assert shape(cell["geometry"]).buffer(1e-5).contains(shape(actual["geometry"]))


def test_unit_features_survive_tile_encoding(scene_path, mean_model, read_tile, tmp_path):
    hole = shapely.Point(OLINDA).buffer(0.004)
    units = [
        hole,
        hole.buffer(0.01) - hole,
        shapely.union(*shapely.box([-34.9, -34.89], -8, [-34.89, -34.88], [-7.99, -8.01])),
    ]
    names = ["<img src=x onerror=alert(1)>", "=1+1", "東京"]
    properties = [{"code": str(index), "name": name} for index, name in enumerate(names)]
    (tmp_path / "a.geojson").write_text(json.dumps(build_collection(units, properties)))
    (tmp_path / "a.toml").write_text('municipalities = "a.geojson"\n[imagery.day]\ncredit = "<b>A & B</b>"\n')
    flags = ["--config", tmp_path / "a.toml", "--imagery", f"day={scene_path}", "--model", mean_model]
    with start_service(*flags) as service:
        actual = read_tile(service, find_tile(9, *OLINDA), "municipalities")
        assert service.http.get("/tiles.json").json()["attribution"] == "&lt;b&gt;A &amp; B&lt;/b&gt;"
        (tmp_path / "a.tif").write_bytes(service.send_request(municipality="0", f="geotiff").content)
    assert [feature["properties"]["name"] for feature in actual] == names
    for feature, unit in zip(actual, units, strict=True):
        assert shape(feature["geometry"]).symmetric_difference(unit).area < 0.1 * unit.area
    assert "credits=<b>A & B</b>\n" in gis.run_command("gdalinfo", tmp_path / "a.tif")


def test_tilejson_matches_its_tiles(demo_service, read_tile):
    tilejson = demo_service.http.get("/tiles.json?layers=cells,districts&properties=name,population").json()
    expected = [f"{demo_service.url}/tiles/{{z}}/{{x}}/{{y}}.mvt?layers=cells,districts&properties=name,population"]
    assert tilejson["tiles"] == expected
    assert shapely.box(*tilejson["bounds"]).contains(shapely.Point(OLINDA)) and "rgb-30m" in tilejson["description"]
    assert [layer["id"] for layer in tilejson["vector_layers"]] == ["districts", "cells"]
    for layer in tilejson["vector_layers"]:
        features = read_tile(demo_service, find_tile(16, *OLINDA), layer["id"], properties="name,population")
        actual = features[0]["properties"]
        field_types = {name: "String" if isinstance(value, str) else "Number" for name, value in actual.items()}
        assert layer["minzoom"] == 0
        assert layer["fields"] == {name: field_type for name, field_type in field_types.items() if name != "mvt_id"}


def test_vector_tile_outside_the_extent_is_empty(demo_service):
    assert demo_service.http.get("/tiles/5/0/0.mvt").status_code == 204


def test_invalid_vector_tile_request_is_rejected(demo_service):
    assert "2/4/0" in get_problem_detail(demo_service.http.get("/tiles/2/4/0.mvt"), 400)
    assert ".mvt" in get_problem_detail(demo_service.http.get("/tiles/0/0/0.png"), 404)
    assert "municipalities" in get_problem_detail(demo_service.http.get("/tiles.json?layers=towns"), 404)
    assert '"people"' in get_problem_detail(demo_service.http.get("/tiles.json?properties=people"), 400)


def test_tile_marks_an_expensive_unit_as_pending(read_tile, tmp_path):
    units = {"small": (None, shapely.box(10, 50, 10.01, 50.01)), "huge": (None, shapely.box(20, 0, 60, 40))}
    flags = [*gis.build_global_flags(tmp_path), "--municipalities", write_units(tmp_path / "a.geojson", units)]
    with start_service(*flags) as service:
        assert service.http.get("/tiles.json").json()["vector_layers"][-1]["minzoom"] == 9
        assert service.http.get("/tiles/8/100/100.mvt?layers=cells").status_code == 204
        population = service.get_single_estimate(municipality="small")["population"]
        actual = {
            feature["properties"]["code"]: feature["properties"]
            for feature in read_tile(service, (0, 0, 0), "municipalities")
        }
        assert (actual["small"]["population"], actual["huge"]["pending"]) == (approx(population), True)
        assert actual["huge"].get("population") is None
        headers = service.http.get("/tiles/0/0/0.mvt").headers
        assert headers["cache-control"] == "no-store" and "etag" not in headers
