"""Annual composites from a STAC API."""

import datetime
import json
import subprocess

import numpy as np
import pytest
import shapely
from pytest import approx

from support import rasters
from support.rasters import CITY_BBOX
from support.service import ROOT, build_environment, get_error_message, run_cli, start_service
from support.shapes import build_collection
from support.stac import COG_MEDIA_TYPE, REFLECTANCE, StacServer
from support.web import DROP_CONNECTION, HANG

SENTINEL, SIGNED_SENTINEL, LANDSAT = "sentinel-2-c1-l2a", "sentinel-2-l2a", "landsat-c2-l2"
#: Pixel columns. The west and east ranges meet inside CITY_BBOX.
WEST_COLUMNS, EAST_COLUMNS, ALL_COLUMNS = slice(0, 180), slice(180, None), slice(None)


@pytest.fixture
def stac_server(tmp_path):
    with StacServer(tmp_path).run_in_background() as stac_server:
        yield stac_server


@pytest.fixture
def build_stac_flags(stac_server, mean_model, tmp_path):
    """A function that returns the flags for `source`, pointed at the test server, with extra TOML `settings`."""

    def build_stac_flags(source="sentinel-2", settings="", year="year = 2021", model=mean_model):
        config = tmp_path / "stac.toml"
        config.write_text(f'[imagery.day]\n{year}\nstac.api = "{stac_server.url}/v1"\n{settings}')
        return "--config", config, "--model", model, "--imagery", f"day={source}"

    return build_stac_flags


@pytest.fixture(scope="module")
def estimate_upload(service_without_census, tmp_path_factory):
    """A function that returns the estimate for `reflectance` uploaded as a GeoTIFF: the oracle for a composite."""

    def estimate_upload(reflectance=REFLECTANCE, model="mean"):
        path = rasters.write_geotiff(tmp_path_factory.mktemp("oracle") / "mean.tif", reflectance.astype("f4"))
        return service_without_census.get_single_estimate(path, bbox=CITY_BBOX, model=model)

    return estimate_upload


def approx_result(row):
    return approx(row["population"], rel=0.002), approx(row["coverage"], abs=0.005)


def get_result(service, **parameters):
    """Returns (population, coverage) for CITY_BBOX, to compare with `approx_result`."""
    row = service.get_single_estimate(bbox=CITY_BBOX, **parameters)
    return row["population"], row["coverage"]


def add_cloud(reflectance, columns):
    cloudy = reflectance.copy()
    cloudy[:, :, columns] = 0.8
    return cloudy


@pytest.mark.parametrize(
    ("preset", "collection_id", "credit"), [("sentinel-2", SENTINEL, "Copernicus"), ("landsat", LANDSAT, "USGS")]
)
def test_preset_matches_the_uploaded_scene(
    stac_server, build_stac_flags, estimate_upload, preset, collection_id, credit
):
    stac_server.add_scene(collection_id)
    with start_service(*build_stac_flags(preset, model="rgb-30m")) as service:
        geojson = service.get_geojson(bbox=CITY_BBOX)
    expected = estimate_upload(model="rgb-30m")["population"]
    assert geojson["features"][0]["properties"]["population"] == approx(expected, rel=0.005)
    assert geojson["imagery"] == [{"layer": "day", "source": preset, "year": 2021}]
    assert credit in geojson["credits"][0]


@pytest.mark.parametrize("baseline", ["02.14", "04.00"])
def test_collection_url_applies_the_offset_of_the_processing_baseline(
    stac_server, build_stac_flags, estimate_upload, baseline
):
    stac_server.add_scene(SIGNED_SENTINEL, baseline=baseline, states=[(slice(0, 10), "cloud")])
    token_setting = f'stac.token_url = "{stac_server.url}/api/sas/v1/token/{{account}}/{{container}}"'
    flags = build_stac_flags(f"{stac_server.url}/v1/collections/{SIGNED_SENTINEL}", token_setting)
    with start_service(*flags) as service:
        assert get_result(service) == approx_result(estimate_upload())


def test_offset_is_not_applied_twice(stac_server, build_stac_flags, estimate_upload):
    item = stac_server.add_scene(SENTINEL, baseline="02.14")
    item["properties"] |= {"s2:processing_baseline": "05.00", "earthsearch:boa_offset_applied": True}
    for band in ("red", "green", "blue"):
        item["assets"][band]["raster:bands"][0]["offset"] = -0.1
    with start_service(*build_stac_flags()) as service:
        assert get_result(service) == approx_result(estimate_upload())


