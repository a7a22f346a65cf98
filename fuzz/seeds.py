"""seeds.py DIRECTORY: writes a seed corpus of small valid inputs to DIRECTORY/TARGET/corpus for each fuzz target."""

import contextlib
import io
import json
import sqlite3
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import openpyxl
import pyproj
import rasterio
import rasterio.shutil

from support import rasters
from support.service import DEMO_DIRECTORY, ROOT

#: Pairs of (selector byte that chooses the target's parser, payload).
Seeds = Iterator[tuple[int, str | bytes]]
EXTERIOR_RING = [[-34.89, -8.02], [-34.85, -8.02], [-34.85, -7.98], [-34.89, -7.98], [-34.89, -8.02]]
INTERIOR_RING = [[-34.88, -8.01], [-34.87, -8.0], [-34.86, -8.01], [-34.88, -8.01]]
POLYGON = {"type": "Polygon", "coordinates": [EXTERIOR_RING, INTERIOR_RING]}
GEOMETRIES = [
    POLYGON,
    {"type": "MultiPolygon", "coordinates": [[EXTERIOR_RING], [[[179, 0], [181, 0], [181, 1], [179, 0]]]]},
    {"type": "Point", "coordinates": INTERIOR_RING[0]},
    {"type": "MultiPoint", "coordinates": INTERIOR_RING},
    {"type": "MultiLineString", "coordinates": [EXTERIOR_RING[:3], INTERIOR_RING[:2]]},
    {"type": "GeometryCollection", "geometries": [POLYGON, {"type": "LineString", "coordinates": INTERIOR_RING}]},
]
ALBERS = "+proj=aea +lat_1=-5 +lat_2=-42 +lon_0=-60 +ellps=intl +towgs84=1,2,3"
PROJECTIONS = [ALBERS, "+proj=tmerc +lon_0=-34 +units=ft", "+proj=merc", "+proj=robin", "+proj=longlat +R=6371000"]


def build_collection(geometry: object) -> dict[str, object]:
    properties = {"code": "011", "name": "Sé", "district": 1, "population": 12.5, "radius_m": 900, "urban": True}
    features = [
        {"type": "Feature", "id": feature_id, "properties": properties, "geometry": geometry} for feature_id in (1, 2)
    ]
    return {"type": "FeatureCollection", "features": features}


def generate_table_seeds(_: Path) -> Seeds:
    yield 0, (DEMO_DIRECTORY / "totals.csv").read_bytes()
    yield (
        0,
        'code,population,jobs,year\r\n011,"1,200",n/a,2010\r\n="012",3.5E+03,4,2020\r\n01,5000,,2020\r\nTotal,9\r\n',
    )
    yield 4, "Census\n\n;;Ages;;\nCode;Population;Under 15;15 to 64;65+\n011;1.200;200;900,5;-\nSource: us\n"
    yield 0, "code\tPopulation 2010\tPopulation 2030\tjobs\nR011\t1 200\t13,77,779\t1\n12.0\t\uff15\t7\t*\n"
    yield 2, "code|population|15歳未満|15~64歳|65歳以上|year\n011|9|1|2|6|2020年\n".encode("cp932")
    yield 1, "mesh,population,age_0_14,age_15_64,age_65_plus,split\n533935991,10,1,6,2,test\n53393600112,7,,,,val\n"
    yield 1, "code,population,district\n011,10,a\n01,7,\n"
    column_labels = "人口\uff08総数\uff09," + ",".join(
        f"{age_group}人口 総数" for age_group in ("0~14歳", "15~64歳", "65歳以上")
    )
    rows = "533935991,1,,90,20,50,10\n533935982,2,533935991,10,*,*,*\n"
    rows += "".join(
        f"{mesh_code}55,0,,4,1,2,1\n" for mesh_code in (5339 * 100 + 10 * y + x for x in range(3) for y in range(3))
    )
    yield 1, f"KEY_CODE,HTKSYORI,HTKSAKI,T1,T2,T3,T4\n,,,{column_labels}\n{rows}".encode("cp932")
    workbook, compressed_xlsx, uncompressed_xlsx = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["code", "population"], ["011", 1200], [12, 3.5]):
        workbook.active.append(row)
    workbook.save(compressed_xlsx)
    # Without compression, a mutated byte changes one character of the XML.
    with zipfile.ZipFile(compressed_xlsx) as source_archive, zipfile.ZipFile(uncompressed_xlsx, "w") as archive:
        for name in source_archive.namelist():
            if not any(substring in name for substring in ("theme", "docProps")):
                archive.writestr(name, source_archive.read(name))
    yield 0, uncompressed_xlsx.getvalue()


