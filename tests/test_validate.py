"""The scores of the served population in `skycensus validate`."""

import json
import re
import statistics

import pytest
import shapely
from pytest import approx

from support.census import EAST, NORTH, UNITS, WEST, estimate_units
from support.service import run_cli
from support.shapes import build_collection

TOTALS = "code,population\n01,1000\n02,500\n"
#: One unit is mostly outside the imagery, and one is entirely outside.
UNITS_BEYOND_IMAGERY = UNITS | {
    "031": ("03", shapely.box(-35.0, -8.02, -34.9, -7.98)),
    "032": ("03", shapely.box(-35.1, -8.02, -35.0, -7.98)),
}


def run_validate(flags, truth_path, truth_text):
    """Returns the section on the served population, and its metrics as [all areas, covered areas]."""
    truth_path.write_text(truth_text)
    result = run_cli("validate", *flags, "--truth", truth_path)
    assert result.returncode == 0, result.stderr
    section = result.stdout.split("The served population")[1]
    rows = re.findall(r"^served_(\w+) +([\d.]+)%? +([\d.]+)%?$", section, re.MULTILINE)
    return section, {name: [float(value) for value in values] for name, *values in rows}


def format_truth(counts):
    return "code,population\n" + "".join(f"{code},{count}\n" for code, count in counts.items())


def test_scores_match_the_estimate_table(build_flags, tmp_path):
    flags = build_flags(TOTALS + "021,500\n03,90000\n", UNITS_BEYOND_IMAGERY)
    truth = {"011": 900, "012": 100, "021": 500, "031": 70000, "032": 20000}
    section, metrics = run_validate(flags, tmp_path / "truth.csv", format_truth(truth))
    rows = estimate_units(*flags)[0]
    errors = {code: abs(rows[code]["population"] - truth[code]) for code in ("011", "012", "031")}
    for column, codes in enumerate([["011", "012", "031"], ["011", "012"]]):
        expected = {
            "areas": len(codes),
            "median_absolute_error": statistics.median(100 * errors[code] / truth[code] for code in codes),
            "total_absolute_error": 100 * sum(map(errors.get, codes)) / sum(map(truth.get, codes)),
        }
        assert {name: values[column] for name, values in metrics.items()} == approx(expected, abs=0.051)
    assert re.search(rf"errors in people.*\n031 +70000 +{rows['031']['population']:.0f} ", section)
    assert re.search(r"errors in percent.*\n012 +100 +\d+ +\+\d+% +1.00", section)
    assert re.search(r"loaded totals already .*\n  021\n", section)
    assert re.search(r"is null.*people: 20000.*\n  032\n", section)


def test_unit_with_unlocated_population_is_a_loaded_total(build_flags, tmp_path):
    flags = build_flags(TOTALS + "03,90000\n", UNITS_BEYOND_IMAGERY)
    section, metrics = run_validate(flags, tmp_path / "truth.csv", format_truth({"011": 900, "03": 90000}))
    assert metrics["areas"] == [1, 1]
    assert re.search(r"loaded totals already .*\n  03\n", section)


def test_truth_that_equals_the_totals_has_no_score(build_flags, tmp_path):
    section, metrics = run_validate(build_flags(TOTALS), tmp_path / "truth.csv", TOTALS)
    assert metrics == {} and "No area can be scored" in section


@pytest.mark.parametrize("properties", [{"code": "021"}, {}])
def test_polygon_of_a_loaded_total_is_not_scored(build_flags, tmp_path, properties):
    truth = build_collection([WEST, NORTH], [{"population": 900}, {"population": 500} | properties])
    _, metrics = run_validate(build_flags(TOTALS, model="rgb-30m"), tmp_path / "truth.geojson", json.dumps(truth))
    assert metrics["areas"] == [1, 1]


def test_polygon_with_the_code_of_another_unit_is_scored_by_its_geometry(build_flags, tmp_path):
    flags, truth = build_flags(TOTALS), build_collection([EAST], [{"code": "021", "population": 100}])
    _, metrics = run_validate(flags, tmp_path / "truth.geojson", json.dumps(truth))
    assert metrics["total_absolute_error"][0] == approx(estimate_units(*flags)[0]["012"]["population"] - 100, abs=0.1)
