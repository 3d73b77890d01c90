import re

import numpy as np
import pytest
from browser.actions import (
    LAM,
    RADIUS,
    choose,
    drag_slider,
    inspected_rows,
    open_tab,
    show_all_scores,
    shown_scores,
    slider,
    slider_value,
    table_text,
)
from browser.pages import serious_violations
from playwright.sync_api import expect
from scipy.spatial.distance import pdist
from widgets import cases

X = cases.rows()
SMALL = "xw.explore(cases.study(cases.rows()))"
IRIS = "xw.explore(*xw.examples.load('iris')[:2], ['ig', 'smoothgrad'])"


def test_the_verdict_leads_and_follows_r_without_moving_the_slider(lab):
    widget = lab.show(SMALL)
    verdict = widget.get_by_role("region", name="Verdict")
    place = slider(widget, RADIUS).bounding_box()
    assert verdict.bounding_box()["y"] < place["y"]
    for to in (0.15, 0.6, 0.999):
        drag_slider(widget, RADIUS, to)
        lab.wait_for(f"explorer.r == {slider_value(widget, RADIUS)}")
        headline, *reasons = lab.value("explorer.study.verdict(explorer.r).sentences")
        assert headline.startswith("Correctness was not checked")
        expect(verdict.get_by_role("heading")).to_have_text(headline)
        for reason in reasons:
            expect(verdict).to_contain_text(reason)
        assert slider(widget, RADIUS).bounding_box() == place
    expect(verdict).to_contain_text("every pair is near")


def test_intervals_that_come_and_go_move_no_column(lab):
    widget = lab.show(SMALL)
    widget.get_by_role("button", name="Present").click()
    cell = widget.locator("tr[data-name=rough] td").nth(1)
    expect(cell).to_have_attribute("data-interval", re.compile(r"\d"))
    with_small_print = cell.bounding_box()
    widget.evaluate(
        "(root) => root.querySelectorAll('td').forEach((td) => delete td.dataset.interval)"
    )
    assert cell.bounding_box() == with_small_print


def test_intervals_and_controls_stand_beside_the_scores(lab):
    widget = lab.show(SMALL)
    show_all_scores(widget)
    cells = widget.locator("tr[data-name=rough] td")
    expect(cells.nth(1)).to_have_attribute("data-interval", re.compile(r"\d"))
    expect(widget.locator(".xw-bands path")).to_have_count(2)
    known = lab.value(
        "explorer.study.intervals(explorer.lam).join(explorer.study.summary()"
        "[['locality_low', 'locality_high']]).loc['rough'].to_dict()"
    )
    for column, score in [(0, "locality"), (1, "astuteness"), (3, "area")]:
        shown = [float(end) for end in cells.nth(column).get_attribute("data-interval").split("–")]
        assert shown == pytest.approx([known[f"{score}_low"], known[f"{score}_high"]], abs=5.01e-4)
    noise, itself = table_text(widget, "Scores", sections="tfoot")
    distances = pdist(X)
    near = distances[distances <= np.median(distances)]
    assert float(itself[1]) == pytest.approx(near.mean() / distances.mean(), abs=5.01e-4)
    assert float(noise[1]) == pytest.approx(1, abs=0.1)


def test_a_score_that_hangs_on_one_row_is_flagged_and_leads_to_it(lab):
    lab.execute("spoilt = np.tanh(cases.rows()); spoilt[17] += 500")
    widget = lab.show("xw.explore(xw.Study(cases.rows(), {'a': cases.rows(), 'spoilt': spoilt}))")
    flag = widget.get_by_role("list", name="Fragile scores").get_by_role("listitem")
    expect(flag).to_contain_text("spoilt")
    flag.get_by_role("button").click()
    lab.wait_for("17 in explorer.selection")
    expect(widget.locator(".xw-inspector")).to_contain_text("for spoilt")
    expect(inspected_rows(widget).filter(has_text="Row 17")).to_have_count(1)


