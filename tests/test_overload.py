"""Request limits, admission control, and idle connections."""

import json
import re
import socket
import struct
import threading
import zlib

import numpy as np
import pytest
import rasterio
import shapely

from support import rasters
from support.bundles import write_bundle
from support.rasters import CITY_BBOX
from support.service import get_problem_detail, start_service
from support.shapes import build_collection
from support.web import FileServer
from support.wire import get_metric, open_connection, read_response, send_partial_post, send_raw_get, wait_until

FEATURE = b'{"type":"Feature","properties":null,"geometry":null},'


@pytest.mark.parametrize(
    ("prefix", "repeated_item", "count", "expected_limit"),
    [
        (b'{"type":"FeatureCollection","features":[', FEATURE, 250_001, "250000 features"),
        (b'{"type":"Polygon","coordinates":[[', b"[0,0],", 2_000_001, "2000000 vertices"),
        (b'{"type":"Feature","properties":{"a":[', b"0,", 10_000_001, "10000000 JSON values"),
        (b'{"type":"Feature","properties":{', b'"a":{},', 1_000_000, "1000000 JSON objects"),
        (b'{"type":"Feature","properties":', b'{"a":', 64, "64 levels"),
    ],
    ids=["features", "vertices", "values", "objects", "depth"],
)
def test_json_over_a_limit_is_rejected_while_streaming(demo_service, prefix, repeated_item, count, expected_limit):
    connection, _ = send_partial_post(demo_service, prefix + repeated_item * count + b" ", content_length=200_000_000)
    status_code, problem = read_response(connection)
    assert status_code == 413 and f"limit of {expected_limit}" in problem["detail"]


def test_json_at_the_depth_limit_is_accepted_with_brackets_in_strings(demo_service):
    nested = json.loads("[" * 62 + json.dumps('"\\' + "[{" * 99) + "]" * 62)
    actual = demo_service.get_single_estimate({"type": "Feature", "properties": {"a": nested}, "geometry": None})["a"]
    assert actual == nested


