"""ONNX Runtime's telemetry never starts: no binary opens a connection or stores a device identifier.

Each binary runs under strace in a network namespace with no route, so even a failing test sends nothing.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import shapely

from support.bundles import write_bundle
from support.rasters import CITY_BBOX
from support.service import BINARY, Service, run_cli
from support.shapes import build_collection

# With telemetry enabled, release 1.32.0 writes its files as it loads, and sends its first DNS query 9 s later.
OBSERVATION_SECONDS = 15
UNSHARE_COMMAND = ["unshare", "--map-root-user", "--net"]


@pytest.fixture(scope="module", autouse=True)
def require_tracing():
    if not shutil.which("strace") or not shutil.which("unshare"):
        pytest.skip("requires strace and unshare")
    if subprocess.run([*UNSHARE_COMMAND, "strace", "true"], capture_output=True).returncode:
        pytest.skip("requires permission to create a network namespace and to trace a process in it")


@pytest.fixture(scope="module")
def library_variables():
    """Installs ONNX Runtime outside the namespace, and returns the variables that locate it."""
    result = run_cli("estimate", "--district", "01", "--device", "cpu")
    assert result.returncode == 0, result.stderr
    default_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "skycensus")
    return {
        "SKYCENSUS_CACHE_DIR": os.environ.get("SKYCENSUS_CACHE_DIR", default_directory),
        "ORT_DYLIB_PATH": os.environ.get("ORT_DYLIB_PATH", ""),
    }


@pytest.fixture
def start_traced_process(tmp_path, library_variables):
    """A function that starts a command with `home`, `trace` and `log` in `tmp_path`."""

    def start_traced_process(*command):
        (home := tmp_path / "home").mkdir()
        # Nothing is inherited, because variables such as CI also disable telemetry. The binary must override the 0.
        variables = {"HOME": home, "TMPDIR": home, "RUST_LOG": "info", "ORT_DISABLE_TELEMETRY": "0"}
        strace_flags = ["-f", "-e", "trace=connect,sendto,sendmsg,sendmmsg,openat", "-o", tmp_path / "trace"]
        with (tmp_path / "log").open("w") as log_file:
            return subprocess.Popen(
                [*UNSHARE_COMMAND, "strace", *strace_flags, *command],
                env={"PATH": os.environ["PATH"]} | variables | library_variables,
                cwd=home,
                stdout=subprocess.DEVNULL,
                stderr=log_file,
                start_new_session=True,
            )

    return start_traced_process


def assert_no_telemetry(process, directory):
    assert process.wait(timeout=300) == 0, (directory / "log").read_text()
    trace = (directory / "trace").read_text()
    assert re.search(r"openat\(.*libonnxruntime", trace), "the process did not load ONNX Runtime"
    assert re.findall(r".*(?:AF_INET|Microsoft/DeveloperTools).*", trace) == []
    assert list((directory / "home").iterdir()) == []


def test_serve_starts_no_telemetry(start_traced_process, tmp_path):
    process = start_traced_process(BINARY, "serve", "--port", "0", "--device", "cpu")
    try:
        Service(process, tmp_path / "log").http.close()
        time.sleep(OBSERVATION_SECONDS)
    finally:
        # strace ignores SIGTERM, so the trace includes the service's shutdown.
        os.killpg(process.pid, signal.SIGTERM)
    assert_no_telemetry(process, tmp_path)


def test_estimate_starts_no_telemetry(start_traced_process, tmp_path):
    assert_no_telemetry(start_traced_process(BINARY, "estimate", "--district", "01", "--device", "cpu"), tmp_path)


@pytest.mark.trainer
def test_trainer_starts_no_telemetry(start_traced_process, scene_path, tmp_path):
    truth_path = tmp_path / "truth.geojson"
    truth_path.write_text(json.dumps(build_collection([shapely.box(*CITY_BBOX)], [{"population": 1000}])))
    flags = ["--model", write_bundle(tmp_path), "--imagery", f"day={scene_path}", "--truth", truth_path]
    assert_no_telemetry(start_traced_process(BINARY.with_name("skycensus-train"), "reduce", *flags), tmp_path)
