"""A model whose rows affect each other is refused, and no honest one is."""

import numpy as np
import pandas as pd
import pytest
import torch
from references import network, normal_rows, seeded
from torch import nn

import xaiwidgets as xw
from xaiwidgets._study.options import Options
from xaiwidgets._study.plan import Plan
from xaiwidgets.explainers import LIME

X = normal_rows(40, 3)
SLOPES = np.array([2.0, 1.0, 0.0])
REFUSAL = "depends on the other rows in its batch"


def in_group_order(Z, *, sort=True):
    groups = pd.DataFrame(Z).groupby(Z[:, 2] > 0, sort=sort)
    return np.concatenate([group.to_numpy() @ SLOPES for _, group in groups])


def normalised_by_batch():
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4, track_running_stats=False))


DEPENDENT = {
    "groupby": in_group_order,
    "groups as they come": lambda Z: in_group_order(Z, sort=False),
    "sorted": lambda Z: np.sort(Z @ SLOPES),
    "reversed": lambda Z: (Z @ SLOPES)[::-1],
    "centred": lambda Z: (Z - Z.mean(axis=0)) @ SLOPES,
    "slightly centred": lambda Z: (Z - 0.02 * Z.mean(axis=0)) @ SLOPES,
    "running total": lambda Z: np.cumsum(Z @ SLOPES),
    "shifted": lambda Z: np.roll(Z @ SLOPES, 1),
    "rank": lambda Z: (Z @ SLOPES).argsort().argsort(),
    "divided by the size": lambda Z: Z @ SLOPES / len(Z),
    "all pairs": lambda Z: Z @ Z.T,
    "softmax over rows": seeded(lambda: nn.Sequential(nn.Linear(3, 2), nn.Softmax(dim=0))),
    "batch statistics": seeded(normalised_by_batch),
}
ROWS = {
    "any": X,
    "alike at first": np.vstack([X[[0] * 200], X]),
    "sorted by output": X[np.argsort(X @ SLOPES)],
    "sorted by group": X[np.argsort(X[:, 2])],
    "two": X[:2],
}


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("name", DEPENDENT)
def test_rows_that_affect_each_other_are_refused(name, rows):
    with pytest.raises(ValueError, match=REFUSAL):
        xw.evaluate(DEPENDENT[name], ROWS[rows], ["lime"])


@pytest.mark.parametrize("name", sorted(set(DEPENDENT) - {"batch statistics"}))
def test_one_row_is_enough_to_tell(name):
    with pytest.raises(ValueError, match=REFUSAL):
        xw.evaluate(DEPENDENT[name], X[:1], ["lime"], neighbours=5, r=0.1)


def test_the_explorers_refuse_too():
    with pytest.raises(ValueError, match=REFUSAL):
        xw.explore(DEPENDENT["centred"], X)
    model = nn.Sequential(nn.Flatten(), nn.Linear(3 * 16 * 16, 4), nn.Softmax(dim=0))
    with pytest.raises(ValueError, match=REFUSAL):
        xw.explore_image(model, np.random.default_rng(0).random((3, 16, 16)))


def rounded_by_batch(dtype, finish):
    """Return a model whose last bit depends on the batch's size and on the row's place."""

    def model(Z):
        scores = torch.as_tensor(np.asarray(Z) @ SLOPES + 5).to(dtype)
        odd = (torch.arange(len(Z)) + len(Z)) % 2 == 1
        return finish(torch.where(odd, scores.nextafter(scores + 1), scores).double().numpy())

    return model


@pytest.mark.parametrize("finish", [np.asarray, lambda v: v / 3], ids=["as it is", "rescaled"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_rounding_that_varies_with_the_batch_is_accepted(dtype, finish):
    found = xw.evaluate(rounded_by_batch(dtype, finish), X, ["lime"]).attributions["lime"]
    np.testing.assert_allclose(found.mean(axis=0), finish(SLOPES), atol=0.02)


@pytest.mark.parametrize("rows", [1, 2, 40])
@pytest.mark.parametrize("gain", [1e-3, 1, 1e4])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_flat_and_saturated_networks_are_accepted(dtype, gain, rows):
    model = network(3)
    model[-2].weight.data *= gain
    expected = model.to(dtype)(torch.tensor(X[:rows]).to(dtype)).detach().double()
    outputs = Plan(model, X[:rows], [], Options(neighbours=1, r=0.1)).live.task.outputs
    np.testing.assert_array_equal(outputs, expected)


@pytest.mark.filterwarnings("ignore")
def test_a_quantised_network_is_accepted():
    model = torch.ao.quantization.quantize_dynamic(network(3))
    found, expected = (xw.evaluate(m, X, ["lime"], target=0) for m in (model, network(3)))
    np.testing.assert_allclose(found.attributions["lime"], expected.attributions["lime"], atol=0.02)


def test_a_model_that_squeezes_one_row_or_refuses_others_is_accepted():
    def model(Z):
        if (Z[:, 0] != X[0, 0]).any():
            raise IndexError
        return np.squeeze(Z @ SLOPES)

    outputs = Plan(model, X[:1], [], Options(neighbours=1, r=0.1)).live.task.outputs
    np.testing.assert_allclose(outputs, [X[:1] @ SLOPES])


@pytest.mark.parametrize("noise", [1e-3, 1.0])
def test_a_random_model_still_gets_its_warning(noise):
    def model(Z):
        return Z @ SLOPES + noise * np.random.normal(size=len(Z))

    with pytest.warns(UserWarning, match="answers differently each time"):
        found = xw.evaluate(model, X, [LIME(sigma=1)]).attributions["lime"]
    np.testing.assert_allclose(found.mean(axis=0), SLOPES, atol=0.1)
