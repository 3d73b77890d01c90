"""The explorer as a saved page, with no kernel and no network."""

import numpy as np
import pytest
from browser.actions import (
    LAM,
    RADIUS,
    check_scores,
    drag,
    drag_slider,
    inspected_rows,
    open_tab,
    point_in,
    position_on_stage,
    slider_value,
    stage,
    type_value,
)
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import cases

import xaiwidgets as xw
from xaiwidgets._cli import main

X = cases.rows()


def saved(folder, study, **options):
    explorer = xw.explore(study, **options)
    explorer.save_html(folder / "page.html")
    explorer.close()
    return folder / "page.html"


def test_sliders_lasso_and_inspector_work(tmp_path):
    with open_page(saved(tmp_path, cases.study(X), r=0.777, lam=0.6543)) as page:
        widget = page.locator(".xw")
        check_scores(widget, X, 0.777, 0.6543)
        drag_slider(widget, RADIUS, 0.6)
        type_value(widget, "λ", "0.4321")
        r, lam = slider_value(widget, RADIUS), slider_value(widget, LAM)
        assert lam == 0.44
        check_scores(widget, X, r, lam)

        # Far from the worst pairs, so that its neighbour comes from the page's own pairs.
        truth = cases.Truth(X, "smooth", r)
        row = int(np.nanargmin(truth.lle))
        assert row not in np.ravel(truth.worst(200))
        page.mouse.click(*position_on_stage(widget, X)[row])
        partner = truth.by_row[row].argmax()
        expect(inspected_rows(widget)).to_have_text([f"Row {row}", f"Row {partner}"])
        expect(widget.locator(".xw-inspector")).to_contain_text(f"ratio {truth.lle[row]:.4g}")

        corners = [(0.5, 0.01), (0.99, 0.01), (0.99, 0.99), (0.5, 0.99)]
        drag(page, [point_in(stage(widget), *corner) for corner in corners])
        inside = np.sum(X[:, 0] > (X[:, 0].min() + X[:, 0].max()) / 2)
        expect(widget).to_contain_text(f"{inside} rows selected")


def test_what_needs_python_is_absent_or_says_so(tmp_path):
    wide = cases.rows(1600, 100)
    with open_page(saved(tmp_path, cases.study(wide))) as page:
        widget = page.locator(".xw")
        expect(widget.get_by_role("tab")).to_have_text(
            ["What does it use?", "Which rows break it?", "Where is it steady?"]
        )
        expect(widget.get_by_text("Export")).to_have_count(0)
        open_tab(widget)
        i, j = cases.Truth(wide, "smooth").worst(1)[0]
        expect(inspected_rows(widget)).to_have_text([f"Row {i}", f"Row {j}"])
        stage(widget).press("ArrowRight")
        expect(widget.locator(".xw-card")).to_contain_text("needs Python")
        steady = open_tab(widget, "Where is it steady?")
        expect(steady).to_contain_text("600 of the 1,600 rows")
        expect(steady).to_contain_text("needs Python")


def test_hostile_names_stay_text(tmp_path):
    path = saved(tmp_path, cases.hostile_study())
    assert cases.HOSTILE[0] not in path.read_text(encoding="utf-8")
    with open_page(path) as page:
        widget = page.locator(".xw")
        open_tab(widget)
        expect(widget.locator(".xw-inspector tbody th")).to_have_count(len(cases.HOSTILE))
        names = widget.locator(".xw-inspector tbody th").all_text_contents()
        assert set(names) == set(cases.HOSTILE)
        expect(widget).to_contain_text("<u>mine</u>")
        expect(widget.locator("img, script, i, u")).to_have_count(0)


@pytest.fixture(scope="module")
def iris_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "iris.html"
    assert main(["demo", "--html", str(path)]) == 0
    return path


@pytest.mark.parametrize(("width", "theme"), [(600, "dark"), (1400, "light")])
def test_the_demo_page_is_small_fits_and_passes_axe(iris_page, width, theme):
    assert iris_page.stat().st_size < 2_000_000
    with open_page(iris_page, width=width, theme=theme) as page:
        widget = page.locator(".xw")
        expect(widget).to_have_attribute("data-theme", theme)
        expect(widget.get_by_role("region", name="Verdict")).to_contain_text("Prefer")
        open_tab(widget)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert serious_violations(page.locator("html")) == []
