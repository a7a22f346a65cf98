"""Generated requests, valid and invalid, get no 5xx status and no response that openapi.yaml does not describe."""

import os
import subprocess
import sys

import pytest

from support.service import ROOT, start_service
from support.wire import get_metric

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


@pytest.mark.slow
def test_schemathesis_finds_no_mismatch(tmp_path):
    example_count = os.environ.get("CONTRACT_EXAMPLES", "25")
    with start_service() as service:
        command = [sys.executable, "-m", "schemathesis.cli", "run", ROOT / "openapi.yaml", "--url", service.url]
        command += ["--checks", ",".join(CHECKS), "--max-examples", example_count, "--generation-deterministic"]
        command += ["--request-timeout", "120", "--suppress-health-check", "all", "--no-color"]
        env = os.environ | {"no_proxy": "*"}
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        assert get_metric(service, "requests_total") > 100
