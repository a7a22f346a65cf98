"""Zonal sums, warps and areas, compared with exactextract, GDAL and PROJ."""

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from affine import Affine
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from hypothesis import given
from pytest import approx
from rasterio import warp
from rasterio.transform import from_bounds
from shapely.geometry import mapping, shape

from support import rasters
from support.bundles import write_bundle
from support.rasters import CITY_BBOX, RGB_PIXELS, TRANSFORM
from support.service import AGE_GROUPS, start_service
from support.shapes import build_collection, star_polygons


def rasterize_cells(geojson):
    """Yields (three bands, bounds) for each block row of a by=cell response. Each has its own longitude step."""
    block_rows = {}
    for feature in geojson["features"]:
        block_rows.setdefault(feature["id"].split("_")[1], []).append(feature)
    for features in block_rows.values():
        boxes = np.array([shape(feature["geometry"]).bounds for feature in features])
        (west, south), (east, north) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
        column_indices = np.rint((boxes[:, 0] - west) / (boxes[:, 2] - boxes[:, 0])).astype(int)
        row_indices = np.rint((north - boxes[:, 3]) / (boxes[:, 3] - boxes[:, 1])).astype(int)
        bands = np.zeros((3, row_indices.max() + 1, column_indices.max() + 1))
        bands[:, row_indices, column_indices] = [
            [feature["properties"][age_group] for feature in features] for age_group in AGE_GROUPS
        ]
        yield bands, (west, south, east, north)


INNER_BOX = shapely.box(-34.91, -8.035, -34.83, -7.955)


@pytest.fixture(scope="module")
def cell_rasters(service_without_census):
    return list(rasterize_cells(service_without_census.get_geojson(bbox=INNER_BOX.bounds, model="mean", by="cell")))


@given(star_polygons(CITY_BBOX), star_polygons(CITY_BBOX))
def test_zonal_sums_match_exactextract(service_without_census, cell_rasters, polygon, hole):
    area = (polygon & INNER_BOX) - hole
    if area.area < 1e-12:
        return
    features = build_collection([area])["features"]
    row = service_without_census.get_single_estimate(mapping(area), model="mean")
    for index, age_group in enumerate(AGE_GROUPS):
        sums = [
            exact_extract(NumPyRasterSource(bands[index], *bounds), features, "sum") for bands, bounds in cell_rasters
        ]
        assert row[age_group] == approx(sum(result[0]["properties"]["sum"] for result in sums), rel=1e-4)


@pytest.mark.parametrize("bbox", [(10, 0, 11, 1), (-120, 59, -100, 72), (139, -35.01, 139.01, -35)])
def test_areas_match_proj_geodesic_areas(service_without_census, bbox):
    triangle = shapely.Polygon([bbox[:2], bbox[2:], (bbox[0], bbox[3])])
    for area in (shapely.box(*bbox), triangle):
        expected_km2 = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(area.segmentize(0.002))[0] / 1e6
        assert service_without_census.get_single_estimate(mapping(area))["area_km2"] == approx(expected_km2, rel=1e-6)


@pytest.fixture(scope="module")
def pixel_cell_service(tmp_path_factory):
    """A service whose cells are the warped pixels themselves."""
    with start_service("--model", write_bundle(tmp_path_factory.mktemp("pixels"), grid={"cell_pixels": 1})) as service:
        yield service


def build_georeference(epsg, longitude, latitude, pixel_size=31.0, angle=0):
    x, y = pyproj.Transformer.from_crs(4326, epsg, always_xy=True).transform(longitude, latitude)
    transform = Affine.translation(x, y) @ Affine.rotation(angle) @ Affine.scale(pixel_size, -pixel_size)
    return (longitude, latitude), {"crs": f"EPSG:{epsg}", "transform": transform @ Affine.translation(-175, -175)}


