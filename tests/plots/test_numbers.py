"""What is drawn, against brute force or the study's own tables."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.quiver import Quiver
from references import BruteForce, normal_rows
from sklearn.decomposition import PCA
from widgets import cases

import xaiwidgets as xw

X = normal_rows(40, 3)
WAVY = np.sin(3 * X)
TRUTH = BruteForce(X, WAVY)


@pytest.fixture
def study(studies):
    return studies["no model"]


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, label):
    (found,) = [one for one in ax.lines if one.get_label() == label]
    return found.get_data()


def only(ax, kind):
    (found,) = [one for one in ax.collections if type(one) is kind]
    return found


def test_curves_are_exact_and_so_are_the_controls(study, ax):
    xw.plots.curves(study, lam=1.5, controls=True, ax=ax)
    lams, shares = line(ax, "wavy")
    np.testing.assert_allclose(shares, [TRUTH.astuteness(lam) for lam in lams])
    assert f"wavy  {TRUTH.astuteness(1.5):.3f}" in key(ax)
    lams, shares = line(ax, "Control: ψ = x")
    np.testing.assert_array_equal(shares, lams >= 1)


@pytest.mark.parametrize("normalised", [False, True])
def test_the_band_is_the_interval_of_its_curve(study, ax, normalised):
    xw.plots.curves(study, names=["wavy"], normalised=normalised, band=True, ax=ax)
    unit = TRUTH.ratios.max() if normalised else 1
    x, shares = line(ax, "wavy")
    np.testing.assert_allclose(shares, [TRUTH.astuteness(one * unit) for one in x])
    corners = ax.collections[0].get_paths()[0].vertices
    middle = corners[np.abs(corners[:, 1] - 0.5).argmin(), 0]
    ends = corners[corners[:, 0] == middle, 1]
    row = study.intervals(middle * unit).loc["wavy"]
    np.testing.assert_allclose(sorted(ends), row[["astuteness_low", "astuteness_high"]])


@pytest.mark.parametrize("score", list(TRUTH.scores)[:6])
def test_score_bars(study, ax, score):
    xw.plots.scores(study, score=score, ax=ax)
    expected = [TRUTH.scores[score], BruteForce(X, X**3).scores[score]]
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], expected)
    if f"{score}_low" in (table := study.summary()):
        ends = np.array(only(ax, LineCollection).get_segments())[..., 0]
        np.testing.assert_allclose(ends, table[[f"{score}_low", f"{score}_high"]])


def test_worst_pairs(study, ax):
    xw.plots.worst_pairs(study, k=4, ax=ax)
    np.testing.assert_allclose(
        [bar.get_width() for bar in ax.patches], np.sort(TRUTH.ratios)[:-5:-1]
    )
    i, j = np.unravel_index(TRUTH.matrix.argmax(), TRUTH.matrix.shape)
    assert ax.get_yticklabels()[0].get_text() == f"{min(i, j)} and {max(i, j)}"


def test_distributions(study, ax):
    xw.plots.distributions(study, names=["wavy"], score="as", ax=ax)
    tops, edges, base = ax.patches[0].get_data()
    counts, _ = np.histogram(TRUTH.average_sensitivity, edges)
    assert counts.sum() == np.isfinite(TRUTH.average_sensitivity).sum()
    np.testing.assert_allclose(
        (base - tops) / (base - tops).max(), counts / counts.max(), atol=1e-9
    )


def test_arrows_are_attributions_along_the_principal_components(study, ax):
    lam = float(np.sort(TRUTH.ratios)[-8])
    xw.plots.vectors(study, lam=lam, ax=ax)
    field, pca = only(ax, Quiver), PCA(2).fit(X)
    signs = np.sign((field.XY * pca.transform(X)).sum(axis=0))
    np.testing.assert_allclose(field.XY, signs * pca.transform(X), atol=1e-9)
    np.testing.assert_allclose(np.c_[field.U, field.V], signs * (WAVY @ pca.components_.T))
    assert len(only(ax, LineCollection).get_segments()) == 7
    assert key(ax) == [f"7 over λ = {lam:g}"]


def test_vectors_on_features_coloured_by_lle(study, ax):
    xw.plots.vectors(study, features=["x2", 0], colour="lle", ax=ax)
    field = only(ax, Quiver)
    np.testing.assert_array_equal(
        np.c_[field.XY, field.U, field.V], np.c_[X, WAVY][:, [2, 0, 5, 3]]
    )
    known = TRUTH.local_lipschitz[np.isfinite(TRUTH.local_lipschitz)]
    np.testing.assert_allclose(ax.collections[-2].get_array(), known)


def test_astuteness_is_the_share_of_dots_under_the_line(study, ax):
    xw.plots.pairs(study, lam=1.5, ax=ax)
    under, over, far = (np.asarray(dots.get_offsets()) for dots in ax.collections)
    near = np.vstack([under, over])
    np.testing.assert_allclose(np.sort(near[:, 0]), np.sort(TRUTH.distances[TRUTH.near]))
    np.testing.assert_allclose(np.sort(near[:, 1] / near[:, 0]), np.sort(TRUTH.ratios))
    assert len(under) / len(near) == TRUTH.astuteness(1.5)
    assert far[:, 0].min() > TRUTH.r
    assert not any("sample" in label for label in key(ax))


def test_many_pairs_are_a_labelled_sample_with_exact_counts(ax):
    rows = normal_rows(1100, 2)
    truth = BruteForce(rows, np.sin(3 * rows))
    xw.plots.pairs(xw.Study(rows, {"wavy": np.sin(3 * rows)}), lam=1.5, ax=ax)
    under, over = (len(dots.get_offsets()) for dots in ax.collections[:2])
    assert f"a sample of {under + over:,} is drawn" in key(ax)
    assert f"{np.count_nonzero(truth.ratios > 1.5):,} break λ" in key(ax)
    assert under / 10_000 == pytest.approx(truth.astuteness(1.5), abs=0.02)


def test_sampled_dots_are_each_rows_worst_point(studies, ax):
    xw.plots.pairs(studies["sampled"], ax=ax)
    distance, change = np.asarray(ax.collections[0].get_offsets()).T
    expected = studies["sampled"].local_lipschitz("wavy")
    np.testing.assert_allclose(np.sort(change / distance), np.sort(expected))


def test_radius(study, ax):
    xw.plots.radius(study, score="astuteness", lam=1.5, ax=ax)
    radii, shares = line(ax, "wavy")
    np.testing.assert_allclose(shares, [BruteForce(X, WAVY, r).astuteness(1.5) for r in radii])


def test_breakdown(study, ax):
    xw.plots.breakdown(study, by=[0, 1, 2], score="max_ratio", ax=ax)
    lle = TRUTH.local_lipschitz
    np.testing.assert_allclose(line(ax, "wavy")[0], [np.nanmax(lle[:3]), np.nanmax(lle[3:])])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["selected", "the rest"]


def test_inspector_bars_go_with_their_features(study, ax):
    xw.plots.inspector(study, rows=[4, 9], ax=ax)
    order = [int(label.get_text()[1:]) for label in ax.get_yticklabels()]
    widths = np.reshape([bar.get_width() for bar in ax.patches], (3, 3))
    np.testing.assert_allclose(widths, np.vstack([WAVY[[4, 9]], WAVY[9] - WAVY[4]])[:, order])


def test_heat_maps_sum_over_channels_around_zero(studies, ax):
    xw.plots.inspector(studies["images"], rows=5, ax=ax)
    heat = ax.child_axes[1].images[0]
    expected = studies["images"].attributions["wavy"][5].sum(axis=0)
    np.testing.assert_allclose(heat.get_array(), expected)
    assert heat.norm(0) == 0.5


@pytest.mark.parametrize(
    ("plot", "options", "label", "expected"),
    [
        ("faithfulness", {}, "SmoothGrad", lambda s: s.faithfulness()["faithfulness"].iloc[1]),
        ("guarantees", {"alpha": 0.2}, "λ published", lambda s: s.bounds(alpha=0.2)["published"]),
        ("layers", {}, "centred", lambda s: s.layers()["stable_rank_centred"]),
        ("layers", {"show": "bounds"}, "upper", lambda s: s.layers()["lipschitz_upper"]),
        ("noise", {}, "SmoothGrad", lambda s: s.sampling_noise(seeds=2).iloc[0, 1:4]),
        (
            "noise",
            {"show": "sweep"},
            "SmoothGrad",
            lambda s: s.sample_sweep().reset_index()["count"],
        ),
        (
            "field_metrics",
            {"samples": 3},
            "SmoothGrad",
            lambda s: s.field_metrics(samples=3).pipe(lambda t: t / t.max()).iloc[1, :5],
        ),
    ],
)
def test_checks_draw_the_studys_tables(studies, ax, plot, options, label, expected):
    getattr(xw.plots, plot)(studies["network"], **options, ax=ax)
    np.testing.assert_allclose(line(ax, label)[0], expected(studies["network"]))


def test_spectra_are_shares_of_the_largest(studies, ax):
    xw.plots.layers(studies["loaded"], show="spectra", ax=ax)
    for drawn, values in zip(ax.lines, studies["network"].layers()["singular_values"], strict=True):
        np.testing.assert_allclose(drawn.get_ydata(), values / values[0])


def test_the_three_answers(ax):
    study = cases.judged_study()
    xw.plots.correctness(study, ax=ax)
    said = np.reshape([text.get_text() for text in ax.texts], (4, 6))
    table = study.correctness().join(study.summary()).join(study.steadiness()["change"])
    for line, row in zip(said, table.itertuples(), strict=True):
        assert (f"{row.error:.1%}, top three" if row.question else "plausible") in line[0]
        assert line[2].endswith("unknown" if np.isnan(row.noise) else f"{row.noise:.1%}")
        assert line[4].endswith(f"{row.change:.0%}")
        assert line[5].endswith(f"{row.normalised_astuteness:.3f}")


def test_only_right_claims_lie_on_the_diagonal(ax):
    study = cases.judged_study()
    for name, is_right in [("exact", True), ("wrong", False)]:
        ax.clear()
        measured, claimed = xw.plots.correctness(study, name, ax=ax).collections[1].get_offsets().T
        assert np.allclose(claimed, measured, rtol=0.02) == is_right
    with pytest.raises(ValueError, match="claims no quantity"):
        xw.plots.correctness(study, "<b>silent</b>", ax=ax)
