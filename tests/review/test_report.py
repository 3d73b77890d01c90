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
        f"with SHAP.</b> Its top three match in 100% of reruns, {kept:.0%} after retraining" in page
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
    prose = re.sub(r'mean">[^<]*', "", prose)  # a mean can equal some row's number by chance
    assert "applicant-" not in page
    numbers = [*X[["income", "debt", "savings"]].to_numpy().flat, *study.attributions["shap"].flat]
    telling = {text for one in numbers if re.search(r"\.\d\d[1-9]$", text := f"{abs(one):.3f}")}
    published = set(re.findall(r"astuteness[^.<]*?(\d\.\d+)", prose))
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


def test_it_opens_with_what_the_gate_would_stop(study, studied, fit, loans, tmp_path):
    X, y = loans
    page = written(studied(fit(y=y | (X.age >= 70))), tmp_path, other=study)
    header, regions = page.split("</header>")[0], page.split("Where the model changed")[1]
    assert "differs from the earlier one where age ≥ 69.5" in header
    assert f'age ≥ 69.5</th><td class="number">{(X.age[600:800] >= 70).sum()}<' in regions
    assert "differs from" not in written(studied(fit(slice(500))), tmp_path, other=study)
    assert "Too few rows" in written(study, tmp_path, other=studied(rows=slice(790, 900)))
    assert not re.search(r"\bship", page, re.IGNORECASE)


def test_a_region_s_edge_is_no_row_s_value(tmp_path):
    X = pd.DataFrame({"pay": 1000.0 * np.arange(200) + 1000, "x": np.tile([0.0, 1], 100)})
    both = ({"a": np.c_[step * (X.pay > 180_500), X.x + 1]} for step in (0, 9))
    old, new = (xw.Study(X, one, scale="standard") for one in both)
    assert new.regions("a", other=old).rule.tolist() == ["pay ≥ 181,000"]
    page = written(new, tmp_path, other=old)
    assert "181,000" not in page
    assert "pay ≥ 180,500" in page


def test_it_says_why_an_explainer_was_left_out_but_relays_no_error(studied, tmp_path):
    def broken(model, X):
        raise ValueError("applicant-0600 earns 51.3")

    page = written(studied(explainers=None, rows=slice(600, 630)), tmp_path)
    assert "it needs gradients" in page
    assert "withheld" not in page
    with pytest.warns(UserWarning, match="failed"):
        page = written(studied(explainers={"shap": "shap", "mine": broken}), tmp_path)
    assert "failed (details withheld" in page
    assert "applicant-" not in page


def test_a_name_that_promises_another_format_is_refused(study, tmp_path):
    with pytest.raises(ValueError, match=r"web page.*\.html"):
        study.report(tmp_path / "review.pdf")
    assert not list(tmp_path.iterdir())
