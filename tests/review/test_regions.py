import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from widgets.reading import part

import xaiwidgets as xw
from xaiwidgets._metrics.regions import Bar, Column, Search
from xaiwidgets.explainers import SHAP
from xaiwidgets.testing import assert_trustworthy

COLUMNS = ["rule", "rows", "change", "low", "high", "elsewhere", "feature", "mask"]
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": rng.integers(18, 68, 1000),
        "debt": rng.normal(size=1000),
        "pay": np.where(np.arange(1000) % 50, rng.normal(size=1000), np.nan),
        "term": rng.normal(size=1000),
        "town": pd.Categorical(rng.choice([*"abcde"], 1000, p=[0.02, 0.28, 0.2, 0.2, 0.3])),
    }
)


def score(X):
    return 1.2 * X.debt - X.pay.fillna(0) + 0.6 * X.term - (X.age - 40) / 30 - 1


def studied(model, rows=X, name="shap", **options):
    explainer = SHAP(background=X[1:9]) if name == "shap" else xw.explainers.LIME(samples=60)
    return xw.evaluate(model, rows, [explainer], scale="standard", progress=False, **options)


def classifier(extra=lambda X: 0):
    return lambda X: expit(score(X) + extra(X))


def gate(new, old, name="shap"):
    assert_trustworthy(new, name, like=old, right=None, repeatable=None)


@pytest.fixture(scope="module")
def old():
    return studied(classifier())


GROUPS = {
    "town is a": lambda X: X.town == "a",
    "age ≥ 67": lambda X: X.age >= 67,
    "age < 19": lambda X: X.age < 19,
    "pay is missing": lambda X: X.pay.isna(),
    "40 ≤ age < 41": lambda X: (X.age >= 40) & (X.age < 41),
    "age < 23 and town is c": lambda X: (X.age < 23) & (X.town == "c"),
    "age ≥ 45": lambda X: X.age >= 45,
}


@pytest.mark.parametrize("rule", GROUPS)
def test_a_group_that_is_now_declined_is_named(old, rule):
    inside = GROUPS[rule](X).to_numpy()
    new = studied(classifier(lambda X: 9 * GROUPS[rule](X)))
    worst = new.regions("shap", other=old).iloc[0]
    assert worst.rule.startswith(rule)
    assert (worst["mask"] & inside).sum() / (worst["mask"] | inside).sum() > 0.7
    assert worst.elsewhere < worst.low < worst.change < worst.high
    assert worst.feature in rule
    with pytest.raises(AssertionError, match=f"Region: Where {rule}.*decisions flipped"):
        gate(new, old)


def test_the_figures_are_means_over_the_mask_in_this_study_s_order():
    before = np.random.default_rng(1).normal(size=(1000, 5))
    before /= np.linalg.norm(before, axis=1, keepdims=True)
    steps = np.where(X.town == "a", 3.0, 0.1)
    now = before + np.outer(steps, [0, 0, 0, 1, 0])
    new = xw.Study(X[::-1], {"a": now[::-1]}, scale="standard")
    found = new.regions("a", other=xw.Study(X[:900], {"a": before[:900]}, scale="standard"))
    assert list(found) == COLUMNS
    (one,) = found.itertuples()
    inside = ((X.town == "a") & (X.index < 900))[::-1].to_numpy()
    assert (one.rule, one.rows, one.feature) == ("town is a", inside.sum(), "term")
    assert (one.change, one.elsewhere) == pytest.approx((3, 0.1))
    np.testing.assert_array_equal(one.mask, inside)


def test_the_same_model_has_none_and_files_serve(old, tmp_path):
    found = old.regions("shap", other=old)
    assert found.empty
    assert list(found) == COLUMNS
    new = studied(classifier(lambda X: 9 * (X.town == "a")), X[:900], reference=X[400:])
    new.save(tmp_path / "new"), old.save(tmp_path / "old")
    found = xw.load(tmp_path / "new").regions("shap", other=tmp_path / "old")
    pd.testing.assert_frame_equal(found, new.regions("shap", other=old))
    assert len(found)


@pytest.mark.parametrize("start", [0, -4])
def test_a_moved_intercept_fails_though_no_reason_moves(start):
    old, new = (studied(classifier(lambda X, b=b: b), output="logit") for b in (start, start + 1.5))
    assert new.agreement(other=old).shared_reasons["shap"] == 1
    with pytest.raises(AssertionError, match="Region: In all rows"):
        gate(new, old)


