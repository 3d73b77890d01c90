"""The runner behind the explorer's tabs, and what each check sends."""

import json
import queue
import threading

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from widgets import cases
from widgets.reading import unpack

import xaiwidgets as xw
from xaiwidgets._basics.cancel import check_cancelled
from xaiwidgets._study.study import analysis_of
from xaiwidgets._widgets.explorer.checks import CHECKS, CheckRunner
from xaiwidgets._widgets.shared.codec import pack

X = cases.rows()
OPTIONS = {
    **{kind: {} for kind in CHECKS},
    **{kind: {"r": 1.5} for kind in ("classes", "border", "differences", "noise", "guarantees")},
    **{kind: {"r": 1.5, "name": "smooth"} for kind in ("margins", "features")},
    "selection": {"r": 1.5, "rows": [0, 1]},
    "column": {"r": 1.5, "feature": 1},
    "field_metrics": {"samples": 2, "noise": 0.2},
}


class Page:
    """A runner, and the parts that it sent as the browser would read them."""

    def __init__(self, study):
        self.study, self.parts, self.sent = study, {}, queue.Queue()
        self.runner = CheckRunner(self.publish, lambda: analysis_of(self.study))

    def publish(self, parts):
        for name, payload in parts.items():
            packed = pack(payload)
            json.dumps(packed["tree"], allow_nan=False)
            self.parts[name] = unpack(packed)
            self.sent.put((name, self.parts[name]))

    def next(self, wanted):
        while True:
            name, part = self.sent.get(timeout=60)
            if name == wanted:
                return part

    def ask(self, kind, **options):
        self.runner.handle({"kind": kind, **OPTIONS[kind], **options})
        return self.next(f"check:{kind}")


@pytest.fixture(scope="module")
def live():
    torch = pytest.importorskip("torch")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = torch.nn.Linear(2, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2), torch.nn.Softmax(1)
    explainers = {
        "smooth": cases.smooth,
        "smoothgrad": xw.explainers.SmoothGrad(samples=16),
        "lime": xw.explainers.LIME(samples=64),
    }
    return xw.evaluate(torch.nn.Sequential(*layers).eval(), X, explainers=explainers, cache=False)


@pytest.fixture
def endless(monkeypatch):
    """Make a sweep of no rows run until it is stopped. Returns the events of its start and end."""
    started, ended = threading.Event(), threading.Event()

    def sweep(study, rows=None):
        if rows:
            return {"rows": rows}
        started.set()
        try:
            while not ended.wait(0.005):
                check_cancelled()
        finally:
            ended.set()

    monkeypatch.setitem(CHECKS, "sweep", sweep)
    yield started, ended
    ended.set()


def ranks(study):
    each = study.attributions.values()
    return [np.linalg.norm(one) / np.linalg.norm(one, 2) for one in each]


# A column of each check's result, and the same numbers as a user gets them.
SAME = {
    "classes": ("mean_ratio", lambda study: study.breakdown("class", 1.5)["mean_ratio"]),
    "border": ("mean_ratio", lambda study: study.breakdown("border", 1.5)["mean_ratio"]),
    "selection": ("mean_lle", lambda study: study.breakdown([0, 1], 1.5)["mean_lle"]),
    "column": ("locality", lambda study: study.breakdown("x1", 1.5)["locality"]),
    "margins": ("lle", lambda study: cases.Truth(X, "smooth", 1.5).lle),
    "features": (
        "share_of_change",
        lambda study: study.feature_changes("smooth", 1.5)["share_of_change"],
    ),
    "differences": ("low", lambda study: study.differences(1.5)["low"]),
    "noise": ("seed_change", lambda study: study.sampling_noise(1.5, seeds=2)["seed_change"]),
    "sweep": ("relative_to_size", lambda study: study.sample_sweep()["relative_to_size"]),
    "faithfulness": ("faithfulness", lambda study: study.faithfulness()["faithfulness"]),
    "agreement": ("same_top_feature", lambda study: study.agreement()["same_top_feature"]),
    "field_metrics": (
        "max_sensitivity",
        lambda study: study.field_metrics(samples=2, noise=0.2)["max_sensitivity"],
    ),
    "guarantees": ("needed", lambda study: study.bounds(1.5, alpha=0)["needed"]),
    "layers": ("stable_rank", lambda study: study.layers()["stable_rank"]),
    "ranks": ("rank", ranks),
}


