"""Scaling of cells to census totals."""

import json

import pytest
import shapely
from pytest import approx

from support.bundles import write_bundle
from support.census import EAST, UNITS, WEST, estimate_units
from support.service import AGE_GROUPS, get_error_message, start_service
from support.shapes import build_collection

CONFLICT_WARNING = "the finer totals win, and a shortfall is unlocated: 01"


def test_census_mismatches_are_logged_at_startup(build_flags):
    units = UNITS | {"022": ("02", shapely.box(-34.865, -7.98, -34.84, -7.96))}
    flags = build_flags("code,population\n01,900\n011,600\n012,400\n77,5\n", units)
    with start_service(*flags, allow_warnings=True) as service:
        warnings = "\n".join(line for line in service.log.splitlines() if "WARN" in line)
        assert "in its district's total): 77" in warnings
        assert "from imagery alone: 021, 022" in warnings
        assert CONFLICT_WARNING in warnings
        assert "assigned to the smaller unit: 021, 022" in warnings
        assert service.get_single_estimate(district="01")["population"] == approx(1000)
        assert service.get_single_estimate(municipality="021")["basis"] == "imagery"


@pytest.mark.parametrize(
    ("rows", "expected_warning"),
    [
        ("01,1000,100,200,600,200\n011,600,500,100,400,100", CONFLICT_WARNING),
        ("01,1000,100,200,600,200\n011,600,50,500,50,50", CONFLICT_WARNING),
        ("01,1000,,,,\n011,1000,,,,", CONFLICT_WARNING),
        ("01,1000,100,200,*,200", "line 2 of totals.csv"),
    ],
)
def test_inconsistent_totals_are_logged(build_flags, rows, expected_warning):
    assert expected_warning in estimate_units(*build_flags(f"code,population,jobs,{','.join(AGE_GROUPS)}\n{rows}\n"))[1]


def test_municipality_total_is_subtracted_from_its_district(build_flags):
    rows, _ = estimate_units(*build_flags("code,population,year\n01,1000,2020\n01,700,2010\n011,100,2020\n"))
    assert [rows["011"]["population"], rows["012"]["population"]] == approx([100, 900])
    assert rows["021"]["population"] == approx(rows["021"]["score"])


def test_age_groups_below_the_total_are_prorated(build_flags):
    rows, _ = estimate_units(*build_flags(f"code,population,{','.join(AGE_GROUPS)}\n021,1000,180,540,180\n"))
    assert [rows["021"][age_group] for age_group in AGE_GROUPS] == approx([200, 600, 200])


def test_cell_on_a_boundary_uses_the_factor_of_each_unit(build_flags):
    with start_service(*build_flags("code,population\n011,1000\n012,90000\n021,0\n")) as service:
        factors = {row["code"]: row["population"] / row["score"] for row in service.get_estimates(by="municipality")}
        west, east, combined = service.get_estimates(
            build_collection(
                [
                    shapely.box(-34.88 + west_offset, -8.0, -34.88 + east_offset, -7.9999)
                    for west_offset, east_offset in [(-1e-4, 0), (0, 1e-4), (-1e-4, 1e-4)]
                ]
            )
        )
        expected = west["score"] * factors["011"] + east["score"] * factors["012"]
        assert combined["population"] == approx(expected, rel=1e-5)
        straddling = service.get_single_estimate(bbox="-34.91,-8.02,-34.88,-7.98")
        outside_units = service.get_single_estimate(bbox="-34.91,-8.02,-34.9,-7.98")
        assert (straddling["basis"], outside_units["basis"]) == ("mixed", "imagery")
        assert straddling["population"] == approx(1000 + outside_units["score"])
        unscaled = service.get_single_estimate(municipality="011", scale=False)
        assert (unscaled["population"], unscaled["basis"]) == (approx(unscaled["score"]), "imagery")


def test_census_jobs_are_allocated_by_predicted_jobs_or_population(build_flags, tmp_path):
    totals = "code,population,jobs\n01,1000,400\n"
    rows, _ = estimate_units(*build_flags(totals))
    expected = [approx(rows["011"]["population"] * 0.4), approx(rows["012"]["population"] * 0.4), None]
    assert [rows[code]["jobs"] for code in UNITS] == expected
    jobs_model_flags = build_flags(totals, model=write_bundle(tmp_path, outputs=("score", "jobs")))
    rows, unscaled_rows = estimate_units(*jobs_model_flags)[0], estimate_units(*jobs_model_flags, "--scale", "false")[0]
    expected = 400 * unscaled_rows["011"]["jobs"] / (unscaled_rows["011"]["jobs"] + unscaled_rows["012"]["jobs"])
    assert rows["011"]["jobs"] == approx(expected)


def test_unit_without_a_district_is_also_a_district(build_flags):
    with start_service(*build_flags("code,population\n01,1000\n", {"01": (None, WEST | EAST)})) as service:
        for by in ("municipality", "district"):
            row = service.get_single_estimate(by=by)
            assert (row["code"], row["name"], row["population"]) == ("01", "Unit 01", approx(1000))