def generate_area_seeds(_: Path) -> Seeds:
    for index, geometry in enumerate(GEOMETRIES):
        yield index, json.dumps(geometry)
        yield index + 1, json.dumps(build_collection(geometry))
        inputs = {"areas": {"value": build_collection(geometry)}, "radius_m": 300, "overlap": "nearest"}
        yield 0, json.dumps({"inputs": inputs})
    ring = [[290000, 9110000], [295000, 9110000], [295000, 9115000], [290000, 9110000]]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::31985"}}
    yield 0, "\ufeff" + json.dumps({"type": "Polygon", "coordinates": [ring], "crs": crs})
    yield 0, json.dumps({"bbox": rasters.CITY_BBOX})
    inputs = {
        "bbox": {"bbox": rasters.CITY_BBOX},
        "by": {"value": "cell"},
        "sortby": ["-population", 'a\\"b'],
        "limit": 3,
    }
    outputs = {"estimates": {"format": {"mediaType": "text/csv"}}}
    yield 0, json.dumps({"inputs": inputs, "outputs": outputs, "response": "document"})


def generate_request_seeds(_: Path) -> Seeds:
    header_blocks = [
        "host: localhost:8080\naccept: text/csv;q=0.5, application/*, */*;q=0.1\nif-none-match: *",
        'host: [::1]:80\nforwarded: for=a;proto=https;host="city.example:8443", for=b\nx-api-key: 0123456789abcdef',
        "host: a\nx-forwarded-host: b\nx-forwarded-port: 81\nx-forwarded-prefix: /c/\nauthorization: Basic YTpi",
        "host: city.example\norigin: https://map.example\nsec-fetch-site: cross-site\nauthorization: Bearer abc",
    ]
    paths = [
        "/v1/estimates?bbox=179.5,-8.02,-179.5,-7.99&by=cell&clip=true&f=geotiff&year=2020&compare=2010",
        "/v1/estimates?mesh=53393599212&sortby=-population,+name&limit=3&offset=1&simplify=10&properties=a,b",
        "/census/v1/estimates?tile=12/1651/2139&bands=red,nir&stretch=0,4095&value_scale=2e-5&nodata=0&scale=false",
        "/collections/cells/items?bbox=-200,-95,0,200,95,1&from=1_-2_3_4&datetime=2020-01-01T00:00:00Z/..&model=a",
        "/collections/cells/items/1043_-58_3_4?radius_m=5&overlap=nearest&municipality=011",
        "/tiles/12/1651/2139",
    ]
    yield from ((0, f"{path}\n{headers}") for path in paths for headers in header_blocks)


