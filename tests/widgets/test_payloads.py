import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from widgets import cases
from widgets.reading import ask, finished, part, unpack

import xaiwidgets as xw
from xaiwidgets._views.colouring import colour_slots
from xaiwidgets._widgets.shared.codec import pack
from xaiwidgets.neighbours._stops import radius_stops

X = cases.rows(90, 3)
SCORES = {
    "normalised_astuteness": "Normalised astuteness",
    "locality": "Locality",
    "mean_ratio": "Mean ratio",
    "max_ratio": "Max ratio",
    "mean_lle": "Mean LLE",
    "mean_as": "Mean AS",
}


def check_grid(grid, name):
    counts, worst = grid["counts"], grid["worst"]
    low, high = grid["levelRange"]
    for stop in np.flatnonzero(grid["pairs"]):
        truth = cases.Truth(X, name, counts["radii"][stop])
        assert grid["pairs"][stop] == len(truth.ratios)
        assert counts["within"][stop].tolist() == [truth.within(lam) for lam in counts["lams"]]
        scores = truth.scores(1)
        for key, title in SCORES.items():
            assert grid["scores"][key][stop] == pytest.approx(scores[title], rel=1e-8, abs=1e-12)
        listed = np.column_stack([worst["i"], worst["j"]])[worst["firstStop"] <= stop]
        assert listed[: worst["kept"]].tolist() == truth.worst(worst["kept"])
        for key, values in (("lle", truth.lle), ("as", truth.sensitivity)):
            levels = grid["levels"][key][stop]
            decoded = np.where(levels, low * (high / low) ** ((levels - 1.0) / 254), np.nan)
            np.testing.assert_allclose(decoded, np.maximum(values, low), rtol=0.025)


@pytest.mark.parametrize("name", ["rough", "model"])
def test_every_stop_is_exact(explore, name):
    explorer = explore(cases.study(X))
    grid = part(explorer, f"series:{name}")["grid"]
    radii = part(explorer, "stops")["radii"]
    assert explorer.r in radii
    assert len(radii) > 24
    assert grid["pairs"][-1] == len(pdist(X))
    assert radii[-1] < 1.03 * pdist(X).max()
    np.testing.assert_array_equal(grid["counts"]["radii"], radii)
    check_grid(grid, name)


def test_dropped_lams_lie_where_the_curves_are_flat(explore):
    explorer = explore(cases.study(X))
    counts = part(explorer, "series:rough")["grid"]["counts"]
    dropped = np.setdiff1d(part(explorer, "stops")["lams"], counts["lams"])
    above = np.searchsorted(counts["lams"], dropped)
    assert len(dropped) > len(counts["lams"])
    np.testing.assert_array_equal(counts["within"][:, above], counts["within"][:, above - 1])


def test_values_set_from_python_become_stops(explore):
    explorer = explore(cases.study(X))
    for r in np.linspace(0.51, 1.2345, 30):
        explorer.r = r
    explorer.lam = 2.345
    wanted = part(
        explorer, "typed stops", lambda typed: 1.2345 in typed["radii"] and 2.345 in typed["lams"]
    )
    assert len(wanted["radii"]) <= 4
    typed = part(explorer, "typed:rough")
    check_grid(typed["grid"], "rough")
    assert 2.345 in typed["grid"]["counts"]["lams"]
    at_median = typed["counts"]["within"][typed["counts"]["radii"] == np.median(pdist(X))]
    assert at_median.tolist() == [[cases.Truth(X, "rough").within(2.345)]]


def test_neighbours_count_ties_and_leave_out_duplicates(explore):
    line = np.array([[0.1], [0.1], [0.4], [0.7], [5.0]])
    explorer = explore(xw.Study(line, {"same": line}), r=0.3)
    finished(explorer)
    name = "neighbours" if 0.3 in part(explorer, "stops")["radii"] else "typed neighbours"
    table = part(explorer, name)
    near = squareform(table["firstStop"] <= table["radii"].tolist().index(0.3))
    assert [np.flatnonzero(row).tolist() for row in near] == [[2], [2], [0, 1, 3], [2], []]
    assert part(explorer, "stops")["duplicatePairs"] == 1


@pytest.mark.parametrize(
    "rows",
    [X[:2], X[:, :1], X * 1e-9, X * 1e9, np.vstack([np.zeros((30, 3)), X[:2]]), X.round()],
    ids=["two rows", "one feature", "tiny", "huge", "median of zero", "lattice"],
)
def test_awkward_data_gives_valid_json_and_ascending_stops(explore, rows):
    explorer = explore(xw.Study(rows, {"constant": np.zeros_like(rows), "same": rows}))
    assert finished(explorer)["state"] == "done"
    radii = part(explorer, "stops")["radii"]
    assert np.all(np.diff(radii) > 0)
    assert explorer.r in radii
    assert part(explorer, "series:constant")["grid"]["lamRange"] is None
    assert part(explorer, "series:constant")["grid"]["levels"]["lle"].max() == 1
    assert part(explorer, "series:same")["grid"]["levels"]["lle"][-1].min() > 1
    for name, packed in explorer.get_state().items():
        if name.startswith("_part:"):
            json.dumps(packed["tree"], allow_nan=False)


