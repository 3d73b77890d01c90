"""What leaves for LaTeX and nbconvert. `make test-hosts` runs these."""

import subprocess

import nbformat
from nbconvert import HTMLExporter, MarkdownExporter
from nbconvert.preprocessors import ExecutePreprocessor
from widgets import cases

import xaiwidgets as xw


def test_the_latex_table_compiles(tmp_path):
    X = cases.rows()
    study = xw.Study(X, {"50% of $x_1$ & {#}": X**2, "[é λ ~^\\]": X**3}, outputs=cases.model(X))
    study.to_latex(tmp_path / "scores.tex", lam=1, controls=True)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\begin{table}\input{scores}\end{table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 0, run.stdout.decode(errors="replace")
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")


def test_nbconvert_shows_stills_as_they_were_last_set():
    cells = [
        "import xaiwidgets as xw; explorer = xw.explore(*xw.examples.load('iris')[:2], ['ig'])",
        "explorer",
        "explorer.panel('worst_pairs')",
        "explorer.r = 1.25",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    ExecutePreprocessor(store_widget_state=False).preprocess(notebook)
    for exporter in (HTMLExporter, MarkdownExporter):
        text, _ = exporter().from_notebook_node(notebook)
        assert text.count("data:image/png") >= 2
        assert "Prefer Integrated Gradients" in text
        assert "Worst pairs, at r = 1.25" in text
