"""The explorer in real JupyterLab, in Firefox and WebKit. `make test-hosts` runs these."""

import shutil
import tempfile
from pathlib import Path

import pytest
from browser import lab
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.wait import WebDriverWait
from widgets import cases

X = cases.rows()
CELL = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})
import xaiwidgets as xw
from widgets import cases
explorer = xw.explore(cases.model, cases.rows(), dict(smooth=cases.smooth, rough=cases.rough))
explorer
"""


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH; see docs/contributing.md.")


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit():
    options = webdriver.WebKitGTKOptions()
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(program("WebKitWebDriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver

    def call(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    def until(self, condition):
        return WebDriverWait(self.driver, 60).until(lambda _: condition())

    def find(self, selector):
        return self.until(lambda: self.driver.find_element("css selector", selector))

    def python(self, code):
        return "".join(one.get("text", "") for one in self.call(lab.EXECUTE, code)).strip()

    def value(self, slider):
        return float(self.find(f"input[aria-label='{slider}']").get_attribute("aria-valuetext"))

    def point(self, selector, across, down=0.5):
        """The element's own box may be zoomed or not, so ask which points hit it."""
        return self.call(
            """(element, across, down) => {
                element.scrollIntoView({ block: 'center' });
                const hits = (x, y) => element.contains(document.elementFromPoint(x, y));
                const [xs, ys] = [[], []];
                for (let x = 0; x < innerWidth && !xs.length; x += 40)
                    for (let y = 0; y < innerHeight && !xs.length; y += 6)
                        if (hits(x, y) && hits(x + 8, y + 2)) xs.push(x + 8), ys.push(y + 2);
                for (let x = 0; x < innerWidth; x++) if (hits(x, ys[0])) xs.push(x);
                for (let y = 0; y < innerHeight; y++) if (hits(xs[0], y)) ys.push(y);
                const at = (all, share) =>
                    Math.round(Math.min(...all) * (1 - share) + Math.max(...all) * share);
                return [at(xs, across), at(ys, down)];
            }""",
            self.find(selector),
            across,
            down,
        )

    def drag(self, *points, kind="mouse"):
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind))
        actions.pointer_action.move_to_location(*points[0]).pointer_down()
        for point in points[1:]:
            actions.pointer_action.move_to_location(*point)
        actions.pointer_action.pointer_up()
        actions.perform()


@pytest.fixture(scope="module", params=[firefox, webkit])
def page(request):
    with (
        tempfile.TemporaryDirectory() as home,
        lab.server(Path(home)) as url,
        request.param() as driver,
    ):
        driver.set_window_size(1400, 1100)
        driver.get(url)
        page = Page(driver)
        page.until(lambda: page.call(lab.KERNEL_READY))
        page.call(lab.RUN_CELL, [CELL, True])
        page.find(".xw[data-state=done]")
        yield page


def drag_both_sliders(page, to, kind="mouse"):
    for name in ("Radius r", "Lipschitz constant λ"):
        track, before = f"input[aria-label='{name}']", page.value(name)
        page.drag(page.point(track, 0.5), page.point(track, to), kind=kind)
        page.until(lambda name=name, before=before: page.value(name) != before)
    r, lam = page.value("Radius r"), page.value("Lipschitz constant λ")
    page.until(lambda: page.python(f"print((explorer.r, explorer.lam) == ({r}, {lam}))") == "True")
    truth = cases.Truth(X, "smooth", r)
    shown = f"{truth.within(lam) / len(truth.ratios):.3f}"
    page.until(lambda: shown in page.find("tr[data-name=smooth]").get_attribute("textContent"))


def test_the_sliders_give_exact_scores_and_reach_python(page):
    drag_both_sliders(page, 0.7)


@pytest.mark.parametrize("presenting", [False, True])
def test_a_click_hits_its_row_and_opens_the_inspector(page, presenting):
    page.python(f"explorer.selection = []; explorer.presenting = {presenting}")
    page.find(f".xw[data-presenting={str(presenting).lower()}]")
    row = int(X[:, 0].argmax())
    across, up = ((0.08 + (X - X.min(axis=0)) / (X.max(axis=0) - X.min(axis=0))) / 1.16)[row]
    page.point("[role=application]", 0.5)  # the plot takes its size meanwhile
    page.drag(page.point("[role=application]", across, 1 - up))
    page.until(lambda: page.python("print(explorer.selection)") == f"[{row}]")
    page.until(lambda: f"Row {row}" in page.find(".xw-inspector").get_attribute("textContent"))
    page.python("explorer.presenting = False")


def test_every_question_opens(page):
    for k in range(5):
        page.call("(k) => document.querySelectorAll('.xw [role=tab]')[k].click()", k)
        page.until(lambda: len(page.find(".xw [role=tabpanel]").text) > 100)
        assert "could not be drawn" not in page.find(".xw").text


def test_a_finger_moves_the_sliders_at_a_phones_width(page):
    page.call("() => { document.querySelector('.xw').style.width = '390px' }")
    # WebKit's driver on GTK has no touch input.
    drag_both_sliders(page, 0.4, "touch" if page.driver.name == "firefox" else "mouse")
    assert page.call("(root) => root.scrollWidth - root.clientWidth", page.find(".xw")) == 0
