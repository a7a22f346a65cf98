"""Imagery from HTTP servers, S3 buckets, tile pyramids and mosaic directories."""

import numpy as np
import pytest
from affine import Affine
from pytest import approx

from support import rasters
from support.rasters import CITY_BBOX, RGB_PIXELS
from support.service import AGE_GROUPS, approx_row, get_error_message, start_service
from support.web import DROP_CONNECTION, HANG, FileServer

#: The zoom 13 tiles that cover CITY_BBOX.
CITY_TILES = [(13, x, y) for x in range(3300, 3304) for y in range(4276, 4281)]


@pytest.fixture
def file_server(tmp_path):
    rasters.write_geotiff(tmp_path / "olinda.tif", driver="COG", blocksize=128)
    with FileServer(tmp_path).run_in_background() as file_server:
        yield file_server


@pytest.fixture(scope="module")
def expected_row(service_without_census):
    row = service_without_census.get_single_estimate(bbox=CITY_BBOX, model="mean")
    assert row["population"] > 100 and row["coverage"] == 1
    return row


@pytest.fixture
def serve_source(mean_model, tmp_path):
    """A function that starts the service with the mean model on `source`, with TOML `settings` for the layer."""

    def serve_source(source, settings="", **options):
        (config := tmp_path / "source.toml").write_text(f"[imagery.day]\n{settings}")
        return start_service("--config", config, "--model", mean_model, "--imagery", f"day={source}", **options)

    return serve_source


def write_tiles(directory, get_row=lambda z, y: y):
    for z, x, y in CITY_TILES:
        (path := directory / f"{z}/{x}/{get_row(z, y)}.png").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rasters.encode_image(rasters.warp_to_tile(z, x, y)))


@pytest.mark.parametrize(
    "layout",
    [
        {"driver": "COG", "blocksize": 128},
        {"compress": "lzw", "blockysize": 3},
        {"tiled": True, "blockxsize": 64, "blockysize": 48, "interleave": "band"},
    ],
)
def test_http_geotiff_matches_the_local_file(file_server, serve_source, expected_row, layout):
    rasters.write_geotiff(file_server.directory / "São José.tif", **layout)
    with serve_source(f"{file_server.url}/São José.tif") as service:
        geojson = service.get_geojson(bbox=CITY_BBOX)
    assert geojson["features"][0]["properties"] == approx_row(expected_row)
    assert geojson["imagery"][0]["source"] == "São José.tif"


def test_s3_geotiff_matches_the_local_file(s3_server, scene_path, serve_source, expected_row):
    with serve_source(s3_server.upload_file(scene_path, "scenes/São José 100%.tif"), env=s3_server.env) as service:
        assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(expected_row)
    with serve_source(
        s3_server.upload_file(scene_path, "open.tif", "public"), env={"AWS_ENDPOINT_URL": s3_server.url}
    ) as service:
        assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(expected_row)


def test_denied_or_missing_s3_object_fails_startup(s3_server, scene_path):
    url = s3_server.upload_file(scene_path, "private.tif")
    invalid_env = s3_server.env | {"AWS_SECRET_ACCESS_KEY": "not-the-secret"}
    message = get_error_message("check", "--imagery", f"day={url}", env=invalid_env)
    assert "private.tif" in message and "access" in message and "not-the-secret" not in message
    assert "no such file" in get_error_message("check", "--imagery", "day=s3://private/gone.tif", env=s3_server.env)


