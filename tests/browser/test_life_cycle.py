import numpy as np
import pytest
from browser.actions import (
    LAM,
    RADIUS,
    check_scores,
    drag_slider,
    drawn,
    inspected_rows,
    open_tab,
    shown_scores,
    slider,
    slider_value,
    stage,
)
from playwright.sync_api import expect
from widgets import cases

X = cases.rows()
SMALL = "xw.explore(cases.study(cases.rows()))"


def explaining(explainers):
    return f"xw.explore(cases.model, cases.rows(), {explainers}, cache=False)"


def test_iris_shows_the_numbers_of_its_study(lab):
    lab.execute("model, X, y = xw.examples.load('iris')")
    widget = lab.show("xw.explore(model, X, y=y)")
    expect(widget).to_contain_text("Explaining the probability of the predicted class")
    expect(widget.locator(".xw-title")).to_contain_text("mean baseline, as zero lies far outside")
    expect(widget).to_contain_text("virginica")
    drag_slider(widget, RADIUS, 0.3)
    lab.wait_for(f"explorer.r == {slider_value(widget, RADIUS)}")
    summary = lab.value("explorer.study.summary(explorer.r).to_dict('index')")
    shown = list(shown_scores(widget).values())
    for name, row in zip(["ig", "smoothgrad", "lime", "shap"], shown, strict=False):
        astuteness = lab.value(f"explorer.study.astuteness({name!r}, explorer.lam, explorer.r)")
        assert row["Astuteness at λ"] == pytest.approx(astuteness, abs=5.01e-4)
        assert row["Max ratio"] == pytest.approx(summary[name]["max_ratio"], abs=5.01e-4)
    assert len(shown) == 5


def test_it_fills_in_as_explainers_finish_and_reports_a_failure(lab):
    explainers = (
        "dict(smooth=cases.smooth, broken=cases.broken, gate=cases.Gate(), rough=cases.rough)"
    )
    widget = lab.show(explaining(explainers), state="running")
    expect(widget).to_contain_text("no <b>luck</b> today")
    scores = widget.get_by_role("table", name="Scores")
    expect(scores.get_by_role("row", name="rough")).to_contain_text("still to come")
    expect(widget.get_by_role("region", name="Verdict")).to_contain_text("The verdict comes when")
    lab.execute("explorer.r = 0.777")
    pairs = len(cases.Truth(X, "smooth", 0.777).ratios)
    expect(widget).to_contain_text(f"{pairs} near pairs")
    lab.execute("cases.Gate.opened.set()")
    expect(widget).to_have_attribute("data-state", "done")
    expect(widget.get_by_role("progressbar")).to_have_count(0)
    check_scores(widget, X, 0.777, slider_value(widget, LAM))


def test_cancel_keeps_what_has_finished(lab):
    explainers = "dict(smooth=cases.smooth, gate=cases.Gate(), rough=cases.rough)"
    widget = lab.show(explaining(explainers), state="running")
    expect(widget.locator("tr[data-name=smooth]")).to_be_visible()
    widget.get_by_role("button", name="Cancel").click()
    lab.wait_for("explorer._session.run.job.stopped.is_set()")
    lab.execute("cases.Gate.opened.set()")
    expect(widget).to_contain_text("Cancelled.")
    expect(widget).to_contain_text("'rough' did not finish")
    assert "smooth" in shown_scores(widget)


def test_two_views_move_together_and_close_together(lab):
    views = lab.show(SMALL)
    lab.run_cell("explorer")
    expect(views).to_have_count(2)
    drag_slider(views.first, RADIUS, 0.2)
    check_scores(views.last, X, slider_value(views.first, RADIUS), slider_value(views.first, LAM))
    lab.command("notebook:clear-cell-output")
    expect(views).to_have_count(1)
    lab.execute("explorer.lam = 0.3")
    expect(slider(views, LAM)).to_have_attribute("aria-valuetext", "0.3")
    lab.execute("explorer.close()")
    expect(views).to_have_count(0)


def test_it_survives_a_reload(lab):
    widget = lab.show(SMALL)
    lab.execute("explorer.r, explorer.lam, explorer.selection = 0.777, 0.6543, [3, 40]")
    expect(inspected_rows(widget)).to_have_text(["Row 3", "Row 40"])
    lab.reload()
    check_scores(widget, X, 0.777, 0.6543)
    expect(inspected_rows(widget)).to_have_text(["Row 3", "Row 40"])
    drag_slider(widget, RADIUS, 0.8)
    lab.wait_for(f"explorer.r == {slider_value(widget, RADIUS)}")


