from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"

# Explorers work in the background, so their failures reach no cell unless one waits for them.
WAIT_FOR_EXPLORERS = """
for shown in list(Out.values()):
    if hasattr(type(shown), "study"):
        assert not shown.study.skipped, dict(shown.study.skipped)
"""

each_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.name
)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@each_notebook
def test_a_notebook_stores_nothing_from_a_run(path):
    notebook = nbformat.read(path, as_version=4)

    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert [cell.id for cell in code_cells(notebook) if cell.outputs or cell.execution_count] == []


@each_notebook
def test_a_notebook_runs_without_warnings_and_shows_widgets(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(WAIT_FOR_EXPLORERS))

    NotebookClient(notebook, timeout=600, store_widget_state=False).execute(cwd=tmp_path)

    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
    assert any(WIDGET in output.get("data", {}) for output in outputs)