def test_arrows_and_points_share_the_principal_axes(explore):
    centred = (X - X.mean(axis=0)) * [5, 2, 1]
    explorer = explore(xw.Study(centred, {"same": centred}))
    sizes = np.linalg.svd(centred, compute_uv=False)
    arrows = part(explorer, "series:same")["projections"]
    for k, axis in enumerate(part(explorer, "overview")["projections"]):
        assert np.linalg.norm(axis["values"]) == pytest.approx(sizes[k])
        np.testing.assert_allclose(arrows[k], axis["values"], atol=1e-5)


@pytest.mark.parametrize(
    ("y", "levels"),
    [(["b", "a", "b"], ["a", "b"]), ([10, 2, 10], ["2", "10"]), ([0.5, 0.25, 0.5], None)],
)
def test_labels_are_classes_or_a_quantity(explore, y, levels):
    (truth,) = part(explore(xw.Study(X[:3], {"same": X[:3]}, y=y)), "overview")["outcomes"]
    assert truth["levels"] == levels
    assert truth["values"].tolist() == ([1, 0, 1] if levels else y)


def test_a_large_table_is_fetched_on_request(explore):
    wide = cases.rows(1600, 100)
    explorer = explore(cases.study(wide))
    finished(explorer)
    assert part(explorer, "overview")["values"] is None
    assert part(explorer, "neighbours") is None
    truth = cases.Truth(wide, "rough")
    found = ask(explorer, kind="neighbours", row=7, r=truth.r)["rows"]
    assert found.tolist() == np.flatnonzero(truth.near[7]).tolist()
    worst = ask(explorer, kind="pair", name="rough", r=truth.r, row=7, other=None)
    assert worst["other"] == truth.by_row[7].argmax()
    assert worst["measures"][1] == pytest.approx(truth.lle[7])
    chosen = ask(explorer, kind="pair", name="rough", r=0, row=7, other=9)
    assert chosen["measures"][0] == pytest.approx(np.linalg.norm(wide[7] - wide[9]))
    rows = ask(explorer, kind="rows", rows=[9, 4], names=["smooth"])
    np.testing.assert_array_equal(rows["values"]["flat"], wide[[9, 4]].ravel())
    np.testing.assert_allclose(rows["attributions"][0]["flat"], np.tanh(wide[[9, 4]]).ravel(), 1e-6)
    assert "IndexError" in ask(explorer, kind="column", feature=100, names=[])


def test_large_pictures_come_as_thumbnails_then_whole(explore):
    images = np.random.default_rng(0).normal(size=(60, 3, 70, 90))
    explorer = explore(xw.Study(images, {"same": images, "zero": np.zeros_like(images)}))
    finished(explorer)
    overview = part(explorer, "overview")
    assert overview["values"] is None
    assert overview["thumbnails"]["shape"] == {"height": 24, "width": 30, "channels": 3}
    shades = 255 * (images - images.min()) / np.ptp(images)
    corner = overview["thumbnails"]["pixels"][5, :3]
    np.testing.assert_allclose(corner, shades[5, :, :3, :3].mean(axis=(1, 2)), atol=0.5)
    found = ask(explorer, kind="rows", rows=[5], names=["same", "zero"])
    np.testing.assert_allclose(
        found["values"]["flat"], shades[5].transpose(1, 2, 0).ravel(), atol=0.5
    )
    same, zero = found["attributions"]
    step = same["peaks"][0] / 127
    np.testing.assert_allclose(same["flat"] * step, images[5].sum(axis=0).ravel(), atol=step)
    assert not zero["flat"].any()


def test_more_rows_get_fewer_radii():
    distances = pdist(cases.rows(200, 30))
    counts = [len(radius_stops(distances, 7.5, 99, rows)) for rows in (100, 20_000, 10**5)]
    assert 48 >= counts[0] > counts[1] > counts[2] >= 10


def test_built_in_explainers_keep_their_colours():
    assert colour_slots(["mine", "shap", "ig", "yours"]) == {
        "mine": 1,
        "shap": 3,
        "ig": 0,
        "yours": 2,
    }


def test_arrays_are_packed_in_reading_order():
    matrix = np.arange(12, dtype=">f8").reshape(3, 4)
    sent = {"transposed": matrix.T, "strided": [matrix[:, 1]], "plain": np.int64(3)}
    np.testing.assert_equal(unpack(pack(sent)), sent)
    with pytest.raises(TypeError, match="int64"):
        pack(np.arange(3))
