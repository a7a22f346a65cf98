"""Locates the optional programs that tests/tools installs from conda-forge."""

import os
import shutil

import pytest

from .service import BINARY

#: The PATH, preceded by the conda environments in the target directory.
TOOL_PATH = os.pathsep.join(
    [*(str(BINARY.parents[1] / name / "bin") for name in ("tools", "seaweedfs")), os.environ["PATH"]]
)


def find_program(name):
    return shutil.which(name, path=TOOL_PATH)


def require_programs(*names):
    """Skips the current test if any of the programs `names` is not installed."""
    if missing_names := [name for name in names if not find_program(name)]:
        pytest.skip(f"not installed: {', '.join(missing_names)}; install micromamba and run tests/tools")
