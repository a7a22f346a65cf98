"""Checks the service's accuracy and speed on a CUDA GPU, and exits with status 1 if it misses a target.

python3 benches/cuda.py --imagery day=SCENE.tif --municipalities UNITS.geojson [--resnet BUNDLE ...]

Other flags are passed to `skycensus serve`; without any, it serves the demo. Requires Python and nvidia-smi, and
for --resnet also torch, onnx and onnxruntime-gpu.
"""

import argparse
import contextlib
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BINARY, Arguments, start_service
from resnets import measure_resnet

MAX_RELATIVE_ERROR, MAX_COLD_SECONDS = 0.005, 0.3
MIN_PYTORCH_RATIO, MIN_ONNX_RUNTIME_RATIO = 2, 0.8
COLD_QUERY = "/v1/estimates?by=municipality&scale=false"
#: nvidia-smi reports the utilization of its last sample period, which lasts up to 1 s.
SAMPLE_PERIOD_SECONDS, POLL_INTERVAL_MS = 1, 20


@contextlib.contextmanager
def report_gpu_busy_time() -> Iterator[None]:
    """Prints the seconds for which a kernel was running during the block, by integrating the GPU's utilization."""
    time.sleep(SAMPLE_PERIOD_SECONDS)
    command = ["nvidia-smi", "--id=0", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    with subprocess.Popen([*command, f"--loop-ms={POLL_INTERVAL_MS}"], stdout=subprocess.PIPE, text=True) as sampler:
        assert sampler.stdout
        try:
            sampler.stdout.readline()
            start_time = time.perf_counter()
            yield
            time.sleep(SAMPLE_PERIOD_SECONDS)
        finally:
            sampler.terminate()
        seconds = time.perf_counter() - start_time
        print(f"GPU busy for {statistics.mean(map(int, sampler.stdout.read().split())) / 100 * seconds:.3f} s")


def run_cold_query(flags: Arguments, device: str) -> tuple[float, list[float]]:
    """Starts a service with `--device device`. Returns (seconds of its first request, score of each unit)."""
    expected_device = "cpu" if device == "cpu" else "cuda"
    with start_service([BINARY], [*flags, "--device", device, "--max-blocks", "1000000"]) as service:
        model = service.get_json("/v1/models")["models"][0]
        if model["device"] != expected_device:
            raise SystemExit(f"--device {device} ran on {model['device']}:\n{service.log_path.read_text()}")
        with report_gpu_busy_time() if device == "cuda" else contextlib.nullcontext():
            seconds = service.time_request(COLD_QUERY)[0]
        print(f"{model['name']}, --device {device}: {model['precision']} on {model['device']}, cold in {seconds:.3f} s")
        return seconds, [feature["properties"]["score"] or 0 for feature in service.get_json(COLD_QUERY)["features"]]


def compare_devices(flags: Arguments) -> tuple[float, float]:
    """Returns (median cold seconds on the GPU, largest relative error of a unit's score against fp32 on the CPU)."""
    _, cpu_scores = run_cold_query([*flags, "--full-precision"], "cpu")
    gpu_runs = [run_cold_query(flags, device) for device in ("cuda", "cuda", "auto")]
    # The floor keeps a nearly empty unit from dominating the relative error.
    score_floor = statistics.mean(cpu_scores) / 100
    max_error = max(
        abs(gpu_score - cpu_score) / max(cpu_score, score_floor)
        for _, gpu_scores in gpu_runs
        for gpu_score, cpu_score in zip(gpu_scores, cpu_scores, strict=True)
    )
    return statistics.median(seconds for seconds, _ in gpu_runs), max_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--resnet", type=Path, action="append", default=[], help="a bundle of a paper's network")
    parser.add_argument("--bbox", default="-180,-90,180,90", help="the region in which each --resnet is timed")
    arguments, flags = parser.parse_known_args()
    cold_seconds, max_error = compare_devices(flags)
    checks = {
        f"within {MAX_RELATIVE_ERROR:.1%} of the CPU ({max_error:.1e})": max_error <= MAX_RELATIVE_ERROR,
        f"cold in under {MAX_COLD_SECONDS} s ({cold_seconds:.3f})": cold_seconds < MAX_COLD_SECONDS,
    }
    for bundle in arguments.resnet:
        _, max_error = compare_devices([*flags, "--model", bundle])
        rows = measure_resnet(BINARY, bundle, flags, arguments.bbox, "cuda")
        print(*(row.format_row() for row in rows), sep="\n")
        accuracy_label = f"{bundle.name}: within {MAX_RELATIVE_ERROR:.1%} of the CPU ({max_error:.1e})"
        checks[accuracy_label] = max_error <= MAX_RELATIVE_ERROR
        for row, min_ratio in zip(rows, (MIN_PYTORCH_RATIO, MIN_ONNX_RUNTIME_RATIO), strict=True):
            checks[f"{bundle.name}: {min_ratio}x {row.reference_name}"] = row.compute_ratio() >= min_ratio
    for label, has_passed in checks.items():
        print("passed:" if has_passed else "MISSED:", label)
    raise SystemExit(not all(checks.values()))


if __name__ == "__main__":
    main()
