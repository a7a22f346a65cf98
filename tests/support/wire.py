"""Raw socket access to the service, its Prometheus metrics, and polling."""

import http.client
import json
import socket
import time
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from .rasters import CITY_BBOX


def open_connection(service, initial_bytes=b""):
    address = urlsplit(service.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=120)
    connection.sendall(initial_bytes)
    return connection


def send_raw_get(service, path):
    """Sends a GET request and returns the connection without reading the response."""
    return open_connection(service, f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())


def send_partial_post(service, body=None, content_length=None):
    """Sends a POST request except for the last byte of `body`, and returns (connection, last byte)."""
    body = body or json.dumps({"bbox": CITY_BBOX}).encode()
    headers = "POST /v1/estimates HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    connection = open_connection(service, f"{headers}Content-Length: {content_length or len(body)}\r\n\r\n".encode())
    assert connection.recv(25) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body[:-1])
    return connection, body[-1:]


def read_response(connection):
    """Returns (status code, JSON body)."""
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.load(response)


def get_metric(service, name, **labels):
    """Returns the sum of the `skycensus_{name}` series that have `labels`, read with Prometheus's parser."""
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == f"skycensus_{name}"]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def wait_until(condition, description="the condition", timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {timeout_seconds} s waiting for {description}"
        time.sleep(0.02)
