"""GeoJSON for request bodies and boundary files."""

import json
import math

import shapely
from hypothesis import strategies as st
from shapely.geometry import mapping


def build_collection(geometries, properties=None):
    """Builds a FeatureCollection from Shapely `geometries` and a parallel list of `properties`."""
    pairs = zip(geometries, properties or [{}] * len(geometries), strict=True)
    features = [{"type": "Feature", "properties": row, "geometry": mapping(geometry)} for geometry, row in pairs]
    return {"type": "FeatureCollection", "features": features}


def write_units(path, units):
    """Writes a boundary file. `units` maps each code to (district code or None, geometry)."""
    properties = [{"code": code, "name": f"Unit {code}", "district": district} for code, (district, _) in units.items()]
    path.write_text(json.dumps(build_collection([geometry for _, geometry in units.values()], properties)))
    return path


def sum_property(rows, name="population"):
    """Returns the sum of the property `name`. A null value raises TypeError."""
    return sum(row[name] for row in rows)


def sum_nullable_property(rows, name):
    """Sums the non-null values of `name`, or returns None if there are none. Null requires zero coverage."""
    assert all(row["coverage"] == 0 for row in rows if row[name] is None), f"{name} is null in a row with coverage"
    values = [row[name] for row in rows if row[name] is not None]
    return sum(values) if values else None


def find_tile(zoom, longitude, latitude):
    """Returns (z, x, y) of the XYZ tile that contains a point."""
    y_fraction = (1 - math.asinh(math.tan(math.radians(latitude))) / math.pi) / 2
    return zoom, int((longitude + 180) / 360 * 2**zoom), int(y_fraction * 2**zoom)


@st.composite
def star_polygons(draw, bbox):
    """A Hypothesis strategy for concave polygons centred in `bbox`, from a few metres to several kilometres wide."""
    x, y = draw(st.floats(bbox[0], bbox[2])), draw(st.floats(bbox[1], bbox[3]))
    scale = 10 ** draw(st.floats(-4.5, -1.2))
    radii = draw(st.lists(st.floats(0.2, 1), min_size=4, max_size=14))
    angles = [2 * math.pi * index / len(radii) + 0.1 for index in range(len(radii))]
    return shapely.Polygon(
        [
            (x + scale * radius * math.cos(angle), y + scale * radius * math.sin(angle))
            for radius, angle in zip(radii, angles, strict=True)
        ]
    )
