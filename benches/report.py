"""The rows that the benchmarks print."""

from dataclasses import dataclass


@dataclass
class Measurement:
    """One value, with an optional reference. With the unit "ms", both are given in seconds."""

    label: str
    value: float
    reference_value: float | None = None
    unit: str = "ms"
    reference_name: str = "the peer"

    def compute_ratio(self) -> float:
        """Returns a ratio that is over 1 if `value` is the better: a higher rate, or less time or memory."""
        assert self.reference_value is not None
        return self.value / self.reference_value if self.unit == "/s" else self.reference_value / self.value

    def format_row(self, ratio_decimals: int = 1) -> str:
        def format_value(value: float) -> str:
            value *= 1000 if self.unit == "ms" else 1
            return f"{value:,.{2 if value < 100 else 0}f}"

        row = f"{self.label:58} {format_value(self.value):>10} {self.unit:3}"
        if self.reference_value is None:
            return row
        ratio = self.compute_ratio()
        return f"{row} {ratio:6.{ratio_decimals}f}x {self.reference_name} ({format_value(self.reference_value)})"


@dataclass
class ScalingMeasurement:
    """Two `values`: at the usual input size, and at ten times that size."""

    HEADER = f"{'':58} {'usual':>10} {'10 times':>10}"

    label: str
    values: list[float]
    unit: str = "ms"

    def format_row(self) -> str:
        usual, large = (value * (1000 if self.unit == "ms" else 1) for value in self.values)
        return f"{self.label:58} {usual:10,.1f} {large:10,.1f} {self.unit:2} {large / usual:5.1f}x"

    def to_measurements(self) -> list[Measurement]:
        labeled_values = zip((self.label, "    10 times"), self.values, strict=True)
        return [Measurement(label, value, unit=self.unit) for label, value in labeled_values]
