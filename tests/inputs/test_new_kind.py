"""A kind of input written wholly here gets explainers, a verdict, files and the explorer."""

from itertools import permutations
from textwrap import wrap

import numpy as np
import pytest
from matplotlib.figure import Figure
from widgets.reading import finished, part

import xaiwidgets as xw
from xaiwidgets._inputs import rows
from xaiwidgets._inputs.ragged import Ragged


class Baskets(Ragged):
    kind, noun, player_noun = "baskets", "basket", "item"

    @classmethod
    def recognises(cls, X):
        return isinstance(X, list) and all(isinstance(one, frozenset) for one in X)

    @classmethod
    def split(cls, what, rows):
        return [sorted(basket) for basket in rows]

    @classmethod
    def join(cls, entries):
        return frozenset(entries) - {None}


PRICES = {"tea": 3.0, "jam": 2.0, "egg": 0.5, "ham": 4.0, "oil": 7.0, "rye": 1.0}
X = [
    frozenset(np.random.default_rng(k).permutation([*PRICES])[: 2 + k % 4].tolist())
    for k in range(12)
]


def bill(baskets):
    return np.array([sum(PRICES[item] for item in sorted(one)) ** 1.5 for one in baskets])


def shapley(basket):
    orders, found = list(permutations(basket)), dict.fromkeys(sorted(basket), 0.0)
    for order in orders:
        steps = np.diff(bill([order[:k] for k in range(len(order) + 1)]))
        for item, step in zip(order, steps, strict=True):
            found[item] += step / len(orders)
    return list(found.values())


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setattr(rows, "KINDS", [Baskets, *rows.KINDS])
    return xw.evaluate(bill, X, ["shap", "lime", "occlusion"], cache=False)


def test_it_is_explained_and_judged(study):
    for k, basket in enumerate(X):
        np.testing.assert_allclose(study.attributions["shap"][k], shapley(basket))
        drops = bill([basket]) - bill([basket - {item} for item in sorted(basket)])
        np.testing.assert_allclose(study.attributions["occlusion"][k], drops)
    assert study.correctness().loc["shap", "question"] == "Shapley values of items"
    assert (study.correctness()["score"] > 0.95).all()
    assert study.verdict().best
    assert list(study.to_frame("shap")) == ["row", "position", "item", "attribution"]
    assert "Baskets were compared" in study.methods()


def test_it_is_saved_and_explains_new_rows(study, tmp_path):
    study.save(tmp_path / "study")
    loaded, new = xw.load(tmp_path / "study", model=bill), frozenset(PRICES)
    assert loaded.summary().equals(study.summary())
    np.testing.assert_allclose(loaded.explain([new], "shap")["attribution"], shapley(new))


def test_it_is_drawn(study):
    ax = xw.plots.inspector(study, rows=0, ax=Figure().add_subplot())
    assert X[0] <= {text.get_text() for text in ax.texts}
    explorer = xw.explore(study)
    try:
        assert finished(explorer)["state"] == "done"
        overview = part(explorer, "overview")
        assert (overview["kind"], set(overview["entries"])) == ("text", set(PRICES))
        assert "error" not in part(explorer, "verdicts")
    finally:
        explorer.close()


class Genes(Ragged):
    kind, noun, player_noun, fixed_columns = "genes", "gene", "codon", 1

    @classmethod
    def recognises(cls, X):
        return isinstance(X, list) and all(isinstance(one, bytes) for one in X)

    @classmethod
    def split(cls, what, rows):
        codons = [wrap(one.decode(), 3) for one in rows]
        return [[str(len(own)), *own] for own in codons]

    @classmethod
    def join(cls, entries):
        length, *codons = entries
        return "".join(one or "NNN" for one in codons).ljust(3 * int(length), "N").encode()


def test_a_fixed_part_lets_absent_players_hold_their_places(monkeypatch):
    monkeypatch.setattr(rows, "KINDS", [Genes, *rows.KINDS])

    def weight(genes):
        return np.array([len(one) * one.count(b"G") for one in genes], float)

    study = xw.evaluate(weight, [b"ATGCCCGGT", b"GGGAAG"], ["shap"], cache=False)
    np.testing.assert_allclose(np.hstack(study.attributions["shap"]), [9, 0, 18, 18, 6], atol=1e-9)
    assert study.correctness().loc["shap", "right"] == "yes"
