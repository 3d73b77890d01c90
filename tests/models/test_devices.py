"""Models on a GPU give the CPU's numbers. Running out of memory is also tried without one."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import xaiwidgets as xw
from xaiwidgets._models.networks.torch_model import example_tensors

on_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
QUIET = {"cache": False, "progress": False}
ROWS = np.random.default_rng(0).normal(size=(12, 6))


class Cramped(nn.Module):
    def __init__(self, room):
        super().__init__()
        self.room, self.weights = room, nn.Parameter(torch.arange(6.0))

    def forward(self, x):
        if len(x) > self.room:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return torch.tanh(x @ self.weights / 10)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.last = nn.LSTM(2, 8, 2, batch_first=True, dropout=0.5), nn.Linear(8, 1)

    def forward(self, x):
        return self.last(self.lstm(x.reshape(-1, 3, 2))[0][:, -1])


def seeded(build):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return build()


def dense():
    return nn.Sequential(nn.Linear(6, 64), nn.Tanh(), nn.Linear(64, 3), nn.Softmax(dim=1))


def assert_same(study, expected, tolerance=1e-4):
    assert list(study.attributions) == list(expected.attributions)
    for name, values in expected.attributions.items():
        error = np.abs(study.attributions[name] - values).max()
        assert error <= tolerance * np.abs(values).max(), name


def test_batches_shrink_until_they_fit():
    study = xw.evaluate(Cramped(room=20), ROWS[:4], **QUIET)
    assert_same(study, xw.evaluate(Cramped(room=np.inf), ROWS[:4], **QUIET))
    assert "ig" in study.attributions


def test_no_room_at_all_is_not_taken_for_a_lack_of_gradients():
    with pytest.raises(ValueError, match="no memory for even one row"):
        xw.evaluate(Cramped(room=0), ROWS, ["ig"], **QUIET)


@on_gpu
@pytest.mark.parametrize("build", [dense, Recurrent])
def test_a_network_on_the_gpu(build):
    model = seeded(build)
    moved = copy.deepcopy(model).cuda()
    study = xw.evaluate(moved, ROWS, **QUIET)
    assert_same(study, xw.evaluate(model, ROWS, **QUIET), 1e-3)
    assert (study.correctness().score > 0.9).all()
    assert moved.training


def test_a_function_is_offered_the_kind_of_tensors_that_it_reaches():
    elsewhere = dense().to("meta")
    likes = example_tensors(lambda x: 2 * elsewhere(x), ROWS)
    assert (torch.float32, "meta") in [(like.dtype, like.device.type) for like in likes]
    half = seeded(dense).bfloat16()
    found = xw.evaluate(lambda x: 1 * half(x), ROWS, ["ig"], **QUIET).attributions["ig"]
    expected = xw.evaluate(seeded(dense), ROWS, ["ig"], **QUIET).attributions["ig"]
    np.testing.assert_allclose(found, expected, atol=0.05 * np.abs(expected).max())


@on_gpu
def test_a_function_around_a_network_on_the_gpu_has_gradients():
    model = seeded(dense)
    moved = copy.deepcopy(model).cuda()
    study = xw.evaluate(lambda x: moved(x), ROWS, **QUIET)  # noqa: PLW0108
    assert_same(study, xw.evaluate(model, ROWS, **QUIET))


@on_gpu
def test_tf32_is_set_aside_and_put_back():
    model = seeded(
        lambda: nn.Sequential(
            nn.Conv2d(3, 64, 3), nn.Tanh(), nn.Conv2d(64, 64, 3), nn.Flatten(), nn.Linear(1024, 3)
        )
    )
    images = np.random.default_rng(0).random((8, 3, 8, 8))
    expected = xw.evaluate(model, images, ["ig", "smoothgrad"], **QUIET)
    torch.set_float32_matmul_precision("high")
    try:
        study = xw.evaluate(model.cuda(), images, ["ig", "smoothgrad"], **QUIET)
        assert torch.get_float32_matmul_precision() == "high"
        assert torch.backends.cudnn.allow_tf32
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_same(study, expected, 2e-5)
