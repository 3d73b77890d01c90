"""The first screen, the one view state, and controls that wait for the kernel."""

import pytest
from browser.actions import (
    LAM,
    RADIUS,
    choose,
    focus_menu,
    inspected_rows,
    open_tab,
    point_in,
    slider,
    slider_value,
    stage,
)
from browser.pages import open_page, serious_violations
from playwright.sync_api import expect
from widgets import cases

import xaiwidgets as xw

SMALL = "xw.explore(cases.study(cases.rows()))"
XOR = "xw.explore(*xw.examples.load('xor')[:2])"
GATED = "xw.explore(cases.model, cases.rows(), dict(smooth=cases.smooth, gate=cases.Gate(), \
rough=cases.rough), cache=False)"


@pytest.fixture
def laptop(lab):
    size = lab.page.viewport_size
    lab.page.set_viewport_size({"width": 1280, "height": 720})
    yield lab
    lab.page.set_viewport_size(size)


def bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


@pytest.mark.parametrize("presenting", [False, True])
def test_the_first_screen_fits_a_laptop_and_the_sliders_follow_the_reader(laptop, presenting):
    widget = laptop.show(XOR)
    laptop.execute(f"explorer.presenting = {presenting}")
    expect(widget.get_by_role("region", name="Verdict")).to_contain_text("Prefer")
    laptop.page.wait_for_timeout(500)  # the charts take their heights on the next frames
    top = widget.bounding_box()["y"]
    assert bottom(widget.locator(".xw-curves .xw-chart")) - top <= 590
    assert bottom(stage(widget)) - top <= 570
    preferred = widget.get_by_role("region", name="Verdict").inner_text().partition(":")[0]
    assert focus_menu(widget).input_value() in preferred
    open_tab(widget).locator(".xw-inspector").scroll_into_view_if_needed()
    expect(stage(widget)).not_to_be_in_viewport()
    for name in (RADIUS, LAM):
        expect(slider(widget, name)).to_be_in_viewport(ratio=1)


def test_most_pairs_keep_to_the_first_lambda_under_the_explainer_in_focus(lab):
    widget = lab.show(XOR)
    expect(widget.get_by_role("region", name="Verdict")).to_contain_text("Prefer")
    expect(focus_menu(widget)).to_have_value("SHAP")
    assert lab.value("explorer.study.astuteness('shap', explorer.lam, explorer.r)") > 0.5


def test_only_curves_of_one_unit_share_the_axis(lab):
    widget = lab.show(XOR)
    apart = widget.locator(".xw-curves [data-apart=true]")
    focus_menu(widget).select_option("Integrated Gradients")
    expect(apart).to_have_text(["SmoothGrad", "LIME", "Model output"])
    expect(widget.locator(".xw-curve")).to_have_count(2)


def test_a_reload_and_a_saved_page_show_what_was_set(lab, tmp_path):
    widget = lab.show(SMALL)
    lab.execute("explorer.view = {'focus': 'rough', 'tab': 'Which rows break it?'}")
    widget.get_by_role("button", name="Normalised", exact=True).click()
    widget.get_by_role("combobox", name="Beside").select_option("smooth")
    lab.wait_for("explorer.view['normalised'] and explorer.view['beside'] == 'smooth'")
    lab.execute(f"explorer.save_html({str(tmp_path / 'page.html')!r})")
    lab.reload()
    with open_page(tmp_path / "page.html") as page:
        for shown in (lab.page.locator(".xw"), page.locator(".xw")):
            expect(focus_menu(shown)).to_have_value("rough")
            expect(shown.get_by_role("button", name="Normalised", pressed=True)).to_be_visible()
            expect(shown.get_by_role("application")).to_have_count(2)
            expect(inspected_rows(shown)).to_have_count(2)


def test_cancel_reaches_a_kernel_that_waits_for_the_study_and_resume_goes_on(lab):
    widget = lab.show(GATED, state="running")
    expect(widget.locator("tr[data-name=smooth]")).to_be_visible()
    # The gate opens only once the run was stopped, so that `rough` cannot have begun.
    lab.execute(
        "import threading; stopped = explorer._session.run.job.stopped\n"
        "threading.Thread(target=lambda: (stopped.wait(), cases.Gate.opened.set())).start()"
    )
    lab.run_cell("early = list(explorer.study.attributions)", wait=False)
    lab.page.wait_for_timeout(500)
    widget.get_by_role("button", name="Cancel").click()
    expect(widget).to_contain_text("Cancelled.")
    assert "rough" not in lab.value("early")
    widget.get_by_role("button", name="Resume").click()
    expect(widget.locator("tr[data-name=rough]")).to_be_visible()


