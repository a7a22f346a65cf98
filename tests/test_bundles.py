"""Manifest features: layers, band arithmetic, grids and outputs."""

import math

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely.geometry import shape

from support import rasters
from support.bundles import build_layer, write_bundle
from support.rasters import CITY_BBOX
from support.service import AGE_GROUPS, get_error_message, start_service
from support.shapes import build_collection, sum_property


def encode_uniform_geotiff(path, values, dtype="f4", band_names=None, **georeference):
    pixels = np.broadcast_to(np.array(values, dtype)[:, None, None], (len(values), *rasters.RGB_PIXELS.shape[1:]))
    set_band_names = band_names and rasters.set_attributes(descriptions=band_names)
    return rasters.write_geotiff(path, pixels, edit=set_band_names, **georeference).read_bytes()


def test_channels_are_computed_from_two_layers(tmp_path):
    layers = [build_layer(bands=("red", "nir")), build_layer("night", ["light"], "radiance", coarsest_pixel_m=1000)]
    channels = [
        {"band": {"layer": "day", "band": "red"}},
        {"difference": {"layer": "day", "a": "nir", "b": "red"}},
        {"log": {"layer": "night", "band": "light", "floor": 1}},
    ]
    day_image = encode_uniform_geotiff(tmp_path / "day.tif", [0.4, 0.1], band_names=("nir", "red"))
    night_image = encode_uniform_geotiff(
        tmp_path / "night.tif", [20], **rasters.georeference_at(-35.5, -7.5, pixel_m=500)
    )
    with start_service("--model", write_bundle(tmp_path, layers=layers, channels=channels)) as service:
        files = {"day": day_image, "night": night_image}
        cell = service.get_estimates(files=files, bbox="-34.87,-8,-34.869,-7.999", by="cell")[0]
        assert [cell[age_group] for age_group in AGE_GROUPS] == approx([0.1 / 0.25, 0.3 / 0.5, math.log(21)], rel=1e-5)
        assert "day, night" in service.get_error_message(400, day_image)
        assert 'layer "night"' in service.get_error_message(422, files={"day": day_image})
        message = service.get_error_message(
            422, files={"day": day_image, "night": encode_uniform_geotiff(tmp_path / "a.tif", [9], "u1")}
        )
        assert "radiance" in message


def test_mesh_grid_has_one_cell_per_mesh_square(tmp_path):
    mesh = {"rows_per_degree": 120, "columns_per_degree": 80, "south": 20, "north": 46}
    grid = {"block_pixels": 32, "cell_pixels": 32, "halo_pixels": 0, "mesh": mesh}
    model = write_bundle(
        tmp_path, outputs=["score"], weights=[[5, 0, 0]], count=("pow10", 2), grid=grid, people_per_score=3
    )
    image = encode_uniform_geotiff(tmp_path / "tokyo.tif", [0.1] * 3, **rasters.georeference_at(139.7, 35.7))
    with start_service("--model", model) as service:
        (cell,) = service.get_geojson(image, mesh="53393599", by="cell")["features"]
    assert shape(cell["geometry"]).bounds == approx((139.7375, 35.65833333, 139.75, 35.66666667))
    assert (cell["properties"]["score"], cell["properties"]["population"]) == approx((200, 600), rel=1e-4)


def test_missing_outputs_use_the_shares_of_fallback_models(tmp_path, scene_path, mean_model):
    coarse_grid = {"block_pixels": 32, "cell_pixels": 32, "halo_pixels": 0}
    score_model = write_bundle(tmp_path, "score", outputs=["score"], weights=[[100, 0, 0]], grid=coarse_grid)
    jobs_model = write_bundle(tmp_path, "jobs", outputs=["score", "jobs"], weights=[[1, 1, 1], [0.4, 0.4, 0.4]])
    flags = ["--imagery", f"day={scene_path}", "--model", score_model, "--model", mean_model, "--model", jobs_model]
    with start_service(*flags) as service:
        geojson = service.get_geojson(bbox=CITY_BBOX, by="cell")
        assert [geojson[key]["name"] for key in ("model", "ages_from", "jobs_from")] == ["score", "mean", "jobs"]
        for cell, fallback_row in zip(geojson["features"], service.get_estimates(geojson, model="mean"), strict=True):
            row = cell["properties"]
            expected = (fallback_row["share_65_plus"], row["score"] * 0.4)
            assert (row["share_65_plus"], row["jobs"]) == approx(expected, rel=1e-5)
        halves = service.get_estimates(
            build_collection([shapely.box(*CITY_BBOX[:3], -8), shapely.box(CITY_BBOX[0], -8, *CITY_BBOX[2:])])
        )
        assert sum_property(halves, "age_0_14") == approx(service.get_single_estimate(bbox=CITY_BBOX)["age_0_14"])
        assert service.get_single_estimate(scene_path, bbox=CITY_BBOX) == service.get_single_estimate(bbox=CITY_BBOX)


def test_cloud_output_lowers_coverage(tmp_path):
    model = write_bundle(tmp_path, outputs=["score", "cloud"], weights=[[1, 0, 0], [1, -1, 0]])
    pixels = np.full_like(rasters.RGB_PIXELS, 100)
    pixels[0] = np.where(np.arange(349) < 87, 200, 50)
    with start_service("--model", model) as service:
        actual = service.get_single_estimate(rasters.write_geotiff(tmp_path / "a.tif", pixels))["coverage"]
        assert actual == approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"format": 99}, "upgrade skycensus"),
        ({"outputs": ["jobs"]}, "neither `score` nor"),
        ({"weights": np.eye(2, 3)}, "[1, 2, 36, 36]"),
        ({"grid": {"cell_pixels": 5}}, "multiple of cell_pixels"),
        ({"colour": "red"}, "unknown field `colour`"),
    ],
)
def test_inconsistent_bundle_is_rejected(tmp_path, overrides, expected_message):
    assert expected_message in get_error_message("serve", "--port", 0, "--model", write_bundle(tmp_path, **overrides))
