import copy

import numpy as np
import pytest
import torch
from scipy.stats import norm
from torch import nn
from widgets.watch_cases import X, network

import xaiwidgets as xw

ROWS = torch.tensor(X)


def penalty(model, rows=ROWS, **options):
    return xw.roughness(model, rows, generator=torch.Generator().manual_seed(1), **options)


@pytest.mark.parametrize("sigma", [0.1, 0.5])
def test_the_closed_form_in_any_units(sigma):
    """The gradient of exp(x) grows by the factor exp(σε), on every row."""
    rows = torch.tensor(np.random.default_rng(0).normal(size=(20_000, 2)) * [1, 1000])
    found = penalty(lambda x: (x[:, 1] / 1000).exp(), rows, sigma=sigma)
    truth = norm.expect(
        lambda e: abs(np.expm1(sigma * e)) / np.sqrt((1 + np.exp(2 * sigma * e)) / 2), lb=-9, ub=9
    )
    assert found.item() == pytest.approx(truth, rel=0.03)


def test_a_steep_patch_hides_no_other_row():
    def model(x, steep=0):
        return x[:, 0].sin() + steep * (x[:, 1] - 5).relu()

    rows = torch.cat([ROWS, torch.tensor([[0.0, 9.0]])])
    found = penalty(lambda x: model(x, steep=1000), rows)
    assert found.item() == pytest.approx(penalty(model, rows).item(), rel=0.03)


def test_its_gradient_is_that_of_finite_differences():
    weights = torch.tensor([[0.5, -1.0], [2.0, 0.3]], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda w: penalty(lambda x: (x @ w).tanh().sum(1), ROWS.double()), weights
    )


@pytest.mark.parametrize(
    "ending",
    [
        lambda out, x: 1e-25 * out,
        lambda out, x: 1e6 * out + 3,
        lambda out, x: out + 20 * x[:, :1],
        lambda out, x: (1000 * out).softmax(1),
        lambda out, x: out.log_softmax(1),
        lambda out, x: torch.sigmoid(1000 * (out[:, 1:] - out[:, :1])).squeeze(1),
        lambda out, x: {"logits": out},
    ],
)
def test_no_rescaling_or_squashing_of_the_output_lowers_it(ending):
    model = network().double()
    found = penalty(lambda x: ending(model(x), x), ROWS.double())
    assert found.item() == pytest.approx(penalty(model, ROWS.double()).item(), rel=1e-6)


def test_target_chooses_what_is_steadied():
    def model(x):
        return torch.stack([x[:, 0], x[:, 1] ** 2], dim=1)

    assert penalty(model, target=0) == 0 < penalty(model, target=1)
    assert penalty(model, target=1) == penalty(model, target=lambda out: out[:, 1])
    assert penalty(nn.Linear(2, 5), target=torch.arange(60) % 5) == 0


def test_it_leaves_the_model_and_the_random_state_and_a_run_repeats():
    model = network(nn.BatchNorm1d(8), nn.Dropout())
    twin, state = copy.deepcopy(model), torch.get_rng_state()
    found = [xw.roughness(model, ROWS) for _ in range(2)]
    assert torch.equal(state, torch.get_rng_state())
    assert all(one.training for one in model.modules())
    assert all(map(torch.equal, model.state_dict().values(), twin.state_dict().values()))
    assert all(one.grad is None for one in model.parameters())
    again = xw.roughness(twin, ROWS)
    assert again == found[0] != found[1]
    model(ROWS)  # moves the running statistics, before the backward pass
    found[0].backward()
    again.backward()
    assert torch.equal(model[0].weight.grad, twin[0].weight.grad)


def test_awkward_batches_and_networks_give_finite_gradients():
    dead = network()
    dead[-1].weight.data.zero_()
    attention = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    for model, rows in [
        (network(nn.BatchNorm1d(8)), ROWS[:1]),
        (dead, ROWS),
        (nn.Sequential(nn.ReLU(True), network()), ROWS),
        (nn.Sequential(attention, nn.Flatten(), nn.Linear(12, 1)), ROWS.reshape(10, 3, 4)),
    ]:
        xw.roughness(model, rows).backward()
        assert all(one.grad.isfinite().all() for one in model.parameters() if one.grad is not None)
    with torch.no_grad():
        assert not xw.roughness(network(), ROWS).requires_grad


def test_what_has_no_gradients_is_refused():
    for batch in (X, ROWS.long(), ROWS[0]):
        with pytest.raises(TypeError, match="floating-point tensor"):
            xw.roughness(network(), batch)
    with pytest.raises(TypeError, match="needs gradients"):
        xw.roughness(lambda x: x.detach().sum(1), ROWS)
    with pytest.raises(ValueError, match="sigma"):
        xw.roughness(network(), ROWS, sigma=0)
