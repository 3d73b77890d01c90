import numpy as np
import pytest
from widgets import cases
from widgets.reading import ask, finished

import xaiwidgets as xw


def test_a_report_after_cancel_makes_no_check_of_its_own():
    held = cases.HeldCheck()
    explorer = xw.explore(held.study)
    try:
        assert held.reached.wait(60)
        explorer.cancel()
        held.released.set()
        assert finished(explorer)["state"] == "cancelled"
        held.reached.clear()
        page = ask(explorer, kind="export", format="report")["bytes"].tobytes().decode()
        assert "<b>Not checked" in page
        assert "the run was cancelled" in page
        assert not held.reached.is_set()
    finally:
        held.released.set()
        explorer.close()


@pytest.mark.parametrize(("last", "doubted"), [(0.3, 0), (-0.599, 2)])
def test_the_inspector_doubts_only_the_reasons_that_tie(last, doubted):
    X = np.random.default_rng(0).normal(size=(40, 3))
    X[0] = 1.5, 0.6, last
    shap = xw.explainers.SHAP(background=np.zeros((1, 3)))
    explorer = xw.explore(lambda X: X.sum(axis=1), X, [shap])
    try:
        finished(explorer)
        (row,) = ask(explorer, kind="reasons", name="shap", rows=[0])["rows"]
        assert list(map(bool, row["doubts"])) == [False] * (3 - doubted) + [True] * doubted
    finally:
        explorer.close()
