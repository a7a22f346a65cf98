"""A census of three municipalities in two districts, located on the demo scene."""

import json

import shapely

from .service import run_cli
from .shapes import write_units

WEST, EAST = shapely.box(-34.9, -8.02, -34.88, -7.98), shapely.box(-34.88, -8.02, -34.86, -7.98)
NORTH = shapely.box(-34.9, -7.98, -34.86, -7.96)
UNITS = {"011": ("01", WEST), "012": ("01", EAST), "021": ("02", NORTH)}


def build_census_flags(directory, totals, units=UNITS, config=""):
    """Writes the census files to `directory`. `totals` is the file's text or bytes, or None if `config` names it."""
    config_path, totals_path = directory / "census.toml", directory / "totals.csv"
    config_path.write_text(config, encoding="utf-8")
    flags = ["--config", config_path, "--municipalities", write_units(directory / "units.geojson", units)]
    if totals is None:
        return flags
    totals_path.write_bytes(totals.encode() if isinstance(totals, str) else totals)
    return [*flags, "--totals", totals_path]


def estimate_units(*arguments, by="municipality"):
    """Runs `skycensus estimate`, and returns (properties by unit code, log)."""
    result = run_cli("estimate", "--by", by, *arguments)
    assert result.returncode == 0, result.stderr
    return {feature["id"]: feature["properties"] for feature in json.loads(result.stdout)["features"]}, result.stderr
