"""Imagery and totals of several years, and the change between them."""

import json
import math

import numpy as np
import pytest
import shapely
from pytest import approx

from support import rasters
from support.bundles import write_bundle
from support.census import EAST, build_census_flags
from support.service import AGE_GROUPS, get_error_message, run_cli, start_service
from support.shapes import build_collection, sum_property

#: A log error of 0.1 for each area, and another 0.1 shared by the whole scene.
TEN_PERCENT_ERROR = {"shared": 0.1, "below": [math.log(0.1), 0, 0, 0], "above": [math.log(0.1), 0, 0, 0]}
BASELINE_PIXELS = rasters.RGB_PIXELS // 4 * 2 + 2
#: Boxes in the west of district 01, in its east, and outside every unit.
WEST_BBOX, EAST_BBOX, OUTSIDE_BBOX = (
    "-34.898,-8.01,-34.885,-8.0",
    "-34.875,-8.01,-34.865,-8.0",
    "-34.91,-8.01,-34.902,-8.0",
)
#: The first pixel column of municipality 012, within two pixels.
BOUNDARY_COLUMN = 139


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """Holds two bundles and three scenes: a baseline, one with 50% growth in the east, and one with no-data there."""
    data_directory = tmp_path_factory.mktemp("years")
    growth_pixels, nodata_pixels = BASELINE_PIXELS.copy(), BASELINE_PIXELS.copy()
    growth_pixels[..., BOUNDARY_COLUMN:] = BASELINE_PIXELS[..., BOUNDARY_COLUMN:] // 2 * 3
    nodata_pixels[..., BOUNDARY_COLUMN:] = 0
    for name, pixels in {"baseline": BASELINE_PIXELS, "growth": growth_pixels, "nodata": nodata_pixels}.items():
        rasters.write_geotiff(data_directory / f"{name}.tif", pixels, nodata=0)
    write_bundle(
        data_directory,
        "calibrated",
        intervals={"validated": TEN_PERCENT_ERROR},
        false_change={"calibration": TEN_PERCENT_ERROR},
    )
    write_bundle(data_directory, "uncalibrated", intervals={"validated": TEN_PERCENT_ERROR})
    return data_directory


def build_year_flags(data_directory, census_directory, totals, **scenes):
    imagery = [f"--imagery=day@{year}={data_directory / name}.tif" for name, year in scenes.items()]
    model_flags = ["--model", data_directory / "calibrated", "--model", data_directory / "uncalibrated"]
    return [*model_flags, *imagery, *build_census_flags(census_directory, totals)]


@pytest.fixture(scope="module")
def service(data_directory, tmp_path_factory):
    """Serves totals of 2010, and a projection for 2030, which has no imagery."""
    totals = "code,year,population\n01,2010,10000\n02,2010,3000\n01,2030,20000\n02,2030,3000\n"
    arguments = build_year_flags(
        data_directory, tmp_path_factory.mktemp("census"), totals, baseline=2010, nodata=2012, growth=2015
    )
    with start_service(*arguments) as service:
        yield service


def compute_expected_growth(baseline_row, later_row):
    """Returns the ratio of two predictions of a zone, shrunk by `TEN_PERCENT_ERROR` as docs/years.md specifies."""
    log_offset = math.sqrt(baseline_row["area_km2"])
    log_ratio = math.log((later_row["score"] + log_offset) / (baseline_row["score"] + log_offset))
    return math.exp(log_ratio - (0.1**2 + 0.1**2) / log_ratio)


def test_model_card_lists_the_years(service):
    model_card = service.http.get("/v1/models").json()["models"][0]
    assert model_card["years"] == [2010, 2012, 2015]
    assert model_card["census_years"] == [2010, 2030]
    assert model_card["default_year"] == 2015


def test_default_year_is_the_latest_imagery_year(service):
    assert service.get_geojson(bbox=EAST_BBOX) == service.get_geojson(bbox=EAST_BBOX, year=2015)


def test_unavailable_year_is_rejected_with_the_available_years(service):
    message = service.get_error_message(404, bbox=EAST_BBOX, year=2011)
    assert "2010, 2012, 2015" in message and "2010, 2030" in message
    assert "2030" in service.get_error_message(404, bbox=EAST_BBOX, year=2030, scale=False)
    assert "1999" in service.get_error_message(404, bbox=EAST_BBOX, compare=1999)


