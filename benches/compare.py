"""Benchmarks skycensus against the Python peer or another build, on the same cores. See docs/performance.md."""

import argparse
import contextlib
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import inputs
import resnets
import routes
from harness import (
    BINARY,
    CORE_COUNT,
    JSON_TYPE,
    ROOT,
    Arguments,
    Service,
    measure_command,
    read_peak_megabytes,
    start_service,
)
from report import Measurement, ScalingMeasurement

PEER_COMMAND: Arguments = [sys.executable, ROOT / "benches/peer.py"]
BY_MUNICIPALITY_PATH = "/v1/estimates?by=municipality"
#: A row is marked as a regression if it is worse than the baseline by more than this factor.
REGRESSION_FACTOR = 1.1


def start_peer(flags: Arguments, use_peer: bool) -> contextlib.AbstractContextManager[Service | None]:
    return start_service(PEER_COMMAND, flags) if use_peer else contextlib.nullcontext()


def check_agreement(
    service: Service, peer: Service | None, path: str, body: bytes | None = None, content_type: str = ""
) -> None:
    """Exits unless both estimate a similar population. They differ in their grids, and at edges and cloud."""
    if not peer:
        return
    population, peer_population = (
        sum(
            feature["properties"]["population"] or 0
            for feature in server.get_json(path, body, content_type)["features"]
        )
        for server in (service, peer)
    )
    if not 0.8 < population / peer_population < 1.25:
        raise SystemExit(
            f"{path}: population is {population:.0f} from skycensus, but {peer_population:.0f} from the peer"
        )


def measure_cold_scene(binary: Path, flags: Arguments, run_count: int, use_peer: bool) -> Iterator[Measurement]:
    def measure_first_request(command: Arguments) -> tuple[float, float]:
        with start_service(command, flags) as service:
            return service.time_request(BY_MUNICIPALITY_PATH)[0], read_peak_megabytes(service.process.pid)

    def compute_medians(samples: list[tuple[float, float]]) -> list[float]:
        return [statistics.median(column) for column in zip(*samples, strict=True)]

    service_samples, peer_samples, cli_samples = [], [], []
    with tempfile.TemporaryDirectory() as output_directory:
        cli_flags = [*flags, "--by", "municipality", "-o", f"{output_directory}/out.geojson"]
        for _ in range(run_count):
            service_samples.append(measure_first_request([binary]))
            if use_peer:
                peer_samples.append(measure_first_request(PEER_COMMAND))
            cli_samples.append(measure_command(binary, "estimate", *cli_flags))
    (seconds, megabytes), (cli_seconds, cli_megabytes) = compute_medians(service_samples), compute_medians(cli_samples)
    peer_seconds, peer_megabytes = compute_medians(peer_samples) if use_peer else (None, None)
    yield Measurement("the scene by municipality, cold", seconds, peer_seconds)
    yield Measurement("  peak memory", megabytes, peer_megabytes, "MB")
    yield Measurement("  from the CLI, start-up included", cli_seconds, peer_seconds)
    yield Measurement("  peak memory", cli_megabytes, None, "MB")


def measure_warm_scene(
    binary: Path, scene_path: str, flags: Arguments, seconds: int, use_peer: bool
) -> Iterator[Measurement]:
    scene_bbox = inputs.read_bbox(scene_path)
    region, box_size = inputs.scale_bbox(scene_bbox, 0.5), inputs.km_to_degrees(scene_bbox, 10)
    with start_service([binary], flags) as service, start_peer(flags, use_peer) as peer:
        for path in (BY_MUNICIPALITY_PATH, f"/v1/estimates?bbox={inputs.format_bbox(scene_bbox)}"):
            service.time_request(path)
            check_agreement(service, peer, path)
        max_rate = service.run_load_test(region, box_size, seconds)[0]
        peer_rate = peer.run_load_test(region, box_size, seconds)[0] if peer else None
        yield Measurement("warm boxes of 10 km", max_rate, peer_rate, "/s")
        # wrk has no fixed-rate mode, so connections are added until the rate reaches half of `max_rate`.
        for connection_count in (1, 2, 4, 8, 16):
            rate, p99_ms = service.run_load_test(region, box_size, seconds, connection_count)
            if rate >= max_rate / 2:
                break
        yield Measurement(f"  99th percentile at {rate / max_rate:.0%} of that load", p99_ms / 1000)
        serial_latency = 1 / service.run_load_test(region, box_size, seconds, 1)[0]
        yield Measurement("  one at a time", serial_latency)
        west, south, east, north = scene_bbox
        for label, region_scale, box_scale in [("the whole scene", 1.2, 1.1), ("a random 90% of each side", 1, 0.9)]:
            large_box_size = ((east - west) * box_scale, (north - south) * box_scale)
            latency = (
                1 / service.run_load_test(inputs.scale_bbox(scene_bbox, region_scale), large_box_size, seconds, 1)[0]
            )
            yield Measurement(f"a warm box over {label}", latency, serial_latency, "ms", "10 km")

        post_requests = [
            ("a polygon of 100,000 vertices", "", inputs.build_fractal_polygon(region, 100_000), JSON_TYPE),
            ("10,000 polygons of 1 km", "", inputs.build_random_polygons(region, 10_000), JSON_TYPE),
            *(
                (f"an upload of 1,024 px, {upload.content_type}", *upload)
                for upload in inputs.build_uploads(scene_path, 1024)
            ),
        ]
        for label, query, body, content_type in post_requests:
            request = (f"/v1/estimates?{query}", body, content_type)
            check_agreement(service, peer, *request)
            latency = service.measure_latency(*request)
            yield Measurement(label, latency, peer.measure_latency(*request, run_count=3) if peer else None)


