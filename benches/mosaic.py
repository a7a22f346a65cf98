"""A country-sized mosaic, built from copies of one scene."""

import shutil
from pathlib import Path

import rasterio

import inputs
from harness import Bbox

COLUMN_COUNT, ROW_COUNT = 6, 5


def write_mosaic(scene_path: str, output_directory: Path) -> Bbox:
    """Writes adjacent copies of the scene that differ only in their geotransform. Returns their combined bounds."""
    for row in range(ROW_COUNT):
        for column in range(COLUMN_COUNT):
            path = shutil.copyfile(scene_path, output_directory / f"{row}-{column}.tif")
            with rasterio.open(path, "r+", IGNORE_COG_LAYOUT_BREAK="YES") as dataset:
                offset = (column - COLUMN_COUNT // 2) * dataset.width, (row - ROW_COUNT // 2) * dataset.height
                dataset.transform = dataset.transform @ rasterio.Affine.translation(*offset)
    bboxes = [inputs.read_bbox(str(path)) for path in output_directory.glob("*.tif")]
    west, south, east, north = zip(*bboxes, strict=True)
    return min(west), min(south), max(east), max(north)