@pytest.mark.parametrize("kind", OPTIONS)
def test_each_check_sends_the_studys_own_numbers_and_then_rests(live, kind):
    page, (column, expected) = Page(live), SAME[kind]
    result = page.ask(kind)["result"]
    table = result.get("table", result)
    sent = table[column][table["alpha"] == 0] if "alpha" in table else table[column]
    assert sent == pytest.approx(np.asarray(expected(live), float), nan_ok=True)
    assert page.next(f"check:{kind}:work") is None


def test_the_selection_is_scored_against_all_its_neighbours():
    found = Page(cases.study(X)).ask("selection", rows=[3, 7, 20])["result"]
    place = list(zip(found["part"], found["explainer"], strict=True)).index(("selected", "rough"))
    ratios = cases.Truth(X, "rough", 1.5).by_row[[3, 7, 20]]
    assert found["mean_ratio"][place] == pytest.approx(ratios.mean())
    assert found["max_ratio"][place] == pytest.approx(ratios.max())


def test_the_curve_for_lime_is_that_of_its_surrogates(live):
    curves = Page(live).ask("guarantees")["result"]["curves"]
    near = pdist(X) <= 1.5
    for name, values in [
        ("lime", live._analysis.record.methods["lime"].surrogate[:, None]),
        ("smoothgrad", live.attributions["smoothgrad"]),
    ]:
        lams, shares = curves[name]
        ratios = (pdist(values) / pdist(X))[near]
        assert shares == pytest.approx((ratios <= lams[:, None] * (1 + 1e-9)).mean(axis=1))
        assert shares[-1] == 1


def test_the_heat_map_marks_the_pixel_that_changes():
    images = np.random.default_rng(0).random((12, 3, 4, 5))
    attributions = np.zeros_like(images)
    attributions[:, 2, 1, 3] = np.arange(12)
    page = Page(xw.Study(images, {"smooth": attributions}))
    change, distance = page.ask("features", r=100)["result"]["maps"]
    assert change.reshape(4, 5)[1, 3] == change.sum() == 1
    assert distance.sum() == pytest.approx(1)
    assert distance.max() < 0.5


@pytest.mark.parametrize(
    ("kind", "options", "reason"),
    [
        ("noise", {}, "needs the model"),
        ("layers", {}, "needs the model"),
        ("classes", {}, "needs classes"),
        ("margins", {}, "needs a classifier"),
        ("guarantees", {}, "no model outputs"),
        ("features", {"name": "model"}, "Choose an explainer"),
        ("differences", {"r": 0}, "no near pairs"),
    ],
)
def test_a_check_that_does_not_apply_says_why(kind, options, reason):
    assert reason in Page(xw.Study(X, {"smooth": X, "rough": X**2})).ask(kind, **options)["note"]


def test_results_are_remembered_for_each_study_and_failures_never():
    page = Page(None)
    assert page.ask("ranks")["error"].startswith("AttributeError")
    page.study = xw.Study(X, {"first": X})
    assert page.ask("ranks")["result"]["explainer"] == ["first"]
    page.study = xw.Study(X, {"second": X})
    assert page.ask("ranks")["result"]["explainer"] == ["first"]
    page.runner.turn("first", "second", ["first"])
    assert page.next("check:ranks") is None
    assert page.ask("ranks")["result"]["explainer"] == ["second"]
    page.runner.turn("second", "first", ["first"])
    assert page.parts["check:ranks"]["result"]["explainer"] == ["first"]


def test_a_costly_check_holds_up_no_other_and_yields_to_a_newer_request(endless):
    page = Page(cases.study(X))
    page.runner.handle({"kind": "sweep"})
    assert endless[0].wait(60)
    assert "result" in page.ask("differences")
    assert page.ask("sweep", rows=[4])["result"] == {"rows": [4]}


@pytest.mark.parametrize("how", ["cancel", "turn", "close"])
def test_stopped_work_ends_its_thread_and_sends_no_outcome(endless, how):
    page, before = Page(cases.study(X)), set(threading.enumerate())
    page.runner.handle({"kind": "sweep"})
    assert endless[0].wait(60)
    (thread,) = set(threading.enumerate()) - before
    {
        "cancel": lambda: page.runner.handle({"cancel": "sweep"}),
        "turn": lambda: page.runner.turn("first", "second", []),
        "close": page.runner.close,
    }[how]()
    thread.join(60)
    assert not thread.is_alive()
    assert page.parts.get("check:sweep") is None
    assert how == "close" or page.parts["check:sweep:work"] is None


def test_an_unknown_check_is_refused():
    with pytest.raises(ValueError, match="kind of check"):
        Page(None).runner.handle({"kind": "other"})
