"""`skycensus-train adapt`, with synthetic totals for squares of the demo scene."""

import json
import subprocess

import pytest
import shapely
from pytest import approx

from support.service import build_environment, start_service
from support.shapes import build_collection, sum_property, write_units

SQUARES = [
    shapely.box(x, y, x + 0.008, y + 0.01)
    for x in [-34.914 + 0.008 * index for index in range(8)]
    for y in [-8.03 + 0.01 * index for index in range(7)]
]


@pytest.fixture
def run_adapt(tmp_path, scene_path, trainer_binary):
    """A function that runs the command. Each square is a district of eight strip-shaped municipalities."""

    def split_into_strips(square):
        west, south, _, north = square.bounds
        return [shapely.box(west + 0.001 * index, south, west + 0.001 * (index + 1), north) for index in range(8)]

    def run_adapt(totals, *flags):
        units = {
            f"{square_index}-{strip_index}": (f"d{square_index}", strip)
            for square_index, square in enumerate(SQUARES)
            for strip_index, strip in enumerate(split_into_strips(square))
        }
        rows = "".join(f"d{index},{population:.2f}\n" for index, population in enumerate(totals))
        (tmp_path / "totals.csv").write_text("code,population\n" + rows)
        sources = ["--imagery", f"day={scene_path}", "--municipalities", write_units(tmp_path / "units.geojson", units)]
        command = [trainer_binary, "adapt", *sources, "--totals", "totals.csv", "--out", "out", *flags]
        return subprocess.run(command, cwd=tmp_path, env=build_environment({}), capture_output=True, text=True)

    return run_adapt


def read_held_out_r2(bundle_directory):
    """Returns R² on the held-out units, (before, after) adaptation."""
    return [
        metrics["values"]["overall_r2"]
        for metrics in json.loads((bundle_directory / "manifest.json").read_text())["figures"]
    ]


def test_adaptation_reduces_held_out_error(run_adapt, service_without_census, scene_path, tmp_path):
    # The synthetic population is a power of the mean red value.
    totals = [
        3000 * (row["age_0_14"] / 20) ** 1.5
        for row in service_without_census.get_estimates(build_collection(SQUARES), model="mean")
    ]
    result = run_adapt(totals)
    assert result.returncode == 0 and "are kept" not in result.stdout, result.stderr
    r2_before, r2_after = read_held_out_r2(tmp_path / "out")
    assert 1 - r2_after < 0.7 * (1 - r2_before) and f"{r2_after:.3f}" in result.stdout
    with start_service("--model", tmp_path / "out", "--imagery", f"day={scene_path}") as service:
        actual = sum_property(service.get_estimates(build_collection(SQUARES), model="rgb-30m-adapted"))
        assert actual == approx(sum(totals), rel=0.1)
    assert "own directory" in run_adapt(totals, "--model", "out").stderr


def test_better_original_weights_are_only_rescaled(run_adapt, service_without_census, scene_path, tmp_path):
    totals = [3 * row["score"] for row in service_without_census.get_estimates(build_collection(SQUARES))]
    # The strips have equal areas, so the power law can only worsen the fit.
    result = run_adapt(totals, "--power-law", "1")
    assert "are kept" in result.stdout, result.stdout + result.stderr
    with start_service("--model", tmp_path / "out", "--imagery", f"day={scene_path}") as service:
        actual = [row["population"] for row in service.get_estimates(build_collection(SQUARES))]
        assert actual == approx(totals, rel=1e-3, abs=0.01)


def test_too_few_totals_are_rejected(run_adapt, tmp_path):
    assert "at least 8 units" in run_adapt([100] * 5).stderr and not (tmp_path / "out").exists()
