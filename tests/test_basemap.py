"""Imagery served as raster tiles, compared with GDAL's warp."""

import io

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from rasterio.transform import from_bounds

from support import rasters
from support.bundles import build_layer, write_bundle
from support.service import get_problem_detail, start_service
from support.shapes import find_tile
from support.web import FileServer

GAMMA = 0.8


def fetch_tile(service, tile):
    response = service.http.get("/imagery/{}/{}/{}".format(*tile))
    assert response.status_code == 200, response.text
    image = Image.open(io.BytesIO(response.content))
    assert response.headers["content-type"] == Image.MIME[image.format]
    return image.format, np.moveaxis(np.array(image.convert("RGBA")), -1, 0).astype(float)


@pytest.mark.parametrize(("zoom", "expected_format"), [(11, "PNG"), (12, "PNG"), (14, "JPEG")])
def test_imagery_tiles_match_gdal_warp(service_without_census, zoom, expected_format):
    tile = find_tile(zoom, -34.87, -8.0)
    (image_format, actual), expected = fetch_tile(service_without_census, tile), rasters.warp_to_tile(*tile)
    is_valid_in_both = (actual[3] > 0) & (expected[3] > 0)
    assert image_format == expected_format
    assert is_valid_in_both.sum() > 5000
    assert (actual[3] != expected[3]).mean() < 0.005
    assert abs(actual[:3] - 255 * (expected[:3] / 255) ** GAMMA)[:, is_valid_in_both].mean() < 4


def test_low_zoom_rows_follow_mercator_latitudes(tmp_path):
    """The source is one panchromatic band whose value is proportional to latitude."""
    latitudes = np.linspace(70, 10, 1200, endpoint=False) - 0.025
    ramp = np.broadcast_to((latitudes * 3).round().astype("u1")[:, None], (1, 1200, 1200))
    path = rasters.write_geotiff(tmp_path / "ramp.tif", ramp, from_bounds(10, 10, 70, 70, 1200, 1200), "EPSG:4326")
    model = write_bundle(
        tmp_path, outputs=["score"], layers=[build_layer(bands=["pan"], coarsest_pixel_m=9000)], grid={"pixel_m": 5000}
    )
    with start_service("--model", model, "--imagery", f"day={path}") as service:
        _, (red, _, blue, alpha) = fetch_tile(service, (1, 1, 0))
    row_latitudes = np.degrees(np.arctan(np.sinh(np.pi * (1 - (np.arange(256) + 0.5) / 256))))
    is_opaque = alpha[:, 60] > 0
    assert (row_latitudes[is_opaque].min(), row_latitudes[is_opaque].max()) == approx((10, 70), abs=0.8)
    assert (red == blue).all()
    assert 255 * (red[is_opaque, 60] / 255) ** (1 / GAMMA) / 3 == approx(row_latitudes[is_opaque], abs=0.8)


def test_imagery_tilejson_describes_the_available_tiles(demo_service):
    tilejson = demo_service.http.get("/imagery.json").json()
    assert tilejson["bounds"] == approx([-34.9166, -8.0409, -34.826, -7.9498], abs=1e-3)
    assert tilejson["tiles"] == [f"{demo_service.url}/imagery/{{z}}/{{x}}/{{y}}"] and "USGS" in tilejson["attribution"]
    assert fetch_tile(demo_service, find_tile(tilejson["minzoom"], -34.87, -8.0))[1][3].any()


def test_imagery_tile_outside_the_extent_is_empty(demo_service):
    assert demo_service.http.get("/imagery/12/0/0").status_code == 204


def test_invalid_imagery_request_is_rejected(demo_service):
    min_zoom = demo_service.http.get("/imagery.json").json()["minzoom"]
    assert f"{min_zoom} to" in get_problem_detail(demo_service.http.get("/imagery/0/0/0"), 404)
    assert "3/9/x" in get_problem_detail(demo_service.http.get("/imagery/3/9/x"), 400)
    assert "1999" in get_problem_detail(demo_service.http.get("/imagery.json?year=1999"), 404)


def test_corrupt_source_returns_502_without_its_path(tmp_path, mean_model):
    zoom, x, y = find_tile(12, -34.87, -8.0)
    (directory := tmp_path / f"tiles/{zoom}/{x}").mkdir(parents=True)
    for row in (y - 1, y):
        (directory / f"{row}.png").write_bytes(rasters.encode_image(rasters.warp_to_tile(zoom, x, y)))
    (directory / f"{y}.png").write_bytes(b"damaged")
    with start_service("--model", mean_model, "--imagery", f"day={tmp_path}/tiles/{{z}}/{{x}}/{{y}}.png") as service:
        assert tmp_path.name not in get_problem_detail(service.http.get(f"/imagery/{zoom}/{x}/{y}"), 502)


def test_remote_source_is_not_read_below_min_zoom(tmp_path, mean_model):
    tile = find_tile(12, -34.87, -8.0)
    (tile_path := tmp_path / "{}/{}/{}.png".format(*tile)).parent.mkdir(parents=True)
    tile_path.write_bytes(rasters.encode_image(rasters.warp_to_tile(*tile)))
    with (
        FileServer(tmp_path).run_in_background() as file_server,
        start_service("--model", mean_model, "--imagery", f"day={file_server.url}/{{z}}/{{x}}/{{y}}.png") as service,
    ):
        min_zoom, request_count = service.http.get("/imagery.json").json()["minzoom"], len(file_server.requests)
        assert 9 <= min_zoom <= 12
        for zoom in range(min_zoom):
            assert service.http.get("/imagery/{}/{}/{}".format(*find_tile(zoom, -34.87, -8.0))).status_code == 404
        assert len(file_server.requests) == request_count
        assert fetch_tile(service, tile)[1][3].any()
