"""Study's docstrings name every parameter, and every index level and column that comes back."""

import inspect
import re

import pandas as pd
import pytest

import xaiwidgets as xw

MEMBERS = {
    name: member.fget if isinstance(member, property) else member
    for name, member in inspect.getmembers(xw.Study)
    if not name.startswith("_")
}
TABLES = [
    name
    for name, member in MEMBERS.items()
    # The columns of these are the user's own features.
    if "DataFrame" in str(member.__annotations__["return"])
    and name not in ("to_frame", "explain", "standard_errors")
]
# For each parameter, the value that brings out the most columns and index levels.
FULLEST = {"name": "ig", "lam": [1.0, 2.0], "per_row": True, "samples": 2}
FULLEST |= {"feature": 0, "row": 0, "changes": {0: 5.0}}
EXCEPTIONS = {"differences": {"lam": 1.0}, "summary": {"r": [1.0, 2.0]}}


def section(member, title):
    parts = re.split(r"^(\w+)\n-+\n", inspect.getdoc(member), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def parameters(member):
    return list(inspect.signature(member).parameters)[1:]


@pytest.fixture(scope="module")
def study():
    model, X, y = xw.examples.load("iris")
    explainers = ["ig", xw.explainers.SmoothGrad(samples=16)]
    rows = pd.DataFrame(X[::5], columns=model.feature_names_in_).rename(index="flower {}".format)
    return xw.evaluate(model, rows, explainers, y=y[::5], cache=False, progress=False)


@pytest.mark.parametrize("name", MEMBERS)
def test_parameters_and_what_returns_are_described(name):
    member = MEMBERS[name]
    described = re.findall(r"^(\w+) : .*\n    \S", section(member, "Parameters"), re.MULTILINE)
    assert described == parameters(member)
    assert bool(section(member, "Returns")) == (str(member.__annotations__["return"]) != "None")


@pytest.mark.parametrize("name", TABLES)
def test_a_table_has_the_columns_and_levels_that_its_docstring_names(study, name):
    member = MEMBERS[name]
    options = {one: FULLEST[one] for one in parameters(member) if one in FULLEST}
    options |= {"other": study} if name == "regions" else {}
    table = member(study, **options | EXCEPTIONS.get(name, {}))
    assert isinstance(table, pd.DataFrame)
    assert len(table) or name == "regions"  # a model does not differ from itself
    returns = section(member, "Returns")
    assert {*table.columns, *table.index.names} - {None} <= {*re.findall(r"``(\w+)``", returns)}
    listed = re.findall(r"``(\w+)``", " ".join(re.findall(r"^ +- ([^:]*):", returns, re.MULTILINE)))
    assert set(listed) <= set(table.columns)
