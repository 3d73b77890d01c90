import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from captum.attr import IntegratedGradients
from matplotlib.image import imread
from scipy.spatial.distance import pdist

import xaiwidgets as xw
from xaiwidgets import _cli
from xaiwidgets._checks import correctness
from xaiwidgets.examples._reproduction import command, runs
from xaiwidgets.examples._reproduction.paper import TABLES, count_claims
from xaiwidgets.examples._reproduction.plan import FULL, QUICK, XOR_RELU, XOR_TANH
from xaiwidgets.examples._reproduction.report import write_report
from xaiwidgets.examples._reproduction.runs import Results


def test_the_quick_run(tmp_path, monkeypatch):
    """One test, so that parallel workers do not each repeat the run."""
    folder = tmp_path / "new folder"
    monkeypatch.setattr(correctness, "judgements", lambda _: pytest.fail("No table needs this."))

    assert _cli.main(["reproduce", str(folder), "--quick"]) == 0

    check_report(folder)
    check_xor_against_captum_and_scipy(folder)
    check_resuming(folder, monkeypatch)


def check_report(folder):
    report = (folder / "report.md").read_text(encoding="utf-8")
    assert re.findall(r"^## Table (\d)", report, re.MULTILINE) == list("23456")
    pictures = re.findall(r"\]\((figure-\d\.png)\)", report)
    assert len(set(pictures)) == 7
    for picture in pictures:
        assert (imread(folder / picture)[..., :3] < 0.9).mean() > 0.01
    assert np.isfinite(pd.read_csv(folder / "runs.csv")["value"]).all()
    assert report.endswith("## Warnings\n\nNone.\n")


def check_xor_against_captum_and_scipy(folder):
    model, X, _ = xw.examples.load("xor", depth=2)
    table = pd.read_csv(folder / "table-6.csv").query("network == 'ReLU'").set_index("measure")
    with torch.no_grad():
        hidden = model[:2](torch.tensor(X, dtype=torch.float32)).numpy()
    rank = np.linalg.norm(hidden) / np.linalg.norm(hidden, 2)
    assert table.loc["Stable rank", "pairs_mean"] == pytest.approx(rank, rel=1e-5)

    rows = xw.load(
        runs.study_path(folder / "runs-quick", XOR_RELU, "pairs")
    )._analysis.record.data.values
    ig = IntegratedGradients(model).attribute(torch.tensor(rows).float(), target=1, n_steps=256)
    distances = pdist(rows)
    ratios = (pdist(ig.detach()) / distances)[distances <= np.median(distances)]
    score = 1 - ratios.mean() / ratios.max()
    assert table.loc["IG normalised astuteness", "pairs_mean"] == pytest.approx(score, rel=1e-3)


def check_resuming(folder, monkeypatch):
    kept = folder / "runs-quick"
    assert runs.finished(kept, XOR_RELU, 0, replace(QUICK.tables, neighbours=4)) is None
    before = (folder / "runs.csv").read_bytes()
    (kept / f"{XOR_TANH}-seed-0.json").write_text('{"settings": ')  # cut off while writing
    runs.study_path(kept, XOR_RELU, "sampled").unlink()
    monkeypatch.setattr(command, "draw_figures", lambda *_: {})
    lines = []

    command.reproduce(folder, QUICK, 1, lines.append)

    redone = [line.split()[1] for line in lines if "already done" not in line]
    assert redone == [f"{XOR_RELU},", f"{XOR_TANH},"]
    assert (folder / "runs.csv").read_bytes() == before


def results_of(*seeds):
    """Make results from a list of cells for each seed, with NaN wherever there is no cell."""

    def numbers():
        return defaultdict(lambda: np.nan)

    made = {network: [] for network in FULL.networks}
    for cells in seeds:
        for kept in made.values():
            scores = {"pairs": defaultdict(numbers), "sampled": defaultdict(numbers)}
            kept.append(runs.Run({}, numbers(), scores, [], 0.0))
            kept[-1].facts["r"] = 1.0
        for cell in cells:
            run, (key, name) = made[cell.network][-1], cell.measure
            (run.scores["pairs"][name] if name else run.facts)[key] = cell.paper or np.nan
    return Results(FULL, made)


@pytest.mark.parametrize("number", [2, 3, 4, 5, 6])
def test_the_papers_numbers_keep_its_claims_and_their_negatives_break_them(number):
    cells = TABLES[f"table-{number}"].cells
    negated = [cell._replace(paper=-cell.paper) for cell in cells if cell.paper]

    kept, broken = (
        count_claims(results_of(one)).query(f"source == 'Table {number}'")
        for one in (cells, negated)
    )

    assert len(kept)
    assert (kept["pairs"] == kept["runs"]).all()
    assert (broken["pairs"] < broken["runs"]).all()


def test_the_spread_is_the_standard_deviation_over_seeds(tmp_path):
    cell = TABLES["table-2"].cells[0]
    results = results_of(*([cell._replace(paper=value)] for value in (0.1, 0.2, 0.6)))

    report = write_report(tmp_path, results, {}).read_text(encoding="utf-8")

    assert "| IG normalised astuteness | XOR, 2 layers | 0.6969 | 0.300 ± 0.265 |" in report


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["new", "--seeds", "0"], "--seeds"), (["a file"], "is a file")]
)
def test_bad_arguments_are_refused_before_any_work(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a file").touch()

    assert _cli.main(["reproduce", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a file"]
