"""The inspector's marks and bars, on saved pages."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from browser.actions import table_text
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import cases, drawn_kinds

import xaiwidgets as xw
from xaiwidgets._inputs import rows
from xaiwidgets.neighbours import Perturbed

MARKED = "[data-differs=true]"


@pytest.fixture
def inspected(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "KINDS", [drawn_kinds.Nets, drawn_kinds.Questions, *rows.KINDS])

    @contextmanager
    def opened(study, selection):
        explorer = xw.explore(study, panels=["inspector"])
        explorer.selection = selection
        explorer.save_html(tmp_path / "page.html")
        explorer.close()
        with open_page(tmp_path / "page.html", width=390) as page:
            yield page.locator(".xw-inspector")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            assert serious_violations(page.locator(".xw-inspector")) == []

    return opened


@pytest.mark.filterwarnings("ignore:Column .income. decides")
def test_slopes_are_bars_of_one_unit_with_intervals(inspected):
    X = pd.DataFrame(cases.rows(20) * [1000, 0.1], columns=["income", "rate"])
    X.loc[1, "rate"] = X.loc[0, "rate"]
    study = xw.evaluate(
        lambda X: np.tanh(X["income"] / 1000 + 5 * X["rate"]), X, ["lime"], scale=None
    )
    with inspected(study, [0, 1]) as inspector:
        _, heads, *body = table_text(inspector, "Inspector")
        assert heads[2] == "Effect of one standard deviation"
        shown = [float(cells[2].replace("−", "-")) for cells in sorted(body)]
        effects = study.attributions["lime"][0] * X.std(ddof=0).to_numpy()
        assert shown == pytest.approx(effects, rel=0.04)
        expect(inspector.locator(MARKED)).to_have_count(1)
        expect(inspector.locator(".xw-whisker")).to_have_count(4)


def test_a_typo_is_marked_and_its_change_drawn(inspected):
    texts = ["a good film", "a godo film", "nothing like them at all"]
    study = xw.Study(texts, {"e": [[1, 5, 2], [1, 1, 2], [0] * 5]})
    with inspected(study, [0, 1]) as inspector:
        expect(inspector.locator(MARKED)).to_have_text(["good", "godo", "godo"])
        expect(inspector.locator(MARKED).last).to_have_attribute("title", "−4")


def test_graphs_and_passages_that_a_kind_draws(inspected):
    def study(X, change):
        return xw.evaluate(drawn_kinds.weight, X, ["occlusion"], neighbours=Perturbed(change))

    with inspected(study(drawn_kinds.NETS, drawn_kinds.rewired), [0]) as inspector:
        copy = inspector.get_by_role("img", name="After rewired")
        expect(copy.locator(f".xw-node{MARKED} text")).to_have_text(["b", "f"])
        expect(copy.locator(f".xw-edge{MARKED}")).to_have_count(2)
    with inspected(study(drawn_kinds.ASKED, drawn_kinds.reordered), [0]) as inspector:
        copy = table_text(inspector, "After reordered", "tbody")
        assert [cells[0] for cells in copy] == ["3", "2", "1", "new"]
        assert [cells[1] for cells in copy[:3]] == drawn_kinds.SOURCES[::-1]
