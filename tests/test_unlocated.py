"""Totals that imagery or boundaries do not cover, and the labels that say what a count rests on."""

import csv
import io
import json

import pytest
import shapely
from pytest import approx

from support import rasters
from support.bundles import write_bundle
from support.census import EAST, NORTH, UNITS, WEST, build_census_flags, estimate_units
from support.service import AGE_GROUPS, DEMO_DIRECTORY, run_cli, start_service
from support.shapes import sum_nullable_property, sum_property

#: South of the scene.
OUTSIDE = shapely.box(-34.9, -8.12, -34.86, -8.08)
#: Imagery covers district 02, but only two of the three municipalities of district 01.
PARTLY_COVERED_UNITS = UNITS | {"013": ("01", OUTSIDE)}
TOTALS = "code,population,age_0_14,age_15_64,age_65_plus,jobs\n01,100000,20000,70000,10000,40000\n02,6000,,,,\n"


def get_units(service, by="municipality", **parameters):
    return {row["code"]: row for row in service.get_estimates(by=by, **parameters)}


def join_notes(service, *arguments, **parameters):
    return " ".join(service.get_geojson(*arguments, **parameters)["notes"])


@pytest.fixture(scope="module")
def partial_service(tmp_path_factory, scene_path, mean_model):
    census_flags = build_census_flags(tmp_path_factory.mktemp("census"), TOTALS, PARTLY_COVERED_UNITS)
    with start_service("--model", mean_model, "--imagery", f"day={scene_path}", *census_flags) as service:
        yield service


def test_municipality_without_imagery_has_no_counts(partial_service):
    row = partial_service.get_single_estimate(municipality="013")
    assert (row["coverage"], row["is_census_count"]) == (0, False)
    assert all(row[name] is None for name in ("population", "jobs", *AGE_GROUPS, "basis", "age_basis"))


def test_covered_part_has_the_prediction_corrected_by_covered_units(partial_service):
    rows = get_units(partial_service)
    correction = 6000 * rows["021"]["coverage"] / rows["021"]["score"]
    covered_rows = [rows["011"], rows["012"]]
    assert sum_property(covered_rows) == approx(sum_property(covered_rows, "score") * correction, rel=1e-5)
    assert {(row["basis"], row["population_unlocated"]) for row in covered_rows} == {("mixed", None)}


def test_partly_covered_district_keeps_its_totals(partial_service):
    row = partial_service.get_single_estimate(district="01")
    assert [row[name] for name in ("population", *AGE_GROUPS, "jobs")] == approx([100000, 20000, 70000, 10000, 40000])
    assert (row["basis"], row["age_basis"], row["is_census_count"]) == ("census", "census", True)


@pytest.mark.parametrize("parameters", [{"by": "municipality"}, {"by": "cell", "clip": True}])
def test_parts_add_up_with_the_unlocated_population(partial_service, parameters):
    located = sum_nullable_property(partial_service.get_estimates(district="01", **parameters), "population")
    unlocated = partial_service.get_single_estimate(district="01")["population_unlocated"]
    assert unlocated > 50000
    assert located + unlocated == approx(100000, rel=1e-5)


def test_covered_unit_has_no_unlocated_population(partial_service):
    assert partial_service.get_single_estimate(district="02")["population_unlocated"] == 0


def test_box_around_a_unit_excludes_its_unlocated_population(partial_service):
    rows = get_units(partial_service, district="01")
    box = partial_service.get_single_estimate(bbox=shapely.union(WEST, EAST).bounds)
    assert box["population"] == approx(sum_nullable_property(rows.values(), "population"), rel=1e-5)


def test_csv_reports_the_unlocated_population(partial_service):
    unlocated = partial_service.get_single_estimate(district="01")["population_unlocated"]
    text = partial_service.send_request(by="municipality", f="csv").text
    assert f"district 01: {unlocated:.0f}" in next(csv.DictReader(io.StringIO(text)))["notes"]


def test_correction_does_not_depend_on_the_first_request(partial_service, build_flags):
    result = run_cli("estimate", "--municipality", "011", *build_flags(TOTALS, PARTLY_COVERED_UNITS))
    (feature,) = json.loads(result.stdout)["features"]
    assert feature["properties"] == partial_service.get_single_estimate(municipality="011")