def test_it_follows_the_theme(lab):
    widget = lab.show(SMALL)
    expect(stage(widget)).to_be_visible()
    light = drawn(widget)
    try:
        lab.set_theme("dark")
        expect(widget).to_have_css("color", "rgb(232, 235, 240)")
        assert drawn(widget) != light
    finally:
        lab.set_theme("light")
    expect(widget).to_have_css("color", "rgb(28, 35, 48)")


def test_nothing_sticks_out_of_a_narrow_window(lab):
    size = lab.page.viewport_size
    try:
        lab.page.set_viewport_size({**size, "width": 600})
        widget = lab.show("xw.explore(cases.hostile_study())")
        expect(stage(widget)).to_be_visible()
        assert widget.evaluate("(root) => root.scrollWidth - root.clientWidth") == 0
    finally:
        lab.page.set_viewport_size(size)


def test_names_stay_text(lab):
    widget = lab.show("xw.explore(cases.hostile_study())")
    open_tab(widget)
    assert set(widget.locator(".xw-lanes li").all_text_contents()) == set(cases.HOSTILE)
    widget.get_by_role("button", name="Arrows").click()
    widget.get_by_role("combobox", name="Across").select_option(cases.HOSTILE[0])
    expect(widget.locator(".xw-field")).to_contain_text(cases.HOSTILE[0])
    assert set(widget.locator(".xw-inspector tbody th").all_text_contents()) == set(cases.HOSTILE)
    for text in ["<u>mine</u>", "<b>a</b>", "Row <i>"]:
        expect(widget).to_contain_text(text)
    expect(widget.locator("img, script, i, u, mjx-container")).to_have_count(0)


def test_a_restarted_kernel_is_announced_and_the_sliders_still_work(lab):
    widget = lab.show(SMALL)
    expect(widget).not_to_contain_text("Disconnected")
    lab.restart_kernel()
    expect(widget).to_contain_text("Disconnected.")
    expect(widget.get_by_text("Export")).to_have_count(0)
    drag_slider(widget, RADIUS, 0.3)
    check_scores(widget, X, slider_value(widget, RADIUS), slider_value(widget, LAM))


def test_a_notebook_reopened_without_its_kernel_shows_a_picture_and_the_scores(lab):
    widget = lab.show(SMALL)
    picture = lab.page.get_by_alt_text("A still picture of the widget")
    expect(picture).to_have_count(1)
    expect(picture).to_be_hidden()
    lab.restart_kernel()
    lab.reload()
    expect(widget).to_have_count(0)
    expect(picture).to_be_visible()
    locality = cases.Truth(X, "rough").locality
    expect(lab.page.get_by_role("row", name="rough")).to_contain_text(f"{locality:.4g}")


def test_fifty_widgets_leave_no_listeners_elements_or_memory_behind(lab):
    lab.show(SMALL)
    lab.execute("explorer.close(); small = cases.study(cases.rows(20))")
    tools = lab.page.context.new_cdp_session(lab.page)

    def after_showing(times):
        for _ in range(times):
            # Fifty pictures would take most of the test's time.
            lab.execute("explorer = xw.explore(small); explorer._figure = lambda panels: None")
            lab.show_again("explorer")
            expect(stage(lab.page)).to_be_visible()
            lab.execute("explorer.close()")
            expect(stage(lab.page)).to_have_count(0)
        # Timers hold some objects for a while, and others take several collections to go.
        counts = []
        while len(counts) < 2 or (counts[-1] != counts[-2] and len(counts) < 20):
            lab.page.wait_for_timeout(300)
            tools.send("HeapProfiler.collectGarbage")
            counts.append(tools.send("Memory.getDOMCounters"))
        heap = tools.send("Runtime.getHeapUsage")
        held = heap["usedSize"] + heap.get("backingStorageSize", 0)
        return counts[-1]["jsEventListeners"], counts[-1]["nodes"], held

    # A leak shows in every round of ten; what JupyterLab happens to hold shows in one.
    rounds = [after_showing(times) for times in (3, 10, 10, 10, 10, 10)]
    listeners, nodes, held = np.median(np.diff(rounds, axis=0), axis=0) / 10
    assert listeners < 1
    assert nodes < 10  # an explorer has over 600, and running a cell leaves 2
    assert held < 100_000


def test_only_the_chosen_panels_are_shown(lab):
    widget = lab.show("xw.explore(cases.study(cases.rows()), panels=['worst_pairs', 'scores'])")
    expect(widget.get_by_role("heading", level=4)).to_have_text(["Worst pairs", "Scores"])
