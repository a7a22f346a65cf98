"""Boundaries, areas and validation counts in GIS formats, written by GDAL."""

import json
import struct
import subprocess
import zipfile

import pyproj
import pytest
import shapely
from pytest import approx
from shapely.geometry import mapping, shape

from support.census import EAST, WEST, estimate_units
from support.service import DEMO_DIRECTORY, approx_row, get_error_message, run_cli
from support.shapes import build_collection, sum_property

OLINDA_BOUNDARIES = DEMO_DIRECTORY / "neighbourhoods.geojson"
UTM_OPTIONS = ("-t_srs", "EPSG:31985")
ALBERS = "+proj=aea +lat_1=-5 +lat_2=-42 +lon_0=-60 +datum=WGS84"


def convert_with_ogr(source, path, *options):
    if isinstance(source, dict):
        path.with_name("source.geojson").write_text(json.dumps(source))
        source = path.with_name("source.geojson")
    subprocess.run(["ogr2ogr", *options, path, source], check=True, capture_output=True)
    return path


def write_zip(directory, *stems, prefix=""):
    with zipfile.ZipFile(directory / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for part in (part for stem in stems for part in directory.glob(f"{stem}.*")):
            archive.write(part, prefix + part.name)
            archive.writestr(f"__MACOSX/{prefix}._{part.name}", "resource fork")
    return directory / "all.zip"


def estimate_areas(path, *flags):
    result = run_cli("estimate", "--areas", path, "--scale", "false", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["features"]


def assert_matches_demo(demo_service, path, *flags):
    rows, log = estimate_units("--config", DEMO_DIRECTORY / "skycensus.toml", "--municipalities", path, *flags)
    assert rows == {row["code"]: approx_row(row, 1e-4) for row in demo_service.get_estimates(by="municipality")}
    assert sum_property(rows.values()) == approx(377_779)
    assert "WARN" not in log


def project_to_utm(features):
    to_utm = pyproj.Transformer.from_crs(4326, 31985, always_xy=True).transform
    for feature in features:
        feature["geometry"] = mapping(shapely.transform(shape(feature["geometry"]), to_utm, interleaved=False))
    return {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::31985"}}}


def add_line_members(features):
    line = {"type": "LineString", "coordinates": [[-34.9, -8], [-34.8, -8]]}
    for feature in features:
        feature["geometry"] = {"type": "GeometryCollection", "geometries": [feature["geometry"], line]}


def split_each_feature(features):
    for feature in list(features):
        geometry = shape(feature["geometry"]).buffer(0)
        southern_half = shapely.box(-35, -9, -34, geometry.centroid.y)
        features.append(feature | {"geometry": mapping(geometry - southern_half)})
        feature["geometry"] = mapping(geometry & southern_half)


def uppercase_property_names(features):
    for feature in features:
        feature["properties"] = {name.upper(): value for name, value in feature["properties"].items()}


def add_point_feature(features):
    features.append(features[0] | {"geometry": {"type": "Point", "coordinates": [-34.9, -8]}})


@pytest.mark.parametrize(
    "modify_features",
    [project_to_utm, add_line_members, add_point_feature, split_each_feature, uppercase_property_names],
)
def test_geojson_variant_matches_demo_boundaries(demo_service, tmp_path, modify_features):
    units = json.loads(OLINDA_BOUNDARIES.read_text())
    units |= modify_features(units["features"]) or {}
    (tmp_path / "units.geojson").write_text(json.dumps(units))
    assert_matches_demo(demo_service, tmp_path / "units.geojson")


OGR_OPTIONS_BY_FILE_NAME = {
    "utm.gpkg": UTM_OPTIONS,
    "xyzm.gpkg": ("-dim", "XYZM"),
    "no-epsg-code.gpkg": ("-t_srs", "+proj=laea +lat_0=-8 +lon_0=-35 +datum=WGS84"),
    "utm.fgb": (*UTM_OPTIONS, "-nlt", "MULTIPOLYGON"),
    "no-index-or-code.fgb": ("-t_srs", ALBERS, "-lco", "SPATIAL_INDEX=NO", "-dim", "XYZ"),
    "latin1-by-its-language-driver.shp": UTM_OPTIONS,
    "latin1-by-its-cpg.shp": ("-lco", "ENCODING=ISO-8859-1", "-dim", "XYZM"),
    "utf8.shp": ("-lco", "ENCODING=UTF-8", "-t_srs", "EPSG:3857", "-dim", "XYM"),
    "zipped-by-gdal.shp.zip": UTM_OPTIONS,
}


@pytest.mark.parametrize("name", OGR_OPTIONS_BY_FILE_NAME)
def test_vector_format_matches_geojson(demo_service, tmp_path, name):
    assert_matches_demo(
        demo_service, convert_with_ogr(OLINDA_BOUNDARIES, tmp_path / name, *OGR_OPTIONS_BY_FILE_NAME[name])
    )


def test_line_members_in_a_geopackage_are_ignored(demo_service, tmp_path):
    units = json.loads(OLINDA_BOUNDARIES.read_text())
    add_line_members(units["features"])
    assert_matches_demo(demo_service, convert_with_ogr(units, tmp_path / "units.gpkg", *UTM_OPTIONS))


@pytest.mark.parametrize("extension", ["gpkg", "zip"])
def test_layer_name_is_required_only_with_several_polygon_layers(demo_service, tmp_path, extension):
    def add_layer(layer, source):
        if extension == "zip":
            convert_with_ogr(source, tmp_path / f"layer-{layer}.shp")
            return write_zip(tmp_path, "layer-*", prefix="Census 2010/")
        return convert_with_ogr(source, tmp_path / "all.gpkg", "-append", "-nln", f"layer-{layer}")

    add_layer("clinics", build_collection([WEST.centroid]))
    assert_matches_demo(demo_service, add_layer("towns", OLINDA_BOUNDARIES))
    path = add_layer("parks", build_collection([WEST], [{"code": "P"}]))
    message = get_error_message("estimate", "--areas", path)
    assert all(fragment in message for fragment in ("layer-parks", "layer-towns", "#layer-"))
    assert '"town"' in get_error_message("estimate", "--areas", f"{path}#town")
    assert_matches_demo(demo_service, f"{path}#layer-towns")


def test_encoding_flag_applies_only_to_a_shapefile_without_cpg(tmp_path):
    path = convert_with_ogr(
        build_collection([WEST], [{"code": "7", "name": "髙浜市"}]), tmp_path / "a.shp", "-lco", "ENCODING=CP932"
    )
    assert estimate_areas(path, "--encoding", "cp1252")[0]["properties"]["name"] == "髙浜市"
    path.with_suffix(".cpg").unlink()
    assert estimate_areas(path, "--encoding", "cp932")[0]["properties"]["name"] == "髙浜市"
    rows, log = estimate_units("--config", DEMO_DIRECTORY / "skycensus.toml", "--municipalities", path)
    assert rows["7"]["name"] is None
    assert "--encoding" in log and ": 7" in log


@pytest.mark.parametrize("extension", ["gpkg", "fgb", "shp"])
def test_multipolygon_features_survive_each_format(tmp_path, extension):
    ring = WEST - WEST.buffer(-0.004)
    geometries = [shapely.MultiPolygon([ring, WEST.buffer(-0.008), EAST.buffer(-0.001)]), EAST]
    properties = [{"geocode": 261160605000, "share": 0.25, "label": "Sé"}, {"geocode": 7, "share": None, "label": None}]
    options = ("-lco", "SPATIAL_INDEX=NO") if extension == "fgb" else ()
    actual = estimate_areas(
        convert_with_ogr(build_collection(geometries, properties), tmp_path / f"a.{extension}", *UTM_OPTIONS, *options)
    )
    expected = estimate_areas(tmp_path / "source.geojson")
    for feature, expected_feature, input_properties in zip(actual, expected, properties, strict=True):
        assert {name: feature["properties"][name] for name in input_properties} == input_properties
        assert feature["properties"]["area_km2"] == approx(expected_feature["properties"]["area_km2"], rel=1e-6)


def test_self_intersecting_shapefile_ring_counts_each_lobe_once(tmp_path):
    bowtie = shapely.Polygon([(-34.9, -8.02), (-34.88, -8.0), (-34.88, -8.02), (-34.9, -8.0)])
    (actual,) = estimate_areas(convert_with_ogr(build_collection([bowtie], [{"code": "1"}]), tmp_path / "a.shp"))
    lobes = shapely.make_valid(bowtie).geoms
    expected_km2 = sum(abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(lobe)[0]) for lobe in lobes) / 1e6
    assert actual["properties"]["area_km2"] == approx(expected_km2, rel=1e-3)


def test_deleted_dbf_record_drops_its_geometry(tmp_path):
    path = convert_with_ogr(build_collection([WEST, EAST], [{"code": "west"}, {"code": "east"}]), tmp_path / "a.shp")
    dbf_bytes = bytearray(path.with_suffix(".dbf").read_bytes())
    dbf_bytes[struct.unpack_from("<H", dbf_bytes, 8)[0]] = ord("*")
    path.with_suffix(".dbf").write_bytes(dbf_bytes)
    (actual,) = estimate_areas(path)
    assert (actual["properties"]["code"], shape(actual["geometry"]).bounds) == ("east", approx(EAST.bounds))


def test_validate_reads_truth_from_a_geopackage(tmp_path):
    truth = build_collection([WEST, EAST], [{"code": "w", "population": 4321}, {"code": "e", "population": 8765}])
    result = run_cli("validate", "--truth", convert_with_ogr(truth, tmp_path / "truth.gpkg", *UTM_OPTIONS))
    assert "8765" in result.stdout
    assert result.stdout == run_cli("validate", "--truth", tmp_path / "source.geojson").stdout


def delete_sidecar(extension):
    return lambda path: path.with_suffix(extension).unlink()


def truncate_file(extension):
    return lambda path: path.with_suffix(extension).write_bytes(path.with_suffix(extension).read_bytes()[:1500])


@pytest.mark.parametrize(
    ("name", "corrupt_file", "expected_message"),
    [
        ("a.shp", delete_sidecar(".prj"), "a .prj file"),
        ("a.shp", delete_sidecar(".dbf"), ".dbf"),
        ("a.shp", truncate_file(".dbf"), ".dbf file"),
        ("a.shp", truncate_file(".shp"), "cannot read"),
        ("a.shp", lambda path: path.with_suffix(".prj").write_text('LOCAL_CS["Site grid"]'), ".prj file"),
        ("a.gpkg", truncate_file(".gpkg"), "cannot read"),
        ("a.fgb", truncate_file(".fgb"), "cannot read"),
        ("a.kml", lambda path: None, "FlatGeobuf"),
    ],
)
def test_unreadable_vector_file_is_rejected(tmp_path, name, corrupt_file, expected_message):
    corrupt_file(convert_with_ogr(OLINDA_BOUNDARIES, tmp_path / name, *UTM_OPTIONS))
    message = get_error_message("estimate", "--areas", tmp_path / name)
    assert name in message
    assert expected_message in message


def test_curved_geometry_is_rejected_with_the_ogr_option(tmp_path):
    circle = "CURVEPOLYGON(CIRCULARSTRING(-34.9 -8,-34.88 -8,-34.9 -8))"
    (tmp_path / "a.csv").write_text(f'code,WKT\n1,"{circle}"\n')
    path = convert_with_ogr(tmp_path / "a.csv", tmp_path / "a.gpkg", "-a_srs", "EPSG:4326")
    assert "CONVERT_TO_LINEAR" in get_error_message("estimate", "--areas", path)
