"""Pages, figures and stills, as far as they can be checked without a browser."""

import base64
import gc
import threading
import time
import weakref

import ipywidgets
import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from widgets import cases
from widgets.reading import page_contents

import xaiwidgets as xw
from xaiwidgets._widgets.explorer import offline

X = cases.rows()


def test_a_page_holds_every_row_only_within_its_budget(explore, tmp_path, monkeypatch):
    explorer = explore(cases.study(cases.rows(400, 500)))
    explorer.save_html(tmp_path / "whole.html")
    header, whole = page_contents(tmp_path / "whole.html")
    assert header["parts"]["overview"]["tree"]["values"]["flat"]["shape"] == [400 * 500]
    monkeypatch.setattr(offline, "_BUDGET", whole // 2)
    explorer.save_html(tmp_path / "part.html")
    header, size = page_contents(tmp_path / "part.html")
    assert header["parts"]["overview"]["tree"]["values"] is None
    assert size <= whole // 2


def test_a_bad_destination_is_refused_before_waiting(explore, tmp_path):
    explorer = explore(cases.model, X, {"gate": cases.Gate()})
    with pytest.raises(FileNotFoundError, match="Create it first"):
        explorer.save_html(tmp_path / "missing" / "page.html")
    with pytest.raises(IsADirectoryError):
        explorer.save_html(tmp_path)


def test_a_closed_explorer_leaves_an_old_page_alone(explore, tmp_path):
    explorer, path = explore(cases.study(X)), tmp_path / "page.html"
    path.write_text("old")
    explorer.close()
    with pytest.raises(ValueError, match="closed"):
        explorer.save_html(path)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]


def test_the_figure_has_the_panels_and_values_on_the_screen(explore):
    explorer = explore(cases.study(X), panels=["curves"], r=0.777, lam=0.6543)
    figure = explorer.figure()
    texts = " ".join(one.get_text() for one in figure.findobj(lambda art: hasattr(art, "get_text")))
    assert "0.777" in texts
    assert "0.654" in texts
    whole = explore(cases.study(X))
    shut = len(whole.figure().axes)
    whole.view = {"tab": "Which rows break it?"}
    assert len(whole.figure().axes) > shut > len(figure.axes)


def test_a_panel_must_exist(explore):
    explorer = explore(cases.study(X), panels=["curves"])
    with pytest.raises(ValueError, match="'worst_pairs'"):
        explorer.panel("worst")
    with pytest.raises(ValueError, match="makes no verdict"):
        explorer.panel("verdict")


def test_selected_rows_are_the_users_own(explore):
    frame = pd.DataFrame(X, columns=["a", "b"], index=[f"row {k}" for k in range(len(X))])
    explorer = explore(xw.Study(frame, {"smooth": np.tanh(X)}))
    explorer.selection = [7, 2]
    pd.testing.assert_frame_equal(explorer.selected_rows, frame.iloc[[7, 2]])


@pytest.mark.slow
def test_a_notebook_run_without_a_browser_keeps_a_picture_and_the_scores():
    source = (
        "import numpy as np, xaiwidgets as xw\n"
        "X = np.random.default_rng(0).normal(size=(80, 2))\n"
        "xw.explore(xw.Study(X, {'<u>smooth</u>': np.tanh(X)}))"
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    NotebookClient(notebook, kernel_name="python3", store_widget_state=False).execute()
    still = notebook.cells[0].outputs[-1].data
    assert base64.b64decode(still["image/png"]).startswith(b"\x89PNG")
    page, _ = HTMLExporter(exclude_input=True).from_notebook_node(notebook)
    assert f"{cases.Truth(X, 'smooth').locality:.4g}" in page
    assert "data:image/png;base64" in page
    assert "<u>" not in page


@pytest.mark.slow
def test_fifty_explorers_leave_no_thread_widget_or_study_behind():
    def xaiwidgets_threads():
        return {one for one in threading.enumerate() if one.name.startswith("xaiwidgets")}

    registry = ipywidgets.widgets.widget._instances
    threads, widgets, references = xaiwidgets_threads(), set(registry), []
    for _ in range(50):
        explorer = xw.explore(cases.study(cases.rows(20)), r=0.777)
        explorer.panel("curves")
        explorer._hear({"check": {"kind": "ranks"}})
        references += [weakref.ref(explorer), weakref.ref(explorer.study)]
        explorer.close()
    del explorer
    deadline = time.monotonic() + 30
    while xaiwidgets_threads() - threads and time.monotonic() < deadline:
        time.sleep(0.05)
    gc.collect()
    assert xaiwidgets_threads() <= threads
    assert set(registry) <= widgets
    assert not any(reference() for reference in references)
