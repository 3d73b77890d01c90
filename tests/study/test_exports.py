import matplotlib as mpl
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
import torch
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._inputs.own_form import own_rows

TABLE = pd.DataFrame(
    {"n": np.arange(12), "kind": list("xyz") * 4, "size": normal_rows(12) * 3}, index=range(50, 62)
)


@pytest.fixture
def study():
    return xw.evaluate(lambda t: t["size"] * t["n"] + (t["kind"] == "y"), TABLE)


def test_shap_can_plot_the_attributions(study):
    mpl.use("agg")
    explanation = study.to_shap("shap")
    outputs = TABLE["size"] * TABLE["n"] + (TABLE["kind"] == "y")
    np.testing.assert_allclose(explanation.base_values, outputs.mean())
    np.testing.assert_array_equal(explanation.values, study.to_frame("shap"))
    shap.plots.beeswarm(explanation, show=False)
    mpl.pyplot.close()
    labels = shap.plots.waterfall(explanation[1], show=False).get_yticklabels()
    assert any("y = kind" in label.get_text() for label in labels)
    mpl.pyplot.close()


def test_rows_come_back_as_they_were_given(study, tmp_path):
    def rows(X):
        return own_rows(
            xw.Study(X, {}, outputs=np.arange(len(X)))._analysis.record.data, np.array([2, 0])
        )

    pd.testing.assert_frame_equal(rows(TABLE), TABLE.iloc[[2, 0]])
    polars = pl.DataFrame({name: TABLE[name].tolist() for name in TABLE})
    assert rows(polars).equals(polars[[2, 0]])
    images = torch.arange(36, dtype=torch.uint8).reshape(4, 3, 3)
    assert rows(images).dtype == torch.uint8
    assert rows(images).equal(images[[2, 0]])
    study.save(tmp_path / "study")
    loaded = own_rows(xw.load(tmp_path / "study")._analysis.record.data, np.array([2, 0]))
    pd.testing.assert_frame_equal(loaded, TABLE.iloc[[2, 0]], check_dtype=False)
