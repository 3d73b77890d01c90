"""Studies of the nearest rows and of given pairs, against brute force."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from references import TIE, network, normal_rows
from scipy.spatial.distance import pdist, squareform
from widgets.reading import ask, finished, page_contents, part

import xaiwidgets as xw
from xaiwidgets._widgets.explorer.payloads import thinning
from xaiwidgets.neighbours import Nearest, Pairs, _space

X = np.round(normal_rows(60, 3), 1)
X[7] = X[5]
PSI = np.tanh(X @ normal_rows(3, 3)) + 0.1 * (np.arange(60) == 7)[:, None]
GIVEN = [(0, 9), (9, 0), (5, 7), (3, 50), (50, 4), (12, 13), (40, 2), (7, 30)]
KINDS = pytest.mark.parametrize("kind", [Nearest(3), Pairs(GIVEN)], ids=["nearest", "given"])


def apart(values, p):
    return squareform(pdist(values, "minkowski", p=p))


def linked(kind, distances):
    """Return a symmetric matrix that says which two rows make a pair."""
    found = np.zeros(distances.shape, bool)
    if isinstance(kind, Pairs):
        found[tuple(kind.pairs.T)] = True
    else:
        order = np.where(distances > 0, distances.round(9), np.inf).argsort(kind="stable")
        np.put_along_axis(found, order[:, : kind.k], True, axis=1)
    return (found | found.T) & (distances > 0)


@KINDS
@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("share", [None, 0.6])
def test_scores_equal_brute_force(kind, p, share):
    distances, changes = apart(X, p), apart(PSI, p)
    near = linked(kind, distances)
    r = share and np.quantile(distances[near], share)
    near &= distances <= (r or np.inf) * TIE
    ratios = pd.DataFrame(changes / np.where(near, distances, np.nan))
    each = ratios.to_numpy()[np.triu(near)]
    study = xw.Study(X, {"a": PSI}, neighbours=kind, p=p)
    expected = {
        "pairs": len(each),
        "mean_ratio": each.mean(),
        "max_ratio": each.max(),
        "normalised_astuteness": 1 - each.mean() / each.max(),
        "locality": changes[near].mean() / changes[distances > 0].mean(),
        "rows_with_neighbours": near.any(axis=1).sum(),
        "duplicate_pairs": 1,
    }
    assert study.summary(r).loc["a", list(expected)].to_dict() == pytest.approx(expected)
    assert study.astuteness("a", each.mean(), r) == pytest.approx(np.mean(each <= each.mean()))
    np.testing.assert_allclose(study.local_lipschitz("a", r), ratios.max(axis=1))
    np.testing.assert_allclose(study.average_sensitivity("a", r), ratios.mean(axis=1))
    np.testing.assert_allclose(study.worst_pairs("a", r, k=3)["ratio"], np.sort(each)[:-4:-1])


def test_a_table_with_categories_and_gaps_gets_the_nearest_of_all_its_pairs():
    frame = pd.DataFrame(X, columns=list("abc")).assign(c=pd.Categorical(np.arange(60) % 3))
    frame.loc[::7, "a"] = np.nan
    every = xw.Study(frame, {"a": PSI}).worst_pairs("a", np.inf, k=2000)
    distances = np.zeros((60, 60))
    distances[every["i"], every["j"]] = every["distance"]
    near = linked(Nearest(4), distances + distances.T)
    found = xw.Study(frame, {"a": PSI}, neighbours=Nearest(4)).worst_pairs("a", k=2000)
    assert sorted(found[["i", "j"]].to_numpy().tolist()) == np.argwhere(np.triu(near)).tolist()


@KINDS
def test_a_saved_study_keeps_its_pairs_and_exports_name_them(kind, tmp_path):
    study = xw.evaluate(network(3), X, ["ig", "saliency"], neighbours=kind)
    study.save(tmp_path / "study")
    loaded = xw.load(tmp_path / "study")
    pd.testing.assert_frame_equal(loaded.summary(), study.summary())
    words = "3 nearest neighbours" if isinstance(kind, Nearest) else "given pairs"
    for text in (loaded.methods(), loaded.to_latex(), repr(loaded)):
        assert words in text
    loaded.to_csv(tmp_path / "scores.csv")
    pairs = linked(kind, apart(X, 2)).sum() // 2
    assert pd.read_csv(tmp_path / "scores.csv")["pairs"].tolist() == [pairs, pairs]


@KINDS
def test_the_sliders_of_the_explorer_and_of_a_comparison_count_those_pairs(kind, tmp_path):
    distances, changes = apart(X, 2), apart(PSI, 2)
    near = np.triu(linked(kind, distances))
    study = xw.Study(X, {"a": PSI}, neighbours=kind)
    explorer = xw.explore(study)
    try:
        assert finished(explorer)["state"] == "done"
        counts = part(explorer, "series:a")["grid"]["counts"]
        kept = distances[near] <= counts["radii"][:, None, None] * TIE
        under = changes[near] / distances[near] <= counts["lams"][:, None] * TIE
        np.testing.assert_array_equal(counts["within"], (kept & under).sum(axis=2))
        assert counts["within"][-1, -1] == near.sum() > counts["within"][0, -1]
        found = ask(explorer, kind="neighbours", row=50, r=explorer.r)["rows"]
        assert sorted(found) == np.flatnonzero((near | near.T)[50]).tolist()
        explorer.save_html(tmp_path / "page.html")
        assert "dots" in page_contents(tmp_path / "page.html")[0]["parts"]
    finally:
        explorer.close()
    other = xw.Study(X, {"a": 2 * PSI}, neighbours=kind)
    comparison = xw.compare({"one": study, "two": other})
    try:
        assert comparison.r == pytest.approx(distances[near].max())
    finally:
        comparison.close()


@pytest.mark.slow
@KINDS
def test_every_plot_draws(kind):
    explainers = {"ig": "ig", "smoothgrad": xw.explainers.SmoothGrad(samples=8)}
    study = xw.evaluate(network(3), X, explainers, neighbours=kind)
    for name in xw.plots.__all__:
        assert getattr(xw.plots, name)(study, ax=Figure().add_subplot()).has_data(), name


def test_a_large_study_says_what_it_samples_and_what_it_thins(monkeypatch):
    rows = normal_rows(2000, 4)
    exact = xw.Study(rows, {"a": np.tanh(rows)}, neighbours=Nearest())
    truth, median = exact.summary().loc["a"], exact.median_distance
    assert "sample" not in exact.methods()
    monkeypatch.setattr(_space, "MOST_EXACT_ROWS", 1000)
    monkeypatch.setattr(thinning, "_MOST_WHOLE_ROWS", 1000)
    monkeypatch.setattr(thinning, "_DRAWN_ROWS", 500)
    study = xw.Study(rows, {"a": np.tanh(rows)}, neighbours=Nearest())
    found = study.summary().loc["a"]
    assert found["mean_ratio"] == truth["mean_ratio"]
    assert found["locality"] == pytest.approx(truth["locality"], rel=0.005)
    assert study.median_distance == pytest.approx(median, rel=0.005)
    for text in (study.methods(), " ".join(study.verdict().notes)):
        assert "seeded sample of 1,000,000 of all 1,999,000 pairs" in text
    explorer = xw.explore(study)
    try:
        sampled, thinned = finished(explorer)["notes"]
        assert "seeded sample" in sampled
        assert "500 of the 2,000 rows" in thinned
        drawn, grid = part(explorer, "overview")["drawn"], part(explorer, "series:a")["grid"]
        levels, (low, high) = grid["levels"]["lle"], grid["levelRange"]
        assert (levels["$at"].tolist(), levels["length"]) == (drawn.tolist(), 2000)
        shown = low * (high / low) ** ((levels["values"][-1] - 1) / 254)
        np.testing.assert_allclose(shown, study.local_lipschitz("a")[drawn], rtol=0.02)
        assert grid["pairs"][-1] == truth["pairs"]
    finally:
        explorer.close()


@pytest.mark.parametrize(("width", "local"), [(2, True), (30, False)])
def test_a_median_radius_that_is_not_local_names_the_nearest_rows(width, local):
    rows = normal_rows(100, width)
    study = xw.Study(rows, {"a": np.tanh(rows)})
    explorer = xw.explore(study)
    try:
        for notes in (study.verdict().notes, finished(explorer)["notes"]):
            assert any("not local" in note and "Nearest" in note for note in notes) != local
    finally:
        explorer.close()


def test_the_refusal_of_too_many_rows_names_a_way_out_that_works(monkeypatch):
    monkeypatch.setenv("XAIWIDGETS_MAX_CORE_HOURS", "1e-12")
    for make in (
        lambda **options: xw.Study(X, {"a": PSI}, **options),
        lambda **options: xw.evaluate(network(3), X, ["saliency"], **options),
    ):
        with pytest.raises(ValueError, match="Nearest"):
            make()
        assert make(neighbours=Nearest(1)).summary()["pairs"].iloc[0] >= 30


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Nearest(0), "k must be"),
        (lambda: Nearest(2.5), "k must be"),
        (lambda: Nearest(60), "X has 60. Choose a k of at most 59"),
        (lambda: Pairs([]), "no pairs"),
        (lambda: Pairs([(0, 1), (2,)]), "different lengths"),
        (lambda: Pairs([[0, 1, 2], [3, 4, 5]]), "Transpose"),
        (lambda: Pairs([(0.5, 1)]), "whole numbers"),
        (lambda: Pairs([("a", "b")]), "get_indexer"),
        (lambda: Pairs([(0, 1), (-1, 2)]), r"negative, but Pairs holds \(-1, 2\)"),
        (lambda: Pairs([(3, 3)]), "itself"),
        (lambda: Pairs([(0, 60)]), r"0 to 59, but Pairs holds \(0, 60\)"),
        (lambda: Pairs([(5, 7)]), "identical rows"),
    ],
)
def test_bad_pairs_are_refused_before_any_explanation(make, cause):
    def explain(*arguments):
        pytest.fail("It explained first.")

    with pytest.raises((TypeError, ValueError), match=cause):
        xw.evaluate(network(3), X, {"mine": explain}, neighbours=make())
    with pytest.raises((TypeError, ValueError), match=cause):
        xw.Study(X, {"a": PSI}, neighbours=make())
