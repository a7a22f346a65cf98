"""`estimate -o` with symbolic links, special files and existing permissions."""

import os
import resource
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from support.service import BINARY, build_environment, get_error_message, run_cli

ESTIMATE_ARGUMENTS = ("estimate", "--municipality", "012", "--format", "csv")


@pytest.fixture(scope="module")
def expected_csv():
    return run_cli(*ESTIMATE_ARGUMENTS).stdout


def run_estimate(output_path, **options):
    command = [BINARY, *ESTIMATE_ARGUMENTS, "-o", output_path]
    return subprocess.run(command, env=build_environment(None), timeout=600, **options).returncode


@pytest.mark.parametrize("target_exists", [True, False])
def test_output_follows_a_chain_of_symbolic_links(tmp_path, expected_csv, target_exists):
    (tmp_path / "data").mkdir()
    (tmp_path / "first.csv").symlink_to("data/second.csv")
    (tmp_path / "data/second.csv").symlink_to("target.csv")
    if target_exists:
        (tmp_path / "data/target.csv").write_text("old")
    assert run_estimate("first.csv", cwd=tmp_path) == 0
    assert (tmp_path / "data/target.csv").read_text() == expected_csv
    assert (tmp_path / "first.csv").is_symlink() and (tmp_path / "data/second.csv").is_symlink()


def test_symbolic_link_loop_is_rejected(tmp_path):
    (path := tmp_path / "loop.csv").symlink_to("loop.csv")
    assert "symbolic links" in get_error_message(*ESTIMATE_ARGUMENTS, "-o", path)
    assert path.is_symlink()


def test_output_is_written_into_a_fifo(tmp_path, expected_csv):
    os.mkfifo(path := tmp_path / "fifo.csv")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert run_estimate(path) == 0
        assert reader.read() == expected_csv
    assert path.is_fifo()


def test_output_is_written_to_a_character_device():
    controller, terminal = os.openpty()
    with open(controller, "rb", buffering=0) as reader, open(terminal, "rb"):
        assert run_estimate(os.ttyname(terminal)) == 0
        assert Path(os.ttyname(terminal)).is_char_device() and b"population" in reader.readline()


@pytest.fixture
def stdout_link(tmp_path):
    """A copy of the link /dev/stdout, so that a regression cannot replace the system's."""
    (path := tmp_path / "stdout").symlink_to("/dev/fd/1")
    return path


def test_redirected_stdout_keeps_its_other_content(tmp_path, stdout_link, expected_csv):
    with (path := tmp_path / "log").open("wb", buffering=0) as log_file:
        log_file.write(b"before\n")
        assert run_estimate(stdout_link, stdout=log_file) == 0
        log_file.write(b"after\n")
    assert path.read_text() == f"before\n{expected_csv}after\n"


def test_stdout_may_be_a_socket(stdout_link, expected_csv):
    reader, writer = socket.socketpair()
    with reader, writer:
        assert run_estimate(stdout_link, stdout=writer) == 0
        writer.close()
        assert reader.makefile().read() == expected_csv


def test_output_is_appended_to_an_inherited_descriptor(tmp_path, expected_csv):
    (path := tmp_path / "log").write_text("before\n")
    with path.open("a") as log_file:
        assert run_estimate(f"/dev/fd/{log_file.fileno()}", pass_fds=[log_file.fileno()]) == 0
    assert path.read_text() == f"before\n{expected_csv}"


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_replaced_file_keeps_its_permissions(tmp_path, expected_csv, mode):
    (path := tmp_path / "out.csv").write_text("old")
    path.chmod(mode)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    assert run_estimate(path, umask=0o022) == 0
    status = path.stat()
    assert (path.read_text(), stat.S_IMODE(status.st_mode)) == (expected_csv, mode)
    assert (status.st_uid, status.st_gid) == owner


def test_new_file_follows_the_umask(tmp_path):
    assert run_estimate(path := tmp_path / "out.csv", umask=0o027) == 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_failed_write_leaves_the_link_target_intact(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "target.csv").write_text("old")
    (tmp_path / "link.csv").symlink_to("target.csv")
    assert run_estimate(tmp_path / "link.csv", preexec_fn=limit_file_size, capture_output=True) == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"link.csv": "old", "target.csv": "old"}
