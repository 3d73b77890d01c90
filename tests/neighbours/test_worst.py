"""The search for the worst nearby point, against closed forms and the points that it reports."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from references import network, normal_rows
from scipy.special import expit
from widgets.reading import ask, finished, part

import xaiwidgets as xw
from xaiwidgets.neighbours import Worst

X = normal_rows(20, 6)
MAP = np.random.default_rng(5).normal(size=(6, 6))


def total(rows):
    return np.asarray(rows, dtype=float).sum(axis=1)


def classifier(rows):
    share = expit(np.asarray(rows, dtype=float)[:, 0])
    return np.column_stack([1 - share, share])


def waves(_, rows):
    return np.sin(2 * np.asarray(rows) @ MAP)


def pairs_of(study, name="e", r=None):
    analysis = study._analysis
    rows = range(len(analysis.record.data))
    return [analysis.pairs.worst_pair(name, row, analysis.radius(r)) for row in rows]


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_linear_map_gives_nearly_its_norm_and_never_more(p):
    study = xw.evaluate(total, X, {"e": lambda _, rows: rows @ MAP.T}, neighbours=Worst(), p=p)
    shares = study.local_lipschitz("e") / np.linalg.norm(MAP, p)
    assert shares.max() <= 1 + 1e-9
    assert np.median(shares) > (0.995 if p == 2 else 0.85)


def test_the_points_are_in_the_shell_keep_their_class_and_give_the_scores(tmp_path):
    seen = []

    def counting(model, rows):
        seen.append(len(rows))
        return waves(model, rows)

    live = xw.evaluate(classifier, X, {"e": counting}, neighbours=Worst(30), r=0.8)
    assert sum(seen) == len(X) * (1 + 30)
    live.save(tmp_path / "study")
    for study in (live, xw.load(tmp_path / "study")):
        points = np.array([pair.features[1] for pair in pairs_of(study)])
        distances = np.linalg.norm(points - X, axis=1)
        assert 0.4 <= distances.min() <= distances.max() <= 0.8
        np.testing.assert_array_equal(points[:, 0] > 0, X[:, 0] > 0)
        ratios = np.linalg.norm(waves(0, points) - waves(0, X), axis=1) / distances
        np.testing.assert_allclose(study.local_lipschitz("e"), ratios)
        assert study.astuteness("e", np.median(ratios)) == 0.5
        assert study.summary().loc["e", "max_ratio"] == pytest.approx(ratios.max())
        assert "lower bounds" in study.methods()
    with pytest.raises(ValueError, match=r"This one has r = 0\.8"):
        study.summary(r=0.3)


def test_it_beats_as_many_uniform_points_and_follows_the_seed():
    rows = normal_rows(10, 30)
    model = network(30)
    found, again, other, uniform = (
        xw.evaluate(model, rows, ["ig"], neighbours=kind, seed=seed, r=1.0, cache=False)
        for kind, seed in [(Worst(), 0), (Worst(), 0), (Worst(), 1), (100, 0)]
    )
    largest = found.local_lipschitz("ig")
    assert np.median(largest / uniform.local_lipschitz("ig")) > 1.5
    np.testing.assert_array_equal(largest, again.local_lipschitz("ig"))
    assert not np.array_equal(largest, other.local_lipschitz("ig"))


@pytest.mark.parametrize("kind", [Worst(20), 20], ids=["worst", "uniform"])
def test_categories_and_missing_numbers_stay_and_the_distance_is_true(kind):
    frame = pd.DataFrame(X[:, :3] * [1, 10, 100], columns=list("abc")).assign(d=list("xy") * 10)
    frame.loc[::3, "a"] = np.nan

    def model(rows):
        return rows[["a", "b", "c"]].fillna(0).sum(axis=1) + (rows["d"] == "x")

    study = xw.evaluate(model, frame, ["occlusion"], neighbours=kind, scale="standard", r=0.5)
    spreads = frame[["a", "b", "c"]].std(ddof=0).to_numpy()
    for pair in pairs_of(study, "occlusion"):
        row, point = pair.features
        assert (point[3], np.isnan(point[0])) == (row[3], np.isnan(row[0]))
        steps = (point - row)[:3] / spreads
        assert pair.distance == pytest.approx(np.sqrt(np.nansum(steps**2)))


def test_it_searches_in_an_embedding_and_by_any_distance():
    def embed(rows):
        return 3 * np.tanh(rows)

    study = xw.evaluate(
        total, X, {"e": waves}, neighbours=Worst(12), embed=embed, distance="cosine", r=0.5
    )
    for pair in pairs_of(study):
        apart = np.linalg.norm(np.diff(embed(pair.features), axis=0))
        own, theirs = (one / np.linalg.norm(one) for one in waves(0, pair.features))
        assert 0.25 <= apart <= 0.5 + 1e-9
        assert pair.ratio == pytest.approx(np.linalg.norm(own - theirs) / apart)


def test_a_row_whose_class_ends_within_half_the_radius_is_counted_apart():
    def island(rows):
        inside = np.linalg.norm(rows - X[3], axis=1) < 0.1
        return np.column_stack([~inside, inside]) * 0.8 + 0.1

    study = xw.evaluate(island, X, {"e": waves}, neighbours=Worst(4), r=0.5)
    assert np.flatnonzero(np.isnan(study.local_lipschitz("e"))).tolist() == [3]
    assert any("For 1 row, no point" in note for note in study.verdict().notes)


def test_the_inspector_shows_the_point_and_each_radius_has_its_own_search():
    study = xw.evaluate(classifier, X, {"e": waves}, neighbours=Worst(6))
    explorer = xw.explore(study)
    try:
        assert finished(explorer)["state"] == "done"
        counts = part(explorer, "series:e")["grid"]["counts"]
        for radius, within in zip(counts["radii"], counts["within"], strict=True):
            expected = study.astuteness("e", counts["lams"], radius) * len(X)
            np.testing.assert_allclose(within, expected)
        shown = ask(explorer, kind="pair", name="e", r=explorer.r, row=2, other=None)
        assert shown["point"]["name"] == "Worst point found"
        assert shown["measures"][1] == study.local_lipschitz("e")[2]
    finally:
        explorer.close()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Worst(4), xw.neighbours.Perturbed()], ids=["worst", "perturbed"])
def test_every_plot_and_report_that_needs_no_pair_of_rows(kind):
    study = xw.evaluate(network(6), X, ["ig", "smoothgrad"], neighbours=kind)
    for name in set(xw.plots.__all__) - {"guarantees"}:
        assert getattr(xw.plots, name)(study, ax=Figure().add_subplot()).has_data(), name
    for table in (study.intervals(1.0), study.differences(), study.feature_changes("ig")):
        assert len(table)


def test_what_cannot_be_searched_is_refused():
    with pytest.raises(ValueError, match="budget must be"):
        Worst(1)
    with pytest.raises(ValueError, match="fixed array"):
        xw.evaluate(total, X, {"e": X}, neighbours=Worst())
    with pytest.raises((TypeError, ValueError), match="evaluate"):
        xw.Study(X, {"e": X}, neighbours=Worst())
