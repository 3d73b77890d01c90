"""All that Python sends to the widgets fits the types that the front end declares."""

import copy
import queue
import re

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from widgets import cases, comparison_cases, image_cases, watch_cases
from widgets.reading import finished, part
from widgets.typescript import mismatches

import xaiwidgets as xw
from xaiwidgets._widgets.explorer.checks import CHECKS
from xaiwidgets._widgets.shared.base import PartsWidget
from xaiwidgets._widgets.shared.codec import pack

pytestmark = pytest.mark.slow

EXPLORER, RESULTS = "explorer/state/payload:", "explorer/checks/results:Results"
# A part that is not listed fails the tests.
EXPLORER_PARTS = {
    "overview": f"{EXPLORER}Overview",
    "stops": f"{EXPLORER}Stops",
    "typed stops": f'Pick<{EXPLORER}Stops, "radii" | "lams">',
    "(typed )?neighbours": f"{EXPLORER}Neighbours",
    "series:.*": f"{EXPLORER}Series",
    "typed:.*": f"{EXPLORER}Typed",
    "(typed )?verdicts": f"{EXPLORER}Verdicts",
    "(typed )?controls": f"{EXPLORER}Control[]",
    "answers": f"{EXPLORER}Answer[]",
    "intervals": f"{EXPLORER}Intervals",
    "dots": f"{EXPLORER}Dots",
    "kept pairs": f"{EXPLORER}KeptPair[]",
    "differences": "explorer/panels/inspector/payload:Differences",
    "features": "explorer/features/payload:Offer",
    "kept features": "explorer/features/payload:Kept",
    "choices": f"{EXPLORER}Choices",
    "status": f"{EXPLORER}Status",
    "progress": f"{EXPLORER}Progress",
}
# Tables and words go to the browser whole. It declares, and reads, all of them but these.
UNREAD_COLUMNS = {
    **{kind: {"neighbours"} for kind in ("classes", "border", "selection", "column")},
    "guarantees": {"bounded", "certified_for_predictions"},
    "layers": {"weight_norm", "generalisation_squared_ranks"},
    "field_metrics": {"sparseness_random"},
    "noise": {"seed_change", "rows"},
    "sweep": {"relative_to_size", "rows"},
}
UNREAD_WORDS = {"heading", "introduction", "share"}
R = 1.234
QUESTIONS = {
    "neighbours": {"row": 0, "r": R},
    "pair": {"name": "smooth", "r": R, "row": 0, "other": None},
    "column": {"feature": 0, "names": ["smooth"]},
    "rows": {"rows": [0, 1], "names": ["smooth"]},
    "reasons": {"rows": [0, 1], "name": "smooth"},
    "difference": {"rows": [0, 1]},
    "dots": {"name": "smooth", "r": R},
    "importance": {"name": "smooth"},
    "selected": {"name": "smooth", "rows": [0, 1]},
    "dependence": {"name": "smooth", "feature": 0},
    "shades": {"name": "smooth", "feature": 0, "partner": 1},
    "interactions": {"name": "smooth"},
    "row": {"name": "smooth", "row": 0},
    "what_if": {"name": "smooth", "row": 0, "changes": [[0, 1.5]]},
    "export": {"format": "txt"},
}
CHECK_OPTIONS = {
    **{kind: {"r": R} for kind in ("classes", "border", "differences", "noise", "guarantees")},
    **{kind: {"r": R, "name": "smooth"} for kind in ("margins", "features")},
    "selection": {"r": R, "rows": [0, 1]},
    "column": {"r": R, "feature": 1},
    "field_metrics": {"samples": 2, "noise": 0.2},
}


@pytest.fixture
def sent(monkeypatch):
    """Each (name, packed tree) that any widget publishes."""
    parts, publish = [], PartsWidget._publish

    def recorded(widget, payloads):
        parts.extend(trees(payloads))
        publish(widget, payloads)

    monkeypatch.setattr(PartsWidget, "_publish", recorded)
    return parts


def trees(payloads):
    return [(name, pack(one)["tree"]) for name, one in payloads.items() if one is not None]


def without(tree, names):
    if not isinstance(tree, dict):
        return tree
    return {name: without(value, names) for name, value in tree.items() if name not in names}


def reply(widget, question):
    replies = queue.Queue()
    widget.send = lambda content, buffers=None: replies.put(content)
    widget._handle_custom_msg({"id": "1", "question": question}, [])
    return replies.get(timeout=60)


def traits(widget):
    own = [
        name for name in widget.keys if name in ("_column", "_settings") or not name.startswith("_")
    ]
    return widget.get_state(set(own) - set(ipywidgets.DOMWidget.class_trait_names()))


def explorers(explore):
    torch = pytest.importorskip("torch")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = torch.nn.Linear(2, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2), torch.nn.Softmax(1)
    X, smooth = cases.rows(40), {"smooth": cases.smooth}
    explainers = smooth | {"ig": "ig", "lime": xw.explainers.LIME(samples=64)}
    yield explore(torch.nn.Sequential(*layers).eval(), X, explainers, y=X[:, 0] > 0)
    frame = pd.DataFrame(cases.rows(20, 3), columns=list("abc"), index=list("abcdefghijklmnopqrst"))
    yield explore(xw.Study(frame.assign(d=["u", "v"] * 10), {"smooth": cases.rows(20, 4)}))
    yield explore(cases.model, X[:12], smooth, neighbours=3, claims={"smooth": None})
    images = cases.images(12, 8) / 4
    yield explore(cases.study(images))
    yield explore(lambda rows: cases.model(rows.reshape(-1, 64)), images, smooth, neighbours=2)


