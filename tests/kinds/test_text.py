import itertools
import math
import re

import numpy as np
import pandas as pd
import pretrained
import pytest
import torch
import transformers
from captum.attr import LayerIntegratedGradients
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import xaiwidgets as xw
from xaiwidgets._inputs import words
from xaiwidgets.explainers import IntegratedGradients, Occlusion
from xaiwidgets.neighbours import Nearest, Pairs, Perturbed, Worst

POINTS = {"good": 1.0, "great": 2.0, "bad": -1.5, "dull": -1.0, "好": 3.0}
TEXTS = [
    f"{opening} {noun} was {word}{ending}"
    for (opening, noun), (word, ending) in itertools.product(
        [("The", "film"), ("Sadly the", "acting"), ("We thought the", "story")],
        [("good", "."), ("not great", "!"), ("bad", ", and dull"), ("good", ", not dull.")],
    )
]


def score(texts):
    """Points for words, whose sum "not" halves."""
    found = [[words.plain(one) for one in words.entries(text)] for text in texts]
    return np.array([sum(POINTS.get(w, 0) for w in own) / (1 + ("not" in own)) for own in found])


def evaluate(model=score, X=TEXTS, explainers=None, **options):
    return xw.evaluate(model, X, explainers, progress=False, **options)


@pytest.fixture(scope="module")
def tiny():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *".,!", "act", "##ing", "sad", "##ly"]
    pieces += ["the", "film", "was", "good", "not", "great", "bad", "and", "dull"]
    tokenizer = transformers.BertTokenizer({one: k for k, one in enumerate(pieces)})
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=0.4,
        id2label={0: "no", 1: "yes"},
    )
    model = transformers.BertForSequenceClassification(config).eval()
    return transformers.pipeline("text-classification", model=model, tokenizer=tokenizer)


@given(st.text())
def test_the_words_add_up_to_the_text(text):
    assert words.joined(words.entries(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It isn't well-made,really", ["It", "isn't", "well-made", ",", "really"]),
        ("这部好 film", ["这", "部", "好", "film"]),
        ("फ़िल्म अच्छी 👩‍👩‍👧", ["फ़िल्म", "अच्छी", "👩‍👩‍👧"]),
    ],
)
def test_words_of_any_script(text, expected):
    assert [one.strip() for one in words.entries(text)] == expected


def test_each_method_gives_its_definition():
    study, own = (
        evaluate(explainers=["shap", "lime", "occlusion"]),
        TEXTS[1].replace("!", " !").split(),
    )

    def worth(kept):
        return score([" ".join(own[k] for k in sorted(kept))])[0]

    def mean_effect(weight):
        count, places = len(own), range(len(own))
        subsets = [set(one) for size in places for one in itertools.combinations(places, size)]
        return [
            sum(weight(len(s), count) * (worth(s | {k}) - worth(s)) for s in subsets if k not in s)
            for k in places
        ]

    expected = {
        "shap": mean_effect(lambda size, n: 1 / (n * math.comb(n - 1, size))),
        "lime": mean_effect(lambda size, n: 0.75**size * 0.25 ** (n - 1 - size)),
        "occlusion": mean_effect(lambda size, n: size == n - 1),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(study.attributions[name][1], values, atol=1e-9)
    assert (study.correctness().score > 0.98).all()
    frame = study.to_frame("shap")
    assert list(frame) == ["row", "position", "word", "attribution"]
    assert frame[frame.row == 1].word.tolist() == own
    assert study.breakdown("change").index.levels[0].tolist() == ["case", "punctuation", "typo"]


def test_a_window_leaves_out_runs_of_words():
    found = evaluate(X=["good bad great"], explainers=[Occlusion(window=2)]).attributions
    assert found["occlusion"][0].tolist() == [-0.5, -0.5, 2]


@pytest.mark.parametrize("distance", ["norm", "cosine", "rank"])
def test_texts_are_compared_on_the_words_that_they_share(distance):
    X = ["good film and great cast", "Well, GOOD film, great cast!", "dull", "bad"]
    values = [np.random.default_rng(k).normal(size=n) for k, n in enumerate([5, 8, 1, 1])]
    study = xw.Study(X, {"mine": values}, neighbours=Pairs([(0, 1), (2, 3)]), distance=distance)
    a, b = values[0][[0, 1, 3, 4]], values[1][[2, 3, 5, 6]]
    expected = {
        "norm": np.linalg.norm(a - b),
        "cosine": np.sqrt(2 - 2 * a @ b / np.linalg.norm(a) / np.linalg.norm(b)),
        "rank": np.sqrt(2 - 2 * spearmanr(a, b).statistic),
    }
    assert study.worst_pairs("mine").change.tolist() == pytest.approx([expected[distance]])
    assert "1 pair of texts that share no word" in " ".join(study.verdict().notes)


def test_embed_measures_the_distance():
    study = evaluate(
        explainers=["occlusion"],
        neighbours=Pairs([(0, 4)]),
        embed=lambda texts: [[len(t)] for t in texts],
    )
    assert study.worst_pairs("occlusion").distance[0] == len(TEXTS[4]) - len(TEXTS[0])


def by_captum(pipeline, text, steps):
    found = pipeline.tokenizer(text, return_tensors="pt", return_special_tokens_mask=True)
    tokens, model = found["input_ids"], pipeline.model
    start = torch.where(found["special_tokens_mask"] > 0, tokens, pipeline.tokenizer.pad_token_id)
    method = LayerIntegratedGradients(
        lambda ids: model(ids).logits.softmax(1), model.get_input_embeddings()
    )
    by_token = method.attribute(tokens, start, target=1, n_steps=steps).sum(2)[0, 1:-1]
    return np.bincount(found.word_ids()[1:-1], by_token.detach().numpy())


def test_ig_equals_captum_with_word_pieces_summed(tiny):
    study = evaluate(tiny, TEXTS[4:6], [IntegratedGradients(steps=20)])
    for text, found in zip(TEXTS[4:6], study.attributions["ig"], strict=True):
        np.testing.assert_allclose(found, by_captum(tiny, text, 20), atol=1e-6)


@pytest.mark.slow
def test_a_real_pipeline_finds_the_sentiment():
    pipeline = transformers.pipeline(
        "text-classification", pretrained.require(pretrained.SENTIMENT)
    )
    X = ["An unforgettable film.", "A tedious film."]
    study = evaluate(pipeline, X, [IntegratedGradients(steps=16)])
    np.testing.assert_allclose(
        study.attributions["ig"][0], by_captum(pipeline, X[0], 16), atol=1e-4
    )
    study = evaluate(pipeline, X, ["shap"])
    assert study.reason_codes("shap", X[1], k=1).value.tolist() == ["tedious"]


@pytest.mark.slow
def test_a_pipeline_works_everywhere(tiny, works_everywhere):
    study = evaluate(tiny, [*TEXTS[:5], ""], cache=False)
    assert list(study.attributions) == ["ig", "smoothgrad", "lime", "shap"]
    assert (study.correctness().score > 0.85).all()
    chances = [
        {one["label"]: one["score"] for one in own}["yes"]
        for own in tiny([TEXTS[0], ""], top_k=None)
    ]
    assert study.attributions["shap"][0].sum() == pytest.approx(chances[0] - chances[1], abs=1e-6)
    assert "class “yes”" in repr(study)
    works_everywhere(study, tiny)


def test_a_scikit_learn_pipeline_and_new_texts(works_everywhere):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=50)).fit(TEXTS, score(TEXTS) > 0)
    X = pd.Series(TEXTS, [f"review {k}" for k in range(len(TEXTS))])
    study = evaluate(model, X, ["shap"], output="logit", neighbours=Nearest(2), distance="top-2")
    new = "An unheard-of, good film " + "indeed " * 30
    found = study.explain([new, TEXTS[0]], "shap").groupby("row").attribution.sum()
    scores = model.decision_function([new, TEXTS[0], ""])
    np.testing.assert_allclose(found, scores[:2] - scores[2])
    works_everywhere(study, model)


