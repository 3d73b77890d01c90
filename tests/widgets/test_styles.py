"""A page has one set of styles, so no widget's own rules may reach another's elements."""

import re
from itertools import permutations
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "js" / "src"
WIDGETS = ["explorer", "comparison", "image", "watch"]


def text_of(folder, pattern):
    return "".join(path.read_text() for path in (SOURCE / folder).rglob(pattern))


def classes_in(text):
    return set(re.findall(r"(?<!-)xw-[a-z0-9-]+", text))


def outer_selectors(css):
    """Yield the selectors that are nested in no other."""
    open_rules = []
    for head, mark in re.findall(
        r"([^{};]*)([{};])", re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL)
    ):
        if mark == "{":
            open_rules.append(head.strip())
            if all(one.startswith("@") for one in open_rules[:-1]):
                yield from alternatives(open_rules[-1])
        elif mark == "}":
            open_rules.pop()


def alternatives(selector):
    selector = re.sub(r":has\(([^()]*)\)", r" \1", selector)
    if found := re.search(r":is\(([^()]*)\)", selector):
        for one in found[1].split(","):
            yield from alternatives(selector[: found.start()] + one + selector[found.end() :])
    else:
        yield from selector.split(",")


@pytest.mark.parametrize(("styled", "other"), list(permutations(WIDGETS, 2)))
def test_each_rule_names_a_class_that_the_other_widget_lacks(styled, other):
    theirs = classes_in(text_of(other, "*.ts*") + text_of("shared", "*.ts*"))
    selectors = [one for one in outer_selectors(text_of(styled, "*.css")) if ".xw" in one]
    assert selectors
    assert [one.strip() for one in selectors if classes_in(one) <= theirs] == []
