"""Time and peak memory of large studies, each in a process of its own."""

import gzip
import os
import re
import time
from pathlib import Path

import numpy as np

import xaiwidgets as xw

from .timing import duration, header, in_new_process, row

FASHION = Path(os.environ.get("FASHION_MNIST_DIR", "/usr/share/datasets/fashion-mnist"))


def peak_gigabytes() -> float:
    """Linux only. getrusage would also count the memory of the process that started this one."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def read_idx(kind: str, header_bytes: int) -> np.ndarray:
    files = [FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
    return np.concatenate(
        [
            np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header_bytes)
            for f in files
        ]
    )


def fashion() -> list[float]:
    import torch
    from torch import nn

    X = read_idx("images-idx3", 16).reshape(-1, 28, 28) / np.float32(255)
    rows, labels = torch.from_numpy(X), torch.from_numpy(read_idx("labels-idx1", 8)).long()
    torch.manual_seed(0)
    layers = [nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()]
    logits = nn.Sequential(*layers, nn.Linear(128, 10))
    optimiser = torch.optim.Adam(logits.parameters())
    for batch in torch.randperm(60_000).repeat(3).split(256):
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits(rows[batch]), labels[batch]).backward()
        optimiser.step()
    start = time.perf_counter()
    study = xw.evaluate(logits, X, ["ig"], output="probability", cache=False, progress=False)
    return finish(study, start)


def table(rows: int) -> list[float]:
    X = np.random.default_rng(0).normal(size=(rows, 30))
    attributions = {f"e{k}": np.tanh((k + 1) * X) for k in range(4)}
    start = time.perf_counter()
    return finish(xw.Study(X, attributions), start)


def finish(study: xw.Study, start: float) -> list[float]:
    near = int(study.summary()["pairs"].iloc[0])
    return [near, time.perf_counter() - start, peak_gigabytes()]


def main() -> None:
    header("Study", "Near pairs", "Time", "Peak memory")
    cases = [(f"{n:,} rows × 30, four explainers", table, [n]) for n in (10_000, 100_000)]
    if FASHION.is_dir():
        cases.append(("70,000 Fashion-MNIST images, IG", fashion, []))
    else:
        print("Fashion-MNIST is missing: install dataset-fashion-mnist or set FASHION_MNIST_DIR.")
    for name, function, arguments in cases:
        near, seconds, gigabytes = in_new_process(function, *arguments)
        row(name, f"{near:,}", duration(seconds), f"{gigabytes:.2f} GB")