def test_stac_1_1_multiband_asset_is_read(stac_server, build_stac_flags, estimate_upload):
    item = stac_server.add_scene(SENTINEL) | {
        "collection": "aerial",
        "properties": {"datetime": "2021-05-01T00:00:00Z"},
    }
    rasters.write_geotiff(
        stac_server.directory / "open/scene-0/all.tif", (REFLECTANCE[::-1] / 0.0002).round().astype("u2")
    )
    bands = [{"eo:common_name": name} for name in ("blue", "green", "red")]
    href = f"{stac_server.url}/open/scene-0/all.tif"
    stac_server.items = [
        item | {"assets": {"data": {"href": href, "type": COG_MEDIA_TYPE, "bands": bands, "raster:scale": 0.0002}}}
    ]
    with start_service(*build_stac_flags(f"{stac_server.url}/v1/collections/aerial")) as service:
        assert get_result(service) == approx_result(estimate_upload())


def test_config_maps_asset_names(stac_server, build_stac_flags, estimate_upload):
    item = stac_server.add_scene(SENTINEL, add_cloud(REFLECTANCE, EAST_COLUMNS), states=[(EAST_COLUMNS, "cloud")])
    asset_names = {"red": "one", "green": "two", "blue": "three", "scl": "mask"}
    item["assets"] = {
        new_name: item["assets"][old_name] | {"eo:bands": []} for old_name, new_name in asset_names.items()
    }
    source = f"{stac_server.url}/v1/collections/{SENTINEL}"
    assert 'band "red"' in get_error_message("serve", "--port", 0, *build_stac_flags(source))
    settings = (
        'stac.assets = { red = "one", green = "two", blue = "three" }\nstac.quality = { asset = "mask", clear = [5] }'
    )
    with start_service(*build_stac_flags(source, settings)) as service:
        expected = approx_result(estimate_upload(np.where(np.arange(348) < 180, REFLECTANCE, np.nan)))
        assert get_result(service) == expected


@pytest.mark.parametrize("pixel_class", ["cloud", "cirrus", "shadow", "snow"])
@pytest.mark.parametrize(("preset", "collection_id"), [("sentinel-2", SENTINEL), ("landsat", LANDSAT)])
def test_composite_is_the_mean_of_clear_observations(
    stac_server, build_stac_flags, estimate_upload, preset, collection_id, pixel_class
):
    stac_server.add_scene(collection_id, add_cloud(REFLECTANCE, WEST_COLUMNS), 10, states=[(WEST_COLUMNS, pixel_class)])
    stac_server.add_scene(collection_id, REFLECTANCE * 0.5, 20, states=[(EAST_COLUMNS, "water")])
    mean = REFLECTANCE * np.where(np.arange(348) < 180, 0.5, 0.75)
    with start_service(*build_stac_flags(preset)) as service:
        assert get_result(service) == approx_result(estimate_upload(mean))


def test_pixel_without_clear_observations_in_max_scenes_is_nodata(stac_server, build_stac_flags, estimate_upload):
    for cloud_cover in range(6):
        stac_server.add_scene(
            SENTINEL, add_cloud(REFLECTANCE, EAST_COLUMNS), cloud_cover, states=[(EAST_COLUMNS, "cloud")]
        )
    with start_service(*build_stac_flags(settings="stac.max_scenes = 4")) as service:
        row = service.get_single_estimate(bbox=CITY_BBOX)
    expected = approx_result(estimate_upload(np.where(np.arange(348) < 180, REFLECTANCE, np.nan)))
    assert (row["population"], row["coverage"]) == expected
    assert row["coverage"] < 0.9 and row["population_high"] is None
    assert stac_server.get_requested_scenes() == {f"scene-{number}" for number in range(4)}