def generate_image_seeds(directory: Path) -> Seeds:
    rgb_pixels, path = rasters.RGB_PIXELS[:, 100:120, 100:120], directory / "image.tif"
    tiling_options = {"tiled": True, "blockxsize": 16, "blockysize": 16}
    set_band_metadata = rasters.set_attributes(
        descriptions=("B04", "B03", "B02"), scales=[1e-3] * 3, offsets=[-0.1] * 3
    )
    sheared_transform = rasters.TRANSFORM @ rasterio.Affine.shear(10, 5)
    palette = {index: (index, 99, 255 - index) for index in range(256)}
    for pixels, options in [
        (rgb_pixels, {"blockysize": 4}),
        (rgb_pixels, {"compress": "deflate", "predictor": 2, "interleave": "band", "bigtiff": "yes"} | tiling_options),
        (rgb_pixels, {"compress": "jpeg", "photometric": "ycbcr"} | tiling_options),
        (rgb_pixels, {"compress": "packbits", "edit": lambda dataset: dataset.write_mask(rgb_pixels[0] > 60)}),
        (rgb_pixels[[0, 1, 2, 0]], {"compress": "webp", "alpha": "yes", "photometric": "rgb"}),
        (rgb_pixels[:1], {"edit": lambda dataset: dataset.write_colormap(1, palette)}),
        (rgb_pixels.astype("u2") * 9, {"compress": "lzw", "endianness": "big", "nodata": 0, "nbits": 12}),
        (rgb_pixels.astype("i2"), {"compress": "zstd", "edit": set_band_metadata, "transform": sheared_transform}),
        (rgb_pixels.astype("f4") / 999, {"compress": "deflate", "predictor": 3, "nodata": float("nan")}),
        (rgb_pixels * 0, {"sparse_ok": True} | tiling_options),
        *((rgb_pixels, rasters.reproject_scene(crs, pixels=rgb_pixels)) for crs in PROJECTIONS),
    ]:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True):
            yield 0, rasters.write_geotiff(path, **{"pixels": pixels} | options).read_bytes()
    high_resolution_path = rasters.write_geotiff(
        path, rasters.RGB_PIXELS[:, :32, :32] & 0xC0, **rasters.georeference_at(179.999, 60, 2)
    )
    rasterio.shutil.copy(high_resolution_path, directory / "cog.tif", driver="COG", overview_count=2)
    yield 0, (directory / "cog.tif").read_bytes()
    for image_format, mode in [
        ("PNG", "P"),
        ("PNG", "RGBA"),
        ("PNG", "L"),
        ("JPEG", None),
        ("WEBP", None),
        ("TIFF", None),
    ]:
        yield 1, rasters.encode_image(rgb_pixels, image_format, mode)


def minimize_geopackage(path: Path) -> bytes:
    """Returns a copy of the GeoPackage at `path` with only the tables that the service reads."""
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA page_size = 512")
        database.execute("ATTACH ? AS original", [str(path)])
        for table in ("gpkg_geometry_columns", "source"):
            database.execute(f"CREATE TABLE {table} AS SELECT * FROM original.{table}")
        database.execute(
            "CREATE TABLE gpkg_spatial_ref_sys AS SELECT * FROM original.gpkg_spatial_ref_sys WHERE srs_id > 0"
        )
        return database.serialize()


def generate_shape_seeds(directory: Path) -> Seeds:
    for index, geometry in enumerate(GEOMETRIES):
        (source_path := directory / "source.geojson").write_text(json.dumps(build_collection(geometry)))
        options = [["-t_srs", ALBERS], ["-dim", "XYZM"], []][index % 3]
        stem = directory / str(index)
        for extension in (".gpkg", ".fgb", ".shp")[: 2 if geometry is GEOMETRIES[-1] else 3]:
            subprocess.run(
                ["ogr2ogr", *options, stem.with_suffix(extension), source_path], check=True, capture_output=True
            )
        yield 0, minimize_geopackage(stem.with_suffix(".gpkg"))
        yield 0, stem.with_suffix(".fgb").read_bytes()
        paths = [
            path for extension in (".shp", ".dbf", ".shx", ".prj") if (path := stem.with_suffix(extension)).exists()
        ]
        yield 1, b"~~~~".join([*(path.read_bytes() for path in paths), b"1252" * (index % 2)])
        with zipfile.ZipFile(zip_buffer := io.BytesIO(), "w") as archive:
            for path in paths:
                archive.write(path, f"data/{path.name}")
        yield 0, zip_buffer.getvalue()


