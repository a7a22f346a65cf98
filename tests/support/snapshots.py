"""Snapshot files, compared with a tolerance for floats."""

import math

import yaml

from .service import ROOT

#: Model outputs are 32-bit floats whose last digits depend on the CPU's vector instructions (AVX2, AVX-512, NEON).
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 2e-5, 1e-6
STORED_DIGITS = 8


def round_floats(value):
    match value:
        case dict():
            return {key: round_floats(item) for key, item in value.items()}
        case list():
            return [round_floats(item) for item in value]
        case float():
            return float(f"{value:.{STORED_DIGITS}g}")
    return value


def find_differences(actual, expected, path):
    """Yields a message for each difference. The order of keys is ignored, and the order of list items is not."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key in expected | actual:
            yield from find_differences(actual.get(key, "<absent>"), expected.get(key, "<absent>"), f"{path}.{key}")
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, (actual_item, expected_item) in enumerate(zip(actual, expected, strict=True)):
            yield from find_differences(actual_item, expected_item, f"{path}[{index}]")
    elif not is_equal_scalar(actual, expected):
        yield f"{path}: expected {expected!r}, got {actual!r}"


def is_equal_scalar(actual, expected):
    if isinstance(actual, float) and isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    return type(actual) is type(expected) and actual == expected


class SnapshotFile:
    """tests/snapshots/`name`.yaml, which maps the name of each case to its expected value."""

    def __init__(self, name, is_updating):
        self.path, self.is_updating = ROOT / "tests/snapshots" / f"{name}.yaml", is_updating
        self.cases = yaml.safe_load(self.path.read_text("utf-8")) if self.path.exists() else {}

    def assert_matches(self, case_name, actual):
        """In update mode, rewrites the case instead of failing. A case within the tolerance is left unchanged."""
        differences = list(find_differences(actual, self.cases.get(case_name, "<absent>"), case_name))
        if differences and self.is_updating:
            self.cases[case_name] = round_floats(actual)
            text = yaml.safe_dump(self.cases, allow_unicode=True, default_flow_style=None, sort_keys=False, width=120)
            self.path.write_text(text, "utf-8")
        else:
            assert not differences, "\n".join([*differences[:30], "If this is intended, run `just update-snapshots`."])
