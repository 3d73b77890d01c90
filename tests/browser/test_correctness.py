import re

import pytest
from browser.actions import (
    RADIUS,
    drag_slider,
    focus_menu,
    inspected_rows,
    open_tab,
    show_all_scores,
    slider_value,
    table_text,
)
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import cases

import xaiwidgets as xw

JUDGED = "xw.explore(cases.judged_study())"


def pointed_row(panel):
    card = panel.locator(".xw-card b")
    expect(card).to_have_text(re.compile(r"Row \d+, x[01]"))
    return card.text_content().partition(",")[0]


def test_the_three_answers_are_pythons_and_a_line_takes_the_focus(lab):
    widget = lab.show(JUDGED)
    focus = focus_menu(widget)
    expect(focus).to_have_value("exact")
    drag_slider(widget, RADIUS, 0.3)
    r = slider_value(widget, RADIUS)
    known = lab.value(
        f"explorer.study.correctness().join(explorer.study.summary({r}))"
        ".join(explorer.study.steadiness()['change']).to_dict('index')"
    )
    lines = table_text(widget, "Three answers", sections="tbody")
    assert [line[0] for line in lines] == list(known)
    for name, right, reasons, _, steady, astute in lines:
        one = known[name]
        assert (f"{one['error']:.1%}" if one["question"] else "plausible") in right
        assert reasons == (f"{int(100 * one['reasons'] + 1e-9)}%" if one["question"] else "–")
        assert steady.endswith(f"{one['change']:.{int(0 < one['change'] < 0.0095)}%}")
        share = lab.value(f"explorer.study.astuteness({name!r}, explorer.lam, {r})")
        assert astute == f"{int(100 * share + 1e-9)}%"
    assert f"{known['noisy']['noise']:.1%}" in lines[2][3]
    show_all_scores(widget)
    scores = widget.locator("tr[data-name=noisy] td[data-bommer]")
    shown = [float(cell.get_attribute("data-bommer").strip("()")) for cell in scores.all()]
    wanted = [known["noisy"]["bommer_lle"], known["noisy"]["bommer_as"]]
    assert shown == pytest.approx(wanted, abs=5.01e-4)
    widget.get_by_role("cell", name="plausible").click()
    expect(focus).to_have_value("<b>silent</b>")
    expect(open_tab(widget, "Is it right?")).to_contain_text("since it was not judged")


def test_a_click_on_a_claim_opens_its_row(lab):
    widget = lab.show(JUDGED)
    panel = open_tab(widget, "Is it right?")
    box = panel.get_by_role("application").bounding_box()
    # An exact explainer's largest claim is at the top of the diagonal, inside the padding.
    place = box["x"] + box["width"] * 1.06 / 1.12, box["y"] + box["height"] * 0.06 / 1.12
    lab.page.mouse.move(*place)
    row = pointed_row(panel)
    lab.page.mouse.click(*place)
    number = int(row.removeprefix("Row "))
    slopes = cases.slopes(None, cases.rows())
    assert slopes[number].max() > 0.97 * slopes.max()
    lab.wait_for(f"explorer.selection == [{number}]")
    expect(inspected_rows(widget).first).to_have_text(row)
    expect(inspected_rows(widget).first).to_be_in_viewport()


def test_a_loaded_studys_page_opens_a_row_from_the_keyboard(tmp_path):
    cases.judged_study().save(tmp_path / "study.xw")
    explorer = xw.explore(xw.load(tmp_path / "study.xw"))
    explorer.save_html(tmp_path / "page.html")
    explorer.close()
    with open_page(tmp_path / "page.html", width=600, height=600) as page:
        widget = page.locator(".xw")
        panel = open_tab(widget, "Is it right?")
        assert serious_violations(widget) == []
        chart = panel.get_by_role("application")
        chart.press("ArrowRight")
        chart.press("ArrowRight")
        row = pointed_row(panel)
        chart.press("Enter")
        expect(inspected_rows(widget).first).to_have_text(row)
        expect(inspected_rows(widget).first).to_be_in_viewport()
        expect(widget.locator(".xw-inspector")).to_be_focused()
