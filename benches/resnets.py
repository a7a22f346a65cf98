"""The cold throughput of a paper's network in the service, against PyTorch and bare ONNX Runtime on the same device."""

from pathlib import Path

from harness import Arguments, start_service
from report import Measurement


def measure_resnet(
    binary: Path, bundle: Path, imagery_flags: Arguments, bbox_text: str, device: str, use_references: bool = True
) -> list[Measurement]:
    """Measures images per second, including the time to read imagery.

    Returns two rows, against PyTorch and against bare ONNX Runtime, or one row if `use_references` is false.
    """
    flags: Arguments = ["--model", bundle, *imagery_flags, "--device", device, "--max-blocks", "1000000"]
    with start_service([binary], flags) as service:
        precision = service.get_json("/v1/models")["models"][0]["precision"]
        seconds = service.time_request(f"/v1/estimates?bbox={bbox_text}")[0]
        image_rate = service.get_metric("inference_seconds_count") / seconds
    label = f"{bundle.name} in {precision}, images"
    if not use_references:
        return [Measurement(label, image_rate, unit="/s")]
    # Imported here, so that only this comparison requires PyTorch.
    import networks

    pytorch_rate = networks.measure_pytorch(bundle, device)
    onnx_runtime_rate = networks.measure_onnx_runtime(bundle, precision, device)
    return [
        Measurement(label, image_rate, pytorch_rate, "/s", "PyTorch"),
        Measurement("", image_rate, onnx_runtime_rate, "/s", "bare ONNX Runtime"),
    ]
