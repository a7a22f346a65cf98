"""Coordinate reference systems that a file defines by their parameters, compared with PROJ."""

import json
import subprocess

import pyproj
import pytest
import rasterio
import shapely
from rasterio import warp
from rasterio.transform import from_origin
from shapely.geometry import shape

from support import rasters
from support.service import run_cli
from support.shapes import build_collection

GEOD = pyproj.Geod(ellps="WGS84")


def compute_centroid_distance_m(geometry, longitude, latitude):
    centre = shape(geometry).centroid
    return GEOD.inv(centre.x, centre.y, longitude, latitude)[2]


#: A location in each CRS. The older datums are 50 to 500 m from WGS 84, and their shifts vary by a few metres.
LOCATIONS_BY_EPSG = {
    27700: (-1.5, 53),  # Britain
    2154: (2.3, 48.8),  # France
    27572: (2.3, 47),  # France, in grads from Paris
    28992: (5.4, 52.1),  # the Netherlands
    2056: (8.2, 46.8),  # Switzerland
    31467: (9, 50),  # Germany
    5514: (15.5, 49.7),  # Czechia
    3035: (10, 52),  # Europe
    30169: (139.7, 35.7),  # Japan, on the Tokyo datum
    4301: (139.7, 35.7),
    6677: (139.7, 35.7),
    5179: (127, 37.5),  # Korea
    2263: (-73.9, 40.7),  # New York, in feet
    5070: (-96, 40),  # the United States
    29193: (-46.6, -23.5),  # Brazil, on SAD69
    3375: (101.7, 3.1),  # Malaysia
    3857: (18.6, 54.4),
}


@pytest.mark.parametrize("wkt_dialect", ["WKT1_ESRI", "WKT1_GDAL", "WKT2_2019"])
@pytest.mark.parametrize("epsg", LOCATIONS_BY_EPSG)
def test_prj_file_is_interpreted_like_proj(tmp_path, epsg, wkt_dialect):
    crs, location = pyproj.CRS(epsg), LOCATIONS_BY_EPSG[epsg]
    project = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    square = shapely.transform(shapely.Point(location).buffer(0.01, cap_style="square"), project, interleaved=False)
    (tmp_path / "a.json").write_text(json.dumps(build_collection([square], [{"code": "1"}])))
    subprocess.run(["ogr2ogr", tmp_path / "a.shp", tmp_path / "a.json"], check=True)
    (tmp_path / "a.prj").write_text(crs.to_wkt(wkt_dialect), encoding="utf-8")
    result = run_cli("estimate", "--areas", tmp_path / "a.shp", "--scale", "false")
    assert result.returncode == 0, result.stderr
    assert compute_centroid_distance_m(json.loads(result.stdout)["features"][0]["geometry"], *location) < 20


FALSE_ORIGIN = "+x_0=123000 +y_0=456000"
PROJ_DEFINITIONS = [
    f"tmerc +lat_0=40 +lon_0=17 +k=0.9992 {FALSE_ORIGIN} +datum=WGS84",
    f"tmerc +lon_0=17 {FALSE_ORIGIN} +units=us-ft +datum=NAD83",
    f"tmerc +lon_0=17 {FALSE_ORIGIN} +ellps=bessel +towgs84=598.1,73.7,418.2,0.202,0.045,-2.455,6.7",
    f"tmerc +lon_0=35 {FALSE_ORIGIN} +ellps=GRS80 +pm=ferro",
    "utm +zone=34 +ellps=intl +towgs84=-87,-98,-121",
    f"lcc +lat_0=45 +lon_0=10 +lat_1=48 +lat_2=58 {FALSE_ORIGIN} +ellps=GRS80",
    f"lcc +lat_0=52 +lat_1=52 +lon_0=10 +k_0=0.999 {FALSE_ORIGIN} +datum=WGS84",
    f"aea +lat_0=30 +lon_0=10 +lat_1=43 +lat_2=62 {FALSE_ORIGIN} +datum=WGS84",
    f"laea +lat_0=50 +lon_0=15 {FALSE_ORIGIN} +datum=WGS84",
    f"aeqd +lat_0=50 +lon_0=15 {FALSE_ORIGIN} +datum=WGS84",
    f"eqdc +lat_0=30 +lon_0=10 +lat_1=43 +lat_2=62 {FALSE_ORIGIN} +datum=WGS84",
    f"merc +lon_0=10 +lat_ts=50 {FALSE_ORIGIN} +datum=WGS84",
    f"merc +lon_0=10 +k=0.6 {FALSE_ORIGIN} +datum=WGS84",
    f"stere +lat_0=90 +lat_ts=65 +lon_0=10 {FALSE_ORIGIN} +datum=WGS84",
    f"stere +lat_0=90 +k=0.97 +lon_0=10 {FALSE_ORIGIN} +datum=WGS84",
    f"stere +lat_0=52 +lon_0=15 +k=0.999 {FALSE_ORIGIN} +datum=WGS84",
    f"sterea +lat_0=52 +lon_0=15 +k=0.999 {FALSE_ORIGIN} +datum=WGS84",
    f"omerc +lat_0=52 +lonc=15 +alpha=30 +gamma=25 +k=0.999 {FALSE_ORIGIN} +datum=WGS84",
    f"omerc +no_uoff +lat_0=52 +lonc=15 +alpha=30 +gamma=25 +k=0.999 {FALSE_ORIGIN} +datum=WGS84",
    f"somerc +lat_0=52 +lon_0=15 {FALSE_ORIGIN} +datum=WGS84",
    f"eqc +lat_ts=50 +lon_0=10 {FALSE_ORIGIN} +R=6378137",
    f"cass +lat_0=52 +lon_0=18 {FALSE_ORIGIN} +datum=WGS84",
    f"ortho +lat_0=52 +lon_0=15 {FALSE_ORIGIN} +datum=WGS84",
    f"poly +lat_0=40 +lon_0=15 {FALSE_ORIGIN} +datum=WGS84",
    "sinu +R=6371007.181",
    f"cea +lat_ts=50 +lon_0=10 {FALSE_ORIGIN} +datum=WGS84",
    "moll +lon_0=5 +datum=WGS84",
    "longlat +ellps=intl +towgs84=-87,-98,-121",
]


@pytest.mark.parametrize("definition", PROJ_DEFINITIONS)
def test_geotiff_without_an_epsg_code_is_located_like_gdal(service_without_census, tmp_path, definition):
    crs = rasterio.CRS.from_proj4(f"+proj={definition}")
    (x,), (y,) = warp.transform("EPSG:4326", crs, [18.6], [54.4])
    pixel_size = 2e-4 if crs.is_geographic else 20 / crs.linear_units_factor[1]
    transform = from_origin(x - 16 * pixel_size, y + 16 * pixel_size, pixel_size, pixel_size)
    path = rasters.write_geotiff(tmp_path / "a.tif", rasters.RGB_PIXELS[:, :32, :32], transform, crs)
    (feature,) = service_without_census.get_geojson(path, model="mean")["features"]
    assert compute_centroid_distance_m(feature["geometry"], 18.6, 54.4) < 1


def test_unsupported_projection_is_rejected_with_a_gdalwarp_hint(service_without_census, tmp_path):
    path = rasters.write_geotiff(tmp_path / "a.tif", rasters.RGB_PIXELS[:, :32, :32], crs="+proj=vandg +datum=WGS84")
    assert "gdalwarp" in service_without_census.get_error_message(422, path)
