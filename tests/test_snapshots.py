"""Responses, `--help` and the OpenAPI document against tests/snapshots. Prose is not compared.

After an intended change, run `just update-snapshots` and review the diff. The responses come from a frozen bundle
and from synthetic models, so retraining a shipped model does not change them.
"""

import csv
import functools
import io
import json
import math
import re

import numpy as np
import pytest
import rasterio
import shapely
import yaml
from shapely.geometry import mapping, shape

from support import gis, rasters
from support.bundles import write_bundle
from support.census import UNITS, build_census_flags
from support.service import AGE_GROUPS, DEMO_DIRECTORY, ROOT, run_cli, start_service
from support.shapes import build_collection
from support.snapshots import SnapshotFile

PROSE_KEYS = {"description", "summary", "title", "detail"}
PINNED_HEADERS = ("content-type", "content-disposition", "cache-control", "link", "allow")


@pytest.fixture(scope="module")
def load_snapshots(pytestconfig):
    return functools.cache(lambda name: SnapshotFile(name, pytestconfig.getoption("--update-snapshots")))


def summarize_geometry(geometry):
    bounds = " ".join(f"{coordinate:.6f}" for coordinate in geometry.bounds)
    return f"{geometry.geom_type}, {shapely.get_num_coordinates(geometry)} vertices, {bounds}"


def normalize_json(value, key=None):
    """Replaces prose with a placeholder, each note too, and each geometry with a summary."""
    match value:
        case {"type": str(), "coordinates": list()}:
            return summarize_geometry(shape(value))
        case dict():
            return {name: normalize_json(item, name) for name, item in value.items()}
        case list():
            return [normalize_json(item, key) for item in value]
        case str() if key in PROSE_KEYS | {"notes", "timeStamp"}:
            return "<text>"
    return value


def summarize_csv(response):
    def parse_field(column, text):
        if column == "notes":
            return text and "<text>"
        return float(text) if re.fullmatch(r"-?\d+\.\d+(e-?\d+)?|-?[1-9]\d*", text) else text

    header, *rows = csv.reader(io.StringIO(response.content.decode("utf-8-sig"), newline=""))
    return [header, *([parse_field(*pair) for pair in zip(header, row, strict=True)] for row in rows)]


def summarize_geotiff(response):
    """Each band is reduced to [valid pixel count, sum, sum weighted by pixel index], so a moved value is detected."""
    with rasterio.open(io.BytesIO(response.content)) as dataset:
        weights = np.linspace(0, 1, dataset.width * dataset.height).reshape(dataset.shape)
        bands = [
            [name, int(band.count()), float(band.filled(0).sum()), float((band.filled(0) * weights).sum())]
            for name, band in zip(dataset.descriptions, dataset.read(masked=True).astype("f8"), strict=True)
        ]
        footprint = summarize_geometry(shapely.box(*dataset.bounds))
        tags = normalize_json(dataset.tags())
        return {"crs": str(dataset.crs), "size": list(dataset.shape), "bounds": footprint, "tags": tags, "bands": bands}


def summarize_response(service, response, directory):
    def remove_port(text):
        return text.replace(service.url, "http://HOST")

    match response.headers.get("content-type", "").partition(";")[0]:
        case "":
            body = None
        case "text/csv":
            body = summarize_csv(response)
        case "image/tiff":
            body = summarize_geotiff(response)
        case "application/vnd.mapbox-vector-tile":
            (path := directory / "tile.mvt").write_bytes(response.content)
            body = [feature["properties"] for feature in gis.read_features(path)]
        case _:
            body = normalize_json(json.loads(remove_port(response.text)))
    headers = {name: remove_port(response.headers[name]) for name in PINNED_HEADERS if name in response.headers}
    return {"status": response.status_code, "headers": headers, "body": body}


@pytest.fixture(scope="module")
def olinda_service(tmp_path_factory):
    """The demo data with the `rgb-30m` bundle of version 0.1.0."""
    config_path = tmp_path_factory.mktemp("olinda") / "config.toml"
    config_path.write_text("""census_credit = "Census credit"
[imagery.day]
credit = "Imagery credit"
bands = ["blue", "green", "red", "nir", "swir16", "swir22"]
stretch = [[55, 125], [38, 115], [25, 125], [0, 255], [0, 255], [0, 255]]
""")
    flags = ["--config", config_path, "--model", ROOT / "tests/fixtures/v0.1.0/rgb-30m", "--device", "cpu"]
    flags += ["--imagery", f"day={DEMO_DIRECTORY / 'landsat7.tif'}", "--totals", DEMO_DIRECTORY / "totals.csv"]
    with start_service(*flags, "--municipalities", DEMO_DIRECTORY / "neighbourhoods.geojson") as service:
        yield service


