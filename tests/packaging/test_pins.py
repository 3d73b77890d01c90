import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def that_apply(lines):
    requirements = (Requirement(line) for line in lines if not line.startswith("#"))
    return [each for each in requirements if each.marker is None or each.marker.evaluate()]


def test_every_requirement_is_pinned_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = that_apply((ROOT / "requirements-dev.txt").read_text().splitlines())
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}

    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    for wanted in that_apply(project["dependencies"] + extras):
        if wanted.name == project["name"]:
            continue
        version = versions.get(canonicalize_name(wanted.name))
        assert version is not None, f"{wanted} has no pin; run `make pins`"
        assert version in wanted.specifier, f"{wanted} is pinned to {version}; run `make pins`"