@pytest.mark.slow
def test_large_scene_is_read_partially_in_few_round_trips(file_server):
    noise = np.random.default_rng(0).integers(60, 70, (1, 7800, 7700), "u1")
    pixels = np.broadcast_to(noise, (3, 7800, 7700))
    georeference = rasters.georeference_at(139, 36.9, 30)
    large_path = rasters.write_geotiff(
        file_server.directory / "large.tif", pixels, **georeference, tiled=True, compress="zstd", zstd_level=1
    )
    with start_service("--imagery", f"day={file_server.url}/large.tif") as service:
        startup_bytes, file_server.latency = sum(request.bytes_sent for request in file_server.requests), 0.05
        file_server.requests.clear()
        row = service.get_single_estimate(bbox=(139.95, 35.9, 140.06, 35.99), scale="false")
    assert row["area_km2"] == approx(100, rel=0.02)
    total_bytes = startup_bytes + sum(request.bytes_sent for request in file_server.requests)
    assert 0 < total_bytes < 0.05 * large_path.stat().st_size
    assert 1 <= file_server.count_round_trips() <= 10


@pytest.mark.slow
def test_partial_block_reads_match_the_local_file(file_server):
    pixels = np.tile(RGB_PIXELS, (1, 4, 4))
    pixels[:, 600:640, 700:760] = pixels[:, ::13, ::17] = pixels[:, ::13, 1::17] = 0
    layout = {"tiled": True, "blockxsize": 64, "blockysize": 64, "nodata": 0}
    path = rasters.write_geotiff(
        file_server.directory / "town.tif", pixels, **rasters.georeference_at(139, 36.9, 30), **layout
    )
    corners = np.random.default_rng(1).uniform((139.02, 36.56), (139.4, 36.85), (8, 2)).tolist()
    bboxes = [(x, y, x + 0.03, y + 0.02) for x, y in [*corners, (139.2, 36.73)]]
    with start_service("--imagery", f"day={path}") as local_service:
        for bbox in bboxes:
            with start_service("--imagery", f"day={file_server.url}/town.tif") as remote_service:
                file_server.requests.clear()
                first_rows = remote_service.get_estimates(bbox=bbox, by="cell")
                bytes_sent = sum(request.bytes_sent for request in file_server.requests)
                request_count = len(file_server.requests)
                assert first_rows == remote_service.get_estimates(bbox=bbox, by="cell")
                assert len(file_server.requests) == request_count
                wider_bbox = (bbox[0] - 0.01, bbox[1] - 0.02, bbox[2] + 0.03, bbox[3])
                actual = remote_service.get_single_estimate(bbox=wider_bbox)
                assert actual == approx_row(local_service.get_single_estimate(bbox=wider_bbox), rel=1e-9)
            expected = [cell["population"] for cell in local_service.get_estimates(bbox=bbox, by="cell")]
            assert [cell["population"] for cell in first_rows] == approx(expected, rel=1e-6, abs=1e-6)
            # A whole window is 1.1 MB. Only the last box, next to the no-data region, needs all of it.
            assert bytes_sent < 600_000 or bbox is bboxes[-1]


def test_high_resolution_imagery_is_read_from_overviews(file_server, serve_source, expected_row):
    fine_pixels = RGB_PIXELS.repeat(8, axis=1).repeat(8, axis=2)
    georeference = rasters.TRANSFORM @ Affine.scale(1 / 8)
    options = {"driver": "COG", "compress": "none", "overview_resampling": "average"}
    path = rasters.write_geotiff(file_server.directory / "fine.tif", fine_pixels, georeference, **options)
    with serve_source(f"{file_server.url}/fine.tif") as service:
        actual = service.get_single_estimate(bbox=CITY_BBOX)["population"]
        assert actual == approx(expected_row["population"], rel=0.005)
    assert sum(request.bytes_sent for request in file_server.requests) < 0.1 * path.stat().st_size


@pytest.mark.parametrize("faults", [(429, 429), (500, 502, 503), (DROP_CONNECTION, DROP_CONNECTION)])
def test_transient_errors_are_retried(file_server, serve_source, expected_row, faults):
    file_server.fail_next_requests(*faults)
    with serve_source(f"{file_server.url}/olinda.tif") as service:
        file_server.fail_next_requests(*faults)
        assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(expected_row)
        assert file_server.get_fault(None) is None