def test_comparing_a_year_with_itself_is_rejected(service):
    assert "compare" in service.get_error_message(400, bbox=EAST_BBOX, compare=2015)


def test_year_without_totals_follows_the_change_in_the_imagery(service):
    row_with_total = service.get_single_estimate(district="01", year=2010)
    geojson = service.get_geojson(district="01", year=2015)
    extrapolated_row = geojson["features"][0]["properties"]
    assert row_with_total["population"] == approx(1e4)
    assert row_with_total["population_high"] == approx(1e4)
    assert row_with_total["basis"] == "census"
    assert extrapolated_row["score"] > 1.2 * row_with_total["score"]
    assert extrapolated_row["population"] == approx(1e4 * compute_expected_growth(row_with_total, extrapolated_row))
    assert extrapolated_row["basis"] == "mixed"
    expected = extrapolated_row["population"] * math.exp(math.hypot(0.1, 0.1))
    assert extrapolated_row["population_high"] == approx(expected, rel=1e-3)
    assert (geojson["year"], geojson["census_year"], geojson["imagery"][0]["source"]) == (2015, 2010, "growth.tif")
    assert any("2015" in note and "change" in note for note in geojson["notes"])
    assert service.get_single_estimate(district="01", model="uncalibrated")["population_high"] is None


def test_projection_is_allocated_by_the_nearest_imagery_year(service):
    geojson = service.get_geojson(district="01", by="municipality", year=2030)
    rows = [feature["properties"] for feature in geojson["features"]]
    expected = [2e4 * row["score"] / sum_property(rows, "score") for row in rows]
    assert [row["population"] for row in rows] == approx(expected)
    assert (geojson["year"], geojson["census_year"], geojson["imagery"][0]["year"]) == (2030, 2030, 2015)
    assert any("2030" in note and "2015" in note for note in geojson["notes"])


@pytest.mark.parametrize("scale", [True, False])
def test_change_is_detected_only_where_the_imagery_changed(service, scale):
    geojson = service.get_geojson(bbox=EAST_BBOX, compare=2010, scale=scale)
    east = geojson["features"][0]["properties"]
    baseline_row = service.get_single_estimate(bbox=EAST_BBOX, year=2010, scale=scale)
    shrinkage = 1
    if scale:
        district_rows = [service.get_single_estimate(district="01", year=year) for year in (2010, 2015)]
        shrinkage = compute_expected_growth(*district_rows) * district_rows[0]["score"] / district_rows[1]["score"]
    assert east["population_change"] == approx(baseline_row["population"] * (1.5 * shrinkage - 1), rel=1e-4)
    factor = math.exp(math.hypot(0.1, 0.1))
    expected_interval = [
        east["population"] / factor - baseline_row["population"],
        east["population"] * factor - baseline_row["population"],
    ]
    assert [east["population_change_low"], east["population_change_high"]] == approx(expected_interval, rel=0.01)
    assert east["change_detectable"] is True
    assert (geojson["compared"]["year"], geojson["compared"]["imagery"][0]["source"]) == (2010, "baseline.tif")
    assert any("not been validated" in note for note in geojson["notes"])
    for bbox, expected_ratio in ((WEST_BBOX, shrinkage), (OUTSIDE_BBOX, 1)):
        row = service.get_single_estimate(bbox=bbox, compare=2010, scale=scale)
        expected = row["population"] * (1 - 1 / expected_ratio)
        assert (row["population_change"], row["change_detectable"]) == (approx(expected, rel=1e-3, abs=1e-3), False)
        assert row["population_change_low"] < 0 < row["population_change_high"]
    reversed_row = service.get_single_estimate(bbox=EAST_BBOX, year=2010, compare=2015, scale=scale)
    assert reversed_row["population_change"] == approx(-east["population_change"])
    assert reversed_row["change_detectable"] is True


def test_change_is_absent_without_compare(service):
    assert "population_change" not in service.get_single_estimate(bbox=EAST_BBOX)


def test_change_of_cells_sums_to_the_change_of_the_area(service):
    area_rows, cells = (
        service.get_estimates(bbox=EAST_BBOX, compare=2010, by=by, clip=True) for by in ("area", "cell")
    )
    assert sum_property(cells, "population_change") == approx(sum_property(area_rows, "population_change"))


