import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from widgets.reading import ask, finished, page_contents, part

import xaiwidgets as xw


@pytest.fixture
def works_everywhere(tmp_path):
    """Take a study through all that every kind of input must do."""

    def check(study, model):
        name = next(iter(study.attributions))
        study.save(tmp_path / "study.xaiw")
        loaded = xw.load(tmp_path / "study.xaiw", model=model)
        pd.testing.assert_frame_equal(loaded.summary(controls=True), study.summary(controls=True))
        pd.testing.assert_frame_equal(loaded.to_frame(name), study.to_frame(name))
        assert str(xw.load(tmp_path / "study.xaiw").verdict()) == str(study.verdict())
        assert study.feature_changes(name).share_of_change.sum() == pytest.approx(1)
        assert study.reason_codes(name, k=2)["rank"].max() == 2
        assert np.isfinite(
            study.faithfulness().loc[name, ["deletion", "insertion"]].sum(skipna=False)
        )
        assert len(study.to_shap(name).values) == len(study.by_row(name))
        study.report(tmp_path / "review.html", rows=True)
        for plot in (xw.plots.inspector, xw.plots.vectors, xw.plots.curves):
            plot(study, ax=Figure().add_subplot()).figure.savefig(tmp_path / "plot.png")
        explorer = xw.explore(study)
        try:
            assert finished(explorer)["state"] == "done"
            assert "error" not in part(explorer, "verdicts")
            worst = study.worst_pairs(name).iloc[0]
            pair = ask(explorer, kind="pair", name=name, r=explorer.r, row=int(worst.i), other=None)
            assert pair["measures"][1] == pytest.approx(worst.ratio)
            explorer.save_html(tmp_path / "page.html")
            assert f"series:{name}" in page_contents(tmp_path / "page.html")[0]["parts"]
        finally:
            explorer.close()

    return check
