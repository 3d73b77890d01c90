"""The beeswarm on a saved page, where nothing can wait for Python."""

import numpy as np
import pytest
from browser.actions import LAM, RADIUS, drag, drawn, point_in, slider, stage
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import cases

import xaiwidgets as xw

X = cases.rows(60, 6)
VALUES = np.tanh(X) * [1, 5, 0.1, 20, 0.5, 2]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    found = tmp_path_factory.mktemp("page") / "beeswarm.html"
    explorer = xw.explore(xw.Study(X, {"one": VALUES}), lam=1)
    explorer.save_html(found)
    explorer.close()
    return found


def test_the_lasso_and_the_pointer_find_rows_by_their_dots(path):
    with open_page(path) as page:
        widget = page.locator(".xw")
        expect(widget.locator(".xw-lanes li")).to_have_text(["x3", "x1", "x5", "x0", "x4", "x2"])
        page.wait_for_timeout(200)  # the plot takes its height on the next frames
        low, high = VALUES.min(), VALUES.max()
        across = (0.03 + (VALUES[:, 3] - low) / (high - low)) / 1.06
        edge = np.sort(across)[39:41].mean()
        corners = [(edge, 0.005), (0.995, 0.005), (0.995, 1 / 6), (edge, 1 / 6)]
        drag(page, [point_in(stage(widget), *corner) for corner in corners])
        expect(widget).to_contain_text("20 rows selected")
        stage(widget).press("ArrowRight")
        name = widget.locator(".xw-card > b").text_content()
        stage(widget).press("ArrowDown")
        stage(widget).press("Enter")
        expect(widget.locator(".xw-inspector .xw-row-card > b").first).to_have_text(name)
        assert serious_violations(widget.locator(".xw-vectors")) == []


def test_sliders_repaint_the_pairs_but_never_the_dots_and_arrows_are_a_click_away(path):
    with open_page(path) as page:
        widget = page.locator(".xw")
        page.wait_for_timeout(200)
        for name, key in [(RADIUS, "Home"), (RADIUS, "End"), (LAM, "End")]:
            before = drawn(widget)
            slider(widget, name).press(key)
            after = drawn(widget)
            assert (after[0] != before[0], after[1] != before[1]) == (True, False)
        widget.get_by_role("button", name="Arrows").click()
        expect(widget.locator(".xw-field")).to_contain_text("PC 1")
        expect(widget.get_by_role("button", name="Arrows")).to_be_focused()
