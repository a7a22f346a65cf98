"""Imagery that changes while it is served: reads fail, and nothing from the changed version is cached or stored."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from affine import Affine

from support import rasters
from support.rasters import CITY_BBOX, RGB_PIXELS
from support.service import approx_row, get_problem_detail, start_service
from support.shapes import find_tile
from support.web import FileServer
from support.wire import get_metric

#: A zoom 13 tile in CITY_BBOX that is not read at start-up.
CITY_TILE = find_tile(13, -34.86, -8.0)
BASEMAP_PATH = "/imagery/{}/{}/{}".format(*CITY_TILE)
#: Most of the scene, including its first rows.
QUERY_BBOX = (-34.91, -8.03, -34.84, -7.955)
#: A grid with this many rows and columns has more files than a mosaic keeps open.
MOSAIC_GRID_SIZE = 10


@dataclass
class ImageryFiles:
    #: The path to serve.
    source: Path
    #: The files that a test changes.
    changed_paths: list[Path]
    #: The text that identifies a changed file in an error message.
    expected_name: str


def write_single_file(directory, pixels):
    path = rasters.write_geotiff(directory / "scene.tif", pixels)
    return ImageryFiles(path, [path], "scene.tif")


def write_cog(directory, pixels):
    path = rasters.write_geotiff(directory / "scene.tif", pixels, driver="COG", blocksize=128)
    return ImageryFiles(path, [path], "scene.tif")


def write_mosaic(directory, pixels, grid_size=2):
    paths, side = [], -(-max(pixels.shape) // grid_size)
    for top in range(0, pixels.shape[1], side):
        for left in range(0, pixels.shape[2], side):
            part, transform = pixels[:, top:, left:][:, :side, :side], rasters.TRANSFORM @ Affine.translation(left, top)
            paths.append(rasters.write_geotiff(directory / f"part-{top:03}-{left:03}.tif", part, transform))
    return ImageryFiles(directory, paths, "part-")


def write_large_mosaic(directory, pixels):
    """Only the first files change, which the mosaic has closed by the end of start-up."""
    files = write_mosaic(directory, pixels, MOSAIC_GRID_SIZE)
    return ImageryFiles(directory, files.changed_paths[: 3 * MOSAIC_GRID_SIZE], "part-")


def write_band_files(directory, pixels):
    paths = [
        rasters.write_geotiff(directory / f"scene_{band}.tif", plane[None])
        for band, plane in zip(["red", "green", "blue"], pixels, strict=True)
    ]
    return ImageryFiles(directory, [paths[1]], "scene_green.tif")


def write_tile_directory(directory, pixels):
    for x in range(3301, 3304):
        for y in range(4277, 4281):
            tile_pixels = rasters.warp_to_tile(13, x, y)
            tile_pixels[:3] = tile_pixels[:3] * (pixels.mean() / RGB_PIXELS.mean())
            (directory / f"13/{x}").mkdir(parents=True, exist_ok=True)
            (directory / f"13/{x}/{y}.png").write_bytes(rasters.encode_image(tile_pixels))
    tile_name = "/".join(map(str, CITY_TILE))
    return ImageryFiles(directory / "{z}/{x}/{y}.png", [directory / f"{tile_name}.png"], tile_name)


LOCAL_WRITERS = [write_single_file, write_cog, write_mosaic, write_large_mosaic, write_band_files, write_tile_directory]


class ChangingImagery:
    """Imagery in `directory / "served"`, with a backup and a darker version beside it."""

    def __init__(self, directory, write_files):
        self.directory = directory
        for name in ("served", "darker"):
            (directory / name).mkdir()
        self.files = write_files(directory / "served", RGB_PIXELS)
        write_files(directory / "darker", RGB_PIXELS // 4 + 1)
        shutil.copytree(directory / "served", directory / "backup")

    def _list_path_pairs(self, version):
        """Returns (path in `version`, served path) for each file that changes."""
        served_directory = self.directory / "served"
        paths = self.files.changed_paths
        return [(self.directory / version / path.relative_to(served_directory), path) for path in paths]

    def overwrite_files(self):
        for darker_path, path in self._list_path_pairs("darker"):
            path.write_bytes(darker_path.read_bytes())

    def truncate_files(self):
        for path in self.files.changed_paths:
            os.truncate(path, 100)

    def restore_in_place(self):
        for backup_path, path in self._list_path_pairs("backup"):
            shutil.copy2(backup_path, path)

    def replace_by_renaming(self, version):
        for version_path, path in self._list_path_pairs(version):
            os.replace(shutil.copy2(version_path, self.directory / "temporary"), path)


def assert_change_is_reported(service, expected_name):
    message = service.get_error_message(502, bbox=QUERY_BBOX)
    assert expected_name in message and "restore" in message and "restart" in message
    return message


@pytest.mark.parametrize("change_files", [ChangingImagery.overwrite_files, ChangingImagery.truncate_files])
@pytest.mark.parametrize("write_files", LOCAL_WRITERS)
def test_changed_local_file_fails_until_it_is_restored(mean_model, tmp_path, write_files, change_files):
    imagery = ChangingImagery(tmp_path, write_files)
    flags = ["--model", mean_model, "--imagery", f"day={imagery.files.source}"]
    with start_service(*flags) as service:
        expected_row = approx_row(service.get_single_estimate(bbox=QUERY_BBOX))
        expected_tile = service.http.get(BASEMAP_PATH).raise_for_status().content
    flags += ["--store", tmp_path / "store"]
    with start_service(*flags) as service:
        change_files(imagery)
        assert str(tmp_path) not in assert_change_is_reported(service, imagery.files.expected_name)
        assert "restore" in get_problem_detail(service.http.get(BASEMAP_PATH), 502)
        imagery.restore_in_place()
        assert service.get_single_estimate(bbox=QUERY_BBOX) == expected_row
        assert service.http.get(BASEMAP_PATH).content == expected_tile
    with start_service(*flags) as service:
        assert service.get_single_estimate(bbox=QUERY_BBOX) == expected_row
        assert get_metric(service, "inference_seconds_count") == 0


@pytest.fixture
def single_file(tmp_path):
    return ChangingImagery(tmp_path, write_single_file)


@pytest.fixture
def single_file_service(mean_model, single_file):
    with start_service("--model", mean_model, "--imagery", f"day={single_file.files.source}") as service:
        yield service


@pytest.fixture(scope="module")
def expected_row(service_without_census):
    return approx_row(service_without_census.get_single_estimate(bbox=QUERY_BBOX, model="mean"))


def test_file_restored_by_renaming_is_reopened(single_file, single_file_service, expected_row):
    single_file.overwrite_files()
    assert_change_is_reported(single_file_service, "scene.tif")
    single_file.replace_by_renaming("backup")
    assert single_file_service.get_single_estimate(bbox=QUERY_BBOX) == expected_row


def test_open_file_replaced_by_renaming_is_read_in_its_original_version(single_file, single_file_service, expected_row):
    single_file.replace_by_renaming("darker")
    assert single_file_service.get_single_estimate(bbox=QUERY_BBOX) == expected_row


def test_overwrite_that_keeps_the_metadata_is_detected(single_file, single_file_service):
    path = single_file.files.source
    original_status = path.stat()
    single_file.overwrite_files()
    os.utime(path, ns=(original_status.st_atime_ns, original_status.st_mtime_ns))
    assert path.stat().st_size == original_status.st_size
    assert_change_is_reported(single_file_service, "scene.tif")


@pytest.mark.parametrize("write_files", [write_large_mosaic, write_tile_directory])
def test_deleted_file_is_not_read_as_nodata(mean_model, tmp_path, write_files):
    files = write_files(tmp_path, RGB_PIXELS)
    with start_service("--model", mean_model, "--imagery", f"day={files.source}") as service:
        for path in files.changed_paths:
            path.unlink()
        assert_change_is_reported(service, files.expected_name)


@pytest.mark.parametrize("use_store", [False, True], ids=["partial blocks", "store"])
def test_changed_http_file_fails_until_it_is_restored(mean_model, tmp_path, expected_row, use_store):
    imagery = ChangingImagery(tmp_path, write_cog)
    small_bbox = (*CITY_BBOX[:2], CITY_BBOX[0] + 0.005, CITY_BBOX[1] + 0.005)
    with FileServer(tmp_path / "served").run_in_background() as server:
        flags = ["--model", mean_model, "--imagery", f"day={server.url}/scene.tif"]
        with start_service(*flags) as service:
            expected_small_row = approx_row(service.get_single_estimate(bbox=small_bbox))
        with start_service(*flags, *(["--store", tmp_path / "store"] if use_store else [])) as service:
            imagery.overwrite_files()
            assert "has changed" in service.get_error_message(502, bbox=small_bbox)
            assert_change_is_reported(service, "scene.tif")
            imagery.restore_in_place()
            assert service.get_single_estimate(bbox=small_bbox) == expected_small_row
            assert service.get_single_estimate(bbox=QUERY_BBOX) == expected_row


def test_unsatisfiable_range_is_reported_as_a_change(mean_model, tmp_path):
    write_cog(tmp_path, RGB_PIXELS)
    with (
        FileServer(tmp_path).run_in_background() as server,
        start_service("--model", mean_model, "--imagery", f"day={server.url}/scene.tif") as service,
    ):
        server.get_fault = lambda request: 416
        assert_change_is_reported(service, "scene.tif")


@pytest.mark.parametrize("change_files", [ChangingImagery.overwrite_files, ChangingImagery.truncate_files])
def test_changed_s3_object_fails_until_it_is_restored(mean_model, tmp_path, s3_server, expected_row, change_files):
    imagery, key = ChangingImagery(tmp_path, write_cog), f"{change_files.__name__}.tif"
    url = s3_server.upload_file(imagery.files.source, key)
    with start_service("--model", mean_model, "--imagery", f"day={url}", env=s3_server.env) as service:
        change_files(imagery)
        s3_server.upload_file(imagery.files.source, key)
        assert_change_is_reported(service, key)
        imagery.restore_in_place()
        s3_server.upload_file(imagery.files.source, key)
        assert service.get_single_estimate(bbox=QUERY_BBOX) == expected_row
