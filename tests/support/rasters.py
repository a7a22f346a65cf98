"""Test images derived from the demo scene and written with GDAL."""

import io

import numpy as np
import rasterio
from PIL import Image
from rasterio import warp
from rasterio.transform import array_bounds, from_origin

from .service import DEMO_DIRECTORY

with rasterio.open(DEMO_DIRECTORY / "landsat7.tif") as scene_dataset:
    CRS, TRANSFORM, RAW_PIXELS = scene_dataset.crs, scene_dataset.transform, scene_dataset.read()

_BLACK, _WHITE = np.array([[25, 38, 55], [125, 115, 125]])[..., None, None]
#: Olinda as 8-bit RGB. No value is 0, which tests use as the no-data value.
RGB_PIXELS = ((RAW_PIXELS[[2, 1, 0]] - _BLACK) / (_WHITE - _BLACK) * 255).round().clip(1, 255).astype("u1")
#: An urban area well inside the scene.
CITY_BBOX = (-34.89, -8.02, -34.85, -7.98)


def write_geotiff(path, pixels=RGB_PIXELS, transform=TRANSFORM, crs=CRS, edit=None, **profile):
    band_count, height, width = pixels.shape
    shape = {"count": band_count, "height": height, "width": width, "dtype": pixels.dtype}
    with rasterio.open(path, "w", **{"driver": "GTiff"} | shape | profile, crs=crs, transform=transform) as dataset:
        dataset.write(pixels)
        if edit:
            edit(dataset)
    return path


def set_attributes(**attributes):
    """Returns an `edit` callback for `write_geotiff` that sets `attributes` on the dataset."""
    return lambda dataset: [setattr(dataset, name, value) for name, value in attributes.items()]


def georeference_at(longitude, latitude, pixel_m=28.5):
    """Returns the UTM `crs` and the `transform` that put an image's top left corner at (`longitude`, `latitude`)."""
    crs = f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6)}"
    (x,), (y,) = warp.transform("EPSG:4326", crs, [longitude], [latitude])
    return {"crs": crs, "transform": from_origin(x, y, pixel_m, pixel_m)}


def reproject_scene(crs, transform=None, shape=None, pixels=RGB_PIXELS, source=None):
    """Returns keyword arguments for `write_geotiff`, with no-data (0) outside the scene."""
    source = source or {"crs": CRS, "transform": TRANSFORM}
    if transform is None:
        bounds = array_bounds(*pixels.shape[1:], source["transform"])
        transform, *size = warp.calculate_default_transform(source["crs"], crs, *pixels.shape[:0:-1], *bounds)
        shape = size[::-1]
    output = np.zeros((len(pixels), *shape), pixels.dtype)
    transforms = {"src_transform": source["transform"], "src_crs": source["crs"], "dst_transform": transform}
    warp.reproject(pixels, output, **transforms, dst_crs=crs, dst_nodata=0, resampling=warp.Resampling.cubic)
    return {"pixels": output, "transform": transform, "crs": crs, "nodata": 0}


def warp_to_bbox(bbox, size_pixels):
    """Returns the scene resampled to `size_pixels` by `size_pixels` over `bbox`, in EPSG:4326."""
    return reproject_scene(
        "EPSG:4326", rasterio.transform.from_bounds(*bbox, size_pixels, size_pixels), (size_pixels, size_pixels)
    )["pixels"]


def warp_to_tile(z, x, y):
    """Returns the scene resampled to an XYZ tile, as RGBA."""
    half_extent_m = np.pi * 6378137
    tile_m = 2 * half_extent_m / 2**z
    transform = from_origin(x * tile_m - half_extent_m, half_extent_m - y * tile_m, tile_m / 256, tile_m / 256)
    pixels = reproject_scene("EPSG:3857", transform, (256, 256))["pixels"]
    return np.concatenate([pixels, pixels.any(0, keepdims=True) * np.uint8(255)])


def encode_image(pixels, image_format="PNG", mode=None, **options):
    image, output = Image.fromarray(np.moveaxis(pixels, 0, -1)), io.BytesIO()
    (image.quantize(256) if mode == "P" else image.convert(mode or image.mode)).save(output, image_format, **options)
    return output.getvalue()
