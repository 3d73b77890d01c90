import io
import re
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.quiver import Quiver
from references import BruteForce, normal_rows

from xaiwidgets._study.study import analysis_of
from xaiwidgets._views.panels import PANELS
from xaiwidgets._views.state import ViewState
from xaiwidgets.plots._panels import plots
from xaiwidgets.plots._sheet import sheet

pytestmark = pytest.mark.filterwarnings("error")

EVERY = list(PANELS)
# Words from the title of each plot.
ROWS = ["Astuteness,", "Scores", "By row", "worst pairs", "r varies", ": astuteness"]
INSPECTOR, CLAIMS, FIELD = "the worst pair", "% error", "noisy copies"
CLASSES, NOISE = ["class borders", "By class"], ["Sampling noise", "How many samples"]
RIGHT = [CLAIMS, "Predicting"]
USES = ["Importance", "Dependence", "Row 0", "Interactions"]
THEORY = ["Guarantees", "Stable rank", "holds L"]


def drawn(study, panels, *, r=None, lam=1.0, selection=(), view=None):
    return sheet(
        analysis_of(study), ViewState(r=r, lam=lam, selection=selection, **view or {}), panels
    )


def titles(figure):
    return [title for ax in figure.axes if (title := ax.get_title("left"))]


def words(figure):
    return " ".join(text.get_text() for ax in figure.axes for text in ax.texts).replace("\xa0", " ")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("network", ["Integrated", INSPECTOR, *RIGHT, FIELD, *CLASSES, *NOISE, *THEORY, *USES]),
        ("loaded", ["Integrated", INSPECTOR, *RIGHT, *CLASSES, *THEORY, *USES[:3]]),
        ("images", ["wavy", INSPECTOR, *CLASSES, USES[0]]),
        ("no model", ["wavy", INSPECTOR, *USES[:3]]),
        ("no explainer", ["Model output", *CLASSES]),
        ("one feature", ["wavy", INSPECTOR, *USES[:3]]),
        ("sampled", ["wavy", INSPECTOR, *RIGHT, FIELD, "By class", NOISE[0], *USES]),
        ("one row", [INSPECTOR, CLAIMS, FIELD, "By class", NOISE[0], *USES]),
    ],
)
def test_every_panel_that_applies_is_drawn_and_no_other(studies, kind, expected):
    found = titles(drawn(studies[kind], EVERY))
    assert len(found) == len(ROWS + expected)
    assert all(any(part in title for title in found) for part in ROWS + expected)


def test_any_thread_can_write_a_pdf_whose_plots_do_not_collide(studies):
    def write():
        figure = drawn(studies["images"], ["verdict", "curves", "scores", "vectors", "inspector"])
        figure.savefig(file, format="pdf")
        return figure

    file, before = io.BytesIO(), plt.get_fignums()
    with ThreadPoolExecutor(1) as pool:
        figure = pool.submit(write).result()
    assert file.getvalue().startswith(b"%PDF")
    assert plt.get_fignums() == before
    figure.draw_without_rendering()
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)


def test_the_users_words_stay_text(studies):
    file = io.BytesIO()
    panels = ["verdict", "curves", "vectors", "worst_pairs", "inspector", "faithfulness"]
    panels += ["correctness"]
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure = drawn(studies["mixed"], panels, view={"plane": [3, 2], "beside": "flat"})
        figure.savefig(file, format="svg")
    texts = set(ET.fromstring(file.getvalue()).itertext())
    assert {"$x$", "50%_a&b", "température", "$\\a$", "<img src=x>", "_$\\mine$"} <= texts
    assert any(text.startswith("_$\\mine$  0.") for text in texts)  # in the key


def test_the_heading_and_the_verdict(studies):
    study = studies["network"]
    said = " ".join(words(drawn(study, ["verdict"], r=1.25, lam=0.5)).split())
    assert said.startswith("Explaining the probability of the predicted class")
    assert "r = 1.25 · λ = 0.5" in said
    assert " ".join(study.verdict(1.25).sentences) in said
    assert f"astuteness {study.normalised_astuteness('ig', 1.25):.3f}" in said


def test_the_view_is_followed(studies):
    view = {"focus": "cube", "beside": "wavy", "plane": [4, 2], "window": [0, 1, -1, 2]}
    figure = drawn(studies["no model"], ["vectors", "curves"], view=view | {"normalised": True})
    X = normal_rows(40, 3)
    inside = (X[:, 2] >= 0) & (X[:, 2] <= 1) & (X[:, 0] >= -1) & (X[:, 0] <= 2)
    for ax, attributions in zip(figure.axes, [X**3, np.sin(3 * X)], strict=False):
        (field,) = [one for one in ax.collections if isinstance(one, Quiver)]
        np.testing.assert_array_equal(field.U, attributions[inside, 2])
        assert (*ax.get_xlim(), *ax.get_ylim()) == (0, 1, -1, 2)
    assert figure.axes[2].get_xlabel() == "λ ÷ largest ratio"


def test_a_selection_leads_to_its_least_stable_pair(studies):
    X, selection = normal_rows(40, 3), [3, 11, 20]
    ratios = BruteForce(X, np.sin(3 * X)).matrix[selection]
    place, partner = np.unravel_index(ratios.argmax(), ratios.shape)
    legend = drawn(studies["no model"], ["inspector"], selection=selection).axes[0].get_legend()
    assert {text.get_text() for text in legend.texts} == {
        f"Row {selection[place]}",
        f"Row {partner}",
        "Change",
    }


@pytest.mark.parametrize(("r", "lam"), [(0, 1), (np.inf, 0)])
def test_the_ends_of_the_sliders(studies, r, lam):
    panels = ["verdict", "curves", "vectors", "pairs", "radius"]
    figure = drawn(studies["no model"], panels, r=r, lam=lam, view={"colour": "LLE"})
    figure.draw_without_rendering()
    assert len(titles(figure)) == (4 if r else 2)
    assert ("No two distinct rows" in words(figure)) == (not r)


def test_a_sheet_with_nothing_to_draw_says_why(studies):
    assert "needs the model" in words(drawn(studies["loaded"], ["noise"]))


@pytest.mark.parametrize(
    "options",
    [
        {"panels": ["curve"]},
        {"selection": [40]},
        {"view": {"colour": "Predicted"}},
        {"view": {"focus": "model"}},
        {"view": {"plane": [0, 5]}},
        {"view": {"window": [1, 0, 0, 1]}},
    ],
)
def test_a_mistake_is_refused_and_not_left_out(studies, options):
    with pytest.raises(ValueError, match=r"must (be|hold)|no model outputs"):
        drawn(studies["no model"], **({"panels": ["vectors"]} | options))


def test_each_panel_has_its_plot_its_checks_and_its_component(studies):
    analysis = analysis_of(studies["no model"])
    assert {"verdict", *plots(analysis, ViewState(r=1, lam=1).checked(analysis))} == set(PANELS)
    index = Path(__file__).parents[2] / "js/src/explorer/panels/index.tsx"
    components = re.findall(r"^  (\w+): [A-Z]\w+,$", index.read_text("utf-8"), re.MULTILINE)
    assert components == ["sliders", *PANELS]
