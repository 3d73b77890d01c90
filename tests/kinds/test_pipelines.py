"""A transformers pipeline is explained as it answers, with its own options."""

import functools

import numpy as np
import pytest
import torch
import transformers

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore")

WORDS = ["the", "film", "was", "good", "not", "great", "bad", "and", "dull"]
TEXTS = ["the film was good and not dull", "not great and bad", "the dull film was not bad"]
SMALL = {"vocab_size": 13, "num_labels": 2, "initializer_range": 0.4, "pad_token_id": 0}
LAYERS = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
BERT = SMALL | LAYERS | {"intermediate_size": 8}
CONFIGS = {
    "bert": BERT,
    "xlnet": SMALL | {"d_model": 8, "n_layer": 1, "n_head": 2, "d_inner": 8},
    "gpt2": SMALL | LAYERS | {"pad_token_id": None, "bos_token_id": 2, "eos_token_id": 3},
    "longformer": BERT | {"attention_window": 4, "sep_token_id": 3},
    "t5": SMALL
    | {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    | {"eos_token_id": 3, "decoder_start_token_id": 0},
}


def pipeline(kind="bert", config=None, task="text-classification", **options):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS]
    tokenizer = transformers.BertTokenizer({one: k for k, one in enumerate(pieces)})
    if kind != "bert":
        tokenizer.model_input_names = ["input_ids", "attention_mask"]
    torch.manual_seed(0)
    settings = transformers.AutoConfig.for_model(kind, **CONFIGS[kind] | (config or {}))
    model = transformers.AutoModelForSequenceClassification.from_config(settings).eval()
    return transformers.pipeline(task, model=model, tokenizer=tokenizer, **options)


def assert_own_differences(model, score, target):
    study = xw.evaluate(model, TEXTS, ["occlusion"], target=target)
    for text, found in zip(TEXTS, study.attributions["occlusion"], strict=True):
        words = text.split()
        without = [" ".join(words[:k] + words[k + 1 :]) for k in range(len(words))]
        expected = [score(text) - score(other) for other in without]
        assert np.abs(expected).max() > 1e-4
        np.testing.assert_allclose(found, expected, atol=1e-5)


class Shouting(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **options):
        return super().preprocess(f"great {inputs}", **options)


PIPELINES = {
    "sigmoid": lambda: pipeline(function_to_apply="sigmoid"),
    "no function": lambda: pipeline(function_to_apply="none"),
    "truncated": lambda: pipeline(truncation=True, max_length=5),
    "multi-label": lambda: pipeline(config={"problem_type": "multi_label_classification"}),
    "set in the config": lambda: pipeline(config={"function_to_apply": "sigmoid"}),
    "no special tokens": lambda: pipeline(add_special_tokens=False),
    "partial": lambda: functools.partial(pipeline(), function_to_apply="sigmoid"),
    "subclass": lambda: pipeline(pipeline_class=Shouting),
    **{kind: functools.partial(pipeline, kind) for kind in CONFIGS},
}


@pytest.mark.parametrize("name", PIPELINES)
def test_occlusion_gives_the_differences_of_the_pipeline_itself(name):
    model = PIPELINES[name]()

    def score(text):
        return next(one["score"] for one in model(text, top_k=None) if one["label"] == "LABEL_1")

    assert_own_differences(model, score, "LABEL_1")


def test_a_zero_shot_pipeline():
    labels = {"id2label": {0: "contradiction", 1: "entailment"}}
    labels["label2id"] = {"contradiction": 0, "entailment": 1}
    model = pipeline(config=labels, task="zero-shot-classification")
    model = functools.partial(model, candidate_labels=["good", "bad"])

    def score(text):
        answer = model(text)
        return answer["scores"][answer["labels"].index("good")]

    assert_own_differences(model, score, "good")


@pytest.mark.parametrize("kind", CONFIGS)
def test_integrated_gradients_reach_the_words_of_any_architecture(kind):
    study = xw.evaluate(pipeline(kind), TEXTS, ["ig"])
    assert study.correctness().loc["ig", "score"] > 0.9


PAIRS = [{"text": a, "text_pair": b} for a, b in zip(TEXTS, ["bad", *TEXTS[:2]], strict=True)]


@pytest.mark.parametrize("batched", [True, False])
def test_the_words_of_both_sentences(batched, works_everywhere):
    own = pipeline()

    def scores(pairs):
        return np.array(
            [{s["label"]: s["score"] for s in own(one, top_k=None)}["LABEL_1"] for one in pairs]
        )

    model = own if batched else scores
    study = xw.evaluate(model, PAIRS, ["occlusion", *["ig"] * batched])
    for pair, found in zip(PAIRS, study.attributions["occlusion"], strict=True):
        without = [
            pair | {key: " ".join(np.delete(text.split(), k))}
            for key, text in pair.items()
            for k in range(len(text.split()))
        ]
        np.testing.assert_allclose(found, scores([pair]) - scores(without), atol=1e-5)
    assert study.to_frame("occlusion")["part"][:8].tolist() == ["text"] * 7 + ["text_pair"]
    if batched:
        assert np.concatenate(study.attributions["ig"]).all()
        works_everywhere(study, model)


def test_smoothgrad_through_embeddings_has_honest_errors():
    model = pipeline()
    few, many = (
        xw.evaluate(model, TEXTS, [xw.explainers.SmoothGrad(samples=n)], seed=seed)
        for seed, n in enumerate([None, 1024])
    )
    misses = few.to_frame("smoothgrad")["attribution"] - many.to_frame("smoothgrad")["attribution"]
    errors = few.standard_errors("smoothgrad")["attribution"]
    assert 0.4 < np.linalg.norm(misses) / np.linalg.norm(errors) < 2
