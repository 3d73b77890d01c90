"""Remake the README's animation: one network overfits, and its twin has the roughness penalty."""

from __future__ import annotations

import io
import sys
import tempfile
from pathlib import Path

import torch
from PIL import Image
from sklearn.datasets import make_moons
from torch import nn

import xaiwidgets as xw

ROOT = Path(__file__).parents[1]
PICTURE = ROOT / "docs" / "images" / "watch.webp"
# Training moves fastest at first.
SHOWN = [0, 1, 2, 4, 6, 9, 13, 18, 24, 31, 40]


def trained(weight: float) -> xw.Watch:
    X, y = map(torch.tensor, make_moons(300, noise=0.35, random_state=0))
    X = X.float()
    torch.manual_seed(0)
    hidden = [one for width in (2, 64, 64) for one in (nn.Linear(width, 64), nn.ReLU())]
    model = nn.Sequential(*hidden, nn.Linear(64, 2))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    watch = xw.watch(model, X[150:], ["saliency"], y[150:], lam=10)
    for epoch in range(401):
        if epoch % 10 == 0:
            watch.step(**{"Held-out loss": nn.functional.cross_entropy(model(X[150:]), y[150:])})
        loss = nn.functional.cross_entropy(model(X[:150]), y[:150])
        optimiser.zero_grad()
        (loss + weight * xw.roughness(model, X[:150])).backward()
        optimiser.step()
    return watch


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from tests.browser.pages import open_page

    frames = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "runs.html"
        xw.compare({"Plain": trained(0), "With roughness": trained(1)}).save_html(path)
        with open_page(path, width=1100) as page:
            page.wait_for_timeout(500)  # plots take their widths on the next frames
            box = page.locator(".xw").bounding_box()
            last = page.locator(".xw-lines > div").first.bounding_box()
            box["height"] = last["y"] + last["height"] - box["y"]
            for step in SHOWN:
                page.get_by_role("slider", name="Step").fill(str(step))
                page.evaluate("document.activeElement.blur()")
                frames.append(Image.open(io.BytesIO(page.screenshot(clip=box))))
    pauses = [400] * (len(frames) - 1) + [2500]
    frames[0].save(PICTURE, save_all=True, append_images=frames[1:], duration=pauses, quality=35)
    print(f"Wrote docs/images/{PICTURE.name}, {PICTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