def answers_and_results(explorer):
    for kind, details in QUESTIONS.items():
        yield f'{EXPLORER}Questions["{kind}"][0]', details
        if "tree" in (answer := reply(explorer, {"kind": kind, **details})):
            yield f'{EXPLORER}Questions["{kind}"][1]', answer["tree"]
    for kind in CHECKS:
        explorer._hear({"check": {"kind": kind, **CHECK_OPTIONS.get(kind, {})}})
        assert "error" not in part(explorer, f"check:{kind}")
        if result := explorer.get_state()[f"_part:check:{kind}"]["tree"].get("result"):
            yield f'{RESULTS}["{kind}"]', without(result, UNREAD_COLUMNS.get(kind, ()))


def test_the_explorers_parts_answers_and_checks(explore, sent, tmp_path):
    typed = []
    for explorer in explorers(explore):
        assert finished(explorer)["state"] == "done"
        explorer.r, explorer.lam = R, 0.777
        explorer._hear({"intervals": {"r": R, "lam": 1, "lams": [0.5, 1], "names": ["smooth"]}})
        part(explorer, "intervals")
        typed += [("explorer/state/store:Traits", traits(explorer)), *answers_and_results(explorer)]
        sent += trees(explorer._for_page())
    texts = ["a good film", "a very good film", "not my kind of film"]
    sent += trees(explore(xw.Study(texts, {"e": [[1, 2, 3], [1, 0, 4, 2], [1] * 5]}))._for_page())
    for name, tree in sent:
        if not name.startswith("check:"):
            (declared,) = (to for key, to in EXPLORER_PARTS.items() if re.fullmatch(key, name))
            typed.append((declared, without(tree, UNREAD_WORDS if name == "overview" else ())))
    # Every declared kind was met, and none passed for lack of an example.
    met = {name for name, _ in typed}
    assert met >= set(EXPLORER_PARTS.values())
    for table, kinds, end in [(f"{EXPLORER}Questions", QUESTIONS, "[1]"), (RESULTS, CHECKS, "")]:
        answered = {kind: True for kind in kinds if f'{table}["{kind}"]{end}' in met}
        typed.append((f"Record<keyof {table}, true>", answered))
    assert not (found := mismatches(typed, tmp_path)), "\n".join(map(": ".join, found))


def test_the_comparisons_parts_and_answers(sent, tmp_path):
    X, typed = cases.rows(20, 3), []
    classifiers = {name: xw.evaluate(cases.model, X[:, :2], ["lime"], cache=False) for name in "ab"}
    for studies in [
        comparison_cases.studies(2) | {"arrays": cases.study(X[:, :2])},
        classifiers,
        comparison_cases.studies(2, neighbours=2),
        comparison_cases.autoencoders()[1],
    ]:
        widget = xw.compare(studies)
        widget.r = R
        sent += [*trees(widget._for_page()), ("block", reply(widget, {"r": R, "lam": 1})["tree"])]
        typed.append(("comparison/payload:Traits", traits(widget)))
        widget.close()
    typed += [(f'comparison/payload:Parts["{name}"]', tree) for name, tree in sent]
    assert {name for name, _ in sent} == {"overview", "block", "agreement"}
    assert not (found := mismatches(typed, tmp_path)), "\n".join(map(": ".join, found))


def test_the_image_widgets_parts(sent, tmp_path):
    typed, colour = [], np.stack([image_cases.IMAGE] * 3)
    for widget in [
        image_cases.widget(),
        xw.explore_image(lambda images: images.mean(axis=(1, 2, 3)), colour, samples=30),
    ]:
        widget.hidden = [1]
        sent += trees(widget._for_page())
        typed.append(("image/payload:Traits", traits(widget)))
        widget.close()
    typed += [(f'image/payload:Parts["{name}"]', tree) for name, tree in sent]
    assert {name for name, _ in sent} == {"subject", "cut", "fit", "probe", "saved", "status"}
    assert not (found := mismatches(typed, tmp_path)), "\n".join(map(": ".join, found))


def test_the_watchs_parts(sent, tmp_path):
    watch = watch_cases.trained(steps=2, diverge=True)
    watch._for_page()
    types = {"overview": "Overview", "timeline": "Timeline", "frame": "Frame"}
    typed = [(f"watch/payload:{types[name.partition(':')[0]]}", tree) for name, tree in sent]
    assert len({name for name, _ in typed}) == len(types)
    typed.append(("watch/payload:Traits", traits(watch)))
    watch.close()
    assert not (found := mismatches(typed, tmp_path)), "\n".join(map(": ".join, found))


def test_a_missing_extra_or_mistyped_field_is_caught(sent, tmp_path):
    xw.compare(comparison_cases.studies(2)).close()
    missing, extra, mistyped, flat = (copy.deepcopy(dict(sent)["overview"]) for _ in range(4))
    del missing["models"][1]["plane"]
    extra["planes"][0]["axes"][0]["surplus"] = 1
    mistyped["plotted"]["dtype"] = "float32"
    flat["models"][0]["arrows"][0]["shape"].pop()
    spoilt = [("comparison/payload:Overview", one) for one in (missing, extra, mistyped, flat)]
    complaints = [complaint for _, complaint in mismatches(spoilt, tmp_path)]
    assert len(complaints) == 4
    for words in ["'plane' is missing", "surplus", "'Float64Array<", "ArrayBufferLike>[]"]:
        assert any(words in complaint for complaint in complaints)
