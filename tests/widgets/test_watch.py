"""Watching training: its numbers against brute force, and that it disturbs nothing."""

import copy
import random

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import nn
from widgets.reading import page_contents
from widgets.watch_cases import X, learn, network, trained, y

import xaiwidgets as xw
from xaiwidgets._inputs.nudges import nudged
from xaiwidgets._metrics.perturbation import row_changes
from xaiwidgets._study.study import analysis_of
from xaiwidgets._study.training import run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_each_step_holds_the_model_as_it_was_then():
    model, copies = network(), []
    watch = xw.watch(model, X, y=y)
    for _ in range(3):
        watch.step(loss=learn(model, 40))
        copies.append(copy.deepcopy(model))
    watch.r, watch.lam = 1.234, 0.0777
    history, distances = watch.history(), pdist(X.astype(float))
    assert history.index.tolist() == [0, 1, 2]
    for step, then in enumerate(copies):
        rows = torch.tensor(X, requires_grad=True)
        slopes = torch.autograd.grad(then(rows)[:, 1].sum(), rows)[0].numpy()
        hidden = np.linalg.svd(then[:-1](rows).detach().numpy(), compute_uv=False)
        study, row = watch.study(step), history.loc[step]
        assert study.attributions["saliency"] == pytest.approx(slopes, abs=1e-5)
        ratios = (pdist(slopes) / distances)[distances <= 1.234]
        assert row["saliency_astuteness"] == pytest.approx((ratios <= 0.0777).mean(), abs=2e-3)
        assert row["ig_astuteness"] == study.astuteness("ig", lam=0.0777, r=1.234)
        assert row["stable_rank"] == pytest.approx(np.linalg.norm(hidden) / hidden[0], rel=1e-5)
        norms = [torch.linalg.matrix_norm(then[k].weight, 2).item() for k in (0, -1)]
        assert row["lipschitz_upper"] == pytest.approx(np.prod(norms), rel=1e-4)
        layers = study.layers()
        assert row["lipschitz_lower"] == pytest.approx(layers["lipschitz_lower"].iloc[-1], rel=1e-4)
        assert row.filter(like="[").tolist() == pytest.approx(layers["stable_rank"].tolist(), 1e-4)


def test_change_is_that_of_the_closed_form():
    """For f = ‖x‖²/2 the gradient is x, which a nudge moves by a Rayleigh length."""
    rows = torch.tensor(np.random.default_rng(0).normal(size=(400, 2)))
    watch = xw.watch(lambda x: (x**2).sum(1) / 2, rows, ["saliency"])
    watch.step()
    assert watch.history()["saliency_change"][0] == pytest.approx(0.05 / np.sqrt(2), rel=0.1)
    flat = xw.watch(nn.Linear(2, 1), X, ["saliency", "lime"])
    flat.step()
    assert flat.history().filter(like="_change").to_numpy().tolist() == [[0, 0]]


def test_row_changes_by_hand():
    own = np.array([[0.0], [1.0], [3.0]])
    assert row_changes(own, np.array([[[1.0], [1.0]], [[-2.0], [1.0]]]) - own[:2]).tolist() == [
        0.75,
        0,
    ]
    assert row_changes(0 * own, np.zeros((1, 3, 1))).tolist() == [0, 0, 0]


def test_a_nudge_gives_rows_that_could_be_real():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "debt": np.maximum(generator.normal(size=200), 0),
            "age": generator.integers(20, 70, 200),
            "income": np.where(np.arange(200) % 5, generator.normal(size=200), np.nan),
            "job": generator.choice(["a", "b", "c"], 200),
        }
    )
    data = analysis_of(xw.Study(table, {"zero": np.zeros((200, 4))}, scale="standard")).record.data
    copies = nudged(data, np.arange(200), 50, generator)
    moves = copies - data.values
    assert copies[..., 0].min() == 0
    assert not (copies[..., 1] % 1).any()
    assert abs(moves[..., 1].mean()) < 0.03 < moves[..., 1].std()
    assert (np.isnan(copies[..., 2]) == table["income"].isna().to_numpy()).all()
    assert np.nanstd(moves[..., 2]) == pytest.approx(0.05 * table["income"].std(), rel=0.05)
    assert not moves[..., 3].any()
    words = pd.DataFrame({"a": list("xxyz"), "b": list("uvvw")})
    data = analysis_of(xw.Study(words, {"zero": np.zeros((4, 2))})).record.data
    assert (nudged(data, np.array([0, 2]), 1, generator) == data.values[1]).all()


def _train(watched):
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)
    first = nn.utils.parametrizations.spectral_norm(nn.Linear(2, 8))
    model = nn.Sequential(first, nn.BatchNorm1d(8), nn.Dropout(), nn.ReLU(True), nn.Linear(8, 2))
    optimiser = torch.optim.Adam(model.parameters())
    noisy = {"ig": "ig", "own": lambda _, rows: np.random.normal(size=rows.shape)}
    step = xw.watch(model, X, noisy).step if watched else lambda **_: None
    for _ in range(2):
        loss = nn.functional.cross_entropy(model(torch.tensor(X)), torch.tensor(y))
        step(loss=loss)
        loss.backward()
        with torch.inference_mode():
            step()
        optimiser.step()
    tensors = [*model.state_dict().values(), *(one.grad for one in model.parameters())]
    tensors += [one for state in optimiser.state.values() for one in state.values()]
    modes = [one.training for one in model.modules()]
    return (
        [one.tolist() for one in [*tensors, torch.rand(1)]],
        modes,
        np.random.rand(),
        random.random(),
    )


