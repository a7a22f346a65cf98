#!/usr/bin/env python3
"""Print timm's logits for a synthetic image. The Burn backbones must reproduce them.

pip install torch timm
train/tests/reference/timm_logits.py > train/tests/reference/timm-logits.json
"""

import json

import timm
import torch

MODELS = ("resnet18.a1_in1k", "resnet50.a1_in1k")
# At 32 pixels, the last stage has a single output pixel.
SIDES = (32, 96)
LOGIT_STRIDE = 100


def build_test_image(side: int) -> torch.Tensor:
    channel, row, column = torch.meshgrid(torch.arange(3), torch.arange(side), torch.arange(side), indexing="ij")
    return (((channel * 29 + row * row * 3 + column * 7 + row * column) % 64) / 16 - 2).unsqueeze(0)


def compute_logits(name: str, side: int) -> list[float]:
    with torch.no_grad():
        values = timm.create_model(name, pretrained=True).eval()(build_test_image(side))
    return [round(value, 5) for value in values[0, ::LOGIT_STRIDE].tolist()]


if __name__ == "__main__":
    cases = [
        {"model": f"timm/{name}", "side": side, "logits": compute_logits(name, side)}
        for name in MODELS
        for side in SIDES
    ]
    print("[\n" + ",\n".join("  " + json.dumps(case) for case in cases) + "\n]")
