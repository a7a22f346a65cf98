import os

import pytest
from hypothesis import HealthCheck, settings

from support import rasters
from support.bundles import write_bundle
from support.census import build_census_flags
from support.programs import require_programs
from support.s3 import S3Server
from support.service import BINARY, start_service

# ONNX Runtime reads this when it loads. No module imported above loads it, and test modules are imported later.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MARKERS_BY_FIXTURE = {"trainer_binary": "trainer", "s3_server": "external", "browser": "external"}


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="report a skipped test as failed, as CI does")
    parser.addoption("--update-snapshots", action="store_true", help="rewrite tests/snapshots from the binary's output")


def pytest_itemcollected(item):
    for fixture_name in MARKERS_BY_FIXTURE.keys() & item.fixturenames:
        item.add_marker(MARKERS_BY_FIXTURE[fixture_name])


def apply_skip_policy(report, config):
    if report.skipped and config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", f"skipped under --fail-on-skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return apply_skip_policy((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return apply_skip_policy((yield), collector.config)


@pytest.fixture(scope="session")
def trainer_binary():
    return BINARY.with_name("skycensus-train")


@pytest.fixture(scope="session")
def demo_service():
    with start_service() as service:
        yield service


@pytest.fixture(scope="session")
def scene_path(tmp_path_factory):
    """The demo scene as an 8-bit RGB GeoTIFF."""
    return rasters.write_geotiff(tmp_path_factory.mktemp("scene") / "olinda.tif")


@pytest.fixture(scope="session")
def mean_model(tmp_path_factory):
    """A bundle whose three age groups are the mean red, green and blue values of each cell."""
    return write_bundle(tmp_path_factory.mktemp("bundles"))


@pytest.fixture(scope="session")
def service_without_census(scene_path, mean_model):
    """Serves `scene_path` with `rgb-30m` as the default model and `mean_model` as `model=mean`."""
    with start_service("--imagery", f"day={scene_path}", "--model", "rgb-30m", "--model", mean_model) as service:
        yield service


@pytest.fixture
def build_flags(tmp_path, scene_path, mean_model):
    """A function that returns the flags for `model`, `scene_path` and a census with the given `totals`."""

    def build_flags(totals, *units, model=mean_model, config=""):
        census_flags = build_census_flags(tmp_path, totals, *units, config=config)
        return ["--model", model, "--imagery", f"day={scene_path}", *census_flags]

    return build_flags


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    require_programs("weed")
    server = S3Server(tmp_path_factory.mktemp("s3"))
    try:
        server.start()
        yield server
    finally:
        server.stop()
