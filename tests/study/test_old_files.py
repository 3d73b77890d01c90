"""Files from every format version still open, whole. Those in saved/ must never be rewritten.

For a new version, run this module to add that version's files, and commit them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from references import pair_distances

import xaiwidgets as xw
from xaiwidgets._study.storage.archive import VERSION

FOLDER = Path(__file__).parent / "saved"
VERSIONS = range(1, VERSION + 1)

ROWS = np.sin(np.arange(36.0).reshape(12, 3) ** 2)
WEIGHTS = np.array([2.0, -1.0, 0.5])
INDEX = pd.MultiIndex.from_arrays(
    [pd.date_range("2024-03-01", periods=12, tz="Europe/Paris"), list("ab") * 6],
    names=["day", None],
)
TABLE = pd.DataFrame({"température": ROWS[:, 0], "home": list("xyz") * 4}, INDEX)
IMAGES = (np.arange(6 * 8 * 8 * 3) ** 2 % 251).astype(np.uint8).reshape(6, 8, 8, 3)


def linear(weights):
    model = torch.nn.Linear(len(weights), 1, bias=False, dtype=torch.float64)
    model.weight.data = torch.tensor(weights)[None]
    return torch.nn.Sequential(model)


TEXTS = ["Warm and funny.", "A dull film", "warm, 映画 warm"]
GAPS = pd.DataFrame(
    {"age": np.where(ROWS[:, 0] > 0.9, np.nan, ROWS[:, 1]), "home": list("xyz") * 4}
)
SERIES = ROWS.reshape(6, 3, 2)


def warmth(texts):
    return np.array([text.lower().count("warm") for text in texts]) * 1.5


def risk(rows):
    return rows["age"].fillna(2) + 3 * (rows["home"] == "x")


def later_studies(**options):
    near = xw.neighbours
    return {
        "text": xw.evaluate(warmth, TEXTS, ["shap"], **options),
        "gaps": xw.evaluate(
            risk, GAPS[:6], ["shap"], reference=GAPS, neighbours=near.Worst(8), **options
        ),
        "series": xw.Study(
            SERIES,
            {"mine": 2 * SERIES},
            axes=("time", "channel"),
            neighbours=near.Nearest(2),
            distance="top-2",
        ),
        "inputs": xw.evaluate(
            lambda X: X["a"] @ WEIGHTS + X["b"][:, 0],
            {"a": ROWS, "b": ROWS[:, :2] ** 2},
            ["occlusion"],
            neighbours=near.Pairs([(0, 1), (2, 5)]),
            embed=lambda X: 2 * X["a"],
            **options,
        ),
    }


def studies():
    explainers = {"ig": "ig", "lime": "lime", "broken": lambda model, X: 1 / 0}
    options = {"cache": False, "progress": False}
    return later_studies(**options) | {
        "network": xw.evaluate(linear(WEIGHTS), ROWS, explainers, y=ROWS[:, 0], **options),
        "sampled": xw.evaluate(
            linear(WEIGHTS[:2]), ROWS[:, :2], ["ig"], neighbours=4, r=0.25, p=np.inf, **options
        ),
        "table": xw.Study(
            TABLE, {"../mine": ROWS[:, 1:]}, y=list("pq") * 6, outputs=ROWS[:, :2], scale="standard"
        ),
        "images": xw.Study(IMAGES, {"mine": IMAGES / 7}, p=1),
    }


def opened(version, kind):
    return xw.load(FOLDER / f"version-{version}-{kind}.xaiw")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_network_keeps_its_scores_checks_and_failures(version):
    study = opened(version, "network")
    np.testing.assert_allclose(study.attributions["ig"], ROWS * WEIGHTS)
    distances = pair_distances(ROWS)
    ratios = (pair_distances(ROWS * WEIGHTS) / distances)[distances <= np.median(distances)]
    assert study.summary().loc["ig", "mean_ratio"] == pytest.approx(ratios.mean())
    assert study.layers()["lipschitz_upper"].iloc[-1] == pytest.approx(np.linalg.norm(WEIGHTS))
    assert study.faithfulness().loc["ig", "faithfulness"] == pytest.approx(1, abs=0.1)
    assert study.bounds().loc["ig", "held"]
    verdict = study.verdict()
    if version == 1:  # it holds no check of correctness
        assert verdict.sentences[0].startswith("Correctness was not checked")
        assert verdict.reasons["lime"] == "constant"
    else:
        np.testing.assert_allclose(study.correctness()["score"], 1)
        assert (verdict.reasons, verdict.steadiest) == ({}, ["lime"])
    assert "division by zero" in study.skipped["broken"]
    assert "seed" in study.methods()


@pytest.mark.parametrize("version", VERSIONS)
def test_sampled_points_keep_their_ratios(version):
    largest = opened(version, "sampled").local_lipschitz("ig")
    assert len(largest) == len(ROWS)
    assert ((largest >= 1 - 1e-9) & (largest <= 2 + 1e-9)).all()  # between the weights' sizes


@pytest.mark.parametrize("version", VERSIONS)
def test_a_table_keeps_its_names_and_images_their_shape(version):
    frame = opened(version, "table").to_frame("../mine")
    assert frame.index.tolist() == INDEX.tolist()
    assert (frame.index.names, list(frame)) == (INDEX.names, list(TABLE))
    np.testing.assert_allclose(frame, ROWS[:, 1:])
    images = opened(version, "images")
    np.testing.assert_allclose(images.attributions["mine"], IMAGES / 7)
    assert images.summary().loc["mine", "max_ratio"] == pytest.approx(1 / 7)


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_text_gaps_series_and_inputs_keep_their_forms(version):
    text = opened(version, "text")
    words = text.to_frame("shap").query("attribution > 1e-9")
    assert words["word"].tolist() == ["Warm", "warm", "warm"]
    np.testing.assert_allclose(words["attribution"], 1.5)
    assert "typo" in text.breakdown("change").index
    given = {"reference": GAPS} if version > 2 else {}
    gaps = xw.load(FOLDER / f"version-{version}-gaps.xaiw", model=risk, **given)
    ages = GAPS["age"].fillna(2)
    np.testing.assert_allclose(gaps.explain(GAPS, "shap")["age"], ages - ages.mean(), atol=1e-9)
    assert np.nanmax(gaps.local_lipschitz("shap")) == pytest.approx(1)
    series = opened(version, "series")
    np.testing.assert_allclose(series.to_frame("mine", by="channel"), 2 * SERIES.sum(axis=1))
    assert "of their top 2" in series.summary().loc["mine", "note"]
    inputs = opened(version, "inputs")
    np.testing.assert_allclose(inputs.attributions["occlusion"]["a"], ROWS * WEIGHTS)
    lengths = 2 * np.linalg.norm(ROWS[[0, 2]] - ROWS[[1, 5]], axis=1)
    assert sorted(inputs.worst_pairs("occlusion")["distance"]) == pytest.approx(sorted(lengths))


def arrays_of(path):
    """Each array of numbers by its contents, whatever its name."""
    with np.load(path) as archive:
        arrays = [archive[name] for name in archive if name != "manifest"]
    return {(one.shape, one.tobytes()) for one in arrays if one.ndim and one.dtype.kind != "U"}


@pytest.mark.parametrize("old", sorted(FOLDER.glob("*.xaiw")), ids=lambda path: path.stem)
def test_nothing_in_a_file_is_dropped_on_opening(old, tmp_path):
    study = xw.load(old)
    study.save(tmp_path / "again.xaiw", reference=not old.stem.startswith("version-3"))
    assert arrays_of(old) <= arrays_of(tmp_path / "again.xaiw")
    again = xw.load(tmp_path / "again.xaiw")
    assert (again.methods(), str(again.verdict())) == (study.methods(), str(study.verdict()))


def test_a_file_names_its_kinds():
    with np.load(FOLDER / "version-2-sampled.xaiw") as archive:
        manifest = json.loads(archive["manifest"].tobytes())
    kinds = [manifest[part]["kind"] for part in ("data", "neighbourhood", "distance")]
    assert kinds == ["table", "ball", "norm"]


if __name__ == "__main__":
    for kind, study in studies().items():
        path = FOLDER / f"version-{VERSION}-{kind}.xaiw"
        if not path.exists():
            study.save(path)
