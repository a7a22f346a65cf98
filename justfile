# Development tasks, run with https://just.systems. `just` lists them.

set positional-arguments

export ORT_DISABLE_TELEMETRY := "1"
target_directory := env("CARGO_TARGET_DIR", "target")
binary := target_directory / "release/skycensus"
venv := target_directory / "venv/bin"

[private]
list-recipes:
    @"{{ just_executable() }}" --list --unsorted

# Build the service without the trainer. --workspace selects the features of a full build, so artefacts are shared
build:
    cargo build --release --workspace --locked --bin skycensus

# Run the service; with no arguments it serves the demo
serve *arguments: build
    "{{ binary }}" serve "$@"

# Test the service in about two minutes, without building Burn. Requires GDAL. Arguments are passed to pytest
quick *arguments: build create-venv
    "{{ venv }}/pytest" --numprocesses auto -m "not (trainer or external or slow)" "$@"

# Build both binaries and run every test. Arguments are passed to pytest
test *arguments:
    tests/run "$@"

# Run the formatters in check mode, Clippy, Ruff, mypy and the map's linters
lint: create-venv
    cargo fmt --all --check
    cargo clippy --release --workspace --all-targets --locked --features skycensus-fuzz/run -- --cfg fuzzing --deny warnings
    "{{ venv }}/ruff" check
    "{{ venv }}/ruff" format --check
    "{{ venv }}/mypy"
    cd map && npm ci --no-audit --no-fund --ignore-scripts && npm run check

# Format the Rust and Python code
fmt: create-venv
    cargo fmt --all
    "{{ venv }}/ruff" check --select I --fix
    "{{ venv }}/ruff" format

# Run everything that CI runs
ci:
    .ci/run

# Run benches/compare.py; see docs/performance.md for its arguments
bench *arguments: build create-venv
    "{{ venv }}/pip" install --quiet --requirement benches/requirements.txt
    "{{ venv }}/python" benches/compare.py "$@"

# Regenerate openapi.yaml and tests/snapshots after an intended change; review the diff before committing
update-snapshots: build create-venv
    "{{ binary }}" openapi > openapi.yaml
    "{{ venv }}/pytest" --update-snapshots tests/test_snapshots.py

[private]
create-venv:
    tests/create-venv
