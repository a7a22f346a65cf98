"""Benchmark inputs: bounding boxes, seeded random geometries, and images cropped from a scene."""

import io
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from PIL import Image
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from harness import JSON_TYPE, Bbox


class Request(NamedTuple):
    """A request to /v1/estimates."""

    query: str = ""
    body: bytes | None = None
    content_type: str = JSON_TYPE


def build_marble_flags(tile_directory: Path) -> list[str]:
    return [f"--imagery={layer}={tile_directory / layer}/{{z}}/{{x}}/{{y}}.jpeg" for layer in ("day", "night")]


def read_bbox(scene_path: str) -> Bbox:
    with rasterio.open(scene_path) as dataset:
        west, south, east, north = transform_bounds(dataset.crs, 4326, *dataset.bounds)
    return west, south, east, north


def get_center(bbox: Bbox) -> tuple[float, float]:
    return (bbox[0] + bbox[2]) / 2, (bbox[1] + bbox[3]) / 2


def scale_bbox(bbox: Bbox, factor: float) -> Bbox:
    """Scales each side of `bbox` by `factor`, about its centre."""
    west, south, east, north = bbox
    x_inset, y_inset = (east - west) * (1 - factor) / 2, (north - south) * (1 - factor) / 2
    return west + x_inset, south + y_inset, east - x_inset, north - y_inset


def km_to_degrees(bbox: Bbox, distance_km: float) -> tuple[float, float]:
    """Converts `distance_km` to degrees of longitude and of latitude, at the centre of `bbox`."""
    return distance_km / 111.1 / math.cos(math.radians(get_center(bbox)[1])), distance_km / 111.1


def format_bbox(bbox: Bbox) -> str:
    return ",".join(f"{value:.6f}" for value in bbox)


def format_square(bbox: Bbox, side_km: float) -> str:
    """Returns the `bbox` parameter for a square of `side_km` at the centre of `bbox`."""
    (width, height), (x, y) = km_to_degrees(bbox, side_km), get_center(bbox)
    return format_bbox((x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def encode_geometries(geometries: Iterable[Any]) -> bytes:
    features = [{"type": "Feature", "properties": {}, "geometry": geometry} for geometry in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def encode_polygons(rings: Any) -> bytes:
    return encode_geometries(
        {"type": "Polygon", "coordinates": [[*ring, ring[0]]]} for ring in np.round(rings, 7).tolist()
    )


def build_fractal_polygon(bbox: Bbox, vertex_count: int) -> bytes:
    """Returns GeoJSON of one polygon that covers much of `bbox`, with 12 octaves of noise on its boundary."""
    rng, angles = np.random.default_rng(1), np.linspace(0, 2 * np.pi, vertex_count, endpoint=False)
    harmonics = [np.sin(angles * 2**octave + rng.uniform(0, 7)) * 0.1 * 0.6**octave for octave in range(2, 14)]
    radii = 0.4 + np.sum(harmonics, axis=0)
    x, y = 0.5 + radii * np.cos(angles), 0.5 + radii * np.sin(angles)
    west, south, east, north = bbox
    return encode_polygons([np.stack([west + x * (east - west), south + y * (north - south)], axis=1)])


def build_random_polygons(bbox: Bbox, polygon_count: int) -> bytes:
    """Returns GeoJSON of irregular octagons about 1 km wide, at random positions in `bbox`."""
    rng, angles = np.random.default_rng(2), np.linspace(0, 2 * np.pi, 8, endpoint=False)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1) * km_to_degrees(bbox, 1)
    centers = rng.uniform(bbox[:2], bbox[2:], (polygon_count, 1, 2))
    return encode_polygons(centers + rng.uniform(0.2, 0.7, (polygon_count, 8, 1)) * directions)


def build_random_points(bbox: Bbox, point_count: int) -> bytes:
    positions = np.random.default_rng(3).uniform(bbox[:2], bbox[2:], (point_count, 2)).tolist()
    return encode_geometries({"type": "Point", "coordinates": position} for position in positions)


def build_uploads(scene_path: str, side_pixels: int) -> list[Request]:
    """Returns requests that upload the centre of the scene as a GeoTIFF, a PNG and a JPEG."""
    with rasterio.open(scene_path) as scene, rasterio.MemoryFile() as memory_file:
        window = Window((scene.width - side_pixels) // 2, (scene.height - side_pixels) // 2, side_pixels, side_pixels)
        pixels, transform = scene.read((1, 2, 3), window=window), scene.window_transform(window)
        bbox = transform_bounds(scene.crs, 4326, *scene.window_bounds(window))
        with memory_file.open(
            "GTiff", side_pixels, side_pixels, 3, scene.crs, transform, "uint8", compress="deflate"
        ) as dataset:
            dataset.write(pixels)
        requests = [Request("", memory_file.read(), "image/tiff")]
    for image_format in ("png", "jpeg"):
        Image.fromarray(pixels.transpose(1, 2, 0)).save(buffer := io.BytesIO(), image_format, quality=90)
        requests.append(Request(f"bbox={format_bbox(bbox)}", buffer.getvalue(), f"image/{image_format}"))
    return requests
