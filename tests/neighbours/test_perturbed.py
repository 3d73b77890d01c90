"""Rows against changed copies of themselves, checked by making the copies by hand."""

import numpy as np
import pandas as pd
import pytest
from references import normal_rows
from scipy.spatial.distance import pdist
from scipy.special import expit

import xaiwidgets as xw
from xaiwidgets.neighbours import Perturbed

X = normal_rows(40, 3)


def model(rows):
    share = expit(np.asarray(rows, dtype=float)[:, 0])
    return np.column_stack([1 - share, share])


def cubes(_, rows):
    return np.asarray(rows, dtype=float) ** 3


def nudged(rows):
    return rows + 0.4


def clipped(rows):
    return rows.clip(max=1)


def study_of(*changes, rows=X, call=model, explainer=cubes, **options):
    neighbours = Perturbed(*changes)
    return xw.evaluate(
        call, rows, {"e": explainer}, neighbours=neighbours, progress=False, **options
    )


def by_hand(p=2):
    parts = []
    for change in (nudged, clipped):
        copies = change(X)
        columns = {
            "i": range(len(X)),
            "copy": change.__name__,
            "distance": np.linalg.norm(copies - X, p, axis=1),
            "change": np.linalg.norm(copies**3 - X**3, p, axis=1),
            "kept": (copies[:, 0] > 0) == (X[:, 0] > 0),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts).eval("ratio = change / distance")


@pytest.mark.parametrize(("p", "r"), [(2, None), (2, 0.5), (1, None), (np.inf, 0.4)])
def test_scores_equal_brute_force_live_and_saved(p, r, tmp_path):
    live = study_of(nudged, clipped, p=p)
    live.save(tmp_path / "study")
    pairs = by_hand(p).query(f"kept and 0 < distance <= {(r or 99) * (1 + 1e-9)}")
    overall = pdist(X**3, "minkowski", p=p).mean()
    for study in (live, xw.load(tmp_path / "study")):
        row = study.summary(r, controls=True).loc["e"]
        assert row["pairs"] == len(pairs)
        assert row["mean_ratio"] == pytest.approx(pairs["ratio"].mean())
        assert row["locality"] == pytest.approx(pairs["change"].mean() / overall)
        assert row["mean_ratio_low"] < row["mean_ratio"] < row["mean_ratio_high"]
        assert study.astuteness("e", 2, r) == pytest.approx((pairs["ratio"] <= 2).mean())
        largest = pairs.groupby("i")["ratio"].max().reindex(range(len(X)))
        np.testing.assert_allclose(study.local_lipschitz("e", r), largest)
        worst = study.worst_pairs("e", r, k=30)[["i", "copy"]]
        assert worst.to_numpy().tolist() == pairs.nlargest(30, "ratio")[list(worst)].values.tolist()
        assert study.feature_changes("e", r)["share_of_change"].sum() == pytest.approx(1)


def test_each_change_has_its_scores_and_changed_predictions_are_apart():
    study, pairs = study_of(nudged, clipped), by_hand()
    flipped, same = pairs.query("not kept"), pairs.query("distance == 0")
    assert len(flipped)
    assert len(same)
    for label, row in study.breakdown("change").droplevel("explainer").iterrows():
        own = pairs.query("kept and distance > 0")
        own = own[own["copy"] == label]
        assert row["neighbours"] == len(own)
        assert row["mean_ratio"] == pytest.approx(own["ratio"].mean())
        assert row["changed_prediction"] == (flipped["copy"] == label).sum()
        assert row["unchanged"] == (same["copy"] == label).sum()
    across = study.breakdown("border").loc["across classes", "e"]
    assert across["mean_ratio"] == pytest.approx(flipped["ratio"].mean())
    assert f"{len(flipped)} changed the prediction" in study.methods()


@pytest.mark.parametrize("shape", [(9, 12), (3, 9, 12), (9, 12, 3)])
def test_an_explanation_is_moved_back_after_a_shift_or_a_flip(shape, tmp_path):
    images = np.random.default_rng(0).random((6, *shape))
    study = study_of(rows=images, call=lambda rows: rows.reshape(len(rows), -1).sum(axis=1))
    study.save(tmp_path / "study")
    for one in (study, xw.load(tmp_path / "study")):
        ratios = one.breakdown("change")["max_ratio"].droplevel("explainer")
        assert (ratios > 0).to_dict() == {
            "shift": False,
            "flip": False,
            "brightness": True,
            "blur": True,
        }
    flips = study.worst_pairs("e", k=24).query("copy == 'flip'").sort_values("i")
    across = 1 + shape.index(12)
    moved = np.linalg.norm((np.flip(images, across) - images).reshape(6, -1), axis=1)
    np.testing.assert_allclose(flips["distance"], moved)


