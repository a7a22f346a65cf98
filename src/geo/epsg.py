"""Generates epsg.tsv and datums.tsv in this directory, from the EPSG database in pyproj.

epsg.tsv maps each EPSG code to a PROJ string. datums.tsv maps a datum name to an EPSG code, for .prj files that name a
datum but omit its shift.

Published PROJ strings omit the datum shift wherever EPSG lists several, which causes errors of hundreds of metres.
Here each CRS gets the shift that PROJ selects at the centre of its area of use.
"""

import contextlib
import re
import warnings
from pathlib import Path

import pyproj
from pyproj import CRS, Transformer
from pyproj.enums import PJType

WGS84 = CRS(4326)
# proj4rs and PROJ differ by kilometres for these codes. They are omitted, so the service rejects them.
EXCLUDED_CODES = {2163, 8044, 8045, 9311}
DATUM_TERMS = {"datum", "ellps", "a", "b", "rf", "R", "towgs84", "nadgrids", "no_defs", "type"}
RADIANS_PER_DEGREE = 0.017453292519943295


def to_geocentric(ellipsoid_terms: str, longitude: float, latitude: float) -> tuple[float, float, float]:
    x, y, z = Transformer.from_pipeline(f"+proj=cart {ellipsoid_terms}").transform(longitude, latitude, 0)
    return x, y, z


def build_proj_string(crs: CRS) -> str | None:
    geodetic_crs, ellipsoid, area = crs.geodetic_crs, crs.ellipsoid, crs.area_of_use
    if not (geodetic_crs and ellipsoid and area and crs.prime_meridian):
        return None
    if crs.is_geographic and crs.axis_info[0].unit_name != "degree":
        return None
    terms = [term for term in crs.to_proj4().split() if term[1:].split("=")[0] not in DATUM_TERMS]
    if "+proj=merc" in terms and crs.coordinate_operation and "Pseudo" in crs.coordinate_operation.method_name:
        return " ".join([*terms, "+R=6378137 +nadgrids=@null"])
    ellipsoid_terms = f"+a={ellipsoid.semi_major_metre:.11g} +b={ellipsoid.semi_minor_metre:.11g}"
    longitude = (area.west + (area.east - area.west) % 360 / 2 + 180) % 360 - 180
    latitude = (area.south + area.north) / 2
    degrees_per_unit = geodetic_crs.axis_info[0].unit_conversion_factor / RADIANS_PER_DEGREE
    meridian = crs.prime_meridian.longitude * float(crs.prime_meridian.unit_conversion_factor) / RADIANS_PER_DEGREE
    x, y = Transformer.from_crs(WGS84, geodetic_crs, always_xy=True).transform(longitude, latitude)
    if abs(x * degrees_per_unit + meridian - longitude) + abs(y * degrees_per_unit - latitude) < 1e-7:
        return " ".join([*terms, ellipsoid_terms])
    local_xyz = to_geocentric(ellipsoid_terms, x * degrees_per_unit + meridian, y * degrees_per_unit)
    wgs84_xyz = to_geocentric("+ellps=WGS84", longitude, latitude)
    shift = [round(wgs84 - local) for wgs84, local in zip(wgs84_xyz, local_xyz, strict=True)]
    return " ".join([*terms, ellipsoid_terms, "+towgs84=" + ",".join(map(str, shift))])


def get_datum_names(crs: CRS) -> set[str]:
    """Returns the datum's name in each WKT dialect, in lower case and without punctuation."""
    names = set()
    for version in ("WKT1_ESRI", "WKT1_GDAL", "WKT2_2019"):
        with contextlib.suppress(pyproj.exceptions.CRSError):
            names.update(re.findall(r'\bDATUM\["(?:D_)?([^"]+)"', crs.to_wkt(version)))
    return {re.sub("[^a-z0-9]", "", name.lower()) for name in names}


def main() -> None:
    warnings.simplefilter("ignore")
    crs_types = (PJType.PROJECTED_CRS, PJType.GEOGRAPHIC_2D_CRS)
    codes = sorted(
        int(code)
        for crs_type in crs_types
        for code in pyproj.database.get_codes("EPSG", crs_type, allow_deprecated=True)
    )
    version = pyproj.database.get_database_metadata("EPSG.VERSION")
    lines = [f"# Written by epsg.py from the EPSG Geodetic Parameter Dataset {version}, owned by IOGP. Do not edit."]
    codes_by_datum: dict[str, int] = {}
    for code in codes:
        try:
            proj_string = build_proj_string(CRS(code))
        except (pyproj.exceptions.ProjError, OverflowError, ValueError):
            continue  # This code has no PROJ string, or no transformation to WGS 84.
        if proj_string and code not in EXCLUDED_CODES:
            lines.append(f"{code}\t{proj_string}")
            if proj_string.startswith("+proj=longlat") and "+towgs84" in proj_string:
                codes_by_datum = dict.fromkeys(get_datum_names(CRS(code)), code) | codes_by_datum
    Path(__file__).with_suffix(".tsv").write_text("\n".join(lines) + "\n")
    datum_lines = [f"{name}\t{code}" for name, code in sorted(codes_by_datum.items())]
    Path(__file__).with_name("datums.tsv").write_text("\n".join([lines[0], *datum_lines]) + "\n")


if __name__ == "__main__":
    main()
