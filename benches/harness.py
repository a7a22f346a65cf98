"""Starts a service and times requests to it. Requires Linux, and imports only the standard library."""

import contextlib
import http.client
import json
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "skycensus"
CORE_COUNT = len(os.sched_getaffinity(0))
JSON_TYPE = "application/json"
STARTUP_TIMEOUT_SECONDS, REQUEST_TIMEOUT_SECONDS = 600, 900
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

#: West, south, east and north, in degrees.
Bbox = tuple[float, float, float, float]
Arguments = Sequence[str | Path]


@dataclass
class Service:
    port: int
    process: "subprocess.Popen[bytes]"
    log_path: Path
    startup_seconds: float = 0

    def open_connection(self) -> contextlib.closing[http.client.HTTPConnection]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=REQUEST_TIMEOUT_SECONDS)
        connection.connect()
        return contextlib.closing(connection)

    def time_request(self, path: str, body: bytes | None = None, content_type: str = JSON_TYPE) -> tuple[float, bytes]:
        """Sends GET, or POST if there is a `body`. Returns (seconds, response body), and exits on an error status."""
        with self.open_connection() as connection:
            start_time = time.perf_counter()
            connection.request("POST" if body else "GET", path, body, {"Content-Type": content_type} if body else {})
            response = connection.getresponse()
            content = response.read()
            seconds = time.perf_counter() - start_time
        if response.status >= 300:
            raise SystemExit(f"{path} returned status {response.status}: {content[:500]!r}")
        return seconds, content

    def measure_latency(
        self, path: str, body: bytes | None = None, content_type: str = JSON_TYPE, run_count: int = 7
    ) -> float:
        """Returns the median seconds of `run_count` requests, after one warm-up request."""
        return statistics.median([self.time_request(path, body, content_type)[0] for _ in range(run_count + 1)][1:])

    def get_json(self, path: str, body: bytes | None = None, content_type: str = JSON_TYPE) -> Any:
        return json.loads(self.time_request(path, body, content_type)[1])

    def get_metric(self, name: str) -> float:
        """Returns the sum of the Prometheus series `skycensus_{name}` over all labels."""
        values = re.findall(rf"^skycensus_{name}(?:{{.*}})? (\S+)", self.time_request("/metrics")[1].decode(), re.M)
        if not values:
            raise SystemExit(f"/metrics has no series skycensus_{name}")
        return sum(map(float, values))

    def run_load_test(
        self, region: Bbox, box_size: Sequence[float], seconds: int, connection_count: int = 16
    ) -> tuple[float, float]:
        """Runs wrk on random boxes of `box_size` degrees in `region`. Returns (requests per second, p99 in ms)."""
        command = ["wrk", "-t1", f"-c{connection_count}", f"-d{seconds}s", "-s", str(ROOT / "benches/boxes.lua")]
        script_arguments = map(str, [*region, *box_size])
        report = subprocess.check_output(
            [*command, f"http://127.0.0.1:{self.port}", "--", *script_arguments], text=True
        )
        request_rate, p99_ms, error_count = map(float, report.split()[-3:])
        if error_count:
            raise SystemExit(f"wrk reported {error_count:.0f} failed requests:\n{report}")
        return request_rate, p99_ms


def read_peak_megabytes(pid: int) -> float:
    """Returns the peak resident memory of process `pid`, or 0 if it has exited."""
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) * 1024 / 1e6 if match else 0


@contextlib.contextmanager
def start_service(command: Arguments, flags: Arguments) -> Iterator[Service]:
    """Runs `command serve flags` on a free port, and yields the service once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.NamedTemporaryFile() as log_file:
        start_time = time.perf_counter()
        process = subprocess.Popen([*command, "serve", "--port", str(port), *flags], stderr=log_file)
        service = Service(port, process, Path(log_file.name))
        try:
            while not service.startup_seconds:
                if process.poll() is not None or time.perf_counter() - start_time > STARTUP_TIMEOUT_SECONDS:
                    raise SystemExit(f"{command[-1]} did not become ready:\n{service.log_path.read_text()}")
                with contextlib.suppress(OSError):
                    service.time_request("/health/ready")
                    service.startup_seconds = time.perf_counter() - start_time
                time.sleep(0.005)
            yield service
        finally:
            process.kill()
            process.wait()


def measure_command(*command: str | Path) -> tuple[float, float]:
    """Runs `command` to completion. Returns (seconds, peak megabytes)."""
    start_time = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        # A child inherits `ru_maxrss` from its parent, so the peak is polled from /proc instead.
        peak_megabytes = 0.0
        while process.poll() is None:
            peak_megabytes = max(peak_megabytes, read_peak_megabytes(process.pid))
            time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} exited with status {process.returncode}")
    return time.perf_counter() - start_time, peak_megabytes
