import numpy as np
import pandas as pd
import pytest
import torch
from references import BruteForce, network, normal_rows, pair_distances, predict, seeded
from torch import nn
from torch.nn import functional as F  # noqa: N812

import xaiwidgets as xw

X = normal_rows(40, 4)


def test_stable_rank_meets_its_definition():
    for matrix in (normal_rows(30, 5) + 2, normal_rows(3, 40)):
        for centred in (False, True):
            used = matrix - centred * matrix.mean(axis=0)
            expected = np.linalg.norm(used) / np.linalg.norm(used, 2)
            assert xw.stable_rank(matrix, centred=centred) == pytest.approx(expected)
            assert xw.stable_rank(matrix, centred=centred, squared=True) == pytest.approx(
                expected**2
            )
    assert xw.stable_rank(torch.eye(9).reshape(9, 3, 3) * 1e-30) == pytest.approx(3)
    assert xw.stable_rank(np.full((3, 2), 0.1), centred=True) == 0
    with pytest.raises(ValueError, match="rows and columns"):
        xw.stable_rank([1, 2])


def test_each_column_against_brute_force():
    model = network(4).double()
    table = xw.evaluate(model, X, []).layers()
    assert list(table["kind"]) == ["Linear", "Tanh", "Linear", "Tanh", "Linear", "Softmax"]
    assert list(table.index[table["headline"]]) == ["3"]
    for k, (_, row) in enumerate(table.iterrows()):
        embedding = predict(model[: k + 1], X)
        values = np.linalg.svd(embedding, compute_uv=False)
        np.testing.assert_allclose(row["singular_values"], values, atol=1e-6)
        assert row["stable_rank"] == pytest.approx(np.linalg.norm(values) / values[0])
        powers = [np.sum(pair_distances(points) ** 4) for points in (embedding, X)]
        assert row["lipschitz_lower"] == pytest.approx((powers[0] / powers[1]) ** 0.25)
        sizes = [np.linalg.norm(points - points.mean(axis=0)) for points in (embedding, X)]
        assert row["lipschitz_lower_by_rank"] == pytest.approx(sizes[0] / sizes[1])
        assert row["max_ratio"] == pytest.approx(BruteForce(X, embedding, np.inf).ratios.max())
    weights = [layer.weight.detach().numpy() for layer in model[::2]]
    norms = np.array([np.linalg.norm(weight, 2) for weight in weights])
    ranks = np.array([np.linalg.norm(weight) for weight in weights]) / norms
    assert table["lipschitz_upper"].iloc[-1] == pytest.approx(norms.prod() / 2, rel=1e-5)
    assert table["generalisation"].iloc[-1] == pytest.approx(
        np.sqrt(np.prod(norms**2) * ranks.sum())
    )


class Wired(nn.Module):
    def __init__(self, wiring, *parts):
        super().__init__()
        self.wiring, self.parts = wiring, nn.ModuleList(parts or [nn.Linear(4, 4)])

    def forward(self, x):
        return self.wiring(x, *self.parts)


class Doubling(nn.Module):
    lipschitz_constant = 2.0

    def forward(self, x):
        return torch.where(x > 0, 2 * x, x)


def in_place_skip(x, layer):
    out = layer(x)
    out += x
    return out.relu_()


def through_a_view(x, layer):
    out = layer(x)
    out[:, :2].mul_(50)
    return out


def ones(layer):
    nn.init.ones_(layer.weight)
    return layer


def batch_norm():
    layer = nn.BatchNorm2d(2)
    layer.running_var.fill_(1e-3)
    return layer


