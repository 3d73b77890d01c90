"""How large the explorer's first payload is, and how fast a slider redraws it.

Run with ``python -m benchmarks.widget``. It drives real JupyterLab in headless Chromium.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Sequence

from tests.browser.lab import Lab, open_lab

STUDY = """
import json, numpy as np, xaiwidgets as xw
random = np.random.default_rng(0)
X = random.normal(size=({rows}, {features}))
mixed = [X @ random.normal(size=({features}, {features})) / np.sqrt({features}) for _ in range(4)]
shapes = dict(smooth=np.tanh, wavy=np.sin, kinked=np.abs, stepped=np.sign)
attributions = {{name: shape(inner) for (name, shape), inner in zip(shapes.items(), mixed)}}
near = xw.neighbours.Nearest() if {nearest} else None
study = xw.Study(X, attributions, y=X[:, 0] > 0, outputs=np.tanh(X[:, :2]), neighbours=near)
"""

STATE_BYTES = """sum(
    len(json.dumps(value['tree'])) + sum(map(len, value['buffers']))
    if name.startswith('_part:') else len(json.dumps(value))
    for name, value in explorer.get_state().items()
)"""

# One step of the slider in each frame, there and back. The clock starts before the input event
# and stops in the first task after that frame, so it covers script, style, layout and paint.
# After a pause, a step also redraws all the text, which a drag does only every 80 ms.
SWEEP = """async (slider, pause) => {
    const up = [...Array(Number(slider.max) + 1).keys()];
    const [redraws, starts] = [[], []];
    for (const stop of [...up, ...up.reverse().slice(1)]) {
        if (stop === slider.valueAsNumber) continue;
        if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
        const before = slider.getAttribute('aria-valuetext');
        await new Promise((resolve) => requestAnimationFrame(() => {
            const start = performance.now();
            starts.push(start);
            slider.value = stop;
            slider.dispatchEvent(new Event('input', { bubbles: true }));
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = () => resolve(redraws.push(performance.now() - start));
            port2.postMessage(null);
        }));
        if (slider.getAttribute('aria-valuetext') === before) throw new Error('No redraw');
    }
    return { redraws, frames: starts.slice(1).map((start, k) => start - starts[k]) };
}"""
ROUNDS = 3


def sweep(lab: Lab, slider: str, case: str, pause_ms: int = 0) -> None:
    lab.page.wait_for_timeout(1000)  # lets the last sweep reach Python, and the page settle
    lab.execute("explorer.r, explorer.lam = starting_values")
    lab.page.locator(".xw-bands path").first.wait_for(state="attached", timeout=120_000)
    lab.wait_for("not explorer._stills._drawing._jobs")  # the notebook's still picture
    track = lab.page.get_by_role("slider", name=slider)
    rounds = [track.evaluate(SWEEP, pause_ms) for _ in range(ROUNDS)]
    redraws, gaps = ([ms for one in rounds for ms in one[key]] for key in ("redraws", "frames"))
    print(
        f"{slider + ', ' + case:<54}"
        f"{statistics.median(redraws):>8.1f}"
        f"{statistics.quantiles(redraws, n=10)[-1]:>8.1f}"
        f"{statistics.fmean(gaps) - pause_ms:>12.1f}"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--features", type=int, default=30)
    parser.add_argument("--nearest", action="store_true", help="in place of all pairs")
    options = parser.parse_args(arguments)
    with open_lab() as lab:
        lab.execute(STUDY.format(**vars(options)))
        widget = lab.show("xw.explore(study)")
        lab.execute("starting_values = explorer.r, explorer.lam")
        print(f"{options.rows:,} rows, {options.features} features, four explainers and the model")
        print(f"First payload, with the bundle: {lab.value(STATE_BYTES) / 1e6:.2f} MB")
        print(f"{'Redraw, ms':<54}{'median':>8}{'90%':>8}{'mean gap':>12}")
        sweep(lab, "Radius r", "plain colours")
        sweep(lab, "Radius r", "single steps", pause_ms=120)
        sweep(lab, "Lipschitz constant λ", "plain colours")
        widget.get_by_role("combobox", name="Colour").select_option("LLE")
        sweep(lab, "Radius r", "colour by LLE")
        lab.execute(f"explorer.selection = range({options.rows // 4})")
        sweep(lab, "Radius r", "by LLE, a quarter selected, rows tab open")


if __name__ == "__main__":
    main()
