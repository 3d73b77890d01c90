import numpy as np
import pytest
from browser.actions import (
    drag,
    drawn,
    inspected_rows,
    open_tab,
    point_in,
    position_on_stage,
    stage,
    table_text,
)
from playwright.sync_api import expect
from widgets import cases

X = cases.rows()
SMALL = "xw.explore(cases.study(cases.rows()))"


def test_a_lasso_selects_the_rows_inside_it(lab):
    widget = lab.show(SMALL)
    corners = [(0.5, 0.01), (0.99, 0.01), (0.99, 0.99), (0.5, 0.99)]
    drag(lab.page, [point_in(stage(widget), *corner) for corner in corners])
    inside = np.flatnonzero(X[:, 0] > (X[:, 0].min() + X[:, 0].max()) / 2).tolist()
    lab.wait_for(f"explorer.selection == {inside}")
    expect(widget).to_contain_text(f"{len(inside)} rows selected")
    worst = next(pair for pair in cases.Truth(X, "smooth").worst(200) if set(pair) & set(inside))
    expect(inspected_rows(widget)).to_have_count(2)
    assert set(inspected_rows(widget).all_text_contents()) == {f"Row {row}" for row in worst}
    widget.get_by_role("button", name="Clear").click()
    lab.wait_for("explorer.selection == []")


def test_hover_shows_neighbours_and_a_click_inspects_the_worst(lab):
    widget = lab.show(SMALL)
    truth, row = cases.Truth(X, "smooth"), int(X[:, 0].argmax())
    lab.page.mouse.move(*position_on_stage(widget, X)[row])
    expect(widget.locator(".xw-card")).to_contain_text(f"Row {row}")
    expect(widget.locator(".xw-card")).to_contain_text(f"{truth.near[row].sum()} neighbours")
    lab.page.mouse.click(*position_on_stage(widget, X)[row])
    lab.wait_for(f"explorer.selection == [{row}]")
    expect(inspected_rows(widget)).to_have_text([f"Row {row}", f"Row {truth.by_row[row].argmax()}"])
    expect(widget.locator(".xw-inspector")).to_contain_text(f"ratio {truth.lle[row]:.4g}")


def test_a_brush_selects_the_most_sensitive_rows(lab):
    widget = lab.show(SMALL)
    ridge = open_tab(widget, more=True).get_by_role("button", name="LLE of rough")
    ridge.scroll_into_view_if_needed()
    mean = point_in(ridge.locator(".xw-mean"), 0.5)
    drag(lab.page, [mean, (point_in(ridge, 1)[0] + 5, mean[1])])
    lab.wait_for("explorer.selection")
    lle, chosen = cases.Truth(X, "rough").lle, lab.value("explorer.selection")
    assert lle[chosen].min() > np.delete(lle, chosen).max()
    assert lle[chosen].min() == pytest.approx(lle.mean(), rel=0.15)
    expect(widget.locator(".xw-pairs")).to_contain_text("rough")

    ridge.press("Enter")
    lab.wait_for("8 <= len(explorer.selection) <= 10")
    assert set(np.argsort(lle)[-8:]) <= set(lab.value("explorer.selection"))


def test_a_worst_pair_and_a_selection_from_python_reach_the_inspector(lab):
    widget = lab.show(SMALL)
    i, j = cases.Truth(X, "smooth").worst(3)[2]
    open_tab(widget).get_by_role("button", name=f"{i} and {j}", exact=True).click()
    lab.wait_for(f"explorer.selection == [{i}, {j}]")

    before = drawn(widget)
    lab.execute("explorer.selection = np.array([3, 40])")
    expect(inspected_rows(widget)).to_have_text(["Row 3", "Row 40"])
    expect(widget).to_contain_text(f"distance {np.linalg.norm(X[3] - X[40]):.4g}")
    assert drawn(widget) != before
    for name, *cells in table_text(widget, "Inspector")[2:]:
        first, second = X[[3, 40], int(name[1])]
        wanted = [first, np.tanh(first), second, np.tanh(second), np.tanh(second) - np.tanh(first)]
        shown = [float(cell.replace("−", "-")) for cell in cells]
        assert shown == pytest.approx(wanted, rel=5e-3)


def test_the_scatter_plot_works_by_keyboard(lab):
    widget = lab.show(SMALL)
    visited = []
    for _ in range(3):
        stage(widget).press("ArrowRight")
        stage(widget).press(" ")
        visited.append(int(widget.locator(".xw-card > b").text_content().split()[1]))
    lab.wait_for(f"explorer.selection == {visited}")
    assert np.all(np.diff(X[visited, 0]) > 0)
    stage(widget).press("Escape")
    lab.wait_for("explorer.selection == []")
    expect(stage(widget)).to_be_focused()


