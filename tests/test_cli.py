"""`skycensus estimate` and `check`, the precedence of settings, and loading ONNX Runtime."""

import csv
import json
import re
import shutil
import zipfile

import pytest
import shapely

from support.rasters import CITY_BBOX
from support.service import DEMO_DIRECTORY, get_error_message, run_cli, start_service
from support.shapes import build_collection

BBOX_TEXT = ",".join(map(str, CITY_BBOX))


def test_estimate_command_matches_the_service(demo_service, tmp_path):
    result = run_cli("estimate", "--bbox", BBOX_TEXT, "--by", "municipality", "-o", "out.geojson", cwd=tmp_path)
    assert result.returncode == 0
    expected = demo_service.get_geojson(bbox=CITY_BBOX, by="municipality")
    assert json.loads((tmp_path / "out.geojson").read_text()) == expected
    areas = build_collection([shapely.Point(-34.86, -8).buffer(0.01)], [{"clinic": "Sé"}])
    (tmp_path / "areas.geojson").write_text(json.dumps(areas))
    actual = json.loads(run_cli("estimate", "--areas", tmp_path / "areas.geojson").stdout)
    assert actual == demo_service.get_geojson(areas)


def test_failed_estimate_leaves_existing_files_unchanged(tmp_path):
    areas = tmp_path / "areas.geojson"
    areas.write_text(text := json.dumps(build_collection([shapely.box(*CITY_BBOX)])))
    assert "also an input" in get_error_message("estimate", "--areas", areas, "-o", areas)
    assert "municipality" in get_error_message("estimate", "--municipality", "x", "-o", areas)
    message = get_error_message("estimate", "--bbox", BBOX_TEXT, "-o", tmp_path / "nowhere" / "a.geojson")
    assert "does not exist" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_estimate_rejects_an_output_path_that_is_an_input(scene_path, tmp_path):
    totals, image_path = shutil.copy(DEMO_DIRECTORY / "totals.csv", tmp_path), shutil.copy(scene_path, tmp_path)
    census_arguments = ("--municipalities", DEMO_DIRECTORY / "neighbourhoods.geojson", "--totals", totals)
    for source, output in [
        (image_path, totals),
        (image_path, image_path),
        (tmp_path / "*.tif", image_path),
        (tmp_path, tmp_path / "new.tif"),
    ]:
        message = get_error_message(
            "estimate", "--imagery", f"day={source}", *census_arguments, "--bbox", BBOX_TEXT, "-o", output
        )
        assert "also an input" in message
    result = run_cli("estimate", "--imagery", f"day={tmp_path}", "--bbox", BBOX_TEXT, "-o", tmp_path / "new.csv")
    assert result.returncode == 0


def test_commands_in_the_region_guide_succeed(tmp_path):
    (tmp_path / "demo").symlink_to(DEMO_DIRECTORY)
    commands = re.findall(r"^skycensus (.*)", (DEMO_DIRECTORY.parent / "docs/region.md").read_text("utf-8"), re.M)
    check_result, *estimate_results = (run_cli(*command.split(), cwd=tmp_path) for command in commands)
    assert [result.returncode for result in (check_result, *estimate_results)] == [0, 0, 0]
    for expected_text in (
        "349 x 352 pixels of 28.5 m",
        "band 3: red",
        "32 municipalities",
        "beyond the imagery: 020, 023",
    ):
        assert expected_text in check_result.stdout
    with (tmp_path / "neighbourhoods.csv").open(encoding="utf-8-sig") as csv_file:
        assert sum(float(row["population"]) for row in csv.DictReader(csv_file)) == pytest.approx(377_779)
    assert (tmp_path / "cells.tif").stat().st_size > 10_000


def test_check_reports_unmatched_codes(scene_path, tmp_path):
    (totals := tmp_path / "totals.csv").write_text("code,population\n01,100\n777,5\n")
    census_arguments = ("--municipalities", DEMO_DIRECTORY / "neighbourhoods.geojson", "--totals", totals)
    assert "777" in run_cli("check", "--imagery", f"day={scene_path}", *census_arguments).stdout


