"""A new neighbourhood or distance, each written here in a few lines, gets every score and view."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from references import BruteForce, network, normal_rows
from scipy.spatial.distance import pdist
from widgets.reading import ask, finished, page_contents, part

import xaiwidgets as xw
from xaiwidgets import neighbours
from xaiwidgets._analysis.analysis import Analysis
from xaiwidgets._metrics import distances
from xaiwidgets._metrics.edges import Edges
from xaiwidgets._metrics.vectors import Vectors
from xaiwidgets._runtime.resources import Resources
from xaiwidgets._study.study import analysis_of, study_of


@dataclass
class Within(neighbours.Neighbourhood):
    """Rows at most this many positions apart."""

    kind = "within"
    phrase = "rows close in order"

    reach: int

    def sentence(self, within, distances):
        return f"Rows up to {self.reach} apart were compared within {within}."

    def edges(self, name, radius):
        ends = np.array(np.triu_indices(len(self.space.data), 1))
        ends = ends[:, ends[1] - ends[0] <= self.reach]
        return Edges(
            *ends, self.space.points.between(*ends), self.space.vectors(name).between(*ends)
        )


@dataclass(frozen=True)
class Sizes(distances.Distance):
    kind = "sizes"
    phrase = "their sizes"

    def vectors(self, explanations):
        return Vectors(np.abs(explanations.values), 2)


X = np.round(normal_rows(60, 3), 1)
X[7] = X[5]


def evaluated(**options):
    return xw.evaluate(network(3), X, ["ig", "saliency"], cache=False, **options)


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_list_of_all_pairs_leaves_the_tables_that_the_tiles_do(p):
    listed, tiled = evaluated(neighbours=Within(60), p=p), evaluated(p=p)
    for table in (
        lambda study: study.summary([0.5, 1.0, 2.0, 9.0], controls=True),
        lambda study: study.intervals([0.0, 0.05, 0.2], 1.5),
        lambda study: study.differences(lam=0.1),
        lambda study: study.worst_pairs("ig", k=120),
        lambda study: study.breakdown("border"),
        lambda study: study.feature_changes("ig"),
        lambda study: study.bounds(),
    ):
        pd.testing.assert_frame_equal(table(listed), table(tiled), rtol=1e-9)


def test_some_pairs_score_as_by_brute_force_and_are_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(neighbours, "KINDS", [*neighbours.KINDS, Within])
    evaluated(neighbours=Within(3)).save(tmp_path / "study")
    study = xw.load(tmp_path / "study")
    truth, (i, j) = BruteForce(X, study.attributions["ig"], r=2.5), np.triu_indices(len(X), 1)
    near = truth.near & (j - i <= 3)
    ratios, scores = truth.changes[near] / truth.distances[near], study.summary(2.5).loc["ig"]
    overall = truth.changes[truth.distances > 0].mean()
    assert scores[["pairs", "mean_ratio", "max_ratio", "locality"]].tolist() == pytest.approx(
        [near.sum(), ratios.mean(), ratios.max(), truth.changes[near].mean() / overall]
    )
    assert analysis_of(study).pairs.near(10, 2.5).tolist() == sorted(
        [*j[near & (i == 10)], *i[near & (j == 10)]]
    )
    assert "Rows up to 3 apart" in study.methods()


def within_three(study, r):
    """Return the distances and ratios of IG's near pairs, and their ends."""
    truth, (i, j) = BruteForce(X, study.attributions["ig"], r=r), np.triu_indices(len(X), 1)
    near = truth.near & (j - i <= 3)
    return truth.distances[near], truth.changes[near] / truth.distances[near], i[near], j[near]


def test_some_pairs_are_explored_and_kept_as_a_page(tmp_path):
    study = evaluated(neighbours=Within(3))
    distances, ratios, i, j = within_three(study, np.inf)
    explorer = xw.explore(study)
    try:
        assert finished(explorer)["state"] == "done"
        assert part(explorer, "overview")["words"]["protocol"] == "rows close in order"
        assert "error" not in part(explorer, "verdicts")
        grid, widest = part(explorer, "series:ig")["grid"], part(explorer, "stops")["radii"][-1]
        assert grid["pairs"][-1] == len(ratios)
        assert grid["scores"]["mean_ratio"][-1] == pytest.approx(ratios.mean())
        dots = ask(explorer, kind="dots", name="ig", r=widest)["distances"]
        np.testing.assert_allclose(dots[dots > 0], distances, rtol=1e-6)
        worst = ask(explorer, kind="pair", name="ig", r=widest, row=i[ratios.argmax()], other=None)
        assert worst["other"] == j[ratios.argmax()]
        explorer.save_html(tmp_path / "page.html")
        parts = page_contents(tmp_path / "page.html")[0]["parts"]
        assert parts["dots"]["tree"]["distances"]["shape"] == [len(dots)]
    finally:
        explorer.close()


@pytest.mark.parametrize("name", xw.plots.__all__)
def test_every_plot_draws_of_listed_pairs_what_it_does_of_the_tiles(name):
    def marks(study):
        ax = getattr(xw.plots, name)(study, ax=Figure().add_subplot())
        lines = [line.get_xydata() for line in ax.lines]
        shapes = [patch.get_verts() for patch in ax.patches]
        return np.vstack([*lines, *shapes, *(one.get_offsets() for one in ax.collections)])

    explainers = {"ig": "ig", "smoothgrad": xw.explainers.SmoothGrad(samples=8)}
    listed, tiled = (
        xw.evaluate(network(3), X, explainers, neighbours=own) for own in (Within(60), None)
    )
    np.testing.assert_allclose(marks(listed), marks(tiled), rtol=1e-6, atol=1e-9)


def test_plots_draw_only_the_neighbourhoods_pairs():
    study = evaluated(neighbours=Within(3))
    distances, ratios, _, _ = within_three(study, 2.5)
    dots = xw.plots.pairs(study, "ig", 2.5, ax=Figure().add_subplot()).collections[0].get_offsets()
    np.testing.assert_allclose(np.sort(dots[:, 0]), np.sort(distances))
    bars = xw.plots.scores(study, 2.5, score="max_ratio", ax=Figure().add_subplot())
    assert bars.patches[0].get_width() == pytest.approx(ratios.max())
    assert bars.get_title("left") == "Scores, rows close in order within r = 2.5"


def test_another_distance_changes_the_explanations_ratios_alone(tmp_path, monkeypatch):
    plain = evaluated(p=1)
    record = replace(analysis_of(plain).record, distance=Sizes())
    study_of(Analysis(record, Resources())).save(tmp_path / "study")
    with pytest.raises(ValueError, match="does not know the kind 'sizes'"):
        xw.load(tmp_path / "study")
    monkeypatch.setattr(distances, "KINDS", [*distances.KINDS, Sizes])
    study, apart = xw.load(tmp_path / "study"), pdist(X, "cityblock")
    ratios = pdist(np.abs(plain.attributions["ig"]))[apart > 0] / apart[apart > 0]
    assert study.summary(np.inf).loc["ig", "mean_ratio"] == pytest.approx(ratios.mean())
    assert study.summary(names=["model"]).equals(plain.summary(names=["model"]))
    assert "explanations by their sizes" in study.methods()
    with pytest.raises(ValueError, match="about norms"):
        study.bounds()