@pytest.mark.parametrize(("paging", "can_sort"), [("post", True), ("merge", True), ("get", False), ("merge", False)])
def test_only_the_least_cloudy_scenes_of_all_pages_are_read(
    stac_server, build_stac_flags, estimate_upload, paging, can_sort
):
    stac_server.paging, stac_server.can_sort = paging, can_sort
    for cloud_cover, gain in [
        (50, 0.1),
        (3, 0.4),
        (40, 0.1),
        (-1 if not can_sort else 90, 0.1),
        (2, 1),
        (30, 0.1),
        (1, 0.7),
    ]:
        stac_server.add_scene(SENTINEL, REFLECTANCE * gain, cloud_cover)
    with start_service(*build_stac_flags()) as service:
        assert get_result(service) == approx_result(estimate_upload(REFLECTANCE * 0.7))
    assert stac_server.get_requested_scenes() == {"scene-1", "scene-4", "scene-6"}


def test_scenes_are_selected_per_pixel(stac_server, build_stac_flags, estimate_upload):
    """Every western scene has less cloud cover than the eastern one, but the first is fully clouded over the box."""
    stac_server.add_scene(
        SENTINEL, add_cloud(REFLECTANCE, ALL_COLUMNS)[:, :, WEST_COLUMNS], 0, states=[(ALL_COLUMNS, "cloud")]
    )
    for cloud_cover in range(1, 5):
        stac_server.add_scene(SENTINEL, REFLECTANCE[:, :, WEST_COLUMNS], cloud_cover)
    stac_server.add_scene(SENTINEL, REFLECTANCE[:, :, EAST_COLUMNS], 60, first_column=180)
    with start_service(*build_stac_flags(settings="stac.observations = 1\nstac.max_scenes = 2")) as service:
        assert get_result(service) == approx_result(estimate_upload())


def test_year_selects_scenes_with_the_last_full_year_as_default(stac_server, build_stac_flags, estimate_upload):
    last_year = datetime.datetime.now(datetime.UTC).year - 1
    stac_server.add_scene(SENTINEL, REFLECTANCE * 0.5, year=2018)
    stac_server.add_scene(SENTINEL, year=last_year)
    with start_service(*build_stac_flags(year="")) as service:
        assert service.get_geojson(bbox=CITY_BBOX)["imagery"][0]["year"] == last_year
        assert get_result(service) == approx_result(estimate_upload())
        assert get_result(service, year=2018) == approx_result(estimate_upload(REFLECTANCE * 0.5))
        assert get_result(service, year=2019) == (None, 0)
        assert "2015" in service.get_error_message(404, bbox=CITY_BBOX, year=2009)


def test_composite_takes_few_round_trips(stac_server, build_stac_flags):
    stac_server.page_size = 100
    for cloud_cover in range(5):
        stac_server.add_scene(LANDSAT, cloud=cloud_cover)
    with start_service(*build_stac_flags("landsat", model="rgb-30m")) as service:
        stac_server.latency = 0.05
        stac_server.requests.clear()
        assert service.get_single_estimate(bbox=CITY_BBOX)["coverage"] > 0.9
    assert 3 <= stac_server.count_round_trips() <= 10


@pytest.mark.parametrize("missing_part", ["asset", "file"])
def test_scene_without_a_band_fails_unless_another_is_available(
    stac_server, build_stac_flags, estimate_upload, missing_part
):
    stac_server.add_scene(SENTINEL, year=2016)
    item = stac_server.add_scene(SENTINEL, REFLECTANCE * 0.5)
    item["assets"].pop("green") if missing_part == "asset" else (
        stac_server.directory / "open/scene-1/green.tif"
    ).unlink()
    with start_service(*build_stac_flags()) as service:
        message = service.get_error_message(502, bbox=CITY_BBOX)
        assert "sentinel-2" in message and "scene-1" in message
        stac_server.add_scene(SENTINEL, cloud=50)
        assert get_result(service) == approx_result(estimate_upload())


def test_rejected_token_is_renewed_without_being_exposed(stac_server, build_stac_flags, estimate_upload):
    for year in (2019, 2020, 2021):
        stac_server.add_scene(LANDSAT, year=year)
    with start_service(*build_stac_flags("landsat")) as service:
        assert get_result(service) == approx_result(estimate_upload())
        (expired_token,) = stac_server.tokens
        stac_server.tokens.clear()
        assert get_result(service, year=2020) == approx_result(estimate_upload())
        assert len(stac_server.tokens) == 1
        stac_server.get_fault = lambda request: 403 if request.path.endswith(".tif") else None
        message = service.get_error_message(502, bbox=CITY_BBOX, year=2019)
        assert not any(token in message + service.log for token in stac_server.tokens | {expired_token})


