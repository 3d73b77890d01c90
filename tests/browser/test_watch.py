import numpy as np
import pytest
from browser.actions import LAM, RADIUS, drag_slider, drawn, slider, slider_value, table_text
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import watch_cases as cases

import xaiwidgets as xw

# The loop stops at each file, so the test sees the page while the cell is certain to be running.
LOOP = """
import os
from widgets import watch_cases
model = watch_cases.network()
watch = xw.watch(model, watch_cases.X, y=watch_cases.y)
display(watch)
for gate in {gates!r}:
    for _ in range(5):
        watch.step(**{{"<b>loss</b>": watch_cases.learn(model, 10)}})
    while not os.path.exists(gate): time.sleep(0.02)
"""


def scores(widget):
    return np.array([row[1:] for row in table_text(widget, "Scores")[1:]], dtype=float)


def test_it_moves_and_replays_while_the_cell_runs(lab, tmp_path):
    gates = [tmp_path / "first", tmp_path / "second"]
    lab.execute("ipywidgets.Widget.close_all()")
    lab.run_cell(LOOP.format(gates=list(map(str, gates))), wait=False)
    widget = lab.page.get_by_role("region", name="Training")
    try:
        expect(slider(widget, "Step")).to_have_attribute("aria-valuetext", "4", timeout=90_000)
        early, before = scores(widget), drawn(widget)
        gates[0].mkdir()
        expect(slider(widget, "Step")).to_have_attribute("aria-valuetext", "9")
        assert drawn(widget) != before
        expect(widget.get_by_role("img", name="<b>loss</b> by step")).to_be_visible()
        for _ in range(5):
            slider(widget, "Step").press("ArrowLeft")
        assert scores(widget).tolist() == early.tolist()
        drag_slider(widget, LAM, 0.6)
        drag_slider(widget, RADIUS, 0.3)
        r, lam, shown = slider_value(widget, RADIUS), slider_value(widget, LAM), scores(widget)
    finally:
        for gate in gates:
            gate.mkdir(exist_ok=True)
    lab.wait_for(f"(watch.r, watch.lam, watch.shown_step) == ({r}, {lam}, 4)")
    truth = lab.value("watch.history().loc[4].filter(regex='^(ig|saliency)_').tolist()")
    assert shown[:, 1:].ravel() == pytest.approx(truth, abs=5.01e-4)
    expect(lab.page.locator("[class^=xw-still-] img").last).to_be_attached()
    lab.reload()
    expect(slider(widget, "Step")).to_have_attribute("aria-valuetext", "4")


def test_a_saved_overlay_plays_without_python(tmp_path):
    both = xw.compare({"sound": cases.trained(), "lost": cases.trained(3, 1, diverge=True)})
    both.r, both.lam = 1.234, 0.0777
    both.save_html(tmp_path / "runs.html")
    with open_page(tmp_path / "runs.html") as page:
        widget = page.locator(".xw")
        expect(widget.get_by_role("note")).to_contain_text("lost: The model diverged at step 3")
        assert not serious_violations(widget)
        widget.get_by_role("button", name="Present").click()
        slider(widget, "Step").fill("1")
        truth = both.history().xs(1, level="step").filter(regex="^ig_")
        assert scores(widget)[:, 1:] == pytest.approx(truth.to_numpy(), abs=5.01e-4)
        widget.get_by_role("button", name="Sweep step").click()
        expect(slider(widget, "Step")).to_have_attribute("aria-valuetext", "3")
