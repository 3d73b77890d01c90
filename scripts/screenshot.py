"""Retake the README's picture of the explorer, in real JupyterLab."""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PICTURE = ROOT / "docs" / "images" / "explorer.png"


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from tests.browser.lab import open_lab

    with open_lab(width=1280, height=2200, pixel_ratio=1.5) as lab:
        lab.execute("import xaiwidgets as xw\nmodel, X, y = xw.examples.load('xor')")
        widget = lab.show("xw.explore(model, X, y=y)")
        widget.get_by_role("application").wait_for()
        # The README shows the first screen: everything down to the scores.
        whole, scores = widget.bounding_box(), widget.locator(".xw-scores").bounding_box()
        height = scores["y"] + scores["height"] + 14 - whole["y"]
        lab.page.screenshot(path=PICTURE, clip={**whole, "height": height})
    print(f"Wrote {PICTURE.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
