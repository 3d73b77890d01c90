"""Each kind of input gives, on a GPU, what it gives on the CPU."""

import copy

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import xaiwidgets as xw

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
RNG = np.random.default_rng(0)
WORDS = ["the", "film", "was", "good", "not", "great", "bad", "and", "dull"]


class IdsAndNumbers(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.last = nn.Embedding(5, 2), nn.Linear(7, 1)

    def forward(self, ids, numbers):
        return self.last(torch.cat([self.table(ids).flatten(1), numbers], dim=1)).tanh()


def photographs():
    model = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.Tanh(), nn.Flatten(), nn.Linear(8 * 19 * 19, 2))
    options = {"explainers": ["gradcam", "occlusion", "ig"]}
    return model, lambda own: own, RNG.random((8, 3, 40, 40), dtype=np.float32), options


def series():
    model = nn.Sequential(nn.Conv1d(3, 8, 3), nn.Tanh(), nn.Flatten(), nn.Linear(8 * 18, 1))
    return model, lambda own: own, RNG.normal(size=(12, 3, 20)), {"axes": ("channel", "time")}


def several_inputs():
    X = {"ids": torch.tensor(RNG.integers(5, size=(12, 2))), "numbers": torch.randn(12, 3)}
    return IdsAndNumbers(), lambda own: own, X, {}


def texts():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS]
    tokenizer = transformers.BertTokenizer({one: k for k, one in enumerate(pieces)})
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), initializer_range=0.4, **sizes)

    def pipeline(own):
        return transformers.pipeline(
            "text-classification", model=own, tokenizer=tokenizer, device=own.device
        )

    X = [" ".join(RNG.choice(WORDS, 5)) for _ in range(10)]
    return transformers.BertForSequenceClassification(config), pipeline, X, {}


@pytest.mark.parametrize("case", [photographs, series, several_inputs, texts])
def test_the_attributions_and_the_verdict_are_those_of_the_cpu(case):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model, wrap, X, options = case()
    expected, found = (
        xw.evaluate(wrap(own.eval()), X, cache=False, progress=False, **options)
        for own in (model, copy.deepcopy(model).cuda())
    )
    assert list(found.attributions) == list(expected.attributions)
    for name in expected.attributions:
        mine, theirs = (
            study.to_frame(name).select_dtypes("number").to_numpy() for study in (found, expected)
        )
        np.testing.assert_allclose(mine, theirs, atol=1e-3 * np.nanmax(np.abs(theirs)))
    np.testing.assert_allclose(found.correctness().score, expected.correctness().score, atol=0.02)
    assert found.verdict().best == expected.verdict().best