def test_the_header_turns_to_another_class_and_norm_and_back(lab):
    widget = lab.show(IRIS)
    first = shown_scores(widget)
    for title, item, wanted in [
        ("Class", "virginica", "probability of class “virginica”"),
        ("Output", "Logit", "logit of class “virginica”"),
        ("Norm", "L1", "L1 distances"),
    ]:
        choose(widget, title, item)
        expect(widget.locator(".xw-title")).to_contain_text(wanted)
        expect(widget).to_have_attribute("data-state", "done")
    lab.execute(
        "direct = xw.evaluate(*xw.examples.load('iris')[:2], ['ig'], target='virginica', "
        "output='logit', p=1, progress=False)"
    )
    lab.wait_for("explorer.r == direct.median_distance")
    assert shown_scores(widget)["Integrated Gradientscontribution"]["Max ratio"] == pytest.approx(
        lab.value("direct.summary().loc['ig', 'max_ratio']"), abs=5.01e-4
    )
    for title, index in [("Norm", 1), ("Output", 0), ("Class", 0)]:
        before = widget.locator(".xw-title").text_content()
        choose(widget, title, index=index)
        expect(widget.locator(".xw-title")).not_to_have_text(before)
    lab.wait_for("explorer.r == explorer.study.median_distance")
    assert shown_scores(widget) == first


def test_the_header_turns_to_the_top_reasons_of_the_nearest_rows(lab):
    widget = lab.show(IRIS)
    for title, item, wanted in [
        ("Neighbours", "5 nearest", "5 nearest"),
        ("Distance", "Top 3", "top 3"),
    ]:
        choose(widget, title, item)
        expect(widget.locator(".xw-title")).to_contain_text(wanted)
    lab.wait_for("explorer.r == explorer.study.worst_pairs('ig', k=999)['distance'].max()")
    said = lab.value("explorer.study.summary().loc['ig', 'note']").partition(";")[0]
    assert said.endswith("of their top 3 reasons")
    expect(widget.get_by_role("region", name="Verdict")).to_contain_text(said)


def test_sampled_neighbourhoods_say_so_and_show_the_worst_point(lab):
    widget = lab.show(
        "xw.explore(cases.model, cases.rows(), {'smooth': cases.smooth}, neighbours=6, cache=False)"
    )
    expect(widget.locator(".xw-protocol")).to_have_text("6 points sampled around each row")
    drag_slider(widget, RADIUS, 0.01)
    r, lam = slider_value(widget, RADIUS), slider_value(widget, LAM)
    assert r < pdist(X).min()
    largest = np.array(lab.value(f"explorer.study.local_lipschitz('smooth', {r}).tolist()"))
    shown = shown_scores(widget)["smooth"]["Astuteness at λ"]
    assert shown == pytest.approx(np.mean(largest <= lam), abs=5.01e-4)
    open_tab(widget)
    expect(inspected_rows(widget)).to_have_text([f"Row {largest.argmax()}", "Sampled point"])
    expect(widget.locator(".xw-inspector")).to_contain_text(f"ratio {largest.max():.4g}")
    assert lab.show(SMALL).locator(".xw-protocol").text_content() == "pairs of real rows"


def test_every_tab_runs_by_keyboard_and_passes_axe(lab):
    widget = lab.show(IRIS)
    tabs, body = widget.get_by_role("tab"), widget.get_by_role("tabpanel")
    tabs.first.focus()
    for k in range(tabs.count()):
        lab.page.keyboard.press("Enter")
        expect(tabs.nth(k)).to_have_attribute("aria-selected", "true")
        for more in body.get_by_role("button", name="More:").all():
            more.press("Enter")
        for button in body.get_by_role("button", name="150 rows").all()[::-1]:
            button.press("Enter")
        expect(body.locator(".xw-empty, .xw-progress, [role=alert]")).to_have_count(0)
        assert "NaN" not in body.inner_html()
        assert serious_violations(body if k else widget) == []
        tabs.nth(k).press("ArrowRight")


def test_alpha_moves_the_guarantees(lab):
    body = open_tab(lab.show(IRIS), "What does theory say?")
    alpha = body.get_by_role("slider", name="Failure rate α")
    alpha.press("End")
    known = lab.value("explorer.study.bounds(alpha=0.5).loc['ig'].to_dict()")
    headings, row, _ = table_text(body, "Guarantees")
    for name in ("needed", "published", "certified"):
        shown = float(row[headings.index(f"λ {name}")].replace(",", ""))
        assert shown == pytest.approx(known[name], rel=5e-3)


def test_a_click_on_the_worst_region_selects_its_rows(lab):
    lab.execute("import numpy as np; wavy = np.random.default_rng(0).normal(size=(300, 2))")
    model = "lambda Z: Z.sum(axis=1) + (Z[:, 0] > 0.5) * np.sin(20 * Z[:, 1])"
    widget = lab.show(f"xw.explore({model}, wavy, ['shap'])")
    widget.get_by_role("button", name="Take care where x0 ≥").click()
    rows = lab.value("int(explorer.study.regions('shap')['rows'][0])")
    expect(widget).to_contain_text(f"{rows} rows selected")
