"""The tab "What does it use?", on a saved page and with Python behind it."""

import numpy as np
from browser.actions import LAM, open_tab, slider
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import cases

import xaiwidgets as xw

TAB = "What does it use?"
STUDY = "xw.evaluate(lambda X: 9 * X[:, 0] + X[:, 1] * X[:, 2], cases.rows(80, 3), ['shap'])"


def save(study, path):
    explorer = xw.explore(study)
    explorer.save_html(path)
    explorer.close()
    return path


def test_a_page_links_the_panels_and_says_what_needs_python(tmp_path):
    X = cases.rows(80, 3)
    study = xw.evaluate(lambda X: 9 * X[:, 0] + X[:, 1] * X[:, 2], X, ["shap"])
    with open_page(save(study, tmp_path / "page.html")) as page:
        widget = page.locator(".xw")
        body = open_tab(widget, TAB)
        expect(body.locator(".xw-conclusion")).to_contain_text(
            "With SHAP, the model relies most on x0, "
        )
        body.get_by_role("button", name="x1 × x2").click()
        expect(body.locator(".xw-dependence")).to_contain_text("Interacts most with x2")
        slider(widget, LAM).press("End")
        expect(body).to_contain_text("Nothing is over λ")
        slider(widget, LAM).press("Home")
        expect(body).to_contain_text("20 pairs over λ")
        for key in ("ArrowRight", "Enter"):
            body.get_by_role("application").press(key)
        row = int(body.locator(".xw-what_if h4").text_content().rpartition(" ")[2])
        shown = body.locator(".xw-total td:last-child").all_text_contents()
        outputs = 9 * X[:, 0] + X[:, 1] * X[:, 2]
        numbers = [float(one.replace("−", "-")) for one in shown]
        np.testing.assert_allclose(numbers, [outputs.mean(), outputs[row]], 1e-3)
        expect(body).to_contain_text("Editing needs Python")
        assert serious_violations(body) == []


def test_hostile_names_stay_text(tmp_path):
    with open_page(save(cases.hostile_study(), tmp_path / "page.html")) as page:
        body = open_tab(page.locator(".xw"), TAB)
        expect(body.locator(".xw-importance tbody th")).to_have_count(len(cases.HOSTILE))
        assert {*body.locator(".xw-importance tbody th").all_text_contents()} == {*cases.HOSTILE}
        expect(body.locator("img, script, i, u")).to_have_count(0)


def test_texts_have_no_such_tab(tmp_path):
    texts = xw.Study(["a good film", "a bad film", "a dull one"], {"a": list(np.eye(3))})
    with open_page(save(texts, tmp_path / "page.html")) as page:
        expect(page.get_by_role("tab").first).to_be_visible()
        expect(page.get_by_role("tab", name=TAB)).to_have_count(0)


def test_an_edit_moves_the_output_and_a_selection_is_compared(lab):
    body, X = open_tab(lab.show(f"xw.explore({STUDY})"), TAB), cases.rows(80, 3)
    output = body.locator(".xw-total").last
    body.get_by_role("textbox", name="x0").fill("50")
    expect(output).to_contain_text(f"{450 + X[0, 1] * X[0, 2]:.4g}")
    expect(body).to_contain_text("Off the data")
    body.get_by_role("button", name="Undo changes").click()
    expect(output).not_to_contain_text("was")
    lab.execute("explorer.selection = [4, 5, 6]")
    expect(body).to_contain_text("The 3 selected rows in colour")
    size = np.abs(9 * (X[4:7, 0] - X[:, 0].mean())).mean()
    expect(body.locator(".xw-importance tbody td:last-child").first).to_have_text(f"{size:.3g}")
