"""A language model's answers, against brute force on small random networks."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pretrained
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of

SOURCES = ["Ann lives in Oslo.", "Bob has a red car.", "It rains.", "Ann has a cat in Lima."]
X = [
    {"context": " ".join(SOURCES), "question": "Where does Ann live?", "answer": "in Oslo"},
    {"context": SOURCES[:0:-1], "question": "What does Bob have?", "answer": "a red car"},
]
TEXT = f"Context: Question: Answer: user bot {X}"
PIECES = [piece for piece, _ in pre_tokenizers.Whitespace().pre_tokenize_str(TEXT)]
WORDS = ["<pad>", "</s>", "<unk>", *sorted({*PIECES, ".", "?", ":"})]
TEMPLATE = "user {{ messages[0].content }} </s>{% if add_generation_prompt %} bot {% endif %}"
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
LLAMA = SMALL | {"intermediate_size": 16, "num_key_value_heads": 2, "max_position_embeddings": 64}
CONFIGS = {
    "llama": LLAMA,
    "mistral": LLAMA | {"sliding_window": 12},
    "gpt2": SMALL | {"n_positions": 64},
    "bloom": SMALL,  # it takes positions from a flat mask, so it cannot share prefixes
    "t5": {"d_model": 16, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2},
}


def generator(kind, *, chat=False):
    core = Tokenizer(models.WordLevel({word: k for k, word in enumerate(WORDS)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    if kind == "t5":
        core.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="</s>", pad_token="<pad>", model_max_length=64
    )
    tokenizer.chat_template = TEMPLATE if chat else None
    special = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 1, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(WORDS), initializer_range=0.3, **special, **CONFIGS[kind]
    )
    torch.manual_seed(0)
    auto = transformers.AutoModelForSeq2SeqLM if kind == "t5" else transformers.AutoModelForCausalLM
    return auto.from_config(config).eval(), tokenizer


def prompt_of(tokenizer, sources, question):
    text = f"Context: {' '.join(sources)} Question: {question}"
    return tokenizer(
        f"user {text} </s> bot" if tokenizer.chat_template else f"{text} Answer:"
    ).input_ids


@torch.no_grad()
def log_probability(pair, sources, row):
    model, tokenizer = pair
    prompt = prompt_of(tokenizer, sources, row["question"])
    answer = tokenizer(row["answer"], add_special_tokens=False).input_ids
    is_apart = model.config.is_encoder_decoder
    tokens = prompt if is_apart else prompt + answer
    labels = answer if is_apart else [-100] * len(prompt) + answer
    return -len(answer) * float(model(torch.tensor([tokens]), labels=torch.tensor([labels])).loss)


def by_brute_force(pair, sources, row):
    n = len(sources)
    subsets = [some for size in range(n + 1) for some in combinations(range(n), size)]
    value = {frozenset(s): log_probability(pair, [sources[k] for k in s], row) for s in subsets}
    shapley = [
        sum((value[s | {k}] - value[s]) / math.comb(n - 1, len(s)) for s in value if k not in s)
        for k in range(n)
    ]
    whole = frozenset(range(n))
    return np.divide(shapley, n), [value[whole] - value[whole - {k}] for k in range(n)]


def evaluated(model, rows, explainers=None, **options):
    return xw.evaluate(model, rows, explainers, cache=False, progress=False, **options)


@pytest.mark.parametrize(("kind", "chat"), [("llama", True), *((kind, False) for kind in CONFIGS)])
def test_shap_and_occlusion_equal_brute_force(kind, chat):
    pair = generator(kind, chat=chat)
    study = evaluated(pair, X)
    for k, sources in enumerate([SOURCES, X[1]["context"]]):
        shapley, drops = by_brute_force(pair, sources, X[k])
        assert np.abs(shapley).max() > 0.01
        np.testing.assert_allclose(study.attributions["shap"][k], shapley, atol=1e-4)
        np.testing.assert_allclose(study.attributions["occlusion"][k], drops, atol=1e-4)
    scorer = analysis_of(study).live.task.model.call.scorer
    assert scorer.shares_prefixes == (kind not in ("bloom", "t5"))


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_with_no_answer_the_greedy_one_is_explained(kind):
    model, tokenizer = pair = generator(kind)
    model.generation_config.update(do_sample=True, suppress_tokens=[0, 1, 2])
    asked = {"context": SOURCES[:2], "question": "Where does Ann live?"}
    prompt = torch.tensor([prompt_of(tokenizer, SOURCES[:2], asked["question"])])
    start = 1 if kind == "t5" else prompt.shape[1]
    tokens = model.generate(prompt, do_sample=False, max_new_tokens=64 - start * (kind != "t5"))
    answer = tokenizer.decode(tokens[0, start:])
    study = evaluated(pair, [asked])
    said = study.to_frame("shap").attrs["answers"][0]
    assert said.split()[:20] == answer.split()[:20]
    expected = by_brute_force(pair, SOURCES[:2], asked | {"answer": said})[0]
    np.testing.assert_allclose(study.attributions["shap"][0], expected, atol=1e-3)
    as_new = evaluated(pair, X).explain([asked], "shap")
    np.testing.assert_allclose(as_new["attribution"], expected, atol=1e-3)


def test_a_pipeline_gets_a_verdict_files_and_the_explorer(works_everywhere):
    model, tokenizer = generator("llama", chat=True)
    pipeline = transformers.pipeline("text-generation", model.bfloat16(), tokenizer=tokenizer)
    study = evaluated(pipeline, [*X, X[0] | {"context": ""}])
    assert model.dtype == torch.bfloat16
    assert list(study.to_frame("shap")) == ["row", "position", "source", "attribution"]
    assert study.to_frame("shap").source.tolist() == SOURCES + X[1]["context"]
    assert (study.correctness()["error"] < 0.1).all()
    assert "the answer's log-probability" in study.methods()
    works_everywhere(study, pipeline)


def test_the_cache_threads_and_random_weights_each_get_their_own_results(cache_folder):
    pair = generator("llama")
    first = xw.evaluate(pair, X, progress=False)
    assert first.faithfulness().loc["shap", "randomised_similarity"] < 0.9
    with ThreadPoolExecutor(2) as executor:
        threaded = evaluated(pair, X, executor=executor)
    np.testing.assert_allclose(
        threaded.attributions["shap"][0], first.attributions["shap"][0], atol=1e-4
    )
    with torch.no_grad():
        pair[0].lm_head.weight.mul_(1.5)
    again = xw.evaluate(pair, X, progress=False).attributions["shap"][0]
    np.testing.assert_allclose(again, by_brute_force(pair, SOURCES, X[0])[0], atol=1e-4)


@pytest.mark.parametrize(
    "context",
    [
        "One.Two!  Three?\r\n\r\nA title\n\n- a\n- b",
        "你好。再见。",
        'He said "Go. Now." 🙂 <b>Ok</b>.',
        "x",
    ],
)
def test_the_model_gets_the_whole_context_as_it_was_written(context):
    def length(rows):
        return np.array([len(row["context"]) + 0.5 for row in rows])

    study = evaluated(length, [X[0] | {"context": context}])
    assert study.attributions["shap"][0].sum() == pytest.approx(len(context))
    assert study.to_frame("shap").source.str.len().min() > 0


def knows_oslo(rows):
    return np.array([-0.1 - 5 * ("Oslo" not in str(row["context"])) for row in rows])


def test_a_fact_stated_twice_gets_credit_twice_and_sources_line_up_wherever_they_stand():
    sources = [*SOURCES, "Dr. Ann Lee, of the U.S., is in Oslo."]
    study = evaluated(
        knows_oslo, [X[0] | {"context": " ".join(sources)}, X[0] | {"context": 2 * SOURCES[:2]}]
    )
    np.testing.assert_allclose(study.attributions["shap"][0], [2.5, 0, 0, 0, 2.5], atol=1e-9)
    np.testing.assert_allclose(study.attributions["shap"][1], [2.5, 0, 2.5, 0], atol=1e-9)
    assert not np.concatenate(study.attributions["occlusion"]).any()
    changes = study.breakdown("change").xs("shap", level="explainer")
    assert changes.index.tolist() == ["order", "distraction", "typo"]
    assert not changes["unchanged"].any()
    assert (changes["max_ratio"] < 1e-9).all()


def test_many_sources_are_sampled_with_errors_and_a_shuffle_keeps_the_draws():
    weights = {f"Fact {k}.": k / 10 for k in range(12)}

    def score(rows):
        return np.array(
            [np.tanh(sum(sorted(map(weights.get, row["context"]))) - 3) for row in rows]
        )

    study = evaluated(
        score, [X[0] | {"context": [*weights]}], neighbours=xw.neighbours.Perturbed("order")
    )
    assert study.standard_errors("shap").iloc[:, -1].min() > 0
    assert study.local_lipschitz("shap")[0] < 1e-9


def test_the_verdict_says_which_answers_do_not_rest_on_the_context(tmp_path):
    model, tokenizer = pair = generator("llama")
    rows = [X[0] | {"answer": word} for word in WORDS[3:15]]
    rows += [X[0] | {"context": []}]
    gains = [
        log_probability(pair, SOURCES * bool(row["context"]), row)
        - max(
            log_probability(pair, one, row)
            for one in ([], ["A kettle takes a few minutes to boil."])
        )
        for row in rows
    ]
    loose = np.flatnonzero(np.less(gains, math.log(2))).tolist()
    assert 1 < len(loose) < len(rows)
    evaluated((model, tokenizer), rows, ["occlusion"]).save(tmp_path / "study")
    verdict = xw.load(tmp_path / "study").verdict()
    said = f"questions {', '.join(map(str, loose))} do not rest on the context"
    assert said in str(verdict)


@pytest.mark.parametrize("kind", ["gpt2", "t5"])
def test_a_context_past_the_limit_is_refused_before_any_call_and_one_at_it_is_whole(kind):
    model, tokenizer = pair = generator(kind)
    spare = 64 - len(prompt_of(tokenizer, SOURCES, X[0]["question"])) - 2 * (kind == "gpt2")
    sources = [*SOURCES, " ".join(["cat"] * spare)]
    study = evaluated(pair, [X[0] | {"context": sources}])
    expected = by_brute_force(pair, sources, X[0])[0]
    np.testing.assert_allclose(study.attributions["shap"][0], expected, atol=1e-4)
    assert study.verdict().sentences
    model.register_forward_pre_hook(lambda *_: pytest.fail("the model was run"))
    with pytest.raises(ValueError, match=r"Row 1 of X is too long: it has 65 tokens.*limit is 64"):
        evaluated(pair, [X[0], X[0] | {"context": [*sources, "cat"]}])


def test_what_cannot_work_is_refused_with_the_way_out():
    model, tokenizer = pair = generator("llama")
    for given, rows, options, said in [
        (model, X, {}, r"\(model, tokenizer\)"),
        ((model.model, tokenizer), X, {}, "AutoModelForCausalLM"),
        (pair, [{"context": "It rains."}], {}, 'Row 0 of X must be a dict of "context"'),
        (pair, [X[0], X[0] | {"context": ["It rains.", None]}], {}, "Row 1 of X must be"),
        (pair, [X[0] | {"context": " "}], {}, "no source to explain"),
        (pair, X, {"output": "probability"}, "leave it out"),
        (pair, X, {"explainers": ["ig"]}, "a source has none"),
    ]:
        with pytest.raises((TypeError, ValueError), match=said):
            evaluated(given, rows, **options)


@pytest.mark.slow
def test_flan_t5_credits_the_sentences_that_hold_its_answer():
    name = pretrained.require(pretrained.ANSWERS)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    asked = {"context": [*SOURCES[:3], "Ann's home is in Oslo."], "question": X[0]["question"]}
    pair, typo = (
        (model, transformers.AutoTokenizer.from_pretrained(name)),
        xw.neighbours.Perturbed("typo"),
    )
    study = evaluated(pair, [asked], neighbours=typo)
    assert study.to_frame("shap").attrs["answers"] == ["Oslo"]
    assert (study.attributions["shap"][0] > 2).tolist() == [True, False, False, True]
    assert np.abs(study.attributions["occlusion"][0]).max() < 1
    assert "not rest" not in " ".join(study.verdict().sentences + study.verdict().notes)
