"""What the inspector marks and draws, in the widget's payloads and in the plot."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from widgets import cases, drawn_kinds
from widgets.reading import ask, finished, part

import xaiwidgets as xw
from xaiwidgets._inputs import rows
from xaiwidgets._study.study import analysis_of
from xaiwidgets._views.inspector import MARK, subject
from xaiwidgets._views.previews import preview_of
from xaiwidgets.neighbours import Perturbed


def plotted(study, **options):
    return xw.plots.inspector(study, ax=Figure().add_subplot(), **options)


def outlined(ax):
    boxed = [text for text in ax.texts if text.get_bbox_patch()]
    return [one.get_text() for one in boxed if to_hex(one.get_bbox_patch().get_ec()) == MARK]


def opened(explore, study):
    explorer = explore(study, panels=["inspector"])
    assert finished(explorer)["state"] == "done"
    return explorer


def worst_copy(explorer, name):
    return ask(explorer, kind="pair", name=name, r=explorer.r, row=0, other=None)["point"]


@pytest.fixture
def own_kinds(monkeypatch):
    monkeypatch.setattr(rows, "KINDS", [drawn_kinds.Nets, drawn_kinds.Questions, *rows.KINDS])


@pytest.mark.filterwarnings("ignore:Column .income. decides")
def test_slopes_count_for_one_standard_deviation(explore):
    X = pd.DataFrame(cases.rows(40) * [1000, 0.1], columns=["income", "rate"])
    study = xw.evaluate(lambda X: 0.003 * X["income"] + 5 * X["rate"], X, ["lime"], cache=False)
    effects = [0.003, 5] * X.std(ddof=0).to_numpy()
    ax = plotted(study, rows=0)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(effects, rel=0.03)
    assert ax.get_xlabel() == "Effect of one standard deviation"
    series = part(opened(explore, study), "series:lime")
    assert series["inspected"]["title"] == ax.get_xlabel()
    shown = series["attributions"]["flat"][:2] * series["inspected"]["weights"]
    assert shown == pytest.approx(effects, rel=0.03)


def test_only_sampled_values_have_error_bars(explore):
    X = cases.rows(12, 14)
    explainers = {"shap": "shap", "occlusion": "occlusion"}
    study = xw.evaluate(lambda X: np.tanh(X.sum(axis=1)), X, explainers, cache=False)
    reach = 1.96 * np.asarray(study.standard_errors("shap"))
    assert reach.any()
    explorer = opened(explore, study)
    sampled, exact = ask(explorer, kind="rows", rows=[3], names=[*explainers])["attributions"]
    np.testing.assert_allclose(sampled["margins"], reach[3], rtol=1e-5)
    assert exact["margins"] is None
    ax = plotted(study, rows=3)
    order = [int(label.get_text()[1:]) for label in ax.get_yticklabels()]
    widths = [np.ptp(ends[:, 0]) for ends in ax.collections[0].get_segments()]
    np.testing.assert_allclose(widths, 2 * reach[3, order], rtol=1e-5)
    assert not plotted(study, name="occlusion", rows=3).collections


def test_a_table_marks_the_values_that_differ_and_draws_the_change():
    X = np.array([[1, np.nan, 3, 4], [1, np.nan, 7, np.nan], [0, 1, 2, 3.0]])
    values = np.array([[4, 3, 2, 1], [4, 2, 2.5, 1], [0, 0, 0, 0]])
    ax = plotted(xw.Study(X, {"e": values}), rows=[0, 1])
    assert [one.get_text() for one in ax.texts if one.get_color() == MARK] == ["→ 7", "→ missing"]
    assert [bar.get_width() for bar in ax.patches[8:]] == [0, -1, 0.5, 0]


def test_pictures_mark_the_pixels_that_differ_and_draw_the_change():
    images = np.zeros((3, 1, 8, 8))
    images[0, 0, 2, 2] = images[1, 0, 3, 3] = images[:, 0, 6, 6] = 1
    pixels, change = plotted(xw.Study(images, {"e": 2 * images}), rows=[0, 1]).child_axes[4:6]
    coloured = np.ptp(np.asarray(pixels.images[0].get_array()), axis=-1) > 0
    assert np.argwhere(coloured).tolist() == [[2, 2], [3, 3]]
    np.testing.assert_array_equal(change.images[0].get_array(), 2 * (images[1] - images[0])[0])


@pytest.mark.parametrize(
    ("first", "second", "marked", "summary"),
    [
        ("a good film", "a godo film", [[1], [1]], "1 word changed"),
        ("a good film", "A good film", [[0], [0]], "1 word changed"),
        ("a good film", "a film", [[1], []], "1 word removed"),
        ("good film", "so good film too", [[], [0, 3]], "2 words added"),
        ("no no no", "no no", [[2], []], "1 word removed"),
        ("a good film", "a go od film", [[1], [1, 2]], "1 word removed, 2 words added"),
        ("one two", "red hen", [[0, 1], [0, 1]], "2 words changed"),
        ("a film", "", [[0, 1], []], "2 words removed"),
        ("a film", "a film", [[], []], "Nothing shown differs"),
    ],
)
def test_the_words_that_differ(first, second, marked, summary):
    texts = [first, second, "something else"]
    values = [np.arange(1.0, len(text.split()) + 1) for text in texts]
    data = analysis_of(xw.Study(texts, {"e": values})).record.data
    found = preview_of(data).difference(data.features[:2])
    assert (found.marked, found.summary) == (marked, summary)
    assert found.change(*values[:2]).sum() == values[1].sum() - values[0].sum()


def test_a_graph_marks_its_nodes_and_edges(explore, own_kinds):
    copies = Perturbed(drawn_kinds.rewired)
    study = xw.evaluate(drawn_kinds.weight, drawn_kinds.NETS, ["occlusion"], neighbours=copies)
    point = worst_copy(opened(explore, study), "occlusion")
    sides, found = point["values"]["drawings"], point["difference"]

    def named(side):
        labels, edges = sides[side]["labels"], sides[side]["edges"]
        own = ["".join(labels[end] for end in edges[k]) for k in found["edges"][side]]
        return [labels[k] for k in found["marked"][side]], own

    assert [named(0), named(1)] == [(["b"], ["bc"]), (["b", "f"], ["bd", "af"])]
    assert sides[1]["x"][:5] == sides[0]["x"]
    first = plotted(study, rows=[0, 1]).collections[0]
    assert sum(to_hex(colour) == MARK for colour in first.get_colors()) == 2  # ac and de


def test_passages_are_followed_as_they_move(explore, own_kinds):
    copies = Perturbed(drawn_kinds.reordered)
    study = xw.evaluate(drawn_kinds.weight, drawn_kinds.ASKED, ["occlusion"], neighbours=copies)
    found = worst_copy(opened(explore, study), "occlusion")["difference"]
    assert found["places"] == [[2, 0], [1, 1], [0, 2], [-1, 3]]
    assert found["summary"] == "2 sources moved, 1 source added, question changed"
    assert found["heading"] == [[[1], []], [[1], []]]
    assert outlined(plotted(study, rows=[0, 1]))[:2] == ["the", "Louvre?"]


def test_a_figure_and_a_page_have_each_listed_copy(explore):
    X, factors = cases.rows(4), {"change 1": 0.5, "change 2": 2}
    copies = Perturbed(lambda X: X / 2, lambda X: 2 * X)
    study = xw.evaluate(cases.model, X, {"e": cases.smooth}, neighbours=copies, cache=False)
    explorer = opened(explore, study)
    for copy, factor in factors.items():
        sides = subject(analysis_of(study), "e", explorer.r, [1], [1, copy])
        np.testing.assert_allclose(sides.features, [X[1], factor * X[1]])
        explorer.view = {"selection": [1], "copy": [1, copy]}
        legend = explorer.figure().axes[0].get_legend()
        assert f"After {copy}" in [text.get_text() for text in legend.texts]
    kept = [one for one in explorer._for_page()["kept pairs"] if one["question"]["name"] == "e"]
    held = {(one["question"]["row"], one["answer"]["point"]["name"]) for one in kept}
    listed = study.worst_pairs("e", explorer.r, k=99)
    assert held == {(row, f"After {copy}") for row, copy in listed[["i", "copy"]].to_numpy()}


def test_a_reason_gives_a_day_with_no_time(explore):
    X = pd.DataFrame({"when": pd.date_range("2024", periods=20), "amount": cases.rows(20)[:, 0]})
    study = xw.evaluate(lambda rows: rows["when"].dt.day * 1.0, X, ["shap"], scale="standard")
    (row,) = ask(opened(explore, study), kind="reasons", name="shap", rows=[0])["rows"]
    assert row["reasons"][0] == "when = 2024-01-01"