def test_oversized_png_is_rejected_from_its_header(demo_service):
    png = bytearray(rasters.encode_image(rasters.RGB_PIXELS))
    png[16:24] = struct.pack(">II", 14_000, 14_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    assert "512 MiB" in demo_service.get_error_message(413, bytes(png), "image/png", bbox=CITY_BBOX)


def write_sparse_tiff(path, width, height, **layout):
    """Writes a GeoTIFF without pixel data, so the file is small whatever `width` and `height` are."""
    georeference = rasters.georeference_at(-35, -8, 0.5)
    profile = {"dtype": "uint8", "compress": "deflate", "sparse_ok": True} | georeference | layout
    rasterio.open(path, "w", "GTiff", width, height, 3, **profile).close()
    return path


@pytest.mark.parametrize(
    ("width", "height", "expected_limit"), [(9500, 9500, "512 MiB"), (100_001, 1, "100000")], ids=["strip", "side"]
)
def test_oversized_tiff_is_rejected_from_its_header(demo_service, tmp_path, width, height, expected_limit):
    message = demo_service.get_error_message(
        413, write_sparse_tiff(tmp_path / "a.tif", width, height, blockysize=height)
    )
    assert expected_limit in message


def test_large_ring_is_rejected_only_if_unordered(demo_service):
    angles = np.random.default_rng(1).uniform(0, 2 * np.pi, 5000)

    def build_ring(angles):
        return build_collection([shapely.Polygon(np.stack([np.cos(angles), np.sin(angles)], 1) * 0.01 + (-34.87, -8))])

    assert "points are in order" in demo_service.get_error_message(413, build_ring(angles))
    assert demo_service.get_single_estimate(build_ring(np.sort(angles)))["population"] > 0


def test_areas_summed_in_batches_match_a_single_area(scene_path, tmp_path):
    # Each area intersects over 500 blocks, so the 400 areas are summed in several batches.
    model = write_bundle(tmp_path, grid={"block_pixels": 8})
    triangle = shapely.Polygon([(-34.9, -8.03), (-34.83, -8.03), (-34.9, -7.96)])
    with start_service("--model", model, "--imagery", f"day={scene_path}") as service:
        rows = service.get_estimates(build_collection([triangle] * 400))
        assert rows == [service.get_single_estimate(build_collection([triangle]))] * 400 and rows[0]["population"] > 0


@pytest.fixture
def gated_service(tmp_path, mean_model):
    """Yields (service, gate). The queue holds two uncached requests, and imagery reads block while `gate` is clear."""
    gate = threading.Event()
    gate.set()
    with FileServer(tmp_path).run_in_background() as file_server:
        file_server.get_fault = lambda request: gate.wait(100) and None
        imagery = f"day={file_server.url}/{{z}}/{{x}}/{{y}}.png"
        with start_service("--model", mean_model, "--imagery", imagery, "--threads", 1, "--queue", 2) as service:
            yield service, gate
            gate.set()


def build_uncached_path(index, size_degrees=0.01):
    return f"/v1/estimates?bbox={index},10,{index + size_degrees},{10 + size_degrees}"


def test_full_queue_rejects_only_uncached_requests(gated_service):
    service, gate = gated_service
    cached_row = service.get_single_estimate(bbox=CITY_BBOX)
    gate.clear()
    queued_connections = [send_raw_get(service, build_uncached_path(index)) for index in (1, 2)]
    wait_until(lambda: get_metric(service, "queue_blocks") == 2, "two queued blocks")

    rejection = service.http.get(build_uncached_path(3))
    assert re.search("queue|waiting to be computed", get_problem_detail(rejection, 429))
    assert rejection.headers["retry-after"] == "1"
    assert service.get_single_estimate(bbox=CITY_BBOX) == service.get_single_estimate({"bbox": CITY_BBOX}) == cached_row
    assert service.http.get("/health/ready").status_code == 200

    gate.set()
    assert [read_response(connection)[0] for connection in queued_connections] == [200, 200]
    assert service.http.get(build_uncached_path(3)).status_code == 200 and get_metric(service, "queue_blocks") == 0


def test_client_disconnect_cancels_queued_blocks(gated_service):
    service, gate = gated_service
    gate.clear()
    connection = send_raw_get(service, build_uncached_path(1, size_degrees=1))
    wait_until(lambda: get_metric(service, "cache_misses_total") > 500, "the cache lookups")
    connection.shutdown(socket.SHUT_WR)
    assert connection.recv(1) == b""
    gate.set()
    wait_until(lambda: get_metric(service, "queue_blocks") == 0, "an empty queue")
    # A no-data block takes 256 bytes in the cache.
    assert 0 < get_metric(service, "cache_bytes") < 20 * 256


def test_request_memory_is_reserved_until_the_response(mean_model, scene_path):
    with start_service("--model", mean_model, "--imagery", f"day={scene_path}", "--request-memory", "24MB") as service:
        cell_query = {"bbox": CITY_BBOX, "by": "cell"}
        body = json.dumps({"bbox": CITY_BBOX}).encode() + b" " * 10_000_000
        expected = service.get_geojson(**cell_query)
        connection, last_byte = send_partial_post(service, body)
        wait_until(lambda: get_metric(service, "request_memory_bytes") >= 20e6, "memory to be reserved")
        for request in ({"body": body, "content_type": "application/json"}, {"body": scene_path}, cell_query):
            assert "memory" in service.get_error_message(429, **request)
        small_row = service.get_single_estimate({"bbox": CITY_BBOX})
        connection.sendall(last_byte)
        status_code, geojson = read_response(connection)
        assert (status_code, geojson["features"][0]["properties"]) == (200, small_row)
        assert service.get_geojson(**cell_query) == expected
        assert service.get_single_estimate(scene_path)["population"] > 0
        wait_until(lambda: get_metric(service, "request_memory_bytes") == 0, "memory to be released")


def test_large_intermediate_buffers_reserve_memory(mean_model, scene_path, tmp_path):
    def build_distant_areas(degrees):
        return build_collection(
            [shapely.box(origin, origin, origin + 0.001, origin + 0.001) for origin in (0, degrees)]
        )

    def build_multipoint(count):
        return build_collection([shapely.MultiPoint([(index / 1000, 0) for index in range(count)])])

    def reserve_memory(megabytes, expected_total_mb):
        connection, _ = send_partial_post(service, b"{" + b" " * megabytes * 500_000)
        wait_until(
            lambda: get_metric(service, "request_memory_bytes") >= expected_total_mb * 1e6, "memory to be reserved"
        )
        return connection

    small_strips_path, single_strip_path = (
        write_sparse_tiff(tmp_path / f"{rows}.tif", 2500, 2500, blockysize=rows) for rows in (16, 2500)
    )
    with start_service("--model", mean_model, "--imagery", f"day={scene_path}", "--request-memory", "200MB") as service:
        with reserve_memory(100, 100):
            assert service.send_request(small_strips_path).status_code == 200
            assert "memory" in service.get_error_message(429, single_strip_path)
            with reserve_memory(80, 180):
                assert service.send_request(build_multipoint(10), radius_m=10).status_code == 200
                assert "memory" in service.get_error_message(429, build_multipoint(4000), radius_m=10)
                assert service.send_request(build_distant_areas(1), f="geotiff").status_code == 200
                assert "memory" in service.get_error_message(429, build_distant_areas(18), f="geotiff")
        wait_until(lambda: get_metric(service, "request_memory_bytes") == 0, "memory to be released")
        assert service.send_request(single_strip_path).status_code == 200
        assert service.send_request(build_distant_areas(18), f="geotiff").status_code == 200


def test_job_reserves_memory_until_it_finishes(gated_service):
    service, gate = gated_service
    gate.clear()
    execution_request = {"inputs": {"bbox": "1,10,1.1,10.1", "by": "cell"}}
    job = service.http.post(
        "/processes/estimate/execution", json=execution_request, headers={"Prefer": "respond-async"}
    )
    wait_until(lambda: get_metric(service, "request_memory_bytes") > 10e6, "memory to be reserved")
    gate.set()
    wait_until(lambda: service.http.get(job.headers["location"]).json()["status"] == "successful", "the job to succeed")
    wait_until(lambda: get_metric(service, "request_memory_bytes") == 0, "memory to be released")


def test_idle_connections_are_closed():
    with start_service("--idle-timeout", 1) as service:
        unused_connection = open_connection(service)
        partial_header_connection = open_connection(service, b"GET / HTTP/1.1\r\nHo")
        keep_alive_connection = send_raw_get(service, "/health/live")
        partial_body_connection, _ = send_partial_post(service)
        status_code, problem = read_response(partial_body_connection)
        assert status_code == 408 and " 1 s" in problem["detail"] and read_response(keep_alive_connection)[0] == 200
        assert unused_connection.recv(1) == partial_header_connection.recv(1) == keep_alive_connection.recv(1) == b""


def test_unread_response_is_dropped_after_the_idle_timeout():
    large_body = json.dumps({"type": "Feature", "properties": {"a": "a" * 20_000_000}, "geometry": None}).encode()
    with start_service("--idle-timeout", 3) as service:
        # The service closes idle connections, so each poll of the metrics needs a new one.
        service.http.headers["Connection"] = "close"
        connection, last_byte = send_partial_post(service, large_body)
        connection.sendall(last_byte)
        assert connection.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: get_metric(service, "request_memory_bytes") == 0, "memory to be released")
        assert sum(map(len, iter(lambda: connection.recv(1 << 20), b""))) < len(large_body)


def test_request_over_the_timeout_returns_504():
    with start_service("--timeout", "1") as service:
        status_code, problem = read_response(send_partial_post(service)[0])
    assert status_code == 504 and " 1 s" in problem["detail"]
