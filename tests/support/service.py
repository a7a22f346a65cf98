"""Runs the release binary as a command or as a service."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
from pytest import approx

ROOT = Path(__file__).resolve().parents[2]
DEMO_DIRECTORY = ROOT / "demo"
BINARY = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "skycensus"
AGE_GROUPS = ("age_0_14", "age_15_64", "age_65_plus")


def build_environment(overrides):
    """The process environment without its SKYCENSUS_* settings, plus `overrides`. A value of None unsets a variable."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "SKYCENSUS_CACHE_DIR" or not name.startswith("SKYCENSUS_")
    }
    variables = inherited | {"RUST_LOG": "info"} | (overrides or {})
    return {name: str(value) for name, value in variables.items() if value is not None}


def run_cli(*arguments, env=None, cwd=None):
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, env=build_environment(env), cwd=cwd, capture_output=True, text=True, timeout=600)


def get_error_message(*arguments, env=None):
    """Returns the stderr of a command that must fail without a panic."""
    result = run_cli(*arguments, env=env)
    assert result.returncode != 0, result.stdout
    assert "panicked" not in result.stderr
    return result.stderr


class Service:
    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path
        deadline = time.monotonic() + 600
        while not (match := re.search(r"listening on (\S+)", self.log)):
            assert process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.01)
        self.url = match[1]
        self.http = httpx.Client(base_url=self.url, timeout=300, trust_env=False)

    @property
    def log(self):
        return self._log_path.read_text()

    def send_request(self, body=None, content_type="image/tiff", files=None, **parameters):
        """Sends GET /v1/estimates, or POST if there is a `body` (JSON, bytes or a Path) or multipart `files`."""
        if "bbox" in parameters and not isinstance(parameters["bbox"], str):
            parameters["bbox"] = ",".join(str(float(value)) for value in parameters["bbox"])
        if body is None and files is None:
            return self.http.get("/v1/estimates", params=parameters)
        if files or isinstance(body, dict | list):
            return self.http.post("/v1/estimates", params=parameters, json=body, files=files)
        content, headers = body.read_bytes() if isinstance(body, Path) else body, {"Content-Type": content_type}
        return self.http.post("/v1/estimates", params=parameters, content=content, headers=headers)

    def get_geojson(self, *arguments, **parameters):
        """Returns the FeatureCollection of a request that must succeed."""
        response = self.send_request(*arguments, **parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def get_estimates(self, *arguments, **parameters):
        """Returns the properties of each feature."""
        return [feature["properties"] for feature in self.get_geojson(*arguments, **parameters)["features"]]

    def get_single_estimate(self, *arguments, **parameters):
        (row,) = self.get_estimates(*arguments, **parameters)
        return row

    def get_error_message(self, expected_status, *arguments, **parameters):
        return get_problem_detail(self.send_request(*arguments, **parameters), expected_status)


def approx_row(row, rel=1e-6):
    """Returns a dict that compares equal to `row` with its floats within the relative tolerance `rel`."""
    return {name: approx(value, rel=rel) if isinstance(value, float) else value for name, value in row.items()}


def get_problem_detail(response, expected_status):
    """Returns the `detail` of an RFC 9457 problem response, after checking its status and content type."""
    assert response.status_code == expected_status, response.text
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["status"] == expected_status
    return response.json()["detail"]


@contextlib.contextmanager
def start_service(*arguments, env=None, allow_warnings=False):
    """Starts the service on a free port. A logged error fails the test, as does a warning unless `allow_warnings`."""
    with tempfile.TemporaryDirectory() as directory:
        log_path = Path(directory, "log")
        with log_path.open("w") as log_file:
            command = [BINARY, "serve", "--port", "0", *map(str, arguments)]
            process = subprocess.Popen(command, env=build_environment(env), stderr=log_file, cwd=directory)
        try:
            service = Service(process, log_path)
            with service.http:
                yield service
            forbidden_pattern = "ERROR|panicked" if allow_warnings else "WARN|ERROR|panicked"
            assert not re.search(forbidden_pattern, service.log), service.log
        finally:
            process.kill()
            process.wait()
