"""`embed=`: distances between rows in the user's own space, against scipy."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from references import network, normal_rows
from scipy.spatial.distance import pdist, squareform
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from study.test_distances import changes_by_hand, scores_by_hand, scores_of

import xaiwidgets as xw
from xaiwidgets._metrics.stretch import stretch
from xaiwidgets._study.study import analysis_of

X = normal_rows(40, 5)
PSI = np.tanh(2 * X)
OWN = {"a": lambda model, rows: np.tanh(2 * rows)}


def model(rows):
    return rows.sum(axis=1)


def bent(rows):
    return np.column_stack([np.tanh(rows[:, :3]), rows[:, 3] * rows[:, 4]])


def hidden():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = torch.nn.Linear(5, 7), torch.nn.BatchNorm1d(7), torch.nn.Dropout(), torch.nn.Tanh()
    return torch.nn.Sequential(*layers)


@pytest.mark.parametrize("distance", ["norm", "top-2"])
@pytest.mark.parametrize("p", [1, 2])
def test_scores_equal_brute_force(distance, p):
    apart = pdist(bent(X), "minkowski", p=p)
    options = {"p": p, "distance": distance, "embed": bent}
    for study in (xw.Study(X, {"a": PSI}, **options), xw.evaluate(model, X, OWN, **options)):
        for name, psi in (("a", PSI), ("control: identity", X)):
            norm = distance == "norm"
            changes = pdist(psi, "minkowski", p=p) if norm else changes_by_hand(psi, distance)
            found = scores_of(study, name, controls=True)
            assert found == pytest.approx(scores_by_hand(apart, changes))


def test_the_nearest_rows_are_those_of_the_embedding():
    nearest = squareform(pdist(bent(X))).argsort(axis=1)[:, 1]
    study = xw.evaluate(model, X, OWN, embed=bent, neighbours=xw.neighbours.Nearest(1))
    found = study.worst_pairs("a", k=100)[["i", "j"]].to_numpy().tolist()
    assert set(map(frozenset, found)) == set(map(frozenset, enumerate(nearest)))


@pytest.mark.parametrize("rows", [X, pd.DataFrame(X), torch.tensor(X)])
@pytest.mark.parametrize("in_a_function", [False, True])
def test_a_module_runs_in_evaluation_mode_and_is_left_as_it_was(rows, in_a_function):
    module = hidden()
    embed = (lambda batch: module(batch)) if in_a_function else module  # noqa: PLW0108
    before, generator = pickle.dumps(module[1].running_mean.numpy()), torch.get_rng_state()
    found = xw.Study(rows, {"a": PSI}, embed=embed).median_distance
    assert module.training
    assert pickle.dumps(module[1].running_mean.numpy()) == before
    assert torch.equal(torch.get_rng_state(), generator)
    vectors = module.eval()(torch.tensor(X).float()).detach()
    assert found == pytest.approx(np.median(pdist(vectors)), rel=1e-5)


def test_a_module_may_take_tokens():
    tokens, table = (3 * np.abs(X)).astype(int), torch.nn.Embedding(20, 2)
    expected = np.median(pdist(table.weight.detach().numpy()[tokens].reshape(40, -1)))
    assert xw.Study(tokens, {"a": PSI}, embed=table).median_distance == pytest.approx(expected)


def test_a_transformer_gets_the_table_and_no_column_is_said_to_drown_the_rest():
    table = pd.DataFrame({"pay": 1e6 * X[:, 0], "age": X[:, 1], "town": list("abcd") * 10})
    steps = (StandardScaler(), ["pay", "age"]), (OneHotEncoder(), ["town"])
    fitted = make_column_transformer(*steps, sparse_threshold=1).fit(table)
    study = xw.Study(table, {"a": PSI[:, :3]}, embed=fitted)
    expected = np.median(pdist(fitted.transform(table).toarray()))
    assert study.median_distance == pytest.approx(expected)


def test_rows_that_the_embedding_merges_are_reported():
    with pytest.warns(UserWarning, match="gives 40 rows the same vector as a different row"):
        xw.Study(X, {"a": PSI}, embed=lambda rows: rows[:, 0] > 0)


@pytest.mark.parametrize(
    ("embed", "error", "message"),
    [
        (X, TypeError, "pass lambda rows: vectors"),
        (PCA, TypeError, "a fitted transformer"),
        (PCA(), ValueError, "embed failed.*not fitted"),
        (lambda rows: rows[1:], ValueError, r"for 40 rows it returned shape \(39, 5\)"),
        (lambda rows: rows[:, :0], ValueError, "one vector for each row"),
        (lambda rows: None, ValueError, "What embed returns must be an array"),
        (lambda rows: np.where(rows == X[7, 1], np.nan, rows), ValueError, "NaN .* in row 7"),
        (np.zeros_like, ValueError, "all 40 rows the same vector"),
        (lambda rows: rows - rows.mean(axis=0), ValueError, "another vector in another call"),
    ],
)
def test_a_bad_embed_is_refused_before_any_explainer_runs(embed, error, message):
    calls = []
    with pytest.raises(error, match=message):
        xw.evaluate(model, X, {"a": lambda *given: calls.append(1)}, embed=embed, neighbours=3)
    assert not calls


def test_a_ball_in_a_scaled_space_is_the_plain_ball_scaled():
    plain = xw.evaluate(model, X, OWN, neighbours=6, r=0.2)
    scaled = xw.evaluate(model, X, OWN, neighbours=6, r=20, embed=lambda rows: 100 * rows)
    assert 100 * scaled.local_lipschitz("a") == pytest.approx(plain.local_lipschitz("a"))


@pytest.mark.parametrize(("distance", "embed"), [("norm", bent), ("rank", bent), ("cosine", None)])
def test_sampled_points_are_scored_as_they_lie(distance, embed, tmp_path):
    seen = []

    def recorded(model, rows):
        seen.append(rows)
        return np.tanh(2 * rows)

    study = xw.evaluate(
        model, X, {"a": recorded}, neighbours=4, r=0.3, distance=distance, embed=embed
    )
    by_row = seen[-1].reshape(5, 40, 5).swapaxes(0, 1)  # each row, and then its points
    apart = np.array([pdist((embed or np.asarray)(one))[:4] for one in by_row])
    assert 0.29 < apart.max() <= 0.3 * (1 + 1e-9)
    study.save(tmp_path / "study")
    for name, explain in (("a", lambda rows: np.tanh(2 * rows)), ("control: identity", np.asarray)):
        measure = pdist if distance == "norm" else lambda psi: changes_by_hand(psi, distance)
        ratios = np.array([measure(explain(one))[:4] for one in by_row]) / apart
        for one in (study, xw.load(tmp_path / "study")):
            assert one.local_lipschitz(name) == pytest.approx(ratios.max(axis=1))


@pytest.mark.parametrize(
    "space", [np.tanh, np.square, np.sqrt, np.expm1, lambda s: np.where(s < 50, 1e-3 * s, np.nan)]
)
def test_a_step_is_stretched_to_just_within_its_length(space):
    wanted = np.geomspace(1e-4, 0.04, 30)
    factors, reached = stretch(lambda some, by: space(by), wanted, np.full(30, 1e3))
    assert reached == pytest.approx(space(factors))
    assert ((reached >= 0.99 * wanted) & (reached <= wanted * (1 + 1e-9))).all()


def test_a_space_of_steps_leaves_out_the_points_that_do_not_move_in_it():
    study = xw.evaluate(model, X, OWN, neighbours=5, r=1.2, embed=lambda rows: np.floor(4 * rows))
    worst = study.worst_pairs("a", k=100)
    assert set(worst["distance"]) == {1}
    assert study.summary().loc["a", "mean_ratio"] == pytest.approx(worst["change"].mean())


def test_what_a_study_writes_holds_the_vectors_and_no_code(tmp_path):
    study = xw.evaluate(network(5), X, ["ig"], embed=lambda rows: bent(np.asarray(rows)))
    study.save(tmp_path / "study")
    for other in (xw.load(tmp_path / "study"), pickle.loads(pickle.dumps(study))):
        pd.testing.assert_frame_equal(other.summary(), study.summary())
        assert "on an embedding in 4 dimensions" in other.methods()
    with pytest.raises(ValueError, match="without embed="):
        study.bounds()
    plain = xw.evaluate(network(5), X, ["ig"])
    pd.testing.assert_frame_equal(study.layers(), plain.layers())
    with pytest.raises(ValueError, match="embed= in all or none"):
        xw.compare({"one": study, "other": plain})
    assert analysis_of(study).record.data.with_values(X[:2]).embedding is None
