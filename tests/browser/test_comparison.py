import numpy as np
import pytest
from browser.actions import (
    LAM,
    RADIUS,
    drag_slider,
    drawn,
    slider,
    slider_value,
    table_text,
    type_value,
)
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from scipy.stats import spearmanr
from widgets import comparison_cases as cases

import xaiwidgets as xw

MODELS = 5


@pytest.fixture(scope="module", autouse=True)
def _studies(shared_lab):
    shared_lab.execute(
        f"from widgets import comparison_cases\nseeds = comparison_cases.studies({MODELS})"
    )


def check_table(widget, score, r, lam):
    expect(widget.get_by_role("table", name="Scores")).not_to_contain_text("…")
    shown = np.array([row[1:] for row in table_text(widget, "Scores")[1:]], dtype=float)
    truth = np.column_stack([cases.true_ranks(MODELS), cases.true_table(MODELS, score, r, lam)])
    assert shown == pytest.approx(truth, abs=5.01e-4)


def test_sliders_give_exact_scores_while_the_kernel_is_busy(lab, tmp_path):
    widget = lab.show("xw.compare(seeds)")
    started, released = tmp_path / "started", tmp_path / "released"
    lab.run_cell(
        f"import os\nos.mkdir({str(started)!r})\n"
        f"while not os.path.exists({str(released)!r}): time.sleep(0.02)",
        wait=False,
    )
    try:
        while not started.exists():
            lab.page.wait_for_timeout(20)
        for name, to in [(LAM, 0.45), (RADIUS, 0.2)]:
            before = drawn(widget)
            drag_slider(widget, name, to)
            r, lam = slider_value(widget, RADIUS), slider_value(widget, LAM)
            check_table(widget, "astuteness", r, lam)
            assert drawn(widget) != before
    finally:
        released.mkdir()
    lab.wait_for(f"(explorer.r, explorer.lam) == ({r}, {lam})")


def test_typed_values_and_choices_go_both_ways_and_survive_a_reload(lab):
    widget = lab.show("xw.compare(seeds)")
    type_value(widget, "λ", "0.777")
    lab.execute("explorer.r = 1.2345")
    expect(widget.get_by_role("textbox", name="Value of r")).to_have_value("1.2345")
    check_table(widget, "astuteness", 1.2345, 0.777)

    widget.get_by_role("combobox", name="Score").select_option("Mean ratio")
    widget.get_by_role("button", name="Model output").first.click()
    widget.get_by_role("checkbox", name="seed 0").uncheck()
    widget.get_by_role("checkbox", name="seed 4").check()
    lab.wait_for("explorer.shown == ['seed 1', 'seed 2', 'seed 3', 'seed 4']")
    assert lab.value("[explorer.score, explorer.explainer]") == ["mean_ratio", "model"]

    lab.reload()
    expect(widget.locator(".xw-columns .xw-model-name")).to_have_text(
        ["seed 1", "seed 2", "seed 3", "seed 4"], timeout=60_000
    )
    check_table(widget, "mean_ratio", 1.2345, 0.777)
    ratios = cases.true_table(MODELS, "mean_ratio", 1.2345, 0.777)[:, 1]
    for kind in ("Centred", "Plain"):
        widget.get_by_role("button", name=kind).click()
        rho = spearmanr(cases.true_ranks(MODELS, centred=kind == "Centred"), ratios).statistic
        finding = widget.locator(".xw-finding")
        expect(finding).to_contain_text(f"is {rho:.2f} over 5 models".replace("-", "−"))
        lean = {1: "the direction", 0: "neither way", -1: "the opposite"}[np.sign(round(rho, 6))]
        expect(finding).to_contain_text(lean)
        expect(finding).to_contain_text("could well be chance")


def test_autoencoders_show_originals_beside_reconstructions(lab):
    widget = lab.show("xw.compare(comparison_cases.autoencoders()[1])")
    psnr = [float(row[1]) for row in table_text(widget, "Reconstructions")[1:]]
    assert psnr == pytest.approx(lab.value("explorer.ranks()['psnr'].tolist()"), abs=0.051)
    expect(widget.get_by_role("img", name="original")).to_have_count(10)
    expect(widget.get_by_role("img", name="as blurred reconstructs it")).to_have_count(10)
    type_value(widget, "λ", "0.7")  # between the two models' ratios
    expect(widget).to_contain_text("can neither confirm nor refute")
    expect(widget).to_contain_text("Protocol: pairs of real rows")
    assert not serious_violations(widget)


def test_gaps_are_explained_and_names_stay_text(lab):
    widget = lab.show(
        "xw.compare({'<b>x</b>': seeds['seed 0'], 'arrays': cases.study(cases.rows(30))})"
    )
    expect(widget.locator(".xw-columns .xw-model-name")).to_have_text(["<b>x</b>", "arrays"])
    expect(widget.get_by_role("note")).to_contain_text("different rows")
    expect(widget).to_contain_text("This study has no results for slope.")
    expect(widget).to_contain_text("No stable rank for arrays.")


def test_sampled_studies_say_so_and_refuse_a_radius_of_zero(lab):
    widget = lab.show("xw.compare(comparison_cases.studies(2, neighbours=3, r=0.2))")
    expect(widget).to_contain_text("Protocol: sampled neighbourhoods")
    type_value(widget, "r", "0")
    expect(widget.get_by_role("alert")).to_contain_text("r must be finite and above 0")
    expect(widget.get_by_role("textbox", name="Value of r")).to_have_value("0.2")


def test_the_page_works_by_keyboard_with_no_python(tmp_path):
    names = ["<img src=x>", "</script>", "$x$", "50%_a&b", "température"]
    saved = xw.compare(dict(zip(names, cases.studies(MODELS).values(), strict=True)))
    saved.r, saved.lam = 1.2345, 0.777
    saved.save_html(tmp_path / "models.html")
    saved.close()
    with open_page(tmp_path / "models.html", width=600, theme="dark") as page:
        widget = page.locator(".xw")
        check_table(widget, "astuteness", 1.2345, 0.777)
        slider(widget, RADIUS).press("ArrowLeft")
        type_value(widget, "λ", "0.50001")
        assert slider_value(widget, RADIUS) < 1.2345
        check_table(widget, "astuteness", slider_value(widget, RADIUS), 0.5)
        widget.get_by_role("checkbox", name=names[4]).press("Space")
        expect(widget.locator(".xw-columns .xw-model-name")).to_have_text(names)
        assert not serious_violations(widget)
        assert page.evaluate("document.documentElement.scrollWidth") <= 600
