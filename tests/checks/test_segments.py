"""`breakdown` by a column or a Series."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import xaiwidgets as xw
from xaiwidgets._checks.segments import split

ROWS, R = 120, 2.0


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.integers(18, 80, ROWS),
        "income": np.where(np.arange(ROWS) % 8, rng.lognormal(size=ROWS), np.nan),
        "home": rng.choice(np.array(["rent", "own", None]), ROWS),
        "children": rng.integers(0, 3, ROWS),
    }
    return pd.DataFrame(columns, rng.permutation(ROWS) + 1000)


@pytest.fixture(scope="module")
def study(X):
    return xw.Study(X, {"a": np.random.default_rng(1).normal(size=X.shape)}, scale="standard")


def parts(table):
    return table.index.get_level_values("part").tolist()


def members_of(name, column):
    """Read a segment's name as a user would."""
    if name == "missing":
        return column.isna()
    if name in set(column):
        return column == name
    ends = [float(word.replace("−", "-")) for word in name.split() if word[-1].isdigit()]
    if name.startswith("under"):
        return column < ends[0]
    return (column >= ends[0]) & (column < [*ends, np.inf][1])


@pytest.mark.parametrize("name", ["age", "income", "home", "children"])
def test_each_segment_holds_the_rows_that_its_name_says(study, X, name):
    table, seen = study.breakdown(name, R), 0
    for part in parts(table):
        members = members_of(part, X[name]).to_numpy()
        expected = study.breakdown(members, R).loc["selected"]
        pd.testing.assert_frame_equal(table.loc[part], expected)
        seen = seen + members
    assert (seen == 1).all()
    assert (parts(table)[-1] == "missing") == X[name].hasnans
    pd.testing.assert_frame_equal(study.breakdown(X[name].sort_index(), R), table)


def test_a_segments_mean_ratio_by_brute_force():
    rng = np.random.default_rng(2)
    X, values = rng.normal(size=(2, 40, 2))
    group = pd.Series(rng.choice(["u", "v"], 40))
    distances, changes = cdist(X, X), cdist(values, values)
    near = (distances > 0) & (distances <= 1) & (group == "u").to_numpy()[:, None]
    table = xw.Study(X, {"a": values}).breakdown(group, 1)
    expected = (changes[near] / distances[near]).mean()
    assert table.loc[("u", "a"), "mean_ratio"] == pytest.approx(expected)


def test_a_series_may_hold_more_rows_or_come_from_polars(study, X):
    expected = study.breakdown("age", R)
    longer = pd.concat([pd.Series([5, 6], [7, 8]), X["age"]]).rename("years")
    pd.testing.assert_frame_equal(study.breakdown(longer, R), expected)
    pd.testing.assert_frame_equal(study.breakdown(pl.Series(X["age"].tolist()), R), expected)


def test_a_series_keeps_its_own_order_of_categories(study, X):
    bands = pd.cut(X["age"], [0, 30, 60, 99], labels=["young", "middle", "old"])
    assert parts(study.breakdown(bands, R)) == ["young", "middle", "old"]


def test_masks_and_positions_in_a_series_keep_their_meaning(study, X):
    mask = X["age"] > 40
    expected = study.breakdown(mask.to_numpy(), R)
    positions = pd.Series(np.flatnonzero(mask))
    for by in (mask, mask.sort_index(), mask.reset_index(drop=True), positions):
        pd.testing.assert_frame_equal(study.breakdown(by, R), expected)
    assert parts(study.breakdown(study.worst_pairs("a", k=200)["i"], R))[0] == "selected"


def test_a_level_called_missing_is_not_the_missing_values():
    assert split(pd.Series(["missing", None, "a"])).names == ["a", "missing", "missing (no value)"]


@pytest.mark.parametrize("seed", range(12))
def test_bins_are_about_even_and_no_edge_is_a_rare_value(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(rng.normal(0, 50), 20, 200).round(seed % 3)) * 10.0 ** (seed % 5 - 3)
    found = split(pd.Series(values))
    assert np.ptp(np.bincount(found.codes)) <= 0.2 * len(values)
    for name, members in found.members():
        np.testing.assert_array_equal(members, members_of(name.replace(",", ""), pd.Series(values)))
    for name in found.names[1:-1]:
        edge = float(name.split()[0].replace("−", "-").replace(",", ""))
        assert np.isclose(values, edge, atol=0).sum() not in range(1, 10)


def test_a_column_of_mostly_zeros_has_them_in_one_bin():
    found = split(pd.Series([0.0] * 90 + list(range(100, 1100, 100))))
    assert np.bincount(found.codes).tolist() == [90, 10]


def test_refusals_name_the_way_out(study, X):
    with pytest.raises(ValueError, match=r"or a column: 'age', 'income'.*got 'agee'"):
        study.breakdown("agee")
    with pytest.raises(ValueError, match=r"lacks 2 rows of X.*reindex"):
        study.breakdown(X["age"][2:])
    with pytest.raises(ValueError, match="lacks 120 rows"):
        study.breakdown(pd.Series(X["children"].to_numpy()))
    with pytest.raises(ValueError, match="repeats labels"):
        study.breakdown(pd.concat([X["home"], X["home"]]))


@pytest.mark.parametrize("column", ["children", "home"])
def test_an_array_or_a_list_of_labels_is_read_as_its_series(X, study, column):
    expected = study.breakdown(X[column])
    for labels in (X[column].to_numpy(), X[column].tolist()):
        pd.testing.assert_frame_equal(study.breakdown(labels), expected)


DAYS = pd.date_range("2020-01-01", periods=ROWS)


@pytest.mark.parametrize(
    "sold",
    [DAYS, DAYS.date, DAYS.strftime("%Y-%m-%d"), DAYS.to_period("D")],
    ids=["instants", "dates", "text", "periods"],
)
def test_bins_of_dates_are_named_by_date(sold):
    X = pd.DataFrame({"sold": sold, "size": np.arange(ROWS) % 7})
    table = xw.Study(X, {"a": np.ones(X.shape)}).breakdown("sold", np.inf)
    names = parts(table)
    edges = [pd.Timestamp(name.rpartition("before ")[2]) for name in names[:-1]]
    assert names[-1].endswith(" and later")
    assert table["rows"].cumsum().tolist() == [*(sum(edge > DAYS) for edge in edges), ROWS]


def test_a_few_dates_are_each_named():
    X = pd.DataFrame({"sold": DAYS[np.arange(ROWS) % 2], "size": np.arange(ROWS) % 7})
    table = xw.Study(X, {"a": np.ones(X.shape)}).breakdown("sold")
    assert parts(table) == ["2020-01-01", "2020-01-02"]


def test_years_have_no_comma_and_amounts_do():
    years = pd.Series(np.arange(1980, 2020).repeat(10))
    assert split(years).names[0] == "under 1990"
    assert split(years * 10).names[0] == "under 19,900"
