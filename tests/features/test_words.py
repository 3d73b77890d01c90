"""What the tab says, and the numbers that it is sent."""

import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of
from xaiwidgets._widgets.explorer.payloads.features import answer

X = normal_rows(400, 7)


def asked(values, **question):
    return answer(analysis_of(xw.Study(X, {"mine": values})), {"name": "mine", **question})


def test_the_conclusion_names_the_ranks_that_are_unsure():
    sure = asked(X * [1, 32, 16, 8, 4, 2, 0], kind="importance")
    assert sure["conclusion"].endswith("on x1, x2, x3, x4 and x5, in that order.")
    tied = asked(np.abs(X[:, [0]]) * [1, 32, 16, 8, 4, 1, 0], kind="importance")
    assert tied["conclusion"].endswith("The rank of x0 is unsure, and x5 may belong among them.")
    assert tied["ranks"] == ["1", "2", "3", "4", "5–6", "5–6", "7"]
    assert "not mine's own error" in tied["coverage"]


@pytest.mark.parametrize(("values", "said"), [(X, "rises"), (-X, "falls"), (X**2, "up and down")])
def test_a_curve_is_described_by_its_shape(values, said):
    assert said in asked(values, kind="dependence", feature=2)["summary"]


def test_a_selection_stands_against_the_rest():
    sizes = np.abs(X) * 2.0 ** -np.arange(7)
    own, rest = asked(sizes, kind="selected", rows=list(range(30)))["sides"]
    np.testing.assert_allclose([own[0], rest[0]], [sizes[:30].mean(0), sizes[30:].mean(0)])