def test_server_without_range_support_is_read_once(file_server, serve_source, expected_row):
    file_server.supports_ranges = False
    with serve_source(f"{file_server.url}/olinda.tif") as service:
        assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(expected_row)
    assert len(file_server.requests) == 1


@pytest.mark.parametrize(
    ("fault", "timeout", "status_code", "expected_message"),
    [(503, 60, 502, "503"), (403, 60, 502, "403"), (404, 60, 502, "no longer"), (HANG, 1, 504, "1 s")],
)
def test_server_error_is_reported_without_being_cached(
    file_server, serve_source, expected_row, fault, timeout, status_code, expected_message
):
    with serve_source(f"{file_server.url}/olinda.tif?key=s3cret", f"timeout = {timeout}") as service:
        file_server.get_fault = lambda request: fault
        message = service.get_error_message(status_code, bbox=CITY_BBOX)
        assert "olinda.tif" in message and expected_message in message
        file_server.get_fault = lambda request: None
        assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(expected_row)
        assert "s3cret" not in message + service.log + service.send_request(bbox=CITY_BBOX).text
    assert all(request.query == {"key": "s3cret"} for request in file_server.requests)


def test_remote_file_replaced_after_startup_returns_502(file_server, serve_source):
    with serve_source(f"{file_server.url}/olinda.tif") as service:
        rasters.write_geotiff(file_server.directory / "olinda.tif", RGB_PIXELS[::-1], driver="COG", blocksize=128)
        assert "has changed" in service.get_error_message(502, bbox=CITY_BBOX)


def test_invalid_url_fails_startup_without_exposing_its_query(file_server):
    (file_server.directory / "page.tif").write_text("<html>Please sign in</html>")
    for path, expected_message in [("gone.tif", "no such file"), ("page.tif", "not a GeoTIFF")]:
        message = get_error_message("serve", "--port", 0, "--imagery", f"day={file_server.url}/{path}?key=s3cret")
        assert path in message and expected_message in message and "s3cret" not in message
    message = get_error_message("serve", "--port", 0, "--imagery", "day=ftp://127.0.0.1/a.tif")
    assert "http://, https:// or s3://" in message


def test_tile_sources_match_the_local_xyz_directory(file_server, serve_source, expected_row):
    write_tiles(file_server.directory / "xyz")
    write_tiles(file_server.directory / "tms", lambda z, y: 2**z - 1 - y)
    with serve_source(file_server.directory / "xyz/{z}/{x}/{y}.png") as service:
        local_row = service.get_single_estimate(bbox=CITY_BBOX)
    assert local_row["population"] == approx(expected_row["population"], rel=0.01)
    for source in [
        file_server.directory / "tms/{z}/{x}/{-y}.png",
        file_server.url + "/xyz/{z}/{x}/{y}.png",
        file_server.url + "/tms/{z}/{x}/{-y}.png?key=s3cret",
    ]:
        with serve_source(source) as service:
            assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(local_row, rel=1e-4), source


def test_s3_tiles_match_the_local_xyz_directory(tmp_path, s3_server, serve_source):
    write_tiles(tmp_path / "xyz")
    for path in (tmp_path / "xyz").rglob("*.png"):
        s3_server.upload_file(path, path.relative_to(tmp_path).as_posix())
    with serve_source(tmp_path / "xyz/{z}/{x}/{y}.png") as service:
        local_row = service.get_single_estimate(bbox=CITY_BBOX)
    with serve_source("s3://private/xyz/{z}/{x}/{y}.png", env=s3_server.env) as service:
        assert service.get_single_estimate(bbox=CITY_BBOX) == approx_row(local_row, rel=1e-4)


def test_only_a_404_tile_is_nodata(file_server, serve_source):
    write_tiles(file_server.directory)
    with serve_source(file_server.url + "/{z}/{x}/{y}.png") as service:
        assert service.get_single_estimate(bbox=(10, 10, 10.01, 10.01))["coverage"] == 0
        file_server.get_fault = lambda request: 403 if request.path == "/13/3302/4278.png" else None
        assert "403" in service.get_error_message(502, bbox=CITY_BBOX)
        file_server.get_fault = lambda request: None
        assert service.get_single_estimate(bbox=CITY_BBOX)["coverage"] == 1


