"""The manual's code runs, its links lead somewhere, and it names the whole public API."""

import re
from pathlib import Path

import ipywidgets
import matplotlib as mpl
import pytest
from anywidget import AnyWidget

import xaiwidgets as xw
from xaiwidgets._widgets.comparison.widget import Comparison
from xaiwidgets._widgets.explorer.widget import Explorer
from xaiwidgets._widgets.image.widget import ImageExplorer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CODE.search(text_of(page))], ids=lambda page: page.name
)
def test_the_code_on_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mpl.use("agg")
    names = {}
    try:
        for block in CODE.findall(text_of(page)):
            exec(compile(block, page.name, "exec"), names)
        # An explorer's errors come out only when its study is asked for.
        for value in names.values():
            if isinstance(value, ipywidgets.Widget):
                getattr(value, "study", None)
    finally:
        ipywidgets.Widget.close_all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        destination = page.parent / target if target else page
        assert destination.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", text_of(destination), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_every_public_name_is_in_the_manual():
    manual = "".join(map(text_of, PAGES))
    modules = xw, xw.explainers, xw.neighbours, xw.plots, xw.examples, xw.testing
    names = [name for module in modules for name in module.__all__]
    for face in (xw.Study, xw.explainers.RowModel):
        names += [name for name in dir(face) if not name.startswith("_")]
    for widget in (Explorer, Comparison, ImageExplorer):
        names += [name for name in set(dir(widget)) - set(dir(AnyWidget)) if name[0] != "_"]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", manual)] == []