def test_prediction_is_capped_at_the_total(build_flags):
    rows, _ = estimate_units(*build_flags("code,population\n01,50\n02,6000\n", PARTLY_COVERED_UNITS))
    assert sum_property([rows["011"], rows["012"]]) == approx(50)
    assert max(rows["011"]["population"], rows["012"]["population"]) < 50


def test_unit_without_imagery_keeps_its_own_total(build_flags):
    with start_service(
        *build_flags("code,population\n013,700\n", PARTLY_COVERED_UNITS), allow_warnings=True
    ) as service:
        row = service.get_single_estimate(municipality="013")
        assert (row["population"], row["population_unlocated"], row["is_census_count"]) == (700, 700, True)
        assert service.get_single_estimate(bbox=OUTSIDE.buffer(-0.01).bounds)["population"] is None


def test_clipping_keeps_a_unit_inside_the_polygon_whole(build_flags):
    triangle = shapely.Polygon([(-34.9, -8.12), (-34.86, -8.12), (-34.88, -7.98)])
    with start_service(*build_flags("code,population\n011,90000\n", {"011": ("01", triangle)})) as service:
        expected = service.get_single_estimate(municipality="011")
        polygon = shapely.geometry.mapping(triangle.buffer(0.001))
        row = service.get_single_estimate(polygon, by="municipality", clip=True)
    assert row["is_census_count"] and row["population"] == approx(90000)
    assert row["population_unlocated"] == approx(expected["population_unlocated"]) and row["population_unlocated"] > 0


def test_small_gap_takes_the_density_of_its_unit(build_flags):
    gap = shapely.box(-34.9, -8.085, -34.89, -8.08)
    with start_service(*build_flags(TOTALS, UNITS | {"013": ("01", gap)})) as service:
        row, district = service.get_single_estimate(municipality="013"), service.get_single_estimate(district="01")
    assert row["density_km2"] == approx(district["density_km2"], rel=1e-4)
    assert (row["age_basis"], district["population_unlocated"]) == ("district", 0)


def test_share_of_a_total_is_not_a_census_count(build_flags):
    rows, _ = estimate_units(*build_flags("code,population\n01,1000\n011,400\n02,50\n"))
    assert {code: row["is_census_count"] for code, row in rows.items()} == {"011": True, "012": False, "021": False}


@pytest.mark.parametrize(("ages", "expected"), [("200,680,100", "census"), ("200,500,100", "prorated")])
def test_ages_far_from_the_population_are_labelled_prorated(build_flags, ages, expected):
    rows, _ = estimate_units(*build_flags(f"code,population,{','.join(AGE_GROUPS)}\n011,1000,{ages}\n"))
    assert rows["011"]["age_basis"] == expected


@pytest.mark.parametrize("totals", ["01,1000\n019,300\n", "01,1000\n011,500\n012,200\n"])
def test_municipality_without_boundary_is_unlocated(build_flags, totals):
    with start_service(*build_flags(f"code,population\n{totals}"), allow_warnings=True) as service:
        assert sum_property(get_units(service, district="01").values()) == approx(700)
        district = service.get_single_estimate(district="01")
    assert (district["population"], district["population_unlocated"]) == approx((1000, 300))


def test_total_under_an_obsolete_code_stays_with_the_loaded_municipality(build_flags):
    rows, _ = estimate_units(*build_flags("code,population\n01,1000\n011,600\n019,400\n"))
    assert rows["012"]["population"] == approx(400)


def test_municipality_without_boundary_keeps_its_share_in_a_projection(build_flags):
    flags = build_flags("code,year,population\n01,2020,1000\n019,2020,800\n01,2030,1100\n")
    row = estimate_units(*flags, "--year", 2030, by="district")[0]["01"]
    assert (row["population"], row["population_unlocated"]) == approx((1100, 880))


def test_district_keeps_its_total_beside_a_municipality_of_another_year(build_flags):
    flags = build_flags("code,year,population\n01,2010,1000\n011,2020,900\n")
    row = estimate_units(*flags, "--year", 2010, by="district")[0]["01"]
    assert (row["population"], row["is_census_count"]) == (approx(1000), True)


