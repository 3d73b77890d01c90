import re
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from xaiwidgets.examples import _datasets

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]


def that_apply(lines):
    requirements = (Requirement(line) for line in lines if not line.startswith("#"))
    return [each for each in requirements if each.marker is None or each.marker.evaluate()]


def test_every_requirement_is_pinned_within_its_range():
    pins = that_apply((ROOT / "requirements-dev.txt").read_text().splitlines())
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}

    extras = [line for name, lines in EXTRAS.items() if name != "lessons" for line in lines]
    for wanted in that_apply(PROJECT["dependencies"] + extras):
        if wanted.name == PROJECT["name"]:
            continue
        version = versions.get(canonicalize_name(wanted.name))
        assert version is not None, f"{wanted} has no pin; run `make pins`"
        assert version in wanted.specifier, f"{wanted} is pinned to {version}; run `make pins`"


def test_the_extras_for_lessons_differ_only_in_their_xgboost():
    plain, small = (set(EXTRAS[name]) for name in ("lessons", "lessons-cpu"))
    assert [Requirement(line).name for line in plain - small] == ["xgboost"]
    assert {Requirement(line).name for line in small - plain} == {"xgboost", "xgboost-cpu"}


@pytest.mark.parametrize("file", ["requirements-dev.txt", "js/package-lock.json"])
def test_no_lock_file_names_a_registry(file):
    text = (ROOT / file).read_text("utf-8")
    assert not re.search(r'"resolved"|index-url|find-links| @ \w+://', text)


def test_the_digits_need_no_mlxtend(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlxtend", None)
    assert _datasets._digits.__wrapped__().shape == (5000, 28 * 28 + 1)
