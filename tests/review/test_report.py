import re

import numpy as np
import pandas as pd
import pytest

import xaiwidgets as xw


def written(study, folder, **options):
    study.report(folder / "review.html", **options)
    return (folder / "review.html").read_text()


def test_it_opens_with_advice_whose_figures_are_the_study_s(study, studied, fit, tmp_path):
    earlier = studied(fit(slice(500)))
    page = written(study, tmp_path, other=earlier)
    kept = study.agreement(other=earlier).same_reasons["shap"]
    assert (
        f"Ship SHAP.</b> Its top three match in 100% of reruns, {kept:.0%} after retraining" in page
    )
    headings = [
        "What was explained",
        "Verdict",
        "Evidence",
        "Segments",
        "Limits",
        "How to reproduce it",
    ]
    assert [one for one in re.findall("<h2>(.*)</h2>", page) if one in headings] == headings
    assert not re.search(r"<script|https?://|\bsrc=", page)


def test_it_holds_no_row_unless_asked(loans, study, tmp_path):
    X, page = loans[0][600:800], written(study, tmp_path)
    prose = re.sub(r"<(svg|style).*?</\1>", "", page, flags=re.DOTALL)
    assert "applicant-" not in page
    numbers = [*X[["income", "debt", "savings"]].to_numpy().flat, *study.attributions["shap"].flat]
    telling = {text for one in numbers if re.search(r"\.\d\d[1-9]$", text := f"{abs(one):.3f}")}
    published = set(re.findall(r"astuteness[: ]+([\d.]+\d)", prose))
    assert not telling & set(re.findall(r"\d+\.\d+", prose)) - published - {"0.001"}
    assert "applicant-" in written(study, tmp_path, rows=True)


def test_small_segments_are_left_out_and_text_stays_text(tmp_path):
    rng, name = np.random.default_rng(0), "<img src=x onerror=alert(1)>"
    jobs = ["astronaut"] * 9 + ["<b>clerk</b>"] * 40 + ["{{ 7 * 7 }}"] * 31
    X = pd.DataFrame({name: jobs, "x": rng.normal(size=80), "z": rng.normal(size=80)})
    study = xw.evaluate(
        lambda X: X.x + X[name].str.len() / 5, X, {"<i>mine": "shap"}, progress=False
    )
    page = written(study, tmp_path)
    assert "astronaut" not in page
    assert "&lt;b&gt;clerk" in page
    assert "{{ 7 * 7 }}" in page
    assert not re.search("<img|<i>mine|<b>clerk", page)


def test_a_loaded_study_writes_the_same_page(studied, tmp_path):
    study = studied(explainers=["shap", "lime"], rows=slice(600, 660))
    study.save(tmp_path / "study.xaiw")
    assert written(xw.load(tmp_path / "study.xaiw"), tmp_path) == written(study, tmp_path)


def test_too_few_rows_cannot_be_hidden(studied, tmp_path):
    with pytest.raises(ValueError, match="fewer than 10 rows"):
        written(studied(rows=slice(600, 605)), tmp_path)
    assert not (tmp_path / "review.html").exists()


def test_it_does_not_ship_what_the_gate_would_stop(study, studied, fit, loans, tmp_path):
    page = written(studied(fit(y=1 - loans[1])), tmp_path, other=study)
    assert "Ship SHAP" not in page
    assert "reasons are not those of the other" in page


def test_a_name_that_promises_another_format_is_refused(study, tmp_path):
    with pytest.raises(ValueError, match=r"web page.*\.html"):
        study.report(tmp_path / "review.pdf")
    assert not list(tmp_path.iterdir())
