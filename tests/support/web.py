"""An HTTP server on loopback that serves a directory with range requests, records requests and injects faults."""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

#: Faults other than a status code: close the connection halfway through the body; never respond.
DROP_CONNECTION, HANG = "drop", "hang"


@dataclass
class RecordedRequest:
    path: str
    query: dict
    body: dict | None
    start_time: float
    end_time: float = float("inf")
    bytes_sent: int = 0


class RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = RecordedRequest(
            unquote(url.path), dict(parse_qsl(url.query)), body and json.loads(body), time.monotonic()
        )
        server.requests.append(request)
        time.sleep(server.latency)
        fault = server.get_fault(request)
        if fault == HANG:
            server.closing.wait(30)
            return
        status, headers, content = (
            (fault, {"Retry-After": 0}, b"no") if isinstance(fault, int) else self.build_response(request)
        )
        request.bytes_sent, request.end_time = len(content), time.monotonic()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == DROP_CONNECTION else content)
        self.close_connection = fault == DROP_CONNECTION

    do_POST = do_GET

    def build_response(self, request):
        server = self.server
        if (route_result := server.route_request(request)) is not None:
            return (
                (route_result, {}, b"")
                if isinstance(route_result, int)
                else (200, {}, json.dumps(route_result).encode())
            )
        path = server.directory / request.path.lstrip("/")
        if not path.is_file():
            return 404, {}, b""
        size, headers = path.stat().st_size, {"ETag": f'"{path.stat().st_mtime_ns}"'}
        range_match = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (range_match and server.supports_ranges):
            return 200, headers, path.read_bytes()
        start, end = int(range_match[1]), min(int(range_match[2]), size - 1)
        with path.open("rb") as file:
            file.seek(start)
            return 206, headers | {"Content-Range": f"bytes {start}-{end}/{size}"}, file.read(end - start + 1)


class FileServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.directory, self.url = directory, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.closing = [], threading.Event()
        self.latency, self.supports_ranges = 0, True
        self.get_fault = lambda request: None

    def route_request(self, request):
        """Subclasses return a JSON body or a status code here, or None to serve a file."""

    def handle_error(self, *_):
        """Ignores errors, because a client may disconnect at any time."""

    def fail_next_requests(self, *faults):
        """Injects `faults` into the next requests, one per request."""
        remaining_faults = iter(faults)
        self.get_fault = lambda request: next(remaining_faults, None)

    def count_round_trips(self):
        """Returns the length of the longest chain of requests in which each started after the previous one ended."""
        round_trip_count, previous_end_time = 0, 0
        for request in sorted(self.requests, key=lambda request: request.end_time):
            if request.start_time >= previous_end_time:
                round_trip_count, previous_end_time = round_trip_count + 1, request.end_time
        return round_trip_count

    @contextlib.contextmanager
    def run_in_background(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield self
        finally:
            self.closing.set()
            self.shutdown()
            self.server_close()
