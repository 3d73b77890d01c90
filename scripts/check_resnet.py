"""Run the image tools on a pretrained ResNet-18, and print what they find.

It needs `pip install huggingface_hub safetensors`, and downloads 47 MB of weights once.
"""

import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from skimage import data, transform

import xaiwidgets as xw
from xaiwidgets.explainers import ImageLIME, IntegratedGradients, SmoothGrad

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from resnet import resnet18

PHOTOGRAPHS = ("chelsea", "astronaut", "coffee")
MEAN, SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def pretrained():
    model = resnet18()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return model


def photograph(name):
    """Return the central square of a sample photograph, as the network expects it."""
    pixels = getattr(data, name)()
    side = min(pixels.shape[:2])
    top, left = ((length - side) // 2 for length in pixels.shape[:2])
    square = transform.resize(pixels[top : top + side, left : left + side], (224, 224))
    return torch.tensor((square - MEAN) / SPREAD, dtype=torch.float32).permute(2, 0, 1)


@contextmanager
def measured(title):
    print(f"\n{title}", flush=True)
    yield
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(f"Peak memory so far: {peak:.2f} GB", flush=True)


def hide_and_compare(model, image, found):
    """Hide the chosen regions, then all but them, and do the same for as many others."""
    fill = image.flatten(1).median(dim=1).values[:, None, None]
    generator = np.random.default_rng(0)
    chosen = [region for region in found.regions if found.weights[region] > 0]
    others = np.setdiff1d(np.arange(len(found.weights)), chosen)
    groups = [chosen, *(generator.choice(others, len(chosen), replace=False) for _ in range(10))]
    masks = torch.tensor(np.array([np.isin(found.superpixels, group) for group in groups]))
    print(f"Probability {found.outputs[0]:.3f}, and {len(chosen)} regions that raise it")
    for how, hidden in {"hidden": masks, "shown alone": ~masks}.items():
        with torch.no_grad():
            left = model(torch.where(hidden[:, None], fill, image)).softmax(dim=1)[:, found.target]
        print(f"With them {how}: {left[0]:.3f}; with as many others: {left[1:].mean():.3f}")


def main():
    model, X = pretrained(), torch.stack([photograph(name) for name in PHOTOGRAPHS])
    with measured("Predictions"), torch.no_grad():
        for name, shares in zip(PHOTOGRAPHS, model(X).softmax(dim=1), strict=True):
            top = shares.argsort(descending=True)[:3].tolist()
            print(name, ", ".join(f"class {column}: {shares[column]:.3f}" for column in top))

    with measured("evaluate"):
        explainers = [
            IntegratedGradients(steps=32),
            SmoothGrad(samples=8),
            ImageLIME(segments=20, k=5, samples=40),
        ]
        study = xw.evaluate(model, X, explainers, output="probability", cache=False, progress=False)
        print(study.summary()[["mean_ratio", "max_ratio", "pairs"]])

    with measured("layers"):
        print(study.layers()[["stable_rank", "lipschitz_lower", "lipschitz_upper"]].tail(3))

    with measured("explore_image"):
        found = xw.explore_image(model, X[0], output="probability", samples=500).explanation
        print(found, f"{len(found.weights)} superpixels", sep="\n")
        hide_and_compare(model, X[0], found)


if __name__ == "__main__":
    main()
