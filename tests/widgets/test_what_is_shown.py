"""What is on the page stays there through Cancel and Resume, and stills and pairs match it."""

import queue

import numpy as np
import pytest
from widgets import cases, comparison_cases
from widgets.reading import ask, finished, part

import xaiwidgets as xw
from xaiwidgets._widgets.shared import still
from xaiwidgets._widgets.shared.still import Still

X = cases.rows(30)


def gated(model, inputs, targets):
    assert cases.Gate.opened.wait(60)
    return np.tanh(inputs) * (1 + targets[:, None])


gated.random = False


def names_sent(explorer):
    """Return a list that grows by the names of each status that the browser is sent."""
    seen, publish = [], explorer._publish

    def recorded(parts):
        seen.extend([parts["status"]["names"]] if parts.get("status") else [])
        publish(parts)

    explorer._publish = recorded
    return seen


def test_a_change_that_is_cancelled_leaves_the_last_study_and_can_be_resumed(explore):
    cases.Gate.opened.set()
    explorer = explore(cases.model, X, {"gated": gated}, panels=["scores"])
    before, menus, seen = explorer.study, explorer.view["menus"], names_sent(explorer)
    cases.Gate.opened.clear()
    explorer._hear({"choose": "target", "position": 1})
    explorer.cancel()
    cases.Gate.opened.set()
    part(explorer, "choices", lambda choices: choices["cancelled"])
    assert explorer.study is before
    assert explorer.view["menus"] == menus
    explorer.resume()
    np.testing.assert_allclose(explorer.study.attributions["gated"], np.tanh(X))
    assert not part(explorer, "choices")["cancelled"]
    assert all("gated" in names for names in seen)


def test_finished_explainers_stay_on_the_page_after_resume(explore):
    explainers = {"smooth": cases.smooth, "gate": cases.Gate(), "rough": cases.rough}
    explorer = explore(cases.model, X, explainers, panels=["scores"])
    part(explorer, "status", lambda status: "smooth" in status["names"])
    explorer.cancel()
    cases.Gate.opened.set()
    finished(explorer)
    seen = names_sent(explorer)
    explorer.resume()
    assert "rough" in explorer.study.attributions
    assert finished(explorer)["state"] == "done"
    assert all("smooth" in names for names in seen)


def test_each_listed_copy_of_a_row_can_be_inspected(explore):
    def halved(rows):
        return rows / 2

    def doubled(rows):
        return rows * 2

    copies = xw.neighbours.Perturbed(halved, doubled)
    explorer = explore(cases.model, X, {"one": cases.smooth}, neighbours=copies, panels=["scores"])
    finished(explorer)
    for change in (halved, doubled):
        question = {"name": "one", "r": explorer.r, "row": 3, "other": None}
        answer = ask(explorer, kind="pair", **question, copy=change.__name__)
        distance = np.linalg.norm(change(X[3]) - X[3])
        ratio = np.linalg.norm(np.tanh(change(X[3])) - np.tanh(X[3])) / distance
        assert answer["measures"] == pytest.approx([distance, ratio])
        assert answer["point"]["name"] == f"After {change.__name__}"


def test_an_outdated_still_is_withdrawn_before_the_next_is_drawn(monkeypatch):
    shown, state = queue.Queue(), ["first"]
    monkeypatch.setattr(still, "someone_is_watching", lambda: True)
    monkeypatch.setattr(still, "display", lambda *_, **__: None)
    monkeypatch.setattr(still, "update_display", lambda one, **_: shown.put(one["text/plain"]))
    kept = still.Stills("id")
    kept.show(lambda: Still(None, None, state[0]))
    assert shown.get(timeout=60) == "first"
    state[0] = "second"
    kept.outdate()
    assert "just been changed" in shown.get(timeout=60)
    assert shown.get(timeout=60) == "second"
    kept.close()


def test_a_comparisons_still_follows_centred_and_the_ticked_models():
    widget = xw.compare(comparison_cases.studies(3))
    widget.centred, widget.shown = True, ["seed 0", "seed 2"]
    drawn = widget._still()
    widget.close()
    curves, ranks = drawn.figure.axes
    assert [text.get_text() for text in curves.get_legend().get_texts()] == ["seed 0", "seed 2"]
    truth = comparison_cases.true_ranks(3, centred=True)
    assert [line.get_xdata()[0] for line in ranks.lines] == pytest.approx(truth)
    assert list(drawn.table["stable_rank_centred"]) == pytest.approx(truth)
