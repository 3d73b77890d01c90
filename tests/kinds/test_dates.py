import numpy as np
import pandas as pd
import pytest

import xaiwidgets as xw


@pytest.mark.filterwarnings("ignore:X looks like a slice")
def test_dates_and_free_text_work_everywhere(works_everywhere):
    random = np.random.default_rng(0)
    when = pd.date_range("2024", periods=30, tz="Asia/Tokyo").where(np.arange(30) != 4)
    notes = [f"{'late ' * (k % 3)}order {k}" for k in range(30)]
    X = pd.DataFrame({"amount": random.normal(size=30), "when": when, "note": notes})

    def model(rows):
        return (
            rows["when"].dt.day.fillna(0) / 9 + rows["note"].str.count("late") * rows["amount"]
        ).to_numpy()

    works_everywhere(xw.evaluate(model, X, scale="standard"), model)
