import gc
import itertools
import queue
import threading
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from skimage.metrics import peak_signal_noise_ratio
from widgets import comparison_cases as cases
from widgets.comparison_cases import X
from widgets.reading import part, unpack

import xaiwidgets as xw
from xaiwidgets._analysis.analysis import Analysis
from xaiwidgets._metrics.distances import Distance
from xaiwidgets._metrics.maps import spearman
from xaiwidgets._metrics.scores import SCORES
from xaiwidgets._metrics.vectors import Vectors
from xaiwidgets._study.study import analysis_of, study_of
from xaiwidgets._widgets.comparison.ranks import beyond_chance
from xaiwidgets._widgets.shared.still import mime_bundle

MODELS = 5


@pytest.fixture(scope="module")
def studies():
    return cases.studies(MODELS)


@pytest.fixture
def compare():
    opened = []

    def compare(*arguments, **options):
        opened.append(xw.compare(*arguments, **options))
        return opened[-1]

    yield compare
    for widget in opened:
        widget.close()


def arrays(rows=X, name="mine", **options):
    return xw.Study(rows, {name: np.tanh(np.asarray(rows))}, **options)


def ask(widget, **question):
    replies = queue.Queue()
    widget.send = lambda content, buffers=None: replies.put({**content, "buffers": buffers})
    widget._handle_custom_msg({"id": "1", "question": question}, [])
    reply = replies.get(timeout=60)
    return reply.get("error") or unpack(reply)


def check_block(block, stop, place):
    r, lam = block["radii"][stop], block["lams"][place]
    for score, (series, results) in itertools.product(SCORES, enumerate(block["results"])):
        truth = cases.true_table(MODELS, score, r, lam)[:, series]
        if score == "astuteness":
            sent = [one["within"][stop, place] / one["pairs"][stop] for one in results]
        else:
            sent = [one["scores"][score][stop] for one in results]
        assert sent == pytest.approx(truth, rel=1e-8)
        for centred in (False, True) if np.ptp(truth) else ():
            rho = block["correlations"][series][centred][score][stop]
            expected = spearmanr(cases.true_ranks(MODELS, centred=centred), truth).statistic
            assert rho[place if score == "astuteness" else 0] == pytest.approx(expected, abs=1e-6)