def test_a_menu_says_that_it_waits_for_a_busy_kernel(lab, tmp_path):
    widget, flag = lab.show(SMALL), tmp_path / "free"
    lab.run_cell(
        f"import os\nwhile not os.path.exists({str(flag)!r}): time.sleep(0.05)", wait=False
    )
    try:
        choose(widget, "Norm", "L1")
        notice = widget.get_by_text("Waiting for the kernel")
        # A kernel with subshells answers beside the cell.
        expect(notice.or_(widget.get_by_text("L1 distances"))).to_be_attached()
    finally:
        flag.touch()
    expect(widget).to_contain_text("L1 distances")
    expect(notice).to_have_count(0)


def test_text_and_series_reach_the_inspector(lab):
    texts = ["a <b>good</b> film", "a bad film indeed", "good, very good"]
    widget = lab.show(f"xw.explore(lambda X: np.array([t.count('good') / 3 for t in X]), {texts})")
    inspector = open_tab(widget).locator(".xw-inspector")
    expect(inspector).to_contain_text("good")
    assert serious_violations(inspector) == []
    widget = lab.show(
        "xw.explore(lambda X: np.tanh(X[:, 3, 1]), cases.rows(20, 24).reshape(20, 12, 2), "
        "['lime'], axes=('time', 'channel'))"
    )
    inspector = open_tab(widget).locator(".xw-inspector")
    expect(inspector.locator("svg path").first).to_be_attached()
    assert "NaN" not in inspector.inner_html()


@pytest.fixture(scope="module")
def small_page(tmp_path_factory):
    explorer, path = (
        xw.explore(cases.study(cases.rows())),
        tmp_path_factory.mktemp("page") / "a.html",
    )
    explorer.save_html(path)
    explorer.close()
    return path


def test_a_swipe_over_a_chart_scrolls_a_phone_and_moves_no_slider(small_page):
    with open_page(small_page, width=390, height=700, has_touch=True) as page:
        widget, screen = page.locator(".xw"), page.context.new_cdp_session(page)
        chart = widget.locator(".xw-curves .xw-chart")
        chart.scroll_into_view_if_needed()
        lam, before = slider_value(widget, LAM), page.evaluate("scrollY")
        x, y = point_in(chart, 0.8, 0.8)
        moves = [("touchMove", [{"x": x, "y": y - 15 * k}]) for k in range(1, 10)]
        for kind, points in [("touchStart", [{"x": x, "y": y}]), *moves, ("touchEnd", [])]:
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_function(f"scrollY > {before + 50}")
        assert slider_value(widget, LAM) == lam


@pytest.mark.parametrize(
    "turn_dark",
    [
        "document.body.dataset.vscodeThemeKind = 'vscode-dark'",
        (
            "delete document.body.dataset.jpThemeLight; "
            "document.documentElement.setAttribute('theme', 'dark')"
        ),
    ],
    ids=["VS Code", "Colab"],
)
def test_a_stand_in_for_another_hosts_dark_theme(small_page, turn_dark):
    with open_page(small_page) as page:
        ink = "(root) => +getComputedStyle(root).color.match(/\\d+/g)[1]"
        assert page.locator(".xw").evaluate(ink) < 100
        page.evaluate(f"() => {{ {turn_dark} }}")
        page.wait_for_function(f"({ink})(document.querySelector('.xw')) > 150")


def test_a_stand_in_for_colab_which_drops_what_other_threads_send(lab):
    lab.execute("""
import threading, types
send, sys.modules["google.colab"] = ipywidgets.Widget._send, types.ModuleType("google.colab")
ipywidgets.Widget._send = lambda *message, **more: (
    threading.current_thread().name.startswith("xaiwidgets-") or send(*message, **more)
)
""")
    try:
        widget = lab.show(GATED, state="running")
        lab.execute("cases.Gate.opened.set()")
        expect(widget).to_have_attribute("data-state", "done")
        expect(widget.locator("tr[data-name=rough]")).to_be_visible()
    finally:
        lab.execute("ipywidgets.Widget._send = send; del sys.modules['google.colab']")


def test_changed_copies_are_named_in_the_list_and_on_a_saved_page(lab, tmp_path):
    widget = lab.show(
        "xw.explore(cases.model, cases.rows(), dict(smooth=cases.smooth), distance='cosine', "
        "neighbours=xw.neighbours.Perturbed('noise', 'rounding'))"
    )
    expect(widget.locator(".xw-facts")).to_contain_text("explanations by their directions")
    change = lab.value("explorer.study.worst_pairs('smooth').iloc[0].astype(str).tolist()")
    (name,) = {"noise", "rounding"} & set(change)
    open_tab(widget)
    lab.wait_for("explorer.view['tab'] == 'Which rows break it?'")
    lab.execute(f"explorer.save_html({str(tmp_path / 'page.html')!r})")
    with open_page(tmp_path / "page.html") as page:
        for shown in (widget, page.locator(".xw")):
            expect(shown.locator(".xw-pairs tbody tr").first).to_contain_text(f"after {name}")
            expect(shown.locator(".xw-inspector")).to_contain_text(f"After {name}")