def test_token_is_renewed_before_expiry(stac_server, build_stac_flags):
    stac_server.add_scene(LANDSAT)
    stac_server.token_minutes = 1
    with start_service(*build_stac_flags("landsat")) as service:
        assert service.get_single_estimate(bbox=CITY_BBOX)["coverage"] == 1
    assert len(stac_server.tokens) > 1


def test_transient_stac_errors_are_retried(stac_server, build_stac_flags, estimate_upload):
    stac_server.add_scene(LANDSAT)
    with start_service(*build_stac_flags("landsat")) as service:
        faults_by_path = {}
        stac_server.get_fault = lambda request: next(
            faults_by_path.setdefault(request.path, iter([429, 503, DROP_CONNECTION])), None
        )
        assert get_result(service) == approx_result(estimate_upload())


@pytest.mark.parametrize(
    ("path", "fault", "status_code"), [("search", 400, 502), ("search", HANG, 504), ("red.tif", 403, 502)]
)
def test_stac_error_is_not_treated_as_nodata(stac_server, build_stac_flags, estimate_upload, path, fault, status_code):
    stac_server.add_scene(SENTINEL)
    with start_service(*build_stac_flags(settings="timeout = 3")) as service:
        stac_server.get_fault = lambda request: fault if request.path.endswith(path) else None
        assert "sentinel-2" in service.get_error_message(status_code, bbox=CITY_BBOX)
        stac_server.get_fault = lambda request: None
        assert get_result(service) == approx_result(estimate_upload())


def test_asset_href_to_a_local_file_is_rejected(stac_server, build_stac_flags, scene_path):
    item = stac_server.add_scene(SENTINEL)
    with start_service(*build_stac_flags()) as service:
        for href in (str(scene_path), scene_path.as_uri()):
            item["assets"]["red"]["href"] = href
            assert "not a valid http" in service.get_error_message(502, bbox=CITY_BBOX)


def test_check_queries_the_stac_api(stac_server, build_stac_flags):
    stac_server.add_scene(SENTINEL)
    result = run_cli("check", *build_stac_flags(settings=f"bbox = {list(CITY_BBOX)}"))
    assert result.returncode == 0 and SENTINEL in result.stdout and "4 of 4" in result.stdout
    assert "404" in get_error_message("check", *build_stac_flags("landsat"))


def test_trainer_reads_stac_composites(stac_server, tmp_path, trainer_binary):
    stac_server.add_scene(SENTINEL, add_cloud(REFLECTANCE, WEST_COLUMNS), states=[(WEST_COLUMNS, "cloud")])
    stac_server.add_scene(SENTINEL, add_cloud(REFLECTANCE, EAST_COLUMNS), states=[(EAST_COLUMNS, "cloud")])
    west, south, _, _ = CITY_BBOX
    squares = [
        shapely.box(x, y, x + 0.01, y + 0.01) for x in west + np.arange(4) / 100 for y in south + np.arange(4) / 100
    ]
    counts = [{"population": 500 * (1 + index % 5), "split": ("train", "val")[index % 2]} for index in range(16)]
    (tmp_path / "truth.geojson").write_text(json.dumps(build_collection(squares, counts)))
    shipped_recipe = (ROOT / "models/recipes/rgb-30m.toml").read_text("utf-8")
    imagery = f'{{ path = "sentinel-2", year = 2021, stac.api = "{stac_server.url}/v1" }}'
    scenes = f'[[scenes]]\nname = "composite"\nimagery.day = {imagery}\nlabels = "truth.geojson"\nshare = 1\n'
    (recipe := tmp_path / "recipe.toml").write_text(
        shipped_recipe[: shipped_recipe.index("[[scenes]]")] + scenes, "utf-8"
    )
    command = [trainer_binary, recipe, "--data", tmp_path, "--out", tmp_path / "out", "--max-steps", "2"]
    result = subprocess.run(command, env=build_environment({}), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    metrics = json.loads((tmp_path / "out/manifest.json").read_text("utf-8"))["figures"][0]["values"]
    assert stac_server.get_requested_scenes() == {"scene-0", "scene-1"} and metrics["people_scored"] == 1
