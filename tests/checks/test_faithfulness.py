import numpy as np
import pytest
from references import linear_module, normal_rows

import xaiwidgets as xw

X = normal_rows(150, 3)


@pytest.fixture(scope="module", params=["iris", "xor", "breast_cancer"])
def example(request):
    return xw.examples.load(request.param)


def test_the_real_explainers_are_faithful_and_blind_ones_are_not(example):
    model, rows, _ = example
    mixed = rows @ normal_rows(rows.shape[1], rows.shape[1], seed=3) / rows.std() / rows.shape[1]
    blind = {
        "rows": rows,
        "squares": rows**2,
        "smooth": np.sin(mixed),
        "noise": normal_rows(*rows.shape, seed=4),
    }
    real = ["ig", "smoothgrad", "lime", "shap"]
    study = xw.evaluate(model, rows, {name: name for name in real} | blind)
    table = study.faithfulness()
    assert list(table.index[table["faithful"]]) == real


def test_rescaling_changes_nothing(example):
    model, rows, _ = example
    found = xw.evaluate(model, rows).attributions
    plain, rescaled = (
        xw.evaluate(
            model, rows, {name: found[name] * k for name, k in zip(found, factors, strict=True)}
        )
        for factors in ([1, 1, 1, 1], [1e-9, 3, 1e9, 0.01])
    )
    np.testing.assert_allclose(
        rescaled.faithfulness()["faithfulness"], plain.faithfulness()["faithfulness"]
    )
    assert plain.faithfulness()["faithful"].all()  # with their units unknown


def test_a_linear_model_is_explained_perfectly_in_either_unit():
    model = linear_module([1.0, -2.0, 0.5]).float()
    study = xw.evaluate(model, X * [1, 5, 2] + 3, scale="standard")
    scores = study.faithfulness()["faithfulness"]
    np.testing.assert_allclose(scores[["ig", "smoothgrad", "lime"]], 1, atol=1e-6)
    assert scores["shap"] > 0.85  # the trials draw other references than its background