def test_posted_property_that_conflicts_with_change_is_renamed(service):
    body = build_collection([EAST], [{"population_change": 1}])
    actual = service.get_single_estimate(body, compare=2010)["input_population_change"]
    assert actual == 1


def test_change_interval_is_null_without_calibration(service):
    row = service.get_single_estimate(bbox=EAST_BBOX, compare=2010, model="uncalibrated")
    assert row["population_change"] > 0
    assert {row[name] for name in ("population_change_low", "population_change_high", "change_detectable")} == {None}


def test_change_between_two_totals_is_exact(service):
    row = service.get_single_estimate(district="01", year=2030, compare=2010)
    assert [row[f"population_change{suffix}"] for suffix in ("", "_low", "_high")] == approx([1e4] * 3)
    assert service.get_single_estimate(district="02", year=2030, compare=2010)["change_detectable"] is False


def test_change_of_a_partial_unit_has_an_interval(service):
    part = service.get_single_estimate(municipality="012", year=2030, compare=2010)
    assert 0 < part["population_change_low"] < part["population_change"] < part["population_change_high"]


def test_nodata_is_not_reported_as_change(service):
    geojson = service.get_geojson(district="01", year=2012, compare=2010)
    row = geojson["features"][0]["properties"]
    assert (row["population"], row["population_change"], row["change_detectable"]) == (approx(1e4), None, None)
    assert any("too much no-data" in note for note in geojson["notes"])
    assert service.get_single_estimate(district="01", year=2012, compare=2010, scale=False)["population_change"] is None
    actual = service.get_single_estimate(bbox=WEST_BBOX, year=2012, compare=2010, scale=False)["change_detectable"]
    assert actual is False


def test_factors_fitted_on_nodata_are_not_extrapolated(data_directory, tmp_path):
    flags = build_year_flags(
        data_directory, tmp_path, "code,year,population\n01,2010,900\n02,2010,5\n", nodata=2010, growth=2015
    )
    with start_service(*flags) as service:
        assert service.get_single_estimate(district="01")["population"] == approx(900)


def test_totals_without_imagery_align_to_the_nearest_imagery_year(data_directory, tmp_path):
    totals = "code,year,population\n01,2001,900\n02,2001,5\n"
    with start_service(*build_year_flags(data_directory, tmp_path, totals, baseline=2010, growth=2015)) as service:
        geojson = service.get_geojson(district="01", year=2010)
        aligned_row, later_row = geojson["features"][0]["properties"], service.get_single_estimate(district="01")
        expected = (900, 900 * compute_expected_growth(aligned_row, later_row))
        assert (aligned_row["population"], later_row["population"]) == approx(expected)
        assert any("2001" in note and "2010" in note for note in geojson["notes"])
        assert service.get_single_estimate(district="01", year=2010, compare=2001)["population_change"] is None


def test_undated_totals_align_to_the_latest_imagery_year(data_directory, tmp_path):
    flags = build_year_flags(data_directory, tmp_path, "code,population\n01,900\n02,5\n", baseline=2010, growth=2015)
    with start_service(*flags) as service:
        assert service.get_single_estimate(district="01")["population"] == approx(900)
        assert service.get_single_estimate(district="01", year=2010)["population"] < 800


@pytest.mark.parametrize(
    "header",
    ["code,2010,2020,2190", "code,Population 2010,Population 2020,Pop_2190", "code,Population,,\n,2010,2020,2190"],
)
def test_wide_table_defaults_to_the_latest_past_year(data_directory, tmp_path, header):
    source_flags = ["--model", data_directory / "calibrated", "--imagery", f"day={data_directory / 'baseline.tif'}"]
    flags = [*source_flags, *build_census_flags(tmp_path, f"{header}\n01,100,200,800\n02,5,5,5\n")]
    with start_service(*flags) as service:
        assert service.get_single_estimate(district="01")["population"] == approx(200)
        row = service.get_single_estimate(municipality="011", year=2190, compare=2010)
        assert row["population_change"] == approx(row["population"] * 7 / 8)
        assert row["population_change_high"] == approx(row["population_high"] * 7 / 8)
        assert service.get_single_estimate(bbox=OUTSIDE_BBOX, compare=2010)["population_change"] is None