def generate_setting_seeds(_: Path) -> Seeds:
    yield 0, (DEMO_DIRECTORY / "skycensus.toml").read_bytes()
    yield 0, 'model = "a"\ncache_size = "1.5GiB"\nshard = "1/4"\nallow_host = ["a.b"]\ncors_origin = "https://a.b"\n'
    yield 0, 'totals = [{path = "a", encoding = "cp932", columns = {jobs = ["a", "b"]}}]\nquery = {mesh = "5339"}\n'
    yield 0, '[[imagery.day]]\npath = "landsat"\nbbox = [1, 2, 3, 4]\nstac.quality = {asset = "a", clear = [4]}\n'
    for text in [
        "day@2020=s3://bucket/a/*.tif",
        "https://me:secret@a.example/v1/collections/scenes?key=1",
        "{z}_{x}-{-y}.png\n12_1651-2139.png",
        "a/LE07_L2_B1.TIF\na/LC08_L2_B4.TIF\nT_B02_10m.tif\nT_B03_10m.tif\nT_B04_10m.tif",
        "planning 0123456789abcdef 20 # ours\nfedcba9876543210",
        *("512MB", "3/8", "ISO-8859-1", "[::1]:80", "/census/a", "towns.gpkg#2020"),
    ]:
        yield 1, text
    yield 2, "urn:ogc:def:crs:EPSG::31985"
    for crs in [*PROJECTIONS, 4326, 3857, 27700, 27572, 2056, 3031, 2263, 28992, 3035, 3375]:
        yield from ((2, pyproj.CRS(crs).to_wkt(version)) for version in ("WKT1_ESRI", "WKT1_GDAL", "WKT2_2019"))
    band_scaling = {"raster:bands": [{"scale": 1e-4, "offset": -0.1, "nodata": 0}]}
    assets = {"B04": {"href": "a.tif", "type": "image/tiff", "eo:bands": [{"common_name": "red"}]} | band_scaling}
    assets |= {"visual": {"href": "b.tif", "bands": [{"eo:common_name": "nir"}, {"raster:scale": 2}]}}
    properties = {"eo:cloud_cover": 3, "s2:processing_baseline": "04.00", "earthsearch:boa_offset_applied": False}
    for geometry in GEOMETRIES[:2]:
        yield 3, json.dumps({"id": "a", "geometry": geometry, "properties": properties, "assets": assets})
    for manifest_path in ROOT.glob("models/*/manifest.json"):
        yield 4, json.dumps(json.loads(manifest_path.read_text()) | {"figures": [], "limits": []})
    yield 5, struct.pack("<I", 2) + struct.pack("<Bff", 1, 0.5, 1) * 3 + struct.pack("<Bf", 0, 2) * 3
    sums = dict.fromkeys(["km2", "seen_km2", "hidden_km2", "score", "people", "jobs"], 1.5)
    subtotals = {name: {"km2": 1, "people": 2} for name in ("with_ages", "with_jobs", "validated")}
    yield 5, json.dumps(sums | subtotals | {"ages": [1, 2, 3]})


GENERATORS_BY_TARGET = {
    "tables": generate_table_seeds,
    "areas": generate_area_seeds,
    "requests": generate_request_seeds,
    "images": generate_image_seeds,
    "shapes": generate_shape_seeds,
    "settings": generate_setting_seeds,
}


def main() -> None:
    for target, generate_seeds in GENERATORS_BY_TARGET.items():
        corpus_directory = Path(sys.argv[1], target, "corpus")
        corpus_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as temporary_directory:
            for index, (selector, payload) in enumerate(generate_seeds(Path(temporary_directory))):
                payload_bytes = payload.encode() if isinstance(payload, str) else payload
                (corpus_directory / f"seed-{index}").write_bytes(bytes([selector]) + payload_bytes)


if __name__ == "__main__":
    main()