def test_check_fails_on_imagery_without_the_required_bands():
    result = run_cli("check", "--imagery", f"day={DEMO_DIRECTORY / 'landsat7.tif'}")
    assert result.returncode != 0 and 'no band "red"' in result.stdout


def test_flag_overrides_variable_overrides_config_file(tmp_path):
    (tmp_path / "a.toml").write_text('cache_size = "10MB"\nthreads = 1\n[query]\nmunicipality = "001"\n')

    def get_feature_id(*flags, **env):
        result = run_cli("estimate", "--config", tmp_path / "a.toml", *flags, env=env)
        return json.loads(result.stdout)["features"][0]["id"]

    assert get_feature_id() == "001"
    assert get_feature_id(SKYCENSUS_MUNICIPALITY="002") == "002"
    assert get_feature_id("--municipality", "003", SKYCENSUS_MUNICIPALITY="002") == "003"


@pytest.mark.parametrize("command", ["serve", "estimate", "check"])
@pytest.mark.parametrize("text", ["", "# model = 'rgb-30m'\n", "census_credit = 'IBGE'", "totals = []\nthreads = 1"])
def test_config_file_without_its_sources_is_rejected(tmp_path, command, text):
    (tmp_path / "a.toml").write_text(text)
    env = {"SKYCENSUS_CONFIG": tmp_path / "a.toml", "SKYCENSUS_DISTRICT": "01", "SKYCENSUS_PORT": 0}
    assert "a.toml names no source" in get_error_message(command, env=env)


@pytest.mark.parametrize("arguments", [("estimate", "--district", "01"), ("check",)])
def test_config_file_with_only_server_settings_warns_of_the_demo(tmp_path, arguments):
    (tmp_path / "a.toml").write_text("port = 9000")
    result = run_cli(*arguments, "--config", tmp_path / "a.toml")
    assert result.returncode == 0 and re.search(r"WARN .*a\.toml names no source.*demo", result.stderr)


@pytest.mark.parametrize(("west", "is_warning_expected"), [(-35.0, True), (-34.9, False)])
def test_estimate_warns_of_unlocated_population(build_flags, west, is_warning_expected):
    flags = build_flags("code,population\n01,90000\n", {"011": ("01", shapely.box(west, -8.02, -34.89, -7.98))})
    result = run_cli("estimate", *flags, "--district", "01")
    assert result.returncode == 0
    assert bool(re.search(r"WARN .*people are unlocated", result.stderr)) == is_warning_expected


def test_every_flag_can_be_set_by_variable_or_config_key(tmp_path):
    (tmp_path / "a.toml").write_text("typo = 1")
    (tmp_path / "b.toml").write_text("query.typo = 1")
    unknown_key_errors = "".join(
        get_error_message("serve", "--config", tmp_path / name) for name in ("a.toml", "b.toml")
    )
    help_text = (
        run_cli("serve", "--help").stdout + run_cli("estimate", "--help").stdout + run_cli("validate", "--help").stdout
    )
    flags = {
        line.split("--")[1].split()[0].replace("-", "_")
        for line in help_text.splitlines()
        if line.lstrip().startswith(("--", "-o"))
    }
    assert len(flags) > 20
    for flag in flags:
        assert f"SKYCENSUS_{flag.upper()}=" in help_text
        assert flag == "config" or f"`{flag}`" in unknown_key_errors


def test_demo_config_file_matches_the_embedded_demo(demo_service):
    with start_service(env={"SKYCENSUS_CONFIG": DEMO_DIRECTORY / "skycensus.toml"}) as service:
        assert service.get_geojson(by="municipality") == demo_service.get_geojson(by="municipality")


def test_year_parameter_selects_imagery(scene_path, tmp_path):
    (tmp_path / "a.toml").write_text("[imagery.day]\nyear = 2001\n")
    with start_service("--config", tmp_path / "a.toml", "--imagery", f"day={scene_path}") as service:
        expected = [{"layer": "day", "source": "olinda.tif", "year": 2001}]
        assert service.get_geojson(bbox=CITY_BBOX, year=2001)["imagery"] == expected
        assert "2001" in service.get_error_message(404, bbox=CITY_BBOX, year=2002)


def test_service_without_imagery_accepts_only_uploads(scene_path):
    with start_service("--model", "rgb-30m") as service:
        assert service.get_single_estimate(scene_path)["population"] > 0
        assert "upload" in service.get_error_message(422, bbox=CITY_BBOX)


