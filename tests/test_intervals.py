"""Prediction intervals under a calibration with a closed-form result, and `skycensus validate`."""

import json
import math
import re

import pytest
import shapely
from pytest import approx

from support.bundles import write_bundle
from support.rasters import CITY_BBOX
from support.service import DEMO_DIRECTORY, get_error_message, run_cli, start_service
from support.shapes import build_collection, write_units


def build_calibration(shared, below, above):
    return {"shared": shared, "below": [math.log(below), 0, 0, 0], "above": [math.log(above), 0, 0, 0]}


@pytest.fixture(scope="module")
def calibrated_service(tmp_path_factory, scene_path):
    """Serves one unit with a population of 100,000, whose western 3% has no imagery."""
    directory = tmp_path_factory.mktemp("intervals")
    intervals = {"validated": build_calibration(0.4, 0.3, 0.75), "elsewhere": build_calibration(1.2, 0.5, 0.9)}
    model_flags = ["--model", write_bundle(directory, intervals=intervals)]
    model_flags += ["--model", write_bundle(directory, "elsewhere", validated=(0, 0, 1, 1), intervals=intervals)]
    model_flags += [
        "--model",
        write_bundle(directory, "uncalibrated", validated=(0, 0, 1, 1), intervals=intervals | {"elsewhere": None}),
    ]
    units = write_units(directory / "units.geojson", {"a": (None, shapely.box(-34.918, -8.02, -34.87, -7.98))})
    (directory / "totals.csv").write_text("code,population\na,100000\n")
    flags = [
        *model_flags,
        "--imagery",
        f"day={scene_path}",
        "--municipalities",
        units,
        "--totals",
        directory / "totals.csv",
    ]
    with start_service(*flags) as service:
        yield service


def get_interval(row):
    return [row["population_low"], row["population_high"]]


@pytest.mark.parametrize(("model", "log_errors"), [("mean", (-0.5, 0.85)), ("elsewhere", (-1.3, 1.5))])
def test_unscaled_interval_adds_error_terms_in_quadrature(calibrated_service, model, log_errors):
    row = calibrated_service.get_single_estimate(bbox=CITY_BBOX, scale=False, model=model)
    log_offset = math.sqrt(row["area_km2"])
    expected = [(row["population"] + log_offset) * math.exp(log_error) - log_offset for log_error in log_errors]
    assert get_interval(row) == approx(expected)


def test_interval_narrows_as_the_area_approaches_a_whole_unit(calibrated_service):
    rows = [
        calibrated_service.get_single_estimate(bbox=(-34.918, -8.02, east, -7.98))
        for east in (-34.89, -34.875, -34.8705, -34.87)
    ]
    widths = [row["population_high"] - row["population_low"] for row in rows]
    assert widths == sorted(widths, reverse=True) and widths[2] > 0
    assert all(row["population_low"] < row["population"] < row["population_high"] <= 100_000 for row in rows[:3])
    for row in (rows[3], calibrated_service.get_single_estimate(municipality="a")):
        assert get_interval(row) == approx([100_000] * 2)


def test_nodata_widens_the_interval(calibrated_service):
    nodata_row, valid_row = (
        calibrated_service.get_single_estimate(bbox=(west, -8.02, west + 0.001, -7.98)) for west in (-34.918, -34.89)
    )
    nodata_ratio, valid_ratio = (row["population_high"] / row["population_low"] for row in (nodata_row, valid_row))
    assert nodata_ratio > 10 * valid_ratio


def test_partly_covered_unscaled_area_has_no_upper_bound(calibrated_service):
    partly_covered = calibrated_service.get_single_estimate(bbox=(-34.92, -8.02, -34.87, -7.98), scale=False)
    assert partly_covered["coverage"] < 0.95 and partly_covered["population_low"] > 0
    assert partly_covered["population_high"] is None


def test_interval_is_null_without_calibration(calibrated_service):
    geojson = calibrated_service.get_geojson(bbox=CITY_BBOX, model="uncalibrated")
    assert get_interval(geojson["features"][0]["properties"]) == [None, None]
    assert any("not calibrated" in note for note in geojson["notes"])


def run_validate(*arguments):
    result = run_cli("validate", *arguments)
    assert result.returncode == 0, result.stderr
    rows = [line.split() for line in result.stdout.split("spread by area\n")[1].split("\n\n")[0].splitlines()]
    return {name: [float(value) for value in values] for name, *values in rows}, result.stdout


def test_validate_compares_the_model_with_areal_weighting(demo_service, tmp_path):
    features = demo_service.get_geojson(by="municipality", scale=False)["features"]
    rows = [feature["properties"] for feature in features]
    csv_text = "Village counts\n\nCode;Population\n" + "".join(
        f"{row['code']};{2 * row['score']:.1f}\n" for row in rows
    )
    (tmp_path / "twice.csv").write_text(csv_text)
    metrics, text = run_validate("--truth", tmp_path / "twice.csv")
    assert (metrics["units"], metrics["unscaled_total_ratio"], metrics["overall_r2"][0]) == ([32], [0.5], 1)
    assert re.search(rf"^012 +{2 * rows[11]['score']:.0f} +{rows[11]['score']:.0f} ", text, re.MULTILINE)

    uniform_counts = [{"POPULATION": 1000 * row["area_km2"]} for row in rows]
    geometries = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    (tmp_path / "even.geojson").write_text(json.dumps(build_collection(geometries, uniform_counts)))
    model_r2, baseline_r2 = run_validate("--truth", tmp_path / "even.geojson")[0]["overall_r2"]
    assert baseline_r2 == 1 and model_r2 < 0.95


def test_validate_rejects_unusable_truth(tmp_path):
    for csv_text, expected_message in [
        ("code,population\n999,5\n", '"999"'),
        ("mesh,population\n53393599,5\n", "has imagery"),
    ]:
        (tmp_path / "truth.csv").write_text(csv_text)
        assert expected_message in get_error_message("validate", "--truth", tmp_path / "truth.csv")
    assert "`population`" in get_error_message("validate", "--truth", DEMO_DIRECTORY / "neighbourhoods.geojson")
