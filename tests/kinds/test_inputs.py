import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients
from torch.utils.data import DataLoader, IterableDataset, Subset, TensorDataset

import xaiwidgets as xw

GENERATOR = torch.Generator().manual_seed(0)
A, B = torch.randn(20, 3, generator=GENERATOR), torch.randn(20, 2, 2, generator=GENERATOR)
IDS, Y = (
    torch.tensor([2, 5, 9])[torch.randint(3, (20, 2), generator=GENERATOR)],
    torch.arange(20) % 2,
)


class Two(torch.nn.Module):
    def forward(self, a, b):
        return (a.sum(1) * b.flatten(1)[:, 0]).tanh()


class Embeds(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(torch.arange(10.0)[:, None] ** 2)

    def forward(self, ids, a=None):
        assert set(ids.unique().tolist()) <= {2, 5, 9}
        return self.table(ids).flatten(1).sum(1) + (0 if a is None else a[:, 0])


def evaluate(*arguments, **options):
    return xw.evaluate(*arguments, progress=False, **options)


@pytest.mark.parametrize("second", [B, A.flip(0)])
def test_a_tuple_or_a_dict_gets_what_captum_gives(second):
    expected = IntegratedGradients(Two()).attribute((A, second), n_steps=128)
    found = evaluate(Two(), (A, second), ["ig"]).attributions["ig"]
    named = evaluate(Two(), {"b": second, "a": A}, ["ig"]).attributions["ig"]
    whole = evaluate(lambda both: Two()(*both), (A, second), ["ig"]).attributions["ig"]
    assert (type(found), list(named)) == (tuple, ["b", "a"])
    for own in (found, (named["a"], named["b"]), whole):
        for mine, theirs in zip(own, expected, strict=True):
            np.testing.assert_allclose(mine, theirs, atol=1e-5)


def test_a_function_gets_its_dict_of_arrays():
    X = {"a": A.numpy(), "b": B.numpy()}
    study = evaluate(
        lambda X: X["a"][:, 1] + 2 * X["b"][:, 1, 0], X, {"lime": "lime", "own": lambda model, X: X}
    )
    assert study.to_frame("lime").iloc[0].round(4)[lambda own: own != 0].to_dict() == {
        "a[1]": 1,
        "b[1, 0]": 2,
    }
    np.testing.assert_allclose(study.to_frame("own", by="input")["a"], A.sum(1), atol=1e-6)


@pytest.mark.parametrize("X", [IDS, IDS[..., None], (IDS, A), {"ids": IDS, "a": A}])
def test_ids_stay_real_ids(X):
    study = evaluate(Embeds(), X, scale="standard")
    assert list(study.attributions) == ["ig"] * (not torch.is_tensor(X)) + ["lime", "shap"]
    squares = IDS.numpy() ** 2
    np.testing.assert_allclose(
        study.to_frame("shap").iloc[:, :2], squares - squares.mean(axis=0), atol=1e-4
    )


class Stream(IterableDataset):
    def __iter__(self):
        return ({"a": a, "b": b, "label": y} for a, b, y in zip(A, B, Y, strict=True))


@pytest.mark.parametrize(
    "X",
    [
        TensorDataset(A, B, Y),
        Subset(TensorDataset(A, B, Y), range(20)),
        DataLoader(TensorDataset(A, B, Y), batch_size=7, shuffle=True),
        Stream(),
    ],
)
def test_a_dataset_gives_its_rows_and_labels(X):
    before = torch.get_rng_state()
    study = evaluate(Two(), X, ["saliency"])
    assert torch.equal(before, torch.get_rng_state())
    np.testing.assert_array_equal(
        study.to_frame("saliency"), evaluate(Two(), (A, B), ["saliency"]).to_frame("saliency")
    )
    assert study.by_row("saliency").y.tolist() == Y.tolist()


def test_inputs_of_unequal_length_are_named():
    with pytest.raises(ValueError, match="input 0 has 20, input 1 has 5"):
        evaluate(Two(), (A, B[:5]))


@pytest.mark.parametrize("ids", [False, True])
def test_they_work_everywhere(works_everywhere, ids):
    model, X = (Embeds(), {"ids": IDS, "a": A}) if ids else (Two(), (A, B))
    study = evaluate(model, X, ["occlusion", "lime"], scale="standard")
    new = {"ids": IDS[:2], "a": A[2:4]} if ids else (A[:2], B[2:4])
    later = evaluate(model, new, ["occlusion"], reference=X, scale="standard")
    np.testing.assert_allclose(
        study.explain(new, "occlusion"), later.to_frame("occlusion"), atol=1e-5
    )
    works_everywhere(study, model)


def test_a_mistyped_key_is_named():
    with pytest.raises(TypeError, match=r"inputs 'c', 'b', but the model's forward takes 'a', 'b'"):
        evaluate(Two(), {"c": A, "b": B})


class Recurrent(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.gru = torch.nn.GRU(2, 1, batch_first=True)

    def forward(self, series, lengths):
        packed = torch.nn.utils.rnn.pack_padded_sequence(series, lengths, True, False)
        return self.gru(packed)[1][0]


@pytest.mark.parametrize("backend", ["batched", "captum"])
def test_lengths_stay_as_they_are_under_ig(backend):
    model, lengths = Recurrent(), 2 - Y
    expected = IntegratedGradients(model).attribute(B, additional_forward_args=(lengths,))
    ig = xw.explainers.IntegratedGradients(baseline=0, backend=backend)
    study = evaluate(model, (B, lengths), [ig])
    np.testing.assert_allclose(study.attributions["ig"][0], expected.detach(), atol=1e-5)
    assert not study.attributions["ig"][1].any()
    np.testing.assert_allclose(
        study.explain((B[:2], lengths[:2]), "ig"), study.to_frame("ig")[:2], atol=1e-6
    )
    assert str(study.verdict())


@pytest.mark.parametrize("convert", [np.asarray, torch.as_tensor])
def test_a_list_of_pictures_is_their_stack(convert):
    pictures = convert(np.random.default_rng(0).integers(256, size=(10, 6, 6, 3), dtype=np.uint8))

    def model(rows):
        return rows[:, :2].reshape(len(rows), -1).sum(1) / 255

    listed, stacked = (evaluate(model, X, ["occlusion"]) for X in (list(pictures), pictures))
    np.testing.assert_array_equal(
        listed.attributions["occlusion"], stacked.attributions["occlusion"]
    )


def test_named_channels(works_everywhere):
    def model(rows):
        return 3 * rows[:, -1, 1] + rows[:, 0, 0] / 100

    X, axes = B.double().numpy(), {"time": None, "channel": ["heat", "flow"]}
    study = evaluate(model, X, [xw.explainers.Occlusion(baseline=0)], axes=axes)
    np.testing.assert_allclose(study.to_frame("occlusion", by="channel")["flow"], 3 * X[:, 1, 1])
    np.testing.assert_allclose(study.to_frame("occlusion", by="time")[0], X[:, 0, 0] / 100)
    first = study.reason_codes("occlusion").query("feature == 'flow, step 1'")
    assert first["value"].tolist() == X[first["row"], 1, 1].tolist() != []
    works_everywhere(study, model)
    with pytest.raises(ValueError, match="2 different names"):
        evaluate(model, X, axes={"time": None, "channel": ["heat"]})
