"""Corrupt files of the kinds that fuzzing found: each is rejected with a message, without a panic or an abort."""

import contextlib
import json
import sqlite3
import struct
import subprocess

import pytest
from affine import Affine

from support import rasters
from support.service import get_error_message

#: Exactly representable in binary, so its bytes can be found in a file.
FIRST_LONGITUDE = -34.890625
RING = [[FIRST_LONGITUDE, -8.02], [-34.85, -8.02], [-34.85, -7.98], [FIRST_LONGITUDE, -8.02]]
HUGE_COUNT = struct.pack("<I", 0xFFFF_FFF0)


def write_vector_file(path):
    geometry = {"type": "Polygon", "coordinates": [RING]}
    source = path.with_name("source.geojson")
    source.write_text(json.dumps({"type": "Feature", "properties": {"label": "marker"}, "geometry": geometry}))
    index_options = [] if path.suffix == ".shp" else ["-lco", "SPATIAL_INDEX=NO"]
    subprocess.run(["ogr2ogr", *index_options, path, source], check=True, capture_output=True)
    return path


def inflate_first_feature_size(data):
    offset = 12 + struct.unpack_from("<I", data, 8)[0]
    return data[:offset] + HUGE_COUNT + data[offset + 4 :]


@pytest.mark.parametrize(
    ("name", "corrupt_bytes", "expected_message"),
    [
        *(
            (name, lambda data: data.replace(struct.pack("<d", FIRST_LONGITUDE), b"\xff" * 8), "[NaN, -8.02]")
            for name in ("a.gpkg", "a.fgb", "a.shp")
        ),
        ("a.gpkg", lambda data: data.replace(b'"label"', b'"l\xffbel"'), "corrupt"),
        ("a.fgb", lambda data: data.replace(b"\x06\0\0\0marker", HUGE_COUNT + b"marker"), "corrupt"),
        ("a.fgb", inflate_first_feature_size, "corrupt or truncated"),
    ],
)
def test_corrupt_vector_file_is_rejected(tmp_path, name, corrupt_bytes, expected_message):
    path = write_vector_file(tmp_path / name)
    path.write_bytes(corrupt_bytes(path.read_bytes()))
    assert expected_message in get_error_message("estimate", "--areas", path)


@pytest.mark.parametrize(
    "wkb",
    [
        *(struct.pack("<BI", 1, wkb_type) + HUGE_COUNT for wkb_type in range(2, 8)),
        struct.pack("<BII", 1, 7, 1) * 500_000,
    ],
    ids=["line", "polygon", "points", "lines", "polygons", "collection", "nesting"],
)
def test_wkb_with_excessive_count_or_depth_is_rejected(tmp_path, wkb):
    path = write_vector_file(tmp_path / "a.gpkg")
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE source SET geom = ?", [b"GP\0\1" + struct.pack("<I", 4326) + wkb])
    assert "feature 1" in get_error_message("estimate", "--areas", path)


@pytest.mark.parametrize("transform", [Affine(1e200, 0, 0, 0, -1e-4, 0), Affine(1e-4, 0, 1e300, 0, -1e-4, 0)])
def test_geotransform_outside_the_earth_is_rejected(demo_service, tmp_path, transform):
    image = rasters.write_geotiff(tmp_path / "a.tif", transform=transform, crs="EPSG:4326")
    assert "Earth" in demo_service.get_error_message(422, image)