FRAME = pd.DataFrame(
    {"a": 100 * X[:, 0], "b": np.where(X[:, 1] > 1, np.nan, X[:, 1]), "c": ["u", "v"] * 20},
    index=range(100, 140),
)


def frame_study(*changes, **options):
    seen = []

    def explainer(_, rows):
        seen.append(rows)
        return np.outer(rows["a"], [1, 1, 1])

    def call(rows):
        return rows["a"] + rows["b"].fillna(0) + (rows["c"] == "u")

    study = study_of(*changes, rows=FRAME, call=call, explainer=explainer, cache=False, **options)
    return study, seen[-1].iloc[-len(FRAME) :].set_axis(FRAME.index)


@pytest.mark.parametrize("change", ["noise", "rounding"])
def test_built_in_changes_suit_each_column_and_keep_categories_and_gaps(change):
    study, copies = frame_study(change, scale="standard")
    assert copies["c"].tolist() == FRAME["c"].tolist()
    assert copies["b"].isna().equals(FRAME["b"].isna())
    steps = (copies[["a", "b"]] - FRAME[["a", "b"]]) / FRAME[["a", "b"]].std(ddof=0)
    assert steps.std().between(0.02, 0.08).all()
    found = study.worst_pairs("e", k=40).sort_values("i")["distance"]
    np.testing.assert_allclose(found, np.sqrt((steps**2).sum(axis=1)))


def test_a_function_gets_a_copy_of_x_in_its_own_form_and_may_change_categories():
    before = FRAME.copy()

    def swapped(rows):
        pd.testing.assert_frame_equal(rows, before)
        rows["c"] = rows["c"].map({"u": "v", "v": "u"})
        rows.loc[100, "a"] += 1
        return rows

    study, _ = frame_study(swapped, lambda rows: swapped(rows), scale="standard")  # noqa: PLW0108
    pd.testing.assert_frame_equal(FRAME, before)
    assert study.worst_pairs("e", k=80)["distance"].median() == 1
    assert study.breakdown("change").index.unique("part").tolist() == ["swapped", "change 2"]


def test_a_random_function_follows_the_seed_and_leaves_the_global_generator():
    def jitter(rows):
        return rows + np.random.normal(0, 0.1, rows.shape)

    state = np.random.get_state()[1].copy()
    first, again, other = (study_of(jitter, seed=k).summary()["mean_ratio"]["e"] for k in (0, 0, 1))
    assert first == again != other
    assert (np.random.get_state()[1] == state).all()


def test_the_cache_and_one_object_serve_a_function_that_has_changed(cache_folder):
    size = [2]
    neighbours = Perturbed(lambda rows: rows * size[0])
    found = []
    for size[0] in (2, 3):
        study = xw.evaluate(
            lambda rows: rows[:, 0] ** 2, X[:, :1], ["occlusion"], neighbours=neighbours
        )
        found.append(study.local_lipschitz("occlusion") / np.abs(X[:, 0]))
    np.testing.assert_allclose(found, np.broadcast_to([[3], [4]], (2, len(X))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("flip", "no change named 'flip'.*'noise', 'rounding', or a function"),
        (lambda rows: rows.iloc[:5], r"'change 1' returned the shape \(5, 3\).*\(40, 3\)"),
        (lambda rows: None, "returned None"),
        (lambda rows: rows["z"], "'change 1' failed on X.*KeyError"),
        (lambda rows: rows.iloc[::-1], "another order"),
        (lambda rows: rows.assign(c="w"), "has 'w' in column 'c'"),
        (lambda rows: rows.assign(a=np.inf), "infinity in column 'a'"),
        (lambda rows: rows.assign(a=np.nan), "After the change 'change 1', the model returns NaN"),
        (lambda rows: rows, "leaves every row as it is"),
    ],
)
def test_a_bad_change_is_named_before_anything_is_explained(change, message):
    with pytest.raises(ValueError, match=message):
        study_of(
            change,
            rows=FRAME,
            call=lambda rows: rows["a"],
            explainer=lambda *_: pytest.fail("explained"),
            scale="standard",
        )


def test_changes_need_the_model_and_must_be_names_or_functions():
    with pytest.raises(TypeError, match="Unpack it"):
        Perturbed(["noise"])
    with pytest.raises(ValueError, match="needs the model"):
        xw.Study(X, {"e": X}, neighbours=Perturbed("noise"))
