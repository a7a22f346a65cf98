"""A STAC API on loopback, whose items have the same structure as those of Earth Search and Planetary Computer."""

import datetime
import secrets

import numpy as np
from affine import Affine
from rasterio.transform import array_bounds
from rasterio.warp import transform_geom
from shapely.geometry import box, mapping, shape

from . import rasters
from .web import FileServer

COG_MEDIA_TYPE = "image/tiff; application=geotiff; profile=cloud-optimized"
RGB = ("red", "green", "blue")
#: Olinda as reflectance, cropped to even dimensions.
REFLECTANCE = rasters.RGB_PIXELS[:, :352, :348] / 255 * 0.25
#: The value of each quality band for each pixel class.
SCL = {"clear": 5, "water": 6, "cloud": 9, "cirrus": 10, "shadow": 3, "snow": 11}
QA_PIXEL = {"clear": 21824, "water": 21952, "cloud": 22280, "cirrus": 54596, "shadow": 23888, "snow": 30048}


class StacServer(FileServer):
    def __init__(self, directory):
        super().__init__(directory)
        self.items, self.page_size, self.can_sort = [], 2, True
        #: The form of the `next` link: "post" (complete body), "merge" (partial body) or "get".
        self.paging = "post"
        self.tokens, self.token_minutes, self._searches = set(), 45, {}

    def add_scene(
        self, collection_id, reflectance=REFLECTANCE, cloud=0.0, year=2021, states=(), first_column=0, baseline="05.00"
    ):
        """Adds an item to `sentinel-2-c1-l2a`, `sentinel-2-l2a` (Planetary Computer's layout) or `landsat-c2-l2`.

        `states` lists (column slice, pixel class) pairs for the quality band. `first_column` offsets the scene.
        """
        name, is_landsat = f"scene-{len(self.items)}", collection_id == "landsat-c2-l2"
        container = "open" if collection_id == "sentinel-2-c1-l2a" else "signed"
        (self.directory / container / name).mkdir(parents=True)
        transform, (_, height, width) = rasters.TRANSFORM @ Affine.translation(first_column, 0), reflectance.shape
        scale, offset = (0.0000275, -0.2) if is_landsat else (0.0001, -0.1 if baseline >= "04.00" else 0)

        def write_asset(key, pixels, nodata, pixel_scale=1, **extra_fields):
            path = f"{container}/{name}/{key}.tif"
            asset_transform = transform @ Affine.scale(pixel_scale)
            rasters.write_geotiff(
                self.directory / path, pixels[None], asset_transform, driver="COG", blocksize=128, nodata=nodata
            )
            return {key: {"href": f"{self.url}/{path}", "type": COG_MEDIA_TYPE, "roles": ["data"]} | extra_fields}

        assets = {"thumbnail": {"href": f"{self.url}/none.jpg", "type": "image/jpeg"}}
        for band, code, values in zip(RGB, ("B04", "B03", "B02"), reflectance, strict=True):
            band_metadata = {"eo:bands": [{"name": code, "common_name": band}]}
            if collection_id != "sentinel-2-l2a":
                band_metadata["raster:bands"] = [{"nodata": 0, "data_type": "uint16", "scale": scale, "offset": offset}]
            digital_numbers = ((values - offset) / scale).round().astype("u2")
            assets |= write_asset(
                code if collection_id == "sentinel-2-l2a" else band, digital_numbers, 0, **band_metadata
            )
        codes = QA_PIXEL if is_landsat else SCL
        quality = np.full((height, width), codes["clear"], "u2" if is_landsat else "u1")
        for columns, state in states:
            quality[:, columns] = codes[state]
        properties = {"datetime": f"{year}-06-01T12:00:00Z", "eo:cloud_cover": cloud}
        if is_landsat:
            assets |= write_asset("qa_pixel", quality, 1)
        else:
            assets |= write_asset("scl" if container == "open" else "SCL", quality[::2, ::2], 0, pixel_scale=2)
            properties["s2:processing_baseline"] = baseline
        footprint = transform_geom(rasters.CRS, "EPSG:4326", mapping(box(*array_bounds(height, width, transform))))
        item = {
            "type": "Feature",
            "stac_version": "1.0.0",
            "id": name,
            "collection": collection_id,
            "geometry": footprint,
        }
        self.items.append(item | {"properties": properties, "assets": assets, "links": []})
        return self.items[-1]

    def get_requested_scenes(self):
        return {request.path.split("/")[2] for request in self.requests if request.path.endswith(".tif")}

    def route_request(self, request):
        match request.path.strip("/").split("/"):
            case ["v1"]:
                classes = ["item-search"] + ["item-search#sort"] * self.can_sort
                return {
                    "type": "Catalog",
                    "conformsTo": [
                        f"https://api.stacspec.org/v1.0.0/{conformance_class}" for conformance_class in classes
                    ],
                }
            case ["v1", "collections", name]:
                return self._get_collection(name)
            case ["v1", "search"]:
                return self._search_items(request)
            case ["api", "sas", "v1", "token", _, "signed"]:
                self.tokens.add(token := secrets.token_hex(8))
                expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=self.token_minutes)
                return {"msft:expiry": expiry.strftime("%Y-%m-%dT%H:%M:%SZ"), "token": f"sp=rl&sig={token}"}
            case ["signed", *_] if request.query.get("sig") not in self.tokens:
                return 403

    def _get_collection(self, name):
        first_item = next((item for item in self.items if item["collection"] == name), None)
        if first_item is None:
            return 404
        assets = {
            key: {field: value for field, value in fields.items() if field != "href"}
            for key, fields in first_item["assets"].items()
        }
        extent = {"spatial": {"bbox": [[-180, -90, 180, 90]]}, "temporal": {"interval": [["2015-06-27T10:25Z", None]]}}
        return {"type": "Collection", "id": name, "extent": extent, "item_assets": assets}

    def _search_items(self, request):
        search = request.body or self._searches[request.query["token"]]
        start, (start_time, end_time) = search.get("next", 0), search["datetime"].split("/")
        matching_items = [
            item
            for item in self.items
            if item["collection"] in search["collections"]
            and start_time <= item["properties"]["datetime"] <= end_time
            and shape(item["geometry"]).intersects(box(*search["bbox"]))
        ]
        if "sortby" in search:
            if not self.can_sort or search["sortby"][0] != {"field": "properties.eo:cloud_cover", "direction": "asc"}:
                return 400
            matching_items.sort(key=lambda item: item["properties"].get("eo:cloud_cover", 100))
        end, token = start + self.page_size, secrets.token_hex(8)
        self._searches[token] = search | {"next": end}
        link = {"rel": "next", "href": f"{self.url}/v1/search"} | {
            "post": {"method": "POST", "body": self._searches[token], "merge": False},
            "merge": {"method": "POST", "body": {"next": end}, "merge": True},
            "get": {"href": f"{self.url}/v1/search?token={token}"},
        }[self.paging]
        return {
            "type": "FeatureCollection",
            "features": matching_items[start:end],
            "links": [link] * (end < len(matching_items)),
        }
