"""A bundle, a config file and a cell store of version 0.1.0 still open. See fixtures/README.md."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from pytest import approx

from support.service import ROOT, approx_row, run_cli, start_service
from support.stac import StacServer
from support.wire import get_metric

FIXTURE_DIRECTORY = ROOT / "tests/fixtures/v0.1.0"
SCENE_MTIME_SECONDS = 1_700_000_000
STORE_MISS_HINT = "the store's keys have changed; if PIXEL_PIPELINE_VERSION changed, see tests/fixtures/README.md"


def copy_fixtures(directory):
    """Store keys include the imagery's modification time, which Git does not preserve, so it is set here."""
    shutil.copytree(FIXTURE_DIRECTORY, directory, dirs_exist_ok=True)
    os.utime(directory / "scene.tif", (SCENE_MTIME_SECONDS, SCENE_MTIME_SECONDS))
    return directory


def test_released_bundle_loads_with_its_whole_manifest():
    manifest = json.loads((FIXTURE_DIRECTORY / "rgb-30m/manifest.json").read_text("utf-8"))
    with start_service("--model", FIXTURE_DIRECTORY / "rgb-30m") as service:
        (model_card,) = service.http.get("/v1/models").json()["models"]
        row = service.get_single_estimate(FIXTURE_DIRECTORY / "scene.tif", bands="blue,green,red", stretch="30,125")
    assert {key: model_card[key] for key in manifest} == manifest
    assert 0 < row["population_low"] < row["population"] < row["population_high"]


def test_config_file_with_every_key_is_applied(tmp_path):
    config_path = copy_fixtures(tmp_path) / "all-keys.toml"
    with StacServer(tmp_path).run_in_background() as stac_server:
        stac_server.add_scene("sentinel-2-c1-l2a")
        config_path.write_text(config_path.read_text().replace("STAC_URL", stac_server.url))
        with start_service("--config", config_path) as service:
            assert service.url.endswith("/census") and service.send_request(district="01").status_code == 401
            service.http.headers["X-API-Key"] = "test-key-0123456789abcdef"
            service.http.headers["Origin"] = "https://dashboard.example"
            response = service.send_request(district="01", year=2010)
            assert response.headers["access-control-allow-origin"] == "https://dashboard.example"
            assert {"Imagery credit", "Census credit"} <= set(response.json()["credits"])
            row = response.json()["features"][0]["properties"]
            assert (row["population"], row["households"]) == approx((9000, 3000))
            assert service.get_single_estimate(district="01", year=2020)["population"] == approx(12_000)
            assert service.get_single_estimate(municipality="011", year=2021)["name"] == "Oeste"
            assert stac_server.get_requested_scenes() == {"scene-0"}
            model_cards = service.http.get("/v1/models").json()["models"]
            assert [card["name"] for card in model_cards] == ["rgb-30m", "jobs"]
            assert {2010, 2015, 2021} <= set(model_cards[0]["years"])
            assert get_metric(service, "cache_capacity_bytes") == 9e6
            assert "2000000" in service.get_error_message(413, b"x" * 2_000_001)
    assert list(tmp_path.glob("store/v1/cells/*"))


@pytest.mark.parametrize(
    ("removed_records", "parameters"),
    [("units", {"district": "01", "by": "cell"}), ("cells", {"by": "municipality"})],
    ids=["blocks", "unit sums"],
)
def test_released_store_is_read_without_inference(tmp_path, removed_records, parameters):
    """The other record type is removed, so the response can come only from the type under test."""
    config_path, store_directory = copy_fixtures(tmp_path) / "store.toml", tmp_path / "store"
    shutil.unpack_archive(tmp_path / "store.zip", store_directory)
    shutil.rmtree(store_directory / "v1" / removed_records)
    with start_service("--config", config_path, "--store", store_directory) as service:
        stored_rows = service.get_estimates(**parameters)
        assert get_metric(service, "inference_seconds_count") == 0, STORE_MISS_HINT
        assert get_metric(service, "store_reads_total", found="true") >= 2
    with start_service("--config", config_path) as service:
        computed_rows = service.get_estimates(**parameters)
        assert get_metric(service, "inference_seconds_count") > 0
    assert stored_rows == [approx_row(row, rel=1e-4) for row in computed_rows]
    assert any(row["jobs"] for row in stored_rows) and any(row["coverage"] < 1 for row in stored_rows)


def write_store_fixture():
    with tempfile.TemporaryDirectory() as directory:
        config_path, store_directory = copy_fixtures(Path(directory)) / "store.toml", Path(directory, "store")
        run_cli("precompute", "--config", config_path, "--store", store_directory).check_returncode()
        shutil.make_archive(FIXTURE_DIRECTORY / "store", "zip", store_directory)


if __name__ == "__main__":
    write_store_fixture()