def test_unused_layer_logs_a_warning(scene_path):
    flags = ["--imagery", f"day={scene_path}", "--imagery", f"dusk={scene_path}"]
    with start_service(*flags, allow_warnings=True) as service:
        assert '"dusk"' in service.log


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        (["--imagery", "scene.tif"], "day=scene.tif"),
        (["--imagery", "day=nowhere.tif"], "nowhere.tif"),
        (["--imagery", f"day={DEMO_DIRECTORY / 'totals.csv'}"], "not a GeoTIFF"),
        (["--imagery", f"day={DEMO_DIRECTORY / 'landsat7.tif'}"] * 2, "twice"),
        (["--municipalities", DEMO_DIRECTORY / "landsat7.tif"], "not GeoJSON"),
        (["--totals", DEMO_DIRECTORY / "totals.csv"], "--municipalities"),
        (["--model", "rgb-3m"], "rgb-30m"),
        (["--cache-size", "lots"], "not a size"),
        (["--timeout", "0"], "positive"),
    ],
)
def test_invalid_setting_fails_startup(flags, expected_message):
    assert expected_message in get_error_message("serve", "--port", 0, *flags)


def test_port_in_use_fails_startup(demo_service):
    assert "--port" in get_error_message("serve", "--port", demo_service.url.rsplit(":", 1)[1])


def test_unavailable_cuda_is_always_reported():
    no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
    assert "CUDA is not available" in get_error_message("estimate", "--bbox", BBOX_TEXT, "--device", "cuda", env=no_gpu)
    with start_service(env=no_gpu) as service:
        assert "CUDA is not available" in service.log
        assert service.http.get("/v1/models").json()["models"][0]["device"] == "cpu"


@pytest.mark.slow
def test_onnx_runtime_is_downloaded_only_when_missing(tmp_path):
    def get_estimate_log(**env):
        result = run_cli("estimate", "--bbox", BBOX_TEXT, "--device", "cpu", env={"ORT_DYLIB_PATH": None} | env)
        assert result.returncode == 0, result.stderr
        return result.stderr

    assert "fetching ONNX Runtime" in get_estimate_log(SKYCENSUS_CACHE_DIR=tmp_path / "cache")
    assert "fetching" not in get_estimate_log(SKYCENSUS_CACHE_DIR=tmp_path / "cache", PATH="")
    runtime_directory = shutil.move(next((tmp_path / "cache").iterdir()), tmp_path / "supplied")
    library_path = next(runtime_directory.glob("libonnxruntime.*"))
    assert "fetching" not in get_estimate_log(SKYCENSUS_CACHE_DIR=tmp_path / "cache", ORT_DYLIB_PATH=library_path)


@pytest.mark.slow
def test_failed_runtime_download_names_ort_dylib_path(tmp_path):
    def get_download_error(**env):
        env = {"ORT_DYLIB_PATH": None, "SKYCENSUS_CACHE_DIR": tmp_path / "cache", "PIP_NO_INDEX": 1} | env
        message = get_error_message("estimate", "--bbox", BBOX_TEXT, "--device", "cpu", env=env)
        assert "ORT_DYLIB_PATH" in message and not list((tmp_path / "cache").glob("*"))
        return message

    platforms = "manylinux_2_28_x86_64.manylinux_2_28_aarch64.macosx_14_0_arm64"
    (wheel_directory := tmp_path / "wheels").mkdir()
    assert "cannot run python" in get_download_error(PATH="")
    assert "pip failed" in get_download_error(PIP_FIND_LINKS=wheel_directory)
    with zipfile.ZipFile(wheel_directory / f"onnxruntime-1.32.0-cp312-cp312-{platforms}.whl", "w") as wheel:
        wheel.writestr(
            "onnxruntime-1.32.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: onnxruntime\nVersion: 1.32.0\n"
        )
        wheel.writestr("onnxruntime-1.32.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    assert "checksum" in get_download_error(PIP_FIND_LINKS=wheel_directory)
    assert "could not be loaded" in get_download_error(ORT_DYLIB_PATH=tmp_path / "nothing.so")