def test_config_maps_field_names(tmp_path, scene_path):
    (tmp_path / "units.geojson").write_text(json.dumps(build_collection([WEST], [{"geocode": 7, "nome": "Sé"}])))
    (tmp_path / "totals.csv").write_text("Código;Pessoas\n7;1234\n")
    sources = f'municipalities = "units.geojson"\ntotals = "totals.csv"\nimagery.day = "{scene_path.as_posix()}"\n'
    (tmp_path / "unmapped.toml").write_text(sources)
    message = get_error_message("estimate", "--by", "municipality", "--config", tmp_path / "unmapped.toml")
    assert "geocode, nome" in message
    field_mapping = 'municipality_fields = { code = "geocode", name = "nome" }\n'
    field_mapping += 'totals_columns = { code = "Código", population = "Pessoas" }'
    (tmp_path / "mapped.toml").write_text(sources + field_mapping)
    rows, _ = estimate_units("--config", tmp_path / "mapped.toml")
    assert (rows["7"]["name"], rows["7"]["population"]) == ("Sé", approx(1234))


EXTRA_COLUMNS_CONFIG = 'extra_columns = { girls_6_11 = "age_0_14", households = "population" }\n'
TOTALS_WITH_EXTRAS = f"code,population,{','.join(AGE_GROUPS)},girls_6_11,Households\n01,1000,200,600,200,40,300\n"


def test_extra_columns_are_allocated_by_their_weight_variable(build_flags):
    flags = build_flags(TOTALS_WITH_EXTRAS + "02,50,10,30,10,,20\n", config=EXTRA_COLUMNS_CONFIG)
    with start_service(*flags) as service:
        assert service.http.get("/v1/models").json()["models"][0]["extra_columns"] == ["girls_6_11", "households"]
        district = service.get_single_estimate(district="01")
        box_row = service.get_single_estimate(bbox="-34.89,-8.01,-34.87,-8.0")
        assert service.get_single_estimate(district="01", scale=False)["households"] is None
    assert (district["girls_6_11"], district["households"]) == approx((40, 300))
    expected = (box_row["age_0_14"] / 5, box_row["population"] * 0.3)
    assert (box_row["girls_6_11"], box_row["households"]) == approx(expected)
    assert box_row["age_0_14"] / box_row["population"] != approx(0.2, rel=1e-3)


def test_extra_column_is_null_where_one_unit_has_no_value(build_flags):
    flags = build_flags(TOTALS_WITH_EXTRAS + "02,50,10,30,10,,20\n", config=EXTRA_COLUMNS_CONFIG)
    with start_service(*flags) as service:
        geojson = service.get_geojson(bbox="-34.9,-8.02,-34.86,-7.96")
    row = geojson["features"][0]["properties"]
    assert (row["girls_6_11"], row["households"]) == (None, approx(320))
    assert any("girls_6_11" in note for note in geojson["notes"])


def test_posted_property_that_conflicts_with_an_extra_column_is_renamed(build_flags):
    flags = build_flags(TOTALS_WITH_EXTRAS + "02,50,10,30,10,,20\n", config=EXTRA_COLUMNS_CONFIG)
    with start_service(*flags) as service:
        row = service.get_single_estimate(build_collection([WEST], [{"households": "mine"}]))
    assert (row["input_households"], row["households"]) == ("mine", approx(row["population"] * 0.3))


def test_municipality_extra_count_is_subtracted_from_its_district(build_flags):
    rows, _ = estimate_units(*build_flags(TOTALS_WITH_EXTRAS + "011,400,,,,,250\n", config=EXTRA_COLUMNS_CONFIG))
    assert [rows[code]["households"] for code in ("011", "012")] == approx([250, 50])
    assert rows["011"]["girls_6_11"] == approx(rows["011"]["age_0_14"] / 5)


def test_extra_column_without_its_weight_variable_is_allocated_by_population(build_flags):
    config = 'extra_columns.shops = "jobs"\ntotals_columns.shops = ["Bakers", "Grocers"]'
    rows, _ = estimate_units(*build_flags("code,population,Bakers,Grocers\n01,1000,4,6\n", config=config))
    assert (rows["011"]["jobs"], rows["011"]["shops"]) == (None, approx(rows["011"]["population"] / 100))


@pytest.mark.parametrize(
    ("config", "expected_message"),
    [
        ('extra_columns.cars = "population"', "cars"),
        ('extra_columns.households = "children"', "unknown variant `children`"),
        ('extra_columns.score = "population"\ntotals_columns.score = "households"', '"score"'),
        ('extra_columns."Girls 6-11" = "age_0_14"', "a-z, 0-9 and _"),
        ('totals_columns.housholds = "Households"', '"housholds"'),
    ],
)
def test_invalid_extra_column_fails_startup(build_flags, config, expected_message):
    message = get_error_message("estimate", "--by", "district", *build_flags(TOTALS_WITH_EXTRAS, config=config))
    assert expected_message in message