def test_municipalities_keep_their_shares_of_a_district_projection(data_directory, tmp_path):
    totals = f"code,year,population,{','.join(AGE_GROUPS)}\n011,2010,300,100,100,100\n012,2010,500,100,100,300\n"
    totals += "01,2030,1100,100,200,800\n02,2010,3,1,1,1\n02,2030,3,1,1,1\n"
    with start_service(*build_year_flags(data_directory, tmp_path, totals, baseline=2010)) as service:
        west, east = service.get_estimates(district="01", by="municipality", year=2030)
        expected = [approx([50, 100, 200]), approx([50, 100, 600])]
        assert [[row[age_group] for age_group in AGE_GROUPS] for row in (west, east)] == expected
        assert (west["age_basis"], service.get_single_estimate(municipality="011")["age_basis"]) == ("model", "census")


def test_district_total_is_exact_with_partial_municipality_totals(data_directory, tmp_path):
    totals = "code,year,population\n011,2010,300\n012,2010,500\n01,2010,800\n011,2020,450\n01,2020,1200\n"
    flags = build_year_flags(data_directory, tmp_path, totals + "02,2010,3\n02,2020,3\n", baseline=2010)
    with start_service(*flags, allow_warnings=True) as service:
        district = service.get_single_estimate(district="01", year=2020, compare=2010)
        row_with_total, row_without_total = service.get_estimates(
            district="01", by="municipality", year=2020, compare=2010
        )
    bound_names = ("population_low", "population_high", "population_change_low", "population_change_high")
    assert [district[name] for name in bound_names] == approx([1200, 1200, 400, 400])
    assert [row_with_total[name] for name in bound_names] == approx([450, 450, 150, 150])
    assert row_with_total["change_detectable"]
    assert [row_without_total[name] for name in bound_names] == approx([500, 1000, 0, 500], abs=1e-6)
    assert not row_without_total["change_detectable"]


@pytest.mark.parametrize(
    ("header", "year"), [(",,Last updated 2024\ncode,name,population", None), (",,2020\ncode,name,population", 2020)]
)
def test_year_in_a_header_comment_is_not_the_census_year(data_directory, tmp_path, header, year):
    flags = build_year_flags(data_directory, tmp_path, f"{header}\n01,West,800\n02,North,3\n", baseline=2010)
    with start_service(*flags) as service:
        assert service.get_geojson(district="01")["census_year"] == year


def test_false_change_calibration_covers_the_noise(tmp_path):
    model, rng = write_bundle(tmp_path), np.random.default_rng(1)
    for year in (2010, 2011):
        _, height, width = BASELINE_PIXELS.shape
        noise = np.kron(rng.lognormal(0, 0.25, (30, 30)), np.ones((12, 12)))[:height, :width]
        rasters.write_geotiff(tmp_path / f"{year}.tif", (BASELINE_PIXELS * noise).clip(1, 255).astype("u1"))
    corners = [(-34.91 + 0.004 * x, -8.035 + 0.004 * y) for x in range(20) for y in range(20)]
    squares = build_collection([shapely.box(x, y, x + 0.004, y + 0.004) for x, y in corners], [{"population": 0}] * 400)
    (tmp_path / "areas.geojson").write_text(json.dumps(squares))
    plan_toml = '[[places]]\nname = "Olinda"\nareas = "areas.geojson"\nscenes.a.day.path = "2010.tif"\n'
    (tmp_path / "plan.toml").write_text(plan_toml)
    assert "at least two scenes" in get_error_message("false-change", model, tmp_path / "plan.toml")
    (tmp_path / "plan.toml").write_text(plan_toml + 'scenes.b.day.path = "2011.tif"\n')
    result = run_cli("false-change", model, tmp_path / "plan.toml")
    assert "| Olinda: b against a | 400 |" in result.stdout, result.stderr

    flags = ["--model", model, *(f"--imagery=day@{year}={tmp_path}/{year}.tif" for year in (2010, 2011))]
    with start_service(*flags) as service:
        rows = service.get_estimates(squares, year=2010, compare=2011)
    detected_fraction = np.mean([row["change_detectable"] for row in rows])
    assert 0 < detected_fraction < 0.1 < np.median([abs(row["population_change"]) / row["population"] for row in rows])
    (metrics,) = json.loads((model / "manifest.json").read_text())["false_change"]["figures"]
    assert metrics["values"]["falsely_detected"] == approx(detected_fraction, abs=0.005)
