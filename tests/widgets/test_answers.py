"""The three answers, and their evidence, as the browser and a saved notebook get them."""

import numpy as np
import pytest
from widgets import cases
from widgets.reading import finished, page_contents, part

import xaiwidgets as xw

X = cases.rows()


def percentage(text):
    return float(text.rstrip("%")) / 100


@pytest.fixture(scope="module")
def study():
    return cases.judged_study()


def test_the_answers_are_pythons(explore, study):
    explorer, table = explore(study), study.correctness()
    answers = {one["name"]: one for one in part(explorer, "answers")}
    assert [one["right"]["word"] for one in answers.values()] == [
        "no",
        "yes",
        "no",
        "plausible",
    ]
    assert [one["repeatable"]["word"] for one in answers.values()] == [
        "unknown",
        "yes",
        "no",
        "unknown",
    ]
    for name, row in table.dropna(subset="score").iterrows():
        right = answers[name]["right"]
        interval, question = right["detail"].split(" · ")
        shown = [
            percentage(text)
            for text in [right["figure"], *interval.removeprefix("error ").split("–")]
        ]
        assert shown == pytest.approx([row.error, row.error_low, row.error_high], abs=5.01e-4)
        assert question.endswith(row.question)
    noise = percentage(answers["noisy"]["repeatable"]["figure"])
    assert noise == pytest.approx(table.loc["noisy", "noise"], abs=5.01e-4)
    silent = answers["<b>silent</b>"]
    assert silent["cells"] is None
    assert "weaker checks only" in silent["right"]["detail"]
    verdicts = part(explorer, "verdicts")
    for r, sent in list(zip(verdicts["radii"], verdicts["verdicts"], strict=True))[5::9]:
        known = study.verdict(r)
        assert (sent["sentences"], sent["notes"]) == (known.sentences, known.notes)
        assert sent["preferred"] == ["exact"]
        assert sent["lead"] == "exact"


def test_each_cell_names_its_own_row_and_feature(explore, study, tmp_path):
    study.save(tmp_path / "study.xw")
    cells = part(explore(xw.load(tmp_path / "study.xw")), "answers")[1]["cells"]
    columns = [int(name.removeprefix("x")) for name in cells["features"]]
    truth = (cases.slopes(None, X) * X.std(axis=0))[cells["rows"], columns]
    np.testing.assert_allclose(cells["claimed"], truth, rtol=0.02)
    np.testing.assert_allclose(cells["measured"], truth, rtol=0.02)


def test_without_a_model_there_are_no_answers_and_a_page_has_no_tab(explore, study, tmp_path):
    def tabs(explorer):
        explorer.save_html(tmp_path / "page.html")
        return page_contents(tmp_path / "page.html")[0]["parts"]["status"]["tree"]["tabs"]

    bare = explore(cases.study(X))
    assert "Is it right?" not in tabs(bare)
    assert bare.get_state()["_part:answers"]["tree"] == []
    assert not part(bare, "overview")["checkable"]
    assert "Is it right?" in tabs(explore(study))


def test_the_check_runs_only_for_a_panel_that_shows_it(explore):
    plain = explore(cases.judged_study(), panels=["curves"])
    finished(plain)
    assert not plain.get_state().get("_part:answers")
    with pytest.raises(ValueError, match='Add "correctness"'):
        plain.panel("correctness")
    assert len(part(explore(plain.study, panels=["correctness"]), "answers")) == 4


def test_the_still_has_the_sentences_and_the_answers(explore, study):
    still = explore(study)._still()
    assert still.text == str(study.verdict())
    assert still.table.loc["exact", "right"].startswith("yes, 0.0%")
    assert still.table.loc["noisy", "repeatable"].startswith("no, ")
    assert still.table["locality"].equals(study.summary()["locality"])


def test_a_cancelled_check_stays_cancelled(explore):
    held = cases.HeldCheck()
    explorer = explore(held.study)
    assert held.reached.wait(60)
    assert part(explorer, "progress", lambda one: one["label"] == "Checking correctness")
    explorer.cancel()
    held.released.set()
    assert finished(explorer)["state"] == "cancelled"
    held.reached.clear()
    assert explorer._still().text.startswith("The scores at")
    explorer.figure()
    assert not held.reached.is_set()
