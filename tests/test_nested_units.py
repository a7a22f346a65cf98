"""Boundaries whose features overlap: units that share an area, and a district's own feature."""

import pytest
import shapely
from pytest import approx
from shapely.geometry import shape

from support.census import EAST, NORTH, UNITS, WEST, estimate_units
from support.service import approx_row, get_error_message, start_service
from support.shapes import sum_property

TOTALS = "code,population\n011,600\n012,400\n021,200\n"
DISTRICT_TOTALS = "code,population\n01,1000\n02,200\n"


@pytest.mark.parametrize(
    "smaller_unit",
    [shapely.box(-34.885, -8.02, -34.87, -7.98), shapely.box(-34.895, -8.01, -34.885, -8.0)],
    ids=["crossing", "enclave"],
)
def test_overlap_is_counted_once_in_the_smaller_unit(build_flags, smaller_unit):
    disjoint_units = UNITS | {"011": ("01", WEST - smaller_unit), "012": ("01", smaller_unit)}
    overlap_bbox = (WEST & smaller_unit).bounds
    with start_service(*build_flags(TOTALS, disjoint_units)) as service:
        expected_rows = service.get_estimates(by="municipality")
        expected_overlap = service.get_single_estimate(bbox=overlap_bbox)
    with start_service(*build_flags(TOTALS, disjoint_units | {"011": ("01", WEST)}), allow_warnings=True) as service:
        assert "assigned to the smaller unit: 011, 012" in service.log
        features = service.get_geojson(by="municipality")["features"]
        assert [feature["properties"] for feature in features] == [approx_row(row, 1e-5) for row in expected_rows]
        assert shape(features[0]["geometry"]).area == approx((WEST - smaller_unit).area)
        actual_population = service.get_single_estimate(bbox=overlap_bbox)["population"]
        assert actual_population == approx(expected_overlap["population"], rel=1e-4)


@pytest.mark.parametrize(("geometry", "expected_codes"), [(WEST, "011"), (WEST | EAST, "011, 012")])
def test_unit_that_other_units_cover_is_rejected(build_flags, geometry, expected_codes):
    flags = build_flags(TOTALS, UNITS | {"019": ("01", geometry)})
    assert f"019 is covered by other units ({expected_codes})" in get_error_message(
        "estimate", "--by", "district", *flags
    )


@pytest.mark.parametrize("parent_code", [None, "01", "country"])
def test_district_feature_names_the_district_and_is_not_a_unit(build_flags, parent_code):
    expected_rows, _ = estimate_units(*build_flags(DISTRICT_TOTALS))
    flags = build_flags(DISTRICT_TOTALS, {"01": (parent_code, WEST | EAST)} | UNITS)
    rows, log = estimate_units(*flags)
    assert rows == expected_rows and "WARN" not in log
    district = estimate_units(*flags, by="district")[0]["01"]
    assert (district["name"], district["population"], district["population_unlocated"]) == ("Unit 01", approx(1000), 0)


def test_partly_loaded_district_reports_the_rest_as_unlocated(build_flags):
    # Both districts have the same density, so the correction that is fitted on 02 also holds in 01.
    predicted, _ = estimate_units(*build_flags(DISTRICT_TOTALS), "--scale", "false")
    west, east, north = (2 * predicted[code]["population"] for code in UNITS)
    units = {"01": (None, WEST | EAST), "011": ("01", WEST), "021": ("02", NORTH)}
    with start_service(*build_flags(f"code,population\n01,{west + east:.0f}\n02,{north:.0f}\n", units)) as service:
        municipalities = service.get_estimates(district="01", by="municipality")
        district = service.get_single_estimate(district="01")
    assert sum_property(municipalities) == approx(west, rel=0.01)
    assert district["population"] == approx(west + east, abs=1)
    assert district["population_unlocated"] == approx(district["population"] - sum_property(municipalities))


def test_municipality_with_the_code_of_another_district_stays_a_unit(build_flags):
    units = {"011": ("01", WEST), "012": ("01", EAST), "01": ("02", NORTH)}
    rows, _ = estimate_units(*build_flags("code,population\n011,600\n012,400\n", units))
    assert rows.keys() == {"011", "012", "01"}
