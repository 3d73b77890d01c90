import csv
import hashlib
import io
import os
import platform
import re
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
import torch
from references import BruteForce, network, normal_rows

import xaiwidgets as xw
from xaiwidgets._report import tex
from xaiwidgets._study.storage import archive

X = normal_rows(30, 3)
WAVY = np.sin(3 * X)


def labelled(*labels):
    return xw.Study(X, dict.fromkeys(labels, WAVY))


def test_csv_holds_the_exact_scores_with_their_settings():
    row = pd.read_csv(io.StringIO(labelled("a").to_csv(r=2, lam=1.5)), index_col=0).loc["a"]
    truth = BruteForce(X, WAVY, r=2)
    expected = truth.scores | {"r": 2, "lam": 1.5, "astuteness": truth.astuteness(1.5)}
    assert dict(row[list(expected)]) == pytest.approx(expected, rel=1e-12)
    for score in ("astuteness", "locality", "mean_ratio"):
        assert row[f"{score}_low"] < row[score] < row[f"{score}_high"]


def test_csv_labels_stay_text(tmp_path):
    risky, plain = ["=1+1", "+1", "-a", "@b", "\t=c"], ['a,"b"\nc', "température", "x=1"]
    study, path = labelled(*risky, *plain), tmp_path / "scores.csv"
    assert study.to_csv(path) is None
    assert path.read_bytes() == study.to_csv().encode("utf-8-sig")
    cells = [row[0] for row in csv.reader(io.StringIO(study.to_csv()))]
    assert cells == ["explainer", *(f"'{label}" for label in risky), *plain]


@pytest.mark.parametrize("method", ["to_csv", "to_latex"])
def test_a_failure_keeps_the_old_file(tmp_path, monkeypatch, method):
    def full(*_):
        raise OSError("No space left on device")

    write, path = getattr(labelled("a"), method), tmp_path / "scores"
    write(path)
    assert path.read_text() == write()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write(path, lam=1)
    with pytest.raises(ValueError, match="lam must be"):
        write(path, lam=-1)
    with pytest.raises(FileNotFoundError, match="Create it first"):
        write(tmp_path / "missing" / "scores")
    assert [one.read_text() for one in tmp_path.iterdir()] == [write()]


def test_latex_holds_the_scores_with_intervals_under_them():
    study, truth = labelled("50%_a&b"), BruteForce(X, WAVY)
    lines = study.to_latex(lam=1.5).splitlines()
    start = lines.index(r"\midrule") + 1
    scores, intervals = (line.partition(r" \\")[0].split(" & ") for line in lines[start:][:2])
    order = ["normalised_astuteness", "locality", "mean_ratio", "max_ratio", "mean_lle", "mean_as"]
    expected = [truth.astuteness(1.5), *(truth.scores[name] for name in order)]
    assert scores[0] == r"50\%\_a\&b"
    assert list(map(float, scores[1:])) == pytest.approx(expected, rel=5e-3)
    ends = study.summary().iloc[0][["locality_low", "locality_high"]].tolist()
    assert list(map(float, re.findall(r"[\d.]+", intervals[3]))) == pytest.approx(ends, rel=5e-3)


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("$x^2$", r"\$x\textasciicircum{}2\$"),
        (r"\input{a}", r"\textbackslash{}input\{a\}"),
        ("<a>#~", r"\textless{}a\textgreater{}\#\textasciitilde{}"),
        ("[1]\n\na--b", "{[}1] a-{}-b"),
        ("σ température", r"$\sigma$ température"),
    ],
)
def test_latex_escapes(text, escaped):
    assert tex.escaped(text) == escaped


def test_latex_numbers():
    written = map(tex.number, [0.5, 123.4, 999.7, 3.14e-9, np.nan])
    assert list(written) == ["0.500", "123", r"1\,000", r"$3.14 \times 10^{-9}$", "--"]


def test_a_model_alone_has_a_table_and_methods():
    study = xw.Study(X, {}, outputs=X[:, 0])
    assert "\nmodel," in study.to_csv()
    assert "\nModel output & " in study.to_latex()
    assert "supplied as arrays" in study.methods()


def halved(model, X):
    return X / 2


@pytest.fixture(scope="module")
def study():
    explainers = {
        "ig": xw.explainers.IntegratedGradients(steps=37, baseline="mean", backend="captum"),
        "smooth": xw.explainers.SmoothGrad(samples=11, sigma=0.123456789),
        "own": halved,
    }
    options = {"p": 1, "scale": "standard", "seed": 71, "target": 2, "output": "logit"}
    return xw.evaluate(network(3), X, explainers, progress=False, **options)


def test_methods_record_every_setting_seed_and_version(study):
    text, truth = study.methods(lam=1.5), BruteForce(X / X.std(axis=0), X, p=1)
    facts = [
        *("30 rows of 3 features", hashlib.sha256(X.tobytes()).hexdigest()[:12], "Sequential"),
        *("logit of class 2", "steps=37", "baseline='mean'", "backend='captum'", "samples=11"),
        *("sigma=0.123456789", "the function halved", "seed was 71", "L1 norm", "λ = 1.5"),
        *("divided by their standard deviation", f"{truth.near.sum()} of 435 pairs", "median"),
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in ("numpy", "captum")),
        *(f"xaiwidgets {xw.__version__}", f"torch {torch.__version__}"),
    ]
    assert [fact for fact in facts if fact not in text] == []
    assert float(re.search(r"r = ([\d.]+)", text)[1]) == pytest.approx(study.median_distance, 1e-4)
    assert "median" not in study.methods(2)


def test_a_loaded_study_keeps_the_versions_it_was_made_with(study, tmp_path):
    study.save(tmp_path / "now.xw")
    loaded = xw.load(tmp_path / "now.xw")
    assert loaded.methods() == study.methods()
    old = {"seed": 71, "versions": {"xaiwidgets": "0.0.1", "numpy": "1.2.3"}}
    archive.write(replace(loaded._analysis.record, provenance=old), tmp_path / "then.xw")
    assert (
        xw.load(tmp_path / "then.xw")
        .methods()
        .endswith(
            "made with xaiwidgets 0.0.1 and numpy 1.2.3. "
            f"The scores were computed with xaiwidgets {xw.__version__}."
        )
    )


def test_methods_of_sampled_neighbourhoods():
    study = xw.evaluate(lambda X: X[:, 0], X, {"own": halved}, neighbours=5, r=0.25, progress=False)
    assert "5 points drawn uniformly from the ball of radius r = 0.25 around" in study.methods()
    assert "5 sampled points a row" in study.to_latex()


@pytest.mark.parametrize("name", ["a\r=1+1", "a\n=1+1", "a\r\n=1+1", "a;=1+1", "a\t=1+1"])
def test_a_name_stays_one_quoted_cell(name):
    text = xw.Study([0, 1, 3], {name: [0, 2, 3]}).to_csv()
    assert text.partition("\n")[2].startswith(f'"{name}",')
    assert len(pd.read_csv(io.StringIO(text))) == 1
