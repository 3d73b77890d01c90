"""What a user does to the explorer, and what they read off it."""

import numpy as np
import pytest
from playwright.sync_api import expect
from widgets import cases

RADIUS, LAM = "Radius r", "Lipschitz constant λ"


def slider(widget, name):
    return widget.get_by_role("slider", name=name)


def slider_value(widget, name):
    return float(slider(widget, name).get_attribute("aria-valuetext"))


def point_in(locator, across, down=0.5):
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def drag(page, points, *, release=True):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=3)
    if release:
        page.mouse.up()
    let_text_catch_up(page)


def let_text_catch_up(page):
    """Text lags a drag by one timer of 80 ms, and the page runs its timers in order."""
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 100))")


def drag_slider(widget, name, to, *, release=True):
    track = slider(widget, name)
    drag(widget.page, [point_in(track, 0.5), point_in(track, to)], release=release)


def type_value(widget, symbol, text):
    box = widget.get_by_role("textbox", name=f"Value of {symbol}")
    box.fill(text)
    box.press("Enter")
    let_text_catch_up(box.page)


def open_tab(widget, title="Which rows break it?", *, more=False):
    tab, body = widget.get_by_role("tab", name=title, exact=True), widget.get_by_role("tabpanel")
    if tab.get_attribute("aria-selected") != "true":
        tab.click()
    if more:
        body.get_by_role("button", name="More").click()
    return body


def focus_menu(widget):
    return widget.get_by_role("combobox", name="Explainer in focus")


def choose(widget, title, item=None, **which):
    """Pick from a menu of the header's settings, and shut them again."""
    widget.locator("summary", has_text="Settings").click()
    widget.get_by_role("combobox", name=title, exact=True).select_option(item, **which)
    widget.page.keyboard.press("Escape")


def show_all_scores(widget):
    button = widget.get_by_role("button", name="All columns")
    if button.get_attribute("aria-pressed") == "false":
        button.dispatch_event("click")  # a real click would end a drag


def table_text(widget, name, sections="*"):
    table = widget.get_by_role("table", name=name, exact=True)
    table.wait_for()
    let_text_catch_up(table.page)
    return table.locator(f":is({sections}) > tr").evaluate_all(
        "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    )


def shown_scores(widget):
    """Return the table of scores by explainer and heading, once nothing in it is pending."""
    show_all_scores(widget)
    expect(widget.get_by_role("table", name="Scores")).not_to_contain_text("…")
    (_, *headings), *rows = table_text(widget, "Scores", sections="thead, tbody")
    return {
        name: {
            heading: np.nan if text == "–" else float(text.replace(",", ""))
            for heading, text in zip(headings, cells, strict=True)
        }
        for name, *cells in rows
    }


def check_scores(widget, X, r, lam):
    """Hold every number in the table of scores, and the counts by the sliders, to brute force."""
    shown = shown_scores(widget)
    for title, name in {"smooth": "smooth", "rough": "rough", "Model output": "model"}.items():
        assert shown[title] == pytest.approx(cases.Truth(X, name, r).scores(lam), abs=5.01e-4)
    truth = cases.Truth(X, "smooth", r)
    readouts = widget.locator(".xw-readout").all_text_contents()
    assert readouts[0].startswith(f"{len(truth.ratios):,} near pair")
    assert f"{len(truth.ratios) - truth.within(lam):,} " in readouts[1]


def stage(widget):
    return widget.get_by_role("application").first


def position_on_stage(widget, X):
    """Return where each row of two features is on the page: the plot pads its range by 8%."""
    shares = (0.08 + (X - X.min(axis=0)) / np.ptp(X, axis=0)) / 1.16
    (left, bottom), (right, top) = point_in(stage(widget), 0, 1), point_in(stage(widget), 1, 0)
    return [left, bottom] + shares * [right - left, top - bottom]


def inspected_rows(widget):
    return widget.locator(".xw-inspector .xw-row-card > b")


def drawn(widget):
    """Return the pixels of every layer of the scatter plot."""
    return widget.locator(".xw-layer").evaluate_all("(all) => all.map((one) => one.toDataURL())")