def test_zoom_and_pan_move_two_explainers_together(lab):
    widget = lab.show(SMALL)
    widget.get_by_role("combobox", name="Beside").select_option("rough")
    frames = widget.locator(".xw-field > svg")
    expect(frames).to_have_count(2)
    lab.page.wait_for_timeout(200)  # both plots take their widths on the next frames
    seen = [frames.first.inner_html()]
    widget.get_by_role("button", name="Zoom in").click()
    seen.append(frames.first.inner_html())
    widget.get_by_role("button", name="Pan", exact=True).click()
    drag(lab.page, [point_in(stage(widget), 0.5), point_in(stage(widget), 0.7)])
    seen.append(frames.first.inner_html())
    assert len(set(seen)) == 3
    assert frames.last.inner_html() == seen[-1]
    widget.get_by_role("button", name="Fit").click()
    assert frames.first.inner_html() == seen[0]
    assert lab.value("explorer.selection") == []


def test_a_large_wide_table_fetches_detail_and_can_be_searched(lab):
    wide = cases.rows(1600, 100)
    widget = lab.show("xw.explore(cases.study(cases.rows(1600, 100)))")
    open_tab(widget)
    truth = cases.Truth(wide, "smooth")
    i, j = truth.worst(1)[0]
    expect(inspected_rows(widget)).to_have_text([f"Row {i}", f"Row {j}"])
    names = widget.locator(".xw-inspector tbody th")
    change = np.abs(np.tanh(wide[i]) - np.tanh(wide[j]))
    reasons = np.argsort(-np.abs(wide[[i, j]]))[:, :3]
    shown = sorted(
        {*np.argsort(-change)[:10], *reasons.ravel()}, key=lambda feature: -change[feature]
    )
    expect(names).to_have_text([f"x{feature}" for feature in shown])
    widget.get_by_role("searchbox", name="Find a feature").fill("X42")
    expect(names).to_have_text(["x42"])

    widget.get_by_role("button", name="Arrows").click()
    for side, feature in [("Across", "x5"), ("Up", "x6")]:
        widget.get_by_role("combobox", name=side, exact=True).select_option(feature)
        expect(widget.locator(".xw-field")).to_contain_text(feature)
    row = wide[:, 5].argmax()
    lab.page.mouse.move(*position_on_stage(widget, wide[:, 5:7])[row])
    expect(widget.locator(".xw-card")).to_contain_text(f"{truth.near[row].sum():,} neighbours")
    expect(widget).to_contain_text("of 1,600 rows")


@pytest.mark.parametrize(("count", "side"), [(40, 12), (90, 100)], ids=["ahead", "on request"])
def test_images_show_as_pictures_with_heat_maps(lab, count, side):
    widget = lab.show(f"xw.explore(cases.study(cases.images({count}, {side})))")
    lab.execute("explorer.selection = [4, 9]")
    expect(widget.get_by_role("img", name="Row 9, by rough")).to_be_visible()
    picture = widget.get_by_role("img", name="Row 4", exact=True)
    pixels = picture.evaluate(
        "(c) => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
    )
    np.testing.assert_allclose(pixels[::4], 255 * cases.images(count, side)[4].ravel(), atol=1)
    before = drawn(widget)
    widget.get_by_role("combobox", name="Show").select_option("Arrows")
    assert drawn(widget) != before


def test_a_listed_copy_that_is_not_its_rows_worst_is_the_one_inspected(lab):
    widget = lab.show(
        "xw.explore(cases.model, cases.rows(4), dict(smooth=cases.smooth), "
        "neighbours=xw.neighbours.Perturbed(lambda X: X / 2, lambda X: 2 * X), "
        "panels=['worst_pairs', 'inspector'])"
    )
    row = cases.rows(4)[1]
    for change, factor in [("change 2", 2), ("change 1", 0.5)]:
        widget.get_by_role("button", name=f"1 after {change}").click()
        distance = np.linalg.norm((factor - 1) * row)
        ratio = np.linalg.norm(np.tanh(factor * row) - np.tanh(row)) / distance
        expect(inspected_rows(widget)).to_have_text(["Row 1", f"After {change}"])
        expect(widget.locator(".xw-inspector")).to_contain_text(f"ratio {ratio:.4g}")
        expect(widget.locator(".xw-pairs [data-active=true]")).to_contain_text(change)
