import numpy as np
import pytest
from browser.actions import slider, slider_value, type_value
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import image_cases as cases
from widgets.image_cases import NAMES

TOP, LAST = np.argsort(-cases.without())[[0, -1]]
SIGMA = "Kernel width σ"


@pytest.fixture(scope="module")
def in_python():
    widget = cases.widget()
    yield widget
    widget.close()


def check_weights(widget, in_python, k, sigma, column):
    """Python picks the regions, and their weights are fitted here by hand."""
    in_python.k, in_python.sigma, in_python.target = k, sigma, NAMES[column]
    found = in_python.explanation
    expect(widget).to_have_attribute("data-state", "done")
    expect(widget).to_contain_text(f"Weighted R² = {found.r_squared:.3f}")
    expect(widget.locator(".xw-weights .xw-badge")).to_have_text(list(map(str, found.regions)))
    texts = widget.locator(".xw-weights b").all_text_contents()
    truth = cases.true_weights(found.masks, found.regions, sigma, column)
    shown = [float(text.replace("−", "-")) for text in texts]
    assert shown == pytest.approx(truth, abs=0.006 * abs(truth[0]))


def check_prediction(widget, column, *hidden):
    expect(widget.locator(".xw-now")).to_have_text(f"{cases.without(*hidden)[column]:.3f}")


def use_the_keyboard(widget, in_python):
    keyboard = widget.page.keyboard
    slider(widget, "Regions K").press("ArrowRight")
    slider(widget, SIGMA).press("End")
    check_weights(widget, in_python, 4, slider_value(widget, SIGMA), TOP)

    widget.get_by_role("combobox", name="Search 5 classes").press_sequentially(NAMES[LAST][:4])
    assert not serious_violations(widget)
    keyboard.press("Enter")
    expect(widget.locator(".xw-facts")).to_contain_text(f"class “{NAMES[LAST]}”")
    check_weights(widget, in_python, 4, slider_value(widget, SIGMA), LAST)

    widget.get_by_role("application").press("ArrowRight")
    keyboard.press("Enter")
    boxes = widget.get_by_role("checkbox")
    expect(widget.locator(".xw-now")).to_be_visible()
    check_prediction(widget, LAST, *np.flatnonzero([box.is_checked() for box in boxes.all()]))
    widget.get_by_role("button", name="Show all").press("Enter")

    boxes.first.focus()
    for key in ("ArrowRight", "ArrowDown", "Space"):
        keyboard.press(key)
    check_prediction(widget, LAST, 4)
    expect(widget.locator("img")).to_have_count(0)


def test_every_step_works_by_keyboard_and_python_hears(lab, in_python):
    lab.execute("from widgets import image_cases")
    widget = lab.show("image_cases.widget()")
    use_the_keyboard(widget, in_python)
    widget.get_by_role("checkbox", name="Hide superpixel 8").click()
    check_prediction(widget, LAST, 4, 8)
    type_value(widget, "samples", "300")
    lab.wait_for("len(explorer.explanation.outputs) == 300")
    assert lab.value("[explorer.k, explorer.hidden, explorer.target]") == [4, [4, 8], NAMES[LAST]]

    lab.execute("explorer.segments = 16")
    slider(widget, "Segments").press("Home")
    lab.wait_for("explorer.segments == 4")
    found = lab.value("len(explorer.explanation.weights)")
    expect(widget.get_by_role("checkbox", checked=False)).to_have_count(found)


def test_the_page_refits_and_predicts_with_no_python(in_python, tmp_path):
    in_python.k, in_python.sigma, in_python.target = 3, 6.789, NAMES[TOP]
    strongest = in_python.explanation.regions
    in_python.save_html(tmp_path / "image.html")
    with open_page(tmp_path / "image.html", width=600, theme="dark") as page:
        widget = page.locator(".xw")
        check_weights(widget, in_python, 3, 6.789, TOP)
        for region in strongest:
            widget.get_by_role("checkbox", name=f"Hide superpixel {region}").click()
        check_prediction(widget, TOP, *strongest)
        use_the_keyboard(widget, in_python)

        type_value(widget, "σ", "6.8")
        type_value(widget, "K", "99")
        check_weights(widget, in_python, 30, 6.789, LAST)
        expect(slider(widget, "Samples")).to_have_count(0)
        expect(widget).to_contain_text("200 copies. Changing this needs Python.")
        assert page.evaluate("document.documentElement.scrollWidth") <= 600
