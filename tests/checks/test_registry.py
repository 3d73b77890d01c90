"""A check that is defined wholly here reaches the verdict, the report, a file and the views."""

import numpy as np
import pandas as pd
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._checks import registry
from xaiwidgets._checks.check import Check, Cost
from xaiwidgets._study.study import analysis_of
from xaiwidgets._views import checks as views
from xaiwidgets._views.panels import PANELS


def at_zero(analysis):
    known = analysis.record.findings["at_zero"]
    if not known:
        live = analysis.live_model("The output at zero")
        known["outputs"] = live.outputs(0 * analysis.record.data.values[:1])
    return pd.DataFrame(known["outputs"], columns=["output"])


def sentences(analysis):
    if not (analysis.live or analysis.record.findings["at_zero"]):
        return []
    return [f"At zero the model gives {at_zero(analysis).output[0]:g}."]


AT_ZERO = Check("at_zero", at_zero, Cost.SLOW, sentences, keep=at_zero)


def test_one_line_in_the_list_adds_a_check(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "CHECKS", [*registry.CHECKS, AT_ZERO])
    study = xw.evaluate(lambda rows: rows @ [1.0, 2] + 7, normal_rows(30, 2), ["shap"])
    study.save(tmp_path / "study.xaiw")
    for one in (xw.load(tmp_path / "study.xaiw"), study):
        assert "At zero the model gives 7." in one.verdict().notes
        one.report(tmp_path / "page.html")
        assert "At zero the model gives 7." in (tmp_path / "page.html").read_text()
        np.testing.assert_array_equal(views.shown("at_zero", analysis_of(one)), [[7]])
    assert views.cost("at_zero") is Cost.SLOW


@pytest.mark.parametrize("kind", [kind for panel in PANELS.values() for kind in panel.checks])
def test_every_part_of_a_panel_shows_a_registered_check(kind):
    assert views.cost(kind) in Cost
