import numpy as np
import pytest
from browser.actions import (
    LAM,
    RADIUS,
    check_scores,
    drag,
    drag_slider,
    drawn,
    open_tab,
    point_in,
    shown_scores,
    slider,
    slider_value,
    table_text,
    type_value,
)
from playwright.sync_api import expect
from scipy.spatial.distance import pdist
from widgets import cases

X = cases.rows()
SMALL = "xw.explore(cases.study(cases.rows()))"


def test_dragging_shows_exact_scores_before_release_and_reaches_python(lab):
    widget = lab.show(SMALL)
    median = np.median(pdist(X))
    check_scores(widget, X, median, lab.value("explorer.lam"))
    for name, to in [(RADIUS, 0.2), (LAM, 0.35), (RADIUS, 0.9)]:
        before = drawn(widget)
        drag_slider(widget, name, to, release=False)
        r, lam = slider_value(widget, RADIUS), slider_value(widget, LAM)
        check_scores(widget, X, r, lam)
        assert drawn(widget) != before
        lab.page.mouse.up()
        lab.wait_for(f"(explorer.r, explorer.lam) == ({r}, {lam})")
    widget.get_by_role("button", name="median").click()
    lab.wait_for("explorer.r == explorer.study.median_distance")


def test_every_panel_follows_while_the_kernel_is_busy(lab, tmp_path):
    widget = lab.show(SMALL)
    open_tab(widget)
    started, released = tmp_path / "started", tmp_path / "released"
    lab.run_cell(
        f"import os\nos.mkdir({str(started)!r})\nwhile not os.path.exists({str(released)!r}): pass",
        wait=False,
    )
    try:
        while not started.exists():
            lab.page.wait_for_timeout(20)
        drag_slider(widget, RADIUS, 0.25)
        drag_slider(widget, LAM, 0.4)
        r, lam = slider_value(widget, RADIUS), slider_value(widget, LAM)
        check_scores(widget, X, r, lam)
        pairs = [cells[0] for cells in table_text(widget, "Worst pairs")[1:]]
        worst = cases.Truth(X, "smooth", r).worst(8)
        assert pairs == [f"{rank}.{i} and {j}" for rank, (i, j) in enumerate(worst, 1)]
    finally:
        released.touch()
    lab.wait_for(f"(explorer.r, explorer.lam) == ({r}, {lam})")


def test_typed_values_and_values_from_python_become_exact_stops(lab):
    widget = lab.show(SMALL)
    type_value(widget, "r", "0.777")
    type_value(widget, "λ", "0.6543")
    check_scores(widget, X, 0.777, 0.6543)
    lab.wait_for("(explorer.r, explorer.lam) == (0.777, 0.6543)")

    lab.execute("explorer.r, explorer.lam = 1.2345, 0.8765")
    expect(slider(widget, LAM)).to_have_attribute("aria-valuetext", "0.8765")
    check_scores(widget, X, 1.2345, 0.8765)
    slider(widget, RADIUS).press("ArrowLeft")
    assert slider_value(widget, RADIUS) < 1.2345
    check_scores(widget, X, slider_value(widget, RADIUS), 0.8765)
    slider(widget, RADIUS).press("ArrowRight")
    assert slider_value(widget, RADIUS) == 1.2345

    type_value(widget, "r", "-1")
    expect(widget.get_by_role("alert")).to_contain_text("Enter a number")
    assert slider_value(widget, RADIUS) == 1.2345


def test_the_line_on_the_curves_drags_lambda(lab):
    widget = lab.show(SMALL)
    before, handle = slider_value(widget, LAM), widget.locator(".xw-lam-handle")
    drag(lab.page, [point_in(handle, 0.5), point_in(handle, 0.9)])
    lam = slider_value(widget, LAM)
    assert lam > before
    assert point_in(widget.locator(".xw-lam-line line"), 0.5)[0] == pytest.approx(
        point_in(handle, 0.9)[0], abs=6
    )
    check_scores(widget, X, None, lam)
    widget.get_by_role("button", name="Normalised", exact=True).click()
    area = cases.Truth(X, "rough").scores(lam)["Normalised astuteness"]
    expect(widget.get_by_role("list", name="Area under")).to_contain_text(f"rough{area:.3f}")
    expect(widget.locator(".xw-area")).to_be_visible()


def test_links_to_ordinary_widgets_in_python_and_in_the_browser(lab):
    widget = lab.show(SMALL)
    lab.run_cell(
        "radius, lam = ipywidgets.FloatText(), ipywidgets.FloatText()\n"
        "ipywidgets.link((explorer, 'r'), (radius, 'value'))\n"
        "ipywidgets.jslink((explorer, 'lam'), (lam, 'value'))\n"
        "ipywidgets.HBox([radius, lam])"
    )
    boxes = lab.page.locator(".widget-text input")
    for box, text in zip([boxes.nth(0), boxes.nth(1)], ["0.91", "0.73"], strict=True):
        box.fill(text)
        box.press("Enter")
    expect(slider(widget, RADIUS)).to_have_attribute("aria-valuetext", "0.91")
    expect(slider(widget, LAM)).to_have_attribute("aria-valuetext", "0.73")
    check_scores(widget, X, 0.91, 0.73)
    type_value(widget, "r", "2")
    type_value(widget, "λ", "3")
    expect(boxes.nth(0)).to_have_value("2")
    expect(boxes.nth(1)).to_have_value("3")


def test_an_empty_neighbourhood_is_explained(lab):
    widget = lab.show("xw.explore(cases.study(cases.rows()), r=1e-6)")
    expect(widget).to_contain_text(f"The closest two rows are {pdist(X).min():.4g} apart")
    assert np.isnan(list(shown_scores(widget)["smooth"].values())).all()
    expect(widget).not_to_contain_text("NaN")
    assert "NaN" not in widget.inner_html()
    drag_slider(widget, RADIUS, 0.7)
    check_scores(widget, X, slider_value(widget, RADIUS), slider_value(widget, LAM))
