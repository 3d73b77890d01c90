import re
from pathlib import Path

import nbformat
import pretrained
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"

# Explorers work in the background, so their failures reach no cell unless one waits for them.
WAIT_FOR_EXPLORERS = """
for shown in list(Out.values()):
    if isinstance(shown, xw.Explorer):
        failed = [why for why in shown.study.skipped.values() if "failed" in why]
        assert not failed, failed
"""

# What each lesson's text says of its results, run after its last cell.
STATEMENTS = {
    "01": """
ratio = study.summary()["mean_ratio"]
assert ratio["shap"] < ratio["ig"] / 1.5 and ratio["lime"] < ratio["smoothgrad"]
assert (study.correctness()["right"] == "yes").all() and not study.verdict().uninformative
assert abs(study.summary().loc["smoothgrad", "locality"] - 1) < 0.05
assert "Take care where" in str(study.verdict()) and "mean baseline" in study.methods()
assert study.worst_pairs("ig", k=5).eval("predicted_i != predicted_j").all()
""",
    "02": """
assert r == 3.5 and ratios.tolist() == [2, 1, 0.5]
assert np.isclose(small.astuteness("psi", lam=1), 2 / 3)
""",
    "03": """
assert study.normalised_astuteness("noise") > 0.99
assert np.allclose(study.summary()["locality"], [0.76, 0.99, 0.60], atol=0.01)
twins = xw.Study(with_twin, versions).summary()["normalised_astuteness"]
assert abs(twins["sound"] - 0.5) < 0.05 and twins["corrupted"] > 0.99
assert study.verdict().ranking == [["lime"]]
assert study.verdict().uninformative == ["noise", "twice the row"]
assert np.allclose(duel.summary()["locality"], [0.84, 0.74], atol=0.01)
assert np.allclose(duel.correctness()["error"], [0, 0.5], atol=0.06)
assert duel.verdict().ranking == [["exact"], ["blurred"]] and duel.verdict().steadiest == ["exact"]
""",
    "04": """
assert study.bounds()["held"].all() and (study.bounds()["slack"] > [100, 10, 1000]).all()
assert not counter.bounds()["held"].any()
""",
    "05": """
gap = layers["lipschitz_upper"] / layers["lipschitz_lower"]
assert gap.iloc[0] < 1.5 and gap.iloc[-1] > 100
assert (comparison.correlations().loc[["mean_ratio", "normalised_astuteness"], "ig"] > 0.5).all()
facts = autoencoders.ranks()[["psnr", "stable_rank", "lipschitz_lower"]]
assert (facts.loc["sharp"] > facts.loc["distorted"]).all()
""",
    "06": """
assert len(found.regions) == 3 and np.isin(found.regions, found.superpixels[EYE]).all()
assert fits[1] < fits[3] < fits[100] < 0.95
""",
    "07": """
assert (study.correctness()["right"] == "yes").all() and "442 background rows" in study.methods()
assert tuned.samples <= 1024 and 0.05 < again.correctness().loc["lime", "error"] < 0.12
assert "body mass index" in str(study.verdict()).split("Take care where")[1].split(":")[0]
top = study.feature_changes("shap").iloc[0]
assert top.name == "body mass index"
assert 1.5 < top["share_of_change"] / top["share_of_distance"] < 2.5
""",
    "08": """
assert study.correctness()["right"].tolist() == ["yes", "yes", "no", "no"]
assert "captum SmoothGrad is noisy" in str(study.verdict())
assert study.correctness().loc["captum SmoothGrad", "question"] == "slope over 0.1"
assert study.verdict().uninformative == ["the picture itself"]
assert study.summary(r=0.7 * study.median_distance)["locality"].idxmin() == "the picture itself"
assert model.training
""",
    "09": """
means = ours.mean(axis=1).unstack("protocol")
assert (means.loc["shap"] < means.loc["ig"]).loc[["mean_lle", "mean_as"]].all(axis=None)
area = means.xs("normalised_astuteness", level=1)
assert paper["normalised_astuteness"].between(area["sampled"], area["all pairs"]).all()
assert (table_6[:3].mean() > table_6[3:].mean()).all()
assert found.columns.tolist() == ["bounded", "independent", "one number", "r alone"]
assert found.T.to_dict("list") == {
    "normalised astuteness": [True, True, True, True],
    "astuteness": [True, True, True, False],
    "LLE": [False, True, False, True],
    "AS": [False, True, False, True],
    "Bommer's LLE": [True, False, True, True],
    "Bommer's AS": [True, False, True, True],
}
assert (found == table_1)[:4].to_numpy().sum() == 15 and not table_1.loc["astuteness", "bounded"]
assert np.allclose(largest.loc[["LLE", "AS"], 1e6], 1e6 * largest.loc[["LLE", "AS"], 1])
assert counts["LLE"] == 150 and alone["Bommer's LLE"] == 1 > joined["Bommer's LLE"]
""",
    "10": """
early, late = plain.history().loc[1:4].mean(), plain.history().loc[30:].mean()
assert late["loss"] < early["loss"] / 2 and late["held_out_loss"] > 2 * early["held_out_loss"]
assert late["saliency_change"] > 1.3 * early["saliency_change"]
assert late["saliency_astuteness"] < early["saliency_astuteness"] / 2
gain = last.loc["plain"] / last
assert last.loc["low rank", "stable_rank"] < 1.01 < last.loc["plain", "stable_rank"]
assert gain.loc["low rank", "saliency_change"] < 1.2
assert (gain.loc["roughness", ["saliency_change", "held_out_loss"]] > [2, 1]).all()
""",
    "11": """
for study in (first.study, second.study, third.study):
    assert study.correctness().loc["shap", "right"] == "yes"
    assert study.correctness().loc["shap", "noise"] == 0
assert "Income" in first.study.regions("shap")["rule"][0]
assert first.study.importance("shap").eval("rank_low < rank_high").any()
assert first.study.agreement(other=second.study).loc["shap", "same_reasons"] < 0.8
""",
    "12": """
declined = model.predict(tomorrow.loc[reasons["row"]]) == 1
assert ((reasons["attribution"] > 0) == declined).all() and 0.5 < reasons["trusted"].mean() < 1
assert retrained.agreement(other=study).loc["shap", "shared_reasons"] > 0.7
assert "Records is yes" in failure
""",
    "13": """
assert study.reason_codes("shap", texts[1], k=1, sign=-1).value.tolist() == ["not"]
assert (study.breakdown("change").loc["case", "max_ratio"] < 1e-3).all()
""",
    "14": """
assert (top["node"] >= 12).mean() > 0.6 and houses[-1].node_mask[12:].all()
""",
}
# The cells tagged "download" have a test of their own, so that the rest runs with no network.
OF_ANSWERS = """
assert sources.attrs["answers"] == ["Oslo", "Oslo"]
assert (sources["attribution"] > 2).equals(sources["source"].str.contains("Oslo"))
assert abs(answers.study.attributions["occlusion"][1]).max() < 1
"""
OF_PHOTOGRAPHS = """
verdict = gallery.study.verdict()
assert checks["insertion"].mean() > checks["insertion_random"].mean()
assert "passes the weaker checks" in str(verdict)
assert verdict.ranking[0] == ["shap"] and not verdict.uninformative
"""
ANSWER = re.compile(r"<details><summary>Answer</summary>.*?```python\n(.*?)```", re.DOTALL)

NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@each_notebook
def test_a_notebook_stores_nothing_from_a_run(path):
    notebook = nbformat.read(path, as_version=4)

    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert [cell.id for cell in code_cells(notebook) if cell.outputs or cell.execution_count] == []


def answers(notebook):
    return [code for cell in notebook.cells for code in ANSWER.findall(cell.source)]


@each_notebook
def test_a_lesson_asks_a_question_whose_answer_is_checked(path):
    folded = answers(nbformat.read(path, as_version=4))

    assert folded
    assert all("assert" in code for code in folded)


def test_the_links_between_lessons_lead_to_every_one():
    text = "".join(path.read_text(encoding="utf-8") for path in NOTEBOOKS)

    assert set(re.findall(r"\]\(([^)]+\.ipynb)\)", text)) == {path.name for path in NOTEBOOKS[1:]}


@each_notebook
def test_a_notebook_runs_without_warnings_and_gives_what_it_says(path, tmp_path):
    if path.name.startswith("13"):
        pretrained.require(pretrained.SENTIMENT)
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if not is_download(cell)]
    run(notebook, [STATEMENTS[path.name[:2]], *answers(notebook)], tmp_path)


@pytest.mark.parametrize(
    ("lesson", "model", "said"),
    [("08", pretrained.RESNET, OF_PHOTOGRAPHS), ("14", pretrained.ANSWERS, OF_ANSWERS)],
    ids=["photographs", "answers"],
)
def test_a_pretrained_model_gives_what_its_lesson_says(lesson, model, said, tmp_path):
    pretrained.require(model)
    notebook = nbformat.read(next(FOLDER.glob(f"{lesson}-*")), as_version=4)
    first = nbformat.v4.new_code_cell("import xaiwidgets as xw")
    notebook.cells = [first, *filter(is_download, notebook.cells)]
    run(notebook, [said], tmp_path)


def is_download(cell):
    return "download" in cell.metadata.get("tags", [])


def run(notebook, statements, tmp_path):
    notebook.cells += map(nbformat.v4.new_code_cell, [WAIT_FOR_EXPLORERS, *statements])

    NotebookClient(notebook, timeout=600, store_widget_state=False).execute(cwd=tmp_path)

    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
    assert any(WIDGET in output.get("data", {}) for output in outputs)
