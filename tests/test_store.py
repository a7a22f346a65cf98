"""The cell store and `precompute`: results are shared and persisted, and no failure loses them or changes a value."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import threading
import time

import pytest

from support import rasters
from support.bundles import write_bundle
from support.census import build_census_flags
from support.service import BINARY, build_environment, get_error_message, run_cli, start_service

#: At this level the service logs each inference window.
DEBUG_LOG_ENV = {"RUST_LOG": "info,skycensus::model=debug"}
TOTALS = "code,population\n01,9000\n02,400\n"
QUERY_BBOX = "-34.91,-8.03,-34.84,-7.96"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A bundle with 1 km blocks, so that the scene has over a hundred of them."""
    return write_bundle(tmp_path_factory.mktemp("bundle"), grid={"block_pixels": 32})


@pytest.fixture(scope="module")
def source_flags(model, scene_path, tmp_path_factory):
    census_flags = build_census_flags(tmp_path_factory.mktemp("census"), TOTALS)
    return ["--model", model, "--imagery", f"day={scene_path}", *census_flags]


def estimate_cells(*flags, env=None):
    """Returns (cells of QUERY_BBOX, number of inference windows, log)."""
    result = run_cli(
        "estimate", *flags, "--bbox", QUERY_BBOX, "--by", "cell", "--geometry", "false", env=DEBUG_LOG_ENV | (env or {})
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["features"], result.stderr.count("running a window"), result.stderr


@pytest.fixture(scope="module")
def expected_cells(source_flags):
    cells, window_count, _ = estimate_cells(*source_flags)
    assert window_count > 50
    return cells


def parse_block_counts(output):
    """Returns (computed block count, already stored block count) from the stdout of `precompute`."""
    return tuple(map(int, re.findall(r"\d+", output)))


def run_precompute(*flags, env=None):
    result = run_cli("precompute", *flags, env=env)
    assert result.returncode == 0, result.stderr
    return parse_block_counts(result.stdout)


def spawn_cli(*flags, env=None, **options):
    command = [BINARY, *map(str, flags)]
    return subprocess.Popen(
        command, env=build_environment(env), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def read_records(store, record_type="cells"):
    return {
        path.relative_to(store): path.read_bytes()
        for path in store.glob(f"v1/{record_type}/**/*")
        if path.is_file() and "#" not in path.name  # A write in progress is KEY#N.
    }


def test_stored_cells_are_bit_identical_after_a_restart(source_flags, expected_cells, tmp_path):
    assert estimate_cells(*source_flags, "--store", tmp_path)[0] == expected_cells
    assert estimate_cells(*source_flags, "--store", tmp_path)[:2] == (expected_cells, 0)


def test_stored_unit_sums_are_reused_with_revised_totals(model, scene_path, tmp_path):
    def estimate_municipalities(totals, *store):
        flags = ["--model", model, "--imagery", f"day={scene_path}", *build_census_flags(tmp_path, totals), *store]
        result = run_cli("estimate", "--by", "municipality", *flags, env=DEBUG_LOG_ENV)
        return json.loads(result.stdout), result.stderr.count("running a window")

    estimate_municipalities(TOTALS, "--store", tmp_path / "store")
    shutil.rmtree(tmp_path / "store" / "v1" / "cells")
    revised_totals = TOTALS.replace("9000", "9500")
    expected = (estimate_municipalities(revised_totals)[0], 0)
    assert estimate_municipalities(revised_totals, "--store", tmp_path / "store") == expected


def test_sharded_precompute_on_s3_matches_a_single_run(source_flags, expected_cells, s3_server, tmp_path):
    block_count, _ = run_precompute(*source_flags, "--store", tmp_path)
    store = ["--store", "s3://private/four shards/"]
    shards = [
        spawn_cli("precompute", *source_flags, *store, "--shard", f"{index}/4", env=s3_server.env) for index in range(4)
    ]
    shard_counts = [parse_block_counts(shard.communicate()[0]) for shard in shards]
    assert sum(computed_count for computed_count, _ in shard_counts) == block_count
    assert [stored_count for _, stored_count in shard_counts] == [0] * 4
    assert min(shard_counts)[0] > block_count / 8
    for key, content in read_records(tmp_path).items():
        actual = s3_server.client.get_object(Bucket="private", Key=f"four shards/{key.as_posix()}")["Body"].read()
        assert actual == content
    with start_service(*source_flags, *store, "--max-blocks", 1, env=s3_server.env | DEBUG_LOG_ENV) as service:
        assert service.get_geojson(bbox=QUERY_BBOX, by="cell", geometry=False)["features"] == expected_cells
        assert "running a window" not in service.log
    assert run_precompute(*source_flags, *store, env=s3_server.env) == (0, block_count)


def test_unstored_blocks_count_against_max_blocks(source_flags, tmp_path):
    with start_service(*source_flags, "--store", tmp_path, "--max-blocks", 1) as service:
        assert "limit of 1;" in service.get_error_message(413, bbox=QUERY_BBOX, scale=False)


def test_killed_precompute_resumes_from_stored_blocks(source_flags, expected_cells, tmp_path):
    process = spawn_cli("precompute", *source_flags, "--store", tmp_path)
    while len(read_records(tmp_path)) < 3:
        assert process.poll() is None
        time.sleep(0.001)
    process.kill()
    process.communicate()
    stored_count = len(read_records(tmp_path))
    computed_count, reused_count = run_precompute(*source_flags, "--store", tmp_path)
    assert reused_count == stored_count and computed_count > 0
    assert estimate_cells(*source_flags, "--store", tmp_path)[:2] == (expected_cells, 0)


def test_corrupt_record_is_recomputed(source_flags, expected_cells, tmp_path):
    estimate_cells(*source_flags, "--store", tmp_path)
    intact_records = read_records(tmp_path) | read_records(tmp_path, "units")
    flipped_key, truncated_key, empty_key, swapped_key, *_ = intact_records
    unit_key = next(iter(read_records(tmp_path, "units")))
    flipped_record = bytearray(intact_records[flipped_key])
    flipped_record[40] ^= 1
    corrupt_records = {
        flipped_key: flipped_record,
        truncated_key: intact_records[truncated_key][:-9],
        empty_key: b"",
        swapped_key: intact_records[flipped_key],
        unit_key: intact_records[unit_key][1:],
    }
    for key, content in corrupt_records.items():
        (tmp_path / key).write_bytes(content)
    actual, window_count, log = estimate_cells(*source_flags, "--store", tmp_path)
    assert (actual, window_count, log.count("is corrupt")) == (expected_cells, 4, 5)
    assert read_records(tmp_path) | read_records(tmp_path, "units") == intact_records


def limit_file_size():
    """Simulates a full disk: every write past the first 100 bytes of a file fails."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def test_full_disk_fails_precompute_but_not_estimate(source_flags, expected_cells, tmp_path):
    initial_count, _ = run_precompute(*source_flags, "--store", tmp_path, "--shard", "0/2")
    process = spawn_cli("precompute", *source_flags, "--store", tmp_path, preexec_fn=limit_file_size)
    assert "the store cannot be written" in process.communicate()[1]
    assert process.returncode == 1
    query = ["--bbox", QUERY_BBOX, "--by", "cell", "--geometry", "false"]
    process = spawn_cli("estimate", *source_flags, "--store", tmp_path, *query, preexec_fn=limit_file_size)
    stdout, log = process.communicate()
    assert json.loads(stdout)["features"] == expected_cells
    assert "continuing without the store" in log
    assert not list(tmp_path.rglob(".*"))
    result = run_cli("precompute", *source_flags, "--store", tmp_path)
    assert parse_block_counts(result.stdout)[1] >= initial_count
    assert "damaged" not in result.stderr


@contextlib.contextmanager
def start_failing_proxy(s3_server, byte_limit):
    """Yields the environment for a proxy to `s3_server` that drops connections after `byte_limit` uploaded bytes."""
    uploaded_bytes = 0

    def relay_bytes(source, target, is_upload):
        nonlocal uploaded_bytes
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and uploaded_bytes < byte_limit:
                uploaded_bytes += len(data) * is_upload
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept_connections():
        with contextlib.suppress(OSError):
            while True:
                client_socket = listener.accept()[0]
                server_socket = socket.create_connection(("127.0.0.1", int(s3_server.url.split(":")[-1])))
                for relay_arguments in ((client_socket, server_socket, True), (server_socket, client_socket, False)):
                    threading.Thread(target=relay_bytes, args=relay_arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept_connections, daemon=True).start()
        yield s3_server.env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{listener.getsockname()[1]}"}


def test_s3_outage_fails_precompute_but_not_estimate(source_flags, expected_cells, s3_server):
    store = [*source_flags, "--store", "s3://private/outage"]
    with start_failing_proxy(s3_server, 60_000) as env:
        assert "the store cannot be" in get_error_message("precompute", *store, env=env)
        actual, _, log = estimate_cells(*store, env=env)
        assert actual == expected_cells
        assert "continuing without the store" in log
    computed_count, stored_count = run_precompute(*store, env=s3_server.env)
    assert computed_count > 0 and stored_count > 0
    assert estimate_cells(*store, env=s3_server.env)[:2] == (expected_cells, 0)


def write_file(directory, pixels):
    return rasters.write_geotiff(directory / "a.tif", pixels)


def write_mosaic(directory, pixels):
    return write_file(directory, pixels).parent


def write_tiles(directory, pixels):
    path = directory / "12" / "1651" / "2139.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(rasters.encode_image(pixels[:, -256:, :256]))
    return directory / "{z}" / "{x}" / "{y}.png"


@pytest.mark.parametrize(
    "write_source", [write_file, write_mosaic, write_tiles, pytest.param("s3", marks=pytest.mark.external)]
)
def test_replaced_imagery_invalidates_stored_cells(mean_model, tmp_path, request, write_source):
    env = {}
    if write_source == "s3":
        s3_server = request.getfixturevalue("s3_server")
        env = s3_server.env

        def write_source(directory, pixels):
            return s3_server.upload_file(write_file(directory, pixels), "replaced.tif")

    (tmp_path / "day").mkdir()
    flags = ["--model", mean_model, "--imagery", f"day={write_source(tmp_path / 'day', rasters.RGB_PIXELS)}"]
    original_cells = estimate_cells(*flags, "--store", tmp_path / "store", env=env)[0]
    assert estimate_cells(*flags, "--store", tmp_path / "store", env=env)[:2] == (original_cells, 0)
    modified_pixels = rasters.RGB_PIXELS.copy()
    modified_pixels[:, 200:] //= 2
    write_source(tmp_path / "day", modified_pixels)
    new_cells = estimate_cells(*flags, env=env)[0]
    assert estimate_cells(*flags, "--store", tmp_path / "store", env=env)[0] == new_cells != original_cells


def test_store_key_depends_on_content_but_not_on_names(mean_model, scene_path, tmp_path):
    def count_windows(model, imagery, settings=""):
        (tmp_path / "a.toml").write_text(f"[imagery.day]\n{settings}")
        flags = ["--model", model, "--imagery", f"day={imagery}", "--config", tmp_path / "a.toml"]
        return estimate_cells(*flags, "--store", tmp_path / "store")[1]

    full_count = count_windows(mean_model, scene_path)
    manifest = shutil.copytree(mean_model, tmp_path / "renamed") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"name": "renamed"}))
    assert count_windows(manifest.parent, shutil.copy2(scene_path, tmp_path / "moved.tif"), 'credit = "Us"') == 0
    reweighted_model = write_bundle(tmp_path, weights=[[2, 0, 0], [0, 1, 0], [0, 0, 1]])
    assert count_windows(reweighted_model, scene_path) == full_count > 0
    assert count_windows(mean_model, scene_path, "stretch = [[10, 200]]") == full_count
    assert count_windows(mean_model, scene_path, 'version = "2"') == full_count
    # Same size and modification time but different pixels, as can happen in a container image.
    same_metadata_path = rasters.write_geotiff(tmp_path / "same-metadata.tif", rasters.RGB_PIXELS // 2)
    os.utime(same_metadata_path, ns=(0, scene_path.stat().st_mtime_ns))
    assert count_windows(mean_model, same_metadata_path) == full_count


def test_precompute_includes_the_imagery_of_the_census_year(mean_model, scene_path, tmp_path):
    later_scene = rasters.write_geotiff(tmp_path / "later.tif", rasters.RGB_PIXELS // 2)
    flags = ["--model", mean_model, f"--imagery=day@2010={scene_path}", f"--imagery=day@2015={later_scene}"]
    flags += build_census_flags(tmp_path, "code,year,population\n01,2010,9\n02,2010,4\n")
    flags += ["--store", tmp_path / "store"]
    blocks_per_year, _ = run_precompute(*flags, "--year", 2010)
    assert run_precompute(*flags) == (blocks_per_year, blocks_per_year)
    assert len(read_records(tmp_path / "store", "units")) == 6
    assert estimate_cells(*flags, "--compare", 2010)[1] == 0


def test_upload_is_not_stored(mean_model, scene_path, tmp_path):
    with start_service("--model", mean_model, "--store", tmp_path) as service:
        assert service.get_single_estimate(scene_path)["population"] > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ([], "--store DIR"),
        (["--store", "STORE", "--shard", "4/4"], "0 to N-1"),
        (["--store", "STORE", "--bbox", "10,10,11,11"], "no model has imagery"),
        (["--store", "STORE", "--year", "1999"], "1999"),
        (["--store", "gs://bucket"], "s3://"),
        (["--store", BINARY], "the store cannot be opened"),
    ],
)
def test_invalid_precompute_arguments_are_rejected(source_flags, tmp_path, flags, expected_message):
    message = get_error_message("precompute", *source_flags, *(tmp_path if flag == "STORE" else flag for flag in flags))
    assert expected_message in message
