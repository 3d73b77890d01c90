"""Grad-CAM lays each map where it lies in the row, whatever form the layer gives it in."""

import numpy as np
import pytest
import torch
import transformers
from captum import attr
from torch import nn
from torch.nn.functional import interpolate

import xaiwidgets as xw
from xaiwidgets.explainers import GradCAM

pytestmark = pytest.mark.filterwarnings("ignore:X looks like a slice")
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


class Does(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def grad_cam(model, X, layer=None, **options):
    explainers = [GradCAM(layer=layer)]
    study = xw.evaluate(model.eval(), X, explainers, target=1, cache=False, **options)
    return study.attributions["gradcam"]


def by_definition(model, X, layer, as_maps, size):
    """Return (rows, 1, *size), where `as_maps` puts the layer's channels first."""

    def forward(rows):
        return getattr(found := model(rows), "logits", found)

    maps = as_maps(attr.LayerActivation(forward, layer).attribute(X))
    slopes = attr.LayerGradientXActivation(forward, layer, multiply_by_inputs=False)
    weights = as_maps(slopes.attribute(X, target=1)).flatten(2).mean(2)
    small = torch.einsum("nc...,nc->n...", maps, weights)[:, None]
    return interpolate(
        small, size, mode=["linear", "bilinear", "trilinear"][len(size) - 1]
    ).detach()


def assert_same(found, expected):
    assert expected.std() > 0
    expected = expected.expand(found.shape).numpy()
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def same(x):
    return x


def swapped(x):
    return x.transpose(-1, -2)


# A row's shape and axes, what the model does to it first, and the way back for a map.
CONVOLVED = {
    "series": ((2, 30), ("channel", "time"), same, same),
    "channels last": ((30, 2), ("time", "channel"), swapped, swapped),
    "as many channels as steps": ((9, 9), ("time", "channel"), swapped, swapped),
    "read backwards": ((2, 30), ("channel", "time"), lambda x: x.flip(2), lambda x: x.flip(2)),
    "one channel": ((1, 30), None, same, same),
    "a table": ((30,), None, lambda x: x[:, None], lambda x: x[:, 0]),
    "series as a plane": ((4, 30), ("channel", "time"), lambda x: x[:, None], lambda x: x[:, 0]),
    "a plane of one line": ((30,), ("time",), lambda x: x[:, None, None], lambda x: x[:, 0, 0]),
    "a transposed image": ((3, 12, 20), None, swapped, swapped),
    "an image, line by line": ((12, 16), None, same, same),
    "a volume": ((2, 6, 8, 10), None, same, same),
    "a bare volume": ((6, 8, 10), None, lambda x: x[:, None], lambda x: x[:, 0]),
    "video": ((6, 8, 10, 3), None, lambda x: x.movedim(4, 1), lambda x: x.movedim(1, 4)),
}


@pytest.mark.parametrize("case", CONVOLVED)
def test_a_convolution_in_any_number_of_dimensions(case):
    shape, axes, forth, back = CONVOLVED[case]
    X = torch.rand(3, *shape)
    channels, *size = forth(X).shape[1:]
    layer = getattr(nn, f"Conv{len(size)}d")(channels, 4, 3, 2, 1)
    pooled = Does(lambda x: x.flatten(2).mean(2))
    model = nn.Sequential(Does(forth), layer, nn.Tanh(), pooled, nn.Linear(4, 2))
    assert_same(grad_cam(model, X, axes=axes), back(by_definition(model, X, layer, same, size)))


def tokens(grid, first=0):
    return lambda x: swapped(x[:, first : first + grid[0] * grid[1]]).unflatten(2, grid)


@pytest.mark.parametrize(
    ("kind", "size", "patch", "own", "more"),
    [
        ("ViT", (32, 128), 16, 1, {}),
        ("ViT", (48, 16), 8, 1, {}),
        ("ViT", (32, 128), (8, 32), 1, {}),
        ("ViT", (24, 40), 8, 1, {}),  # as many tokens as channels
        ("DeiT", (16, 56), 8, 2, {}),
        ("Dinov2WithRegisters", (32, 32), 8, 9, {"num_register_tokens": 8}),
    ],
)
def test_the_tokens_of_a_transformer_lie_on_their_true_grid(kind, size, patch, own, more):
    config = getattr(transformers, f"{kind}Config")
    config = config(**SIZES, image_size=size[0] if more else size, patch_size=patch, **more)
    model, X = (
        getattr(transformers, f"{kind}ForImageClassification")(config),
        torch.rand(3, 3, *size),
    )
    norms = [one for one in model.modules() if isinstance(one, nn.LayerNorm)]
    layer = norms[-1 if more else -3]  # DINOv2's head reads the patches too
    grid = tuple((np.array(size) // patch).tolist())
    assert_same(grad_cam(model, X), by_definition(model, X, layer, tokens(grid, own), size))


@pytest.mark.parametrize(("size", "grid"), [((32, 128), (4, 16)), ((40, 24), (5, 3))])
def test_swin_merges_its_patches(size, grid):
    config = transformers.SwinConfig(
        image_size=size, embed_dim=8, depths=[1, 1], num_heads=[1, 1], window_size=2
    )
    model, X = transformers.SwinForImageClassification(config), torch.rand(3, 3, *size)
    expected = by_definition(model.eval(), X, model.swin.layernorm, tokens(grid), size)
    assert_same(grad_cam(model, X), expected)


@pytest.mark.parametrize("channels", [5, 4, 8])
@pytest.mark.parametrize("layer", [None, "3", "4"])
def test_maps_with_their_channels_last(channels, layer):
    model = nn.Sequential(
        nn.Conv2d(3, channels, 4, 4),
        Does(lambda x: x.movedim(1, 3)),
        nn.LayerNorm(channels),
        nn.Linear(channels, channels),
        nn.GELU(),
        nn.LayerNorm(channels),
        Does(lambda x: x.mean((1, 2))),
        nn.Linear(channels, 2),
    )
    X = torch.rand(3, 3, 16, 32)
    expected = by_definition(model, X, model[int(layer or 5)], lambda x: x.movedim(3, 1), (16, 32))
    assert_same(grad_cam(model, X, layer), expected)


@pytest.mark.parametrize("patch", [(8, 8), (4, 16)])
def test_patches_without_a_convolution_and_a_class_token_at_the_end(patch):
    model = nn.Sequential(
        Does(lambda x: swapped(nn.functional.unfold(x, patch, stride=patch))),
        nn.Linear(3 * 64, 8),
        Does(lambda x: nn.functional.pad(x, (0, 0, 0, 1), value=0.5)),
        nn.TransformerEncoderLayer(8, 2, 8, batch_first=True, norm_first=True),
        Does(lambda x: x[:, -1]),
        nn.Linear(8, 2),
    ).eval()
    X, grid = torch.rand(3, 3, 16, 64), (16 // patch[0], 64 // patch[1])
    assert_same(grad_cam(model, X), by_definition(model, X, model[3].norm1, tokens(grid), (16, 64)))


def test_convnext_keeps_its_block_when_the_maps_are_as_wide_as_they_are_many():
    config = transformers.ConvNextConfig(num_stages=1, hidden_sizes=[8], depths=[1])
    model, X = transformers.ConvNextForImageClassification(config).eval(), torch.rand(3, 3, 32, 32)
    block = model.convnext.encoder.stages[0]
    assert_same(grad_cam(model, X), by_definition(model, X, block, same, (32, 32)))


def test_a_norm_over_time_is_not_taken_for_tokens():
    model = nn.Sequential(nn.Conv1d(2, 6, 1), nn.LayerNorm(12), nn.Flatten(), nn.Linear(72, 2))
    X = torch.rand(3, 2, 12)
    expected = by_definition(model, X, model[1], same, (12,))
    assert_same(grad_cam(model, X, "1", axes=("channel", "time")), expected)


@pytest.mark.parametrize(
    "layers",
    [
        lambda: [nn.Linear(40, 40)],
        lambda: [nn.Unflatten(1, (2, 20)), nn.Conv1d(2, 2, 1), nn.Flatten()],
        lambda: [nn.Linear(40, 40), nn.Unflatten(1, (1, 40)), nn.Conv1d(1, 1, 1), nn.Flatten()],
    ],
)
def test_maps_that_lie_along_no_axis_of_the_row_are_refused(layers):
    with pytest.raises(ValueError, match="needs a convolution along the axes of a row"):
        grad_cam(nn.Sequential(*layers(), nn.Linear(40, 2)), torch.rand(3, 40))