def test_undated_district_total_gives_the_same_remainder_in_every_year(build_flags):
    flags = build_flags("code,year,population\n01,,1000\n011,2010,200\n011,2020,300\n")
    assert [estimate_units(*flags, "--year", year)[0]["012"]["population"] for year in (2010, 2020)] == approx(
        [700] * 2
    )


def test_each_municipality_grows_from_the_year_of_its_own_total(build_flags):
    totals = "code,year,population\n011,2010,100\n012,2020,100\n01,2010,500\n01,2020,1000\n01,2030,1100\n"
    rows, _ = estimate_units(*build_flags(totals, UNITS | {"021": ("01", NORTH)}), "--year", 2030)
    assert [rows[code]["population"] for code in ("011", "012", "021")] == approx([220, 110, 770])


def test_total_of_another_district_is_not_subtracted(build_flags):
    rows, _ = estimate_units(*build_flags("code,population\n01,1000\n03,300\n031,300\n"))
    assert sum_property([rows["011"], rows["012"]]) == approx(1000)


@pytest.mark.parametrize(
    ("totals", "expected"),
    [("01,1000\n", "none is missing"), ("01,1000\n777,5\n", "777"), ("01,1000\n011,900\n012,900\n", "do not add up")],
)
def test_notes_report_assumptions_about_the_totals(build_flags, totals, expected):
    with start_service(*build_flags(f"code,population\n{totals}"), allow_warnings=True) as service:
        assert expected in join_notes(service, municipality="011")
        assert expected not in join_notes(service, municipality="011", scale=False)


@pytest.mark.parametrize("rows", ["001,2010,200000\n001,2020,300000\n", "001,2020,300000\n"])
def test_totals_of_different_years_are_not_subtracted(tmp_path, scene_path, mean_model, rows):
    def estimate_neighbourhoods(totals, year):
        (tmp_path / "totals.csv").write_text(f"code,year,population\n01,2010,377779\n{totals}")
        boundary_flags = ["--municipalities", DEMO_DIRECTORY / "neighbourhoods.geojson"]
        flags = ["--model", mean_model, "--imagery", f"day={scene_path}", *boundary_flags]
        return estimate_units(*flags, "--totals", tmp_path / "totals.csv", "--year", year)[0]

    expected = estimate_neighbourhoods(rows.replace("001,2020,300000\n", ""), 2010)
    actual = estimate_neighbourhoods(rows, 2020)
    assert actual["001"]["population"] == approx(300000)
    assert actual["002"]["population"] == approx(expected["002"]["population"])


@pytest.mark.parametrize("uses_fallback", [False, True])
def test_validated_region_is_judged_cell_by_cell(tmp_path, scene_path, uses_fallback):
    border = -34.8755
    flags = ["--model", write_bundle(tmp_path, validated=(-35, -9, border, -7))]
    if uses_fallback:
        flags = ["--model", write_bundle(tmp_path, "score", ["score"]), *flags]
    with start_service(*flags, "--imagery", f"day={scene_path}") as service:
        features = service.get_geojson(bbox=(-34.885, -8.0, -34.865, -7.999), by="cell")["features"]
    for feature in features:
        is_inside = shapely.geometry.shape(feature["geometry"]).centroid.x < border
        assert (feature["properties"]["age_65_plus"] is not None) == is_inside
    assert {feature["properties"]["age_basis"] for feature in features} == {"model", None}


def test_upload_is_scaled_on_request(partial_service, tmp_path):
    upload = rasters.write_geotiff(tmp_path / "dark.tif", rasters.RGB_PIXELS // 2 + 1)
    unscaled = partial_service.get_single_estimate(upload, bbox=NORTH.bounds)
    assert (unscaled["population"], unscaled["basis"]) == (approx(unscaled["score"]), "imagery")
    assert "scale=true" in join_notes(partial_service, upload)
    scaled = partial_service.get_single_estimate(upload, bbox=NORTH.bounds, scale=True)
    assert (scaled["population"], scaled["basis"]) == (approx(6000, rel=1e-5), "census")