def test_tile_server_with_a_low_max_zoom_is_rejected(file_server, serve_source):
    write_tiles(file_server.directory)
    with serve_source(file_server.url + "/{z}/{x}/{y}.png", "max_zoom = 10") as service:
        assert "too coarse" in service.get_error_message(502, bbox=CITY_BBOX)


def test_missing_tile_falls_back_to_a_lower_zoom(file_server, serve_source, expected_row):
    write_tiles(directory := file_server.directory)
    (directory / "13/3302/4278.png").unlink()
    for x, y in {(x // 2, y // 2) for _, x, y in CITY_TILES}:
        (path := directory / f"12/{x}/{y}.png").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rasters.encode_image(rasters.warp_to_tile(12, x, y)))
    with serve_source(file_server.url + "/{z}/{x}/{y}.png") as service:
        row = service.get_single_estimate(bbox=CITY_BBOX)
    assert (row["population"], row["coverage"]) == (approx(expected_row["population"], rel=0.01), 1)


def test_secret_in_a_tile_url_path_is_not_exposed(file_server, serve_source):
    write_tiles(file_server.directory / "s3cret")
    with serve_source(file_server.url + "/s3cret/{z}/{x}/{y}.png") as service:
        response = service.send_request(bbox=CITY_BBOX)
    assert response.status_code == 200 and "s3cret" not in response.text


def offset_transform(column, row):
    return rasters.TRANSFORM @ Affine.translation(column, row)


def write_quadrants(directory):
    """Writes the scene as four files: two adjacent, one in BGR order, and one that overlaps with a no-data border."""
    (directory / "more").mkdir(parents=True)
    rasters.write_geotiff(directory / "nw.tif", RGB_PIXELS[:, :170, :180], offset_transform(0, 0))
    rasters.write_geotiff(directory / "ne.TIF", RGB_PIXELS[:, :170, 180:], offset_transform(180, 0))
    set_bgr_names = rasters.set_attributes(descriptions=("blue", "green", "red"))
    rasters.write_geotiff(
        directory / "more" / "sw.tiff", RGB_PIXELS[::-1, 170:, :180], offset_transform(0, 170), edit=set_bgr_names
    )
    bordered_pixels = RGB_PIXELS[:, 150:, 160:].copy()
    bordered_pixels[:, :20] = bordered_pixels[:, :, :20] = 0
    rasters.write_geotiff(directory / "a-se.tif", bordered_pixels, offset_transform(160, 150), nodata=0)
    (directory / "nw.tif.aux.xml").write_text("<PAMDataset/>")
    (directory / "._nw.tif").write_text("AppleDouble metadata")


def test_directory_or_glob_is_read_as_a_mosaic(tmp_path, serve_source, expected_row):
    write_quadrants(directory := tmp_path / "scenes [2021]")
    for source in [directory, tmp_path / "scenes*/**/*.[tT]*"]:
        with serve_source(source) as service:
            row = service.get_single_estimate(bbox=CITY_BBOX)
        assert (row["population"], row["coverage"]) == (approx(expected_row["population"], rel=1e-3), 1), source
    with serve_source(tmp_path / "scenes*/n*") as service:
        assert 0.3 < service.get_single_estimate(bbox=CITY_BBOX)["coverage"] < 0.9


def test_s3_prefix_or_glob_is_read_as_a_mosaic(tmp_path, s3_server, serve_source, expected_row):
    write_quadrants(directory := tmp_path / "scenes")
    for path in directory.rglob("*.*"):
        s3_server.upload_file(path, f"mosaic/{path.relative_to(directory).as_posix()}")
    for source in ["s3://private/mosaic/", "s3://private/mosaic/**/*"]:
        with serve_source(source, env=s3_server.env) as service:
            row = service.get_single_estimate(bbox=CITY_BBOX)
        assert (row["population"], row["coverage"]) == (approx(expected_row["population"], rel=1e-3), 1), source


def test_mosaic_error_names_the_incompatible_file(tmp_path):
    assert "no .tif" in get_error_message("check", "--imagery", f"day={tmp_path}")
    write_quadrants(tmp_path)
    rasters.write_geotiff(tmp_path / "grey.tif", RGB_PIXELS[:1])
    message = get_error_message("serve", "--port", 0, "--imagery", f"day={tmp_path}")
    assert "grey.tif" in message and 'no band "red"' in message


@pytest.mark.parametrize(
    "names",
    [
        ["B04.tif", "B03.tif", "B02.tif"],
        [f"T25_2021_{band}_10m.tif" for band in ("B04", "B03", "B02")],
        [f"LC08_L2SP_214066_SR_B{number}.TIF" for number in (4, 3, 2)],
        [f"LE07_L2SP_214066_SR_B{number}.TIF" for number in (3, 2, 1, 4)],
        [f"clip_lt52140652001_b{number}.tif" for number in (3, 2, 1, 4)],
        [f"Leicester_LE7_B{number}.tif" for number in (4, 3, 2)],
    ],
    ids=["bare", "Sentinel-2", "Landsat 8", "Landsat 7", "Landsat 5, renamed", "a postcode"],
)
def test_per_band_files_are_read_as_a_mosaic(tmp_path, serve_source, expected_row, names):
    digital_numbers = (RGB_PIXELS[[0, 1, 2, 2]] / 255 * 2500).round().astype("u2")
    for side, columns in (("east", slice(180, None)), ("west", slice(180))):
        (directory := tmp_path / "scenes" / side).mkdir(parents=True)
        # The other half is zero fill, as outside a scene's footprint.
        pixels = np.zeros_like(digital_numbers)
        pixels[:, :, columns] = digital_numbers[:, :, columns]
        for name, band in zip(names, pixels, strict=False):
            rasters.write_geotiff(directory / name, band[None])
        rasters.write_geotiff(directory / "QA_PIXEL.TIF", RGB_PIXELS[:1])
    with serve_source(tmp_path / "scenes") as service:
        row = service.get_single_estimate(bbox=CITY_BBOX)
    expected = [*(expected_row[age_group] for age_group in AGE_GROUPS), 1]
    assert [row[name] for name in (*AGE_GROUPS, "coverage")] == approx(expected, rel=2e-3)


def test_incomplete_or_ambiguous_band_files_are_reported(tmp_path):
    for name in ("a.B2", "a.B3", "a.B4", "b.B2", "b.B3"):
        rasters.write_geotiff(tmp_path / f"{name}.tif", RGB_PIXELS[:1])
    with start_service("--imagery", f"day={tmp_path}", allow_warnings=True) as service:
        assert "b.B2.tif" in service.log and "a.B2" not in service.log
    for name in ("a.B1", "a.B5", "a.B7"):
        rasters.write_geotiff(tmp_path / f"{name}.tif", RGB_PIXELS[:1])
    assert "Landsat 7" in get_error_message("check", "--imagery", f"day={tmp_path}")


def test_map_sheets_named_like_bands_are_read_as_a_mosaic(tmp_path, serve_source, expected_row):
    (directory := tmp_path / "sheets").mkdir()
    for number, first_row in enumerate(range(0, 400, 100), 1):
        rasters.write_geotiff(
            directory / f"B{number}.tif",
            RGB_PIXELS[:, first_row : first_row + 100],
            rasters.TRANSFORM @ Affine.translation(0, first_row),
        )
    with serve_source(directory) as service:
        assert service.get_single_estimate(bbox=CITY_BBOX)["population"] == approx(expected_row["population"], rel=1e-3)
