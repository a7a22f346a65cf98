"""Measures the CPU time, storage and reads of `skycensus precompute` per million km². Requires Linux."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BINARY, ROOT, Arguments, read_peak_megabytes
from inputs import build_marble_flags
from mosaic import write_mosaic

#: The largest stored record of a block that has no imagery.
MAX_EMPTY_RECORD_BYTES = 16


def measure_precompute(model_name: str, imagery_flags: Arguments) -> None:
    grid = json.loads((ROOT / "models" / model_name / "manifest.json").read_text())["grid"]
    with tempfile.TemporaryDirectory() as store_directory:
        command = [BINARY, "precompute", "--model", model_name, *imagery_flags, "--store", store_directory]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            proc_directory, peak_megabytes = Path(f"/proc/{process.pid}"), 0.0
            # A zombie process keeps its CPU and I/O counters until it is reaped.
            while (stat_fields := (proc_directory / "stat").read_text().split())[2] != "Z":
                peak_megabytes = max(peak_megabytes, read_peak_megabytes(process.pid))
                time.sleep(0.05)
            bytes_read = int(re.findall(r"rchar: (\d+)", (proc_directory / "io").read_text())[0])
        if process.returncode:
            raise SystemExit(f"{command} exited with status {process.returncode}")
        record_sizes = [path.stat().st_size for path in Path(store_directory).rglob("*") if path.is_file()]
    cpu_seconds = (int(stat_fields[13]) + int(stat_fields[14])) / 100
    block_count = sum(size > MAX_EMPTY_RECORD_BYTES for size in record_sizes)
    million_km2 = block_count * (grid["pixel_m"] * grid["block_pixels"]) ** 2 / 1e12
    print(
        f"{model_name}: {block_count} blocks with imagery, {million_km2:.3f} million km², "
        f"in {cpu_seconds:.1f} s and {peak_megabytes:.0f} MB"
    )
    totals = (cpu_seconds / 3600, sum(record_sizes) / 1e6, bytes_read / 1e6)
    core_hours, stored_mb, read_mb = (total / million_km2 for total in totals)
    print(f"  a million km²: {core_hours:.4f} core-hours, {stored_mb:.1f} MB stored, {read_mb:.1f} MB read")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="a GeoTIFF for rgb-30m, which is copied into a mosaic")
    parser.add_argument("marble", type=Path, help="a directory with day/ and night/ tiles, for marble-500m")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as mosaic_directory:
        write_mosaic(options.scene, Path(mosaic_directory))
        measure_precompute("rgb-30m", ["--imagery", f"day={mosaic_directory}"])
    measure_precompute("marble-500m", build_marble_flags(options.marble))


if __name__ == "__main__":
    main()
