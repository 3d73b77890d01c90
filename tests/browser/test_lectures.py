import io

import numpy as np
import pandas as pd
import pytest
from browser.actions import (
    LAM,
    RADIUS,
    check_scores,
    drag,
    drag_slider,
    open_tab,
    point_in,
    position_on_stage,
    slider,
    slider_value,
)
from playwright.sync_api import expect
from widgets import cases

X = cases.rows()
SMALL = "xw.explore(cases.study(cases.rows()))"


def test_presenting_enlarges_everything_and_the_pointer_still_hits(lab):
    widget = lab.show(SMALL)
    before = widget.get_by_role("heading", name="Scores").bounding_box()["height"]
    widget.get_by_role("button", name="Present").click()
    lab.wait_for("explorer.presenting")
    assert widget.get_by_role("heading", name="Scores").bounding_box()["height"] > 1.25 * before
    row = int(X[:, 0].argmax())
    widget.get_by_role("application").scroll_into_view_if_needed()
    lab.page.wait_for_timeout(200)  # the plot takes its new width on the next frames
    lab.page.mouse.click(*position_on_stage(widget, X)[row])
    lab.wait_for(f"explorer.selection == [{row}]")
    assert widget.evaluate("(root) => root.scrollWidth - root.clientWidth") == 0


def test_play_sweeps_until_it_is_stopped_or_the_slider_is_moved(lab):
    widget = lab.show(SMALL)
    start = slider_value(widget, LAM)
    widget.get_by_role("button", name="Sweep λ").click()
    lab.wait_for(f"explorer.lam > {start}")
    widget.get_by_role("button", name="Stop sweeping λ").click()
    check_scores(widget, X, None, slider_value(widget, LAM))
    widget.get_by_role("button", name="Sweep r").click()
    expect(widget.get_by_role("button", name="Stop sweeping r")).to_be_visible()
    slider(widget, RADIUS).press("Home")
    expect(widget.get_by_role("button", name="Sweep r", exact=True)).to_be_visible()


def test_single_panels_stay_linked_across_cells_and_a_reload(lab):
    lab.show(SMALL)
    lab.command("notebook:clear-cell-output")
    lab.run_cell("explorer.panel('sliders')")
    lab.run_cell("ipywidgets.HBox([explorer.panel('curves'), explorer.panel('scores')])")
    page = lab.page
    for to in (0.2, 0.7):
        expect(page.locator(".xw")).to_have_count(3)
        assert all(one.bounding_box()["width"] > 500 for one in page.locator(".xw").all())
        drag_slider(page.locator("body"), RADIUS, to)
        check_scores(page, X, slider_value(page, RADIUS), slider_value(page, LAM))
        lab.wait_for(f"explorer.r == {slider_value(page, RADIUS)}")
        if to == 0.2:
            lab.reload()
    lab.execute("explorer.close()")
    expect(page.locator(".xw")).to_have_count(0)


def test_the_dots_over_the_line_are_the_pairs_that_break_lambda(lab):
    widget = lab.show(SMALL)
    body = open_tab(widget, "Where is it steady?", more=True).locator(".xw-dots")
    plot = body.locator(".xw-dots-handle")
    red_pixels = """(canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width,
        canvas.height).data.filter((value, k) => k % 4 === 0 && value > 200).length"""
    for down in (0.55, 0.8):
        plot.scroll_into_view_if_needed()
        drag(lab.page, [point_in(plot, 0.7, 0.9), point_in(plot, 0.6, down)])
        truth = cases.Truth(X, "smooth")
        under, near = truth.within(slider_value(widget, LAM)), len(truth.ratios)
        assert 0 < under < near
        expect(body).to_contain_text(f"{under:,} ÷ {near:,} = {under / near:.3f}")
        # A dot takes four pixels, and some overlap.
        assert 0.7 < body.locator("canvas").evaluate(red_pixels) / (4 * (near - under)) <= 1
    line = point_in(body.locator(".xw-dots-line").last, 0.5)
    drag(lab.page, [line, (line[0] - 150, line[1])])
    assert slider_value(widget, RADIUS) < truth.r


def test_the_export_menu_saves_what_is_on_the_screen(lab):
    widget = lab.show(SMALL)
    drag_slider(widget, RADIUS, 0.3)
    widget.get_by_role("button", name="Normalised", exact=True).click()
    r = slider_value(widget, RADIUS)
    lab.wait_for(f"explorer.r == {r} and explorer.view['normalised']")

    def exported(label):
        widget.locator("summary", has_text="Export").press("Enter")
        with lab.page.expect_download() as started:
            widget.get_by_role("button", name=label).press("Enter")
        return started.value.path().read_bytes()

    scores = pd.read_csv(io.BytesIO(exported("Scores (CSV)")), index_col=0)
    truth = cases.Truth(X, "rough", r)
    assert scores.loc["rough", "max_ratio"] == pytest.approx(np.max(truth.ratios))
    assert exported("Figure (PDF)").startswith(b"%PDF")
    assert b"largest ratio" in exported("Figure (SVG)")
    assert b"\\begin{tabular}" in exported("Scores (LaTeX)")
    assert b"xaiwidgets" in exported("Methods paragraph")
    assert exported("Interactive page").startswith(b"<!doctype html>")