def test_the_cache_tells_texts_apart(cache_folder):
    assert evaluate(X=["a good one"], explainers=["shap"]).attributions["shap"][0][
        1
    ] == pytest.approx(1)
    assert evaluate(X=["a great one"], explainers=["shap"]).attributions["shap"][0][
        1
    ] == pytest.approx(2)


def test_other_scripts_and_a_function_of_your_own():
    def lengths(model, X):
        return [[len(word) for word in re.findall(r"\w+|\S", text)] for text in X]

    texts = ["很 好", "очень good"]
    found = evaluate(X=texts, explainers=["occlusion", lengths], neighbours=Perturbed("case"))
    found = found.attributions
    assert [one.tolist() for one in found["occlusion"]] == [[0, 3], [0, 1]]
    assert found["lengths"][1].tolist() == [5, 4]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (["fine", None], {}, "None at position 1"),
        (["", ""], {}, "Every text of X is empty"),
        (["fine", "good " * 40], {}, "Text 1 of X is too long: it has 42 tokens"),
        (["word " * 2001], {}, "2,001 words"),
        (TEXTS, {"neighbours": Worst()}, "numeric features"),
        (TEXTS, {"neighbours": Perturbed("flip")}, "'typo'"),
        (TEXTS, {"neighbours": Perturbed(lambda texts: texts[1:])}, "one changed copy"),
        (TEXTS, {"explainers": ["saliency"]}, "go through the embeddings"),
        (TEXTS, {"reference": TEXTS}, "reference= has no use"),
    ],
)
def test_bad_input_is_named(tiny, X, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(tiny, X, **options)


def test_each_new_text_gets_its_own_values_with_the_cache_on():
    def model(texts):
        return np.array([text.count("warm") - text.count("dull") for text in texts], float)

    study = xw.evaluate(model, ["warm film", "dull film"], ["shap"], progress=False)
    for text, expected in [("warm day", [1, 0]), ("dull day", [-1, 0]), ("a dull", [0, -1])]:
        assert study.explain([text], "shap").attribution.tolist() == pytest.approx(expected)


def test_a_hidden_character_does_not_join_its_neighbour_to_a_latin_word():
    assert words.joined(["映", None, "warm"]) == "映 warm"
    assert words.joined(["映", None, "館", None, "。"]) == "映館。"


def test_rounding_error_is_no_reason_and_makes_no_explainer_the_steadiest():
    def points(texts):
        return np.array([sum(POINTS.get(w.strip(".,!"), 0) for w in one.split()) for one in texts])

    texts = [text.rstrip(".!").replace(",", "") for text in TEXTS]
    study = evaluate(points, texts, ["lime", "shap"], neighbours=Perturbed("typo"))
    assert set(study.reason_codes("shap").feature) == {"good", "great", "bad", "dull"}
    assert sorted(study.verdict().steadiest) == ["lime", "shap"]
    assert "a word that a typo changed" in " ".join(study.verdict().notes)
