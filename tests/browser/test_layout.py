"""Sliders and charts share one screen of a laptop, and narrow windows cut nothing off."""

import numpy as np
import pandas as pd
import pytest
from browser.actions import LAM, RADIUS, open_tab, slider, type_value
from browser.pages import open_page
from playwright.sync_api import expect
from widgets import cases, comparison_cases, image_cases

import xaiwidgets as xw

# What JupyterLab leaves of 1280 × 720.
SCREEN_PX = 690 - 91
CHARTS = ".xw-chart, .xw-dots-frame, .xw-vectors .xw-field, .xw-columns .xw-field"
LAYOUTS = {
    "explorer": "explorer",
    "beeswarm": "xw.explore(cases.study(cases.rows(40, 13)))",
    "curves and pairs": "xw.explore(explorer.study, panels=['curves', 'pairs'])",
    "boxes": "VBox([panel('sliders'), HBox([panel('curves'), panel('vectors')])])",
    "pairs alone": "VBox([panel('sliders'), panel('pairs')])",
    "comparison": "xw.compare(comparison_cases.studies(4))",
}

# Text that is cut short, lies beyond the window or runs into the next label on its axis.
CUT_OFF = """(root) => {
    const found = [];
    for (const one of root.querySelectorAll('*')) {
        if (!one.checkVisibility({ visibilityProperty: true }) || one.closest('option')) continue;
        const words = [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
        if (!(words || one.matches('select, input'))) continue;
        const { left, right } = one.getBoundingClientRect();
        const outside = !one.closest('.xw-scroll') && (left < -0.5 || right > innerWidth + 0.5);
        const clips = words && getComputedStyle(one).overflowX === 'hidden';
        const next = one.matches('.xw-axis [y="16"]') && one.parentNode.nextSibling.lastChild;
        const beside = next && next.getBoundingClientRect();
        const touches = beside && beside.left < right && beside.right > left;
        if (outside || touches || (clips && one.scrollWidth > one.clientWidth + 1))
            found.push(one.outerHTML.slice(0, 120));
    }
    return found;
}"""


@pytest.fixture
def window(lab):
    size = lab.page.viewport_size
    yield lambda width, height: lab.page.set_viewport_size({"width": width, "height": height})
    lab.page.set_viewport_size(size)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sliders_and_charts_share_a_screen(lab, window, layout):
    window(1280, 720)
    lab.show("xw.explore(cases.study(cases.rows()))")
    lab.command("notebook:clear-cell-output")
    lab.execute("from ipywidgets import HBox, VBox; from widgets import comparison_cases")
    lab.run_cell(f"panel = explorer.panel\n{LAYOUTS[layout]}")
    page = lab.page
    for presenting in (False, True):
        if presenting:
            page.get_by_role("button", name="Present").first.click()
        page.locator(f"{CHARTS} >> .xw-axis").first.wait_for(state="attached")
        page.wait_for_function(
            """([charts, most]) => {
                const { top } = document.querySelector('.xw').getBoundingClientRect();
                return [...document.querySelectorAll(charts)].every(
                    (one) => one.getBoundingClientRect().bottom - top <= most);
            }""",
            arg=[CHARTS, SCREEN_PX],
            timeout=5000,
        )
        for widget in page.locator(".xw").all():
            assert widget.evaluate(CUT_OFF) == []
    if layout == "comparison":
        page.get_by_role("table", name="Scores").evaluate("(table) => table.scrollIntoView()")
        for name in (RADIUS, LAM):
            expect(slider(page, name)).to_be_in_viewport(ratio=1)


def test_every_menu_of_the_settings_is_in_a_narrow_window(lab, window):
    widget = lab.show("xw.explore(cases.model, cases.rows(20), ['occlusion'], panels=['scores'])")
    widget.locator("summary", has_text="Settings").click()
    for width in (700, 390):
        window(width, 900)
        expect(widget.locator(".xw-settings select")).to_have_count(6)
        lab.page.wait_for_timeout(200)
        assert widget.locator(".xw-settings").evaluate(CUT_OFF) == []


def test_typed_samples_may_have_commas_and_too_many_get_a_plain_answer(lab):
    lab.execute("from widgets import image_cases")
    widget = lab.show("image_cases.widget()")
    type_value(widget, "samples", "1,000")
    lab.wait_for("explorer.samples == 1000")
    type_value(widget, "samples", "200000")
    expect(widget.get_by_role("alert")).to_have_text("Enter a number from 3 to 100,000")


def table_explorer():
    X = pd.DataFrame(
        1e4 * cases.rows(60, 6), columns=[f"worst concave points {k}" for k in "abcdef"]
    )
    X["Home"] = ["owner", "parents", "private", "rent", "other", "ignore"] * 10
    values = 1e4 * cases.rows(60, 7)
    return xw.explore(xw.Study(X, {"Integrated Gradients": values, "other": np.abs(values)}))


def comparison():
    names = ["relu, 2 layers", "tanh, 2 layers", "relu, 8 layers"]
    return xw.compare(dict(zip(names, comparison_cases.studies(3).values(), strict=True)))


@pytest.mark.parametrize("make", [table_explorer, comparison, image_cases.widget])
def test_a_narrow_page_cuts_nothing_off(tmp_path, make):
    widget = make()
    widget.save_html(tmp_path / "page.html")
    widget.close()
    with open_page(tmp_path / "page.html") as page:
        root = page.locator(".xw")
        if make is table_explorer:
            open_tab(root, "Where is it steady?")
        for width in (700, 390):
            page.set_viewport_size({"width": width, "height": 800})
            page.wait_for_timeout(300)  # plots take their widths on the next frames
            assert root.evaluate(CUT_OFF) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        if make is table_explorer:
            root.get_by_role("button", name="Arrows").click()
            for side in ("Across", "Up"):
                root.get_by_role("combobox", name=side, exact=True).select_option("Home")
            for level in ("owner", "parents", "private", "rent", "other", "ignore"):
                labels = root.locator(".xw-vectors .xw-axis").get_by_text(level, exact=True)
                expect(labels).to_have_count(2)
