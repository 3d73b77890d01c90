"""Each explainer on a GPU against the same machine's CPU, on a small convolutional network."""

import warnings
from functools import partial

import numpy as np
import torch
from torch import nn

import xaiwidgets as xw

from .timing import duration, header, race, row

ROWS = 16


def network() -> nn.Module:
    torch.manual_seed(0)
    blocks = [(nn.Conv2d(n, 64, 3, stride=2), nn.Tanh()) for n in (3, 64, 64)]
    layers = [layer for block in blocks for layer in block]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 7 * 7, 10)).eval()


def main() -> None:
    if not torch.cuda.is_available():
        print("Skipped: there is no CUDA GPU.")
        return
    warnings.simplefilter("ignore")
    images = np.random.default_rng(0).random((ROWS, 3, 64, 64), dtype=np.float32)
    models = [network(), network().cuda()]
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    header("Explainer", "CPU", "GPU", "Times faster", "Relative difference")
    for name in ("ig", "smoothgrad", "lime", "shap"):
        runs = [
            partial(xw.evaluate, model, images, [name], cache=False, progress=False)
            for model in models
        ]
        expected, found = (run().attributions[name] for run in runs)
        cpu, gpu = race(*runs)
        difference = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        row(name, duration(cpu), duration(gpu), f"{cpu / gpu:.1f}", f"{difference:.0e}")