BOUNDED = {
    "skip": lambda: Wired(lambda x, layer: x + layer(x).tanh()),
    "skip in place": lambda: Wired(in_place_skip),
    "view in place": lambda: Wired(through_a_view),
    "scaled": lambda: Wired(lambda x, layer: 1 - 30 * layer(x / 0.1)),
    "reused": lambda: Wired(lambda x, layer: layer(F.gelu(layer(x)))),
    "joined": lambda: Wired(lambda x, layer: torch.cat([x, x, layer(x)], dim=1)),
    "broadcast": lambda: Wired(lambda x, layer: x[:, :1] + torch.zeros(50)),
    "summed": lambda: Wired(lambda x, layer: x.sum(dim=1)),
    "declared": lambda: Wired(lambda x, layer: layer(x), Doubling()),
    "log-softmax": lambda: nn.Sequential(nn.Linear(4, 9), nn.LeakyReLU(3.0), nn.LogSoftmax(dim=1)),
    "weight norm": lambda: nn.utils.parametrizations.weight_norm(nn.Linear(4, 3)),
}
CONVOLUTIONS = {
    "plain": lambda: nn.Sequential(ones(nn.Conv2d(2, 3, 3, padding=1))),
    "strided": lambda: nn.Sequential(ones(nn.Conv2d(2, 4, 3, stride=2, groups=2))),
    "dilated": lambda: nn.Sequential(ones(nn.Conv2d(2, 1, 3, stride=2, dilation=2, padding=2))),
    "pooled": lambda: nn.Sequential(batch_norm(), nn.MaxPool2d(3, 1), nn.AvgPool2d(2, 1)),
    "averaged": lambda: nn.Sequential(nn.Conv2d(2, 2, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
}
UNBOUNDED = {
    "square": lambda: Wired(lambda x, layer: layer(x) * x),
    "exp": lambda: Wired(lambda x, layer: layer(x).exp()),
    "branch": lambda: Wired(lambda x, layer: layer(x) if x.sum() > -1e9 else x),
    "numpy": lambda: Wired(lambda x, layer: layer(x) + torch.tensor(x.detach().numpy() ** 2)),
    "assigned": lambda: Wired(lambda x, layer: layer(x) + torch.zeros_like(x).copy_(9 * x)),
    "repeated": lambda: Wired(lambda x, layer: x[:, [0, 0, 0]]),
    "scripted": lambda: Wired(lambda x, layer: x + layer(x), torch.jit.script(nn.Linear(4, 4))),
    "layer norm": lambda: nn.Sequential(nn.Linear(4, 4), nn.LayerNorm(4), nn.Linear(4, 2)),
}


@pytest.mark.parametrize("name", [*BOUNDED, *CONVOLUTIONS])
def test_no_jacobian_exceeds_the_upper_bound(name):
    model = seeded((BOUNDED | CONVOLUTIONS)[name]).double().eval()
    rows = normal_rows(12, 2, 8, 8) if name in CONVOLUTIONS else X
    table = xw.evaluate(model, rows, []).layers()
    jacobians = [torch.autograd.functional.jacobian(model, torch.tensor(row[None])) for row in rows]
    steepest = max(np.linalg.norm(j.reshape(-1, rows[0].size), 2) for j in jacobians)
    assert steepest <= table["lipschitz_upper"].iloc[-1] < 30 * steepest
    assert (table["lipschitz_lower"] <= table["max_ratio"] * (1 + 1e-9)).all()
    assert (table["max_ratio"] <= table["lipschitz_upper"]).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", UNBOUNDED)
def test_what_cannot_be_bounded_gets_a_reason(name):
    if name == "scripted" and not hasattr(torch.jit, "script"):
        pytest.skip("This torch has no TorchScript.")
    last = xw.evaluate(seeded(UNBOUNDED[name]), X, []).layers().iloc[-1]
    assert np.isnan(last["lipschitz_upper"])
    assert "no upper bound" in last["note"]
    assert 0 < last["lipschitz_lower"] <= last["max_ratio"]


def test_a_saved_study_keeps_its_layers_and_bounds(tmp_path):
    study = xw.evaluate(network(4), X)
    study.save(tmp_path / "study")
    loaded = xw.load(tmp_path / "study")
    pd.testing.assert_frame_equal(loaded.layers(), study.layers())
    pd.testing.assert_frame_equal(loaded.bounds(r=1), study.bounds(r=1))


def test_other_models_have_no_layers():
    with pytest.raises(ValueError, match="needs a torch module"):
        xw.evaluate(lambda Z: Z, X, []).layers()