def test_the_stops_hold_exact_scores_and_correlations(compare, studies):
    widget = compare(studies)
    block = part(widget, "block")
    radii, lams = list(block["radii"]), list(block["lams"])
    assert widget.r == pytest.approx(np.median(pdist(X)))
    assert pdist(X).max() <= radii[-1] < 1.02 * pdist(X).max()
    check_block(block, radii.index(widget.r), lams.index(widget.lam))
    check_block(block, 8, len(lams) // 2)
    assert all(one["within"][-1, -1] == 780 for column in block["results"] for one in column)


def test_worst_pairs_and_arrows_belong_to_their_model(compare, studies):
    widget = compare(studies)
    block, overview = part(widget, "block"), part(widget, "overview")
    slopes, stop = cases.by_hand(3)["slope"], 20
    ratios = np.where(pdist(X) <= block["radii"][stop], pdist(slopes) / pdist(X), 0)
    worst = np.column_stack(np.triu_indices(len(X), 1))[np.argsort(-ratios)[:60]]
    sent = block["results"][0][3]["worst"]
    assert np.column_stack([sent["i"][stop], sent["j"][stop]]).tolist() == worst.tolist()
    arrows, of_output = overview["models"][3]["arrows"]
    assert pytest.approx(slopes, rel=1e-6) == arrows.T
    assert of_output is None


def test_typed_values_are_measured_along_the_other_slider(compare, studies):
    widget = compare(studies, r=50, lam=0.4321)
    first = part(widget, "block")
    check_block(first, list(first["radii"]).index(50), list(first["lams"]).index(0.4321))
    for_lam = ask(widget, r=50, lam=0.777)
    assert for_lam["radii"].tolist() == first["radii"].tolist()
    check_block(for_lam, 12, 0)
    for_both = ask(widget, r=1.2345, lam=0.777)
    assert set(for_both["lams"]) == {*first["lams"], 0.777}
    check_block(for_both, 0, list(for_both["lams"]).index(0.777))


@pytest.mark.parametrize("limits", [{}, {"r": 0.87, "lam": 0.613}])
def test_dataframes_follow_the_traits(compare, studies, limits):
    widget = compare(studies)
    widget.set_state(limits | {"score": "locality"})
    table = widget.table()
    assert (list(table.index), list(table)) == (list(studies), ["slope", "model"])
    truth = {score: cases.true_table(MODELS, score, widget.r, widget.lam) for score in SCORES}
    assert table.to_numpy() == pytest.approx(truth["locality"])
    assert widget.table("astuteness").to_numpy() == pytest.approx(truth["astuteness"])
    ranks = cases.true_ranks(MODELS, centred=True)
    assert widget.ranks()["stable_rank_centred"].tolist() == pytest.approx(ranks)
    assert widget.ranks()["stable_rank"].tolist() == pytest.approx(cases.true_ranks(MODELS))
    expected = [spearmanr(ranks, truth[score][:, 0]).statistic for score in SCORES]
    assert widget.correlations(centred=True)["slope"].tolist() == pytest.approx(expected)


def test_spearman_matches_scipy_with_ties_and_gaps():
    generator = np.random.default_rng(0)
    ranks, scores = generator.integers(6, size=12) * 1.0, generator.integers(4, size=(30, 12)) * 1.0
    ranks[2], scores[generator.random(scores.shape) < 0.2] = np.nan, np.nan
    expected = [spearmanr(ranks, row, nan_policy="omit").statistic for row in scores]
    assert spearman(ranks, scores) == pytest.approx(expected)
    assert np.isnan(spearman(ranks, np.ones(12)))


def test_the_bar_for_chance_matches_the_tabulated_critical_values():
    assert np.isnan([beyond_chance(models) for models in range(5)]).all()
    assert [round(beyond_chance(n), 3) for n in (5, 6, 7, 8)] == [1, 0.886, 0.786, 0.738]
    assert [beyond_chance(n) for n in (10, 20)] == pytest.approx([0.648, 0.447], abs=0.013)


def test_loaded_array_and_bare_studies_mix(compare, studies, tmp_path):
    studies["seed 1"].save(tmp_path / "study")
    widget = compare(
        {
            "bare": xw.evaluate(cases.network(0), X, [], cache=False),
            "loaded": xw.load(tmp_path / "study"),
            "arrays": arrays(),
            "function": xw.evaluate(lambda rows: rows.sum(axis=1), X, [], cache=False),
        }
    )
    table, ranks = widget.table("mean_ratio"), widget.ranks()
    assert list(table) == ["slope", "mine", "model"]
    assert table.notna().to_numpy().tolist() == [[0, 0, 1], [1, 0, 1], [0, 1, 0], [0, 0, 1]]
    assert ranks["stable_rank"].iloc[:2].tolist() == pytest.approx(cases.true_ranks(2))
    assert ranks["stable_rank"].iloc[2:].isna().all()
    assert "made from arrays" in ranks["note"]["arrays"]
    assert "torch module" in ranks["note"]["function"]


def test_autoencoders_get_psnr_bounds_and_pictures(compare):
    copies, studies = cases.autoencoders()
    widget = compare(studies)
    originals = cases.IMAGES.reshape(len(cases.IMAGES), -1)
    low, peak = originals.min(), np.ptp(originals)
    (gallery,) = part(widget, "overview")["galleries"]
    for (name, copy), sent in zip(copies.items(), gallery["copies"], strict=True):
        pairs = zip(originals, copy, strict=True)
        each = np.array([peak_signal_noise_ratio(*pair, data_range=peak) for pair in pairs])
        lower = (np.sum(pdist(copy) ** 4) / np.sum(pdist(originals) ** 4)) ** 0.25
        found = widget.ranks().loc[name, ["psnr", "stable_rank", "lipschitz_lower"]]
        assert found.tolist() == pytest.approx([each.mean(), cases.true_rank(copy), lower])
        assert sent["psnr"] == pytest.approx(each[gallery["rows"]])
        shades = 255 * np.clip((copy[gallery["rows"]] - low) / peak, 0, 1)
        assert sent["pixels"] == pytest.approx(shades, abs=0.51)


def test_two_classes_of_two_features_are_not_a_reconstruction(compare):
    logits = {str(k): xw.Study(X, {}, outputs=k * X[:, [0]] * [1, -1]) for k in (2, 3)}
    assert "psnr" not in compare(logits).ranks()
    copies = {str(k): xw.Study(X, {}, outputs=k * X) for k in (0.5, 0.9)}
    assert compare(copies).ranks()["lipschitz_lower"].tolist() == pytest.approx([0.5, 0.9])


def test_sampled_studies_get_few_stops_and_saved_ones_only_their_own(compare, tmp_path):
    studies = cases.studies(2, neighbours=3, r=0.2)
    widget = compare(studies)
    assert part(widget, "block")["radii"].tolist() == [0.1, 0.2, 0.4]
    assert part(widget, "overview")["neighbourhood"]["introduction"].count(" 3 a row") == 1
    expected = [one.local_lipschitz("slope").mean() for one in studies.values()]
    assert widget.table("mean_lle")["slope"].tolist() == pytest.approx(expected)

    studies["seed 0"].save(tmp_path / "study")
    studies["seed 0"] = xw.load(tmp_path / "study")
    loaded = compare(studies)
    pd.testing.assert_frame_equal(loaded.table(), widget.table())
    with pytest.raises(ValueError, match=r"They share r = 0\.1, 0\.2, 0\.4"):
        loaded.set_state({"r": 0.3})  # as the browser does
    assert loaded.r == 0.2
    assert "saved studies do not hold" in ask(loaded, r=0.3, lam=1)


def test_differences_that_could_mislead_are_labelled(compare, studies):
    assert part(compare(studies), "overview")["notes"] == []
    widget = compare({"all": arrays(), "half": arrays(X[:20])})
    (note,) = part(widget, "overview")["notes"]
    assert "different rows" in note
    truth = cases.true_scores(np.tanh(X[:20]), widget.r, widget.lam, X[:20])
    assert widget.table()["mine"]["half"] == pytest.approx(truth["astuteness"])

    def made(steps, output):
        explainers = {"ig": xw.explainers.IntegratedGradients(steps=steps)}
        return xw.evaluate(cases.network(0), X, explainers, output=output, cache=False)

    unlike = compare({"a": made(32, None), "b": made(64, "probability")})
    outputs, settings = part(unlike, "overview")["notes"]
    assert "different outputs" in outputs
    assert "32 steps for 'a'" in settings


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: arrays(p=1), "different norms.*p=2.0 for 'a'; p=1.0 for 'b'"),
        (lambda: arrays(scale="standard"), "different scales"),
        (lambda: arrays(X[:, :1]), "different row shapes"),
        (lambda: cases.study(0, neighbours=2), "different protocols"),
        (lambda: arrays(pd.DataFrame(X, columns=["v", "u"])), "'a' has 'u' where 'b' has 'v'"),
    ],
)
def test_studies_that_cannot_share_a_radius_are_refused(other, message):
    with pytest.raises(ValueError, match=message):
        xw.compare({"a": arrays(pd.DataFrame(X, columns=["u", "v"])), "b": other()})