@pytest.fixture(scope="module")
def multi_year_service(tmp_path_factory):
    """Synthetic models on imagery of 2010, 2012 (no-data in the east) and 2015 (growth in the east).

    The totals are for 2010 and 2030. Unit 031 extends beyond the imagery, and unit 041 has no total.
    """
    directory = tmp_path_factory.mktemp("years")
    baseline, is_east = rasters.RGB_PIXELS // 4 * 2 + 2, np.arange(rasters.RGB_PIXELS.shape[2]) >= 160
    scenes = {2010: baseline, 2012: baseline * ~is_east, 2015: np.where(is_east, baseline // 2 * 3, baseline)}
    flags = ["--device", "cpu"]
    for year, pixels in scenes.items():
        flags += ["--imagery", f"day@{year}={rasters.write_geotiff(directory / f'{year}.tif', pixels, nodata=0)}"]

    calibration = {"shared": 0.2, "below": [math.log(0.3), -0.05, 0, 0], "above": [math.log(0.4), -0.05, 0, 0]}
    intervals = {"intervals": {"validated": calibration, "elsewhere": calibration | {"shared": 0.6}}}
    weights = [[2, 0, 0], [0, 6, 0], [0, 0, 2], [1, 0, 2]]
    false_change = {"calibration": calibration | {"shared": 0.05}}
    for bundle_path in (
        write_bundle(directory, "ages", (*AGE_GROUPS, "jobs"), weights, false_change=false_change, **intervals),
        write_bundle(directory, "score", ["score"], [[9, 1, 0]], people_per_score=2),
        write_bundle(directory, "unvalidated", validated=(0, 0, 1, 1), **intervals),
    ):
        flags += ["--model", bundle_path]

    units = UNITS | {
        "031": ("03", shapely.box(-34.94, -8.02, -34.9, -7.98)),
        "041": ("04", shapely.box(-34.86, -8.02, -34.85, -8.0)),
    }
    totals = f"""code,year,population,{",".join(AGE_GROUPS)},jobs,households,girls
01,2010,10000,2000,7000,1000,4000,3000,900
011,2010,3000,,,,,1100,
02,2010,3000,500,2000,500,,1000,
03,2010,5000,,,,800,,
01,2030,14000,2000,9000,3000,5000,5000,950
02,2030,2500,300,1500,700,,900,
03,2030,6000,,,,,,
"""
    config = 'extra_columns = { households = "population", girls = "age_0_14" }\n'
    with start_service(*flags, *build_census_flags(directory, totals, units, config), allow_warnings=True) as service:
        yield service


CITY_BOX, SMALL_BOX = "bbox=-34.89,-8.02,-34.85,-7.98", "bbox=-34.8808,-8.0005,-34.8792,-7.9998"
NODATA_EDGE_BOX = "bbox=-34.885,-8.01,-34.865,-8.0"
SUMMARY_PROPERTIES = "properties=code,population,population_low,population_high,basis,coverage&geometry=false"
POLYGON_WITH_HOLE = shapely.box(-34.895, -8.01, -34.865, -7.97) - shapely.box(-34.885, -8.0, -34.875, -7.99)
TRIANGLE = shapely.Polygon([(-34.93, -8.01), (-34.855, -8.03), (-34.87, -7.965)])
AREAS = build_collection([POLYGON_WITH_HOLE, TRIANGLE], [{"name": "A", "population": 5}, {"nested": {"a": [1]}}])
SITES = build_collection(
    [shapely.Point(-34.875, -8), shapely.Point(-34.87, -7.997), shapely.LineString([(-34.89, -7.99), (-34.87, -7.98)])],
    [{}, {"radius_m": 400}, {}],
)

#: A URL for GET, or (URL, JSON body) for POST. A URL that starts with "?" is a query of /v1/estimates.
OLINDA_REQUESTS = {
    "box": f"?{CITY_BOX}",
    "box, unscaled": f"?{CITY_BOX}&scale=false",
    "box inside the district": "?bbox=-34.86,-8.0,-34.85,-7.99",
    "box partly outside the imagery": "?bbox=-34.95,-8.02,-34.89,-7.98",
    "box outside the imagery": "?bbox=10,10,11,11",
    "box across the antimeridian": "?bbox=179,-17,-179,-16",
    "world": "?bbox=-180,-90,180,90",
    "tile": "?tile=14/6604/8557",
    "mesh": "?mesh=53393599",
    "municipality": "?municipality=012",
    "municipality, simplified": "?municipality=012&simplify=50&properties=name",
    "district": "?district=01",
    "all municipalities": "?by=municipality&f=csv&properties=code,population,population_low,population_high",
    "ranking": f"?by=municipality&sortby=-density_km2&limit=3&offset=1&{SUMMARY_PROPERTIES}",
    "intersected municipalities": "?bbox=-34.856,-8.005,-34.852,-8.0&by=municipality",
    "clipped municipalities": "?bbox=-34.856,-8.005,-34.852,-8.0&by=municipality&clip=true",
    "cells": f"?{SMALL_BOX}&by=cell",
    "posted areas": ("?", AREAS),
    "catchments": ("?radius_m=600", SITES),
    "geotiff": "?municipality=012&f=geotiff",
    "models": "/v1/models",
    "landing page": "/",
    "conformance": "/conformance",
    "collections": "/collections",
    "collection schema": "/collections/municipalities/schema",
    "municipality items": "/collections/municipalities/items?limit=2&offset=3",
    "cell items": f"/collections/cells/items?{CITY_BOX}&limit=2",
    "district item": "/collections/districts/items/01",
    "items as csv": "/collections/municipalities/items?limit=1&f=csv",
    "tilejson": "/tiles.json",
    "imagery tilejson": "/imagery.json",
    "vector tile": "/tiles/0/0/0.mvt?layers=districts",
    "empty vector tile": "/tiles/5/0/0.mvt",
    "process": "/processes/estimate",
    "process execution": ("/processes/estimate/execution", {"inputs": {"municipality": "012", "properties": "score"}}),
    "readiness": "/health/ready",
}
MULTI_YEAR_REQUESTS = {
    "models": "/v1/models",
    "municipalities, census year": "?by=municipality&year=2010",
    "municipalities, no-data": "?by=municipality&year=2012",
    "municipalities, extrapolated": "?by=municipality",
    "municipalities, projection": "?by=municipality&year=2030",
    "municipalities, fallback model": "?by=municipality&year=2010&model=score",
    "municipalities, unvalidated model": "?by=municipality&year=2010&model=unvalidated",
    "districts, census year": "?by=district&year=2010",
    "districts, change between imagery years": "?by=district&compare=2010",
    "municipalities, change between totals": "?by=municipality&year=2030&compare=2010",
    "box, change": f"?{NODATA_EDGE_BOX}&compare=2010",
    "box, unscaled change": f"?{NODATA_EDGE_BOX}&compare=2010&scale=false",
    "box, partial no-data": f"?{NODATA_EDGE_BOX}&year=2012&compare=2010",
    "box, no-data in a unit": "?bbox=-34.935,-8.0,-34.925,-7.99&year=2010",
    "box, unscaled fallback model": f"?{CITY_BOX}&model=score&scale=false",
    "clipped cells": f"?{SMALL_BOX}&by=cell&clip=true&year=2010",
    "posted areas": ("?year=2010", AREAS),
    "posted areas by clipped district": ("?by=district&clip=true&year=2010", AREAS),
    "nearest catchments": ("?radius_m=600&overlap=nearest&year=2010", SITES),
    "csv": "?district=01&by=municipality&compare=2010&f=csv&geometry=true",
    "cells as csv": f"?{SMALL_BOX}&by=cell&f=csv",
    "geotiff": f"?{NODATA_EDGE_BOX}&year=2012&clip=true&f=geotiff",
    "vector tile": "/tiles/8/103/133.mvt?layers=cells&properties=population,coverage",
    "tilejson": "/tiles.json?layers=districts&compare=2010",
}
INVALID_REQUESTS = {
    "no area": "?",
    "reversed box": "?bbox=1,4,3,2",
    "two areas": f"?{CITY_BOX}&tile=1/0/0",
    "unknown parameter": "?bbx=1,2,3,4",
    "unknown property": f"?{CITY_BOX}&sortby=people",
    "unknown municipality": "?municipality=999",
    "unknown model": f"?{CITY_BOX}&model=other",
    "unknown year": f"?{CITY_BOX}&year=1999",
    "too many cells": "?bbox=-40,-10,-30,0&by=cell",
    "point without radius": ("?", mapping(shapely.Point(0, 0))),
    "invalid geojson": ("?", {"type": "Polygon", "coordinates": [[1, 2]]}),
    "unknown path": "/v2/estimates",
    "unsupported method": ("/v1/models", {}),
    "unknown collection": "/collections/towns/items",
    "unknown process": "/processes/other",
    "unknown job": "/jobs/0",
    "invalid tile": "/tiles/2/4/0.mvt",
}


@pytest.mark.parametrize(
    ("file_name", "fixture_name", "case_name", "http_request"),
    [
        pytest.param(file_name, fixture_name, case_name, http_request, id=f"{file_name}: {case_name}")
        for file_name, fixture_name, http_requests in [
            ("olinda", "olinda_service", OLINDA_REQUESTS),
            ("multi-year", "multi_year_service", MULTI_YEAR_REQUESTS),
            ("errors", "olinda_service", INVALID_REQUESTS),
        ]
        for case_name, http_request in http_requests.items()
    ],
)
def test_response_matches_snapshot(request, load_snapshots, tmp_path, file_name, fixture_name, case_name, http_request):
    service = request.getfixturevalue(fixture_name)
    url, body = (http_request, None) if isinstance(http_request, str) else http_request
    url = f"/v1/estimates{url}" if url.startswith("?") else url
    response = service.http.request("GET" if body is None else "POST", url, json=body)
    load_snapshots(file_name).assert_matches(case_name, summarize_response(service, response, tmp_path))


CROP = rasters.RGB_PIXELS[:, :120, :150]
REFLECTANCE_CROP = (CROP / 255 * 2500).round().astype("u2")
#: The arguments of `write_geotiff`, or None for a PNG; and the query parameters.
UPLOADS = {
    "rgb": ({"pixels": CROP}, {}),
    "reflectance": ({"pixels": REFLECTANCE_CROP}, {}),
    "no-data": ({"pixels": CROP * (np.arange(150) < 100), "nodata": 0}, {}),
    "validated region": ({"pixels": CROP, **rasters.georeference_at(139.7, 35.9)}, {}),
    "by district": ({}, {"by": "district", "clip": True, "geometry": False}),
    "cells": ({}, {"bbox": SMALL_BOX.removeprefix("bbox="), "by": "cell", "properties": "score"}),
    "png": (None, {"bbox": "-34.89,-8.02,-34.85,-7.99"}),
    "png without a box": (None, {}),
    "missing band": ({"pixels": CROP[:1]}, {}),
}


@pytest.mark.parametrize("case_name", UPLOADS)
def test_upload_response_matches_snapshot(olinda_service, load_snapshots, tmp_path, case_name):
    options, parameters = UPLOADS[case_name]
    if options is None:
        response = olinda_service.send_request(rasters.encode_image(CROP), "image/png", **parameters)
    else:
        response = olinda_service.send_request(rasters.write_geotiff(tmp_path / "a.tif", **options), **parameters)
    load_snapshots("uploads").assert_matches(case_name, summarize_response(olinda_service, response, tmp_path))


def parse_help(*subcommand):
    """Returns the subcommands, and the variable, default and possible values of each flag and positional argument."""
    text = run_cli(*subcommand, "--help").stdout
    command_list = re.search(r"^Commands:\n((?: .*\n)+)", text, re.MULTILINE)
    subcommands = sorted(re.findall(r"^  (\S+)", command_list[1], re.MULTILINE)) if command_list else []
    signature_pattern = r"^(?:  (?=[-<\[])| {6}(?=--))(\S+(?: \S+)*)"
    _, *sections = re.split(signature_pattern, text, flags=re.MULTILINE)
    arguments = {}
    for signature, section in zip(sections[::2], sections[1::2], strict=True):
        attributes = dict(re.findall(r"\[(env|default|possible values): ([^\]]*?)=?\]", " ".join(section.split())))
        if listed_values := re.findall(r"^ +- ([\w-]+)", section, re.MULTILINE):
            attributes["possible values"] = ", ".join(listed_values)
        if " " in attributes.get("default", ""):
            attributes["default"] = "<text>"
        arguments[signature] = attributes
    positional_order = [signature for signature in arguments if not signature.startswith("-")]
    return {"subcommands": subcommands, "positional": positional_order, "arguments": arguments}


def test_help_matches_snapshot(load_snapshots):
    for subcommand in ([], *([name] for name in parse_help()["subcommands"] if name != "help")):
        load_snapshots("help").assert_matches(" ".join(["skycensus", *subcommand]), parse_help(*subcommand))


def remove_prose(value):
    """Removes string values only, so a schema property that is named `description` or `title` is kept."""
    match value:
        case dict():
            items = ((key, item) for key, item in value.items() if key not in PROSE_KEYS or not isinstance(item, str))
            return {key: remove_prose(item) for key, item in items}
        case list():
            return [remove_prose(item) for item in value]
    return value


def test_openapi_structure_matches_snapshot(load_snapshots):
    document = remove_prose(yaml.safe_load(run_cli("openapi").stdout))
    del document["info"]["version"]
    load_snapshots("openapi").assert_matches("openapi", document)
