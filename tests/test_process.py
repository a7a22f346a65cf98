"""A log that cannot be written, and signals as PID 1."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from support.programs import require_programs
from support.service import BINARY, Service, build_environment
from support.wire import wait_until


@pytest.fixture(params=["closed pipe", "full disk"])
def unwritable_file(request):
    if request.param == "closed pipe":
        reader, descriptor = os.pipe()
        os.close(reader)
    else:
        descriptor = os.open("/dev/full", os.O_WRONLY)
    yield descriptor
    os.close(descriptor)


def get_exit_code(*command, **options):
    return subprocess.run(command, env=build_environment(None), timeout=600, **options).returncode


@contextlib.contextmanager
def start_process(*command, **options):
    with subprocess.Popen(command, env=build_environment(None), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_estimate_writes_its_file_without_a_log(unwritable_file, tmp_path):
    path = tmp_path / "out.csv"
    assert get_exit_code(BINARY, "estimate", "--municipality", "012", "-o", path, stderr=unwritable_file) == 0
    assert "population" in path.read_text()


def test_failure_without_a_log_does_not_panic(unwritable_file):
    assert get_exit_code(BINARY, "estimate", "--municipality", "unknown", stderr=unwritable_file) == 1


def test_trainer_failure_without_a_log_does_not_panic(trainer_binary, unwritable_file, tmp_path):
    assert (
        get_exit_code(trainer_binary, "adapt", "--model", tmp_path, "--out", tmp_path / "out", stderr=unwritable_file)
        == 1
    )


def test_estimate_fails_if_stdout_is_unwritable(unwritable_file):
    assert get_exit_code(BINARY, "estimate", "--municipality", "012", stdout=unwritable_file) == 1


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_service_responds_after_its_log_is_closed(log_format):
    with start_process(
        BINARY, "serve", "--port", "0", "--log-format", log_format, stderr=subprocess.PIPE, text=True
    ) as process:
        url = next(match[1] for line in process.stderr if (match := re.search(r"listening on (\S+)", line)))
        process.stderr.close()
        with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
            assert [client.get(f"/v1/estimates?district={code}").status_code for code in ("x", "01")] == [404, 200]
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0


def start_as_pid_1(*arguments, **options):
    require_programs("unshare")
    if subprocess.run(["unshare", "-rpf", "true"]).returncode != 0:
        pytest.skip("user namespaces are disabled")
    return start_process("unshare", "-rpf", "--kill-child", BINARY, *arguments, **options)


def signal_child(process, signal_number):
    os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), signal_number)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("command", ["serve", "estimate", "precompute"])
def test_pid_1_exits_on_a_signal_during_loading(tmp_path, command, signal_number):
    os.mkfifo(config_path := tmp_path / "config.toml")
    # Opening the FIFO returns when the process has opened it too. The process then blocks on reading it.
    with start_as_pid_1(command, "--config", config_path) as process, config_path.open("w"):
        signal_child(process, signal_number)
        assert process.wait(60) == 128 + signal_number


def test_pid_1_drains_on_a_signal_after_loading(tmp_path):
    with (
        (log_path := tmp_path / "log").open("w") as log_file,
        start_as_pid_1("serve", "--port", "0", "--drain", "600", stderr=log_file) as process,
        Service(process, log_path).http as client,
    ):
        signal_child(process, signal.SIGTERM)
        wait_until(lambda: client.get("/health/ready").status_code == 503, "readiness to fail")
        signal_child(process, signal.SIGTERM)
        assert process.wait(60) == 0
