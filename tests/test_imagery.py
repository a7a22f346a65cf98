"""Each encoding of an image gives the estimate of the baseline GeoTIFF, or an error that names the cause."""

import numpy as np
import pytest
from affine import Affine
from pytest import approx
from rasterio.enums import ColorInterp

from support import rasters
from support.rasters import CITY_BBOX, RAW_PIXELS, RGB_PIXELS, TRANSFORM, encode_image, set_attributes, write_geotiff
from support.service import AGE_GROUPS, DEMO_DIRECTORY, get_error_message, start_service

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

OPAQUE_ALPHA = np.full_like(RGB_PIXELS[:1], 255)
#: The reflectance that corresponds to RGB_PIXELS, given `white` = 0.25 in the mean model's manifest.
REFLECTANCE = RGB_PIXELS / 255 * 0.25
BGR_INTERPRETATION = (ColorInterp.blue, ColorInterp.green, ColorInterp.red)
set_landsat_scaling = set_attributes(scales=[0.0000275] * 3, offsets=[-0.2] * 3)

ENCODINGS = {
    "south up": {"pixels": RGB_PIXELS[:, ::-1], "transform": TRANSFORM @ Affine(1, 0, 0, 0, -1, RGB_PIXELS.shape[1])},
    "transposed": {"pixels": RGB_PIXELS.transpose(0, 2, 1), "transform": TRANSFORM @ Affine(0, 1, 0, 1, 0, 0)},
    "planar with a predictor": {"interleave": "band", "compress": "lzw", "predictor": 2, "tiled": True},
    "big-endian BigTIFF": {"bigtiff": "yes", "endianness": "big", "compress": "zstd"},
    "COG": {"driver": "COG", "blocksize": 128},
    "JPEG": {"compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 95, "tiled": True},
    "alpha": {"pixels": np.concatenate([RGB_PIXELS, OPAQUE_ALPHA]), "photometric": "rgb", "alpha": "yes"},
    "pixel is point": {"edit": lambda dataset: dataset.update_tags(AREA_OR_POINT="Point")},
    "blue first": {
        "pixels": RGB_PIXELS[::-1],
        "photometric": "minisblack",
        "edit": set_attributes(colorinterp=BGR_INTERPRETATION),
    },
    "described bands": {
        "pixels": RGB_PIXELS[[2, 1, 0, 0]],
        "edit": set_attributes(descriptions=("B02", "B03", "B04", "B08")),
    },
    "band names of other tools": {
        "pixels": RGB_PIXELS[::-1],
        "edit": set_attributes(descriptions=("B2_median", "SR_B3", "Red band")),
    },
    "numbered bands": {"edit": set_attributes(descriptions=("Band 1", "Band_2", "scene.3"))},
    "one band described": {
        "pixels": RGB_PIXELS[[0, 1, 2, 0]],
        "edit": set_attributes(descriptions=("", "", "", "nir")),
    },
    "12 bits": {"pixels": (REFLECTANCE * 1e4).round().astype("u2"), "nbits": 12},
    "float": {"pixels": REFLECTANCE.astype("f4"), "compress": "deflate", "predictor": 3},
    "double": {"pixels": REFLECTANCE},
    "times 10,000": {"pixels": (REFLECTANCE * 1e4).round().astype("u2")},
    "times 10,000, signed": {"pixels": (REFLECTANCE * 1e4).round().astype("i2"), "nodata": -9999},
    "times 10,000, float": {"pixels": (REFLECTANCE * 1e4).astype("f4")},
    "scale and offset": {"pixels": ((REFLECTANCE + 0.2) / 0.0000275).round().astype("u2"), "edit": set_landsat_scaling},
}


def get_band_means(row):
    return [row[age_group] for age_group in AGE_GROUPS]


@pytest.fixture(scope="module")
def expected_band_means(service_without_census):
    return get_band_means(service_without_census.get_single_estimate(bbox=CITY_BBOX, model="mean"))


@pytest.mark.parametrize("name", ENCODINGS)
def test_geotiff_encoding_matches_the_baseline(service_without_census, expected_band_means, tmp_path, name):
    row = service_without_census.get_single_estimate(
        write_geotiff(tmp_path / "variant.tif", **ENCODINGS[name]), bbox=CITY_BBOX, model="mean"
    )
    assert get_band_means(row) == approx(expected_band_means, rel=3e-3 if name == "JPEG" else 2e-4)
    assert row["coverage"] == 1


def test_paletted_geotiff_matches_rgb(service_without_census, tmp_path):
    palette = {index: (index, 255 - index, index // 2, 255) for index in range(256)}
    indexed_path = write_geotiff(
        tmp_path / "a.tif",
        RGB_PIXELS[:1],
        photometric="palette",
        edit=lambda dataset: dataset.write_colormap(1, palette),
    )
    rgb_path = write_geotiff(tmp_path / "b.tif", np.stack([RGB_PIXELS[0], 255 - RGB_PIXELS[0], RGB_PIXELS[0] // 2]))
    actual = service_without_census.get_single_estimate(indexed_path, model="mean")
    assert actual == service_without_census.get_single_estimate(rgb_path, model="mean")


def test_shipped_model_is_stable_under_reprojection(service_without_census, tmp_path):
    population = service_without_census.get_single_estimate(bbox=CITY_BBOX)["population"]
    rotated_transform = TRANSFORM @ Affine.rotation(30, (175, 175))
    for name, options in {
        "lon-lat": rasters.reproject_scene("EPSG:4326"),
        "rotated": rasters.reproject_scene(rasters.CRS, rotated_transform, (352, 349)),
    }.items():
        image_path = write_geotiff(tmp_path / "variant.tif", **options)
        actual = service_without_census.get_single_estimate(image_path, bbox=CITY_BBOX)["population"]
        assert actual == approx(population, rel=0.1), name


@pytest.mark.parametrize(
    "save_options", [{}, {"mode": "P"}, {"image_format": "JPEG", "quality": 85}], ids=["PNG", "palette", "JPEG"]
)
def test_shipped_model_is_stable_on_a_small_rgb_image(service_without_census, save_options):
    body = encode_image(rasters.warp_to_bbox(CITY_BBOX, 160), **save_options)
    actual = service_without_census.get_single_estimate(body, "image/png", bbox=CITY_BBOX)["population"]
    assert actual == approx(service_without_census.get_single_estimate(bbox=CITY_BBOX)["population"], rel=0.1)


IS_EAST = np.arange(RGB_PIXELS.shape[2]) >= 175
WEST_ONLY_ALPHA = np.where(IS_EAST, 0, OPAQUE_ALPHA).astype("u1")
NODATA_ENCODINGS = {
    "no-data 255": {"pixels": np.where(IS_EAST, 255, RGB_PIXELS.clip(0, 254)).astype("u1"), "nodata": 255},
    "alpha": {"pixels": np.concatenate([RGB_PIXELS, WEST_ONLY_ALPHA]), "photometric": "rgb", "alpha": "yes"},
    "mask band": {"edit": lambda dataset: dataset.write_mask(WEST_ONLY_ALPHA[0])},
    "NaN": {"pixels": np.where(IS_EAST, np.nan, REFLECTANCE).astype("f4")},
    "minimum float": {"pixels": np.where(IS_EAST, np.finfo("f4").min, REFLECTANCE).astype("f4")},
    "one band at -9999": {
        "pixels": np.where(IS_EAST & [[[1]], [[0]], [[0]]], -9999, REFLECTANCE * 1e4).round().astype("i2"),
        "nodata": -9999,
    },
    "undeclared zero fill": {"pixels": np.where(IS_EAST, 0, REFLECTANCE * 1e4).round().astype("u2")},
}


@pytest.mark.parametrize("name", NODATA_ENCODINGS)
def test_every_nodata_encoding_lowers_coverage(service_without_census, tmp_path, name):
    baseline = service_without_census.get_single_estimate(
        write_geotiff(tmp_path / "a.tif", np.where(IS_EAST, 0, RGB_PIXELS).astype("u1"), nodata=0), model="mean"
    )
    row = service_without_census.get_single_estimate(
        write_geotiff(tmp_path / "b.tif", **NODATA_ENCODINGS[name]), model="mean"
    )
    assert row["coverage"] == baseline["coverage"] == approx(0.5, abs=0.005)
    assert row["population"] == approx(baseline["population"], rel=1e-3)


@pytest.mark.parametrize(("image_format", "media_subtype"), [("PNG", "png"), ("JPEG", "jpeg"), ("TIFF", "tiff")])
def test_plain_image_is_georeferenced_by_bbox(service_without_census, expected_band_means, image_format, media_subtype):
    row = service_without_census.get_single_estimate(
        encode_image(rasters.warp_to_bbox(CITY_BBOX, 200), image_format),
        f"image/{media_subtype}",
        bbox=CITY_BBOX,
        model="mean",
    )
    assert (get_band_means(row), row["coverage"], row["basis"]) == (approx(expected_band_means, rel=5e-3), 1, "imagery")


def test_plain_image_is_georeferenced_by_tile(service_without_census):
    row = service_without_census.get_single_estimate(
        encode_image(rasters.warp_to_tile(14, 6604, 8557)), "image/png", tile="14/6604/8557", model="mean"
    )
    expected = get_band_means(service_without_census.get_single_estimate(tile="14/6604/8557", model="mean"))
    assert get_band_means(row) == approx(expected, rel=2e-3)


def write_tiles(directory, pattern):
    for z, columns, rows in [(13, range(3301, 3304), range(4277, 4281)), (8, [103], [133])]:
        for x in columns:
            for y in rows:
                path = directory / pattern.format(z=z, x=x, y=y)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(encode_image(rasters.warp_to_tile(z, x, y), path.suffix[1:].upper(), lossless=True))
    return f"day={directory / pattern}"


@pytest.mark.parametrize("pattern", ["{z}/{x}/{y}.png", "zoom{z}/{y}_{x}.webp"])
def test_tile_directory_matches_the_geotiff(mean_model, expected_band_means, tmp_path, pattern):
    with start_service("--model", mean_model, "--imagery", write_tiles(tmp_path, pattern)) as service:
        assert get_band_means(service.get_single_estimate(bbox=CITY_BBOX)) == approx(expected_band_means, rel=2e-3)
        assert service.get_single_estimate(bbox="-34.95,-8.02,-34.89,-7.98")["coverage"] == approx(0.44, abs=0.01)


def test_corrupt_tile_returns_502(mean_model, tmp_path):
    source, corrupt = write_tiles(tmp_path, "{z}/{x}/{y}.png"), tmp_path / "13/3303/4279.png"
    corrupt.write_bytes(corrupt.read_bytes()[:500])
    with start_service("--model", mean_model, "--imagery", source) as service:
        message = service.get_error_message(502, tile="13/3303/4279")
        assert "13/3303/4279" in message and "corrupt" in message and str(tmp_path) not in message


def test_missing_tile_is_nodata(mean_model, tmp_path):
    source = write_tiles(tmp_path, "{z}/{x}/{y}.png")
    (tmp_path / "13/3302/4277.png").unlink()
    with start_service("--model", mean_model, "--imagery", source) as service:
        assert service.get_single_estimate(tile="13/3302/4277")["coverage"] < 0.02


def test_tile_template_without_matches_fails_startup(tmp_path):
    source = write_tiles(tmp_path, "{z}/{x}/{y}.png").replace(".png", ".jpg")
    assert "no file matches" in get_error_message("serve", "--port", 0, "--imagery", source)


def test_longitudes_beyond_180_wrap(service_without_census, tmp_path):
    def estimate_at(west):
        return service_without_census.get_single_estimate(
            write_geotiff(tmp_path / "a.tif", RGB_PIXELS, Affine(0.00027, 0, west, 0, -0.00027, 10), "EPSG:4326"),
            model="mean",
        )

    for west in (179.96, 200, -180):
        assert estimate_at(west)["population"] == approx(estimate_at(20)["population"], rel=2e-3)
        assert estimate_at(west)["coverage"] == 1


def test_polar_raster_has_the_correct_area(service_without_census, tmp_path):
    row = service_without_census.get_single_estimate(
        write_geotiff(tmp_path / "a.tif", RGB_PIXELS[:, :100, :100], Affine(30, 0, -1500, 0, -30, 1500), "EPSG:3031")
    )
    assert row["area_km2"] == approx(9 / 0.9728**2, rel=0.01)


@pytest.mark.parametrize(("dtype", "multiplier"), [("u2", 1e4), ("f4", 1e4), ("f4", 1)])
def test_value_scale_is_inferred_from_a_thin_strip_of_valid_pixels(service_without_census, tmp_path, dtype, multiplier):
    is_in_strip = (np.arange(352) // 10 == 15)[:, None]
    baseline = service_without_census.get_single_estimate(
        write_geotiff(tmp_path / "a.tif", RGB_PIXELS * is_in_strip, nodata=0), model="mean"
    )
    geojson = service_without_census.get_geojson(
        write_geotiff(tmp_path / "b.tif", (REFLECTANCE * multiplier * is_in_strip).astype(dtype), nodata=0),
        model="mean",
    )
    assert geojson["features"][0]["properties"]["population"] == approx(baseline["population"], rel=1e-3)
    assert "as reflectance" in geojson["notes"][0]


def test_upload_parameters_override_file_metadata(service_without_census, expected_band_means, tmp_path):
    for pixels, overrides in [
        (ENCODINGS["scale and offset"]["pixels"], {"value_scale": 0.0000275, "value_offset": -0.2}),
        (RGB_PIXELS * np.uint16(16), {"stretch": "0,4080"}),
        (np.concatenate([RGB_PIXELS, WEST_ONLY_ALPHA]), {"bands": "red,green,blue,nir"}),
    ]:
        row = service_without_census.get_single_estimate(
            write_geotiff(tmp_path / "a.tif", pixels), bbox=CITY_BBOX, model="mean", **overrides
        )
        assert (get_band_means(row), row["coverage"]) == (approx(expected_band_means, rel=2e-4), 1)


def test_nodata_parameter_applies_to_a_png(service_without_census):
    png_with_border = encode_image(rasters.warp_to_bbox(CITY_BBOX, 200) * (np.arange(200) < 150))
    actual = service_without_census.get_single_estimate(png_with_border, "image/png", bbox=CITY_BBOX, nodata=0)
    assert actual["coverage"] == approx(0.75, abs=0.01)


def test_trailing_data_after_a_jpeg_is_ignored(service_without_census):
    jpeg = encode_image(rasters.warp_to_bbox(CITY_BBOX, 200), "JPEG")
    actual = service_without_census.get_single_estimate(jpeg + b"\xff\xda more", "image/jpeg", bbox=CITY_BBOX)
    assert actual == service_without_census.get_single_estimate(jpeg, "image/jpeg", bbox=CITY_BBOX)


def test_unnamed_bands_require_the_bands_parameter(service_without_census, tmp_path):
    assert "unnamed" in service_without_census.get_error_message(422, DEMO_DIRECTORY / "landsat7.tif")
    row_with_names = service_without_census.get_single_estimate(
        DEMO_DIRECTORY / "landsat7.tif", bands="blue,green,red,nir,swir16,swir22"
    )
    expected = service_without_census.get_single_estimate(write_geotiff(tmp_path / "rgb.tif", RAW_PIXELS[[2, 1, 0]]))
    assert row_with_names == expected
    message = service_without_census.get_error_message(422, DEMO_DIRECTORY / "landsat7.tif", bands="blue,green,red")
    assert "has 6" in message


@pytest.mark.parametrize(
    ("expected_message", "profile"),
    [
        ("no georeferencing", {"crs": None, "transform": None}),
        ("Earth", {"crs": "EPSG:4326"}),
        ("no scale", {"pixels": RGB_PIXELS.astype("u2")}),
        ("no scale", {"pixels": ENCODINGS["scale and offset"]["pixels"]}),
        ("no scale", {"pixels": RGB_PIXELS // 2 * np.uint16(257)}),
        ('no band "red"', {"pixels": RGB_PIXELS[:1]}),
        ("VV, VH, ratio", {"edit": set_attributes(descriptions=("VV", "VH", "ratio"))}),
        (
            "SR_B5, SR_B7",
            {
                "pixels": RAW_PIXELS,
                "edit": set_attributes(descriptions=[f"SR_B{number}" for number in (1, 2, 3, 4, 5, 7)]),
            },
        ),
    ],
)
def test_geotiff_with_insufficient_metadata_is_rejected(service_without_census, tmp_path, expected_message, profile):
    message = service_without_census.get_error_message(422, write_geotiff(tmp_path / "invalid.tif", **profile))
    assert expected_message in message


@pytest.mark.parametrize("retained_fraction", [0.001, 0.5, 0.97])
def test_truncated_image_is_rejected(service_without_census, tmp_path, retained_fraction):
    tiff = write_geotiff(tmp_path / "cog.tif", driver="COG", blocksize=128).read_bytes()
    for media_subtype, intact_bytes in [
        ("tiff", tiff),
        ("png", encode_image(RGB_PIXELS)),
        ("jpeg", encode_image(RGB_PIXELS, "JPEG")),
    ]:
        message = service_without_census.get_error_message(
            422, intact_bytes[: int(len(intact_bytes) * retained_fraction)], f"image/{media_subtype}", bbox=CITY_BBOX
        )
        assert "truncated" in message, media_subtype


def test_corrupt_images_never_cause_a_server_error(service_without_census, tmp_path):
    rng = np.random.default_rng(0)
    small_pixels = RGB_PIXELS[:, :64, :64]
    for intact_bytes in (
        write_geotiff(tmp_path / "a.tif", small_pixels, driver="COG").read_bytes(),
        encode_image(small_pixels),
        encode_image(small_pixels, "JPEG"),
    ):
        for _ in range(60):
            corrupt = np.frombuffer(intact_bytes, "u1").copy()
            corrupt[rng.integers(4, 700, 3)] = rng.integers(0, 256, 3)
            response = service_without_census.send_request(
                corrupt.tobytes(), bbox="-34.916,-7.966,-34.9,-7.95", model="mean"
            )
            assert response.status_code in (200, 413, 422), response.text
