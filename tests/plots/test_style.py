"""The plots look like the widgets, refuse clearly, and leave matplotlib as it was."""

import re
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of
from xaiwidgets.plots import _style as style

DRAW = Path(__file__).parents[2] / "js" / "src" / "shared" / "draw"


@pytest.mark.parametrize(
    "name", ["ink", "muted", "alarm", "series", "classes", "sequential", "diverging"]
)
def test_colours_are_those_of_the_light_theme(name):
    light = re.search(r"const LIGHT.*?\n};", (DRAW / "theme.ts").read_text("utf-8"), re.DOTALL)[0]
    entry = re.search(rf"\n  {name}:(.*?)\n(  \w+:|}})", light, re.DOTALL)[1]
    assert re.findall(r"#\w{6}", entry) == np.atleast_1d(getattr(style, name.upper())).tolist()


def test_shapes_are_those_of_the_widgets():
    shapes = re.search(
        r"const SHAPES = \[(.*?)]", (DRAW / "symbols.tsx").read_text("utf-8"), re.DOTALL
    )
    alike = {"Circle": "o", "Triangle": "^", "Square": "s", "Diamond2": "D", "Cross": "P"}
    alike |= {"Star": "*", "Wye": style._WYE}
    assert [alike[name] for name in re.findall(r"symbol(\w+)", shapes[1])] == style.MARKERS


def test_an_explainer_has_its_colour_from_the_widgets():
    labels, X = ["mine", "shap", "ig", "yours", "theirs"], normal_rows(5, 2)
    chosen = style.chosen_series(analysis_of(xw.Study(X, dict.fromkeys(labels, X))), None)
    assert [one.colour for one in chosen] == [style.SERIES[slot] for slot in (1, 3, 0, 2, 4)]


@pytest.mark.parametrize("name", xw.plots.__all__)
def test_a_plot_makes_one_figure_and_changes_no_setting(studies, name):
    plt.close("all")
    settings = dict(mpl.rcParams)
    ax = getattr(xw.plots, name)(studies["network"])
    assert plt.get_fignums() == [ax.figure.number]
    assert dict(mpl.rcParams) == settings
    plt.close(ax.figure)
    with pytest.raises(TypeError, match="must be a Study"):
        getattr(xw.plots, name)(None)
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        getattr(xw.plots, name)(studies["network"], ax=[ax])


NEED_PAIRS = "curves scores distributions worst_pairs inspector pairs breakdown noise guarantees"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "name", "options", "message"),
    [
        *(("network", name, {"r": 1e-9}, "smallest distance") for name in NEED_PAIRS.split()),
        ("network", "curves", {"normalised": True, "lam": 1}, "Leave out lam"),
        ("network", "curves", {"names": ["lime"]}, "must be one of"),
        ("network", "pairs", {"lam": -1}, "at least 0"),
        ("network", "scores", {"score": "astuteness"}, "go together"),
        ("network", "radius", {"radii": [1, 1]}, "two different"),
        ("network", "radius", {"radii": [1e-9, 2e-9]}, "hold near pairs"),
        ("network", "vectors", {"features": ["x0", "x9"]}, "must be one of"),
        ("network", "vectors", {"colour": "output"}, "'predicted', 'label', 'lle'"),
        ("network", "inspector", {"rows": range(7)}, "at most 6"),
        ("loaded", "noise", {}, "needs the model"),
        ("no model", "correctness", {}, "needs the model"),
        ("network", "correctness", {"name": "model"}, "must be one of"),
        ("network", "correctness", {"show": "all"}, "must be one of"),
        ("no model", "faithfulness", {}, "needs the model"),
        ("no explainer", "inspector", {}, "needs an explainer"),
        ("sampled", "guarantees", {}, "real rows"),
        ("one row", "vectors", {}, "One row"),
    ],
)
def test_a_refusal_says_why_and_leaves_no_figure(studies, kind, name, options, message):
    before = plt.get_fignums()
    with pytest.raises(ValueError, match=message):
        getattr(xw.plots, name)(studies[kind], **options)
    assert plt.get_fignums() == before