def test_a_regression_s_offset_and_a_step_that_slopes_cannot_see():
    old = studied(score, name="lime")
    with pytest.raises(AssertionError, match="In all rows"):
        gate(studied(lambda X: score(X) + 1, name="lime"), old, "lime")
    with pytest.raises(AssertionError, match="town is a"):
        gate(studied(lambda X: score(X) + 4 * (X.town == "a"), name="lime"), old, "lime")


def test_a_feature_that_is_lost_or_turned_round_fails(old):
    for times in (1, 2):
        new = studied(classifier(lambda X, times=times: -1.2 * times * X.debt))
        assert new.regions("shap", other=old).feature[0] == "debt"


def test_one_of_three_classes_takes_over_a_group():
    def model(step):
        return lambda X: softmax(np.c_[X.debt, X.term, step * (X.town == "a")], axis=1)

    assert studied(model(9)).regions("shap", other=studied(model(0))).rule[0] == "town is a"


def test_pictures_go_by_their_class():
    rng = np.random.default_rng(0)
    pictures, classes = rng.random((300, 1, 8, 8)), np.arange(300) % 10
    outputs, before = softmax(5 * np.eye(10)[classes], axis=1), rng.normal(size=pictures.shape)
    now = np.where((classes == 7)[:, None, None, None], before[::-1], before)
    old, new = (xw.Study(pictures, {"a": one}, outputs=outputs) for one in (before, now))
    assert new.regions("a", other=old).rule.tolist() == ["earlier class is 7"]


def test_texts_go_by_their_length():
    rng = np.random.default_rng(0)
    words = ["good", "bad", "film", "plot", "dull", "fine", "cast"]
    texts = [" ".join(rng.choice(words, 7 if k % 5 == 0 else 4)) + f" w{k}" for k in range(60)]

    def model(long):
        def predict(texts):
            lean = np.array([one.count("good") - one.count("bad") + 0.5 for one in texts])
            return expit(lean + long * np.array([len(one.split()) > 6 for one in texts]))

        return xw.evaluate(predict, texts, ["occlusion"], output="logit", progress=False)

    worst = model(-9).regions("occlusion", other=model(0)).iloc[0]
    assert worst.rule.startswith("length in words ≥")
    assert worst.rows == 12


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda seed: xgboost.XGBClassifier(n_estimators=40, subsample=0.8, random_state=seed),
        lambda seed: RandomForestClassifier(30, max_depth=6, random_state=seed),
        lambda seed: LogisticRegression(),
        lambda seed: MLPClassifier([16], max_iter=40, learning_rate_init=0.01, random_state=seed),
    ],
)
def test_harmless_refits_pass(make):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(3000, 5))
    y = rows @ [1.5, -1, 0.7, 0.3, 0] + rows[:, 0] * rows[:, 1] + rng.logistic(size=3000) > 0

    def refit(seed):
        some = 500 + np.random.default_rng(seed).permutation(2500)[: 2000 if seed else None]
        model = make(seed).fit(rows[some], y[some])
        return xw.evaluate(model, rows[:500], [SHAP(background=rows[-20:])], progress=False)

    old = refit(0)
    for seed in range(1, 4):
        gate(refit(seed), old)


def test_the_search_finds_a_planted_box_and_nothing_in_noise():
    bar, false_alarms = Bar(least=0, times=1), 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows, noise = rng.normal(size=(1000, 6)), rng.normal(1, 0.3, 1000)
        search = Search([Column(one) for one in rows.T], 1000, 10)
        false_alarms += bool(search.regions(noise, bar))
        box = (rows[:, 1] > 0.5) & (rows[:, 4] < -0.3)
        found = search.regions(noise + box, bar)[0].mask
        assert (found & box).sum() / (found | box).sum() > 0.85
    assert false_alarms <= 1


def test_compare_shows_them(old):
    comparison = xw.compare({"old": old, "new": studied(classifier(lambda X: 9 * (X.age >= 67)))})
    try:
        ((shift, *_),) = part(comparison, "agreement")["models"]
        assert shift["regions"][0].startswith("Where age ≥ 67")
    finally:
        comparison.close()


def test_a_region_whose_change_is_like_the_rest_says_what_set_it_apart():
    before = np.tile([1.0, 0.7, 0, 0, 0], (1000, 1))
    now = np.where((X.town == "b").to_numpy()[:, None], [1, 0, 0, 0, 0], [1.6, 0.7, 0, 0, 0])
    new, old = (xw.Study(X, {"a": one}, scale="standard") for one in (now, before))
    with pytest.raises(AssertionError, match=r"town is b \(\d+ rows\), a reason came, went or"):
        gate(new, old, "a")
