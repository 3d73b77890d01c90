"""Each `distance=`, against scipy and plain loops, and in all that a study says and writes."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from references import network, normal_rows
from scipy.spatial.distance import pdist
from scipy.stats import rankdata, spearmanr
from widgets.reading import finished, page_contents, part

import xaiwidgets as xw

NAMES = ["cosine", "rank", "top-1", "top-3"]


def changes_by_hand(psi, distance):
    """Return the distance of each pair, in the order of `pdist`."""
    if distance.startswith("top-"):
        k = int(distance[4:])
        lists = [
            {(j, row[j] > 0) for j in np.argsort(-np.abs(row), kind="stable")[:k] if row[j]}
            or {"none"}
            for row in psi
        ]
        pairs = itertools.combinations(lists, 2)
        return np.array([1 - len(a & b) / max(len(a), len(b)) for a, b in pairs])
    if distance == "rank":
        psi = rankdata(psi, axis=1) - (psi.shape[1] + 1) / 2
    return pdist([row / (np.linalg.norm(row) or 1) for row in psi])


def scores_by_hand(apart, changes, near=None):
    near = (apart > 0) & (apart <= np.median(apart) * (1 + 1e-9) if near is None else near)
    ratios = changes[near] / apart[near]
    return [ratios.mean(), ratios.max(), changes[near].mean() / changes[apart > 0].mean()]


def scores_of(study, name, **options):
    return study.summary(**options).loc[name, ["mean_ratio", "max_ratio", "locality"]].tolist()


def awkward(rows, features):
    """Rows, and explanations with ties, zeros, a constant row and too few reasons."""
    X = normal_rows(rows, features)
    psi = np.round(2 * np.tanh(X) + np.roll(X, 1, axis=1))
    psi[3], psi[4], psi[5], psi[6, 1:] = 0, 0, -2, 0
    return X, psi


@pytest.mark.parametrize("distance", NAMES)
@pytest.mark.parametrize(("rows", "features", "p"), [(300, 4, 1), (70, 30, np.inf), (40, 300, 2)])
def test_scores_equal_brute_force(distance, rows, features, p):
    X, psi = awkward(rows, features)
    study = xw.Study(X, {"a": psi}, p=p, distance=distance)
    apart, changes = pdist(X, "minkowski", p=p), changes_by_hand(psi, distance)
    assert scores_of(study, "a") == pytest.approx(scores_by_hand(apart, changes), rel=1e-9)
    assert scores_of(study, "control: identity", controls=True) == pytest.approx(
        scores_by_hand(apart, changes_by_hand(X, distance)), rel=1e-9
    )


@pytest.mark.parametrize("k", [255, 256, 600])
def test_many_shared_reasons_are_all_counted(k):
    X = normal_rows(20, 600)
    psi = 5 + X
    psi[0, :5] *= -1
    found = scores_of(xw.Study(X, {"a": psi}, distance=f"top-{k}"), "a")
    assert found == pytest.approx(scores_by_hand(pdist(X), changes_by_hand(psi, f"top-{k}")))


def test_they_are_functions_of_the_cosine_and_of_spearmans_correlation():
    X, psi = normal_rows(2, 12), np.round(normal_rows(4, 12)[2:], 1)
    known = {"cosine": 1 - pdist(psi, "cosine")[0], "rank": spearmanr(*psi)[0]}
    for distance, correlation in known.items():
        study = xw.Study(X, {"a": psi}, distance=distance)
        assert study.worst_pairs("a")["change"][0] == pytest.approx(np.sqrt(2 - 2 * correlation))
        assert study.summary()["note"]["a"].endswith(f"of {correlation:.2f}")


@pytest.mark.parametrize("distance", NAMES)
@pytest.mark.parametrize("neighbours", [None, xw.neighbours.Nearest(3)])
@pytest.mark.parametrize("features", [5, 200])
def test_explanations_that_differ_only_in_size_are_equal(distance, neighbours, features):
    X = normal_rows(50, features)
    psi = np.geomspace(1e-200, 1e100, 50)[:, None] * X[0]
    summary = xw.Study(X, {"a": psi}, distance=distance, neighbours=neighbours).summary()
    assert summary.loc["a", ["max_ratio", "normalised_astuteness"]].tolist() == [0, 1]


@pytest.mark.parametrize("distance", NAMES)
def test_given_pairs_use_the_distance_too(distance):
    X, psi = awkward(30, 6)
    pairs = list(itertools.combinations(range(30), 2))
    study = xw.Study(X, {"a": psi}, distance=distance, neighbours=xw.neighbours.Pairs(pairs[::7]))
    near = np.arange(len(pairs)) % 7 == 0
    expected = scores_by_hand(pdist(X), changes_by_hand(psi, distance), near)
    assert scores_of(study, "a") == pytest.approx(expected)


@pytest.mark.parametrize("distance", ["top-0", "top-k", "top-2.5", "Cosine", "", None, 3])
def test_an_unknown_distance_is_refused_with_the_known_ones(distance):
    with pytest.raises(ValueError, match=r'"norm", "cosine", "rank".*"top-3"'):
        xw.Study(normal_rows(5, 3), {"a": normal_rows(5, 3)}, distance=distance)


def test_more_reasons_than_features_are_refused_before_any_explainer_runs():
    def explainer(model, X):
        pytest.fail("It ran.")

    with pytest.raises(ValueError, match=r'X has 3\. Choose from "top-1" to "top-3"'):
        xw.evaluate(lambda X: X.sum(axis=1), normal_rows(5, 3), [explainer], distance="top-4")


@pytest.fixture(scope="module")
def top_three():
    X = normal_rows(60, 6)
    return X, xw.evaluate(network(6), X, ["ig", "saliency"], distance="top-3", cache=False)


def shared_reasons(X, psi, r):
    reasons = [{(j, row[j] > 0) for j in np.argsort(-np.abs(row))[:3]} for row in psi]
    shared = np.array([len(a & b) for a, b in itertools.combinations(reasons, 2)])
    return f"{shared[pdist(X) <= r * (1 + 1e-9)].mean():.1f}"


def test_top_three_reads_in_plain_words_at_each_radius(top_three):
    X, study = top_three
    for r in (1.8, 4.0):
        ig = shared_reasons(X, study.attributions["ig"], r)
        saliency = shared_reasons(X, study.attributions["saliency"] * X.std(axis=0), r)
        said = f"neighbours share {ig} of their top 3 reasons"
        assert study.summary(r)["note"]["ig"] == said
        assert study.verdict(r).sentences[-1].endswith(f"{said}; with Saliency, {saliency}.")


def test_what_a_study_writes_names_the_distance(top_three, tmp_path):
    _, study = top_three
    study.save(tmp_path / "study")
    loaded = xw.load(tmp_path / "study")
    pd.testing.assert_frame_equal(loaded.summary(), study.summary())
    assert pd.read_csv(io.StringIO(loaded.to_csv()))["distance"].tolist() == ["top-3"] * 2
    for text in (loaded.to_latex(), loaded.methods()):
        assert "by their top 3 reasons" in text
    ax = xw.plots.pairs(loaded, "ig", ax=Figure().add_subplot())
    assert ax.get_ylabel().replace("\n", " ") == "Share of the top 3 that differs"
    with pytest.raises(ValueError, match='hold for distance="norm" alone'):
        study.bounds()


def test_widgets_follow_the_distance_and_speak_of_no_units(top_three, tmp_path):
    X, study = top_three
    explorer, comparison = xw.explore(study), xw.compare({"a": study, "b": study})
    try:
        assert finished(explorer)["state"] == "done"
        overview, verdicts = part(explorer, "overview"), part(explorer, "verdicts")
        assert "explanations by their top 3 reasons" in overview["facts"]
        assert not any("slopes" in score["help"] for score in overview["scores"])
        assert part(explorer, "series:ig")["unit"] == "none"
        for r, verdict in list(zip(verdicts["radii"], verdicts["verdicts"], strict=True))[5::9]:
            shared = shared_reasons(X, study.attributions["ig"], r)
            assert f"share {shared} of their top 3" in verdict["sentences"][-1]
        explorer.save_html(tmp_path / "page.html")
        assert "top 3 reasons" in str(page_contents(tmp_path / "page.html")[0]["parts"]["verdicts"])
    finally:
        explorer.close()
        comparison.close()


def test_a_note_says_where_the_distance_may_mislead():
    X, psi = awkward(20, 5)
    notes = xw.Study(X, {"a": psi}, distance="cosine").verdict().notes
    assert f"a: {np.sum(~psi.any(axis=1))} rows have only zeros" in notes[-1]


def test_seeds_and_features_are_compared_in_the_studys_distance():
    X, lime = normal_rows(30, 5), xw.explainers.LIME(samples=20)
    runs = [xw.evaluate(network(5), X, {"lime": lime}, distance="top-2", seed=k) for k in (0, 1)]
    first, second = (run.attributions["lime"] * X.std(axis=0) for run in runs)
    seeds = np.mean(
        [changes_by_hand(np.array(two), "top-2") for two in zip(first, second, strict=True)]
    )
    near = changes_by_hand(first, "top-2")[pdist(X) <= np.median(pdist(X))].mean()
    noise = runs[0].sampling_noise(seeds=2)["relative_to_neighbours"]["lime"]
    assert noise == pytest.approx(seeds / near)
    psi = np.column_stack([100 * np.arange(1, 31), X[:, 1], np.zeros((30, 3))])
    moved = xw.Study(X, {"a": psi}, distance="top-2").feature_changes("a")["share_of_change"]
    assert moved["x1"] == 1
