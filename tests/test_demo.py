"""The demo, and the curl examples in the README and the docs."""

import json
import re
import subprocess

import pytest
from shapely.geometry import shape

from support.service import AGE_GROUPS, ROOT
from support.shapes import sum_property


def test_neighbourhoods_sum_to_the_city_total(demo_service):
    geojson = demo_service.get_geojson(by="municipality")
    rows = [feature["properties"] for feature in geojson["features"]]
    assert [row["code"] for row in rows] == [f"{number:03}" for number in range(1, 33)]
    assert rows[-1]["name"] == "Águas Compridas"
    assert sum_property(rows) == pytest.approx(377_779, abs=1e-3)
    expected = pytest.approx([83_154, 264_440, 30_185], abs=1e-3)
    assert [sum_property(rows, age_group) for age_group in AGE_GROUPS] == expected
    actual = {(row["district"], row["basis"], row["age_basis"], row["jobs"]) for row in rows}
    assert actual == {("01", "census", "district", None)}
    assert (geojson["model"]["name"], geojson["census_year"]) == ("rgb-30m", 2010)
    assert geojson["imagery"][0]["source"] == "landsat7.tif"
    assert "IBGE" in " ".join(geojson["credits"])


def test_urban_density_exceeds_non_urban_density(demo_service):
    densities = {row["name"]: row["density_km2"] for row in demo_service.get_estimates(by="municipality")}
    assert densities["Rio Doce"] > 2 * densities["Zona rural"]
    sea_row = demo_service.get_single_estimate(bbox="-34.836,-8.04,-34.828,-8.025")
    assert sea_row["density_km2"] < densities["Rio Doce"] / 50


def test_unit_geometries_follow_rfc_7946(demo_service):
    for feature in (
        demo_service.get_geojson(by="municipality")["features"] + demo_service.get_geojson(by="district")["features"]
    ):
        geometry = shape(feature["geometry"])
        assert geometry.geom_type == "MultiPolygon" and geometry.is_valid, feature["id"]
        assert all(part.exterior.is_ccw for part in geometry.geoms)


def find_curl_commands():
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    text = "\n".join(page.read_text() for page in pages).replace("\\\n", "")
    commands = re.findall(r"^curl .*", text, re.MULTILINE)
    assert len(commands) >= 4
    return commands


@pytest.mark.parametrize("curl_command", find_curl_commands())
def test_documented_curl_command_succeeds(demo_service, curl_command):
    command = curl_command.replace("http://127.0.0.1:8080", demo_service.url).replace(
        "curl ", "curl --noproxy '*' --fail-with-body ", 1
    )
    result = subprocess.run(command, shell=True, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    geojson = json.loads(result.stdout)
    assert geojson.get("models") or sum_property(feature["properties"] for feature in geojson["features"]) > 0
