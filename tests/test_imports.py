"""No circle of imports joins the package's files, and a user's type checker sees real types."""

import os
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

import xaiwidgets as xw

SCRIPT = """\
import numpy as np
from numpy.typing import NDArray
import xaiwidgets as xw

class Slopes(xw.explainers.Explainer):
    def explain_row(
        self, model: xw.explainers.RowModel, row: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        return model.gradients(row + model.spread * rng.random((1, *row.shape))).reshape(row.shape)

model, X, y = xw.examples.load("iris", activation=xw.examples.Gaussian(0.5))
study = xw.evaluate(model, X, [Slopes()], y=y)
reveal_type(study.summary())
reveal_type(study.astuteness("Slopes", 1.0))
reveal_type(study.to_csv())
reveal_type(study.verdict().ranking)
reveal_type(xw.explore(study).study)
xw.evalute
"""


def test_no_circle_of_imports():
    """Imports inside functions, and those for type checkers alone, count too."""
    graph = grimp.build_graph("xaiwidgets", cache_dir=None)
    files = graph.modules - {"xaiwidgets"}  # which names the whole API, and holds the version
    imports = {file: graph.find_modules_directly_imported_by(file) & files for file in files}
    assert "xaiwidgets.examples._networks" in imports["xaiwidgets.examples._load"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


@pytest.mark.slow
def test_a_users_script_gets_types_and_only_its_typo_is_an_error(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    # mypy takes what it finds on PYTHONPATH for installed, and so asks for py.typed.
    environment = os.environ | {"PYTHONPATH": str(Path(xw.__file__).parents[1])}
    command = [sys.executable, "-m", "mypy", "--strict", "script.py"]

    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )

    revealed = re.findall(r'Revealed type is "(.*)"', done.stdout)
    names = [re.sub(r"\w+\.", "", one) for one in revealed]
    assert names == ["DataFrame", "float", "str", "list[list[str]]", "Study"]
    (error,) = re.findall(r"error: (.*)", done.stdout)
    assert "evalute" in error