def test_studies_must_measure_changes_alike():
    class Signs(Distance):
        kind, phrase = "signs", "their signs"

        def vectors(self, explanations):
            return Vectors(np.sign(explanations.values), explanations.p)

    plain = analysis_of(arrays())
    other = study_of(Analysis(replace(plain.record, distance=Signs()), plain.resources))
    with pytest.raises(ValueError, match=r"different distances.*their signs for 'b'"):
        xw.compare({"a": arrays(), "b": other})


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_bad_arguments_are_named(compare):
    two = {"a": arrays(), "b": arrays()}
    for studies, options, error, message in [
        ([arrays(), arrays()], {}, TypeError, "must map each model's name"),
        ({"a": arrays()}, {}, ValueError, "at least two"),
        ({"a": arrays(), "b": X}, {}, TypeError, r"studies\['b'\] must be a Study"),
        ({"a": arrays(), 2: arrays()}, {}, TypeError, "must be a string"),
        (two, {"r": -1}, ValueError, "r must be"),
        (two, {"lam": np.nan}, ValueError, "lam must be"),
    ]:
        with pytest.raises(error, match=message):
            xw.compare(studies, **options)
    widget = compare(two)
    for name, value in [("r", "1"), ("explainer", "ig"), ("score", "best"), ("shown", ["c"])]:
        with pytest.raises((TypeError, ValueError), match=f"{name} must be"):
            setattr(widget, name, value)


def test_the_still_follows_the_traits(compare, studies):
    widget = compare(studies)
    widget.r, widget.score = 1.2345, "mean_ratio"
    still = widget._still()
    truth = cases.true_table(MODELS, "mean_ratio", 1.2345, 1)
    assert still.table.to_numpy() == pytest.approx(np.c_[truth, cases.true_ranks(MODELS)])
    curves, ranks = still.figure.axes
    lam, astuteness = np.transpose(curves.lines[2].get_data())[-30]
    assert astuteness == pytest.approx(cases.true_table(MODELS, "astuteness", 1.2345, lam)[2, 0])
    assert [line.get_ydata()[0] for line in ranks.lines] == pytest.approx(truth[:, 0])


def test_studies_with_no_rank_and_awkward_names_have_a_still(compare):
    widget = compare({r"$\x$": arrays(name="$^$"), "<img src=x>": arrays(X[:9])})
    bundle = mime_bundle(widget._still(), "id")
    assert "image/png" in bundle
    assert "&lt;img src=x&gt;" in bundle["text/html"]


def test_closing_leaves_no_thread_and_frees_the_widget(studies):
    widget = xw.compare(studies)
    ask(widget, r=1.1, lam=0.77)
    widget.close()
    for thread in threading.enumerate():
        if thread.name == "xaiwidgets-comparison":
            thread.join(30)
            assert not thread.is_alive()
    widget = weakref.ref(widget)
    gc.collect()
    assert widget() is None


def test_counts_that_one_tolerance_chose_are_alike():
    def notes(second):
        models = {"plain": lambda z: z.sum(axis=1), "wavy": lambda z: np.sin(9 * z).prod(axis=1)}
        studies = {
            label: xw.evaluate(model, X, [explainer])
            for (label, model), explainer in zip(models.items(), ["lime", second], strict=True)
        }
        assert (
            len({analysis_of(one).record.methods["lime"].detail for one in studies.values()}) == 2
        )
        return str(part(xw.compare(studies), "overview"))

    assert "not run alike" not in notes("lime")
    assert "not run alike" in notes(xw.explainers.LIME(sigma=0.5))