GEOREFERENCES = {
    "UTM": build_georeference(31985, -34.87, -8.0),
    "UTM far from its meridian": build_georeference(32633, 20.5, 64.0),
    "rotated": build_georeference(32654, 139.7, 35.7, pixel_size=40, angle=25),
    "Web Mercator": build_georeference(3857, 10.7, 45.0, pixel_size=44),
    "Lambert azimuthal": build_georeference(3035, 18.6, 54.4),
    "Lambert conic in feet": build_georeference(2263, -73.9, 40.7, pixel_size=105),
    "Albers": build_georeference(5070, -100.0, 40.0),
    "polar stereographic": build_georeference(3413, -45.0, 72.0),
    "Swiss oblique Mercator": build_georeference(2056, 8.5, 47.4),
    "Japan's plane rectangular": build_georeference(6677, 139.8, 36.0),
    "longitude and latitude": build_georeference(4326, 30.0, -20.0, pixel_size=0.0003),
    "20 m": build_georeference(32634, 21.0, 52.0, pixel_size=20),
    "10 m": build_georeference(32634, 21.0, 52.0, pixel_size=10),
}


@pytest.mark.parametrize("name", GEOREFERENCES)
def test_warped_pixels_match_gdal(pixel_cell_service, tmp_path, name):
    (x, y), georeference = GEOREFERENCES[name]
    image = rasters.write_geotiff(tmp_path / "image.tif", **georeference)
    for bands, bounds in rasterize_cells(
        pixel_cell_service.get_geojson(image, bbox=(x - 0.01, y - 0.008, x + 0.01, y + 0.008), by="cell")
    ):
        expected, transform = np.zeros(bands.shape), from_bounds(*bounds, *bands.shape[:0:-1])
        with rasterio.open(image) as source:
            # By default GDAL derives its scale from the source window's size, which is larger for a rotated grid.
            scale_options = {"XSCALE": str(min(source.res[0] / 30, 1)), "YSCALE": str(min(source.res[0] / 30, 1))}
            options = scale_options if name.endswith(" m") else {"XSCALE": "1", "YSCALE": "1"}
            target = {"dst_transform": transform, "dst_crs": "EPSG:4326", "resampling": warp.Resampling.cubic}
            warp.reproject(rasterio.band(source, (1, 2, 3)), expected, **target, **options)
        errors = np.abs(bands * 255 - expected.clip(0, 255))
        assert expected.std() > 15
        assert errors.mean() < 0.25 and errors.max() < 3


@pytest.mark.parametrize("epsg", [2039, 2154, 3067, 4267, 4301, 5174, 9377, 21781, 25832, 27572, 27700, 28992, 31467])
def test_datum_transformations_match_proj(service_without_census, epsg):
    west, south, east, north = pyproj.CRS(epsg).area_of_use.bounds
    x, y = west + (east - west) % 360 * 0.55, south + (north - south) * 0.45
    corners = [((x + 180) % 360 - 180, y), ((x + 180.01) % 360 - 180, y), ((x + 180) % 360 - 180, y + 0.01)]
    ring = list(pyproj.Transformer.from_crs(4326, epsg, always_xy=True).itransform([*corners, corners[0]]))
    body = {"type": "Polygon", "coordinates": [ring], "crs": {"type": "name", "properties": {"name": f"EPSG:{epsg}"}}}
    actual = service_without_census.get_geojson(body)["features"][0]["geometry"]["coordinates"][0][0]
    assert pyproj.Geod(ellps="WGS84").inv(*actual, *corners[0])[2] < 15


def test_high_resolution_imagery_is_averaged(service_without_census, tmp_path):
    pixels = RGB_PIXELS[:, 150:230, 100:180]
    corner = TRANSFORM @ Affine.translation(100, 150)
    expected_row = service_without_census.get_single_estimate(
        rasters.write_geotiff(tmp_path / "coarse.tif", pixels, corner), model="mean"
    )
    upsampled = {"pixels": pixels.repeat(29, 1).repeat(29, 2), "transform": corner @ Affine.scale(1 / 29)}
    for profile in ({"compress": "deflate"}, {"driver": "COG", "overview_resampling": "average"}):
        row = service_without_census.get_single_estimate(
            rasters.write_geotiff(tmp_path / "fine.tif", **upsampled, **profile), model="mean"
        )
        assert (row["population"], row["coverage"]) == (approx(expected_row["population"], rel=2e-3), 1)
