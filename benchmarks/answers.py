"""Which source a language model's answer came from: accuracy, and speed beside captum."""

import argparse
import math
import time

import numpy as np
import torch
import transformers
from captum.attr import LLMAttribution, ShapleyValueSampling, TextTemplateInput

import xaiwidgets as xw
from xaiwidgets._models.networks.generator import Generator

from .planted import questions
from .timing import duration, header, row

T5, SMOL = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
SPARE = {"context": "Tea is hot.", "question": "What is hot?", "answer": "Tea"}
_TRIALS = 10_000


def loaded(name: str) -> tuple:
    auto = transformers.AutoModelForSeq2SeqLM if name == T5 else transformers.AutoModelForCausalLM
    return auto.from_pretrained(name).float(), transformers.AutoTokenizer.from_pretrained(name)


def ready(pair: tuple) -> xw.Study:
    """Return a study that explains new rows with the defaults, and so with no nudges."""
    return xw.evaluate(pair, [SPARE], cache=False, progress=False)


def answered(pair: tuple, rows: list[dict]) -> list[dict]:
    generator = Generator(pair)
    return [one | {"answer": generator.generate(one)} for one in rows]


def values(study: xw.Study, asked: dict, name: str) -> np.ndarray:
    return study.explain([asked], name)["attribution"].to_numpy()


def accuracy(pairs: dict[str, tuple], once: int, twice: int) -> None:
    print("Of the questions answered rightly, how often the planted sentences rank first.\n")
    header(
        "Model", "Stated", "Answered rightly", "SHAP", "Occlusion", "Their lesser credit, in nats"
    )
    for name, pair in pairs.items():
        study = ready(pair)
        for stated, rows in {
            "once": questions(once),
            "twice": questions(twice, twice=True),
        }.items():
            right = [one for one in answered(pair, rows) if one["truth"] in one["answer"]]
            hits, least = [], []
            for method in ("shap", "occlusion"):
                found = [(values(study, one, method), one["planted"]) for one in right]
                hits.append(sum({*own.argsort()[-len(at) :]} == {*at} for own, at in found))
                least.append(f"{np.median([own[at].min() for own, at in found]):.2f}")
            row(name, stated, f"{len(right)} of {len(rows)}", *hits, " and ".join(least))


def verdict_time(pair: tuple, rows: int) -> None:
    start = time.perf_counter()
    xw.evaluate(pair, questions(rows), cache=False, progress=False).verdict()
    print(f"\n{rows} questions to a verdict with {T5}: {duration(time.perf_counter() - start)}.\n")


def sampled(game: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return Shapley sampling's estimates from (trials, orders, players), on a table of a game."""
    steps = np.diff(game[np.cumsum(1 << orders, axis=2)], prepend=game[0])
    return np.take_along_axis(steps, orders.argsort(axis=2), axis=2).mean(axis=1)


def exact(game: np.ndarray, players: int) -> np.ndarray:
    def share(k: int, rest: int) -> float:
        return (game[rest | 1 << k] - game[rest]) / math.comb(players - 1, rest.bit_count())

    others = [[rest for rest in range(len(game)) if not rest >> k & 1] for k in range(players)]
    return np.array([sum(share(k, rest) for rest in own) for k, own in enumerate(others)]) / players


def orders_needed(game: np.ndarray, truth: np.ndarray, error: float) -> int:
    """Shapley sampling is unbiased, so its error falls as 1 / √orders."""
    orders = np.random.default_rng(0).random((_TRIALS, 1, len(truth))).argsort(axis=2)
    variance = ((sampled(game, orders) - truth) ** 2).sum(axis=1).mean()
    return math.ceil(variance / (error * np.linalg.norm(truth)) ** 2)


def captum_seconds(pair: tuple, asked: dict, sources: list[str], gain: float) -> float:
    """Return its time for one order, on the same prompt and answer."""
    generator = Generator(pair)

    def prompt(*kept: str) -> str:
        return generator.prompt(asked | {"context": " ".join(filter(None, kept))})

    method = LLMAttribution(ShapleyValueSampling(pair[0]), pair[1])
    text = TextTemplateInput(prompt, sources, baselines=[""] * len(sources))
    answer, start = torch.tensor(generator.encoded(asked)[1]), time.perf_counter()
    with torch.no_grad():  # the whole answer in one pass is its fastest way
        found = method.attribute(text, answer, forward_in_tokens=False, n_samples=1)
    seconds = time.perf_counter() - start
    assert math.isclose(found.seq_attr.sum(), gain, rel_tol=0.01), "it plays another game"
    # Its first call, with no sources, is made once however many orders there are.
    return seconds * len(sources) / (len(sources) + 1)


def beside_captum(pair: tuple, rows: list[dict]) -> None:
    print(
        f"With {SMOL}; captum takes no encoder-decoder. Errors are against all 256 coalitions. "
        "captum's time is that of one order, times the orders that it needs for the same error.\n"
    )
    header("Answer", "Error", "xaiwidgets", "captum's orders", "captum", "Times faster")
    study = ready(pair)
    for asked in rows:
        start = time.perf_counter()
        table = study.explain([asked], "shap")
        ours, sources = time.perf_counter() - start, table["source"].tolist()
        kept = ([one for k, one in enumerate(sources) if some >> k & 1] for some in range(256))
        game = Generator(pair)([asked | {"context": " ".join(own)} for own in kept])
        truth = exact(game, len(sources))
        error = np.linalg.norm(table["attribution"] - truth) / np.linalg.norm(truth)
        orders = orders_needed(game, truth, error)
        theirs = orders * captum_seconds(pair, asked, sources, truth.sum())
        cells = f"{error:.1%}", duration(ours), orders, duration(theirs), f"{theirs / ours:.1f}"
        row(asked["answer"], *cells)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks answers", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one or two questions for each part")
    parts = ["accuracy", "verdict", "captum"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args(arguments or [])
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pairs = {name: loaded(name) for name in (T5, SMOL)}
    if "accuracy" in options.parts:
        accuracy(pairs, *((2, 1) if options.quick else (10, 3)))
    if "verdict" in options.parts:
        verdict_time(pairs[T5], 1 if options.quick else 10)
    if "captum" in options.parts:
        short = [one | {"answer": one["truth"]} for one in questions(3)[2:]]
        beside_captum(pairs[SMOL], short if options.quick else answered(pairs[SMOL], questions(3)))