def test_training_is_the_same_bit_for_bit():
    assert _train(watched=True) == _train(watched=False)


@pytest.mark.parametrize("rows", [X, torch.tensor(X)], ids=["array", "tensor"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("at", [0, 1])
def test_divergence_is_shown_and_can_be_recovered_from(rows, value, at):
    model = network()
    good, watch = model[-1].weight.data.clone(), None
    for step in range(3):
        model[-1].weight.data = good * (value if step == at else 1)
        watch = watch or xw.watch(model, rows)
        watch.step(loss=value)
        assert any(f"diverged at step {at}" in note for note in watch.notes) == (step == at)
    history = watch.history()
    assert history["diverged"].tolist() == history["ig_change"].isna().tolist()
    assert history.index[history["diverged"]].tolist() == [at]
    with pytest.raises(ValueError, match="diverged"):
        watch.study(at)


def test_any_other_failure_warns_once_and_the_loop_goes_on():
    model = network()
    watch = xw.watch(model, X)
    model.append(nn.Linear(5, 1))
    with pytest.warns(UserWarning, match="Step 0 could not be measured"):
        watch.step()
    watch.step()
    assert not watch.history()["diverged"].any()


def test_an_estimator_may_be_unfitted_at_first_and_diverge_later():
    model, weights = SGDClassifier(loss="log_loss", random_state=0), []
    watch = xw.watch(model, X, y=y, output="logit")
    for _ in range(2):
        weights.append(model.partial_fit(X, y, classes=[0, 1]).coef_[0].copy())
        watch.step()
    model.coef_[:] = np.nan
    watch.step()
    assert watch.history()["diverged"].tolist() == [False, False, True]
    for step in range(2):
        assert watch.study(step).attributions["lime"][0] == pytest.approx(weights[step], rel=1e-3)


def test_a_raw_table_in_a_refitted_pipeline():
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "job": list("uvw") * 20})
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder=StandardScaler())
    model = make_pipeline(columns, LogisticRegression())
    watch = xw.watch(model, table, ["shap"], y, scale="standard")
    for strength in (0.01, 10):
        model.set_params(logisticregression__C=strength).fit(table, y)
        watch.step()
    truth = xw.evaluate(model, table, ["shap"], scale="standard", cache=False)
    pd.testing.assert_frame_equal(watch.study().to_frame("shap"), truth.to_frame("shap"))
    assert watch.r == truth.median_distance


def test_a_function_that_starts_at_zero_and_reads_what_cannot_be_copied():
    weights = memoryview(bytearray(16)).cast("d")
    watch = xw.watch(lambda rows: rows @ np.array(weights), X.astype(float), ["lime"])
    for value in (0.0, 0.7, 2.5):
        weights[0] = value
        watch.step()
    assert watch.study(1).attributions["lime"][0] == pytest.approx([0.7, 0])


def test_images_and_many_rows():
    images = torch.rand(700, 1, 6, 6, generator=torch.Generator().manual_seed(0))
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32, 3))
    watch = xw.watch(model, images, ["saliency"], torch.arange(700) % 3)
    watch.step()
    assert watch.study().attributions["saliency"].shape == (500, 1, 6, 6)
    assert "500 of the 700" in watch.notes[0]


def test_old_steps_are_thinned_here_and_in_the_browser(monkeypatch, tmp_path):
    monkeypatch.setattr(run, "_MOST_KEPT", 8)
    watch = xw.watch(nn.Linear(2, 1), X[:5], ["saliency"])
    for step in range(40):
        watch.step(own=step)
    history = watch.history()
    assert history.index.tolist() == history["own"].tolist() == [0, 8, 16, 24, 32, 38, 39]
    assert "thinned" in history.attrs["notes"][0]
    with pytest.raises(ValueError, match="nearest kept is 16"):
        watch.study(17)
    watch.save_html(tmp_path / "run.html")
    assert page_contents(tmp_path / "run.html")
    assert len([name for name in watch.get_state() if "frame:" in name]) <= 8


def test_compare_overlays_runs_and_follows_them():
    watches = {"a": trained(2), "b": trained(3, seed=1)}
    both = xw.compare(watches)
    watches["a"].step(loss=0)
    watches["b"].r, watches["b"].lam = both.r, both.lam
    for name, one in watches.items():
        pd.testing.assert_frame_equal(both.history().loc[name], one.history())
    assert both._still().figure.axes
    with pytest.raises(TypeError, match="not both"):
        xw.compare({"a": watches["a"], "b": watches["b"].study()})
    with pytest.raises(ValueError, match="different scales"):
        xw.compare({"a": watches["a"], "b": trained(0, scale="standard")})


def test_mistakes_are_refused_at_once():
    with pytest.raises(ValueError, match="model failed"):
        xw.watch(network(), np.eye(3))
    with pytest.raises(ValueError, match="option of watch"):
        xw.watch(network(), X, neighbours=3)
    with pytest.raises(ValueError, match="is an array"):
        xw.watch(network(), X, {"mine": X})
    watch = trained(0)
    with pytest.raises(TypeError, match="one number"):
        watch.step(loss=[1, 2])
    with pytest.raises(ValueError, match="another name"):
        watch.step(ig_change=1)
    with pytest.raises(ValueError, match="no step"):
        watch.study()
    assert watch.history().empty
    assert watch._still().figure is None