def measure_country(binary: Path, flags: Arguments, use_peer: bool) -> Iterator[Measurement]:
    with start_service([binary], flags) as service, start_peer(flags, use_peer) as peer:
        yield Measurement("the country by municipality, cold", service.time_request(BY_MUNICIPALITY_PATH)[0])
        check_agreement(service, peer, BY_MUNICIPALITY_PATH)
        unit_count = len(service.get_json(BY_MUNICIPALITY_PATH)["features"])
        latency = service.measure_latency(BY_MUNICIPALITY_PATH)
        peer_latency = peer.measure_latency(BY_MUNICIPALITY_PATH, run_count=3) if peer else None
        yield Measurement(f"  warm, {unit_count:,} units", latency, peer_latency)


def run_benchmarks(binary: Path, options: argparse.Namespace) -> Iterator[Measurement | ScalingMeasurement]:
    """Runs the groups in `options.only` on `binary`. With `options.baseline`, the Python references are skipped."""
    use_peer = not options.baseline
    imagery_flags, unit_flags = ["--imagery", f"day={options.scene}"], ["--municipalities", options.units]
    flags = ["--model", ROOT / "models/rgb-30m", *imagery_flags, *unit_flags]
    if "cold" in options.only:
        yield from measure_cold_scene(binary, flags, options.runs if use_peer else 1, use_peer)
    if "warm" in options.only:
        yield from measure_warm_scene(binary, options.scene, flags, options.seconds, use_peer)
    if "country" in options.only and options.marble:
        marble_flags: Arguments = ["--model", ROOT / "models/marble-500m", *inputs.build_marble_flags(options.marble)]
        yield from measure_country(binary, [*marble_flags, *unit_flags], use_peer)
    for bundle in options.resnet if "resnets" in options.only else []:
        resnet_flags = [*imagery_flags, *(f"--imagery={source}" for source in options.resnet_imagery)]
        bbox_text = inputs.format_bbox(inputs.scale_bbox(inputs.read_bbox(options.scene), 0.6))
        yield from resnets.measure_resnet(binary, bundle, resnet_flags, bbox_text, "cpu", use_references=use_peer)
    if "start" in options.only:
        with start_service([binary], []) as service:
            yield Measurement("start to ready, on the demo", service.startup_seconds)
    if "routes" in options.only:
        totals_flags = ["--totals", options.totals] if options.totals else []
        yield from routes.measure_warm_routes(binary, options.scene, [*unit_flags, *totals_flags])
        yield from routes.measure_cold_sources(binary, options.scene)


def compare_with_peer(options: argparse.Namespace) -> None:
    has_header = False
    for row in run_benchmarks(BINARY, options):
        if isinstance(row, ScalingMeasurement) and not has_header:
            print(ScalingMeasurement.HEADER)
            has_header = True
        print(row.format_row(), flush=True)


def compare_with_baseline(options: argparse.Namespace) -> None:
    """Prints the median of each row over `options.runs` runs of each binary, and exits with 1 on a regression."""

    def collect_measurements(binary: Path) -> list[Measurement]:
        print(f"running {binary}", file=sys.stderr, flush=True)
        measurements = []
        for row in run_benchmarks(binary, options):
            measurements += row.to_measurements() if isinstance(row, ScalingMeasurement) else [row]
        return measurements

    current_runs: list[list[Measurement]] = []
    baseline_runs: list[list[Measurement]] = []
    schedule = [(options.baseline, baseline_runs), (BINARY, current_runs)]
    for _ in range(options.runs):
        for binary, runs in schedule:
            runs.append(collect_measurements(binary))
        # Alternating the order cancels a gradual change in the machine's speed.
        schedule.reverse()
    regression_count = 0
    for index, measurement in enumerate(current_runs[0]):
        value, baseline_value = (
            statistics.median(run[index].value for run in runs) for runs in (current_runs, baseline_runs)
        )
        row = replace(measurement, value=value, reference_value=baseline_value, reference_name="the baseline")
        is_regression = row.compute_ratio() < 1 / REGRESSION_FACTOR
        regression_count += is_regression
        print(row.format_row(ratio_decimals=2) + (" REGRESSION" if is_regression else ""))
    if regression_count:
        raise SystemExit(f"rows over {REGRESSION_FACTOR - 1:.0%} worse than {options.baseline}: {regression_count}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="an 8-bit RGB GeoTIFF with 30 m pixels")
    parser.add_argument("units", help="a GeoJSON file of municipalities")
    parser.add_argument("--baseline", type=Path, metavar="BINARY", help="compare with this build instead of the peer")
    parser.add_argument("--marble", type=Path, help="a directory with day/ and night/ tiles, for marble-500m")
    parser.add_argument("--resnet", type=Path, action="append", default=[], help="a bundle of a paper's network")
    parser.add_argument("--resnet-imagery", action="append", default=[], help="an additional LAYER=SOURCE for --resnet")
    parser.add_argument("--totals", help="census totals, for the routes group")
    parser.add_argument("--only", nargs="+", default=["cold", "warm", "country", "resnets", "start", "routes"])
    parser.add_argument("--runs", type=int, default=3, help="runs of the cold group, or of every group with --baseline")
    parser.add_argument("--seconds", type=int, default=3, help="duration of each wrk run")
    options = parser.parse_args()
    print(f"{CORE_COUNT} cores", flush=True)
    if options.baseline:
        compare_with_baseline(options)
    else:
        compare_with_peer(options)


if __name__ == "__main__":
    main()
